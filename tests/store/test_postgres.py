import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from benchmarks.postgres_server import Server
from camayoc import Memory, RefusedError, UnreachableError, generate_keypair
from camayoc._base import limits

SAID = {"provenance": "declared"}
WRITER = """
import itertools, sys
from camayoc import Memory, UnreachableError

name, count = sys.argv[1], int(sys.argv[2])
memory = Memory.init(name)
for n in range(count):
    try:
        print(memory.decisions.decide(f"Choice {n} of {name}", provenance="declared")["id"], flush=True)
    except UnreachableError:
        pass
    if n % 10 == 0 and count < 100:
        assert memory.search(f"Choice {n} of {name}")["matches"]
"""


@pytest.fixture
def url(postgres, monkeypatch):
    monkeypatch.setenv("CAMAYOC_LEDGER", url := postgres.new_database())
    return url


@pytest.fixture
def machine(project):
    """Join the ledger from another folder, with another key."""
    with ExitStack() as stack:
        yield lambda name, key=None: stack.enter_context(
            Memory(name, create=True, key=key or generate_keypair()[0])
        )


@pytest.fixture
def writers(project):
    with ExitStack() as stack:

        def start(name, count):
            env = {**os.environ, "CAMAYOC_KEY_FILE": str(project / f"{name}.key")}
            command = [sys.executable, "-c", WRITER, name, str(count)]
            process = stack.enter_context(
                subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True)
            )
            stack.callback(process.kill)
            return process

        yield start


def ids(memory):
    return {decision["id"] for decision in memory.decisions.list()}


def test_eight_writers_with_their_own_keys_leave_one_chain(url, writers, machine):
    running = [writers(f"machine{n}", 25) for n in range(8)]
    acknowledged = {line.strip() for process in running for line in process.stdout}
    assert [process.wait() for process in running] == [0] * 8
    joined = machine("late")
    assert (len(acknowledged), ids(joined), joined.audit()["problems"]) == (200, acknowledged, [])
    assert len({joined.why(each)["signer"] for each in acknowledged}) == 8
    assert not (joined.path / "ledger.sqlite").exists()


def test_killing_the_primary_under_load_loses_no_acknowledged_write(postgres, writers, machine, monkeypatch):
    with Server() as primary, Server() as standby:
        standby.follow(primary.create().start()).start()
        primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'")
        primary.sql("SELECT pg_reload_conf()")
        while primary.sql("SELECT sync_state FROM pg_stat_replication") != [("sync",)]:
            time.sleep(0.05)
        both = f"127.0.0.1:{primary.port},127.0.0.1:{standby.port}"
        monkeypatch.setenv("CAMAYOC_LEDGER", f"postgresql://camayoc@{both}/postgres")
        watcher = machine("watcher")
        running = [writers(f"machine{n}", 10**6) for n in range(4)]
        acknowledged = {process.stdout.readline().strip() for process in running for _ in range(20)}
        assert watcher.search("Choice")["matches"]
        primary.kill()
        standby.promote()
        at_failover = watcher.status()["tx"]
        while watcher.status()["tx"] < at_failover + 20:
            time.sleep(0.05)
        for process in running:
            process.kill()
            acknowledged |= {line.strip() for line in process.stdout if line.endswith("\n")}
        assert acknowledged <= ids(watcher)
        assert watcher.audit()["problems"] == []


def test_writes_that_together_break_a_shape_cannot_both_land(url, machine, project):
    ann, bob = machine("ann"), machine("bob")
    bob.decisions.decide("Before the rule", **SAID)
    (project / "one.ttl").write_text(
        "@prefix sh: <http://www.w3.org/ns/shacl#> . <urn:example:one> a sh:NodeShape ;"
        " sh:targetObjectsOf <urn:example:holds> ;"
        " sh:property [ sh:path [ sh:inversePath <urn:example:holds> ] ; sh:maxCount 1 ] ."
    )
    ann.shapes.add("one.ttl")

    def claim(memory, seat, start):
        said = 'cam:provenance "declared" ; cam:declaredBy "ryu"'
        start.wait()
        with suppress(RefusedError):
            holds = f"<urn:example:holds> <urn:seat:{seat}>"
            return memory.write(f"<urn:{memory.path.name}:{seat}> a cam:Service ; {said} ; {holds} .")

    with ThreadPoolExecutor(2) as threads:
        for seat in range(15):
            results = threads.map(claim, (ann, bob), (seat, seat), [threading.Barrier(2)] * 2)
            assert sum(map(bool, results)) == 1


def test_schedulers_share_the_work_and_run_only_trusted_grounds(url, machine, project):
    key = generate_keypair()[0]
    first, second, stranger = machine("a", key), machine("b", key), machine("c")
    (project / "owner.txt").write_text("ryu")
    for number in range(6):
        first.facts.add(f"service{number}.owner", "ryu", **SAID)
        first.facts.ground(f"service{number}.owner", source="owner.txt", predicate="equals")
    (project / "owner.txt").write_text("ken")
    assert stranger.facts.tick()["checked"] == []
    with ThreadPoolExecutor(2) as threads:
        ticks = list(threads.map(lambda memory: memory.facts.tick(), (first, second)))
    assert sorted(fact["key"] for tick in ticks for fact in tick["checked"]) == [
        f"service{n}.owner" for n in range(6)
    ]


