import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from camayoc import Memory, UnreachableError

pytestmark = pytest.mark.sqlite_only


def another_programs_database(file):
    file.unlink()
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("CREATE TABLE orders (id)")


DAMAGE = {
    "noise": lambda file: file.write_bytes(random.Random(0).randbytes(20_000)),
    "text": lambda file: file.write_text("<<<<<<< HEAD\n"),
    "emptied": lambda file: file.write_bytes(b""),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:5_000]),
    "another program's": another_programs_database,
}


def test_a_commit_is_synced_and_deleted_bytes_are_erased(ledger):
    pragmas = ("journal_mode", "synchronous", "fullfsync", "checkpoint_fullfsync", "secure_delete")
    assert [next(ledger.select(f"PRAGMA {name}"))[0] for name in pragmas] == ["wal", 2, 1, 1, 1]


@pytest.mark.parametrize("open_store", [Memory, Memory.init])
def test_a_newer_format_is_refused_and_left_alone(memory, ledger, open_store):
    ledger.set_meta("format", "2")
    memory.close()
    before = ledger.file.read_bytes()
    with pytest.raises(UnreachableError, match=r"format 2.*Upgrade Camayoc"):
        open_store()
    assert ledger.file.read_bytes() == before


@pytest.mark.parametrize("open_store", [Memory, Memory.init])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_ledger_is_refused_and_left_alone(memory, ledger, damage, open_store):
    memory.close()
    DAMAGE[damage](ledger.file)
    before = ledger.file.read_bytes()
    with pytest.raises(UnreachableError, match=r"ledger\.sqlite is damaged.*Restore"):
        open_store()
    assert ledger.file.read_bytes() == before


def test_bootstrap_does_not_replace_a_damaged_ledger(memory, ledger, cli):
    memory.close()
    ledger.file.write_text("not a ledger")
    run = cli("bootstrap", "--json")
    assert (run.status, run.json["error"]) == (1, "unreachable")
    assert ledger.file.read_text() == "not a ledger"


def test_a_full_disk_loses_nothing_and_acknowledges_nothing(memory, ledger, check_chain):
    list(ledger.select("PRAGMA max_page_count = 1"))
    with pytest.raises(UnreachableError, match="full"):
        memory.decisions.decide("long " * 20_000, provenance="declared")
    list(ledger.select("PRAGMA max_page_count = 100000"))
    assert memory.decisions.decide("short", provenance="declared")["tx"] == 2
    check_chain(ledger)


def test_what_a_killed_creation_left_does_not_stop_the_next(project, check_chain):
    (project / ".camayoc").mkdir()
    for name in ("ledger.sqlite-new", "ledger.sqlite-new-journal"):
        (project / ".camayoc" / name).write_text("half made")
    with Memory.init() as memory:
        check_chain(memory._store.ledger)


def test_a_store_may_have_any_name(project):
    folder = project / "a b?mode=ro#%41 🧶"
    with Memory.init(folder) as memory:
        memory.decisions.decide("Keep odd names", provenance="declared")
    with Memory(folder) as memory:
        assert len(memory.decisions.list()) == 1


def test_deleting_the_indexes_loses_nothing(memory):
    def answers(handle):
        return (
            handle.query("SELECT * { ?s ?p ?o } ORDER BY ?s ?p ?o").as_json(),
            handle.search("queue"),
            handle.decisions.settled("Redis for the job queue"),
        )

    old = memory.decisions.decide("Redis for the job queue", provenance="declared")
    memory.decisions.decide("PostgreSQL for the job queue", supersedes=old["iri"], provenance="declared")
    before = answers(memory)
    assert before[0]["results"]["bindings"] and before[1]["matches"] and before[2]["matches"]

    shutil.rmtree(memory.path / "index")
    assert answers(memory) == before
    memory.close()
    shutil.rmtree(memory.path / "index", ignore_errors=True)
    with Memory() as reopened:
        assert answers(reopened) == before
