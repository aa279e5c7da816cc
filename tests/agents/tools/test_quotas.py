from datetime import timedelta

import pytest

from camayoc import ForbiddenError, LimitError, Memory, RateLimitError, UnreadableError
from camayoc._agents.tools import TOOLS
from camayoc._base import times

SAID = {"provenance": "declared", "by": "ryu"}


@pytest.fixture
def allow(memory):
    return lambda text: (memory.path / "camayoc.toml").write_text(f"[agents]\n{text}\n")


def add(handle, value):
    return handle.facts.add(f"n{value}.value", value, provenance="inferred")["status"]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("decide", {"choice": "x", **SAID}),
        ("add", {"key": "new.fact", "value": "x", **SAID}),
        ("add", {"key": "owners.fact", "value": "another", **SAID}),
        ("remember", {"content": "x", **SAID}),
        ("write", {"rdf": '<urn:w> a cam:WorkItem ; cam:provenance "declared" ; cam:declaredBy "ryu" .'}),
    ],
)
def test_an_agent_may_claim_only_the_listed_tags(memory, agent, allow, tool, arguments):
    allow('tags = ["Inferred", "observed"]')
    memory.facts.add("owners.fact", "x", **SAID)
    with pytest.raises(ForbiddenError, match=r'claim "declared"\. Make .*provenance.* "inferred"'):
        TOOLS[tool].call(agent, arguments)
    assert (memory.status()["records"], add(agent, 1)) == (1, "recorded")
    allow('tags = ["Inferred", "declared"]')
    assert TOOLS[tool].call(agent, arguments)["status"] in ("recorded", "challenge")


def test_the_rate_is_each_agents_own_across_processes(memory, agent, allow, cli, monkeypatch):
    allow("writes_per_minute = 2")
    with Memory(agent="other") as other:
        assert {add(each, n) for n, each in enumerate([agent, memory, other, memory, memory, agent])} == {
            "recorded"
        }
        assert add(other, 10) == "recorded"
    with pytest.raises(RateLimitError) as raised:
        add(agent, 11)
    assert isinstance(raised.value, LimitError) and 0 < raised.value.retry_after <= 60
    assert add(agent, 0) == "unchanged"
    run = cli("decide", "x", "--provenance", "inferred", "--json", env={"CAMAYOC_AGENT": "scout"})
    assert (run.status, run.json["error"]) == (3, "limit")
    later = times.now() + timedelta(seconds=raised.value.retry_after)
    monkeypatch.setattr(times, "now", lambda: later)
    assert add(agent, 11) == "recorded"


def test_zero_is_no_limit_and_a_clock_that_ran_ahead_locks_nobody_out(agent, allow, monkeypatch):
    allow("writes_per_minute = 0")
    ahead = times.now() + timedelta(days=365)
    with monkeypatch.context() as patched:
        patched.setattr(times, "now", lambda: ahead)
        assert [add(agent, 1), add(agent, 2)] == ["recorded"] * 2
    allow("writes_per_minute = 1")
    assert add(agent, 3) == "recorded"


def test_setting_up_and_the_proof_are_exempt(project):
    (project / ".camayoc").mkdir()
    (project / ".camayoc/camayoc.toml").write_text("[agents]\ntags = []\nwrites_per_minute = 1\n")
    with Memory.init(agent="scout") as agent:
        agent.prove()
        assert agent.status()["state"] == "active"
        with pytest.raises(ForbiddenError, match="Ask the owner"):
            add(agent, 1)


@pytest.mark.parametrize(
    "text", ['tags = "inferred"', 'tags = ["guessed"]', "tag = []", "writes_per_minute = -1", "tags = ["]
)
def test_a_bad_setting_stops_agents_and_not_the_owner(memory, agent, allow, text):
    allow(text)
    with pytest.raises(UnreadableError, match=r"camayoc\.toml"):
        agent.decisions.decide("x", **SAID)
    assert memory.decisions.decide("x", **SAID)["status"] == "recorded"
