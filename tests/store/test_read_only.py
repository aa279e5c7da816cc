"""A process that may write nowhere gives the answers of one that may, while others go on writing."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from camayoc import BusyError, Memory

SAID = {"provenance": "declared"}
TRIPLES = "SELECT * { ?s ?p ?o FILTER (!isBlank(?s) && !isBlank(?o)) } ORDER BY ?s ?p ?o"
READS = f"""[
    memory.status()["records"], memory.decisions.list(), memory.decisions.settled("tabs for the queue"),
    memory.search("queue"), memory.search("tabs"), memory.facts.recall("svc.owner")["value"],
    memory.why("svc.owner"), memory.log(), memory.notes.list(), len(memory.graph()),
    *(memory.query({TRIPLES!r}, **how).rows for how in ({{}}, {{"history": True}}, {{"as_of": "tx:2"}})),
]"""
READER = """
import json, sys
from camayoc import CamayocError, Memory
with Memory() as memory:
    for line in sys.stdin:
        try:
            answer = eval(json.loads(line))
        except CamayocError as error:
            answer = f"error: {error}"
        print(json.dumps(answer, default=str), flush=True)
"""
MOUNTING = """
for d in /tmp /var/tmp "$0"; do mount --rbind "$d" "$d" && mount -o remount,bind,ro "$d" || exit; done
cd "$PWD" && exec "$@"
"""


class Sandbox:
    """Runs commands that are refused every write below `top`, by a read-only mount or by files' modes."""

    def __init__(self, refusal, top):
        self.top, self.by_mode = top, refusal == "EACCES"
        if not self.by_mode:
            self.prefix = ["unshare", "-rm", "sh", "-c", MOUNTING, top]
        else:  # Root ignores modes unless it gives up the capability to.
            self.prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        trial = [*self.prefix, "true"]
        if not shutil.which(trial[0]) or subprocess.run(trial, capture_output=True).returncode:
            pytest.skip(f"{refusal} cannot be brought about here")

    @contextmanager
    def closed(self):
        before = sorted(self.top.rglob("*"))
        modes = {path: path.stat().st_mode for path in [self.top, *before] if self.by_mode}
        for path, mode in modes.items():
            path.chmod(mode & ~0o222)
        try:
            yield
        finally:
            for path, mode in modes.items():
                path.chmod(mode)
        assert sorted(self.top.rglob("*")) == before

    def run(self, *arguments, input=""):
        command = [*self.prefix, sys.executable, "-m", "camayoc", *arguments]
        # A hook's forks outlive it, and would write once the modes are back. They hold this pipe open.
        ended, held = os.pipe()
        with self.closed(), os.fdopen(ended) as forks:
            done = subprocess.run(command, input=input, capture_output=True, text=True, pass_fds=[held])
            os.close(held)
            forks.read()
        assert "Traceback" not in done.stderr, done.stderr
        return done

    @contextmanager
    def handle(self):
        """A function that evaluates Python beside one long-lived `memory`."""
        command = [*self.prefix, sys.executable, "-c", READER]
        with self.closed():
            reader = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

            def exchange(code):
                print(json.dumps(code), file=reader.stdin, flush=True)
                return json.loads(reader.stdout.readline())

            exchange("0")

        def ask(code):
            with self.closed():
                return exchange(code)

        with reader:
            yield ask


@pytest.fixture(params=["EROFS", "EACCES"])
def sandbox(request, tmp_path, project):
    with Memory.init() as memory:
        memory.facts.add("svc.owner", "ana", **SAID)
        memory.decisions.decide("A queue that ana runs", **SAID)
    (project / "AGENTS.md").write_text("- Never use tabs in Python files.\n")
    (project / ".camayoc" / "camayoc.toml").write_text('[follow]\nrules = ["AGENTS.md"]\n')
    return Sandbox(request.param, tmp_path)


def expected():
    """This also brings the indexes level."""
    with Memory() as memory:
        return json.loads(json.dumps(eval(READS, {"memory": memory}), default=str))


def write(owner):
    with Memory() as memory:
        memory.facts.add("svc.owner", owner, **SAID)
        memory.decisions.decide(f"A queue that {owner} runs", **SAID)


def test_one_handle_stays_current_with_indexes_absent_level_or_behind(sandbox, project):
    with sandbox.handle() as ask:
        assert ask(READS) == expected()
    with sandbox.handle() as ask:
        assert ask(READS) == expected()
        assert ask("[memory._store.search._copy, memory._store.graph._live._in_memory]") == [None, None]
        write("bo")
        assert not (project / ".camayoc" / "ledger.sqlite-wal").exists()
        assert ask(READS) == expected()
        (project / "AGENTS.md").write_text("- Always use tabs for the queue's Makefile.\n")
        answers = ask(READS)
        assert answers == expected() and "Makefile" in str(answers[4])
        with Memory() as writer:
            writer.facts.add("svc.owner", "cy", **SAID)
            assert ask(READS) == expected()
            writer.purge(writer.decisions.decide("A secret queue", **SAID)["iri"])
            assert ask(READS) == expected()


@pytest.mark.parametrize("sandbox", ["EACCES"], indirect=True)
def test_meaning_is_compared_too(sandbox, model):
    with sandbox.handle() as ask:
        assert ask(READS) == expected()
    write("bo")
    with sandbox.handle() as ask:
        answers = ask(READS)
    assert answers == expected() and answers[2]["method"] != "lexical"


@pytest.mark.parametrize("lost", [(), ("ledger.sqlite-shm", "ledger.lock")], ids=["crash", "copy"])
def test_what_is_committed_only_in_the_log_is_read(sandbox, lost):
    crash = (
        "import os, camayoc; m = camayoc.Memory(); m.facts.add('a.b', 7, provenance='declared'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", crash], check=True)
    assert Path(".camayoc/ledger.sqlite-wal").stat().st_size
    for name in lost:
        Path(".camayoc", name).unlink()
    assert json.loads(sandbox.run("recall", "a.b", "--json").stdout)["value"] == 7


def test_a_writer_waits_for_a_read_that_could_not_see_its_log(sandbox, monkeypatch):
    monkeypatch.setattr("camayoc._base.limits.LOCK_SECONDS", 0.05)
    with sandbox.handle() as ask:
        ask("(reading := memory._store.ledger.reading()).__enter__()")
        with pytest.raises(BusyError):
            write("bo")
        ask("reading.__exit__(None, None, None)")
        write("bo")
        assert ask("memory.facts.recall('svc.owner')['value']") == "bo"


def test_commands_and_hooks_need_no_key_and_a_write_is_refused_plainly(sandbox, tmp_path):
    shutil.rmtree(tmp_path / "home" / ".config", ignore_errors=True)
    assert sandbox.run("conflicts").returncode == 0
    asked = json.dumps({"prompt": "Let us use tabs in the Python files."})
    assert "Never use tabs" in sandbox.run("hook", "prompt", "--host", "gemini", input=asked).stdout
    refused = sandbox.run("decide", "x", "--provenance", "declared")
    assert (refused.returncode, "is read-only here" in refused.stderr) == (1, True)
