import os
import shutil
import subprocess

import pytest

from camayoc._knowledge.facts.sources import read, source_from_json

ODD = 'docs/a "b" [1]*.md'


def sh(line):
    return subprocess.check_output(line, shell=True, text=True, stderr=subprocess.DEVNULL).strip()


@pytest.fixture(params=["git", "jj"])
def commit(request, project):
    """The commit that `v1` names. Its files have changed since."""
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    (project / "docs").mkdir()
    (project / ODD).write_text("ryu")
    (project / "link").symlink_to(ODD)
    sh("git init && git add docs link && git commit -m one && git tag v1")
    (project / ODD).write_text("ken")
    if request.param == "jj":
        sh("jj git init --colocate")
    return sh("git rev-parse v1")


def test_a_pin_reads_the_past_and_names_its_commit(store, source, commit, monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "the-repository-of-a-hook"))
    pin = source(ODD, rev="v1")
    assert read(pin, store, "")[:2] == ("ryu", commit)
    assert (pin.pinned, pin.watched) == (True, False)


def test_only_a_regular_file_at_one_commit_is_read(source, failure, commit):
    assert "not a regular file" in failure(source("link@v1"))
    assert "a.md does not exist at v1" in failure(source("a.md@v1"))
    assert "docs" in failure(source("docs@v1"))
    assert "nope" in failure(source(ODD, rev="nope"))
    assert "one commit" in failure(source(ODD, rev="v1..v1"))


def test_a_root_may_be_a_folder_inside_a_repository(store, source, configure, commit, project):
    configure(f'[sources.docs]\nrepo = "../docs"\nvcs = "{"jj" if (project / ".jj").exists() else "git"}"')
    assert read(source(f"docs:{ODD.removeprefix('docs/')}@v1"), store, "").text == "ryu"


def test_a_saved_revision_is_never_an_option(failure):
    pin = source_from_json({"kind": "file", "root": "project", "path": "a.md", "rev": "--all"})
    assert "not a revision" in failure(pin)


def test_a_git_that_hangs_is_inconclusive(source, configure, failure, tmp_path, monkeypatch):
    (tmp_path / "git").write_text("#!/bin/sh\nsleep 60\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    configure('[sandbox]\ntimeout = "1s"')
    assert "did not finish" in failure(source("a.md@v1"), "inconclusive")
