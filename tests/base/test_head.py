"""HEAD, read from git's files, is what git says it is."""

import os
import random
import subprocess

import pytest

from camayoc._base import git, processes
from camayoc._base.head import Head

HASH = "c0ffee00" * 5


def run(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True).stdout.strip()


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
def test_it_follows_git_through_any_moves_and_starts_no_process(project, tmp_path, monkeypatch, hashing):
    monkeypatch.setattr(processes, "run", lambda *_, **__: pytest.fail("a process was started"))
    linked, rng = tmp_path / "linked", random.Random(hashing)
    (project / "deep").mkdir()
    heads = {project: Head(project / "deep"), linked: Head(linked)}
    assert heads[project].commit() is None
    run(project, "init", f"--object-format={hashing}")
    assert heads[project].commit() is None
    run(project, "commit", "--allow-empty", "-m", "First")
    run(project, "worktree", "add", str(linked))
    seen = set()
    for step in range(16):
        commit = ("commit", "--allow-empty", "-m", f"Step {step}")
        moves = [commit, commit, ("pack-refs", "--all"), ("switch", "--detach"), ("reset", "HEAD~")]
        moves += [("switch", "-c", f"a/é{step}"), ("switch", "--orphan", f"new{step}")]
        for folder, head in heads.items():
            run(folder, *rng.choice(moves))
            assert head.commit() == (run(folder, "rev-parse", "--verify", "--quiet", "HEAD") or None)
            seen.add(head.commit())
    assert len(seen) > 4


def test_a_repository_made_inside_another_takes_over(project):
    (inner := project / "inner").mkdir()
    head = Head(inner)
    for folder in (project, inner):
        run(folder, "init")
        run(folder, "commit", "--allow-empty", "-m", folder.name)
        assert head.commit() == run(folder, "rev-parse", "HEAD")


def write(text):
    return lambda file: file.write_bytes(text.encode("latin-1"))


def link(target):
    return lambda file: file.symlink_to(target)


ON_MAIN = {"HEAD": write("ref: refs/heads/main\n")}
MAIN = "refs/heads/main"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"HEAD": write(f"{HASH.upper()}\r\n")}, HASH),
        ({"HEAD": link(MAIN), MAIN: write(HASH)}, HASH),
        ({**ON_MAIN, MAIN: write("ref: refs/heads/b"), "refs/heads/b": write(HASH)}, HASH),
        ({**ON_MAIN, "packed-refs": write(f"{'1' * 40} {MAIN}-2\n{HASH} {MAIN}\n^{'2' * 40}\n")}, HASH),
        ({**ON_MAIN, MAIN: write(""), "packed-refs": write(f"{HASH} {MAIN}\n")}, None),
        ({**ON_MAIN, MAIN: write(f"ref: {MAIN}")}, None),
        ({**ON_MAIN, MAIN: link("../../../outside")}, None),
        ({**ON_MAIN, MAIN: os.mkfifo, "packed-refs": os.mkfifo}, None),
        ({"HEAD": write("ref: refs/../../outside")}, None),
        ({"HEAD": write("ref: refs/\0\xff")}, None),
        ({"HEAD": write("ref: refs/" + "x" * 9000)}, None),
        ({"HEAD": write(HASH + "0")}, None),
        ({"HEAD": write("0" * 40)}, None),
        ({"HEAD": os.mkfifo}, None),
        ({"HEAD": os.mkdir}, None),
    ],
)
def test_odd_files_give_a_hash_or_nothing(project, files, expected):
    (project / "outside").write_text(HASH)
    (project / ".git/refs/heads").mkdir(parents=True)
    for name, make in files.items():
        make(project / ".git" / name)
    assert Head(project).commit() == expected


@pytest.mark.parametrize("text", ["gitdir: gone", "gitdir: \0", "\xff", ""])
def test_a_broken_pointer_gives_nothing(project, text):
    write(text)(project / ".git")
    assert Head(project).commit() is None


def test_git_is_asked_about_a_reftable_once_for_each_move(project, monkeypatch):
    answers = iter([HASH, "1" * 40])
    monkeypatch.setattr(git, "head_commit", lambda _: next(answers))
    (tables := project / ".git/reftable").mkdir(parents=True)
    (project / ".git/HEAD").write_text("ref: refs/heads/.invalid\n")
    (tables / "tables.list").write_text("one")
    head = Head(project)
    assert [head.commit(), head.commit()] == [HASH, HASH]
    (tables / "next").write_text("two")
    (tables / "next").replace(tables / "tables.list")
    assert head.commit() == "1" * 40
