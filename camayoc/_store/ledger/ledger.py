"""What a ledger can do, in SQL that any back end understands.

A subject's records form a line, each ended by the next. The last is the *current* one, and it is *live*
unless it is a tombstone or was purged. `as_of` is always a transaction number; `None` means now.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from camayoc._base import times
from camayoc._base.errors import UnreachableError
from camayoc._model import canonical
from camayoc._model.record import Record
from camayoc._model.vocabulary import AMENDS, BOUND_TO, IDENTIFIER, SUPERSEDES, TYPE
from camayoc._store.ledger import rows
from camayoc._store.ledger.chain import GENESIS, Position, Transaction
from camayoc._store.ledger.rows import LIVE, RECORD, TRANSACTION, Shelf

_LAST = 2**62
_FEW_LINKS = (BOUND_TO, SUPERSEDES, AMENDS)


class Delta(NamedTuple):
    """The net change to the live records between an index's position and `head`.

    `tombstones` are those that came or went, since one can hold a chain of supersessions together.
    """

    head: Position
    removed: Iterator[Record]
    added: Iterator[Record]
    tombstones: Iterator[Record]


class Ledger(ABC):
    """Safe to share between threads. Records are added by `appending`, which only the gate may import."""

    out_of_reach: Sequence[str] = ()
    """Where this back end keeps copies that no purge can erase."""

    @abstractmethod
    def select(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Any]:
        """The rows of a statement, with `?` for parameters. Only this package writes SQL."""

    @abstractmethod
    def scan(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Any]:
        """As `select`, streamed. One that starts inside `reading` or `writing` ends with it."""

    @abstractmethod
    def execute(self, sql: str, each: Iterable[Sequence[Any]]) -> None:
        """Run a statement once for each row of parameters, inside `writing`."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[None]:
        """Make the reads inside see one state. It never waits, and may be nested."""

    @abstractmethod
    def writing(self) -> AbstractContextManager[None]:
        """Hold the write lock. Leaving commits durably, or rolls back on an error. It may be nested."""

    def expect(self, position: Position) -> None:  # noqa: B027
        """Say where the open write leads, for a back end that may have to find out whether it landed."""

    @abstractmethod
    def scheduling(self) -> AbstractContextManager[None]:
        """Hold the lock that keeps schedulers apart. It does not hold up writers."""

    @abstractmethod
    def scrub(self) -> list[str]:
        """Clear purged text from the files, outside `writing`. Returns what could not be reached."""

    @abstractmethod
    def close(self) -> None: ...

    @cached_property
    def store_id(self) -> str:
        return str(self.meta("store_id"))

    def refuse_newer_format(self, name: str) -> None:
        if (found := self.meta("format")) != str(rows.FORMAT):
            raise UnreachableError(
                f"{name} has format {found}, and this Camayoc reads format {rows.FORMAT}. "
                "Upgrade Camayoc to open this newer store."
            )

    def meta(self, name: str) -> str | None:
        found = self._first("SELECT value FROM meta WHERE name = ?", name)
        return found[0] if found else None

    def set_meta(self, name: str, value: str) -> None:
        upsert = "INSERT INTO meta VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value"
        with self.writing():
            self.execute(upsert, [(name, value)])

    # Records

    def record(self, record_id: str) -> Record | None:
        return self._record("WHERE r.id = ?", bytes.fromhex(record_id))

    def starting_with(self, prefix: str, limit: int) -> list[Record]:
        """The records whose id begins with these hex digits."""
        low, high = (bytes.fromhex(prefix.ljust(64, digit)) for digit in "0f")
        return list(self._records("WHERE r.id BETWEEN ? AND ? LIMIT ?", low, high, limit))

    def current(self, iri: str, as_of: int | None = None) -> Record | None:
        """The subject's latest record, even a tombstone or a purged one."""
        latest = "WHERE r.subject = ? AND r.added <= ? ORDER BY r.seq DESC LIMIT 1"
        return self._record(latest, rows.subject_key(iri), _LAST if as_of is None else as_of)

    def live(self, iri: str, as_of: int | None = None) -> Record | None:
        record = self.current(iri, as_of)
        return record if record and not record.purged and not record.is_tombstone else None

    def history(self, iri: str) -> list[Record]:
        """Every record of a subject, oldest first."""
        return list(self._records("WHERE r.subject = ? ORDER BY r.seq", rows.subject_key(iri)))

    def history_of(self, record: Record) -> list[Record]:
        """As `history`, from any record of the subject, even a purged one."""
        same_subject = "WHERE r.subject = (SELECT subject FROM records WHERE id = ?) ORDER BY r.seq"
        return list(self._records(same_subject, bytes.fromhex(record.id)))

    def original(self, record: Record) -> Record:
        """The version that was written again as this one, or else the record itself."""
        while earlier := self.restored_by(record):
            record = earlier
        return record

    def restored_by(self, record: Record) -> Record | None:
        """The version that this one brought back, by `undo` or in the place of a signed one."""
        if not record.previous:
            return None
        if record.restores:
            return signed if (signed := self.record(record.restores)) and not signed.purged else None
        if self.operation(record.added) != "undo":
            return None
        earlier = [r for r in self.history_of(record) if r.added < record.added and r.id != record.previous]
        same = [each for each in earlier if each.says_the_same_as(record)]
        return max(same, key=lambda each: (each.writer == record.writer, each.added), default=None)

    def linking_to(
        self, target: str, predicate: str | None = None, as_of: int | None = None
    ) -> Iterator[Record]:
        """The live records, leads included, with a triple that ends in `target`; oldest first."""
        return (record for record in self._linking(target, predicate, as_of) if not record.is_tombstone)

    def superseding(self, target: str, as_of: int | None = None) -> Iterator[Record]:
        """The current records that say that they supersede `target`, tombstones included."""
        return self._linking(target, SUPERSEDES, as_of)

    def keeping_link(self, target: str, predicate: str, as_of: int | None = None) -> Iterator[Record]:
        """As `linking_to`, with the tombstones that keep such a link."""
        return self._linking(target, predicate, as_of)

    def _linking(self, target: str, predicate: str | None, as_of: int | None) -> Iterator[Record]:
        where, values = "target = ?", [rows.link_key(target)]
        if predicate:
            where, values = f"{where} AND predicate = ?", [*values, rows.link_key(predicate)]
        linked = f"WHERE r.seq IN (SELECT seq FROM links WHERE {where}"
        fetch = self._records if predicate in _FEW_LINKS else self._scan
        if as_of is None and predicate:
            # A join streams, where `IN` would first gather every link.
            found = fetch(
                f"JOIN links l ON l.seq = r.seq WHERE {where} AND l.ended = 0 ORDER BY l.seq", *values
            )
        elif as_of is None:
            found = fetch(f"{linked} AND ended = 0) ORDER BY r.seq", *values)
        else:
            then = f"{linked} AND (ended = 0 OR ended > ?)) AND r.added <= ? ORDER BY r.seq"
            found = fetch(then, *values, as_of, as_of)
        return (r for r in found if any(o == target and predicate in (p, None) for _, p, o in r.triples))

    def identified_by(self, identifier: str) -> list[Record]:
        """The live records, leads included, whose subject has this `cam:identifier`."""
        linked = "WHERE r.seq IN (SELECT seq FROM links WHERE target = ? AND predicate = ? AND ended = 0)"
        found = self._records(
            f"{linked} ORDER BY r.seq", rows.link_key(identifier), rows.link_key(IDENTIFIER)
        )
        return [record for record in found if identifier in record.texts(IDENTIFIER)]

    def ever_linking_to(self, target: str, predicate: str) -> Iterator[Record]:
        """As `linking_to`, with the ended records too."""
        linked = "WHERE r.seq IN (SELECT seq FROM links WHERE target = ? AND predicate = ?) ORDER BY r.seq"
        found = self._scan(linked, rows.link_key(target), rows.link_key(predicate))
        return (record for record in found if target in record.objects(predicate))

    def rewritten(self, of_class: str, by_tx: int) -> Iterator[Record]:
        """The live records whose subject had an earlier version of this class by then; oldest first."""
        ended = "SELECT seq FROM links WHERE target = ? AND predicate = ? AND ended > 0"
        subjects = f"SELECT subject FROM records WHERE seq IN ({ended}) AND added <= ?"
        where = f"WHERE r.subject IN ({subjects}) AND r.ended IS NULL AND r.body IS NOT NULL ORDER BY r.seq"
        found = self._records(where, rows.link_key(of_class), rows.link_key(TYPE), by_tx)
        return (record for record in found if of_class in record.classes)

    def ever_of_class(self, of_class: str) -> Iterator[Record]:
        return self.ever_linking_to(of_class, TYPE)

    def shelved(self, shelves: Collection[Shelf] = LIVE, as_of: int | None = None) -> Iterator[Record]:
        """The current records on these shelves, streamed."""
        for shelf in shelves:
            where = "WHERE r.shelf = ? AND r.body IS NOT NULL AND"
            if as_of is None:
                yield from self._scan(f"{where} r.ended IS NULL ORDER BY r.seq", int(shelf))
            else:
                then = f"{where} r.added <= ? AND (r.ended IS NULL OR r.ended > ?) ORDER BY r.seq"
                yield from self._scan(then, int(shelf), as_of, as_of)

    def mentioning(self, text: str, shelf: Shelf) -> Iterator[Record]:
        """The current records on a shelf whose N-Triples hold this text. It has no index, so it scans."""
        in_body = canonical.of_plain(text[:200])[1:-1]
        pattern = "%" + in_body.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"
        where = "WHERE r.shelf = ? AND r.ended IS NULL AND r.body LIKE ? ESCAPE '!' ORDER BY r.seq"
        return (record for record in self._scan(where, int(shelf), pattern) if text in record.ntriples)

    def shelved_ids(self, shelf: Shelf) -> list[str]:
        current = "SELECT id FROM records WHERE shelf = ? AND ended IS NULL ORDER BY seq"
        return [row[0].hex() for row in self.select(current, (int(shelf),))]

    def count(self, shelf: Shelf) -> int:
        return int(
            self._first("SELECT count(*) FROM records WHERE shelf = ? AND ended IS NULL", int(shelf))[0]
        )

    def ended(self) -> Iterator[Record]:
        """The records that were on a plane and are no longer, oldest first."""
        return self._scan("WHERE r.ended IS NOT NULL AND r.shelf IN (0, 1) ORDER BY r.seq")

    def all_records(self) -> Iterator[Record]:
        """Every record that was ever added, oldest first."""
        return self._scan("ORDER BY r.seq")

    # Transactions

    def head(self) -> Position:
        return self.tip()[0]

    def tip(self) -> tuple[Position, str]:
        """The head and its time."""
        last = self._first("SELECT tx, hash, time FROM transactions ORDER BY tx DESC LIMIT 1")
        return (Position(last[0], last[1].hex()), last[2]) if last else (GENESIS, "")

    def position(self, tx: int) -> Position | None:
        found = self._first("SELECT hash FROM transactions WHERE tx = ?", tx)
        return Position(tx, found[0].hex()) if found else None

    def transaction(self, tx: int) -> Transaction | None:
        found = self._first(f"SELECT {TRANSACTION} FROM transactions WHERE tx = ?", tx)
        return rows.to_transaction(found) if found else None

    def heading(self, tx: int) -> rows.Heading | None:
        """Reading a whole transaction costs as much as it has records, and this does not."""
        found = self._first(f"SELECT {rows.HEADING} FROM transactions WHERE tx = ?", tx)
        return rows.to_heading(found) if found else None

    def operation(self, tx: int) -> str:
        return heading.operation if (heading := self.heading(tx)) else ""

    def transactions(
        self, after: int = 0, until: int = _LAST, *, newest_first: bool = False
    ) -> Iterator[Transaction]:
        between = f"tx > ? AND tx <= ? ORDER BY tx {'DESC' * newest_first}"
        found = self.scan(f"SELECT {TRANSACTION} FROM transactions WHERE {between}", (after, until))
        return map(rows.to_transaction, found)

    def transactions_but(self, operations: Sequence[str], after: int) -> Iterator[Transaction]:
        others = f"operation NOT IN ({', '.join('?' * len(operations))})"
        sql = f"SELECT {TRANSACTION} FROM transactions WHERE tx > ? AND {others} ORDER BY tx"
        return map(rows.to_transaction, self.scan(sql, (after, *operations)))

    def clock_at(self, transaction: Transaction) -> str:
        """What the clock said. A transaction's own time cannot follow a clock that is put back."""
        for record in filter(None, map(self.record, transaction.added_ids[:1])):
            is_own = not record.purged and record.members["agent"] == self.store_id
            if is_own and record.signer == transaction.signer:
                return record.time
        return transaction.time

    def tx_at(self, time: str) -> int:
        """The last transaction at or before a stamped time, or 0.

        Those made after a clock was put back repeat the time that it had reached, and go by `clock_at`.
        """
        head, now = self.head().tx, times.stamp(times.now())
        if time >= now:
            return head
        dated = self._last_dated(time, head)
        repeating = (
            "SELECT t.tx FROM transactions t JOIN transactions p ON p.tx = t.tx - 1 "
            "WHERE t.tx > ? AND t.time = p.time ORDER BY t.tx DESC"
        )
        for (tx,) in self.select(repeating, (dated + 1,)):
            stuck = self.transaction(tx)
            assert stuck
            clock = self.clock_at(stuck)
            if clock <= time and (stuck.time > now or self._ran_ahead(dated, stuck.time, clock)):
                return stuck.tx
        return dated

    def _ran_ahead(self, after: int, reached: str, clock: str) -> bool:
        """Whether the writes that follow `after` fit in before `clock`. If not, `clock` was behind."""
        before, first = self.transaction(after), self.transaction(after + 1)
        if before is None or first is None:
            return False
        moment = datetime.fromisoformat
        return moment(reached) - moment(first.time) <= moment(clock) - moment(before.time)

    def _last_dated(self, time: str, head: int) -> int:
        """The transactions' own times never decrease, so it bisects."""
        low, high = 0, head
        while low < high:
            middle = (low + high + 1) // 2
            found = self._first("SELECT time FROM transactions WHERE tx = ?", middle)
            low, high = (middle, high) if found and found[0] <= time else (low, middle - 1)
        return low

    def delta(self, since: Position) -> Delta | None:
        """What an index at `since` must apply; consume it inside `reading`.

        `None` tells the index to delete its files and rebuild from `GENESIS`: it is ahead of the
        ledger, on another branch of it, or holds bytes that were purged.
        """
        head = self.head()
        if since == GENESIS:
            return Delta(head, iter(()), self.shelved(), self.shelved([Shelf.TOMBSTONES]))
        if self.position(since.tx) != since:
            return None
        added: dict[str, None] = {}
        removed = []
        for transaction in self.transactions(since.tx):
            if transaction.purged:
                return None
            for record_id in transaction.ended:
                if record_id in added:
                    del added[record_id]
                else:
                    removed.append(record_id)
            added.update(dict.fromkeys(transaction.added_ids))
        tombstones = self._among([*removed, *added], [Shelf.TOMBSTONES])
        return Delta(head, self._among(removed, LIVE), self._among(added, LIVE), tombstones)

    def _among(self, record_ids: Iterable[str], shelves: Sequence[Shelf]) -> Iterator[Record]:
        where = f"WHERE r.id = ? AND r.shelf IN ({', '.join(str(int(shelf)) for shelf in shelves)})"
        for record_id in record_ids:
            yield from self._records(f"{where} AND r.body IS NOT NULL", bytes.fromhex(record_id))

    def _first(self, sql: str, *parameters: Any) -> Any:
        found = list(self.select(sql, parameters))
        return found[0] if found else None

    def _record(self, where: str, *parameters: Any) -> Record | None:
        found = self._first(f"SELECT {RECORD} FROM records r {where}", *parameters)
        return rows.to_record(found) if found else None

    def _records(self, where: str, *parameters: Any) -> Iterator[Record]:
        return map(rows.to_record, self.select(f"SELECT {RECORD} FROM records r {where}", parameters))

    def _scan(self, where: str, *parameters: Any) -> Iterator[Record]:
        return map(rows.to_record, self.scan(f"SELECT {RECORD} FROM records r {where}", parameters))
