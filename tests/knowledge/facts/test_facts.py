import hashlib
import json
import os
import sqlite3
import subprocess
import sys
import unicodedata
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from camayoc import ForbiddenError, Memory, NotFoundError, RefusedError, UsageError
from camayoc._knowledge.facts import sources
from camayoc._model.signing import Signer, to_base64
from camayoc._store.identity import config_folder

KEY = "release.owner"


@pytest.fixture
def facts(memory):
    (memory.path / "camayoc.toml").write_text('[command]\nallow = ["cat", "false", "sleep"]\n')
    return memory.facts


@pytest.fixture
def runbook(project):
    def say(owner):
        (project / "Release.md").write_text(f"# Release\n\n## Owner\n\n{owner}\n\n## Branch\n\nmain\n")

    say("ryu")
    return say


@pytest.fixture
def verified(facts, runbook):
    facts.add(KEY, "ryu", provenance="declared")
    return facts.ground(KEY, source="Release.md#owner", predicate="equals")


def standing(fact):
    return fact["groundedness"]["state"], fact["confidence"], fact["usable"]


def later(fact, **delta):
    return (datetime.fromisoformat(fact["last_verified"]) + timedelta(**delta)).isoformat()


def test_ungrounded_verified_conflicted_corrected_undone(memory, facts, runbook, project):
    facts.add(KEY, "ryu", provenance="declared", ground="Release.md")
    assert standing(facts.recall(KEY)) == ("ungrounded", 0.4, False)
    assert standing(facts.ground(KEY, source="Release.md#owner", predicate="contains")) == (
        "verified",
        0.9,
        True,
    )
    (project / "api.json").write_text('{"owner": "zangief"}')
    conflicted = facts.ground(KEY, command="cat api.json", predicate="ptr:/owner:equals")
    assert standing(conflicted) == ("conflicted", 0.79, False)
    assert [fact["key"] for fact in facts.conflicts()["conflicts"]] == [KEY]
    assert [check["outcome"] for check in memory.why(KEY)["checks"]] == ["refuted", "confirmed"]
    facts.add(KEY, "zangief", provenance="declared")
    assert (standing(facts.recall(KEY)), facts.recall(KEY)["grounds"]) == (("ungrounded", 0.4, False), [])
    assert memory.why(KEY)["checks"] == []
    memory.undo()
    assert (standing(facts.recall(KEY)), facts.recall(KEY)["value"]) == (standing(conflicted), "ryu")
    facts.verify(KEY)
    assert memory.undo()["operation"] == "ground"
    assert standing(facts.recall(KEY)) == ("verified", 0.9, True)
    assert memory.audit()["ok"]


def test_confidence_decays_and_the_fact_falls_due(facts, verified):
    assert standing(facts.recall(KEY, as_of=later(verified, days=1))) == ("verified", 0.82, True)
    assert standing(facts.recall(KEY, as_of=later(verified, days=6))) == ("verified", 0.6, False)


def test_recall_reads_a_changed_file_again_and_writes_nothing(memory, agent, verified, runbook, project):
    before, stat = memory.status()["tx"], (project / "Release.md").stat()
    runbook("ken")
    os.utime(project / "Release.md", ns=(stat.st_atime_ns, stat.st_mtime_ns))
    fact = agent.facts.recall(KEY)
    assert (standing(fact), fact["grounds"][0]["last"]["excerpt"]) == (("refuted", 0.15, False), "ken")
    assert memory.search("ryu")["matches"][0]["usable"] is False
    runbook("ryu")
    assert standing(agent.facts.recall(KEY)) == ("verified", 0.9, True)
    assert memory.status()["tx"] == before


@pytest.mark.parametrize(("old", "new"), [("ryu", "-it's $HOME"), (["de"], ["de", "fr"])])
def test_a_refutation_gives_the_command_that_accepts_it(facts, project, old, new):

    (project / "a.json").write_text(json.dumps({"v": new}))
    facts.add(KEY, old, provenance="declared")
    accept = facts.ground(KEY, source="a.json", predicate="ptr:/v:equals")["accept"]
    subprocess.run(
        ["bash", "-c", f'camayoc() {{ "{sys.executable}" -m camayoc "$@"; }}; {accept}'], check=True
    )
    assert (facts.verify(KEY)["value"], facts.recall(KEY)["usable"]) == (new, True)


