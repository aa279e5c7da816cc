import pytest

import camayoc

SAID = {"provenance": "declared", "by": "ryu"}


def links(memory, **options):
    return {row["iri"]: (row["amends"], row["amended_by"]) for row in memory.decisions.list(**options)}


@pytest.fixture
def older(memory):
    return memory.decisions.decide("Retry jobs three times", path="jobs/**", **SAID)["iri"]


def test_both_stay_in_force_and_name_each_other(memory, older):
    before = f"tx:{memory.log()[0]['tx']}"
    newer = memory.decisions.decide("Payments are never retried", amends=older, **SAID)["iri"]

    assert links(memory) == {older: ([], [newer]), newer: ([older], [])}
    assert links(memory, as_of=before) == {older: ([], [])}
    assert [row["iri"] for row in memory.decisions.rules("jobs/pay.py")] == [older, newer]
    assert memory.decisions.rules("web/app.js") == []


def test_an_amendment_lapses_when_it_is_superseded(memory, older):
    newer = memory.decisions.decide("Payments are never retried", amends=older, **SAID)["iri"]
    memory.decisions.decide("Payments are like other jobs", supersedes=newer, **SAID)

    assert links(memory, all=True)[older] == links(memory, all=True)[newer] == ([], [])
    with pytest.raises(camayoc.UsageError, match="nothing is left of it"):
        memory.decisions.decide("Refunds are retried", amends=newer, **SAID)


@pytest.mark.parametrize("tag", [SAID, {"provenance": "inferred"}])
def test_an_agent_only_challenges_the_owner(memory, agent, older, tag):
    held = agent.decisions.decide("Payments are never retried", amends=older, **tag)

    assert held["status"] == "challenge"
    assert links(memory) == {older: ([], [])}
    newer = memory.promote(held["iri"], reason="Agreed")["iri"]
    assert links(memory)[older] == ([], [newer])


def test_an_agents_amendment_lapses_when_the_owner_takes_the_decision_over(memory, agent):
    older = agent.decisions.decide("Retry jobs three times", **SAID)["iri"]
    newer = agent.decisions.decide("Payments are never retried", amends=older, **SAID)["iri"]
    assert links(memory)[older] == ([], [newer])

    memory.decisions.decide("Retry jobs three times", **SAID)
    assert links(memory)[older] == ([], [])


def test_an_amendment_stays_with_a_record_that_is_renamed(memory, project):
    (folder := project / "adr").mkdir()
    (folder / "0001-retry.md").write_text("# Retry jobs\n\n## Decision\n\nRetry each job three times.\n")
    memory.follow()
    newer = memory.decisions.decide("Payments are never retried", amends="ADR-1", **SAID)["iri"]
    (folder / "0001-retry.md").rename(folder / "0001-retries.md")

    assert [row["amended_by"] for row in memory.decisions.list(origin="adr")] == [[newer]]


def test_an_amendment_with_no_paths_has_a_heading_among_the_rules(memory, older, cli):
    memory.decisions.decide("Payments are never retried", amends=older, **SAID)

    headings = [group.splitlines()[0] for group in cli("rules", "jobs/pay.py").out.split("\n\n")]
    assert headings == ["For jobs/**", "Amending a decision for the path"]
