"""A set with SPARQL gets the time of any query, and a store that has outgrown one fails closed."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from camayoc import Memory, RefusedError
from camayoc._base import limits
from camayoc._base.errors import QueryStoppedError
from camayoc._model.vocabulary import CAM, SH
from camayoc._store.shacl import timed

# It finds notes that are all "a", and backtracks without end over one that nearly is.
SLOW = f'''<urn:x:NAME> <{SH}targetClass> <{CAM}Note> ; <{SH}sparql> [ <{SH}select> """
    SELECT $this {{ $this <{CAM}content> ?text FILTER(REGEX(?text, "^.?(a+)+.?$")) }}""" ] .'''
ENDLESS = "a" * 60 + " b c"
SAID = {"provenance": "declared", "by": "ryu"}


@pytest.fixture
def add(memory, project):
    def add(name):
        (project / f"{name}.ttl").write_text(SLOW.replace("NAME", name))
        return memory.shapes.add(f"{name}.ttl")

    yield add
    timed._pool.close()


@contextmanager
def hurried(seconds=0.3):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "QUERY_SECONDS", seconds)
        yield


def test_a_write_is_stopped_with_its_worker_and_frees_the_lock(memory, add):
    add("slow")
    with pytest.raises(RefusedError) as refused:
        memory.notes.remember("aaa", **SAID)
    assert [each.rule for each in refused.value.violations] == ["slow/sparql"]
    [worker], before = timed._pool._idle, memory.status()["tx"]
    with hurried(), pytest.raises(QueryStoppedError, match=r"'slow' was stopped at the limit of 0\.3 s"):
        memory.notes.remember(ENDLESS, **SAID)
    with pytest.raises(ProcessLookupError):
        os.kill(worker._process.pid, 0)
    assert memory.status()["tx"] == before
    with Memory(memory.path) as other:
        assert other.facts.add("a.b", 1, **SAID)["status"] == "recorded"


def test_a_slow_set_is_not_added(memory, add):
    add("first")
    memory.shapes.remove("first")
    memory.notes.remember(ENDLESS, **SAID)
    with hurried(), pytest.raises(QueryStoppedError, match="'slow' was stopped"):
        add("slow")
    assert len(memory.shapes.list()) == 1


def test_sets_that_have_become_slow_fail_the_audit_and_can_be_removed(memory, add):
    add("one")
    add("two")
    memory.notes.remember("Mind the gap", **SAID)
    with hurried(0):
        audit = memory.audit()
        assert not audit["ok"]
        assert "was stopped at the limit" in str(audit["problems"])
        with pytest.raises(QueryStoppedError):
            memory.prove()
        assert [memory.shapes.remove(name)["status"] for name in ("one", "two")] == ["removed"] * 2
        assert memory.audit()["ok"]


def test_a_worker_that_nobody_stops_ends_itself():
    program = """if True:
        import time
        from camayoc._store.shacl import engines, timed
        engines.reference = lambda shapes: time.sleep(20)
        timed._validate("", "", 0)"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == -signal.SIGALRM
