"""What review shows of a challenge, and what the log tells of one subject."""

import json
import random

import pytest

from camayoc import NotFoundError, UsageError

DECLARED = {"provenance": "declared"}
BY_ANA = {**DECLARED, "by": "ana"}


def told(differences):
    return {
        each["name"]: tuple([value["text"] for value in each[side]] for side in ("removed", "added"))
        for each in differences
    }


def trail(memory, ref, **filters):
    return [
        (entry["actor"], each["outcome"] or each["relation"] or each["change"], each["text"])
        for entry in reversed(memory.log(ref=ref, **filters))
        for each in entry["subjects"]
    ]


def test_a_challenge_in_the_same_words_shows_all_that_it_changes(memory, agent):
    other = memory.decisions.decide("Sign every release", **DECLARED)
    memory.decisions.decide(
        "PostgreSQL", why="One server", over=["Redis", "SQS"], consent="private", **DECLARED
    )
    changed = {"why": "No backups", "over": ["Kafka", "SQS"], "consent": "public"}
    agent.decisions.decide("PostgreSQL", **changed, **BY_ANA)
    [pending] = memory.review()
    [effect] = pending["effects"]
    assert (pending["writer"], pending["role"], effect["action"]) == ("scout", "agent", "changes")
    assert told(effect["differences"]) == {
        "reason": (["One server"], ["No backups"]),
        "passed over": (["Redis"], ["Kafka"]),
        "consent": (["private"], ["public"]),
    }
    memory.facts.add("db.port", "1", half_life="P3D", **DECLARED)
    agent.facts.add("db.port", "1", half_life="P9D", scope="db", **BY_ANA)
    assert told(memory.review()[1]["effects"][0]["differences"]) == {
        "half-life": (["P3D"], ["P9D"]),
        "scope": ([], ["db"]),
    }
    agent.decisions.decide("Sign nothing", amends=other["iri"], **BY_ANA)
    [effect] = memory.review()[2]["effects"]
    assert (effect["action"], told(effect["differences"])) == (
        "adds",
        {"amends": ([], ["Sign every release"])},
    )


def test_superseding_in_the_same_words_is_shown_by_the_lines_that_differ(memory, agent):
    old = memory.decisions.decide("Tabs", why="One\nTwo\nThree\nFour", **DECLARED)
    agent.decisions.decide("Tabs", why="One\nTwo\n3\nFour", supersedes=old["iri"], **BY_ANA)
    [effect] = memory.review()[0]["effects"]
    assert (effect["action"], effect["iri"]) == ("replaces", old["iri"])
    assert told(effect["differences"])["reason"] == (["…\nThree\n…"], ["…\n3\n…"])


def test_review_foretells_exactly_what_promoting_changes(memory, agent):
    chance = random.Random(7)
    values = ['"1"', "1", '"1"@en', "<urn:x:a>", "[ <urn:x:p> 1 ]", "[ <urn:x:p> [ <urn:x:p> 2 ] ]"]

    def version(said):
        extra = "".join(f"; <urn:x:p{number}> {value} " for number, value in enumerate(said))
        return f"""<urn:x:d> a cam:Decision ; cam:chose "Tabs" ; cam:provenance "declared" ;
            cam:declaredBy "ryu" {extra}."""

    memory.write(version(before := chance.choices(values, k=3)))
    for _ in range(8):
        while (after := chance.choices(values, k=3)) == before:
            pass
        agent.write(version(after))
        [pending] = memory.review()
        foretold = pending["effects"][0]["differences"]
        assert [*told(foretold)] == [f"urn:x:p{n}" for n in range(3) if before[n] != after[n]]
        assert all(removed != added for removed, added in told(foretold).values())
        memory.promote(pending["id"], reason="Fine")
        assert memory.log(ref="urn:x:d", limit=1)[0]["subjects"][0]["differences"] == foretold
        before = after


def test_review_is_filtered_by_words_kind_and_writer(memory, agent):
    memory.facts.add("api.port", "8080", **DECLARED)
    agent.facts.add("api.port", "7070", provenance="inferred")
    agent.decisions.decide("Poll every second", why="The Café is busy", provenance="inferred")
    memory.decisions.decide("Poll every hour", provenance="inferred")

    def found(**filters):
        return [each["text"] for each in memory.review(**filters)]

    assert found(text="CAFÉ poll") == found(kind="lead", writer="Scout") == ["Poll every second"]
    assert found(text="8080") == found(kind="challenge") == ["api.port: 7070"]
    assert found(writer="ryu", limit=1) == ["Poll every hour"]
    with pytest.raises(UsageError, match="lead or challenge"):
        found(kind="fact")


