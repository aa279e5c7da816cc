import random

import pytest

from camayoc import Memory, NotFoundError, RefusedError, UsageError


def put(memory, name, choice, tag="declared", **envelope):
    said = f'cam:provenance "{tag}" ; cam:declaredBy "ryu"'
    return memory.write(f'<urn:example:{name}> a cam:Decision ; cam:chose "{choice}" ; {said} .', **envelope)


def state(memory, as_of=None):
    return {d["iri"]: (d["chose"], d["provenance"]) for d in memory.decisions.list(all=True, as_of=as_of)}


def test_what_is_forgotten_leaves_every_live_view_and_stays_in_history(memory):
    """https://github.com/mem0ai/mem0/issues/3245"""
    tx = put(memory, "a", "Redis")["tx"]
    with Memory() as running:
        assert running.search("Redis")["total"] == 1
        assert running.query('ASK { ?d cam:chose "Redis" }').as_json()["boolean"]
        memory.forget("urn:example:a", reason="Gone")
        assert running.search("Redis")["total"] == 0
        assert not running.query("ASK { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }").as_json()["boolean"]
    assert (state(memory), len(state(memory, f"tx:{tx}"))) == ({}, 1)
    assert memory.why("urn:example:a")["state"] == "forgotten"
    with pytest.raises(NotFoundError):
        memory.forget("urn:example:a")


def test_the_core_shapes_cannot_be_forgotten_purged_or_undone(memory):
    core = "urn:camayoc:shapes:camayoc-core"
    for attempt in (lambda: memory.forget(core), lambda: memory.purge(core), lambda: memory.undo("tx:1")):
        with pytest.raises(RefusedError):
            attempt()


@pytest.mark.parametrize("seed", range(5))
def test_undoing_again_and_again_passes_back_through_every_state(memory, seed):
    chance, states = random.Random(seed), [{}]
    for step in range(25):
        name = chance.choice("abc")
        now = states[-1].get(f"urn:example:{name}")
        if now and chance.random() < 0.3:
            memory.forget(f"urn:example:{name}")
        elif now and now[1] == "inferred" and chance.random() < 0.5:
            memory.promote(f"urn:example:{name}", reason="Checked")
        else:
            put(memory, name, step, "declared" if now else chance.choice(["declared", "inferred"]))
        states.append(state(memory))
    assert [state(memory, f"tx:{tx}") for tx in range(1, 27)] == states
    for expected in reversed(states[:-1]):
        memory.undo()
        assert state(memory) == expected
    with pytest.raises(NotFoundError):
        memory.undo()
    assert memory.audit()["ok"]


def test_undo_restores_the_envelope_and_can_itself_be_undone(memory):
    put(memory, "a", "one")
    put(memory, "a", "one", scope="db", consent="public")
    undone = memory.undo()
    assert [memory.why("urn:example:a")[member] for member in ("scope", "consent")] == [None, "shareable"]
    memory.undo(undone["tx"])
    assert memory.why("urn:example:a")["scope"] == "db"
    assert memory.undo()["undone"] == 3


def test_undo_takes_ones_own_change_and_not_one_that_was_built_on(memory, agent):
    put(memory, "mine", "one")
    first = put(agent, "theirs", "one")["tx"]
    put(agent, "theirs", "two")
    assert memory.undo()["forgotten"] == ["urn:example:mine"]
    with pytest.raises(RefusedError, match="changed since"):
        memory.undo(f"tx:{first}")
    with pytest.raises(UsageError):
        memory.undo("yesterday")


def test_the_log_filters_by_time_actor_and_subject(memory, agent):
    put(memory, "a", "one")
    put(agent, "b", "two")
    memory.forget("urn:example:a", reason="Gone")

    def numbers(**filters):
        return [entry["tx"] for entry in memory.log(**filters)]

    assert (numbers(), numbers(since="tx:2"), numbers(limit=1)) == ([4, 3, 2, 1], [4, 3], [4])
    assert (numbers(actor="scout"), numbers(ref="urn:example:a")) == ([3], [4, 2])
    forgetting, _, adding, _ = memory.log()
    assert (forgetting["ended"], forgetting["reason"]) == (adding["added"], "Gone")
    [told] = forgetting["subjects"]
    assert (told["iri"], told["text"], told["change"]) == ("urn:example:a", "one", "forgotten")


def test_undo_takes_the_latest_change_whatever_git_calls_the_user(memory, project):
    memory.decisions.decide("First", provenance="declared")
    (project.parent / "home" / ".gitconfig").write_text("[user]\nname = Ryu at work\n")
    with Memory() as renamed:
        renamed.decisions.decide("Second", provenance="declared")
    memory.undo()
    assert [each["chose"] for each in memory.decisions.list()] == ["First"]


def test_a_doubt_cannot_be_undone_once_its_value_has_changed(memory, project):
    (project / "port.txt").write_text("8080")
    memory.facts.add("api.port", "8080", provenance="declared")
    memory.facts.ground("api.port", source="port.txt", predicate="equals")
    memory.facts.doubt("api.port", reason="It may have moved")
    doubted = memory.status()["tx"]
    memory.facts.add("api.port", "1234", provenance="declared")
    with pytest.raises(RefusedError, match="changed since"):
        memory.undo(doubted)
    memory.undo()
    memory.undo(doubted)
    assert memory.facts.recall("api.port")["usable"]
