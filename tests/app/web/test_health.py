"""What the routes about the repository give a reader, and what they keep back."""

import subprocess

import pytest

PARTS = ("followed", "checks", "violations", "broken", "dropped", "awaiting", "for-path?path=.")


def test_findings_are_those_of_check_and_show_no_more_than_their_lines(repository, server, memory, project):
    (project.parent / "outside.py").write_text("print('elsewhere')\n")
    (project / "src/link.py").symlink_to(project.parent / "outside.py")
    answers = {part: server.get(f"/api/page/{part}").json() for part in PARTS}
    report = memory.check(all=True)
    for name in ("violations", "broken"):
        [ours], [theirs] = answers[name][name], report[name]
        assert ours | theirs == ours
    assert not [word for word in ("unshown", "'ignored'", "elsewhere") if word in str(answers)]
    titles = [memory.why(each["iri"])["iri"] for each in answers["checks"]["checks"]]
    assert [iri.split(":")[2] for iri in titles] == ["adr", "rule"]
    for path in ("../outside.py", str(project.parent), " "):
        assert server.get("/api/page/for-path", params={"path": path}).status_code == 400


def test_a_path_is_from_the_root_wherever_the_server_runs(repository, server, project, monkeypatch):
    monkeypatch.chdir(project / "docs")
    found = server.get("/api/page/for-path", params={"path": " ./src\\app.py"}).json()
    assert (found["path"], found["exists"], len(found["checks"])) == ("src/app.py", True, 2)


def test_a_malformed_check_is_named_and_stops_no_other(repository, server, project):
    with (project / ".camayoc/checks.toml").open("a") as checks:
        checks.write("[[check]]\ndecision = 'ADR-9'\nfrozen = true\npaths = ['a']\n")
    assert "names no ADR" in server.get("/api/page/checks").json()["problems"][0]
    assert server.get("/api/page/violations").json()["total"] == 1


def test_references_that_cannot_be_judged_are_not_called_sound(repository, server, project):
    assert server.get("/api/page/followed").ok
    tree = subprocess.check_output(["git", "rev-parse", "HEAD^{tree}"], text=True).strip()
    (project / ".git/objects" / tree[:2] / tree[2:]).unlink()
    assert "could not be judged" in server.get("/api/page/broken").json()["message"]


def test_no_ground_is_run_and_nothing_is_written(repository, server, memory, project):
    with (memory.path / "camayoc.toml").open("a") as settings:
        settings.write('\n[command]\nallow = ["touch ran"]\n')
    memory.facts.add("app.state", "ready", provenance="declared")
    memory.facts.ground("app.state", source="src/app.py", predicate="contains")
    memory.facts.ground("app.state", command="touch ran", predicate="exists")
    (project / "ran").unlink()
    before = memory.status()["tx"]
    assert all(server.get(f"/api/page/{part}").ok for part in (*PARTS, "for-path?path=src/app.py"))
    assert (memory.status()["tx"], (project / "ran").exists()) == (before, False)


@pytest.mark.parametrize("spelling", ["as_of", "AS-OF", "asof"])
def test_no_route_answers_a_readers_as_of_with_the_present(server, memory, spelling):
    memory.facts.add("api.port", "8080", provenance="declared")
    asked = {"name": "decided-on", "param": {"topic": "queue"}}
    bodies = {"query": {"sparql": "ASK {}"}, "ask": asked, "recall": {"key": "api.port"}}
    bodies["page/ask"] = {"name": "decided-on", "params": {"topic": "queue"}}
    past = {spelling: "tx:1"}
    for name, body in bodies.items():
        assert server.post(f"/api/{name}", json=body).ok
        assert server.post(f"/api/{name}", json=body, params=past).status_code == 400, name
        assert server.post(f"/api/{name}", json=body | past).status_code in (400, 403), name
    assert server.get("/api/page/decisions", params=past).status_code == 400
    assert server.get("/sparql", params={"query": "ASK {}", **past}).status_code == 403
