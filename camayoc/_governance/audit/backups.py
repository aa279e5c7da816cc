"""A backup is an SQLite ledger in one file, whichever back end it came from."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypedDict

from camayoc._base.errors import (
    BusyError,
    NotFoundError,
    RefusedError,
    UnreachableError,
    UnreadableError,
    Violation,
)
from camayoc._base.files import StrPath
from camayoc._governance.audit.audit import check_rows
from camayoc._governance.audit.checks import Problems
from camayoc._store import location
from camayoc._store.backends import install_ledger, join_ledger, ledger_url
from camayoc._store.identity import Identity
from camayoc._store.ledger import Ledger, SqliteLedger, copying
from camayoc._store.store import Store


class Backup(TypedDict):
    """`tx` is the last transaction that the file holds."""

    file: str
    tx: int
    bytes: int


def backup(store: Store, file: StrPath) -> Backup:
    store.identity.require_owner("back the store up")
    if file != "-":
        return _back_up(store.ledger, Path(file).expanduser().absolute())
    with _spool() as spool:
        made = _back_up(store.ledger, spool)
        with spool.open("rb") as stream:
            shutil.copyfileobj(stream, sys.stdout.buffer)
    return {**made, "file": "-"}


def restore(file: StrPath, directory: Path, identity: Identity) -> None:
    """Make a backup the ledger of a folder that has none, unless its rows fail an audit."""
    identity.require_owner("restore a backup")
    taken = RefusedError(
        f"There is already a store at {directory}. Restore into another folder with --store, "
        f"or move {location.LEDGER} and any {location.LEDGER}-wal away first."
    )
    join_ledger(directory, identity)
    if ledger_url(directory):
        taken = RefusedError("That database has a ledger already. Restore into an empty one.")
    elif os.path.lexists(directory / location.LEDGER):
        raise taken
    with _on_disk(file) as path, closing(_open(path, file)) as source, source.reading():
        problems = Problems()
        check_rows(source, problems)
        if problems.count:
            found = [Violation(None, None, "audit", f"{p['where']}: {p['problem']}") for p in problems.kept]
            raise RefusedError(f"{file} is damaged or was altered; nothing was restored.", found)
        location.lay_out(directory)
        try:
            install_ledger(source, directory)
        except FileExistsError:
            raise taken from None
        except OSError as error:
            raise UnreachableError(f"A store cannot be made in {directory}: {error.strerror}.") from None


def _back_up(ledger: Ledger, file: Path) -> Backup:
    taken = RefusedError(f"{file} exists, and a backup never overwrites. Name a new file.")
    if os.path.lexists(file):
        raise taken
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        while True:
            start = ledger.head().tx
            with copying.drafted(ledger, file, for_writers=False) as draft:
                # A purge beside the copy has erased text that the copy may hold.
                if any(transaction.purged for transaction in ledger.transactions(start)):
                    continue
                with closing(SqliteLedger(draft)) as copy:
                    tx = copy.head().tx
                draft.chmod(0o600)
                copying.publish(draft, file)
                return {"file": str(file), "tx": tx, "bytes": file.stat().st_size}
    except OSError as error:
        if isinstance(error, FileExistsError) and os.path.lexists(file):
            raise taken from None
        raise UnreachableError(f"{file} cannot be written: {error.strerror}.") from None


def _open(path: Path, name: StrPath) -> Ledger:
    try:
        return SqliteLedger(path)
    except BusyError:
        raise
    except UnreachableError as error:
        if "damaged" not in error.message:
            raise
        raise UnreadableError(
            f"{name} is not a whole backup. Name a file made by `camayoc backup`."
        ) from None


@contextmanager
def _on_disk(file: StrPath) -> Iterator[Path]:
    if file == "-":
        with _spool() as spool:
            with spool.open("wb") as stream:
                shutil.copyfileobj(sys.stdin.buffer, stream)
            yield spool
    elif (path := Path(file).expanduser()).is_file():
        yield path
    else:
        raise NotFoundError(f"{file} {'is not a file' if path.exists() else 'does not exist'}.")


@contextmanager
def _spool() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "backup")
