"""Ways in which a wrong or unproven value could pass as usable."""

from datetime import timedelta

import pytest

from camayoc._base import times
from camayoc._knowledge.facts import sources

KEY = "release.owner"


@pytest.fixture
def facts(memory, project):
    (memory.path / "camayoc.toml").write_text('[command]\nallow = ["cat"]\n')
    for name in ("one", "two"):
        (project / name).write_text("ryu")
    memory.facts.add(KEY, "ryu", provenance="declared")
    return memory.facts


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
