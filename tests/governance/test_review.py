import pytest

from camayoc import ForbiddenError, NotFoundError, RefusedError, UsageError
from camayoc._model.vocabulary import record_iri


def in_force(memory):
    return sorted(found["chose"] for found in memory.decisions.list())


@pytest.fixture
def queue(memory):
    memory.decisions.decide("Tabs in makefiles", provenance="declared")
    return memory.decisions.decide("PostgreSQL for the job queue", provenance="declared")


def test_each_lead_and_challenge_is_shown_beside_its_trusted_record(memory, agent, queue):
    agent.decisions.decide("The job queue is polled", provenance="inferred")
    agent.decisions.decide("Icons are blue", provenance="inferred")
    agent.decisions.decide("Redis", supersedes=queue["iri"], provenance="inferred")
    challenge, near, far = memory.review()
    assert (challenge["kind"], challenge["text"], challenge["writer"]) == ("challenge", "Redis", "scout")
    assert [found["iri"] for found in challenge["contests"]] == [queue["iri"]]
    assert (near["kind"], near["resembles"]["iri"], far["resembles"]) == ("lead", queue["iri"], None)


@pytest.mark.parametrize("lead", ["Retry the queue", "Retry with jitter and a cap"])
def test_a_record_is_found_behind_many_that_share_a_common_word(memory, agent, lead):
    other = (
        "<urn:x:{0}> a cam:Note ; cam:content '{1} {0}' ; cam:provenance 'declared' ; cam:declaredBy 'a' ."
    )
    memory.write("\n".join(other.format(n, ("Retry", "Queue")[n % 2]) for n in range(240)))
    near = memory.decisions.decide("Retry the queue with jitter", provenance="declared")
    agent.decisions.decide(lead, provenance="inferred")
    assert memory.review()[0]["resembles"]["iri"] == near["iri"]


def test_a_promoted_lead_is_the_same_triples_declared_by_the_promoter(memory, agent):
    lead = agent.decisions.decide("Redis", why="Fast", by="the cat", provenance="inferred", scope="db")
    promoted = memory.promote(lead["id"][:8], lead["iri"], reason="Checked")
    told = memory.why(lead["iri"])
    assert (told["id"], told["by"], told["reason"], told["scope"]) == (promoted["id"], "ryu", "Checked", "db")
    assert told["properties"] == {
        **told["history"][1]["properties"],
        "cam:provenance": ["declared"],
        "cam:declaredBy": ["ryu"],
        "prov:wasDerivedFrom": [record_iri(lead["id"])],
    }
    assert (in_force(memory), memory.review()) == (["Redis"], [])


def test_promoting_a_challenge_carries_it_out_unless_its_target_changed(memory, agent, queue):
    stale = agent.decisions.decide("Kafka", supersedes=queue["iri"], provenance="inferred")
    memory.decisions.decide("PostgreSQL for the job queue", why="One service", provenance="declared")
    fresh = agent.decisions.decide("Redis", supersedes=queue["iri"], provenance="observed", evidence="a.py")
    assert [item["stale"] for item in memory.review()] == [True, False]
    with pytest.raises(RefusedError, match="changed since"):
        memory.promote(fresh["iri"], stale["iri"], reason="Both")
    memory.promote(fresh["iri"], reason="True")
    memory.reject(stale["iri"], reason="No")
    assert (in_force(memory), memory.review()) == (["Redis", "Tabs in makefiles"], [])


def test_only_a_live_lead_is_ruled_on_and_only_with_a_reason(memory, agent, queue):
    lead = agent.decisions.decide("Redis", provenance="inferred")
    agent.decisions.decide("Redis", why="Swapped after it was read", provenance="inferred")
    for rule in (memory.promote, memory.reject):
        with pytest.raises(RefusedError, match="trusted already"):
            rule(queue["iri"], reason="Why not")
        with pytest.raises(UsageError):
            rule(lead["iri"], reason=" ")
        with pytest.raises(NotFoundError, match="has changed since you saw it"):
            rule(lead["id"], reason="The version that was read")


def test_an_agent_has_none_of_the_owners_powers(memory, agent, project):
    own = agent.decisions.decide("Redis", provenance="inferred")["iri"]
    (project / "team.ttl").write_text("<urn:example:Risk> a rdfs:Class .")
    before = memory.status()["tx"]
    for attempt in (
        lambda: agent.promote(own, reason="Mine"),
        lambda: agent.reject(own, reason="Mine"),
        lambda: agent.forget(own),
        lambda: agent.purge(own),
        lambda: agent.shapes.add("team.ttl"),
        lambda: agent.query("ASK {}", history=True),
        lambda: agent.backup("copy"),
        agent.undo,
        agent.log,
        agent.review,
    ):
        with pytest.raises(ForbiddenError):
            attempt()
    assert memory.status()["tx"] == before


def test_an_agent_cannot_alter_a_challenge_or_read_what_was_forgotten(memory, agent, queue):
    challenge = agent.decisions.decide("Redis", supersedes=queue["iri"], provenance="inferred")
    with pytest.raises(ForbiddenError):
        agent.write(f'<{challenge["iri"]}> a cam:Service ; cam:provenance "inferred" .')
    memory.forget(queue["iri"])
    for ref in (queue["iri"], queue["id"]):
        with pytest.raises(NotFoundError):
            agent.why(ref)
    assert "PostgreSQL" in str(memory.why(queue["iri"]))
