"""Reading the index while it agrees with the ledger."""

import sqlite3
from typing import NamedTuple

from camayoc._ledger import Ledger
from camayoc._record import Record
from camayoc._search.ranking import Corpus, Query


class Snapshot(NamedTuple):
    """The index and the ledger at one position. It is valid only inside `SearchIndex.read`."""

    db: sqlite3.Connection
    ledger: Ledger

    def decisions(self, query: Query, *, trusted: bool) -> Corpus:
        """The trusted decisions or the leads, under positive keys."""
        (size,) = self.db.execute(f"SELECT {'decisions' if trusted else 'leads'} FROM position").fetchone()
        holders = "SELECT key, weight FROM postings WHERE trusted = ? AND term = ?"
        return Corpus(size, {t: self.db.execute(holders, (trusted, t)).fetchall() for t in query.terms})

    def record(self, key: int) -> Record:
        found = self.db.execute("SELECT lower(hex(id)) FROM records WHERE key = ?", (key,)).fetchone()
        record = self.ledger.record(found[0]) if found else None
        if record is None or record.purged or record.ended:
            raise sqlite3.DatabaseError("it names a record that is not live")
        return record
