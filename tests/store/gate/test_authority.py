import unicodedata

import pytest

from camayoc import ForbiddenError, Memory, RefusedError


def decision(name, choice, tag="declared", more=""):
    said = f'cam:provenance "{tag}" ; cam:declaredBy "ryu"'
    return f'<urn:example:{name}> a cam:Decision ; cam:chose "{choice}" ; {said} ; {more} .'


def in_force(memory):
    return sorted(found["chose"] for found in memory.decisions.list())


def test_the_tag_alone_chooses_the_plane(memory):
    memory.write(decision("a", "trusted") + decision("b", "guess", "inferred"))
    assert [plane["records"] for plane in memory.planes()] == [1, 1]
    trusted = memory.query("SELECT ?c { ?d cam:chose ?c }").as_json()["results"]["bindings"]
    leads = memory.query("SELECT ?c { GRAPH plane:inferred { ?d cam:chose ?c } }").as_json()["results"][
        "bindings"
    ]
    assert [[row["c"]["value"] for row in rows] for rows in (trusted, leads)] == [["trusted"], ["guess"]]
    assert in_force(memory) == ["trusted"]


def test_a_correction_ends_the_previous_record_and_inherits_its_envelope(memory):
    memory.write(decision("a", "one"), scope="db", consent="private")
    memory.write(decision("a", "two"))
    told = memory.why("urn:example:a")
    assert [version["state"] for version in told["history"]] == ["live", "ended"]
    assert (told["scope"], told["consent"], told["text"]) == ("db", "private", "two")


def test_saying_it_again_is_unchanged_even_in_another_normal_form(memory):
    """https://github.com/letta-ai/letta/issues/3116"""
    first = memory.decisions.decide("café", provenance="declared")
    again = memory.decisions.decide(unicodedata.normalize("NFD", "café"), provenance="declared")
    assert again == {**first, "status": "unchanged"}
    assert in_force(memory) == ["café"]
    assert memory.decisions.decide("café", provenance="declared", consent="public")["status"] == "recorded"


@pytest.mark.parametrize(
    ("writer", "turtle"),
    [
        ("memory", decision("a", "guess", "inferred")),
        ("memory", decision("b", "guess", "inferred", "cam:supersedes <urn:example:a>")),
        ("agent", decision("a", "mine")),
        ("agent", decision("b", "mine", more="cam:supersedes <urn:example:a>")),
    ],
)
def test_what_a_writer_may_not_end_becomes_one_challenge_that_holds_the_batch(
    memory, request, writer, turtle
):
    memory.write(decision("a", "settled"))
    handle = request.getfixturevalue(writer)
    first, again = (handle.write(turtle + decision("c", "rider")) for _ in range(2))
    assert (first["status"], first["recorded"], first["held"]) == ("challenge", 0, 2)
    assert (again["challenge"], again["tx"]) == (first["challenge"], None)
    assert in_force(memory) == ["settled"]
    assert memory.status()["to_review"] == 1


def test_an_invalid_proposal_is_refused_and_not_held(memory, agent):
    memory.write(decision("a", "settled"))
    with pytest.raises(RefusedError):
        agent.write(decision("a", " "))


def test_an_agent_may_correct_and_overrule_an_agents_record(memory, agent):
    agent.write(decision("a", "one"))
    with Memory(agent="other") as other:
        assert other.write(decision("a", "two"))["status"] == "recorded"
        other.decisions.decide(
            "three", supersedes="urn:example:a", provenance="observed", evidence="Makefile"
        )
    assert in_force(memory) == ["three"]


def test_an_agent_cannot_lay_a_link_for_a_future_record(agent):
    with pytest.raises(RefusedError, match="not a live record"):
        agent.write(decision("b", "trap", more="cam:supersedes <urn:example:future>"))


def test_an_agents_link_does_not_overrule_what_the_owner_writes_there_later(memory, agent):
    agent.write(decision("a", "planted") + decision("b", "trap", more="cam:supersedes <urn:example:a>"))
    assert in_force(memory) == ["trap"]
    memory.write(decision("a", "the owner's"))
    assert in_force(memory) == ["the owner's", "trap"]


def test_a_lead_written_first_overrules_nothing(memory):
    memory.write(decision("b", "guess", "inferred", "cam:supersedes <urn:example:a>"))
    memory.write(decision("a", "settled"))
    assert in_force(memory) == ["settled"]


