import json
import subprocess
from pathlib import Path

import pytest
import rememberkit

from camayoc import Memory, NotFoundError, UnreadableError, generate_keypair

SAID = {"provenance": "declared"}


def git(folder, *arguments):
    return subprocess.run(
        ["git", "-C", folder, *arguments], check=True, capture_output=True, text=True
    ).stdout


def trust(memory, *lines):
    with (memory.path / "camayoc.toml").open("a") as settings:
        settings.write("".join(f"{line}\n" for line in lines))


def exchange(memory):
    """Commit, merge, sync and push, as a user would."""
    folder = memory.path.parent
    for step in ("before", "after"):
        synced = memory.packs.sync()
        git(folder, "add", "-A")
        git(folder, "commit", "-qm", "Sync", "--allow-empty")
        if step == "before":
            git(folder, "pull", "-q", "--no-rebase", "--no-edit")
    git(folder, "push", "-q")
    return synced


def in_force(memory):
    return sorted((found["chose"], found["why"] or "") for found in memory.decisions.list())


@pytest.fixture
def team(tmp_path, person):
    git(tmp_path, "init", "-q", "--bare", "origin")
    members = []
    for name in ("ann", "bob", "cat"):
        git(tmp_path, "clone", "-q", "origin", name)
        members.append(member := person(name))
        trust(member, member.key()["line"])
        git(tmp_path / name, "add", "-A")
        git(tmp_path / name, "commit", "-qm", "Join")
        git(tmp_path / name, "push", "-q", "-u", "origin", "HEAD")
    return members


def test_rival_corrections_surface_in_review_and_the_authors_ruling_settles_them(team):
    ann, bob, cat = team
    ann.decisions.decide("Redis", **SAID)
    for member in team:
        exchange(member)
    bob.decisions.decide("Redis", why="bob", **SAID)
    cat.decisions.decide("Redis", why="cat", **SAID)
    for member in (bob, cat, ann, bob):
        exchange(member)
    assert [len(member.review()) for member in team] == [2, 2, 2]
    assert [in_force(member)[0][1] for member in team] == ["", "bob", "cat"]
    for member in (ann, cat):
        [bobs] = [item for item in member.review() if "bob" in member.why(item["iri"])["triples"]]
        member.promote(bobs["iri"], reason="Agreed")
    for member in team * 2:
        exchange(member)
    assert [(in_force(member), member.review()) for member in team] == [([("Redis", "bob")], [])] * 3


def deliver(sender, receiver, change=lambda text: text):
    file = Path(sender.packs.sync()["file"])
    (receiver.path / "shared").mkdir(exist_ok=True)
    (receiver.path / "shared" / file.name).write_bytes(change(file.read_text()).encode())
    return receiver.packs.sync()


def test_an_unlisted_key_is_reported_and_keys_rotate_and_are_revoked(memory, person):
    bob = person("bob")
    iri = memory.decisions.decide("one", **SAID)["iri"]
    [unlisted] = deliver(memory, bob)["unlisted"]
    assert in_force(bob) == []
    trust(bob, unlisted["line"], 'name = "ryu"')
    assert deliver(memory, bob)["recorded"] == 1
    trust(bob, memory.key(rotate=True)["line"], 'name = "ryu"')
    with Memory() as rotated:
        rotated.forget(iri)
        assert (deliver(rotated, bob)["ended"], bob.review()) == (1, [])
        trust(bob, "revoked = true")
        rotated.decisions.decide("two", **SAID)
        assert "revoked" in deliver(rotated, bob)["skipped"][0]["reason"]
    assert in_force(bob) == []


def test_a_file_survives_git_and_editors_but_not_tampering(memory, person):
    bob = person("bob")
    trust(bob, memory.key()["line"])
    memory.decisions.decide("one \u2028 line", **SAID)
    memory.decisions.decide("two", **SAID)
    earlier = Path(memory.packs.sync()["file"]).read_text()
    for spoil in (
        lambda text: text.partition("\n")[2],
        lambda text: text.replace("two", "ten"),
        lambda _: "<<<<",
    ):
        assert (len(deliver(memory, bob, spoil)["skipped"]), in_force(bob)) == (1, [])
    memory.undo()
    merged = deliver(memory, bob, lambda text: "\ufeff" + (text + "\n" + earlier).replace("\n", "\r\n"))
    assert (merged["skipped"], in_force(bob)) == ([], [("one \u2028 line", "")])
    assert "rollback" in deliver(memory, bob, lambda _: earlier)["skipped"][0]["reason"]


def test_purge_takes_the_text_out_of_ones_own_file_and_withdraws_it(memory, person):
    bob = person("bob")
    trust(bob, memory.key()["line"])
    iri = memory.decisions.decide("xyzzyplugh", **SAID)["iri"]
    deliver(memory, bob)
    assert memory.purge(iri)["unreached"] == []
    assert (deliver(memory, bob)["ended"], in_force(bob)) == (1, [])


@pytest.fixture
def pair(person):
    """Two stores with one shared folder, the second of which trusts the first."""
    ann, bob = person("ann"), person("bob")
    (ann.path / "shared").mkdir()
    (bob.path / "shared").symlink_to(ann.path / "shared")
    trust(bob, ann.key()["line"])
    return ann, bob


def test_no_record_makes_its_writers_file_unreadable(pair):
    ann, bob = pair
    key, public_key = generate_keypair()
    plain = rememberkit.Memory(key, agent="a").remember("cargo", kind="manifest", consent="public")
    ann.packs.receive([plain], trusted_keys=public_key)
    ann.notes.remember(json.loads("[" * 64 + "]" * 64), consent="public", **SAID)
    ann.packs.sync()
    synced = bob.packs.sync()
    assert (synced["recorded"], synced["skipped"]) == (2, [])


def test_a_sync_is_undone_only_by_its_number(pair):
    ann, bob = pair
    ann.decisions.decide("Redis", **SAID)
    ann.packs.sync()
    tx = bob.packs.sync()["tx"]
    with pytest.raises(NotFoundError):
        bob.undo()
    bob.undo(tx)
    bob.packs.sync()
    assert in_force(bob) == []


@pytest.mark.parametrize("line", ["Revoked = true", "revoke = true"])
def test_a_misspelt_revocation_does_not_leave_the_key_trusted(pair, line):
    trust(pair[1], line)
    with pytest.raises(UnreadableError, match="revoked"):
        pair[1].packs.sync()


def test_purge_names_a_teammates_file_however_short_the_text_and_however_often_it_is_run(pair):
    ann, bob = pair
    note = ann.notes.remember("4821", consent="shareable", **SAID)
    file = Path(ann.packs.sync()["file"])
    bob.packs.sync()
    copy = bob.path / file.name
    file.rename(copy)
    for _ in range(2):
        assert [str(copy) in place for place in bob.purge(note["iri"])["unreached"]] == [True]
