import pytest
import requests

from camayoc._base import limits

RUNAWAY = "SELECT (COUNT(*) AS ?n) {" + "".join(f"VALUES ?v{n} {{0 1 2 3 4 5 6 7}}" for n in range(14)) + "}"
ROUTES = ["/sparql", "/api/query", "/api/page/ask", "/mcp"]


def post(server, path, sparql, timeout=20):
    call = {"name": "query", "arguments": {"sparql": sparql}}
    body = {
        "/sparql": {"data": {"query": sparql}},
        "/api/query": {"json": {"sparql": sparql}},
        "/api/page/ask": {"json": {"name": "decided-on", "params": {"topic": "x"}, "sparql": sparql}},
        "/mcp": {"json": {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}},
    }[path]
    accept = {"Accept": "application/json, text/event-stream"}
    return requests.post(server.url + path, headers=accept, timeout=timeout, **body)


@pytest.mark.parametrize("path", ROUTES)
def test_every_route_keeps_to_the_limits_in_the_settings(serve, path):
    server = serve("query_seconds = 1", "query_rows = 2")
    answer = post(server, path, 'SELECT ?v { VALUES ?v { "first" "second" "third" } }').text
    assert "second" in answer
    assert "third" not in answer
    assert "limit of 1 s" in post(server, path, RUNAWAY).text


@pytest.mark.parametrize("path", ROUTES)
def test_a_query_frees_its_worker_when_its_client_leaves(serve, monkeypatch, path):
    monkeypatch.setattr(limits, "QUERIES_AT_ONCE", 1)
    server = serve()
    assert post(server, path, "ASK {}").ok
    with pytest.raises(requests.Timeout):
        post(server, path, RUNAWAY, timeout=0.5)
    assert post(server, "/sparql", "ASK {}").json()["boolean"]
