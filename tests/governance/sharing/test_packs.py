import json

import pytest
import rememberkit

from camayoc import ForbiddenError, RefusedError, generate_keypair
from camayoc._model.record import Draft, Record, Tag, Writer
from camayoc._model.signing import Signer
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import CAM, DECISION

SAID = {"provenance": "declared"}


@pytest.fixture
def ann(person):
    return person("ann")


@pytest.fixture
def bob(person):
    return person("bob")


def send(sender, receiver, *also, pack=None):
    keys = [each.public_key for each in (sender, *also)]
    received = receiver.packs.receive(pack or sender.packs.share(), trusted_keys=keys)
    assert receiver.audit()["problems"] == []
    return received


def in_force(memory):
    return sorted((found["chose"], found["why"]) for found in memory.decisions.list())


def test_rememberkit_verifies_our_packs_and_sees_the_same_live_records(ann):
    notes = [ann.notes.remember(number, consent="shareable", **SAID) for number in range(3)]
    before = ann.packs.share()
    ann.notes.remember("corrected", supersedes=notes[0]["id"], **SAID)
    ann.forget(notes[1]["id"])
    after = ann.packs.share()
    assert rememberkit.verify_pack(after, trusted_keys=[ann.public_key])["valid"]
    for records in (after["records"], before["records"] + after["records"]):
        live = {record["content"]["value"] for record in rememberkit.Memory.open(records).recall()}
        assert live == {note["content"] for note in ann.notes.list()} == {2, "corrected"}


def test_a_plain_pack_is_wrapped_in_leads_and_only_its_own_key_ends_them(bob):
    (key, public), (other, other_public) = rememberkit.generate_keypair(), rememberkit.generate_keypair()
    theirs = rememberkit.Memory(key, agent="agent-7", subject="user-1")
    first = theirs.remember({"seat": "aisle"}, kind="preference", scope="travel", consent="shareable")
    assert bob.packs.receive(theirs.share(), trusted_keys=public)["warnings"]
    [note] = bob.notes.list(scope="travel", subject="user-1")
    assert (note["content"], note["provenance"], note["wraps"]) == ({"seat": "aisle"}, "inferred", first)
    impostor = rememberkit.Memory(other, agent="agent-7")
    assert bob.packs.receive(impostor.forget(first["id"]), trusted_keys=other_public)["ended"] == 0
    theirs.remember({"seat": "window"}, consent="shareable", supersedes=first["id"])
    for _ in range(2):
        bob.packs.receive(theirs.to_json(), trusted_keys=public)
        assert [note["content"] for note in bob.notes.list()] == [{"seat": "window"}]


def test_nothing_private_or_reserved_leaves_by_any_filter(memory, agent, project):
    private = memory.notes.remember("PRIVATE note", **SAID)
    memory.notes.remember("now shared", supersedes=private["id"], consent="public", **SAID)
    memory.notes.remember("PRIVATE too", scope="s", **SAID)
    memory.forget(memory.decisions.decide("PRIVATE once forgotten", **SAID)["iri"])
    kept = memory.decisions.decide("kept", **SAID)
    agent.decisions.decide("PRIVATE challenge", supersedes=kept["iri"], provenance="inferred")
    for filters in ({}, {"min_consent": "private"}, {"scope": "s", "min_consent": "private"}):
        text = json.dumps(memory.packs.share(**filters))
        assert not any(word in text for word in ("PRIVATE", '"private"', "ShapeSet"))
    assert [record["kind"] for record in memory.packs.share(min_consent="public")["records"]] == ["fact"]
    with pytest.raises(ForbiddenError):
        agent.packs.share()


def test_a_withdrawn_record_stays_withdrawn_in_either_order(ann, bob, person):
    """https://github.com/gastownhall/beads/issues/693"""
    iri = ann.decisions.decide("one", **SAID)["iri"]
    old = ann.packs.share()
    ann.forget(iri)
    assert (send(ann, bob, pack=old)["recorded"], send(ann, bob)["ended"]) == (1, 1)
    late = person("late")
    send(ann, late)
    with pytest.raises(RefusedError, match="rollback"):
        send(ann, late, pack=old)
    for receiver in (bob, late):
        assert send(ann, receiver, pack=old["records"])["recorded"] == 0
        assert in_force(receiver) == []


def test_a_record_is_passed_on_under_its_signature_and_its_deliverer_may_withdraw_it(ann, bob, person):
    write, cat = ann.decisions.decide("one", **SAID), person("cat")
    send(ann, bob)
    with pytest.raises(RefusedError, match="trusted-issuer"):
        send(bob, cat)
    send(bob, cat, ann)
    assert (cat.why(write["id"])["signer"], send(bob, cat, ann)["tx"]) == (ann.public_key, None)
    bob.forget(write["iri"])
    assert send(bob, cat)["ended"] == 1
    assert (send(bob, ann)["challenges"], in_force(ann)) == (1, [("one", None)])
    ann.promote(ann.review()[0]["iri"], reason="Agreed")
    assert in_force(ann) == []


