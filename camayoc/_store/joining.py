"""Leave to use the PostgreSQL ledger that a store's settings name.

Whoever commits the settings chooses the server that is sent a password and every record. So committed ones
count only once the owner of this clone has joined that very ledger. That is noted among git's own files,
which no commit can write.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from camayoc._base import git, links
from camayoc._base.errors import UnreachableError
from camayoc._base.files import write_atomically
from camayoc._store import location


def has_leave(store: Path, url: str) -> bool:
    """Settings that git does not track are the user's own, and what they name stays joined once committed."""
    note = _note(store)
    if note is None or (note.is_file() and note.read_text() == _digest(url)):
        return True
    if links.is_tracked(store / location.SETTINGS) and (note.exists() or not _was_in_use(store)):
        return False
    join(store, url)
    return True


def require_leave(store: Path, url: str) -> None:
    if not has_leave(store, url):
        raise UnreachableError(
            f"{store / location.SETTINGS} came with the repository, and names a PostgreSQL ledger that this "
            "clone has not joined. If you trust its [ledger] url, run `camayoc bootstrap` as the owner."
        )


def join(store: Path, url: str) -> None:
    with suppress(OSError):
        if note := _note(store):
            write_atomically(note, _digest(url))


def _was_in_use(store: Path) -> bool:
    """Earlier releases made no note, but only an open ledger leaves these indexes."""
    indexes = store / location.INDEXES
    is_indexed = any((indexes / name).is_dir() for name in ("search", "graph"))
    return is_indexed and not (store / location.LEDGER).exists() and not links.is_tracked(indexes)


def _note(store: Path) -> Path | None:
    store = store.resolve()
    if (found := git.folders(store)) is None:
        return None
    return found.common_dir / "camayoc-joined" / _digest(os.fspath(store.relative_to(found.root)))


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()
