"""The service's jobs: the loop that keeps facts verified, and running jobs side by side."""

import signal
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import TIMEOUT_MAX, Event
from typing import Any

from camayoc._base.durations import parse_seconds
from camayoc._base.errors import CamayocError, ForbiddenError, UsageError
from camayoc._base.settings import Settings
from camayoc._memory import Memory
from camayoc._store import location

_KEYS_NAMED = 10


class Scheduler:
    """Ticks, then waits `interval`, or else `[daemon] interval` as it stands at that moment.

    A bad interval is refused here. Later on, a bad one is logged and the last good one is kept.
    """

    def __init__(self, memory: Memory, log: Callable[[str], None], interval: str | None = None) -> None:
        self._memory = memory
        self._log = log
        self._follows_settings = interval is None
        self._troubles: list[str] = []
        self.seconds = self._configured_seconds() if interval is None else parse_seconds(interval)
        self.ticks = 0
        self.failures = 0

    def run(self, stop: Event) -> None:
        """Tick until `stop` is set, in any thread. Only a lack of authority, which cannot pass, is raised."""
        if not self._memory.facts._records_checks:
            self._log("No facts are checked from a worktree. For that, serve from the main checkout.")
            stop.wait()
        while not stop.is_set():
            self._report([*self._tick(), *self._reread_interval()])
            stop.wait(min(self.seconds, TIMEOUT_MAX))

    def _tick(self) -> list[str]:
        self.ticks += 1
        try:
            self._memory = self._memory._current()
            ticked = self._memory.facts.tick()
        except ForbiddenError:
            raise
        except Exception as error:  # noqa: BLE001 (whatever went wrong, the next tick may go right)
            self.failures += 1
            return [f"The tick failed. {error if isinstance(error, CamayocError) else repr(error)}"]
        if ticked["checked"]:
            self._log(summary(ticked))
        return []

    def _reread_interval(self) -> list[str]:
        try:
            if self._follows_settings:
                self.seconds = self._configured_seconds()
        except (CamayocError, OSError) as error:
            return [f"The interval stays as it was. {error}"]
        return []

    def _report(self, troubles: list[str]) -> None:
        """A trouble is logged when it starts, not at every tick."""
        for trouble in troubles:
            if trouble not in self._troubles:
                self._log(trouble)
        if self._troubles and not troubles:
            self._log("Working again.")
        self._troubles = troubles

    def _configured_seconds(self) -> float:
        settings = Settings(self._memory.path / location.SETTINGS)
        try:
            return parse_seconds(settings.get("daemon", "interval"))
        except UsageError:
            raise settings.invalid("daemon", "interval", expected='a duration such as "5m"') from None


def summary(ticked: Mapping[str, Any]) -> str:
    """A tick in one line, naming the facts that need attention."""
    checked = ticked["checked"]
    if not checked:
        return "Nothing was due."
    parts = []
    for state, number in Counter(map(_standing, checked)).items():
        keys = [repr(fact["key"]) for fact in checked if _standing(fact) == state]
        named = ", ".join(keys[:_KEYS_NAMED]) + (", ..." if number > _KEYS_NAMED else "")
        parts.append(f"{number:,} {state}" + ("" if state == "verified" else f" ({named})"))
    return f"Checked {len(checked):,}: {', '.join(parts)}."


def _standing(fact: Mapping[str, Any]) -> str:
    """A fact whose source could not be read keeps its state, which must not pass for good news."""
    return "not usable" if fact["state"] == "verified" and not fact["usable"] else str(fact["state"])


# Running a service's jobs side by side, until a signal or a failure stops them all.

Job = Callable[[Event], object]
"""Works until the event is set, then finishes what it began and returns."""

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run_until_signalled(jobs: Sequence[Job], *, started: Callable[[], None]) -> None:
    """Run each job in a thread. If one ends, all stop, and its error is raised. For the main thread only.

    The first SIGINT or SIGTERM lets the jobs finish. A second ends the process at once. `started` is
    called as soon as that holds.
    """
    stop = Event()

    def on_signal(*_: object) -> None:
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        stop.set()

    before = {number: signal.signal(number, on_signal) for number in _SIGNALS}
    try:
        started()
        # This thread never touches the event, so the handler cannot find it holding the event's lock.
        with ThreadPoolExecutor(len(jobs) or 1) as threads:
            running = [threads.submit(_run, job, stop) for job in jobs or [Event.wait]]
        for future in running:
            future.result()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _run(job: Job, stop: Event) -> None:
    try:
        job(stop)
    finally:
        stop.set()
