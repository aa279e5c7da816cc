import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from camayoc import RefusedError, UsageError
from camayoc._base import limits
from camayoc._governance import purge
from tests.git import git

SECRET = "xyzzyplughfrobnitz"
ATTACHED = """
import sys
from camayoc import Memory
memory = Memory()
for _ in sys.stdin:
    memory.query("ASK {}"), memory.query("ASK {}", history=True)
    print(memory.search("xyzzy")["total"], flush=True)
"""


def holders(memory):
    """In a process of its own: closing a file that SQLite has open here would drop its locks."""
    found = subprocess.run(["grep", "-rlaF", SECRET, memory.path], capture_output=True, text=True)
    return found.stdout.split()


def put(handle, why, tag="declared", name="a"):
    said = f'cam:provenance "{tag}" ; cam:declaredBy "ryu"'
    return handle.write(
        f'<urn:example:{name}> a cam:Decision ; cam:chose "x" ; cam:rationale "{why}" ; {said} .'
    )


def test_the_text_is_in_no_file_afterwards_even_with_another_process_attached(memory, agent):
    for number in range(60):
        put(memory, f"{SECRET} {'padding ' * number * 20}")
        put(memory, "other", name=number)
    memory.reject(put(agent, f"held {SECRET}")["challenge"], reason=f"It leaks {SECRET}")
    put(agent, f"waiting {SECRET}")
    put(memory, SECRET)
    memory.forget("urn:example:0", reason=f"Unrelated, but quotes {SECRET}")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", ATTACHED], **pipes) as attached:

        def found_there():
            print(file=attached.stdin, flush=True)
            return int(attached.stdout.readline())

        assert found_there() == 1
        assert holders(memory)
        purged = memory.purge("urn:example:a")
        assert (purged["records"], purged["reasons"], purged["also_in"], purged["unreached"]) == (
            64,
            2,
            [],
            [],
        )
        assert holders(memory) == []
        assert found_there() == 0
    assert holders(memory) == []
    assert memory.audit()["problems"] == []
    assert (memory.why("urn:example:a")["state"], memory.status()["records"]) == ("purged", 59)
    assert SECRET not in str(memory.log())


def test_a_secret_in_the_subjects_name_goes_too_and_the_name_can_be_used_again(memory):
    tx = put(memory, "why", name=SECRET)["tx"]
    memory.purge(f"urn:example:{SECRET}")
    assert holders(memory) == []
    with pytest.raises(RefusedError, match="purged"):
        memory.undo(tx)
    assert put(memory, "again", name=SECRET)["recorded"] == 1
    assert memory.audit()["ok"]


def test_it_says_what_it_could_not_reach_and_a_second_try_reaches_it(memory, monkeypatch):
    monkeypatch.setattr(limits, "SCRUB_SECONDS", 0.05)
    put(memory, SECRET)
    with closing(sqlite3.connect(memory.path / "ledger.sqlite")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM records").fetchall()
        assert "still reading" in memory.purge("urn:example:a")["unreached"][0]
    assert memory.purge("urn:example:a")["unreached"] == []
    assert holders(memory) == []


def test_other_records_and_files_with_the_text_are_named_and_left_alone(memory):
    put(memory, f'say \\"{SECRET}\\"')
    put(memory, f'we say \\"{SECRET}\\" too', name="b")
    (memory.path / "notes.txt").write_text(f'say "{SECRET}"')
    purged = memory.purge("urn:example:a")
    assert purged["also_in"] == ["urn:example:b"]
    assert "notes.txt" in purged["unreached"][0]


def test_the_shared_file_is_cleaned_in_every_worktree_but_not_through_a_link(memory, tmp_path):
    git("init", "-q")
    put(memory, SECRET)
    memory.packs.sync()
    git("add", "-A")
    git("commit", "-qm", "Share")
    for name in ("other", "linked", "removed"):
        git("worktree", "add", tmp_path / name)
    shutil.rmtree(tmp_path / "removed")
    (link := tmp_path / "linked/.camayoc/shared").rename(tmp_path / "outside")
    link.symlink_to(tmp_path / "outside")
    git("-C", tmp_path / "linked", "add", "-A")
    (unreached,) = memory.purge("urn:example:a")["unreached"]
    assert f"{link} is a link" in unreached
    files = (next((tmp_path / name).glob("*.jsonl")) for name in ("other/.camayoc/shared", "outside"))
    assert [SECRET in file.read_text() for file in files] == [False, True]


def test_text_is_found_where_a_large_file_is_cut_into_blocks(memory):
    put(memory, SECRET)
    (memory.path / "large.backup").write_bytes(b" " * (purge._BLOCK_BYTES - 3) + SECRET.encode())
    assert "large.backup" in memory.purge("urn:example:a")["unreached"][0]


def test_nothing_is_erased_without_yes_or_with_a_reason_that_repeats_the_text(memory, cli):
    put(memory, SECRET)
    with pytest.raises(UsageError):
        memory.purge("urn:example:a", reason=f"Leaked {SECRET}")
    asked = cli("purge", "urn:example:a")
    assert (asked.status, "1 record" in asked.err, memory.status()["records"]) == (2, True, 1)
    assert cli("purge", "urn:example:a", "--yes").status == 0
    assert holders(memory) == []
