import random
from datetime import UTC, datetime, timedelta

import pytest

from camayoc import NotFoundError
from camayoc._base import times
from camayoc._knowledge.facts import curve


@pytest.fixture
def wait(monkeypatch):
    now = [datetime.now(UTC) + timedelta(hours=1)]
    monkeypatch.setattr(times, "now", lambda: now[0])

    def wait(hours):
        now[0] += timedelta(hours=hours)

    return wait


@pytest.fixture
def source(memory, project, wait):
    file = project / "port"
    file.write_text("8080")
    memory.facts.add("api.port", "8080", half_life="P1D", provenance="declared")
    wait(5)
    memory.facts.ground("api.port", source="port", predicate="equals")
    return file


@pytest.mark.parametrize("seed", range(4))
def test_every_point_is_what_recall_says_as_of_then(seed, memory, source, wait):
    chance, outcomes = random.Random(seed), ["confirmed"]
    for _ in range(8):
        wait(chance.uniform(1, 60))
        outcomes.append(outcome := chance.choice(["confirmed", "refuted", "errored", "doubted"]))
        if outcome == "doubted":
            memory.facts.doubt("api.port", reason="Heard otherwise")
            continue
        source.write_text("8080" if outcome == "confirmed" else "9090")
        if outcome == "errored":
            source.unlink()
        memory.facts.verify("api.port")
    wait(3)

    drawn = memory.facts._curve("api.port")
    assert [event["outcome"] for event in drawn["events"]] == outcomes
    jumps = {event["at"] for event in drawn["events"]}
    points = [point for point in drawn["past"] + drawn["future"] if point[0] not in jumps]
    for at, level in [*points[::7], *((event["at"], event["after"]) for event in drawn["events"])]:
        assert memory.facts.recall("api.port", as_of=at)["confidence"] == pytest.approx(level, abs=0.011)


def test_a_new_value_starts_a_new_curve_and_a_forgotten_fact_has_none(memory, agent, source, wait):
    wait(1)
    memory.facts.add("api.port", "9090", half_life="never", provenance="declared")
    drawn = agent.facts._curve("api.port")
    assert drawn["events"] == []
    assert {level for _, level in drawn["past"] + drawn["future"]} == {0.4}
    memory.forget("api.port")
    with pytest.raises(NotFoundError):
        agent.facts._curve("api.port")


def test_a_long_history_keeps_its_latest_checks(memory, source, wait, monkeypatch):
    monkeypatch.setattr(curve, "_MOST_BELIEFS", 3)
    for _ in range(5):
        wait(1)
        memory.facts.verify("api.port")
    drawn = memory.facts._curve("api.port")
    assert drawn["cut"]
    assert [event["tx"] for event in drawn["events"]] == [entry["tx"] for entry in memory.log(limit=3)][::-1]
