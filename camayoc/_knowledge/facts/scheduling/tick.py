"""`tick` and `stale`: verifying the claims that are due, or whose files have changed."""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from camayoc._base import times
from camayoc._base.errors import RefusedError, check_limit
from camayoc._base.files import write_atomically
from camayoc._base.settings import Settings
from camayoc._knowledge.facts import checking, sources
from camayoc._knowledge.facts.belief import Belief, belief_iri, tracks_in
from camayoc._knowledge.facts.fact import Claim
from camayoc._knowledge.facts.ground import Ground, grounds_of
from camayoc._knowledge.facts.recall import Checked, Stale, Ticked, When, describe
from camayoc._knowledge.facts.scheduling import policy, ranking
from camayoc._model.change import Operation
from camayoc._store import location
from camayoc._store.checkout.overlay import is_filed
from camayoc._store.checkout.view import View
from camayoc._store.store import Store

_TICK = Operation("tick", makes=("Belief",))
_LAST_TIME = datetime(9999, 1, 1, tzinfo=UTC).timestamp()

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
        # One that was bound in a worktree has yet to be read here, so whatever it finds is a change.
        track = tracks_in(checks[0]).get(ground)
        files[source].append(Watcher(ground, track.last.digest if track else ""))
    return list(files.values())


def changed_claims(files: Files, store: Store) -> set[str]:
    """Those whose files have changed. Each file is read once, and only if a ground that may run names it."""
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


def _save_idle_cache(store: Store, state: list[str], since: float, until: float, files: Files) -> None:
    """Note that nothing is due, which spares later ticks the ranking. It holds only hashes and times.

    `state` names the transaction and the followed files at which the claims were ranked.
    """
    with suppress(OSError):
        saved = {"state": state, "since": since, "until": until, "files": files}
        write_atomically(_idle_cache(store), json.dumps(saved))


def _is_still_idle(store: Store, state: list[str]) -> bool:
    """Whether nothing has been written, fallen due or changed on disk since. A damaged cache says no."""
    try:
        saved = json.loads(_idle_cache(store).read_bytes())
        is_in_time = saved["since"] <= times.now().timestamp() < saved["until"]
        if saved["state"] != state or not is_in_time:
            return False
        files = [[Watcher(*watcher) for watcher in watchers] for watchers in saved["files"]]
    except (OSError, ValueError, KeyError, TypeError):
        return False
    return not changed_claims(files, store)


def _idle_cache(store: Store) -> Path:
    return store.directory / location.INDEXES / "lull.json"


def tick(store: Store) -> Ticked:
    store.identity.require_owner("tick")
    if not store.checkout.is_main:
        raise RefusedError(
            "A tick records its checks, which only the main checkout may do. "
            f"Run it in {store.directory.parent}, or check this worktree with `camayoc verify --all`."
        )
    budget = _budget(store.settings)
    with store.ledger.scheduling():
        head, view = store.ledger.head(), store.view
        if _is_still_idle(store, state := [head.hash, view.overlay.name]):
            return {"checked": []}
        files = watched_files(store)
        claims, now = _survey(files, store, view)
        if (until := float(policy.due_at(claims).min(initial=np.inf))) > now:
            _save_idle_cache(store, state, now, until, files)
        job = cache(lambda index: _job(claims.iris[index], head.tx, store, view))
        chosen = policy.choose(claims, now, budget, lambda index: job(int(index)) is not None)
        checking.check(store, filter(None, map(job, chosen)), _TICK)
        return {"checked": [*_report({claims.iris[index]: why for index, why in chosen.items()}, store)]}


def stale(store: Store, limit: int) -> list[Stale]:
    check_limit(limit)
    view = store.view
    claims, now = _survey(watched_files(store), store, view)
    priority, due_at = policy.priority(claims, now), policy.due_at(claims)
    found: list[Stale] = []
    for index in np.argsort(-priority, kind="stable")[:limit]:
        if record := view.live(claims.iris[index]):
            claim = describe(store, record, When(times.now()), view)
            due = max(now, float(due_at[index]))
            found.append(
                {
                    "key": claim["key"] or claim["iri"],
                    "value": claim["value"],
                    "priority": float(priority[index]),
                    "confidence": claim["confidence"],
                    "groundedness": claim["groundedness"]["state"],
                    "usable": claim["usable"],
                    "provenance": claim["provenance"],
                    "writer": claim["writer"],
                    "evidence": claim["evidence"],
                    "evidence_absent": claim["evidence_absent"],
                    "centrality": round(float(claims.consequence[index]), 3),
                    "next_check": times.stamp(datetime.fromtimestamp(due, UTC)) if due < _LAST_TIME else None,
                }
            )
    return found


def _survey(files: Files, store: Store, view: View) -> tuple[policy.Claims, float]:
    changed = changed_claims(files, store)
    now = times.now().timestamp()
    claims = ranking.load(store, now, changed)
    for index, iri in enumerate(claims.iris):
        if is_filed(iri) and _is_unjudged(iri, store, view):
            claims.changed[index] = True
    return claims, now


def _is_unjudged(iri: str, store: Store, view: View) -> bool:
    """Whether a ground has yet to judge the text that a followed file has now."""
    if (record := view.live(iri)) is None:
        return False
    claim = Claim.of(record)
    tracks = Belief.about(claim, view).reworded(claim, view).tracks
    return any(g.iri not in tracks and g.may_run(store.identity) for g in grounds_of(iri, view))


def _job(iri: str, ranked_at: int, store: Store, view: View) -> checking.Job | None:
    """None if the claim has been checked since it was ranked, or has no ground that this user may run."""
    record, belief = view.live(iri), view.live(belief_iri(iri))
    if record is None or (belief and belief.added > ranked_at):
        return None
    grounds = [ground for ground in grounds_of(iri, view) if ground.may_run(store.identity)]
    return checking.Job(Claim.of(record), grounds) if grounds else None


def _report(reasons: dict[str, str], store: Store) -> Iterable[Checked]:
    view = store.view
    for record in filter(None, map(view.live, reasons)):
        claim = describe(store, record, When(times.now(), reread=False), view)
        yield {
            "key": claim["key"] or claim["iri"],
            "state": claim["groundedness"]["state"],
            "confidence": claim["confidence"],
            "usable": claim["usable"],
            "advice": claim["advice"],
            "reason": reasons[record.iri],
        }


def _budget(settings: Settings) -> policy.Budget:
    given = {}
    for name in policy.Budget._fields:
        given[name] = settings.get("budget", name)
        if not 0 <= given[name] < 2**31:
            raise settings.invalid("budget", name, expected="0 or more, and under 2 billion")
    return policy.Budget(**given)