def test_a_long_run_of_confirmations_does_not_outvote_a_change(facts, verified, runbook):
    for _ in range(30):
        facts.verify(KEY)
    runbook("ken")
    assert standing(facts.verify(KEY)) == ("refuted", 0.17, False)


@pytest.mark.parametrize(("text", "outcome"), [(None, "errored"), ("# Release\n\nryu\n", "unlocated")])
def test_a_failed_check_moves_nothing_and_is_visible(facts, verified, project, cli, text, outcome):
    (project / "Release.md").write_text(text) if text else (project / "Release.md").unlink()
    assert [cli("verify", KEY).status for _ in range(2)] == [1, 1]
    fact = facts.recall(KEY)
    [ground] = fact["grounds"]
    assert (standing(fact), fact["last_verified"]) == (("verified", 0.9, False), verified["last_verified"])
    assert (ground["last"]["outcome"], ground["evidence"]["outcome"], ground["failures"]) == (
        outcome,
        "confirmed",
        2,
    )
    assert ground["last"]["reason"] in fact["advice"]


def test_a_failing_or_slow_command_confirms_nothing(memory, facts):
    with (memory.path / "camayoc.toml").open("a") as settings:
        settings.write('[sandbox]\ntimeout = "1s"\n')
    facts.add(KEY, "ryu", provenance="declared")
    facts.ground(KEY, command="false", predicate="contains")
    fact = facts.ground(KEY, command="sleep 20", predicate="contains")
    assert [ground["last"]["outcome"] for ground in fact["grounds"]] == ["errored", "inconclusive"]
    assert standing(fact) == ("ungrounded", 0.4, False)


def test_a_doubt_holds_until_there_is_new_evidence(facts, verified, runbook, project):
    assert standing(facts.doubt(KEY, reason="Moved teams")) == ("ungrounded", 0.1, False)
    assert standing(facts.recall(KEY)) == ("ungrounded", 0.1, False)
    (project / "Release.md").unlink()
    assert standing(facts.verify(KEY)) == ("ungrounded", 0.1, False)
    assert facts.doubt(KEY, reason="Sure", confidence=1)["confidence"] == 0.5
    runbook("ryu")
    assert facts.verify(KEY)["usable"]
    with pytest.raises(UsageError):
        facts.doubt(KEY, reason="Odd", confidence=float("nan"))


def test_a_pin_refreshes_nothing_and_a_duplicate_is_refused(facts, runbook):
    for command in ("init -q", "add Release.md", "commit -qm Start"):
        subprocess.run(["git", *command.split()], check=True)
    facts.add(KEY, "ryu", provenance="declared")
    first = facts.ground(KEY, source="Release.md#owner", rev="HEAD", predicate="equals")
    again = facts.verify(KEY)
    assert (standing(again), again["last_verified"]) == (("verified", 0.9, True), first["last_verified"])
    with pytest.raises(RefusedError, match="count twice"):
        facts.ground(KEY, source="./Release.md#owner", rev="HEAD", predicate="equals")


@pytest.mark.parametrize("predicate", ["exists", "matches:r.u", "contains:ryu"])
def test_a_check_that_cannot_fail_needs_the_owners_mark(facts, runbook, predicate):
    facts.add(KEY, "anything", provenance="declared")
    with pytest.raises(RefusedError, match="wrong value"):
        facts.ground(KEY, source="Release.md", predicate=predicate)
    assert facts.ground(KEY, source="Release.md", predicate=predicate, independent=True)["grounds"][0][
        "independent"
    ]


