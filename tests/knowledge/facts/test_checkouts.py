"""Grounds in a linked worktree, and on decisions that are only in files."""

import sys
from pathlib import Path
from threading import Event

import pytest

from camayoc import Memory
from camayoc._app.service.running import Scheduler
from camayoc._base.errors import RefusedError
from camayoc._knowledge.facts.sources import sandbox
from camayoc._store.checkout.freshness import Checkout
from tests.git import git

SETTINGS = """
[follow]
adr = ["/docs/adr/"]
[command]
allow = ["cat"]
[sources.inside]
repo = "../config"
[sources.outside]
repo = "../../wiki"
"""
ADR = "docs/adr/0013-packages.md"
PORT = "server.port"


def commit():
    git("add", "-A")
    git("commit", "--allow-empty", "-m", "Work")


def put(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def decide(choice, status="Accepted"):
    put(ADR, f"# 13. {choice}\n\n## Status\n\n{status}\n\n## Decision\n\n{choice}\n")


@pytest.fixture
def main(project, monkeypatch):
    put(project / "wiki/port.txt", "8080")
    put(project / "main/config/port.txt", "8080")
    monkeypatch.chdir(project / "main")
    git("init", "-qb", "main")
    with Memory.init() as memory:
        put(memory.path / "camayoc.toml", SETTINGS)
        memory.facts.add(PORT, "8080", provenance="declared")
        commit()
        yield memory


@pytest.fixture(params=["../trees/feature", ".trees/feature"])
def branch(main, request, monkeypatch):
    """A worktree, beside the main checkout or inside it, where the port is 9090. It is the working folder."""
    git("worktree", "add", "-b", "feature", request.param)
    monkeypatch.chdir(request.param)
    put("config/port.txt", "9090")
    commit()
    with Memory(main.path) as memory:
        yield memory


def head(memory):
    return memory._store.ledger.head()


@pytest.mark.parametrize(
    "origin",
    [
        {"source": "config/port.txt"},
        {"source": "config/port.txt@HEAD"},
        {"source": "inside:port.txt"},
        {"command": "cat config/port.txt"},
    ],
)
def test_a_worktree_is_judged_by_its_own_files_and_saves_nothing(main, branch, origin):
    main.facts.ground(PORT, predicate="equals", **origin)
    before = head(main)
    [verified] = branch.facts.verify_all()
    assert (verified["outcome"], verified["usable"]) == ("refuted", False)
    if "source" in origin:
        assert not branch.facts.recall(PORT)["usable"]
        assert branch.facts.conflicts()["distrusted"]
    assert head(main) == before
    assert main.facts.recall(PORT)["usable"]


def test_a_root_outside_the_repository_stays_where_it_is(main, branch):
    assert branch.facts.ground(PORT, predicate="equals", source="outside:port.txt")["usable"]


def test_the_main_checkouts_refutation_is_not_the_worktrees(main, branch):
    main.facts.add(PORT, "9090", provenance="declared")
    assert not main.facts.ground(PORT, predicate="equals", source="config/port.txt")["usable"]
    assert branch.facts.recall(PORT)["usable"]
    assert not branch.facts._refuted()["claims"]
    Path("config/port.txt").unlink()
    assert "could not be checked" in branch.facts.recall(PORT)["advice"]
    assert not branch.facts.conflicts()["distrusted"]
    main.facts.ground(PORT, predicate="equals", command="cat config/port.txt")
    assert "as read in the main checkout" in branch.facts.recall(PORT)["advice"]


def test_a_ground_bound_in_a_worktree_is_first_recorded_by_the_main_checkout(main, branch):
    main.facts.ground(PORT, predicate="equals", source="outside:port.txt")
    bound = branch.facts.ground(PORT, predicate="equals", source="config/port.txt")
    assert bound["grounds"][1]["last"]["outcome"] == "refuted"
    assert main.facts.recall(PORT)["grounds"][1]["last"] is None
    assert [claim["usable"] for claim in main.facts.tick()["checked"]] == [True]


def test_a_path_is_saved_from_the_root_however_it_was_given(main, branch, monkeypatch):
    here = Path.cwd()
    monkeypatch.chdir("config")
    full = (str(root / "config/port.txt") for root in (here, main.path.parent))
    for source in ("port.txt", "../config/port.txt", "config/port.txt", *full):
        [ground] = branch.facts.ground(PORT, predicate="equals", source=source)["grounds"]
        assert ground["source"] == "config/port.txt"
        branch.facts.unground(PORT)


@pytest.mark.on_disk
def test_a_scripts_rights_follow_the_worktree_inside_the_repository(main, branch, project):
    opened = sandbox.granted(["config", "../wiki"], main.path.parent, branch._store)
    assert opened == [Path.cwd() / "config", project / "wiki"]


def test_the_ledger_is_closed_in_both_checkouts(main, branch):
    for source in (".camayoc/ledger.sqlite", "store:index/x", str(main.path / "ledger.sqlite")):
        with pytest.raises(RefusedError, match="no ground may read"):
            branch.facts.ground(PORT, predicate="contains", source=source)


def test_nothing_is_scheduled_from_a_worktree(branch):
    with pytest.raises(RefusedError, match="main checkout"):
        branch.facts.tick()
    log, stop = [], Event()
    scheduler = Scheduler(branch, lambda line: (log.append(line), stop.set()))
    scheduler.run(stop)
    assert "worktree" in log[0]
    assert scheduler.ticks == 0


def test_a_ground_stays_with_a_followed_decision(main):
    def outcomes():
        return [claim["outcome"] for claim in main.facts.verify_all()]

    git("branch", "old")
    decide("Use uv for packages")
    put("pyproject.toml", "[tool.uv]")
    assert not main.facts.recall("ADR-13")["usable"]
    assert main.facts.ground("ADR-13", source="pyproject.toml", predicate="ptr:/tool/uv")["usable"]
    commit()
    git("checkout", "old")
    assert outcomes() == main.facts.tick()["checked"] == []
    assert [claim["key"] for claim in main.facts.stale()] == [PORT]
    git("checkout", "main")
    put("pyproject.toml", "[tool.poetry]")
    git("mv", ADR, "docs/adr/0013-uv.md")
    assert outcomes() == ["refuted"]
    git("mv", "docs/adr/0013-uv.md", ADR)
    decide("Use uv for all packages")
    assert ["all packages" in claim["value"] for claim in main.facts.conflicts()["drifted"]] == [True]
    assert outcomes() == ["refuted"]
    assert main.facts._curve("ADR-13")["events"]
    decide("Use uv for all packages", "Deprecated")
    assert outcomes() == main.facts.conflicts()["drifted"] == []
    assert "no longer in force" in main.facts.recall("ADR-13")["advice"]


@pytest.mark.parametrize("origin", [{"source": "notes.txt"}, {"command": "cat notes.txt"}])
def test_a_check_of_the_old_wording_says_nothing_of_the_new(main, origin):
    decide("Use uv for packages")
    put("notes.txt", main.facts.recall("ADR-13")["value"])
    assert main.facts.ground("ADR-13", predicate="contains", **origin)["usable"]
    assert main.facts.tick()["checked"] == []
    decide("Use pip for packages")
    assert not main.facts.recall("ADR-13")["usable"]
    assert [claim["state"] for claim in main.facts.tick()["checked"]] == ["refuted"]
    assert main.facts.tick()["checked"] == []


def test_a_plain_fact_is_recalled_without_the_followed_files(main, monkeypatch):
    main.facts.ground(PORT, predicate="equals", source="config/port.txt")
    monkeypatch.setattr(Checkout, "overlay", lambda _: pytest.fail("The followed files were read."))
    assert main.facts.recall(PORT)["usable"]


def test_one_missing_grammar_is_a_ground_that_cannot_be_run(main, monkeypatch):
    pytest.importorskip("tree_sitter_python")
    put("app.py", "PORT = 8080\n")
    assert main.facts.ground(PORT, predicate="equals", source="app.py#ts:(integer) @value")["usable"]
    monkeypatch.setitem(sys.modules, "tree_sitter_python", None)
    assert "needs an extra" in main.facts.recall(PORT)["advice"]
