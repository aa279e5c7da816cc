import signal
import subprocess
import sys
import time
from threading import Event, Thread
from types import SimpleNamespace

import pytest

from camayoc._app.service.running import Scheduler, run_until_signalled
from camayoc._base.errors import BusyError, ForbiddenError, UnreadableError

IDLE = {"checked": []}


class Waits(Event):
    """Notes each wait in place of sleeping."""

    def __init__(self):
        super().__init__()
        self.seconds = []

    def wait(self, timeout=None):
        self.seconds.append(timeout)


def play(folder, *ticks, interval=None):
    """Run a scheduler through ticks that each return a result, raise an error or save new settings."""
    stop, log, left = Waits(), [], list(ticks)

    def tick():
        step = left.pop(0)
        if not left:
            stop.set()
        if isinstance(step, Exception):
            raise step
        if isinstance(step, str):
            (folder / "camayoc.toml").write_text(step)
            return IDLE
        return step

    memory = SimpleNamespace(
        path=folder, facts=SimpleNamespace(tick=tick, _records_checks=True), _current=lambda: memory
    )
    Scheduler(memory, log.append, interval).run(stop)
    return log, stop.seconds


def test_only_a_tick_that_checked_something_is_logged(project):
    facts = [("a.b", "verified", True), ("c\n.d", "refuted", False), ("e.f", "verified", False)]
    checked = [{"key": key, "state": state, "usable": usable} for key, state, usable in facts]
    log, _ = play(project, IDLE, {"checked": checked}, IDLE)
    assert log == [r"Checked 3: 1 verified, 1 refuted ('c\n.d'), 1 not usable ('e.f')."]


def test_a_failure_is_logged_once_and_the_loop_goes_on(project):
    log, _ = play(project, BusyError("Locked."), BusyError("Locked."), KeyError("x"), IDLE, IDLE)
    assert log == ["The tick failed. Locked.", "The tick failed. KeyError('x')", "Working again."]


def test_a_lack_of_authority_ends_the_loop(project):
    with pytest.raises(ForbiddenError):
        play(project, ForbiddenError("No."), IDLE)


def test_the_interval_follows_the_settings_and_outlives_a_bad_edit(project):
    edits = ['daemon.interval = "5s"', 'daemon.interval = "P1M"', "[daemon", 'daemon.interval = "2h"']
    log, waits = play(project, IDLE, *edits)
    assert waits == [60, 5, 5, 5, 7200]
    assert "daemon.interval must be a duration" in log[0]
    assert "not valid TOML" in log[1]


def test_a_given_interval_wins(project):
    assert play(project, 'daemon.interval = "5s"', IDLE, interval="2s") == ([], [2, 2])


def test_a_bad_interval_is_refused_at_the_start(project):
    (project / "camayoc.toml").write_text('daemon.interval = "soon"')
    with pytest.raises(UnreadableError, match=r"daemon\.interval"):
        play(project, IDLE)


def test_the_stop_event_cuts_the_longest_wait_short(memory):
    scheduler, stop = Scheduler(memory, print, "9000000000000s"), Event()
    thread = Thread(target=scheduler.run, args=[stop], daemon=True)
    thread.start()
    thread.join(0.3)
    assert thread.is_alive()
    stop.set()
    thread.join(30)
    assert (thread.is_alive(), scheduler.ticks, scheduler.failures) == (False, 1, 0)


def test_a_job_that_fails_stops_the_others():
    before, finished = signal.getsignal(signal.SIGINT), []
    with pytest.raises(ZeroDivisionError):
        run_until_signalled([lambda stop: finished.append(stop.wait(30)), lambda _: 1 / 0], started=print)
    assert finished == [True]
    assert signal.getsignal(signal.SIGINT) is before


@pytest.fixture
def serve(memory):
    command = [sys.executable, "-m", "camayoc", "serve", "--no-http", "--json", "--interval", "50ms"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "Serving" in process.stderr.readline()
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_the_service_cleanly(serve, number):
    serve.send_signal(number)
    out, err = serve.communicate(timeout=30)
    assert (serve.returncode, err.split()[1:]) == (0, ["Stopped."])
    assert '"failures": 0' in out


def test_the_service_notices_that_a_file_changed(memory, project, serve):
    (project / "port").write_text("5432")
    memory.facts.add("db.port", "5432", provenance="declared")
    memory.facts.ground("db.port", source="port", predicate="equals")
    before = memory.status()["tx"]
    (project / "port").write_text("6543 now")
    deadline = time.monotonic() + 30
    while memory.status()["tx"] == before:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    serve.terminate()
    assert "1 refuted ('db.port')" in serve.communicate(timeout=30)[1]


def test_once_prints_the_tick(memory, cli):
    assert cli("serve", "--once", "--json").json["checked"] == []


@pytest.mark.parametrize(
    "arguments", ["--interval 1mo", "--no-checks --no-http", "--once --uninstall-launch-agent"]
)
def test_options_that_make_no_sense_are_refused(memory, cli, arguments):
    assert cli("serve", *arguments.split()).status == 2
