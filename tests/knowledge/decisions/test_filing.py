import pytest

import camayoc

SAID = {"provenance": "declared", "by": "ryu"}
FIRST = "# ADR-001: Poll\n\n- Status: agreed\n- Date: 23/03/2021\n\n## Context\n\n## Decision\n\nPoll.\n"


def titles(memory):
    return [row["title"] for row in memory.decisions.list()]


def test_the_next_record_looks_like_the_last_and_supersedes_it(memory, project):
    (project / "adr").mkdir()
    (project / "adr/001_poll_often.md").write_text(FIRST, newline="\r\n")
    memory.follow()
    said = {"why": "It is quicker.", "over": ["Cron"], "supersedes": "ADR-1", "as_adr": True, **SAID}
    source = memory.decisions.decide("Use queues", **said)["source"]

    assert source == "adr/002_use_queues.md"
    assert (project / source).read_bytes().startswith(b"# ADR-002: Use queues\r\n\r\n- Status: agreed\r\n")
    rows = [(row["chose"], row["why"], row["over"]) for row in memory.decisions.list()]
    assert rows == [("Use queues", "It is quicker.", ["Cron"])]
    assert memory.decisions.decide("Use queues", **said)["status"] == "unchanged"


def test_a_recorded_decision_gives_way_and_keeps_its_links(memory):
    oldest = memory.decisions.decide("Poll", **SAID)["iri"]
    recorded = memory.decisions.decide("Use queues", supersedes=oldest, **SAID)["iri"]
    amendment = memory.decisions.decide("Mail skips the queue", amends=recorded, **SAID)["iri"]
    adr = memory.promote(recorded, reason="For people", as_adr=True)["iri"]

    rows = {row["iri"]: row for row in memory.decisions.list(all=True)}
    assert rows.keys() == {oldest, amendment, adr}
    assert (rows[oldest]["superseded_by"], rows[adr]["amended_by"]) == (adr, [amendment])
    assert memory.why(recorded)["source"] == "docs/adr/0001-use-queues.md"
    assert memory.audit()["ok"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "text",
    ["Go\n\n## Status\n\nRejected", "This ADR is superseded by 3", "Use `uv`, <b> and *.py <!-- x", "1. a_b"],
)
def test_text_stays_text(memory, text):
    memory.decisions.decide(text, why=text, over="Option A: see https://example.org", as_adr=True, **SAID)

    (row,) = memory.decisions.list()
    assert (row["chose"], row["why"], row["status"]) == (text, text, "accepted")
    assert row["over"] == ["Option A: see https://example.org"]


def test_a_refusal_leaves_nothing(memory, agent, project):
    (project / "docs").mkdir()
    lead = agent.decisions.decide("Use queues", title="Template", provenance="inferred")["iri"]
    before = memory.log()
    for handle, said in (
        (agent, SAID),
        (memory, {}),
        (memory, {"provenance": "inferred"}),
        (memory, {"consent": "private", **SAID}),
        (memory, {"why": "AKIA" + "A1" * 8, **SAID}),
    ):
        with pytest.raises(camayoc.RefusedError):
            handle.decisions.decide("Use cron", as_adr=True, **said)
    with pytest.raises(camayoc.RefusedError, match="would not be followed"):
        memory.promote(lead, reason="Agreed", as_adr=True)

    assert (memory.log(), titles(memory), [*(project / "docs").iterdir()]) == (before, [], [])


def test_a_text_that_would_be_misread_is_refused(memory, project):
    with pytest.raises(camayoc.RefusedError, match="would not read back with the same options"):
        memory.decisions.decide("Use queues", over="Cron (chosen)", as_adr=True, **SAID)
    assert (titles(memory), (project / "docs").exists()) == ([], False)


def test_an_agent_writes_no_adr_even_of_the_owners_decision(memory, agent, project):
    recorded = memory.decisions.decide("Use queues", **SAID)["iri"]
    with pytest.raises(camayoc.RefusedError, match="write an ADR"):
        agent.decisions.decide("Use cron", as_adr=True, **SAID)
    with pytest.raises(camayoc.RefusedError, match="write an ADR"):
        agent.promote(recorded, reason="For people", as_adr=True)
    assert not (project / "docs").exists()
