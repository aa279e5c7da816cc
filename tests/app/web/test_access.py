import shutil

import pytest

from camayoc import Memory, UnreadableError
from camayoc._app.web import app
from camayoc._app.web import app as listening

ROLES = [None, "reader", "agent", "owner"]
WRITERS = {"/records", "/cdevents", "/api/decide", "/api/add", "/api/remember", "/api/write"}
OWNERS = ("/history/sparql", "/forget", "/review", "/promote", "/reject", "/timeline")
ASK = "/sparql?query=ASK{}"


def decision(text):
    return f'<urn:d> a cam:Decision ; cam:chose "{text}" ; cam:provenance "declared" ; cam:declaredBy "x" .'


@pytest.mark.parametrize("role", ROLES)
def test_each_route_admits_only_its_roles(server, memory, role):
    for endpoint in app.endpoints():
        least = "owner" if endpoint.path.endswith(OWNERS) else "agent" if endpoint.path in WRITERS else None
        status = server.request(endpoint.method, endpoint.path, role).status_code
        if ROLES.index(role) >= ROLES.index(least):
            assert status in (200, 400, 415), endpoint.path
        else:
            assert status == (403 if role else 401), endpoint.path
    assert server.get("/api/session", role).json()["role"] == (role or "reader")
    assert server.get("/health", role).ok and server.get("/openapi.json", role).ok


def test_the_tokens_name_is_the_actor_and_its_role_the_authority(server, memory):
    assert server.write(decision("SQLite"), "owner").json()["status"] == "recorded"
    assert server.write(decision("Redis"), "agent").json()["status"] == "challenge"
    logged = [(entry["actor"], entry["role"], entry["surface"]) for entry in memory.log(limit=2)]
    assert logged == [("scout", "agent", "http"), ("mei", "owner", "http")]


def test_forgotten_text_is_for_owners(server, memory):
    memory.write(decision("the hidden plan"))
    memory.forget("urn:d")
    for role in ROLES:
        past = server.get("/sparql?query=SELECT*{?s ?p ?o}&as_of=tx:2", role)
        why = server.post("/api/why", role, json={"ref": "urn:d"})
        assert ["hidden plan" in reply.text for reply in (past, why)] == [role == "owner"] * 2


def test_revoking_takes_effect_at_the_next_request(server, memory):
    assert server.get(ASK, "agent").ok
    memory.tokens.revoke("scout")
    refused = server.get(ASK, "agent")
    assert (refused.status_code, refused.headers["WWW-Authenticate"].split()[0]) == (401, "Bearer")


def test_a_token_may_be_the_password_of_basic_authentication(server):
    assert server.get("/api/session", auth=("any", server.tokens["owner"])).json()["name"] == "mei"
    for header in ("Basic é", "Basic //8=", "Bearer", "Digest x"):
        assert server.get(ASK, headers={"Authorization": header}).status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "localhost.example:80"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_another_sites_page_is_refused_even_with_a_token(server, headers):
    for method, path in (("GET", ASK), ("POST", "/mcp"), ("OPTIONS", "/records"), ("GET", "/health")):
        reply = server.request(method, path, "owner", headers)
        assert reply.status_code == 403
        assert "Access-Control-Allow-Origin" not in reply.headers


def test_its_own_and_listed_origins_are_served(serve):
    server = serve('origins = ["HTTPS://Tools.example:443/"]')
    assert server.get(ASK, headers={"Origin": server.url}).ok
    listed = {"Origin": "https://tools.example"}
    assert server.get(ASK, headers=listed).headers["Access-Control-Allow-Origin"] == listed["Origin"]
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    assert server.request("OPTIONS", "/records", headers=listed | asking).ok


def test_through_a_proxy_reading_needs_a_token(serve):
    server = serve('hosts = ["memory.example"]')
    for headers in ({"Host": "Memory.example:8443"}, {"X-Forwarded-For": "192.0.2.1"}):
        assert [server.get(ASK, role, headers=headers).status_code for role in ROLES[:2]] == [401, 200]


@pytest.mark.parametrize("beyond_loopback", [True, False])
def test_beyond_loopback_or_by_a_setting_reading_needs_a_token(serve, monkeypatch, beyond_loopback):
    monkeypatch.setattr(listening, "is_loopback", lambda address: not beyond_loopback)
    server = serve(f"anonymous = {str(beyond_loopback).lower()}")
    assert [server.get(ASK, role).status_code for role in ROLES[:2]] == [401, 200]
    assert server.post("/mcp").status_code == 401
    assert server.get("/health").json() == {"status": "ok"}


@pytest.mark.parametrize(
    "line", ['origins = ["*"]', "anonymus = false", "query_seconds = 0", "requests_per_minute = -1"]
)
def test_a_bad_setting_stops_the_start(serve, line):
    with pytest.raises(UnreadableError, match="serve"):
        serve(line)


def test_a_store_that_goes_is_unreachable_and_its_successor_has_its_own_tokens(server, memory):
    shutil.rmtree(memory.path)
    assert [server.get(path).status_code for path in ("/health", ASK)] == [503, 503]
    Memory.init(memory.path).close()
    assert [server.get(ASK, role).status_code for role in (None, "owner")] == [200, 401]
