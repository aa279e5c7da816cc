"""The merge alone, on any versions and stances, even those that no store would write."""

from random import Random

from camayoc._model.authority import Rank
from camayoc._model.merge import Merge, Owners, Version
from camayoc._model.stances import ENDINGS, Stance, Trust

PEOPLE = {b"ann": "ann", b"ann2": "ann", b"bob": "bob", b"cat": "cat", b"max": "max"}
TRUST = Trust(PEOPLE, maintainers={b"max"})
SUBJECTS = ("urn:a", "urn:b", "urn:c")
VERBS = (*ENDINGS, "keeps", "overrules", "overrules", "retracts", "accepts")
OWNERS = Rank(trusted=True, owner=True)


def history(chance, signers=(*PEOPLE,), verbs=VERBS):
    versions = []
    for number in range(chance.randint(1, 7)):
        iri, signer = chance.choice(SUBJECTS), chance.choice(signers)
        rank = Rank(chance.random() < 0.8, chance.random() < 0.7)
        older = tuple(each for each in SUBJECTS if each < iri and rank.trusted and chance.random() < 0.3)
        gist = f"{iri} {older} {chance.randint(1, 3)}".encode()
        versions.append(
            Version(f"{signer.decode()}{number}", iri, signer, signer.decode(), rank, gist, older)
        )
    ids = [each.id for each in versions]
    return versions, stances(chance, ids, signers, verbs)


def stances(chance, ids, signers, verbs=VERBS):
    return [
        Stance(
            *(chance.choice(each) for each in (signers, verbs, ids, [None, *ids])),
            owner=chance.random() < 0.8,
            turn=chance.randint(1, 2),
        )
        for _ in range(chance.randint(0, 8))
    ]


def for_many_seeds(check):
    def test():
        for seed in range(500):
            check(Random(seed))

    return test


@for_many_seeds
def test_order_and_repetition_change_nothing(chance):
    said = history(chance)
    again = [chance.sample(each * 2, 2 * len(each)) for each in said]
    for owners in (None, Owners(["ann"], "ann")):
        assert Merge(*again, TRUST).outcome(owners) == Merge(*said, TRUST).outcome(owners)


@for_many_seeds
def test_an_unlisted_key_changes_nothing(chance):
    versions, said = history(chance)
    theirs, _ = history(chance, [b"eve"])
    more = stances(chance, [each.id for each in versions + theirs], [b"eve"])
    assert Merge(versions + theirs, said + more, TRUST).outcome() == Merge(versions, said, TRUST).outcome()


@for_many_seeds
def test_only_its_author_or_a_maintainer_ends_what_a_person_declared(chance):
    versions, said = history(chance)
    heads = Merge(versions, said, TRUST).heads
    for ended in (each for each in versions if each.rank == OWNERS and each.id not in heads):
        by = {PEOPLE[s.signer] for s in said if s.target == ended.id and s.verb in ENDINGS and s.owner}
        assert by & {PEOPLE[ended.signer], "max"}


@for_many_seeds
def test_rulings_between_the_values_of_a_fact_always_leave_one(chance):
    keys = chance.sample([*PEOPLE], chance.randint(2, 4))
    versions = [
        Version(key.decode(), "urn:a", key, "", OWNERS, chance.choice([key, b"same"])) for key in keys
    ]
    said = stances(chance, [each.id for each in versions], [*PEOPLE], ["overrules"])
    assert Merge(versions, [each for each in said if each.instead], TRUST).outcome().live["urn:a"]


@for_many_seeds
def test_a_version_that_nobody_ended_or_overruled_is_live_or_in_review(chance):
    versions, said = history(chance)
    merge = Merge([each._replace(supersedes=()) for each in versions], said, TRUST)
    outcome = merge.outcome()
    sides = [*outcome.live.values(), *(each.side for each in outcome.challenges)]
    assert sorted(each.id for side in sides for each in side) == sorted(merge.heads.keys() - merge.overruled)
