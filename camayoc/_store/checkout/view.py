"""The ledger as this checkout sees it, which is what answers about the present are read from."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from camayoc._model.record import Draft, Record
from camayoc._model.vocabulary import AMENDS, CAM, DECISION, DESCRIPTION, SUPERSEDES, TYPE
from camayoc._store.checkout.overlay import Followed, Overlay, Row, is_filed
from camayoc._store.ledger import LIVE, Actor, Delta, Ledger, Position, Shelf, Transaction
from camayoc._store.ledger.rows import Heading

Manifest = Mapping[str, Sequence[Any]]
"""What an index holds of the overlay: for each subject its version, and the subjects that it supersedes."""

_FOLLOWING = Transaction(
    0, "", Actor("the repository", "owner", "file"), "follow", None, None, None, (), (), (), b"", "", b""
)
"""What stands for the transaction of a record that is only in a file."""
_NEAR = 0.6


class Difference(NamedTuple):
    """How an index's subjects from files must change: those to drop, the links that they had, and the new."""

    dropped: list[str]
    unlinked: list[str]
    added: Iterator[Record]


class View(Ledger):
    """It reads the files once, when it first needs them, so take a new one for each answer.

    The past (`as_of`) is the ledger's alone.
    """

    def __init__(self, ledger: Ledger, overlay: Callable[[], Overlay] = Overlay) -> None:
        self.ledger = ledger
        self._read_overlay = overlay

    @cached_property
    def overlay(self) -> Overlay:
        return self._read_overlay()

    def record(self, record_id: str) -> Record | None:
        held = self.ledger.record(record_id)
        if held and (held.purged or not is_filed(held.iri)):
            return held
        return self.overlay.record(row) if (row := self.overlay.by_id.get(record_id)) else held

    def starting_with(self, prefix: str, limit: int) -> list[Record]:
        ids = {record.id for record in self.ledger.starting_with(prefix, limit)}
        ids.update(row.id for each, row in self.overlay.by_id.items() if each.startswith(prefix))
        return [*filter(None, map(self.record, sorted(ids)[:limit]))]

    def current(self, iri: str, as_of: int | None = None) -> Record | None:
        if as_of is not None or not is_filed(iri):
            return self.ledger.current(iri, as_of)
        if (row := self.overlay.rows.get(iri)) and row.place is not None:
            return self.overlay.record(row)
        held = self.ledger.current(iri)
        return held if row or not held or held.purged or held.is_tombstone else None

    def history(self, iri: str) -> list[Record]:
        held, now = self.ledger.history(iri), self.current(iri)
        return [*(each for each in held if each.id != now.id), now] if isinstance(now, Followed) else held

    def history_of(self, record: Record) -> list[Record]:
        return self.ledger.history_of(record) if record.purged else self.history(record.iri)

    def transaction(self, tx: int) -> Transaction | None:
        return self.ledger.transaction(tx) if tx else _FOLLOWING

    def heading(self, tx: int) -> Heading | None:
        return self.ledger.heading(tx) if tx else Heading("", _FOLLOWING.actor, _FOLLOWING.operation, None)

    def shelved(self, shelves: Collection[Shelf] = LIVE, as_of: int | None = None) -> Iterator[Record]:
        held = self.ledger.shelved(shelves, as_of)
        if as_of is not None:
            return held
        return self._with(held, self.overlay.followed() if Shelf.TRUSTED in shelves else ())

    def count(self, shelf: Shelf) -> int:
        summary = self.overlay.summary
        return self.ledger.count(shelf) + {
            Shelf.TRUSTED: summary.trusted,
            Shelf.QUARANTINE: summary.leads,
        }.get(shelf, 0)

    def _linking(self, target: str, predicate: str | None, as_of: int | None) -> Iterator[Record]:
        held = self.ledger._linking(target, predicate, as_of)
        if as_of is not None:
            return held
        rows: Iterable[Row] = ()
        if predicate in (TYPE, None) and target in (DECISION, DESCRIPTION):
            rows = (row for row in self.overlay.followed() if row.of_class == target)
        elif predicate in (SUPERSEDES, None) and is_filed(target):
            rows = self.overlay.linking.get(target, ())
        elif predicate == AMENDS:
            rows = [row for row in self.overlay.amending if target in self.overlay.record(row).links(AMENDS)]
        return self._with(held, rows)

    def _with(self, held: Iterable[Record], rows: Iterable[Row]) -> Iterator[Record]:
        return chain(map(self.overlay.record, rows) if rows else (), filter(self._shows, held))

    def _shows(self, held: Record) -> bool:
        if not is_filed(held.iri):
            return True
        row = self.overlay.rows.get(held.iri)
        return row.place is None if row else held.is_tombstone

    def uncopied(self, iris: Iterable[str]) -> list[Draft]:
        """Copies of those that are followed and that the ledger lacks, and of any that are much like them.

        Without the latter, a neighbour could later pass for a rewording, and inherit the ruling.
        """
        rows = [row for iri in dict.fromkeys(iris) if is_filed(iri) and (row := self.overlay.rows.get(iri))]
        wanted = {row.iri: _words(self.overlay.record(row)) for row in rows if not row.added}
        copies = []
        for row in (row for row in self.overlay.followed() if not row.added) if wanted else ():
            words = _words(record := self.overlay.record(row))
            is_near = any(
                len(words & each) >= _NEAR * (len(words) + len(each)) / 2 for each in wanted.values()
            )
            if row.iri in wanted or (is_near and row.of_class == DECISION and not self.ledger.live(row.iri)):
                copies.append(record.as_copy())
        return copies

    # For the indexes, which take subjects from files by `difference`, and all others by `delta`.

    def delta(self, since: Position) -> Delta | None:
        if (delta := self.ledger.delta(since)) is None:
            return None
        removed, added = ((r for r in each if not is_filed(r.iri)) for each in (delta.removed, delta.added))
        return delta._replace(removed=removed, added=added)

    @property
    def manifest(self) -> Manifest:
        return {row.iri: [row.version, row.links] for row in self.overlay.rows.values()}

    def difference(self, had: Manifest) -> Difference:
        rows = self.overlay.rows
        dropped = [
            iri for iri, (version, _) in had.items() if iri not in rows or rows[iri].version != version
        ]
        fresh = (row.iri for row in rows.values() if row.iri not in had or had[row.iri][0] != row.version)
        unlinked = [target for iri in dropped for target in had[iri][1]]
        return Difference(dropped, unlinked, filter(None, map(self.live, fresh)))

    # The rest is the ledger's.

    def select(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Any]:
        return self.ledger.select(sql, parameters)

    def scan(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Any]:
        return self.ledger.scan(sql, parameters)

    def reading(self) -> AbstractContextManager[None]:
        return self.ledger.reading()

    def writing(self) -> AbstractContextManager[None]:
        return self.ledger.writing()

    def execute(self, sql: str, each: Iterable[Sequence[Any]]) -> None:
        self.ledger.execute(sql, each)

    def scheduling(self) -> AbstractContextManager[None]:
        return self.ledger.scheduling()

    def scrub(self) -> list[str]:
        return self.ledger.scrub()

    def close(self) -> None:
        """The ledger stays open: it is the store's."""


def _words(record: Record) -> set[str]:
    return set((record.text(CAM + "text") or record.text(CAM + "chose") or "").lower().split())
