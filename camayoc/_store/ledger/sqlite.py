"""The embedded ledger: one SQLite file that many processes share with no daemon."""

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakSet

from camayoc._base import limits
from camayoc._base.errors import BusyError, UnreachableError
from camayoc._base.files import locked
from camayoc._store.ledger import rows
from camayoc._store.ledger.ledger import Ledger

_ADVICE = {
    ("SQLITE_READONLY", "SQLITE_CANTOPEN"): " Check the permissions of the store's folder and its files.",
    ("SQLITE_FULL", "SQLITE_IOERR"): " Check that the disk has room.",
}


class _Session(threading.local):
    """One thread's connection, whether it is inside `writing`, and its transaction's open scans."""

    connection: sqlite3.Connection | None = None
    writing = False

    def __init__(self) -> None:
        self.cursors: WeakSet[sqlite3.Cursor] = WeakSet()


class SqliteLedger(Ledger):
    def __init__(self, file: Path) -> None:
        self.file = file
        self._lock_file = file.with_suffix(".lock")
        self._session = _Session()
        has_meta = self._first("SELECT 1 FROM pragma_table_info('meta') WHERE name = 'value'")
        found = (has_meta and self.meta("format")) or ""
        if not (isinstance(found, str) and found.isdecimal()):
            raise self._damaged("it names no format")
        self.refuse_newer_format(str(file))

    @staticmethod
    def create(file: Path, store_id: str | None = None) -> None:
        """Make an empty ledger unless there is one. It appears whole or not at all."""
        with _write_lock(file.with_suffix(".lock")):
            if file.exists():
                return
            draft = file.with_suffix(".sqlite-new")
            for stale in file.parent.glob(f"{file.name}-*"):
                stale.unlink()
            try:
                with closing(sqlite3.connect(draft)) as connection:
                    for statement in rows.SCHEMA:
                        connection.execute(
                            statement.format(serial="INTEGER", bytes="BLOB", clustered=" WITHOUT ROWID")
                        )
                    meta = {"format": str(rows.FORMAT), "store_id": store_id or os.urandom(16).hex()}
                    connection.executemany("INSERT INTO meta VALUES (?, ?)", meta.items())
                    connection.commit()
                    connection.execute("PRAGMA journal_mode = WAL")
            except sqlite3.Error as error:
                raise UnreachableError(f"The ledger {file} could not be created: {error}.") from None
            draft.replace(file)

    def select(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Any]:
        try:
            return iter(self._connection().execute(sql, parameters).fetchall())
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def scan(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Any]:
        """A half-read cursor pins a connection to an old state, so on ours none outlasts a transaction."""
        try:
            with ExitStack() as stack:
                connection = self._connection()
                if not connection.in_transaction:
                    connection = stack.enter_context(closing(self._connect()))
                cursor = connection.execute(sql, parameters)
                if connection.in_transaction:
                    self._session.cursors.add(cursor)
                # Not `yield from`: that closes the cursor on collection, which fails once `close` has run.
                for row in cursor:  # noqa: UP028
                    yield row
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def execute(self, sql: str, each: Iterable[Sequence[Any]]) -> None:
        assert self._session.writing
        self._connection().executemany(sql, each)

    @contextmanager
    def reading(self) -> Iterator[None]:
        if self._connection().in_transaction:
            yield
        else:
            with self._transaction("BEGIN"):
                yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        session = self._session
        if session.writing:
            yield
            return
        # SQLite's own waiting writers back off for up to 100 ms at a time, and can starve.
        with _write_lock(self._lock_file), self._transaction("BEGIN IMMEDIATE"):
            session.writing = True
            try:
                yield
            finally:
                session.writing = False

    def scheduling(self) -> AbstractContextManager[None]:
        return locked(self.file.with_suffix(".tick.lock"))

    def scrub(self) -> list[str]:
        connection = self._connection()
        with _write_lock(self._lock_file):
            try:
                # Splitting a page can leave a copy of a row behind, which `secure_delete` never sees.
                connection.execute("VACUUM")
                connection.execute(f"PRAGMA busy_timeout = {limits.SCRUB_SECONDS * 1000:.0f}")
                blocked = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            except sqlite3.Error as error:
                return [f"{self.file} could not be rewritten: {error}."]
            finally:
                connection.execute(f"PRAGMA busy_timeout = {limits.LOCK_SECONDS * 1000:.0f}")
        return (
            [f"{self.file} and its log: another process is still reading an earlier state."]
            if blocked
            else []
        )

    def close(self) -> None:
        """Close this thread's connection. Those of other threads close when their threads end."""
        if self._session.connection:
            self._session.connection.close()
        self._session = _Session()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        connection = self._connection()
        try:
            connection.execute(begin)
            yield
            connection.execute("COMMIT")
        except sqlite3.Error as error:
            if begin == "BEGIN":
                # Our reads fail in `select`, so this error is an index's, and that index's to handle.
                raise
            raise self._failure(error) from None
        finally:
            while self._session.cursors:
                self._session.cursors.pop().close()
            if connection.in_transaction:
                with suppress(sqlite3.Error):
                    connection.execute("ROLLBACK")

    def _connection(self) -> sqlite3.Connection:
        if self._session.connection is None:
            self._session.connection = self._connect()
        return self._session.connection

    def _connect(self) -> sqlite3.Connection:
        try:
            connection = self._open("mode=rw")
            connection.execute("PRAGMA synchronous = FULL")
            # Without these, macOS leaves a commit in the drive's cache. Other systems ignore them.
            connection.execute("PRAGMA fullfsync = ON")
            connection.execute("PRAGMA checkpoint_fullfsync = ON")
            connection.execute("PRAGMA secure_delete = ON")
            # 32 MB at most. With the default 2 MB, an import writes the same index pages again and again.
            connection.execute("PRAGMA cache_size = -32768")
        except sqlite3.Error as error:
            raise self._failure(error) from None
        return connection

    def _open(self, options: str) -> sqlite3.Connection:
        address = f"{self.file.absolute().as_uri()}?{options}"
        # Each is used by one thread, but an abandoned scan is closed by whichever collects it.
        return sqlite3.connect(
            address, uri=True, isolation_level=None, timeout=limits.LOCK_SECONDS, check_same_thread=False
        )

    def _failure(self, error: sqlite3.Error) -> UnreachableError:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith("SQLITE_BUSY"):
            return BusyError(f"Another program has locked the ledger {self.file}. Try again.")
        if name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            return self._damaged(str(error))
        if str(error).startswith("Could not decode"):  # Python's own error, which has no code.
            return UnreachableError(f"Some text in the ledger {self.file} is damaged. {rows.AUDIT_ADVICE}")
        advice = next((text for code, text in _ADVICE.items() if name.startswith(code)), "")
        return UnreachableError(f"The ledger {self.file} could not be read or written: {error}.{advice}")

    def _damaged(self, sign: str) -> UnreachableError:
        return UnreachableError(
            f"{self.file} is damaged, or is not a ledger: {sign}. "
            "Restore it from a backup, or move it away and run `camayoc bootstrap` to start afresh."
        )


def _write_lock(file: Path) -> ExitStack:
    held = ExitStack()
    try:
        held.enter_context(locked(file))
    except OSError as error:
        raise UnreachableError(
            f"The lock {file} cannot be taken: {error.strerror}. Check that you may write to the store."
        ) from None
    return held
