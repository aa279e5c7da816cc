"""Opening a store's ledger, on PostgreSQL or in its folder, and noticing when that is replaced."""

import os
import weakref
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from camayoc._base import git, limits
from camayoc._base.errors import UnreachableError
from camayoc._base.files import is_read_only, locked, read_text
from camayoc._store import location
from camayoc._store.identity import Identity
from camayoc._store.ledger import Ledger, SqliteLedger

if TYPE_CHECKING:
    from camayoc._store.ledger.postgres import PostgresLedger


def open_ledger(directory: Path) -> Ledger:
    """PostgreSQL if a URL is set, else the SQLite file in the store's folder."""
    url, file = ledger_url(directory), directory / location.LEDGER
    # Not `Path.exists`, which raises if the folder is closed to us.
    if not os.path.exists(directory if url else file):  # noqa: PTH110
        raise UnreachableError(f"There is no store at {directory}. Run `camayoc bootstrap` to make one.")
    if not url:
        if not is_read_only(file.with_suffix(".lock")):
            return SqliteLedger(file)
        from camayoc._store.ledger.read_only import ReadOnlyLedger

        return ReadOnlyLedger(file)
    ledger = _postgres(url)
    try:
        if not ledger.exists():
            raise UnreachableError(
                f"There is no ledger on {ledger.name}. Run `camayoc bootstrap` to make one."
            )
        ledger.refuse_newer_format(ledger.name)
    except UnreachableError:
        ledger.close()
        raise
    return ledger


def create_ledger(directory: Path) -> None:
    """Make an empty ledger. Where there is one already, this machine just joins it."""
    if url := ledger_url(directory):
        with closing(_postgres(url)) as ledger:
            ledger.create()
    else:
        SqliteLedger.create(directory / location.LEDGER)


def install_ledger(source: Ledger, directory: Path) -> None:
    """Make a copy of `source` the store's ledger. Raises `FileExistsError` if it has one."""
    from camayoc._store.ledger import copying

    if not (url := ledger_url(directory)):
        copying.install(source, directory / location.LEDGER)
        return
    with closing(_postgres(url)) as ledger:
        if not ledger.create(lambda target: copying.copy(source, target)):
            raise FileExistsError(ledger.name)


def ledger_url(directory: Path) -> str:
    if url := url_in_settings(directory):
        from camayoc._store import joining

        joining.require_leave(directory, url)
    return url or _url_in_environment()


def join_ledger(directory: Path, identity: Identity) -> None:
    """The owner who sets a store up accepts the ledger that its settings name."""
    if identity.agent is None and (url := url_in_settings(directory)):
        from camayoc._store import joining

        joining.join(directory, url)


def url_in_settings(directory: Path) -> str:
    """Nothing, if the environment overrules it."""
    if _url_in_environment():
        return ""
    file = directory / location.SETTINGS
    # Every command comes through here, and most stores need not load a TOML parser for it.
    if not os.path.isfile(file) or "ledger" not in read_text(file, limits.SETTINGS_BYTES):  # noqa: PTH113
        return ""
    from camayoc._base.settings import Settings

    return str(Settings(file).get("ledger", "url")).strip()


def _url_in_environment() -> str:
    return os.environ.get("CAMAYOC_LEDGER", "").strip()


def _postgres(url: str) -> "PostgresLedger":
    try:
        from camayoc._store.ledger.postgres import PostgresLedger
    except ImportError:
        raise UnreachableError("A PostgreSQL ledger needs psycopg. Install camayoc[postgres].") from None
    return PostgresLedger(url)


class _Log:
    """A SQLite ledger's write-ahead log, held open so that no later file can be given its inode."""

    def __init__(self, file: Path) -> None:
        descriptor = os.open(file, os.O_RDONLY)
        weakref.finalize(self, os.close, descriptor)
        self.inode = os.fstat(descriptor).st_ino


class OpenLedger:
    """The ledger that a store opened, which may since have been removed, restored or moved over."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._file, self._wal, self._shm = (directory / name for name in location.LEDGER_FILES)
        self._inode = _inode(self._file)
        self._log: _Log | None = None
        self._tracked: object = ()
        self._refuse_links()
        self.ledger = open_ledger(directory)
        self._hold_log()

    @property
    def moved(self) -> bool:
        return _inode(self._file) != self._inode

    @property
    def replaced(self) -> bool:
        try:
            # A new store's file can be given the old one's inode.
            return self.moved or self.ledger.meta("store_id") != self.ledger.store_id
        except UnreachableError:
            return True

    def retire_if_replaced(self) -> bool:
        self._refuse_links()
        replaced = self.replaced
        if not replaced:
            self._hold_log()
        elif self.moved:
            self._drop_log()
        return replaced

    def _refuse_links(self) -> None:
        """Again whenever git's index changes, since a pull or a switch can bring one under a server."""
        if (tracked := git.index_mark(self.directory.parent)) != self._tracked:
            location.refuse_links(self.directory)
            self._tracked = tracked

    def _hold_log(self) -> None:
        with suppress(OSError):
            if not self._has_its_log():
                self._log = _Log(self._wal)

    def _has_its_log(self) -> bool:
        return self._log is not None and self._log.inode == _inode(self._wal)

    def _drop_log(self) -> None:
        """SQLite would replay it over a file that was moved here. One that was written to since is kept."""
        with suppress(OSError), locked(self._file.with_suffix(".lock")):
            if self._has_its_log() and self._wal.stat().st_mtime_ns <= self._file.stat().st_ctime_ns:
                self._wal.unlink()
                self._shm.unlink()

    def close(self) -> None:
        self._log = None
        self.ledger.close()


def _inode(file: Path) -> int | None:
    try:
        return file.stat().st_ino
    except OSError:
        return None
