"""How much hangs on each claim: Katz centrality over claims, their entities and what links to them."""

from collections import Counter
from collections.abc import Collection, Mapping

import networkx as nx

from camayoc._model.vocabulary import fact_iri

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
