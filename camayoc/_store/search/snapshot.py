"""Reading the index while it agrees with the ledger."""

import sqlite3
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from camayoc._model.record import Record
from camayoc._store.checkout.view import View
from camayoc._store.search import vectors
from camayoc._store.search.ranking import Corpus, Query
from camayoc._store.search.vectors import Shelf

if TYPE_CHECKING:
    from camayoc._store.search.meaning import Meaning
    from camayoc._store.search.vector_cache import VectorCache

T = TypeVar("T")


class Snapshot(NamedTuple):
    """The index and the ledger at one position. It is valid only inside `SearchIndex.read`."""

    db: sqlite3.Connection
    ledger: View
    remembered: dict[Shelf, "VectorCache"]

    def decisions(self, query: Query, *, trusted: bool) -> Corpus:
        """The trusted decisions or the leads, under positive keys."""
        (size,) = self.db.execute(f"SELECT {'decisions' if trusted else 'leads'} FROM position").fetchone()
        holders = "SELECT key, weight FROM postings WHERE trusted = ? AND term = ?"
        return Corpus(size, {t: self.db.execute(holders, (trusted, t)).fetchall() for t in query.terms})

    def vector_cache(self, shelf: Shelf, width: int) -> "VectorCache":
        from camayoc._store.search.vector_cache import VectorCache

        known = self.remembered.get(shelf) or VectorCache(shelf, width)
        self.remembered[shelf] = cache = known.caught_up(self.db, width)
        return cache

    def meaning(self, key: int) -> "Meaning":
        from camayoc._store.search.meaning import Meaning

        return Meaning.unpack(vectors.get(self.db, key))

    def record(self, key: int) -> Record:
        found = self.db.execute("SELECT lower(hex(id)) FROM records WHERE key = ?", (key,)).fetchone()
        record = self.ledger.record(found[0]) if found else None
        if record is None or record.purged or record.ended:
            raise sqlite3.DatabaseError("it names a record that is not live")
        return record


Along = Callable[[Snapshot], None] | None
"""A change to make in the commit that catches the index up, if there is one, which saves a second."""


class Readable(Protocol):
    """An index that hands out snapshots: one to share, or one to change."""

    def read(
        self, answer: Callable[[Snapshot], T], *, nonblocking: bool = False, along: Along = None
    ) -> T: ...

    def write(self, change: Callable[[Snapshot], T], *, nonblocking: bool = False) -> T: ...
