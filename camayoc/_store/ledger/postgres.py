"""The ledger for a team: PostgreSQL holds the rows, and brings its own replication.

One advisory lock is the write lock of every machine. The gate reads and commits inside it, so each change
is judged against all that came before.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import count, islice
from typing import Any

import psycopg
from psycopg import conninfo, pq

from camayoc._base import limits
from camayoc._base.errors import BusyError, UnreachableError
from camayoc._store.ledger import rows
from camayoc._store.ledger.chain import Position
from camayoc._store.ledger.ledger import Ledger

# Connections to PostgreSQL, and its errors as ours. No message ever holds the password.

Connection = psycopg.Connection[tuple[Any, ...]]

SCHEMA = "camayoc"

_MOST_IDLE = 4
# The URL can override these. The keepalives turn a vanished server into an error within half a minute.
_DEFAULTS = {
    "application_name": "camayoc",
    "target_session_attrs": "read-write",
    "connect_timeout": "2",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
# Every statement has an index. A plan made while a table was small must not outlive that.
# The server's keepalives free the write lock of a client that has vanished.
_SESSION = f"""
    SET search_path = {SCHEMA}; SET enable_seqscan = off; SET jit = off;
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'"""


def lock_timeout() -> str:
    return f"SET lock_timeout = {max(1, int(limits.LOCK_SECONDS * 1000))}"


class Pool:
    """Lends a connection for one transaction or statement. Safe to share between threads."""

    def __init__(self, url: str) -> None:
        try:
            given = {name: str(value) for name, value in conninfo.conninfo_to_dict(url).items()}
        except (psycopg.Error, UnicodeError):
            given = {}
        # An unescaped @ or / in a password leaves part of it in another field.
        if not given or "@" in given.get("host", "") + given.get("dbname", "") + given.get("port", ""):
            raise UnreachableError(
                "The ledger's URL is not valid. Write postgresql://USER@HOST:PORT/DATABASE, and give the "
                "password in ~/.pgpass or PGPASSWORD, or else percent-encoded."
            )
        self._options = {**_DEFAULTS, **given, "client_encoding": "UTF8"}
        self._idle_by_process: dict[int, list[Connection]] = {}
        place = " ".join(f"{name}={given[name]}" for name in ("host", "port", "dbname") if name in given)
        self.name = f"PostgreSQL ({place})"

    @contextmanager
    def lend(self, sql: Any, parameters: Any = None) -> Iterator[tuple[Connection, psycopg.Cursor[Any]]]:
        """A connection that has just run `sql`, which is retried if an idle connection proves dead."""
        connection = None
        try:
            while connection is None:
                connection, was_idle = self._take()
                try:
                    cursor = connection.execute(sql, parameters, binary=parameters is not None)
                except psycopg.OperationalError:
                    if not (was_idle and connection.closed):
                        raise
                    connection = None
            yield connection, cursor
        except psycopg.Error as error:
            raise self.failure(error) from None
        finally:
            if connection is not None:
                self._give_back(connection)

    def failure(self, error: psycopg.Error) -> UnreachableError:
        if isinstance(error, psycopg.errors.LockNotAvailable):
            return BusyError(f"Another writer has held {self.name} for {limits.LOCK_SECONDS:g} s. Try again.")
        cause = " ".join((error.diag.message_primary or str(error)).split())[:400]
        if password := self._options.get("password"):
            cause = cause.replace(password, "***")
        return UnreachableError(f"The ledger on {self.name} could not be reached or used: {cause}")

    def close(self) -> None:
        for connection in self._idle_by_process.pop(os.getpid(), []):
            connection.close()

    @property
    def _idle(self) -> list[Connection]:
        """A forked child must neither use nor close its parent's connections."""
        return self._idle_by_process.setdefault(os.getpid(), [])

    def _take(self) -> tuple[Connection, bool]:
        with suppress(IndexError):
            return self._idle.pop(), True
        connection = psycopg.connect(conninfo.make_conninfo("", **self._options), autocommit=True)
        try:
            connection.execute(f"{_SESSION}; {lock_timeout()}".encode())
        except BaseException:
            connection.close()
            raise
        return connection, False

    def _give_back(self, connection: Connection) -> None:
        if connection.info.transaction_status in (pq.TransactionStatus.INTRANS, pq.TransactionStatus.INERROR):
            with suppress(psycopg.Error):
                connection.execute("ROLLBACK")
        if connection.info.transaction_status == pq.TransactionStatus.IDLE and len(self._idle) < _MOST_IDLE:
            self._idle.append(connection)
        else:
            connection.close()


_WRITE_LOCK, _SCHEDULER_LOCK = (int.from_bytes(name) for name in (b"camayocW", b"camayocS"))
_BEGIN_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_EXISTS = "SELECT 1 FROM pg_tables WHERE schemaname = ? AND tablename = 'meta'"
_BATCH = 200

_cursors = count()


class _Session(threading.local):
    """One thread's open transaction, and the position that its commit would reach."""

    connection: Connection | None = None
    writing = False
    expected: Position | None = None


