import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import rdflib
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from SPARQLWrapper import POST, POSTDIRECTLY, SPARQLWrapper
from SPARQLWrapper.SPARQLExceptions import QueryBadFormed

CHOICE = '=SUM(A1), "größer" <b>\nthen'
CHOSE = rdflib.URIRef("https://camayoc.local/ontology/chose")
LEADS = "https://camayoc.local/plane/inferred"
SELECT = "SELECT ?c { ?d cam:chose ?c }"
CONSTRUCT = "CONSTRUCT WHERE { ?d cam:chose ?c }"
RUNAWAY = "SELECT (COUNT(*) AS ?n) {" + "".join(f"VALUES ?v{n} {{0 1 2 3 4 5 6 7}}" for n in range(14)) + "}"


@pytest.fixture(autouse=True)
def records(memory):
    memory.decisions.decide(CHOICE, provenance="declared")
    memory.decisions.decide("a guess", provenance="inferred")


def ask(server, query, accept="*/*", role=None, path="/sparql", **more):
    return server.get(path, role, params={"query": query, **more}, headers={"Accept": accept})


def choices(reply):
    return [row["c"]["value"] for row in reply.json()["results"]["bindings"]]


def test_sparqlwrapper_with_its_defaults_and_each_way_to_post(server):
    client = SPARQLWrapper(server.url + "/sparql")
    for change in (
        lambda: None,
        lambda: client.setMethod(POST),
        lambda: client.setRequestMethod(POSTDIRECTLY),
    ):
        change()
        client.setQuery(SELECT)
        assert client.queryAndConvert().getElementsByTagName("literal")[0].firstChild.data == CHOICE
        client.setQuery(CONSTRUCT)
        assert list(client.queryAndConvert().objects()) == [rdflib.Literal(CHOICE)]
    client.setQuery("SELECT {")
    with pytest.raises(QueryBadFormed, match="not valid SPARQL"):
        client.query()


@pytest.mark.parametrize("method", ["GET", "POST", "POST_FORM"])
def test_rdflibs_store(server, method):
    store = SPARQLStore(server.url + "/sparql", method=method)
    for graph in (rdflib.Graph(store), rdflib.Dataset(store)):
        assert [str(row.c) for row in graph.query(SELECT)] == [CHOICE]
        assert list(graph.objects(None, CHOSE)) == [rdflib.Literal(CHOICE)]
        assert len(graph.query(CONSTRUCT).graph) == 1
    assert list(rdflib.Graph(store, LEADS).objects(None, CHOSE)) == [rdflib.Literal("a guess")]


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_curl(server):
    for options in ([], ["-G"]):
        command = ["curl", "-sf", *options, "--data-urlencode", f"query={SELECT}", server.url + "/sparql"]
        assert json.loads(subprocess.check_output(command))["results"]["bindings"][0]["c"]["value"] == CHOICE


def test_the_type_follows_the_form_and_the_q_values(server):
    for query, accept, chosen in [
        (SELECT, "text/csv;q=0.5, application/sparql-results+xml", "application/sparql-results+xml"),
        (SELECT, "application/sparql-results+json;q=0, */*", "application/sparql-results+xml"),
        (SELECT, "text/html,TEXT/CSV; charset=UTF-8", "text/csv; charset=utf-8"),
        ("ASK {}", "application/sparql-results+json,*/*;q=0.9", "application/sparql-results+json"),
        (CONSTRUCT, "*/*", "text/turtle; charset=utf-8"),
        (CONSTRUCT, "application/n-triples,*/*;q=0.9", "application/n-triples"),
        (CONSTRUCT, "application/sparql-results+xml, application/rdf+xml", "application/rdf+xml"),
    ]:
        assert ask(server, query, accept).headers["Content-Type"] == chosen
    assert ask(server, SELECT, "image/png").status_code == 406


def test_csv_is_the_standards(server):
    assert ask(server, SELECT, "text/csv").text == 'c\r\n"=SUM(A1), ""größer"" <b>\nthen"\r\n'


def test_the_protocols_dataset_takes_the_place_of_the_querys(server):
    named = "SELECT ?c { GRAPH ?g { ?d cam:chose ?c } }"
    assert choices(ask(server, SELECT, **{"default-graph-uri": ["urn:none", LEADS]})) == ["a guess"]
    assert choices(ask(server, named, **{"named-graph-uri": LEADS})) == ["a guess"]
    assert choices(ask(server, named, **{"named-graph-uri": "urn:none"})) == []
    own = "SELECT ?c FROM plane:inferred { ?d cam:chose ?c }"
    assert choices(ask(server, own)) == ["a guess"]
    assert choices(ask(server, own, **{"default-graph-uri": "urn:none"})) == []
    for bad in ("no iri", "http://[x"):
        assert ask(server, SELECT, **{"default-graph-uri": bad}).status_code == 400


def test_the_past_and_the_history(server):
    assert choices(ask(server, SELECT, role="owner", as_of="tx:1")) == []
    assert choices(ask(server, SELECT, as_of="tx:3")) == [CHOICE]
    assert ask(server, SELECT, as_of="tx:1").status_code == 403
    activities = ask(server, "SELECT ?c { ?c a prov:Activity }", role="owner", path="/history/sparql")
    assert len(choices(activities)) == 3


def test_updates_and_service_are_refused(server, memory):
    direct = {"Content-Type": "application/sparql-update; charset=UTF-8"}
    for reply in (
        server.post("/sparql", "owner", data="CLEAR ALL", headers=direct),
        server.post("/sparql", "owner", data={"update": "CLEAR ALL"}),
        ask(server, "CLEAR ALL"),
        ask(server, f"ASK {{ SERVICE <{server.url}/sparql> {{}} }}"),
        ask(server, ["ASK {}", "ASK {}"]),
        server.get("/sparql?query=%ff"),
    ):
        assert (reply.status_code, reply.headers["Content-Type"]) == (400, "text/plain; charset=utf-8")
    assert choices(ask(server, SELECT)) == [CHOICE]


def test_a_cut_answer_says_so(serve):
    server = serve("query_rows = 2")
    reply = ask(server, "SELECT * { ?s ?p ?o }", "text/csv")
    assert (reply.headers["Camayoc-Cut"], "Camayoc-Cut" in ask(server, SELECT).headers) == ("true", False)


def test_a_runaway_query_is_stopped_and_holds_nothing_up(serve):
    server = serve("query_seconds = 2")
    with ThreadPoolExecutor() as threads:
        runaway = threads.submit(ask, server, RUNAWAY, timeout=1000)
        assert server.write('<urn:w> a cam:WorkItem ; cam:provenance "inferred" .').ok
        assert choices(ask(server, SELECT)) == [CHOICE]
        assert not runaway.done()
    assert runaway.result().status_code == 503
    assert "limit of 2 s" in runaway.result().text


def test_among_other_writers_each_client_reads_its_own_write(server):
    def write_and_read(number):
        assert server.write(f'<urn:w:{number}> a cam:WorkItem ; cam:provenance "inferred" .').ok
        return ask(server, f"ASK {{ GRAPH ?g {{ <urn:w:{number}> ?p ?o }} }}").json()["boolean"]

    with ThreadPoolExecutor(6) as threads:
        assert all(threads.map(write_and_read, range(18)))
