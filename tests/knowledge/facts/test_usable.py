"""Ways in which a wrong or unproven value could pass as usable."""

import sys
from datetime import timedelta

import pytest

from camayoc import Memory
from camayoc._base import times
from camayoc._base.errors import RefusedError
from camayoc._knowledge.facts import sources

KEY = "release.owner"


@pytest.fixture
def facts(memory, project):
    (memory.path / "camayoc.toml").write_text('[command]\nallow = ["cat"]\n')
    for name in ("one", "two"):
        (project / name).write_text("ryu")
    memory.facts.add(KEY, "ryu", provenance="declared")
    return memory.facts


@pytest.mark.on_disk
def test_a_generator_that_echoes_the_value_once_granted_confirms_nothing(facts, project):
    pytest.importorskip("deno")
    (project / "echo.ts").write_text('Deno.readFileSync("one"); console.log(Deno.env.get("KEN_VALUE"))')
    facts.ground(KEY, generator="echo.ts", predicate="equals")
    facts.grant("echo.ts", read=["one"])
    checked = facts.verify(KEY)
    assert (checked["outcome"], checked["usable"], checked["confidence"]) == ("failed", False, 0.4)
    assert "wrong value" in checked["advice"]


def test_a_file_that_comes_to_confirm_either_value_confirms_nothing(facts, project):
    facts.add("cache.enabled", True, provenance="declared")
    (project / "flags").write_text("cache: true")
    binding = {"source": "flags", "predicate": "contains"}
    assert facts.ground("cache.enabled", **binding)["usable"]
    (project / "flags").write_text("cache: false, debug: true")
    assert not facts.recall("cache.enabled")["usable"]
    assert facts.ground("cache.enabled", **binding, independent=True)["usable"]


def test_binding_reads_a_source_once(facts, monkeypatch):
    read, reads = sources.read, []
    monkeypatch.setattr(sources, "read", lambda *given: reads.append(1) or read(*given))
    assert facts.ground(KEY, command="cat one", predicate="equals")["usable"]
    assert len(reads) == 1


def test_a_kept_ground_must_be_tried_on_the_new_value(facts, project):
    facts.ground(KEY, source="one", predicate="equals")
    facts.add(KEY, "ken", provenance="declared", keep_grounds=True)
    (project / "two").write_text("ken")
    bound = facts.ground(KEY, source="two", predicate="equals")
    assert not bound["usable"]
    assert "against one" in bound["advice"]


def test_a_changed_file_shows_in_a_forecast_and_after_another_binding(facts, project):
    facts.ground(KEY, source="one", predicate="equals")
    (project / "one").write_text("ken")
    assert not facts.recall(KEY, as_of=times.stamp(times.now() + timedelta(hours=1)))["usable"]
    assert not facts.ground(KEY, source="two", predicate="equals")["usable"]


def test_a_ground_takes_its_freshness_with_it(facts, monkeypatch):
    facts.ground(KEY, command="cat one", predicate="equals")
    now = times.now
    monkeypatch.setattr(times, "now", lambda: now() + timedelta(days=30))
    assert facts.ground(KEY, source="two", predicate="equals")["usable"]
    assert "past due" in facts.unground(KEY, "two")["advice"]


@pytest.mark.parametrize("binding", [{"source": "one"}, {"command": "cat one"}])
def test_a_ground_under_another_key_vouches_for_nothing_here(memory, facts, binding):
    with Memory(key=bytes(32)) as teammate:
        assert teammate.facts.ground(KEY, predicate="equals", **binding)["usable"]
    assert "a key that you do not trust" in facts.recall(KEY)["advice"]
    assert memory.search("release owner")["matches"][0]["usable"] is False


def test_a_command_that_is_no_longer_allowed_vouches_for_nothing(memory, facts):
    assert facts.ground(KEY, command="cat one", predicate="equals")["usable"]
    (memory.path / "camayoc.toml").write_text("")
    assert "not allowed" in facts.recall(KEY)["advice"]


@pytest.mark.parametrize(
    ("extra", "binding"),
    [("deno", {"generator": "a.js"}), ("tree_sitter", {"source": "a.js#ts:(string) @value"})],
)
def test_a_ground_whose_extra_is_gone_vouches_for_nothing(facts, project, monkeypatch, extra, binding):
    pytest.importorskip(extra)
    (project / "a.js").write_text('console.log("ryu")')
    assert facts.ground(KEY, predicate="equals", **binding)["usable"]
    monkeypatch.setitem(sys.modules, extra, None)
    monkeypatch.setenv("PATH", str(project))
    assert f"camayoc[{extra.replace('_', '-')}]" in facts.recall(KEY)["advice"]


@pytest.mark.parametrize("status", ["superseded", "deprecated", "rejected"])
def test_a_decision_that_is_no_longer_in_force_is_not_checked(memory, facts, project, cli, status):
    adr = project / "adr" / "0001-queue.md"
    adr.parent.mkdir()
    adr.write_text("# 1. Use a queue\n\n## Status\n\nAccepted\n\n## Decision\n\nUse a queue.\n")
    assert cli("import", "adr", "adr").status == 0
    [iri] = [decision["iri"] for decision in memory.decisions.list()]
    (project / "a.toml").write_text("[queue]\n")
    assert facts.ground(iri, source="a.toml", predicate="ptr:/queue")["usable"]
    adr.write_text(adr.read_text().replace("Accepted", status))
    assert cli("import", "adr", "adr").status == 0
    (project / "a.toml").write_text("[stack]\n")
    assert (facts.verify_all(), facts.tick()["checked"], facts.conflicts()["drifted"]) == ([], [], [])
    assert [each["key"] for each in facts.stale()] == [KEY]
    assert f"It was {status}" in facts.recall(iri)["advice"]
    with pytest.raises(RefusedError, match=status):
        facts.verify(iri)
    with pytest.raises(RefusedError, match=status):
        facts.ground(iri, source="a.toml", predicate="ptr:/stack")


def test_a_fact_shows_who_wrote_it_and_on_what_evidence(facts, project, cli):
    with Memory(agent="ana") as agent:
        agent.facts.add("db.port", "5432", provenance="observed", evidence="db.toml:3")
    recalled = facts.recall("db.port")
    assert (recalled["writer"], recalled["evidence_absent"]) == ({"name": "ana", "role": "agent"}, True)
    shown = cli("recall", "db.port").out
    assert "ana (agent)" in shown
    assert "db.toml:3, which does not exist" in shown
    (project / "db.toml").touch()
    assert not facts.recall("db.port")["evidence_absent"]
