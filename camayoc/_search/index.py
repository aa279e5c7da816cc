"""Keeping the index level with the ledger.

Each read opens the file under a lock and closes it again. So no process holds the file while another
deletes it, which is what lets a purge erase it and lets any process replace a damaged one.
"""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from camayoc import _limits
from camayoc._errors import LimitError, UnreachableError, UsageError
from camayoc._ledger import GENESIS, Ledger
from camayoc._locks import locked
from camayoc._record import Record
from camayoc._search import tables
from camayoc._search.finding import Found, find
from camayoc._search.resemblance import nearest_trusted
from camayoc._search.snapshot import Snapshot

T = TypeVar("T")

_ATTEMPTS = 3


class SearchIndex:
    """Safe to share between threads and processes. It touches no file until it is first read."""

    def __init__(self, directory: Path, ledger: Ledger) -> None:
        self._file = directory / "search.sqlite"
        self._lock_file = directory / "search.lock"
        self._ledger = ledger

    def search(self, text: str | None, *, of_class: str | None = None, limit: int = 20) -> Found:
        """The live records that hold all the words of `text`, or hold it as a substring; else the newest.

        `of_class` is a class's IRI, or its name in any case.
        """
        if limit < 1:
            raise UsageError(f"The limit is {limit}. Make it 1 or more.")
        if text and len(text) > _limits.QUERY_CHARACTERS:
            raise LimitError(f"The text is over {_limits.QUERY_CHARACTERS:,} characters. Shorten it.")
        if of_class:
            of_class = (of_class if ":" in of_class else of_class.lower()).encode(errors="replace").decode()
        return self.read(lambda snapshot: find(snapshot, text or "", of_class, limit))

    def nearest_trusted(self, leads: Sequence[Record]) -> dict[str, Record | None]:
        """The trusted record that each lead resembles, by the lead's id."""
        return self.read(lambda snapshot: {lead.id: nearest_trusted(snapshot, lead) for lead in leads})

    def catch_up(self) -> None:
        """Apply what is new in the ledger. After a purge, this is what erases the index's copy."""
        self.read(lambda _: None)

    def read(self, answer: Callable[[Snapshot], T]) -> T:
        """Catch up and call `answer`, which is called again if the index proves to be damaged.

        Call it outside `Ledger.reading`: an index that is ahead of an old view would be rebuilt.
        """
        failure: Exception | None = None
        for _ in range(_ATTEMPTS):
            try:
                return self._read(answer, damaged=failure is not None)
            except (sqlite3.DatabaseError, OSError) as error:
                failure = error
        raise UnreachableError(
            f"The search index {self._file} could not be rebuilt: {failure}. "
            "Check that its folder can be written and that the disk has room."
        )

    def close(self) -> None:
        """Nothing stays open between reads."""

    def _read(self, answer: Callable[[Snapshot], T], *, damaged: bool) -> T:
        ledger = self._ledger
        self._file.parent.mkdir(parents=True, exist_ok=True)
        if not damaged:
            with locked(self._lock_file, shared=True), ledger.reading(), self._open() as db:
                if tables.position(db) == ledger.head():
                    return answer(Snapshot(db, ledger))
        with locked(self._lock_file), ledger.reading():
            if damaged or not self._advance():
                self._rebuild()
            with self._open() as db:
                return answer(Snapshot(db, ledger))

    def _advance(self) -> bool:
        """Bring the file to the ledger's head, unless it has to be rebuilt."""
        with self._open() as db:
            position = tables.position(db)
            delta = self._ledger.delta(position) if position else None
            if delta and delta.head != position:
                db.execute("BEGIN")
                tables.apply(db, delta)
                db.commit()
            return delta is not None

    def _rebuild(self) -> None:
        for suffix in ("-journal", ""):
            Path(f"{self._file}{suffix}").unlink(missing_ok=True)
        delta = self._ledger.delta(GENESIS)
        assert delta is not None
        with self._open() as db:
            db.execute("PRAGMA cache_size = -65536")  # KiB
            db.execute("BEGIN")
            tables.create(db)
            tables.apply(db, delta)
            db.commit()

    def _open(self) -> "closing[sqlite3.Connection]":
        return closing(sqlite3.connect(self._file, isolation_level=None))