def test_only_the_owner_is_the_default_speaker(memory, agent):
    assert memory.why(memory.decisions.decide("x", provenance="declared")["iri"])["by"] == "ryu"
    with pytest.raises(RefusedError, match="declaredBy"):
        agent.decisions.decide("y", provenance="declared")


def test_an_agent_may_not_import_or_read_the_past(memory, agent, project):
    memory.write(decision("a", "one"))
    (project / "CLAUDE.md").write_text("- Use tabs.\n")
    with pytest.raises(ForbiddenError):
        agent.decisions.import_rules("CLAUDE.md")
    with pytest.raises(ForbiddenError):
        agent.decisions.list(as_of="tx:1")


def test_an_agent_cannot_revive_its_lapsed_link_by_rewording(memory, agent):
    agent.write(decision("a", "first") + decision("b", "second", more="cam:supersedes <urn:example:a>"))
    memory.write(decision("a", "the owner's"))
    assert (
        agent.write(decision("b", "reworded", more="cam:supersedes <urn:example:a>"))["status"] == "challenge"
    )
    assert in_force(memory) == ["second", "the owner's"]


def test_the_owner_who_says_what_an_agent_said_stands_behind_it_until_that_is_undone(memory, agent):
    agent.write(decision("a", "one"))
    assert [memory.write(decision("a", "one"))["status"] for _ in range(2)] == ["recorded", "unchanged"]
    assert agent.write(decision("a", "two"), dry_run=True)["status"] == "challenge"
    memory.undo()
    assert agent.write(decision("a", "two"))["status"] == "recorded"


def test_decisions_that_supersede_each_other_both_stay_in_force(memory):
    memory.write(
        decision("a", "one", more="cam:supersedes <urn:example:b>")
        + decision("b", "two", more="cam:supersedes <urn:example:a>")
    )
    assert in_force(memory) == ["one", "two"]


def test_an_agent_cannot_break_a_ring_so_as_to_supersede_a_grounded_decision(memory, agent, project):
    ring = (decision(a, a, more=f"cam:supersedes <urn:example:{b}>") for a, b in ("ab", "bc", "ca"))
    agent.write("".join(ring))
    (project / "choice.txt").write_text("a")
    memory.facts.ground("urn:example:a", source="choice.txt", predicate="equals")
    assert agent.write(decision("b", "b"))["status"] == "challenge"
    assert in_force(memory) == ["a", "b", "c"]


@pytest.mark.parametrize("act", ["forget", "purge"])
def test_a_chain_holds_when_its_middle_is_gone(memory, act):
    iris = [None]
    for choice in ("MySQL", "PostgreSQL", "SQLite"):
        iris.append(memory.decisions.decide(choice, supersedes=iris[-1], provenance="declared")["iri"])
    getattr(memory, act)(iris[2])
    assert in_force(memory) == ["SQLite"]
    assert memory.decisions.list(all=True)[0]["superseded_by"] == iris[3]
    assert memory.decisions.settled("MySQL")["matches"][0]["iri"] == iris[3]
    assert [link["iri"] for link in memory.why(iris[1])["linked_from"]] == []
    assert memory.audit()["ok"]


def test_forgetting_a_successor_revives_its_target_and_purging_one_does_not(memory):
    memory.write(decision("a", "one") + decision("b", "two", more="cam:supersedes <urn:example:a>"))
    memory.forget("urn:example:b")
    assert in_force(memory) == ["one"]
    memory.undo()
    memory.purge("urn:example:b")
    assert in_force(memory) == []


def test_what_a_purged_decision_superseded_can_be_decided_again_or_erased_whole(memory):
    memory.write(
        decision("alice", "one")
        + decision("b", "two")
        + decision("c", "three", more="cam:supersedes <urn:example:alice>, <urn:example:b>")
    )
    memory.purge("urn:example:c")
    memory.purge("urn:example:alice")
    assert not any("alice" in (record.body or "") for record in memory._store.ledger.all_records())
    assert in_force(memory) == []
    memory.write(decision("b", "two, after all"))
    assert in_force(memory) == ["two, after all"]
    assert memory.audit()["ok"]


def test_an_agent_cannot_break_a_chain_by_writing_over_its_forgotten_middle(memory, agent):
    links = (decision(b, b, more=f"cam:supersedes <urn:example:{a}>") for a, b in ("ab", "bc"))
    memory.write(decision("a", "a") + "".join(links))
    memory.forget("urn:example:b")
    assert agent.write(decision("b", "guess", "inferred"))["status"] == "challenge"
    assert in_force(memory) == ["c"]