@pytest.mark.parametrize("overrule", [False, True])
def test_anothers_collision_is_a_challenge_that_is_ruled_on_once(ann, bob, overrule):
    iri = ann.decisions.decide("one", **SAID)["iri"]
    send(ann, bob)
    bob.decisions.decide("unrelated", **SAID)
    bob.decisions.decide(
        *(["two"] if overrule else ["one"]), why="bob", supersedes=iri if overrule else None, **SAID
    )
    assert [send(bob, ann, ann)["challenges"] for _ in range(2)] == [1, 1]
    assert in_force(ann) == [("one", None), ("unrelated", None)]
    ann.reject(ann.review()[0]["iri"], reason="No")
    assert (send(bob, ann, ann)["challenges"], ann.review()) == (0, [])
    ann.undo()
    ann.promote(ann.review()[0]["iri"], reason="After all")
    assert (in_force(ann), ann.audit()["ok"]) == (in_force(bob), True)
    assert send(ann, bob, bob)["challenges"] == 0


def test_what_was_forgotten_here_is_not_revived(ann, bob):
    iri = ann.decisions.decide("one", **SAID)["iri"]
    send(ann, bob)
    bob.forget(iri)
    ann.decisions.decide("one", why="Corrected", **SAID)
    assert (len(send(ann, bob)["skipped"]), in_force(bob)) == (1, [])


def test_a_fact_arrives_ungrounded_with_its_grounds_as_hints(ann, bob):
    (ann.path.parent / "owner.txt").write_text("ryu")
    ann.facts.add("release.owner", "ryu", **SAID)
    assert ann.facts.ground("release.owner", source="owner.txt", predicate="equals")["usable"]
    send(ann, bob)
    fact = bob.facts.recall("release.owner")
    assert (fact["groundedness"]["state"], fact["grounds"], fact["source_hint"]) == (
        "ungrounded",
        [],
        "owner.txt (equals)",
    )


CHOSE = {CAM + "chose": Literal("x")}
FORGERIES = {
    "untagged": Draft.of("urn:example:d", DECISION, Tag(None), CHOSE),
    "a ground": Draft.of("urn:example:d", CAM + "Ground", Tag("declared", by="ryu"), {}),
    "a tombstone's class": Draft.of(
        "urn:example:d", DECISION, Tag("inferred"), {CAM + "boundTo": "urn:example:x", **CHOSE}
    ),
    "two subjects": Draft(
        "urn:example:d", [("urn:example:d", "urn:p", "urn:o"), ("urn:example:e", "urn:p", "urn:o")]
    ),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_true_signature_does_not_get_a_bad_record_past_the_gate(bob, name):
    key, public = generate_keypair()
    drafts = (Draft.of("urn:example:fine", DECISION, Tag("inferred"), CHOSE), FORGERIES[name])
    sealed = {"signer": Signer(key), "writer": Writer("ryu", "owner"), "agent": "s", "previous": None}
    members = {"scope": None, "consent": "public", "kind": "decision", "subject": None}
    pack = [
        Record.sign(d.with_members(**members), time="2026-01-01T00:00:00Z", **sealed).as_envelope()
        for d in drafts
    ]
    with pytest.raises(RefusedError):
        bob.packs.receive(pack, trusted_keys=public)
    assert bob.status()["records"] == 0
    assert bob.packs.receive(pack[:1], trusted_keys=public)["recorded"] == 1


def test_a_record_that_its_signer_took_back_to_a_lead_holds_up_nothing_else(ann, bob):
    lead = ann.decisions.decide("Redis", provenance="inferred")
    promoted = ann.promote(lead["iri"], reason="Checked")
    send(ann, bob)
    ann.undo(promoted["tx"])
    ann.decisions.decide("Kafka", **SAID)
    assert send(ann, bob)["challenges"] == 0
    assert in_force(bob) == in_force(ann) == [("Kafka", None)]
    assert [(each["iri"], each["kind"]) for each in bob.review()] == [(lead["iri"], "lead")]


def test_the_deepest_note_travels(ann, memory, cli):
    deepest = json.loads("[" * 64 + "]" * 64)
    ann.notes.remember(deepest, consent="public", **SAID)
    pack = json.dumps(ann.packs.share())
    for verb in ("verify", "import"):
        assert cli("pack", verb, "-", "--trust", ann.public_key, input=pack).status == 0
    assert [note["content"] for note in memory.notes.list()] == [deepest]


def test_purging_one_record_does_not_change_who_may_withdraw_another_of_its_pack(ann, bob, person):
    cat = person("cat")
    secret, other = (cat.decisions.decide(choice, **SAID)["iri"] for choice in ("A secret plan", "Use tabs"))
    send(cat, ann)
    send(ann, bob, cat)
    bob.purge(secret)
    ann.forget(other)
    assert send(ann, bob, cat)["challenges"] == 0
    assert in_force(bob) == []


def test_a_teammates_agent_supersedes_once_it_is_promoted_and_is_then_the_owners(ann, bob):
    first = ann.decisions.decide("Use tabs", **SAID)["iri"]
    link = f"""<urn:example:b> a cam:Decision ; cam:chose "Use spaces" ; cam:supersedes <{first}> ;
        cam:provenance "declared" ; cam:declaredBy "bob" ."""
    bob._acting_as("scout", "agent").write(
        link + f'<{first}> a cam:Note ; cam:content "x" ; cam:provenance "inferred" .'
    )
    bob.forget(first)
    assert send(bob, ann)["challenges"] == 1
    ann.promote(ann.review()[0]["iri"], reason="Agreed")
    assert in_force(ann) == [("Use spaces", None)]
    assert ann._acting_as("scout", "agent").write(link.replace("spaces", "both"))["status"] == "challenge"
