import os
import subprocess
import sys

import pytest

from camayoc import UnreadableError
from camayoc._base import git


def plain(folder, *arguments, given=None):
    argv = ["git", "-c", "user.name=Ann", "-c", "user.email=ann@example.com", *arguments]
    return subprocess.run(argv, cwd=folder, input=given, capture_output=True, text=True, check=True).stdout


def repository(folder):
    folder.mkdir()
    plain(folder, "init")
    (folder / ".gitattributes").write_text("*.txt diff=own filter=own\n")
    (folder / "a.txt").write_text("old\n")
    plain(folder, "add", ".")
    plain(folder, "commit", "-m", "First")
    return folder


@pytest.fixture
def repo(tmp_path):
    return repository(tmp_path / "repo")


@pytest.fixture
def program(tmp_path):
    """It leaves the file `ran` beside itself."""
    file = tmp_path / "post-index-change"
    file.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    file.chmod(0o755)
    return file


def assert_only_plain_git_runs(program, repo, command):
    assert git.run(repo, *command.split(), seconds=10).status == 0
    assert not (program.parent / "ran").exists()
    subprocess.run(["git", *command.split()], cwd=repo, capture_output=True, check=False)
    assert (program.parent / "ran").exists()


def test_a_worktree_shares_the_main_checkouts_folder(repo, tmp_path):
    plain(repo, "worktree", "add", "../linked")
    assert git.folders(repo / "below") == (repo, repo / ".git", repo / ".git")
    linked = git.folders(tmp_path / "linked")
    assert linked == (tmp_path / "linked", repo / ".git/worktrees/linked", repo / ".git")
    assert linked.main_root == repo


@pytest.mark.parametrize(
    ("key", "command"),
    [
        ("core.fsmonitor", "ls-files --modified"),
        ("filter.own.clean", "ls-files --modified"),
        ("filter.own.clean", "diff"),
        ("filter.own.process", "diff HEAD"),
        ("diff.external", "diff"),
        ("diff.own.command", "diff"),
        ("diff.own.textconv", "log -p"),
    ],
)
def test_no_program_that_the_repository_names_is_run(repo, program, key, command):
    plain(repo, "config", key, str(program))
    plain(repo, "config", "filter.own.required", str(key.startswith("filter")))
    (repo / "a.txt").write_text("new\n")
    assert_only_plain_git_runs(program, repo, command)


def test_no_hook_is_run(repo, program):
    plain(repo, "config", "core.hooksPath", str(program.parent))
    os.utime(repo / "a.txt", (1, 1))
    assert git.run(repo, "diff", seconds=10).status == 0
    assert not (program.parent / "ran").exists()
    os.utime(repo / "a.txt", (2, 2))
    plain(repo, "diff")
    assert (program.parent / "ran").exists()


def test_no_signature_is_checked(repo, program):
    head = plain(repo, "cat-file", "commit", "HEAD")
    signed = head.replace("\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n -----END PGP SIGNATURE-----\n\n")
    commit = plain(repo, "hash-object", "-t", "commit", "-w", "--stdin", given=signed).strip()
    plain(repo, "config", "gpg.program", str(program))
    plain(repo, "config", "format.pretty", "format:%G?")
    assert_only_plain_git_runs(program, repo, f"log {commit}")


def test_no_filter_of_a_submodule_is_run(repo, program):
    inner = repository(repo / "inner")
    plain(repo, "add", "inner")
    plain(inner, "config", "filter.own.clean", str(program))
    (inner / "a.txt").write_text("new\n")
    assert_only_plain_git_runs(program, repo, "diff")


def test_a_filter_that_cannot_be_turned_off_stops_the_run(repo, program):
    plain(repo, "config", "filter.a=b.clean", str(program))
    with pytest.raises(UnreadableError, match="filters"):
        git.run(repo, "diff", seconds=10)


def test_a_hooks_variables_and_patterns_in_paths_mean_nothing(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    assert git.run(repo, "ls-files", "a.txt", ".git*", seconds=10).out == b"a.txt\n"


def test_finding_a_checkout_does_not_import_subprocess():
    code = "import sys, camayoc._store.location as l; l.find(None); sys.exit('subprocess' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
