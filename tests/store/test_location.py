import subprocess

import pytest

from camayoc import Memory, NotFoundError, UnreachableError, UnreadableError, UsageError
from camayoc._store.identity import key_file


def git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout


def test_the_store_is_named_else_in_the_environment_else_upwards(memory, project, tmp_path, monkeypatch):
    (project / "a" / "b").mkdir(parents=True)
    monkeypatch.chdir(project / "a" / "b")
    assert Memory().path == memory.path
    monkeypatch.setenv("CAMAYOC_STORE", str(tmp_path / "other"))
    assert Memory.init().path == tmp_path / "other"
    assert Memory(project).path == memory.path


def test_git_tracks_the_settings_alone_and_a_worktree_finds_the_main_store(memory, tmp_path, monkeypatch):
    """https://github.com/gastownhall/beads/issues/3027"""
    memory.search("anything")
    git("init", "-q")
    git("add", ".")
    assert git("ls-files").split() == [".camayoc/.gitignore", ".camayoc/camayoc.toml"]
    git("commit", "-qm", "Start")
    git("worktree", "add", "-q", str(tmp_path / "tree"))
    (tmp_path / "tree" / "src").mkdir()
    monkeypatch.chdir(tmp_path / "tree" / "src")
    assert Memory().path.resolve() == memory.path.resolve()


def test_a_missing_store_is_not_made_by_opening_it(project):
    with pytest.raises(UnreachableError, match="bootstrap"):
        Memory()
    assert not list(project.iterdir())


def test_a_second_init_changes_nothing(memory):
    (memory.path / "camayoc.toml").write_text("# mine\n")
    before = memory.status()
    assert Memory.init().status() == before
    assert (memory.path / "camayoc.toml").read_text() == "# mine\n"


def test_the_key_is_private_and_outside_the_store(memory):
    assert key_file().stat().st_mode & 0o777 == 0o600
    assert not key_file().is_relative_to(memory.path)
    key_file().write_text("not a key")
    with pytest.raises(UnreadableError, match="not a signing key"):
        Memory().decisions.decide("x", provenance="inferred")


def test_a_ref_is_an_iri_an_id_or_its_short_form(memory):
    write = memory.decisions.decide("x", provenance="declared")
    for ref in (write["iri"], f"<{write['iri']}>", write["id"], write["id"][:12].upper()):
        assert memory.why(ref)["id"] == write["id"]
    with pytest.raises(NotFoundError):
        memory.why("urn:example:nothing")


def test_a_time_is_a_date_an_instant_or_a_transaction(memory):
    write = memory.decisions.decide("x", provenance="declared")
    time = memory.why(write["iri"])["time"]
    memory.decisions.decide("y", provenance="declared")
    counts = {"2000-01-01": 0, "tx:1": 0, "TX:2": 1, time: 1, time[:10]: 2, "2999-01-01T00:00+14:00": 2}
    assert {when: len(memory.decisions.list(as_of=when)) for when in counts} == counts
    with pytest.raises(UsageError):
        memory.decisions.list(as_of="03/04/2026")


def untracked(folder="."):
    listed = git("-C", folder, "ls-files", "-z", "--others", "--exclude-standard")
    return {name.rpartition("/")[2] for name in listed.split("\0") if name}


@pytest.mark.parametrize("place", [".", "app", "a*[b]? \\c", "#d/!e", "line\nbreak"])
def test_the_ledger_stays_out_of_git_where_the_gitignore_is_missing(project, place):
    git("init")
    (project / "a-b- c" / ".camayoc").mkdir(parents=True)
    (project / "a-b- c" / ".camayoc" / "ledger.txt").touch()
    with Memory.init(project / place / ".camayoc") as memory:
        memory.search("index")
        (memory.path / ".gitignore").unlink()
        assert untracked() == {"camayoc.toml", "ledger.txt"}


def test_an_older_store_in_a_worktree_is_excluded_once_by_its_next_write(project, tmp_path):
    git("init")
    git("commit", "--allow-empty", "-m", "Start")
    git("worktree", "add", tmp_path / "tree")
    store, exclude = tmp_path / "tree" / "store", project / ".git" / "info" / "exclude"
    Memory.init(store).close()
    (store / ".gitignore").unlink()
    exclude.write_bytes(b"caf\xe9")
    for value in (1, 2):
        with Memory(store) as memory:
            memory.facts.add("db.port", value, provenance="inferred")
    assert untracked(store) == {"camayoc.toml"}
    assert exclude.read_bytes() == b"caf\xe9\n/store/ledger.*\n/store/index/\n/store/shared/.*.jsonl.*\n"


def test_a_git_folder_that_cannot_be_written_to_stops_nothing(project):
    git("init", "--template=")
    (project / ".git" / "info").touch()
    with Memory.init() as memory:
        assert memory.facts.add("db.port", 1, provenance="inferred")["status"] == "recorded"
