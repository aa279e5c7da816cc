import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from camayoc import Memory, NotFoundError, RefusedError, UnreachableError, UnreadableError
from camayoc._store.ledger import SqliteLedger, copying


def names():
    return sorted(file.name for file in Path().iterdir())


def test_a_restored_store_has_the_same_ids_history_and_proof(lived, sql):
    """https://github.com/gastownhall/beads/issues/3884"""
    lived.prove()
    assert lived.backup("kept")["tx"] == 10
    assert names() == [".camayoc", "kept"]
    with Memory.restore("kept", store="again") as restored:
        assert restored.audit(checkpoint=lived.checkpoint()) == lived.audit()
        assert (restored.log(), restored.why("urn:a")) == (lived.log(), lived.why("urn:a"))
        assert restored.status()["state"] == "active"
        assert restored.decisions.decide("Tabs", provenance="declared")["tx"] == 11
    assert sql("again/ledger.sqlite", "PRAGMA journal_mode") == [("wal",)]
    assert names() == [".camayoc", "again", "kept"]


def test_a_backup_holds_no_purged_bytes_even_if_the_purge_ran_beside_it(lived, monkeypatch):
    copy, purges = copying.copy, ["urn:a"]

    def copy_then_purge(source, target):
        copy(source, target)
        if purges:
            lived.purge(purges.pop())

    monkeypatch.setattr(copying, "copy", copy_then_purge)
    lived.backup("kept")
    kept = Path("kept").read_bytes()
    assert b"a good guess" in kept
    assert not any(text in kept for text in (b"combination", b"Never should", b"second of a"))


def test_a_backup_beside_a_writer_holds_one_state(lived, agent, monkeypatch):
    scan = SqliteLedger.scan

    def write_between_tables(ledger, sql, parameters=()):
        if sql.startswith("SELECT seq, id,"):
            agent.decisions.decide("Tabs", provenance="inferred")
        return scan(ledger, sql, parameters)

    with monkeypatch.context() as patch:
        patch.setattr(SqliteLedger, "scan", write_between_tables)
        lived.backup("kept")
    with Memory.restore("kept", store="again") as restored:
        assert (restored.status()["tx"], lived.status()["tx"]) == (10, 11)


def test_a_backup_never_overwrites_even_in_a_race(memory, monkeypatch):
    monkeypatch.setattr(copying, "copy", lambda *_: Path("kept").write_text("mine"))
    for _ in ("it appears meanwhile", "it was there"):
        with pytest.raises(RefusedError, match="never overwrites"):
            memory.backup("kept")
        assert Path("kept").read_text() == "mine"


def test_a_failed_backup_leaves_nothing(memory, sql):
    sql(memory.path / "ledger.sqlite", "DROP TABLE links")
    with pytest.raises(UnreachableError):
        memory.backup("kept")
    assert names() == [".camayoc"]


def test_restore_keeps_off_a_ledger_and_fills_a_clone(lived, cli):
    assert cli("backup", "kept").status == 0
    lived.forget("urn:a")
    assert cli("restore", "kept").status == 3
    assert lived.status()["tx"] == 11
    Path("clone/.camayoc").mkdir(parents=True)
    Path("clone/.camayoc/camayoc.toml").write_text("# ours\n")
    shutil.copy(lived.path / "ledger.sqlite-wal", "clone/.camayoc")
    assert cli("restore", "../kept", "--json", cwd="clone").json["tx"] == 10
    assert Path("clone/.camayoc/camayoc.toml").read_text() == "# ours\n"


def test_an_altered_backup_is_refused(lived, sql):
    lived.backup("kept")
    sql("kept", "UPDATE records SET body = replace(body, 'second', 'forged')")
    with pytest.raises(RefusedError, match="<urn:a> of tx:3"):
        Memory.restore("kept", store="again")
    assert not Path("again").exists()


def test_what_is_not_a_backup_is_an_error(lived):
    lived.backup("kept")
    whole = Path("kept").read_bytes()
    for content in (b"", b"<urn:a> a cam:Note .", whole[: len(whole) // 2]):
        Path("bad").write_bytes(content)
        with pytest.raises(UnreadableError, match="not a whole backup"):
            Memory.restore("bad", store="again")
    for missing in ("nothing", "."):
        with pytest.raises(NotFoundError):
            Memory.restore(missing, store="again")
    assert not Path("again").exists()


def test_a_backup_goes_through_a_pipe(lived):
    camayoc = [sys.executable, "-m", "camayoc"]
    backup = subprocess.run([*camayoc, "backup", "-"], capture_output=True, check=True).stdout
    subprocess.run([*camayoc, "restore", "-", "--store", "again"], input=backup, check=True)
    with Memory("again") as restored:
        assert restored.checkpoint() == lived.checkpoint()
