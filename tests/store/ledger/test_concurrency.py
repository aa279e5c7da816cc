import random
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from camayoc import BusyError, Memory
from camayoc._base import limits
from camayoc._model.vocabulary import DECISION, TYPE

RACER = """
import sys
from camayoc import Memory

print("ready", flush=True)
sys.stdin.read()
with Memory.init() as memory:
    for n in range(25):
        print(memory.decisions.decide(f"Choice {n} of {sys.argv[1]}", provenance="declared")["id"])
        memory.decisions.decide("The contended one", why=f"{n} of {sys.argv[1]}", provenance="declared")
"""

# Each write adds three records and corrects a fourth. Told to, it stalls with its rows not yet committed.
VICTIM = """
import itertools, sys, time
from camayoc import Memory

memory = Memory()
for n in itertools.count():
    name = f"{sys.argv[1]}-{n}"
    turtle = "".join(
        f'<urn:example:{iri}> a cam:Decision ; cam:chose "{name}" ; cam:provenance "inferred" .'
        for iri in (f"{name}:a", f"{name}:b", f"{name}:c", "latest")
    )
    if n == 2 and sys.argv[2] == "stall":
        with memory._store.ledger.writing():
            memory.write(turtle)
            print("stalled", flush=True)
            time.sleep(60)
    memory.write(turtle)
    sys.stdout.write(name + "\\n")
    sys.stdout.flush()
"""


@pytest.fixture
def spawn():
    with ExitStack() as stack:

        def start(script, *arguments):
            command = [sys.executable, "-c", script, *map(str, arguments)]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def stalled_writer(memory, spawn):
    """A process that holds the write lock, with six records and `latest` committed and more not."""
    writer = spawn(VICTIM, "held", "stall")
    assert [writer.stdout.readline() for _ in range(3)] == ["held-0\n", "held-1\n", "stalled\n"]
    return writer


def decide(memory, choice):
    return memory.decisions.decide(choice, provenance="declared")


def test_eight_processes_create_one_store_and_lose_no_write(spawn, check_chain):
    """https://github.com/modelcontextprotocol/servers/issues/1819"""
    racers = [spawn(RACER, n) for n in range(8)]
    assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 8
    for racer in racers:
        racer.stdin.close()
    acknowledged = {line.strip() for racer in racers for line in racer.stdout}
    assert [racer.wait() for racer in racers] == [0] * 8

    with Memory() as memory:
        ledger = memory._store.ledger
        assert len(acknowledged) == 200
        [contended] = [record for record in ledger.shelved() if record.id not in acknowledged]
        assert len(ledger.history(contended.iri)) == 200
        assert [t.operation for t in ledger.transactions()] == ["init"] + ["decide"] * 400
        assert len({t.signer for t in ledger.transactions()}) == 1
        check_chain(ledger)


def test_threads_share_one_handle(memory, ledger, check_chain):
    def write_and_read(n):
        written = decide(memory, f"Choice {n // 2}")
        assert ledger.live(written["iri"]).id == written["id"]
        return written["status"]

    with ThreadPoolExecutor(8) as threads:
        statuses = list(threads.map(write_and_read, range(200)))
    assert (statuses.count("recorded"), statuses.count("unchanged")) == (100, 100)
    assert len(memory.decisions.list()) == 100
    check_chain(ledger)


def test_kill_9_loses_no_acknowledged_write_and_leaves_no_half_one(memory, spawn, check_chain):
    """https://github.com/gastownhall/beads/issues/3884"""
    # With no other connection open, each new writer has to recover the log of the last.
    memory.close()
    chance, acknowledged = random.Random(0), set()
    for run in range(12):
        stalls = run % 4 == 0
        writer = spawn(VICTIM, run, "stall" if stalls else "run")
        heard = [writer.stdout.readline() for _ in range(3)]
        assert heard[2] == ("stalled\n" if stalls else f"{run}-2\n")
        time.sleep(chance.uniform(0, 0.02))
        writer.send_signal(signal.SIGKILL)
        assert writer.wait() == -signal.SIGKILL
        acknowledged |= {line.strip() for line in [*heard, *writer.stdout]} - {"stalled"}

    with Memory() as reopened:
        ledger = reopened._store.ledger
        kept = [record.headline for record in ledger.history("urn:example:latest")]
        whole = {f"urn:example:{name}:{part}" for name in kept for part in "abc"} | {"urn:example:latest"}
        assert acknowledged <= set(kept)
        assert not {f"{run}-2" for run in range(0, 12, 4)} & set(kept)
        assert {record.iri for record in ledger.shelved()} == whole
        assert {record.iri for record in ledger.linking_to(DECISION, TYPE)} == whole
        assert decide(reopened, "Carry on")["status"] == "recorded"
        check_chain(ledger)


def test_a_reader_does_not_wait_for_a_writer(stalled_writer, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_SECONDS", 0)
    with Memory() as reader:
        assert reader.status()["records"] == 7
        assert len(reader.decisions.list(all=True)) == 7
        assert reader.search("held")["matches"]
        assert reader._store.ledger.live("urn:example:latest").headline == "held-1"


def test_a_reader_keeps_one_state_and_holds_up_no_writer(memory, ledger):
    with ledger.reading(), ThreadPoolExecutor(1) as thread:
        head = ledger.head()
        written = thread.submit(decide, memory, "Meanwhile").result()
        assert (ledger.head(), ledger.live(written["iri"])) == (head, None)
    assert ledger.live(written["iri"])


def test_a_writer_gives_up_at_the_limit_and_a_death_frees_the_lock(memory, stalled_writer, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_SECONDS", 0.05)
    with pytest.raises(BusyError, match=r"0\.05 s\. Try again"):
        decide(memory, "Too soon")
    stalled_writer.kill()
    stalled_writer.wait()
    assert decide(memory, "Too soon")["status"] == "recorded"


@pytest.mark.sqlite_only
def test_another_programs_lock_on_the_file_is_busy_too(ledger, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_SECONDS", 0.05)
    with closing(sqlite3.connect(ledger.file)) as other, Memory() as memory:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(BusyError, match="Another program"):
            decide(memory, "Too soon")
        other.rollback()
        assert decide(memory, "Too soon")["status"] == "recorded"


@pytest.mark.sqlite_only
def test_a_lock_that_cannot_be_opened_gives_a_clear_error(memory, cli):
    (memory.path / "ledger.lock").unlink()
    (memory.path / "ledger.lock").mkdir()
    run = cli("decide", "Anything", "--provenance", "declared", "--json")
    assert (run.status, run.json["error"]) == (1, "unreachable")
    assert "ledger.lock" in run.json["message"]