def test_a_store_moves_to_postgresql_and_back_whole(memory, postgres, project, monkeypatch):
    memory.decisions.decide("one \0 🧶", **SAID)
    memory.purge(memory.decisions.decide("purged", **SAID)["iri"])
    memory.forget(memory.decisions.decide("gone", **SAID)["iri"], reason="No more")
    memory.prove()
    memory.backup("sqlite.backup")
    (project / "team").mkdir()
    (project / "team" / "camayoc.toml").write_text(f'[ledger]\nurl = "{postgres.new_database()}"\n')
    with Memory.restore("sqlite.backup", store="team") as team:
        team.backup("postgres.backup")
        with pytest.raises(RefusedError, match="already"):
            Memory.restore("sqlite.backup", store="team")
        with Memory.restore("postgres.backup", store="back") as back:
            for copy in (team, back):
                assert (copy.log(), copy.decisions.list()) == (memory.log(), memory.decisions.list())
                assert (copy.audit()["ok"], copy.status()["state"]) == (True, "active")


def test_an_index_that_is_ahead_or_on_another_branch_rebuilds(url, postgres, machine, monkeypatch):
    def seen(memory):
        rows = memory.query("SELECT ?c { ?d cam:chose ?c }").rows
        return sorted(m["text"] for m in memory.search()["matches"]), sorted(row[0].text for row in rows)

    ann = machine("ann")
    ann.decisions.decide("kept", **SAID)
    ann.backup("early.backup")
    ann.decisions.decide("lost", **SAID)
    assert seen(ann) == (["kept", "lost"],) * 2
    for later in (["other"], []):
        monkeypatch.setenv("CAMAYOC_LEDGER", postgres.new_database())
        with Memory.restore("early.backup", store="ann") as restored:
            for choice in later:
                restored.decisions.decide(choice, **SAID)
            assert seen(restored) == (["kept", *later],) * 2


def test_purge_rewrites_the_tables_and_says_what_it_cannot_reach(url, postgres, machine):
    ann = machine("ann")
    iri = ann.decisions.decide("xyzzyplugh", **SAID)["iri"]
    [(oid,)] = postgres.sql(f"SELECT oid FROM pg_database WHERE datname = '{url.rpartition('/')[2]}'")

    def is_on_disk():
        postgres.sql("CHECKPOINT")
        return (
            subprocess.run(["grep", "-rqa", "xyzzyplugh", postgres.data / "base" / str(oid)]).returncode == 0
        )

    assert is_on_disk()
    purged = ann.purge(iri)
    assert (purged["unreached"], is_on_disk(), ann.audit()["ok"]) == ([], False, True)
    assert "write-ahead log" in purged["out_of_reach"][0]


class Cutter:
    """A proxy that cuts the connection at the next commit, before or after passing it on."""

    def __init__(self, port):
        self.listener, self.port = socket.create_server(("127.0.0.1", 0)), port
        self.cut, self.stay_down, self.down = None, False, False
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        with suppress(OSError):
            while client := self.listener.accept()[0]:
                if self.down:
                    client.close()
                    continue
                server = socket.create_connection(("127.0.0.1", self.port))
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=self.pump, args=ends, daemon=True).start()

    def pump(self, source, sink):
        with suppress(OSError), source:
            while data := source.recv(65536):
                if self.cut and b"COMMIT\0" in data:
                    when, self.cut, self.down = self.cut, None, self.stay_down
                    source.shutdown(socket.SHUT_RDWR)
                    sink.sendall(data if when == "after" else b"")
                    break
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


def test_a_commit_whose_answer_was_lost_is_read_back(url, postgres, machine, monkeypatch):
    proxy = Cutter(postgres.port)
    monkeypatch.setenv(
        "CAMAYOC_LEDGER", url.replace(str(postgres.port), str(proxy.listener.getsockname()[1]))
    )
    monkeypatch.setattr(limits, "READ_BACK_SECONDS", 1.0)
    with proxy.listener:
        ann = machine("ann")
        proxy.cut = "after"
        landed = ann.decisions.decide("landed", **SAID)
        assert proxy.cut is None
        proxy.cut = "before"
        with pytest.raises(UnreachableError, match="nothing was written"):
            ann.decisions.decide("lost", **SAID)
        assert ids(ann) == {landed["id"]}
        proxy.cut, proxy.stay_down = "after", True
        with pytest.raises(UnreachableError, match=r"unknown.*tx:3"):
            ann.decisions.decide("unknown", **SAID)
        proxy.down = False
        assert len(ids(ann)) == 2


def test_a_restarted_server_is_reconnected_to(url, postgres, machine):
    ann = machine("ann")
    database = url.rpartition("/")[2]
    postgres.sql(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{database}'")
    assert ann.decisions.decide("one", **SAID)["status"] == "recorded"


@pytest.mark.parametrize(
    "form", ["camayoc:{}@{}/missing", "camayoc:x@{}@{}/postgres", "camayoc:{}%zz@{}/postgres"]
)
def test_no_message_or_file_holds_the_password(postgres, cli, project, form):
    env = {"CAMAYOC_LEDGER": "postgresql://" + form.format("hunter2", f"127.0.0.1:{postgres.port}")}
    runs = [cli("init", env=env), cli("status", "--json", env=env)]
    assert ([run.status for run in runs], runs[1].json["state"]) == ([1, 1], "unreachable")
    assert "hunter2" not in str(runs) + "".join(
        file.read_text() for file in project.rglob("*") if file.is_file()
    )
