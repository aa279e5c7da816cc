import os
import random
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from camayoc._base import limits
from camayoc._base.errors import LimitError, RefusedError, UnreadableError, UsageError
from camayoc._formats.sparql import refuse_unsafe

TEN = " ".join(map(str, range(10)))
CROSS_JOIN = " ".join(f"VALUES ?v{n} {{ {TEN} }}" for n in range(12))
RUNAWAY = f"SELECT (COUNT(*) AS ?n) {{ {CROSS_JOIN} }}"


@pytest.fixture
def endpoint():
    """The address of a listener of our own, which nothing may call."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}/"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "query",
    [
        "ASK { SERVICE <URL> {} }",
        "SELECT * { sErViCe silent<URL>{ ?s ?p ?o } }",
        "PREFIX : <URL> ASK { SERVICE:x {} }",
        "PREFIX : <URL> PREFIX trueSERWICE: <urn:> ASK { ?s ?p trueSERVICE:x {} }",
        "ASK { ?s ?p 1.SERVICE#\n<URL> {} }",
        "ASK { FILTER(1<2)SERVICE#>\n<URL> {} }",
        "ASK { VALUES ?u { <URL> } FILTER EXISTS { SERVICE ?u {} } }",
        'ASK { BIND("service" AS ?a) SERVICE <URL> {} }',
    ],
)
def test_service_is_refused(library, endpoint, query):
    with pytest.raises(RefusedError, match="sparql-service"):
        library.index.query(query.replace("URL", endpoint), seconds=2)


def test_service_in_escapes_never_passes(endpoint):
    choose = random.Random(1).choice
    for _ in range(100):
        word = "".join(choose([c, c.upper(), f"\\u{ord(c):04x}", f"\\U{ord(c) - 32:08X}"]) for c in "service")
        with pytest.raises((RefusedError, UnreadableError)):
            refuse_unsafe(f"ASK {{ {word} <{endpoint}> {{}} }}")


@pytest.mark.parametrize(
    "query",
    [
        "ASK { OPTIONAL { ?service a cam:Service ; cam:x.service <urn:SERVICE> } } # SERVICE <urn:x> {}",
        r"""ASK { BIND('SERVICE <urn:x> {}' AS ?serwice) BIND("C:\\u0073ervice"@service AS ?service) }""",
        "PREFIX service: <urn:> PREFIX insert: <urn:> ASK { OPTIONAL { service:a insert:b _:service } }",
        f"ASK {{ BIND('service' AS ?s) }} # {RUNAWAY}",
    ],
)
def test_the_word_alone_is_no_alarm(library, query):
    assert library.index.query(query)


def test_the_check_evaluates_nothing():
    assert refuse_unsafe(f"ASK {{ {CROSS_JOIN} FILTER(RAND() > 1) }} # service") is None


@pytest.mark.parametrize(
    "update",
    ["DROP ALL", "# why\nprefix x: <urn:#>\ninsert data { x:a x:b x:c }", "DELETE WHERE { ?s ?p ?o }"],
)
def test_an_update_is_refused(library, update):
    with pytest.raises(RefusedError, match="skip the gate"):
        library.index.query(update)


@pytest.mark.parametrize("bindings", [None, {"s": "urn:a"}])
@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * { ?s ?p }", r"line 1, column 19"),
        ("SELECT ?service {\n ?s foaf:name ?o }", r"line 2, column 14.*foaf:name.*undeclared"),
        ("SELECT ?s { ?s ?p ?o } GROUP BY ?p", "GROUP BY"),
        ("SELECT (<urn:f>(1) AS ?x) {}", "urn:f"),
        (" \n", "empty"),
        ("ASK { ?s ?p '\udcff' }", "Unicode"),
    ],
)
def test_a_bad_query_says_where_and_why(library, query, message, bindings):
    with pytest.raises(UnreadableError, match=message):
        library.index.query(query, bindings=bindings)


@pytest.mark.parametrize("given", [{"seconds": 0}, {"seconds": float("nan")}, {"rows": -1}])
def test_senseless_limits_are_refused(library, given):
    with pytest.raises(UsageError):
        library.index.query("ASK {}", **given)


def test_a_runaway_is_killed_and_holds_up_neither_queries_nor_catching_up(bench):
    """https://github.com/oxigraph/oxigraph/issues/1926"""
    assert bench.labels() == []
    [worker] = bench.index._pool._idle
    with ThreadPoolExecutor(1) as thread:
        runaway = thread.submit(bench.index.query, RUNAWAY, seconds=2)
        while worker in bench.index._pool._idle:
            time.sleep(0.01)
        bench.write("a", 'rdfs:label "one"')
        assert bench.labels() == ["one"]
        assert not runaway.done()
        with pytest.raises(LimitError, match="limit of 2 s"):
            runaway.result()
    with pytest.raises(ProcessLookupError):
        os.kill(worker._process.pid, 0)
    assert bench.labels() == ["one"]


def test_a_busy_worker_dies_with_its_parent(tmp_path):
    script = f"""
import os, subprocess, sys, threading, functools, pyoxigraph
from camayoc._store.graph.pool import Pool
pyoxigraph.Store(sys.argv[1])
start = subprocess.Popen
subprocess.Popen = lambda *a, **k: start(*a, **{{**k, "stderr": None}})
with Pool().worker(60) as call:
    call("parse", query="ASK {{}}", prefixes={{}})
    threading.Timer(0.3, os._exit, [9]).start()
    call("run", directory=sys.argv[1], keep_open=False, rows=1, size=99,
         query={RUNAWAY!r}, prefixes={{}}, arguments={{}})
"""
    # The worker shares the parent's standard error, which closes only when both have gone.
    done = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, timeout=20)
    assert (done.returncode, done.stderr) == (9, b"")


def test_a_query_that_overflows_the_parser_harms_only_its_worker(library):
    with pytest.raises(LimitError, match="nested"):
        library.index.query(f"ASK {'{' * 100_000}{'}' * 100_000}")
    assert library.index.query("ASK {}")


def test_an_answer_of_too_many_bytes_is_refused(library, monkeypatch):
    monkeypatch.setattr(limits, "ANSWER_BYTES", 1000)
    with pytest.raises(LimitError, match="1,000 bytes"):
        library.index.query(f"SELECT * {{ {CROSS_JOIN} }}")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_query_that_hoards_memory_is_stopped(bench, monkeypatch):
    monkeypatch.setattr(limits, "QUERY_MEMORY_BYTES", 300_000_000)
    assert bench.index.query("ASK {}")
    with pytest.raises(LimitError, match="memory"):
        bench.index.query(f"SELECT * {{ {CROSS_JOIN} }} ORDER BY ?v1", seconds=5)
