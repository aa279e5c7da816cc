"""What the last `sync` saw, so that `status` and the hooks can say cheaply that another one waits."""

import hashlib
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from camayoc._base.errors import CamayocError
from camayoc._base.files import streamed
from camayoc._store import location

if TYPE_CHECKING:
    from camayoc._store.store import Store

SYNC_WAITS = "The team's shared memory has changed, and is not loaded until you run `camayoc sync`."

_SYNCED, _TRUST = "synced", "[trust]"
_EARLIER_FILES = 200


class SyncStatus(TypedDict):
    """`waiting` says that `shared/` or the trust list has changed since the last `sync`.

    `state` and `private_rulings` are what that one said.
    """

    waiting: bool
    state: str | None
    private_rulings: int


def shared_folder(store: "Store") -> Path:
    """In a git worktree it is the worktree's, since that is where one pulls and commits."""
    checked_out = store.project / store.directory.name
    is_apart = not store.checkout.is_main and checked_out.is_dir()
    return (checked_out if is_apart else store.directory) / location.SHARED


def sync_status(store: "Store") -> SyncStatus:
    saved = _saved(store)
    seen = saved.get("seen", {})
    now = fingerprints(store, seen)
    # A file that is missing on this branch, or is as an earlier sync read it, brings no news.
    read = {*saved.get("earlier", ()), *(mark[-1] for mark in seen.values())}
    is_news = len(now) > 1 and any(mark[-1] not in read for mark in now.values())
    return {"waiting": is_news, "state": saved.get("state"), "private_rulings": saved.get("private", 0)}


def fingerprints(store: "Store", seen: dict[str, list[Any]] | None = None) -> dict[str, list[Any]]:
    """The size, time and digest of each shared file. One that was `seen` like that is not read again."""
    files = sorted(shared_folder(store).glob("*.jsonl"))
    marks = {file.name: _mark(file, (seen or {}).get(file.name)) for file in files}
    try:
        listed = repr(sorted(store.settings.table("trust").items())) if files else ""
    except CamayocError:
        listed = ""
    return {**marks, _TRUST: [hashlib.sha256(listed.encode()).hexdigest()]}


def save(store: "Store", seen: dict[str, list[Any]], state: str, private_rulings: int) -> None:
    _save(store, {"seen": seen, "state": state, "private": private_rulings})


def note_written(store: "Store", file: Path) -> None:
    if saved := _saved(store):
        now = fingerprints(store, saved["seen"])
        # Until there is a file, the trust list is not read.
        first = {_TRUST: now[_TRUST]} if len(saved["seen"]) == 1 else {}
        written = {file.name: now[file.name]} if file.parent == shared_folder(store) else {}
        _save(store, {**saved, "seen": {**saved["seen"], **first, **written}})


def _mark(file: Path, seen: list[Any] | None) -> list[Any]:
    try:
        found = os.stat(file)  # noqa: PTH116
        if seen and seen[:2] == [found.st_size, found.st_mtime_ns]:
            return seen
        digest = hashlib.sha256()
        with streamed(file) as stream:
            while lines := stream.readlines(2**20):
                # Git may check the same lines out with other endings.
                digest.update(b"".join(lines).replace(b"\r\n", b"\n"))
        return [found.st_size, found.st_mtime_ns, digest.hexdigest()]
    except (OSError, CamayocError):
        return [0, 0, ""]


def _saved(store: "Store") -> dict[str, Any]:
    return dict(json.loads(store.ledger.meta(_SYNCED) or "{}"))


def _save(store: "Store", saved: dict[str, Any]) -> None:
    before, now = _saved(store), saved["seen"]
    seen = before.get("seen", {})
    replaced = (mark[-1] for name, mark in seen.items() if mark[-1] != now.get(name, [None])[-1])
    # With another trust list, the same files can mean more.
    earlier = [*before.get("earlier", ()), *replaced] if seen.get(_TRUST) == now[_TRUST] else []
    saved["earlier"] = [*dict.fromkeys(earlier)][-_EARLIER_FILES:]
    if saved != before:
        store.ledger.set_meta(_SYNCED, json.dumps(saved))
