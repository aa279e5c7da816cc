"""A note that nothing is due, which spares later ticks the ranking. It holds only hashes and a time."""

import json
from contextlib import suppress
from pathlib import Path

from camayoc._base import times
from camayoc._base.files import write_atomically
from camayoc._knowledge.facts.scheduling.watching import Files, Watcher, changed_claims
from camayoc._store import location
from camayoc._store.store import Store


def begin(store: Store, head: str, until: float, files: Files) -> None:
    """`head` is the hash of the transaction at which the claims were ranked."""
    with suppress(OSError):
        write_atomically(_file(store), json.dumps({"head": head, "until": until, "files": files}))


def holds(store: Store) -> bool:
    """Whether nothing has been written, fallen due or changed on disk since. A damaged note does not hold."""
    try:
        note = json.loads(_file(store).read_bytes())
        if note["head"] != store.ledger.head().hash or times.now().timestamp() >= note["until"]:
            return False
        files = [[Watcher(*watcher) for watcher in watchers] for watchers in note["files"]]
    except (OSError, ValueError, KeyError, TypeError):
        return False
    return not changed_claims(files, store)


def _file(store: Store) -> Path:
    return store.directory / location.INDEXES / "lull.json"