@pytest.mark.on_disk
def test_a_generator_that_echoes_the_claim_is_refused_and_grant_replaces_one(facts, project):
    pytest.importorskip("deno")
    facts.add(KEY, "ryu", provenance="declared")
    (project / "owner.ts").write_text('console.log(Deno.env.get("KEN_VALUE"))')
    with pytest.raises(RefusedError, match="wrong value"):
        facts.ground(KEY, generator="owner.ts", predicate="equals")
    (project / "owner.txt").write_text("ryu")
    (project / "owner.ts").write_text('console.log(Deno.readTextFileSync("owner.txt"))')
    assert (
        facts.ground(KEY, generator="owner.ts", predicate="equals")["grounds"][0]["last"]["outcome"]
        == "errored"
    )
    facts.grant("owner.ts", read=["owner.txt"])
    assert facts.verify(KEY)["usable"]


def test_a_result_belongs_to_the_value_that_was_checked(facts, verified, monkeypatch):
    read = sources.read

    def read_while_it_is_corrected(*arguments):
        facts.add(KEY, "ken", provenance="declared", keep_grounds=True)
        return read(*arguments)

    monkeypatch.setattr(sources, "read", read_while_it_is_corrected)
    assert standing(facts.verify(KEY)) == ("ungrounded", 0.4, False)


def test_an_echo_is_unchanged_and_an_agents_other_value_is_a_challenge(memory, agent, facts, verified):
    """https://github.com/mem0ai/mem0/issues/4573"""
    before = memory.status()["tx"]
    assert agent.facts.add(KEY, "ryu", provenance="inferred", confidence=0.99)["status"] == "unchanged"
    assert agent.facts.add(KEY, "ryu", provenance="observed", evidence="recall")["status"] == "unchanged"
    assert facts.add(KEY, "ryu", provenance="declared")["status"] == "unchanged"
    assert memory.status()["tx"] == before
    with pytest.raises(RefusedError):
        agent.facts.add(KEY, "ryu")
    challenge = agent.facts.add(KEY, "ken", provenance="observed", evidence="chat")
    assert (challenge["status"], standing(facts.recall(KEY))) == ("challenge", ("verified", 0.9, True))
    memory.promote(challenge["iri"], reason="True")
    assert (standing(facts.recall(KEY)), len(facts.recall(KEY)["grounds"])) == (("ungrounded", 0.4, False), 1)


def test_an_agents_fact_is_protected_once_grounded_and_never_promoted_by_it(agent, facts, runbook):
    agent.facts.add(KEY, "ryu", provenance="inferred", confidence=0.95)
    assert facts.recall(KEY)["confidence"] == 0.5
    assert facts.ground(KEY, source="Release.md#owner", predicate="equals")["provenance"] == "inferred"
    assert agent.facts.add(KEY, "ken", provenance="inferred")["status"] == "challenge"
    for attempt in (
        lambda: agent.facts.verify(KEY),
        lambda: agent.facts.ground(KEY, source="Release.md", predicate="contains"),
        lambda: agent.facts.unground(KEY),
        lambda: agent.facts.doubt(KEY, reason="No"),
        agent.facts.verify_all,
    ):
        with pytest.raises(ForbiddenError):
            attempt()


def test_keys_values_and_the_past(facts):
    nfd = unicodedata.normalize("NFD", "Café.rôle")
    first = facts.add(nfd, ["b", "a"], provenance="declared", half_life="never")
    assert facts.add("Café.rôle", ["a", "b"], provenance="declared")["status"] == "unchanged"
    facts.add("Café.rôle", {"n": 1.5}, provenance="declared")
    assert [facts.recall(nfd, as_of=when)["value"] for when in (f"tx:{first['tx']}", None)] == [
        ["b", "a"],
        {"n": 1.5},
    ]
    with pytest.raises(NotFoundError, match=r"Similar keys: Café\.rôle"):
        facts.recall("café.rôle")
    for key, value in (("nodot", "x"), ("a.", "x"), (".b", "x"), ("a.b", float("inf"))):
        with pytest.raises(UsageError):
            facts.add(key, value, provenance="declared")


def test_ungrounding_takes_its_evidence_away(facts, verified):
    facts.ground(KEY, source="Release.md#branch", predicate="equals")
    with pytest.raises(UsageError, match=r"2  Release\.md#branch"):
        facts.unground(KEY)
    assert facts.unground(KEY, "2")["groundedness"]["state"] == "verified"
    assert facts.unground(KEY)["groundedness"]["state"] == "ungrounded"


