"""Running a service's jobs side by side, until a signal or a failure stops them all."""

import signal
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event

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
