"""A SQLite ledger in a folder that this process may not write, though others may.

SQLite can join readers and writers only through a log and its index, and cannot make them here. Where
they are missing, a read shares the writers' lock instead, so that nothing is committed until it ends.
Each read connects anew, and so sees all that was written before it.
"""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NoReturn

from camayoc._base import limits
from camayoc._base.errors import BusyError, UnreachableError
from camayoc._base.files import POLL_SECONDS, locked
from camayoc._store.ledger.sqlite import SqliteLedger

_NO_WAY_IN = ("SQLITE_READONLY", "SQLITE_CANTOPEN")


class ReadOnlyLedger(SqliteLedger):
    def select(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Any]:
        with self.reading():
            return super().select(sql, parameters)

    def scan(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Any]:
        """Outside `reading` it is read whole, so that one left half read holds up no writer."""
        yield from (super().scan if self._session.connection else self.select)(sql, parameters)

    @contextmanager
    def reading(self) -> Iterator[None]:
        session = self._session
        if session.connection:
            yield
            return
        with self._begun() as session.connection:
            try:
                yield
            finally:
                session.connection = None
                while session.cursors:
                    session.cursors.pop().close()

    def writing(self) -> NoReturn:
        raise UnreachableError(
            f"The store {self.file.parent} is read-only here, so nothing was written. "
            "Run this where you may write to that folder, such as outside a sandbox."
        )

    scheduling = writing

    @contextmanager
    def _begun(self) -> Iterator[sqlite3.Connection]:
        """A writer that is just coming or going can make both ways fail for a moment."""
        deadline = time.monotonic() + limits.LOCK_SECONDS
        while True:
            for way in (self._beside_writers, self._without_writers):
                with ExitStack() as held:
                    try:
                        connection = held.enter_context(way())
                    except (sqlite3.Error, BusyError) as error:
                        if not self._may_pass(error) or time.monotonic() > deadline:
                            raise error if isinstance(error, BusyError) else self._failure(error) from None
                    else:
                        yield connection
                        return
            time.sleep(POLL_SECONDS)

    def _may_pass(self, error: Exception) -> bool:
        if not os.access(self.file, os.R_OK):
            return False
        return isinstance(error, BusyError) or getattr(error, "sqlite_errorname", "").startswith(_NO_WAY_IN)

    def _beside_writers(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._opened("mode=rw")

    @contextmanager
    def _without_writers(self) -> Iterator[sqlite3.Connection]:
        has_lock = self._lock_file.exists()
        with locked(self._lock_file, shared=True, wait=0):
            if not _size(Path(f"{self.file}-wal")):
                opened = self._opened("immutable=1")
            elif not Path(f"{self.file}-shm").exists():
                # A log that was copied without its index. In this mode SQLite makes one in memory.
                opened = self._opened("mode=ro&vfs=unix-none", "PRAGMA locking_mode = EXCLUSIVE")
            else:
                raise BusyError(f"The log of {self.file} cannot be joined. Check that you may read it.")
            with opened as connection:
                yield connection
        if not has_lock and self._lock_file.exists():
            raise BusyError(f"The ledger {self.file} may have changed while it was read. Try again.")

    @contextmanager
    def _opened(self, options: str, *first: str) -> Iterator[sqlite3.Connection]:
        with closing(self._open(options)) as connection:
            # There may be no temporary folder either. The last statement is what fixes the state.
            for statement in (*first, "PRAGMA temp_store = MEMORY", "BEGIN", "PRAGMA schema_version"):
                connection.execute(statement).fetchall()
            yield connection


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0
