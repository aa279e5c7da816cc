"""Copying a ledger row by row, between any two back ends. Deleted bytes are in no row, so none travel."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from camayoc._base.files import locked, make_durable
from camayoc._store.ledger import rows
from camayoc._store.ledger.ledger import Ledger
from camayoc._store.ledger.sqlite import SqliteLedger

_TABLES = {
    "meta": "name, value",
    "transactions": rows.TRANSACTION,
    "records": "seq, id, subject, shelf, added, ended, signer, signature, body",
    "links": "target, predicate, ended, seq",
}
_BATCH = 200


def copy(source: Ledger, target: Ledger) -> None:
    """Fill an empty ledger from one state of another. Open it afresh afterwards: its id has changed."""
    with source.reading(), target.writing():
        target.execute("DELETE FROM meta", [()])
        for table, columns in _TABLES.items():
            insert = f"INSERT INTO {table} ({columns}) VALUES ({', '.join('?' for _ in columns.split())})"
            found = source.scan(f"SELECT {columns} FROM {table}")
            while batch := list(islice(found, _BATCH)):
                target.execute(insert, batch)


@contextmanager
def drafted(source: Ledger, beside: Path, *, for_writers: bool) -> Iterator[Path]:
    """A temporary copy of a ledger, as one complete SQLite file in the same folder as `beside`."""
    with tempfile.TemporaryDirectory(prefix="ledger.draft-", dir=beside.parent) as folder:
        draft = Path(folder, "ledger.sqlite")
        SqliteLedger.create(draft)
        with closing(SqliteLedger(draft)) as target:
            # Without a WAL each page is written once, and the file can be read from a read-only disk.
            list(target.select("PRAGMA journal_mode = DELETE"))
            copy(source, target)
            if for_writers:
                list(target.select("PRAGMA journal_mode = WAL"))
        yield draft


def publish(draft: Path, file: Path) -> None:
    """Give a draft its name, durably. Raises `FileExistsError` if that is taken."""
    try:
        os.link(draft, file)
    except OSError:
        if os.path.lexists(file):
            raise FileExistsError(file) from None
        draft.rename(file)  # Some file systems have no hard links.
    folder = os.open(file.parent, os.O_RDONLY)
    try:
        make_durable(folder)
    finally:
        os.close(folder)


def install(source: Ledger, file: Path) -> None:
    """Make a copy the ledger of a store. Raises `FileExistsError` if it has one."""
    with drafted(source, file, for_writers=True) as draft, locked(file.with_suffix(".lock")):
        if os.path.lexists(file):
            raise FileExistsError(file)
        # SQLite would replay the WAL of a ledger that was moved away over this one.
        for stale in file.parent.glob(f"{file.name}-*"):
            stale.unlink()
        publish(draft, file)
