"""Code that departs from a decision is at fault, and `verify --all` never passes off nothing as a check."""

import shutil

import pytest

from camayoc import Memory
from camayoc._agents.context import Context
from camayoc._agents.workplace import Workplace
from tests.git import git

STANDS = "The decision stands, and the code departs from it in uv.lock"


def opening():
    return [*Context(Workplace(), "scout").at_session_start()][-1]


def decided(memory, provenance="declared", **ground):
    iri = memory.decisions.decide("Lock dependencies with uv", provenance=provenance)["iri"]
    assert memory.facts.ground(iri, predicate="contains:version", **{"source": "uv.lock", **ground})["usable"]
    return iri


@pytest.fixture
def lock(memory, project):
    (project / "uv.lock").write_text("version = 1\n")
    return project / "uv.lock"


@pytest.mark.parametrize("change", ["edit", "delete"])
def test_a_departure_is_the_codes_everywhere_until_it_is_mended(memory, lock, cli, change):
    iri = decided(memory)
    lock.unlink() if change == "delete" else lock.write_text("poetry\n")
    for said in (opening(), *(cli(*c).out for c in (["conflicts"], ["settled", "uv"], ["recall", iri]))):
        assert STANDS in said
        assert "rely" not in said and "usable" not in said
    assert cli("verify", "--all").status == 4
    lock.write_text("version = 2\n")
    assert memory.facts.conflicts()["drifted"] == []
    assert cli("verify", "--all").status == 0


def test_a_lead_is_not_said_to_stand(memory, lock):
    iri = decided(memory, "inferred")
    lock.unlink()
    assert memory.facts.recall(iri)["advice"].startswith("The code departs from this lead in uv.lock.")


def test_a_fact_whose_file_is_deleted_is_neither_refuted_nor_usable(memory, lock):
    memory.facts.add("lock.version", "1", provenance="declared")
    memory.facts.ground("lock.version", source="uv.lock", predicate="contains")
    lock.unlink()
    fact = memory.facts.verify("lock.version")
    assert (fact["outcome"], fact["usable"], fact["confidence"]) == ("failed", False, 0.9)


def test_a_missing_root_is_no_departure(memory, project):
    (memory.path / "camayoc.toml").write_text('[sources.wiki]\nrepo = "../wiki"\n')
    (project / "wiki").mkdir()
    (project / "wiki/uv.lock").write_text("version = 1\n")
    iri = decided(memory, source="wiki:uv.lock")
    shutil.rmtree(project / "wiki")
    assert memory.facts.verify(iri)["outcome"] == "failed"


@pytest.mark.parametrize(("tracked", "outcome"), [("uv.lock", "refuted"), (".camayoc", "failed")])
def test_a_worktree_departs_only_by_lacking_a_tracked_file(
    memory, lock, tmp_path, monkeypatch, tracked, outcome
):
    git("init")
    git("add", tracked)
    git("commit", "-m", "Start")
    iri = decided(memory)
    git("worktree", "add", tmp_path / "branch")
    (tmp_path / "branch/uv.lock").unlink(missing_ok=True)
    monkeypatch.chdir(tmp_path / "branch")
    with Memory() as there:
        assert there.facts.verify(iri)["outcome"] == outcome


def test_a_commit_that_deletes_the_file_departs(memory, lock):
    git("init")
    git("add", "uv.lock")
    git("commit", "-m", "Lock")
    iri = decided(memory, rev="HEAD")
    git("rm", "uv.lock")
    git("commit", "-m", "Unlock")
    assert memory.facts.verify(iri)["outcome"] == "refuted"


def test_verify_all_says_what_it_did_not_check(memory, lock, cli):
    empty = cli("verify", "--all", "--json")
    assert (empty.status, empty.json) == (0, [])
    assert "Nothing was checked" in empty.err and "`camayoc check`" in empty.err
    iri = decided(memory)
    assert cli("verify", "--all").err == ""
    successor = memory.decisions.decide("Lock with uv 2", supersedes=iri, provenance="declared")["iri"]
    memory.facts.ground(successor, source="uv.lock", predicate="contains:version")
    said = cli("verify", "--all").err
    assert "Skipped 1 ground:" in said and "Nothing" not in said
