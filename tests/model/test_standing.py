import random

import networkx as nx

from camayoc._model.authority import Rank
from camayoc._model.standing import Standings, Subject

OWNER = Rank(trusted=True, owner=True)


class Linked:
    def __init__(self, graph):
        self.graph, self.asked = graph, 0

    def get(self, iri):
        return Subject(OWNER, list(self.graph.successors(iri)))

    def naming(self, iri):
        self.asked += 1
        return self.graph.predecessors(iri)


def test_a_link_counts_unless_it_is_in_a_ring_whichever_subject_is_asked_for_first():
    for seed in range(200):
        graph = nx.relabel_nodes(nx.gnp_random_graph(8, 0.18, seed, directed=True), "d{}".format)
        standings = Standings(Linked(graph))
        for iri in random.Random(seed).sample(sorted(graph), len(graph)):
            counting = {newer for newer in graph.predecessors(iri) if not nx.has_path(graph, iri, newer)}
            assert set(standings.of(iri).successors) == counting
            assert standings.of(iri).in_force == (not counting)


def test_a_long_chain_is_walked_once():
    subjects = Linked(nx.DiGraph((f"d{n + 1}", f"d{n}") for n in range(5_000)))
    standings = Standings(subjects)
    assert {standings.latest(iri) for iri in subjects.graph} == {"d5000"}
    assert subjects.asked == 5_001
