"""Two people on one PostgreSQL ledger, each with a checkout, and a teammate with a ledger of their own."""

import shutil

import pytest

from tests.governance.sharing.test_disputes import SAID, port
from tests.governance.sharing.test_sync import trust


@pytest.fixture
def team(person, postgres, monkeypatch):
    cat = person("cat")
    monkeypatch.setenv("CAMAYOC_LEDGER", postgres.emptied_database())
    people = person("ann"), person("bob"), cat
    for memory in people:
        trust(memory, *(each.key()["line"] for each in people))
    ann, bob, _ = people
    ann.facts.add("db.port", "ann", **SAID)
    cat.facts.add("db.port", "cat", **SAID)
    for memory in people * 2:
        share(memory, *people)
    return ann, bob, cat


def share(writer, *readers):
    synced = writer.packs.sync()
    for reader in readers if synced["shared"] else ():
        if reader is not writer:
            (reader.path / "shared").mkdir(exist_ok=True)
            shutil.copy(synced["file"], reader.path / "shared")


def settled(*people):
    """What they answer, once it is plain that no sync of theirs changes anything."""
    assert [each.packs.sync()["tx"] for each in people * 2] == [None] * 2 * len(people)
    return port(people[0]), [row["text"] for row in people[0].review()]


def test_neither_undoes_the_others_sync(team):
    ann, bob, cat = team
    assert settled(ann, bob) == ("ann", ["db.port: cat"])
    cat.facts.add("db.host", "cat", **SAID)
    share(cat, ann, bob)
    ann.packs.sync()
    # Written over a teammate's, so it is a private ruling whichever id is lower.
    ann.facts.add("db.host", "ann", **SAID)
    share(ann, bob, cat)
    assert settled(bob, ann)[0] == "ann"
    assert bob.facts.recall("db.host")["value"] == "ann"


def test_a_ruling_holds_for_the_one_who_has_not_pulled_it(team):
    ann, bob, cat = team
    cat.reject(cat.review()[0]["iri"], reason="Mine is right")
    share(cat, ann)
    ann.packs.sync()
    assert settled(bob, ann) == ("cat", [])