def test_a_ground_runs_only_under_a_true_signature_by_a_trusted_key(memory, facts, runbook):
    facts.add(KEY, "ryu", provenance="declared")
    with Memory(key=bytes(32)) as teammate:
        teammate.facts.ground(KEY, command="cat Release.md", predicate="contains")
    assert (facts.verify(KEY)["outcome"], facts.recall(KEY)["grounds"][0]["failures"]) == ("failed", 0)
    (config_folder() / "config.toml").write_text(
        f'[grounds]\ntrust = ["{to_base64(Signer(bytes(32)).public_key)}"]'
    )
    assert facts.verify(KEY)["outcome"] == "confirmed"
    with closing(sqlite3.connect(memory.path / "ledger.sqlite")) as db, db:
        db.create_function("sha256", 1, lambda body: hashlib.sha256(body.encode()).digest())
        db.execute("UPDATE records SET body = replace(body, 'Release.md', './Release.md')")
        db.execute("UPDATE records SET id = sha256(body)")
    assert facts.verify(KEY)["outcome"] == "failed"


def test_a_secret_in_a_source_is_withheld_and_purge_takes_the_excerpts(memory, facts, verified, runbook):
    runbook("ghp_" + "a1" * 18)
    assert "withheld" in facts.verify(KEY)["advice"]
    runbook("xyzzyplugh")
    facts.verify(KEY)
    memory.purge(KEY)
    assert subprocess.run(["grep", "-rqa", "xyzzyplugh", memory.path]).returncode == 1


def test_a_decision_that_the_code_drifted_from_shows_until_it_is_overruled(memory, facts, project, cli):
    (project / "pyproject.toml").write_text("[tool.uv]\npackage = true\n")
    iri = memory.decisions.decide("We use uv for packaging", provenance="declared")["iri"]
    facts.ground(iri, source="pyproject.toml", predicate="ptr:/tool/uv")
    assert cli("verify", "--all").status == 0
    (project / "pyproject.toml").write_text("[tool.poetry]\n")
    drift = memory.decisions.settled("uv for packaging")["matches"][0]["drift"]
    assert drift.startswith("The decision stands, and the code departs from it in pyproject.toml.")
    assert ([claim["iri"] for claim in facts.conflicts()["drifted"]], cli("verify", "--all").status) == (
        [iri],
        4,
    )
    memory.decisions.decide("Poetry", supersedes=iri, provenance="declared")
    assert (facts.conflicts()["drifted"], cli("verify", "--all").status) == ([], 0)


def test_search_filters(memory, facts, verified):
    facts.add("release.branch", "main", provenance="declared", half_life="1ms")
    facts.add("db.owner", "Ryu", provenance="declared")

    def keys(text=None, **filters):
        return sorted(match["key"] for match in memory.search(text, **filters)["matches"])

    assert keys(entity="release") == ["release.branch", KEY]
    assert keys("RYU", relation="owner") == ["db.owner", KEY]
    assert (keys(grounded="verified"), keys(due=True)) == ([KEY], ["release.branch"])


def test_only_first_outcomes_recalibrate_a_stated_confidence(facts, verified, cli):
    for _ in range(25):
        facts.verify(KEY)
    facts.add("guess.before", "x", provenance="inferred", confidence=0.45)
    for number in range(20):
        facts.add(f"guess.{number}", "ryu" if number < 4 else "ken", provenance="inferred", confidence=0.45)
        facts.ground(f"guess.{number}", source="Release.md#owner", predicate="equals")
    facts.verify_all()
    facts.add("guess.after", "x", provenance="inferred", confidence=0.45)
    assert facts.recall("guess.before")["confidence"] == 0.45
    # One in five came true, and regularisation keeps the map from going all the way there.
    assert 0.2 < facts.recall("guess.after")["confidence"] < 0.35
    report = facts.calibration()
    assert (report["sampleCount"], report["statedCount"]) == (67, 20)
    assert "█" in cli("calibration").out
