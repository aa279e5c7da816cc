"""A wrong clock, once corrected, leaves no trace in answers, and nor does a change that is undone."""

from datetime import timedelta

import pytest

from camayoc import Memory
from camayoc._base import times
from camayoc._base.errors import RateLimitError
from camayoc._knowledge.facts import belief

KEY = "db.port"
either_way = pytest.mark.parametrize("days", [365, -365])


@pytest.fixture
def clock(monkeypatch):
    """Sets how many days the clock is ahead."""
    real = times.now
    return lambda days: monkeypatch.setattr(times, "now", lambda: real() + timedelta(days=days))


@pytest.fixture
def facts(memory, project):
    (memory.path / "camayoc.toml").write_text('[command]\nallow = ["cat"]\n')
    (project / "port").write_text("5432")
    memory.facts.add(KEY, "5432", provenance="declared")
    memory.facts.ground(KEY, command="cat port", predicate="equals")
    return memory.facts


def ticked(facts):
    return [each["key"] for each in facts.tick()["checked"]]


@pytest.mark.parametrize(("checked", "doubted"), [(365, 0), (0, -365), (0, 365)])
def test_a_doubt_sets_aside_the_checks_before_it_and_no_others(facts, clock, checked, doubted):
    clock(checked)
    facts.verify(KEY)
    clock(doubted)
    facts.doubt(KEY, reason="hearsay")
    clock(0)
    assert "doubted" in facts.recall(KEY)["advice"]
    assert ticked(facts) == [KEY]
    assert facts.recall(KEY)["usable"]


def test_a_belief_saved_without_an_order_is_read_by_its_times(facts, clock, monkeypatch):
    saved = belief.saved_track
    monkeypatch.setattr(belief, "saved_track", lambda t: {k: v for k, v in saved(t).items() if k != "order"})
    clock(365)
    assert facts.verify(KEY)["usable"]
    clock(0)
    assert facts.doubt(KEY, reason="hearsay")["groundedness"]["state"] == "ungrounded"
    assert facts.verify(KEY)["usable"]


@either_way
def test_a_check_by_a_wrong_clock_is_due_until_it_is_repeated(facts, clock, days):
    clock(days)
    facts.verify(KEY)
    assert ticked(facts) == []
    clock(0)
    recalled = facts.recall(KEY)
    assert (recalled["usable"], recalled["stale"]) == (False, True)
    assert recalled["due"] <= times.stamp(times.now())
    assert (ticked(facts), ticked(facts)) == ([KEY], [])
    recalled = facts.recall(KEY)
    assert recalled["usable"]
    assert abs(times.parse(recalled["last_verified"]) - times.now()) < timedelta(minutes=1)
    moments = [at for at, _ in facts._curve(KEY)["past"]]
    assert moments == sorted(moments)
    assert moments[-1] <= times.stamp(times.now())


def test_a_misdated_fact_whose_source_fails_still_backs_off(facts, clock, project):
    clock(365)
    facts.verify(KEY)
    clock(0)
    (project / "port").unlink()
    assert (ticked(facts), ticked(facts)) == ([KEY], [])


def test_the_latest_evidence_is_the_last_recorded(facts, clock):
    clock(365)
    facts.verify(KEY)
    clock(0)
    bound = facts.ground(KEY, source="port", predicate="equals")
    assert bound["groundedness"]["at"] == bound["grounds"][1]["evidence"]["at"]
    assert "in the future" in facts.unground(KEY, "port")["advice"]


@pytest.mark.parametrize("days", [365, 1, -365])
def test_writes_after_a_correction_are_found_by_their_true_time(memory, facts, clock, days):
    before = times.stamp(times.now())
    clock(days)
    for value in "ab":
        facts.add("other.thing", value, provenance="declared")
    clock(0)
    tx = facts.add("app.name", "one", provenance="declared")["tx"]
    between = times.stamp(times.now())
    facts.add("app.name", "two", provenance="declared")
    assert facts.recall("app.name", as_of=times.stamp(times.now()))["value"] == "two"
    assert facts.recall(KEY, as_of=f"tx:{tx}")["usable"]
    clock(4)
    assert facts.recall("app.name")["stale"]
    assert facts.recall("app.name", as_of=between)["value"] == "one"
    assert [entry["tx"] for entry in memory.log(since=between)] == [tx + 1]
    assert len(memory.log(since=before)) == (4 if days > 0 else 2)
    assert before < memory.log()[1]["time"] < between
    assert memory._store.tx_at(times.stamp(times.now() - timedelta(days=100))) == 0


def test_agents_keep_their_limit_and_no_more_after_a_write_dated_next_year(memory, facts, clock):
    (memory.path / "camayoc.toml").write_text("[agents]\nwrites_per_minute = 2\n")
    with Memory(agent="ana") as agent:
        for days, value in ((365, "a"), (365, "b"), (0, "c"), (0, "d")):
            clock(days)
            agent.facts.add("app.name", value, provenance="inferred")
        with pytest.raises(RateLimitError):
            agent.facts.add("app.name", "e", provenance="inferred")
        clock(0.001)
        assert agent.facts.add("app.name", "e", provenance="inferred")["status"] == "recorded"


CHANGES = {
    "correct": lambda memory, key: memory.facts.add(key, "1", provenance="declared"),
    "keep": lambda memory, key: memory.facts.add(key, "1", provenance="declared", keep_grounds=True),
    "half-life": lambda memory, key: memory.facts.add(key, "5432", provenance="declared", half_life="P1Y"),
    "forget": lambda memory, key: memory.forget(key),
    "doubt": lambda memory, key: memory.facts.doubt(key, reason="hearsay"),
    "ground": lambda memory, key: memory.facts.ground(key, source="port", predicate="equals"),
}


@pytest.mark.parametrize("key", [KEY, "unchecked.port"])
def test_a_change_and_its_undo_leave_a_fact_as_it_was(memory, facts, clock, key):
    facts.add("unchecked.port", "5432", provenance="declared")
    clock(5)
    before = facts.recall(key) | {"id": None}
    for name, change in CHANGES.items():
        change(memory, key)
        memory.undo()
        assert facts.recall(key) | {"id": None} == before, name


def test_a_fact_added_next_year_gains_no_more_from_its_first_check(facts, clock):
    clock(365)
    facts.add("api.port", "5432", provenance="declared")
    clock(0)
    assert facts.ground("api.port", source="port", predicate="equals")["confidence"] == 0.9