def test_a_ruling_on_what_has_changed_says_what_happened(memory, agent):
    first = agent.facts.add("cache.ttl", "300", provenance="inferred")
    second = agent.facts.add("cache.ttl", "0", provenance="inferred")
    with pytest.raises(
        NotFoundError, match=f"scout wrote it again, and it now says “cache.ttl: 0”.*{second['id'][:12]}"
    ):
        memory.promote(first["id"], reason="Right")
    memory.promote(second["id"], reason="Right")
    with pytest.raises(NotFoundError, match="0” was promoted by ryu"):
        memory.reject(second["id"], reason="Wrong")


def test_the_log_of_a_subject_has_its_challenges_rulings_and_successors(memory, agent):
    old = memory.decisions.decide("PostgreSQL", **DECLARED)["iri"]
    refused = agent.decisions.decide("Kafka", why="Scale", supersedes=old, **BY_ANA)
    rejection = memory.reject(refused["id"], reason="No")
    memory.decisions.decide("Vacuum nightly", amends=old, **DECLARED)
    memory.decisions.decide("Vacuum nightly", why="Only its own reason changes", amends=old, **DECLARED)
    memory.decisions.decide("Tabs", **DECLARED)
    taken = agent.decisions.decide("Redis", why="Speed", supersedes=old, **BY_ANA)
    new = memory.promote(taken["id"], reason="Yes")["iri"]
    memory.forget(new)
    whole = trail(memory, old)
    assert whole == [
        ("ryu", "added", "PostgreSQL"),
        ("scout", "added", "a challenge: Kafka"),
        ("ryu", "rejected", "a challenge: Kafka"),
        ("ryu", "amends", "Vacuum nightly"),
        ("scout", "added", "a challenge: Redis"),
        ("ryu", "supersedes", "Redis"),
        ("ryu", "promoted", "a challenge: Redis"),
        ("ryu", "no longer supersedes", "Redis"),
    ]
    assert [e["subjects"][0]["why"] for e in memory.log(ref=old, actor="scout")] == ["Speed", "Scale"]
    assert trail(memory, old, since=f"tx:{refused['tx']}", until=f"tx:{rejection['tx']}") == whole[2:3]
    assert trail(memory, new)[0] == ("scout", "added", "a challenge: Redis")
    for challenge, outcome in ((refused, "rejected"), (taken, "promoted")):
        assert {memory.why(challenge[name])["outcome"] for name in ("id", "iri")} == {outcome}
        with pytest.raises(NotFoundError, match=f"was {outcome}"):
            agent.why(challenge["id"])
    assert (memory.why(new)["state"], memory.why(new)["outcome"]) == ("forgotten", None)


def test_after_a_bulk_write_the_log_of_a_subject_tells_of_it_alone(memory):
    each = (
        '<urn:x:{0}> a cam:Decision ; cam:chose "C{0}" ; cam:provenance "declared" ; cam:declaredBy "ryu" .'
    )
    memory.write("\n".join(map(each.format, range(9))))
    [entry] = memory.log(ref="urn:x:7")
    assert ([s["text"] for s in entry["subjects"]], entry["more"], len(entry["added"])) == (["C7"], 0, 9)
    assert entry["added"][0] == entry["subjects"][0]["id"]
    assert memory.log(limit=1)[0]["more"] == 4


def test_forgetting_a_record_ends_the_challenges_that_quote_it(memory, agent):
    record = memory.decisions.decide("Codename Bluebird", **DECLARED)
    challenge = agent.decisions.decide("Codename Bluebird", why="Catchy", **BY_ANA)
    agent.decisions.decide("Robin", over="codename bluebird", supersedes=record["iri"], **BY_ANA)
    agent.decisions.decide("No codenames", supersedes=record["iri"], **BY_ANA)

    def is_readable():
        rows = agent.query("SELECT ?o { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }").as_json()
        return "luebird" in json.dumps([rows, agent.search("Bluebird"), agent._awaiting()])

    assert is_readable()
    memory.forget(record["iri"])
    assert not is_readable()
    for ref in (challenge["id"], challenge["iri"]):
        with pytest.raises(NotFoundError, match="forgotten"):
            agent.why(ref)
    assert [each["text"] for each in memory.review()] == ["No codenames"]
    memory.undo()
    assert [each["stale"] for each in memory.review()] == [False] * 3


def test_a_decision_that_became_an_adr_is_filed_and_undo_tells_of_its_file(memory, cli):
    memory.decisions.decide("Retry jobs three times", as_adr=True, provenance="declared")
    assert "filed  Retry jobs three times" in cli("log", "--limit", 1).out
    assert "Delete the ADR's file" in cli("undo").out
