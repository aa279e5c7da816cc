"""The rows as they are stored, for a reader that trusts none of them. Call these inside `Ledger.reading`.

SQLite lets any column hold any type, so each row is checked before it becomes a value.
"""

from collections.abc import Iterator, Mapping, Sequence
from types import UnionType
from typing import Any, NamedTuple

from camayoc._base.errors import UnreachableError
from camayoc._model.record import Record
from camayoc._store.ledger import rows
from camayoc._store.ledger.chain import Transaction
from camayoc._store.ledger.ledger import Ledger
from camayoc._store.ledger.sqlite import SqliteLedger

_Columns = Mapping[str, type | UnionType]

_TRANSACTION: _Columns = dict(
    zip(rows.TRANSACTION.split(", "), [int, *[str] * 5, *[str | None] * 3, *[bytes] * 6], strict=True)
)
_RECORD: _Columns = {
    "seq": int,
    "subject": bytes,
    "shelf": int,
    "id": bytes,
    "body": str | None,
    "signer": bytes,
    "signature": bytes,
    "added": int,
    "ended": int | None,
}
_ITEM_BYTES = {"added": 64, "ended": 32, "purged": 32}
_FIRST = -(2**63)


class Malformed(NamedTuple):
    """A row that is no value of its kind. `key` is its `tx` or `seq`."""

    key: int
    fault: str


class Filed(NamedTuple):
    """A record, with the rest of its row."""

    seq: int
    subject: bytes
    shelf: int
    record: Record


def transactions(ledger: Ledger) -> Iterator[Transaction | Malformed]:
    for row in _scan(ledger, "transactions", _TRANSACTION):
        yield row if isinstance(row, Malformed) else rows.to_transaction(row)


def records(ledger: Ledger) -> Iterator[Filed | Malformed]:
    for row in _scan(ledger, "records", _RECORD):
        if isinstance(row, Malformed):
            yield row
        else:
            yield Filed(row[0], row[1], row[2], Record(row[3].hex(), *row[4:]))


def links(ledger: Ledger) -> Iterator[tuple[object, object, object, object]]:
    """Each link's `seq`, `target`, `predicate` and `ended`, in no order."""
    return ledger.scan("SELECT seq, target, predicate, ended FROM links")


def file_faults(ledger: Ledger) -> list[str]:
    """What SQLite finds wrong with its pages and indexes. A false index hides rows from point reads."""
    if not isinstance(ledger, SqliteLedger):
        return []
    return [fault for (fault,) in ledger.select("PRAGMA integrity_check(10)") if fault != "ok"]


def _scan(ledger: Ledger, table: str, columns: _Columns) -> Iterator[Any]:
    """Every row in the order of its first column, going on past one that cannot be fetched."""
    key, start = next(iter(columns)), _FIRST
    rest = f"FROM {table} WHERE {key} >= ? ORDER BY {key}"
    while True:
        try:
            for row in ledger.scan(f"SELECT {', '.join(columns)} {rest}", (start,)):
                if not isinstance(row[0], int):
                    raise UnreachableError(f"The table {table} has a key that is not a number.")
                start = row[0] + 1
                yield _malformed(row, columns) or row
            return
        except UnreachableError:
            failed = [found for (found,) in ledger.select(f"SELECT {key} {rest} LIMIT 1", (start,))]
            if not failed or not isinstance(failed[0], int):
                raise
            yield Malformed(failed[0], "Its row cannot be read.")
            if failed[0] == ~_FIRST:
                return
            start = failed[0] + 1


def _malformed(row: Sequence[Any], columns: _Columns) -> Malformed | None:
    for (name, kind), value in zip(columns.items(), row, strict=True):
        if not isinstance(value, kind) or (
            isinstance(value, bytes) and len(value) % _ITEM_BYTES.get(name, 1)
        ):
            return Malformed(row[0], f"Its column `{name}` holds a value of the wrong type or length.")
    return None
