"""Connections to PostgreSQL, and its errors as ours. No message ever holds the password."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg import conninfo, pq

from camayoc._base import limits
from camayoc._base.errors import BusyError, UnreachableError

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
