"""Finding the claims whose local files are not what was last checked."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from camayoc._facts import sources
from camayoc._facts.belief import tracks_in
from camayoc._facts.ground import Ground
from camayoc._store import Store

_QUERY = """
SELECT ?source ?ground ?claim ?checks {
  ?ground cam:reach "watched" ; cam:reads ?source ; cam:boundTo ?claim
  LATERAL { ?belief cam:boundTo ?claim ; cam:checks ?checks }
}
"""


class _Watcher(NamedTuple):
    ground: str
    claim: str
    digest: str | None


def changed_claims(store: Store) -> set[str]:
    """Each file is read once, and only if a ground that may run names it. An unreadable one has no digest."""
    files: dict[str, list[_Watcher]] = defaultdict(list)
    rows: list[Any] = store.graph.select(_QUERY)
    for source, ground, claim, checks in rows:
        if track := tracks_in(checks[0]).get(ground):
            files[source].append(_Watcher(ground, claim, track.last.digest))
    return {claim for watchers in files.values() for claim in _behind(watchers, store)}


def _behind(watchers: list[_Watcher], store: Store) -> Iterable[str]:
    ground = next(filter(None, (_runnable(watcher, store) for watcher in watchers)), None)
    if ground is None:
        return ()
    try:
        digest = sources.read(ground.source, store, "").digest
    except sources.ReadFailure:
        digest = None
    return (watcher.claim for watcher in watchers if watcher.digest != digest and _runnable(watcher, store))


def _runnable(watcher: _Watcher, store: Store) -> Ground | None:
    record = store.ledger.live(watcher.ground)
    ground = Ground.of(record) if record else None
    return ground if ground and ground.source.watched and ground.may_run(store.identity) else None
