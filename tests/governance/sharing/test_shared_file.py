"""The files in `shared/`, as git, a reviewer, a crash and the first release meet them."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import rememberkit

from camayoc import Memory
from tests.governance.sharing.test_sync import SAID, git, in_force, trust

ROOT = Path(__file__).parents[3]
FIRST_RELEASE = "b8698e1"


def shared_text(memory):
    return "".join(file.read_text() for file in memory.path.glob("shared/*") if file.is_file())


def clone_of(memory, folder):
    """What git would bring."""
    shutil.copytree(memory.path, folder / ".camayoc", ignore=shutil.ignore_patterns("ledger.*", "index"))
    return folder


def test_one_more_decision_is_a_small_diff_that_says_what_was_decided(memory, project):
    git(project, "init", "-q")
    (project / "AGENTS.md").write_text("- Never commit generated files.\n")
    memory.decisions.import_rules("AGENTS.md")
    for number in range(30):
        memory.decisions.decide(f"choice {number}", **SAID)
    memory.packs.sync()
    assert "generated" not in shared_text(memory)
    git(project, "add", "-A")
    why = "We already run PostgreSQL, and one transaction can hold both the order and its job."
    memory.decisions.decide("PostgreSQL for the job queue", over="Redis", why=why, **SAID)
    memory.packs.sync()
    diff = git(project, "diff")
    assert len(diff.encode()) < 3000
    assert f"(declared by ryu): PostgreSQL for the job queue | Over: Redis | Why: {why}" in diff
    key = memory.key()["public_key"]
    lines = Path(memory.packs.sync()["file"]).read_text().split("\n")
    assert rememberkit.verify_pack([json.loads(line) for line in lines if line], trusted_keys=[key])["valid"]


def test_dropping_any_line_or_a_whole_entry_from_the_middle_shows(memory, person):
    bob = person("bob")
    trust(bob, memory.key()["line"])
    for choice in "abc":
        memory.decisions.decide(choice, **SAID)
    file = Path(memory.packs.sync()["file"])
    lines = [line for line in file.read_text().split("\n") if line]
    (bob.path / "shared").mkdir()
    for dropped in ([2], [3], [4], [6], [7], [4, 5]):
        kept = (line for number, line in enumerate(lines) if number not in dropped)
        (bob.path / "shared" / file.name).write_text("\n".join(kept))
        assert ("dropped" in bob.packs.sync()["skipped"][0]["reason"], in_force(bob)) == (True, [])


def test_a_restored_backup_reads_its_own_file_before_it_writes_it(memory, tmp_path):
    early = memory.decisions.decide("early", **SAID)["iri"]
    memory.backup(tmp_path / "backup.sqlite")
    memory.decisions.decide("later", **SAID)
    memory.forget(early)
    memory.packs.sync()
    folder = clone_of(memory, tmp_path / "new disk")
    with Memory.restore(tmp_path / "backup.sqlite", store=folder / ".camayoc") as restored:
        restored.decisions.decide("fresh", **SAID)
        assert restored.status()["sync"]["waiting"]
        assert restored.packs.sync()["skipped"] == []
        assert in_force(restored) == [("fresh", ""), ("later", "")]
        assert ["early" in shared_text(restored), "later" in shared_text(restored)] == [False, True]
        assert restored.audit()["ok"]


def test_a_worktree_syncs_the_files_that_it_pulls_and_commits(memory, project, person, tmp_path, monkeypatch):
    bob, tree = person("bob"), tmp_path / "tree"
    trust(memory, bob.key()["line"])
    secret = memory.decisions.decide("a secret plan", **SAID)["iri"]
    memory.packs.sync()
    git(project, "init", "-q")
    Memory.init().close()
    git(project, "add", "-A")
    git(project, "commit", "-qm", "Start")
    git(project, "worktree", "add", "-q", str(tree))
    bob.decisions.decide("pulled", **SAID)
    shutil.copy(bob.packs.sync()["file"], tree / ".camayoc/shared")
    monkeypatch.chdir(tree)
    with Memory() as there:
        assert there.status()["sync"]["waiting"]
        there.decisions.decide("on a branch", **SAID)
        there.packs.sync()
        assert ("pulled", "") in in_force(there)
        assert ("on a branch" in git(tree, "diff"), git(project, "diff")) == (True, "")
        assert [each.status()["sync"]["waiting"] for each in (memory, there)] == [False, False]
        there.purge(secret, reason="Leaked")
    assert not any("secret" in file.read_text() for file in tmp_path.glob("*/.camayoc/shared/*.jsonl"))


def test_a_killed_sync_leaves_nothing_for_git_and_loses_nothing(memory, project, tmp_path):
    git(project, "init", "-q")
    Memory.init().close()
    memory.decisions.decide("kept", **SAID)
    kill = (
        "import os, sys, camayoc\n"
        "sys.addaudithook(lambda event, to: event == 'os.rename' and '.jsonl' in str(to)"
        " and os.kill(os.getpid(), 9))\n"
        "camayoc.Memory().packs.sync()"
    )
    assert subprocess.run([sys.executable, "-c", kill]).returncode == -9
    assert "jsonl" not in git(project, "status", "--porcelain", "--untracked-files=all")
    file = Path(memory.packs.sync()["file"])
    assert ([*file.parent.glob("*jsonl*")], "kept" in file.read_text()) == ([file], True)


def test_what_a_revoked_key_wrote_here_is_signed_again(memory, person):
    memory.decisions.decide("one", **SAID)
    memory.packs.sync()
    trust(memory, memory.key()["line"], 'name = "ryu"', "revoked = true")
    trust(memory, memory.key(rotate=True)["line"], 'name = "ryu"')
    memory.packs.sync()
    bob = person("bob")
    shutil.copy(memory.path / "camayoc.toml", bob.path)
    shutil.copytree(memory.path / "shared", bob.path / "shared")
    assert (bob.packs.sync()["skipped"], in_force(bob), in_force(memory)) == (
        [],
        [("one", "")],
        [("one", "")],
    )


def test_bootstrap_loads_the_team_and_later_changes_wait_for_sync(memory, tmp_path, cli):
    memory.decisions.decide("one", **SAID)
    assert memory.key()["line"] in memory.packs.sync()["warnings"][0]["reason"]
    trust(memory, memory.key()["line"])
    folder = clone_of(memory, tmp_path / "bob")
    as_bob = {"cwd": folder, "env": {"CAMAYOC_KEY_FILE": str(tmp_path / "bob.key")}}
    said = cli("bootstrap", **as_bob)
    assert "team: loaded" in said.out and '[trust."' in said.out + said.err
    with Memory(folder) as bob:
        assert (in_force(bob), bob.status()["sync"]["waiting"]) == ([("one", "")], False)
        memory.decisions.decide("two", **SAID)
        shutil.copy(memory.packs.sync()["file"], bob.path / "shared")
        assert "camayoc sync" in bob.status()["message"]
        for hook in ("session-start", "prompt"):
            assert "camayoc sync" in cli("hook", hook, input='{"prompt": "Tidy the parser"}', **as_bob).out
        assert len(in_force(bob)) == 1


@pytest.fixture
def first_release(tmp_path):
    """Run the command as it was first released."""
    archive = tmp_path / "release.tar"
    paths = ("camayoc", "ontology", "shapes")
    if subprocess.run(["git", "-C", ROOT, "archive", "-o", archive, FIRST_RELEASE, *paths]).returncode:
        pytest.skip("This clone lacks the first release")
    with tarfile.open(archive) as files:
        files.extractall(tmp_path / "release", filter="data")

    def run(*arguments):
        env = {"PYTHONPATH": str(tmp_path / "release"), "CAMAYOC_KEY_FILE": str(tmp_path / "old.key")}
        command = [sys.executable, "-m", "camayoc", *arguments, "--json"]
        done = subprocess.run(
            command, cwd=tmp_path / "old", env=os.environ | env, capture_output=True, check=True
        )
        return json.loads(done.stdout)

    (tmp_path / "old").mkdir()
    return run


def test_a_teammate_on_the_first_release_loses_nothing_and_is_told_to_upgrade(
    memory, first_release, tmp_path, monkeypatch
):
    old = tmp_path / "old/.camayoc"
    assert "sync" not in first_release("init")
    trust(memory, memory.key()["line"], first_release("key")["line"])
    shutil.copy(memory.path / "camayoc.toml", old)
    (memory.path / "shared").mkdir()
    (old / "shared").symlink_to(memory.path / "shared")
    memory.decisions.decide("new", **SAID)
    memory.packs.sync()
    for value in ("1", "2"):
        first_release("add", "db.port", value, "--provenance", "declared")
        assert "Upgrade" in first_release("sync")["skipped"][0]["reason"]
        assert "must upgrade" in memory.packs.sync()["warnings"][0]["reason"]
        assert (str(memory.facts.recall("db.port")["value"]), memory.review()) == (value, [])
    with monkeypatch.context() as patch:
        patch.setenv("CAMAYOC_KEY_FILE", str(tmp_path / "old.key"))
        with Memory(old) as upgraded:
            state = upgraded.packs.sync()["state"]
            assert (in_force(upgraded), upgraded.audit()["ok"]) == ([("new", "")], True)
    synced = memory.packs.sync()
    assert (synced["state"], synced["tx"], synced["warnings"]) == (state, None, [])
