"""Damage, a disk that is full, no home folder, closed streams and Ctrl-C."""

import json
import os
import pwd
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from camayoc import CamayocError, Memory, UnreachableError, UnreadableError
from camayoc._store.search import model

SAID = {"provenance": "declared"}
COUNT = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"
READS = {
    "recall": lambda memory: memory.facts.recall("svc.owner"),
    "decisions": lambda memory: memory.decisions.list(),
    "why": lambda memory: memory.why("svc.owner"),
    "settled": lambda memory: memory.decisions.settled("queue"),
    "search": lambda memory: memory.search("queue"),
    "query": lambda memory: memory.query(COUNT),
    "export": lambda memory: memory.export(),
    "add": lambda memory: memory.facts.add("svc.owner", "bo", **SAID),
}


@pytest.fixture
def stocked(memory):
    memory.facts.add("svc.owner", "ana", **SAID)
    memory.decisions.decide("A queue that ana runs", **SAID)
    return memory


def shell(line):
    """Run a line in which `camayoc` is the command, with its output buffered as it is for users."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    script = f'camayoc() {{ "$0" -m camayoc "$@"; }}; {line}'
    done = subprocess.run(["bash", "-c", script, sys.executable], env=env, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done


@pytest.mark.parametrize(
    "body",
    ["substr(body, 1, 40)", "'{}'", "replace(body, 'ana', 'anb')", "CAST(x'ff' AS TEXT)", "x'00'"],
)
def test_a_damaged_body_is_never_an_answer_and_points_to_the_audit(stocked, body):
    with closing(sqlite3.connect(stocked.path / "ledger.sqlite")) as db, db:
        db.execute(f"UPDATE records SET body = {body} WHERE added > 1")
    for read in READS.values():
        with pytest.raises(UnreachableError, match=r"damaged.*camayoc audit"):
            read(stocked)
    assert not stocked.audit()["ok"]


def test_damaged_shapes_stop_writes_and_not_the_audit(stocked, cli):
    with closing(sqlite3.connect(stocked.path / "ledger.sqlite")) as db, db:
        db.execute("UPDATE records SET body = substr(body, 1, 40) WHERE added = 1")
    assert "camayoc audit" in cli("decide", "x", "--provenance", "declared").err
    assert cli("audit", "--json").json["problems"][0]["tx"] == 1


def test_a_graph_manifest_with_a_senseless_position_is_rebuilt(stocked):
    before = stocked.query(COUNT).rows
    file = stocked.path / "index" / "graph" / "live" / "current.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), "position": ["x", None]}))
    assert stocked.query(COUNT).rows == before


@pytest.mark.parametrize("text", ["[[x", "a = " + "[" * 5_000, "a = " + "1" * 5_000], ids=len)
def test_malformed_settings_are_named_and_stop_no_recall(stocked, text):
    (stocked.path / "camayoc.toml").write_text(text)
    with pytest.raises(UnreadableError, match=r"camayoc\.toml is not valid TOML"):
        stocked.facts.tick()
    assert stocked.facts.recall("svc.owner")["value"] == "ana"


def test_a_full_disk_is_named_and_loses_nothing(stocked):
    stocked.close()
    done = shell("ulimit -f 20; camayoc decide x --provenance declared")
    assert (done.returncode, "the disk has room" in done.stderr) == (1, True)
    with Memory() as memory:
        assert memory.status()["records"] == 2


def test_a_user_without_a_home_can_read_and_is_told_what_a_write_needs(stocked, monkeypatch):
    monkeypatch.delenv("HOME")
    monkeypatch.delenv("CAMAYOC_MODEL")
    for name in ("HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    with pytest.raises(CamayocError, match="home folder"):
        model.hub_cache()
    with Memory() as memory:
        assert memory.decisions.settled("A queue that ana runs")["matches"]
        with pytest.raises(UnreadableError, match="Set HOME"):
            memory.decisions.decide("x", **SAID)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")  # noqa: PTH110
def test_output_that_cannot_be_written_is_an_error(stocked):
    done = shell("camayoc decisions > /dev/full")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "No space left" in done.stderr


def test_a_closed_pipe_or_stream_ends_in_no_traceback(stocked):
    done = shell("camayoc decisions | true; camayoc decisions >&- && camayoc recall no.such 2>&- <&-")
    assert (done.returncode, done.stdout, done.stderr) == (1, "", "")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_running_out_of_memory_is_a_refusal(memory):
    done = shell("truncate -s 200M large.ttl; ulimit -v 150000; camayoc write large.ttl")
    assert (done.returncode, "not enough memory" in done.stderr) == (3, True)


INTERRUPT = """
import signal, sys
from camayoc._app.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)
{}
main()
"""
MOMENTS = {
    "loading": "sys.addaudithook(lambda e, a: e == 'import' and a[0] == 'typer' and signal.raise_signal(2))",
    "writing": "from camayoc._store.ledger.sqlite import SqliteLedger as L; execute = L.execute\n"
    "L.execute = lambda *a: (execute(*a), signal.raise_signal(2))",
}


@pytest.mark.parametrize("moment", MOMENTS)
def test_ctrl_c_ends_an_import_quietly_and_keeps_none_of_it(memory, moment):
    issue = json.dumps({"id": "a", "title": "A", "created_at": "2026-03-01"})
    command = [sys.executable, "-c", INTERRUPT.format(MOMENTS[moment]), "import", "tracker", "-"]
    done = subprocess.run(command, input=issue, capture_output=True, text=True)
    assert (done.returncode, done.stderr.strip()) == (128 + signal.SIGINT, "")
    assert memory.status()["records"] == 0
    assert memory.decisions.decide("Carry on", **SAID)["tx"] == 2