class PostgresLedger(Ledger):
    out_of_reach = (
        "The write-ahead logs of the server and its standbys, their archives, and base backups.",
        "Other machines' indexes, until each next reads them.",
    )

    def __init__(self, url: str) -> None:
        self._pool = Pool(url)
        self._session = _Session()
        self.name = self._pool.name

    def exists(self) -> bool:
        return self._first(_EXISTS, SCHEMA) is not None

    def create(self, fill: Callable[[Ledger], None] | None = None) -> bool:
        """Make the tables and `fill` them, whole or not at all. Returns false if they exist already."""
        with self.writing():
            if self.exists():
                return False
            if self._first("SHOW server_encoding") != ("UTF8",):
                raise UnreachableError(f"The database on {self.name} must have the encoding UTF8.")
            if not self._first("SELECT 1 FROM pg_namespace WHERE nspname = ?", SCHEMA):
                self.execute(f"CREATE SCHEMA {SCHEMA}", [()])
            for statement in rows.SCHEMA:
                self.execute(statement.format(serial="BIGINT", bytes="BYTEA", clustered=""), [()])
            # The planner's samples would keep copies of text that a purge must erase.
            self.execute("ALTER TABLE records ALTER body SET STATISTICS 0", [()])
            self.execute("ALTER TABLE transactions ALTER reason SET STATISTICS 0", [()])
            meta = {"format": str(rows.FORMAT), "store_id": os.urandom(16).hex()}
            self.execute("INSERT INTO meta VALUES (?, ?)", meta.items())
            if fill:
                fill(self)
        return True

    def select(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Any]:
        if (connection := self._session.connection) is None:
            with self._pool.lend(_spelt(sql), parameters) as (_, cursor):
                return iter(cursor.fetchall())
        try:
            return iter(connection.execute(_spelt(sql), parameters, binary=True).fetchall())
        except psycopg.Error as error:
            raise self._pool.failure(error) from None

    def scan(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Any]:
        if connection := self._session.connection:
            yield from self._stream(connection, sql, parameters)
        else:
            with self._pool.lend(_BEGIN_READING) as (connection, _):
                yield from self._stream(connection, sql, parameters)

    def execute(self, sql: str, each: Iterable[Sequence[Any]]) -> None:
        connection, waiting = self._session.connection, iter(each)
        assert connection and self._session.writing
        while batch := list(islice(waiting, _BATCH)):
            if len(batch) == 1:
                connection.execute(_spelt(sql), batch[0])
            else:
                connection.cursor().executemany(_spelt(sql), batch)

    @contextmanager
    def reading(self) -> Iterator[None]:
        if self._session.connection:
            yield
        else:
            with self._transaction(_BEGIN_READING):
                yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        session = self._session
        if session.writing:
            yield
            return
        assert session.connection is None, "a write cannot start inside `reading`"
        with self._transaction(_begin_writing()) as connection:
            session.writing, session.expected = True, None
            yield
            try:
                # After an error that the caller swallowed, COMMIT quietly rolls back.
                if connection.execute("COMMIT").statusmessage != "COMMIT":
                    raise UnreachableError(f"The ledger on {self.name} rolled the write back. Try again.")
                return
            except psycopg.OperationalError:
                if not connection.closed:
                    raise
        self._read_back(session.expected)

    def expect(self, position: Position) -> None:
        self._session.expected = position

    @contextmanager
    def scheduling(self) -> Iterator[None]:
        with self._pool.lend(f"SELECT pg_advisory_lock({_SCHEDULER_LOCK})") as (connection, _):
            try:
                yield
            finally:
                with suppress(psycopg.Error):
                    connection.execute("SELECT pg_advisory_unlock_all()")

    def scrub(self) -> list[str]:
        try:
            with self._pool.lend("SELECT 1") as (connection, _):
                notices: list[str] = []
                connection.add_notice_handler(lambda notice: notices.append(notice.message_primary or ""))
                # A role that does not own the tables gets only a warning.
                connection.execute("VACUUM FULL records, transactions, links")
                connection.close()
        except UnreachableError as error:
            notices = [error.message]
        return [f"The tables on {self.name} were not rewritten: {notice}" for notice in notices[:1]]

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        """Whatever is not committed inside is rolled back."""
        session = self._session
        with self._pool.lend(begin) as (connection, _):
            session.connection = connection
            try:
                yield connection
            finally:
                session.connection, session.writing = None, False

    def _stream(self, connection: Connection, sql: str, parameters: Sequence[Any]) -> Iterator[Any]:
        name = f"scan{next(_cursors)}"
        # Not psycopg's named cursor, which would talk to the connection whenever it came to be collected.
        try:
            connection.execute(
                f"DECLARE {name} CURSOR FOR ".encode() + _spelt(sql), parameters, prepare=False
            )
            fetch = f"FETCH {_BATCH} FROM {name}".encode()
            while len(found := connection.execute(fetch, prepare=False, binary=True).fetchall()) == _BATCH:
                yield from found
            # An open cursor holds about 100 kB on the server, and one transaction may scan for every record.
            connection.execute(f"CLOSE {name}".encode(), prepare=False)
            yield from found
        except psycopg.Error as error:
            raise self._pool.failure(error) from None

    def _read_back(self, expected: Position | None) -> None:
        """The connection broke during a commit. Return only if it is known to have landed."""
        lost = f"The connection to {self.name} was lost during a commit"
        deadline = time.monotonic() + limits.READ_BACK_SECONDS
        while expected and time.monotonic() < deadline:
            try:
                # The lock waits out the broken session. The commit waits for any synchronous standby.
                with self._transaction(_begin_writing()) as connection:
                    landed = self.position(expected.tx) == expected
                    connection.execute("UPDATE meta SET value = value WHERE name = 'format'; COMMIT")
            except UnreachableError:
                time.sleep(0.2)
                continue
            if landed:
                return
            raise UnreachableError(f"{lost}. Reading back shows that nothing was written. Try again.")
        look = f" Look for tx:{expected.tx} in `camayoc log` before writing again." if expected else ""
        raise UnreachableError(f"{lost}, and whether it was written is unknown.{look}")


def _begin_writing() -> str:
    """Read committed, so that what is read after the lock includes whatever its last holder wrote."""
    return (
        f"BEGIN ISOLATION LEVEL READ COMMITTED; {lock_timeout()}; SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
    )


@lru_cache(maxsize=256)
def _spelt(sql: str) -> bytes:
    return sql.replace("?", "%s").encode()
