import pytest
from rdflib import RDFS, Dataset, Literal, URIRef

from camayoc._base.errors import RefusedError

A = URIRef("urn:a")


def test_the_graph_holds_the_trusted_records_and_its_dataset_the_leads(library):
    graph = library.index.rdflib_graph()
    assert set(graph.objects(None, RDFS.label)) == set(map(Literal, ["alpha", "beta", "gamma"]))
    assert len(graph) == len(list(graph)) == 12
    assert "guess" not in graph.serialize()
    leads = Dataset(graph.store).graph(URIRef("https://camayoc.local/plane/inferred"))
    assert list(leads.objects(None, RDFS.label)) == [Literal("guess")]


def test_queries_have_the_prefixes_the_leads_and_bindings(library):
    graph = library.index.rdflib_graph()
    assert list(graph.query("SELECT ?l { ?s rdfs:label ?l }", initBindings={"s": A})) == [(Literal("alpha"),)]
    assert graph.query("ASK { GRAPH plane:inferred { ?s cam:about ?o } }")
    assert (A, RDFS.label, Literal("alpha")) in graph.query("DESCRIBE <urn:a>").graph


def test_it_stays_as_it_was_until_closed(bench):
    bench.write("a", 'rdfs:label "old"')
    graph = bench.index.rdflib_graph()
    for label in ("new", "newer"):
        bench.write("a", f'rdfs:label "{label}"')
        assert bench.labels() == [label]
    bench.write("shapes", "", of_class="cam:ShapeSet")
    assert bench.labels() == ["newer"]
    assert graph.value(A, RDFS.label) == Literal("old")
    assert sum(file.name == "CURRENT" for file in bench.files()) == 2
    graph.close()
    bench.write("a", 'rdfs:label "newest"')
    assert bench.labels() == ["newest"]
    assert sum(file.name == "CURRENT" for file in bench.files()) == 1


@pytest.mark.parametrize(
    "attempt",
    [
        lambda graph: graph.add((A, RDFS.label, Literal("x"))),
        lambda graph: graph.remove((None, None, None)),
        lambda graph: graph.parse(data="<urn:a> <urn:b> <urn:c> .", format="nt"),
        lambda graph: graph.update("DROP ALL"),
        lambda graph: graph.query("ASK { SERVICE <urn:nowhere> {} }"),
        lambda graph: graph.query("ASK { SERVICE <urn:nowhere> {} }", DEBUG=True),
    ],
)
def test_changes_and_service_are_refused(library, attempt):
    with pytest.raises(RefusedError):
        attempt(library.index.rdflib_graph())
