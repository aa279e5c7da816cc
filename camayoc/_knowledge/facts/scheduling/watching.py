"""Finding the claims whose local files are not what was last checked."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from camayoc._knowledge.facts import sources
from camayoc._knowledge.facts.ground import Ground
from camayoc._knowledge.facts.tracks import tracks_in
from camayoc._store.store import Store

_QUERY = """
SELECT ?source ?ground ?checks {
  ?ground cam:reach "watched" ; cam:reads ?source ; cam:boundTo ?claim
  LATERAL { ?belief cam:boundTo ?claim ; cam:checks ?checks }
}
"""


class Watcher(NamedTuple):
    """A ground on a local file, and the digest of what it last read. An unreadable file has none."""

    ground: str
    digest: str | None


Files = list[list[Watcher]]
"""The watchers of each file."""


def watched_files(store: Store) -> Files:
    files: dict[str, list[Watcher]] = defaultdict(list)
    rows: list[Any] = store.graph.select(_QUERY)
    for source, ground, checks in rows:
        if track := tracks_in(checks[0]).get(ground):
            files[source].append(Watcher(ground, track.last.digest))
    return list(files.values())


def changed_claims(files: Files, store: Store) -> set[str]:
    """Each file is read once, and only if a ground that may run names it."""
    return {claim for watchers in files for claim in _behind(watchers, store)}


def _behind(watchers: list[Watcher], store: Store) -> Iterable[str]:
    ground = next(filter(None, (_runnable(watcher, store) for watcher in watchers)), None)
    if ground is None:
        return ()
    try:
        digest = sources.read(ground.source, store, "").digest
    except sources.ReadFailure:
        digest = None
    behind = (_runnable(watcher, store) for watcher in watchers if watcher.digest != digest)
    return (each.claim for each in behind if each)


def _runnable(watcher: Watcher, store: Store) -> Ground | None:
    record = store.ledger.live(watcher.ground)
    ground = Ground.of(record) if record else None
    return ground if ground and ground.source.watched and ground.may_run(store.identity) else None
