"""The store's claims as the policy's arrays, from one query."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any

import networkx as nx
import numpy as np

from camayoc._base import limits
from camayoc._knowledge.facts.belief import LEAST_COST
from camayoc._knowledge.facts.confidence import UNSTATED
from camayoc._knowledge.facts.fact import half_life_of
from camayoc._knowledge.facts.scheduling.policy import Claims, Numbers
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import SUPERSEDES, URN, fact_iri
from camayoc._store.standing import Succession
from camayoc._store.store import Store

# How much hangs on each claim: Katz centrality over claims, their entities and what links to them.

_ALPHA = 0.5
_WEIGHTS = {"verified": 1.0, "conflicted": 0.5}
_FACT = fact_iri("")


def consequences(states: Mapping[str, str], links: Collection[tuple[str, str]]) -> list[float]:
    """For each claim in `states`, its entity's score plus what its own links add to it.

    A record's weight is shared among its links, so the series converges whatever cycles they form.
    """
    entities = [iri.rpartition(".")[0] + "." if iri.startswith(_FACT) else None for iri in states]
    shares = Counter(citing for citing, _ in links)
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_weighted_edges_from(
        (citing, cited, _WEIGHTS.get(states.get(citing, "verified"), 0.0) / shares[citing])
        for citing, cited in links
    )
    base = dict.fromkeys(graph, 1.0)
    for (iri, state), entity in zip(states.items(), entities, strict=True):
        if entity and (weight := _WEIGHTS.get(state)):
            base.setdefault(entity, 1.0)
            if iri in graph:
                graph.add_edge(iri, entity, weight=weight)
            else:  # Most facts have no links and so score 1, which needs no node to work out.
                base[entity] += _ALPHA * weight
    graph.add_nodes_from(base)
    scores = nx.katz_centrality(graph, _ALPHA, base, nstart=base, normalized=False, weight="weight")
    return [
        scores.get(entity or "", 1.0) + scores.get(iri, 1.0) - 1
        for iri, entity in zip(states, entities, strict=True)
    ]


# The store's claims as the policy's arrays, from one query.

_NO_GROUND_COST = 1e6

QUERY = """
SELECT ?claim ?citing ?via ?halfLife ?sources ?polled
       ?state ?confidence ?anchor ?attempted ?setbacks ?changes ?held ?cost {
  { SELECT ?claim (COUNT(DISTINCT ?source) AS ?sources)
           (SUM(IF(COALESCE(?reach, "") = "polled", 1, 0)) AS ?polled) {
      { ?ground cam:reads ?source ; cam:reach ?reach ; cam:boundTo ?claim }
      UNION { ?claim a cam:Fact } UNION { GRAPH plane:inferred { ?claim a cam:Fact } }
  } GROUP BY ?claim }
  LATERAL { OPTIONAL {
    { ?claim cam:halfLife ?halfLife } UNION { GRAPH plane:inferred { ?claim cam:halfLife ?halfLife } }
  } }
  LATERAL { OPTIONAL {
    ?belief cam:boundTo ?claim ; cam:groundedness ?state ; cam:confidence ?confidence ;
      cam:lastVerified ?anchor ; cam:lastAttempted ?attempted ; cam:setbacks ?setbacks ;
      cam:timesChanged ?changes ; cam:secondsHeld ?held ; cam:secondsToCheck ?cost
  } }
  LATERAL { OPTIONAL { ?citing ?via ?claim FILTER(?via NOT IN (cam:boundTo, cam:contests)) } }
}
"""
"""A row for each fact or grounded decision, repeated for each link that a trusted record has to it."""


def load(store: Store, now: float, changed: Collection[str] = ()) -> Claims:
    rows: list[Any] = store.graph.select(QUERY)
    # A fact has no status, so only a link can retire it.
    doubtful = {row[0] for row in rows if row[2] == SUPERSEDES or not row[0].startswith(URN + "fact:")}
    succession = Succession(store.view)
    retired = {iri for iri in doubtful if not succession.live(iri) or succession.of(iri).retired}
    links = {(row[1], row[0]) for row in rows if row[1] and row[2] != SUPERSEDES and row[1] != row[0]}
    by_iri = {row[0]: row for row in rows if row[0] not in retired}
    iris = sorted(by_iri)
    columns = list(zip(*map(by_iri.get, iris), strict=True))[3:] or [()] * 11
    half_life, sources, polled, state, confidence, anchor, attempted, setbacks, changes, held, cost = columns
    states = [term[0] if term else "ungrounded" for term in state]
    standing, anchors, counts = np.array(states, dtype=str), _times(anchor, now), _numbers(sources)
    # A time that has yet to come is unknown. Such a claim is urgent until it is attempted by a right clock.
    horizon, attempts = now + limits.CLOCK_SKEW_SECONDS, _times(attempted, 0.0)
    attempts[attempts > horizon] = 0.0
    anchors = np.where(anchors > horizon, np.maximum(attempts, 1.0), anchors)
    return Claims(
        iris=iris,
        confidence=_numbers(confidence, UNSTATED),
        anchor=anchors,
        half_life=_half_lives(half_life, anchors),
        attempted=attempts,
        setbacks=_numbers(setbacks),
        changes=_numbers(changes),
        held=_numbers(held),
        cost=np.where(counts > 0, np.maximum(_numbers(cost), counts * LEAST_COST), _NO_GROUND_COST),
        consequence=np.array(consequences(dict(zip(iris, states, strict=True)), links)),
        sources=counts,
        polled=_numbers(polled) > 0,
        verified=standing == "verified",
        refuted=np.isin(standing, ("refuted", "conflicted")),
        changed=np.array([iri in changed for iri in iris], dtype=bool),
    )


def _numbers(column: Sequence[Literal | None], missing: float = 0.0) -> Numbers:
    return np.array([float(term[0]) if term else missing for term in column])


def _times(column: Sequence[Literal | None], missing: float) -> Numbers:
    return np.array([datetime.fromisoformat(term[0]).timestamp() if term else missing for term in column])


def _half_lives(column: Sequence[Any], anchors: Numbers) -> Numbers:
    parse = cache(half_life_of)

    def seconds(term: object, anchor: float) -> float:
        duration = parse(term[0] if isinstance(term, Literal) else None)
        if duration is None:
            return math.inf
        if duration.months:
            return duration.seconds_from(datetime.fromtimestamp(anchor, UTC))
        return duration.nanoseconds / 1e9

    return np.array(list(map(seconds, column, anchors.tolist())))
