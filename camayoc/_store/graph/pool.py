"""Worker processes, kept between queries and killed at the time limit."""

import marshal
import os
import select
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyoxigraph

from camayoc._base import limits
from camayoc._base.errors import BusyError, LimitError, QueryStoppedError, TooDeepError
from camayoc._store.graph.request_limits import REQUEST_LIMITS

if TYPE_CHECKING:
    from camayoc._store.graph.snapshots import Snapshot, Tail

_POLL_SECONDS = 0.1
_ERRORS = {"SyntaxError": SyntaxError, "OSError": OSError}


class Pool:
    """Safe to share between threads. Each query has a worker to itself.

    Workers run Oxigraph, unless they are to run another `module` that calls `worker.serve`.
    """

    def __init__(self, module: str | None = None) -> None:
        self._module = module
        self._idle: list[_Worker] = []
        self._started = False
        self._lock = threading.Lock()
        self._slots = threading.Semaphore(limits.QUERIES_AT_ONCE)

    @contextmanager
    def worker(
        self, seconds: float, snapshot: "Snapshot | Tail | None" = None
    ) -> Iterator[Callable[..., Any]]:
        """A function that sends `(action, **request)` to one worker. Its calls share the `seconds`.

        A `snapshot` that is in memory is copied to the worker first, and a tail is applied there.
        """
        if not self._slots.acquire(timeout=min(seconds, limits.LOCK_SECONDS)):
            raise BusyError(f"{limits.QUERIES_AT_ONCE} other queries are running. Try again.")
        try:
            worker = self._take()
            try:
                if isinstance(snapshot, pyoxigraph.Store):
                    worker.load(snapshot)
                elif isinstance(snapshot, tuple):
                    worker.follow(snapshot)
                yield partial(worker.call, seconds, time.monotonic() + seconds)
            finally:
                self._give_back(worker)
        finally:
            self._slots.release()

    def warm(self) -> None:
        """Start the first worker, so that it loads while the caller does something else."""
        if not self._started:
            self._started = True
            self._give_back(_Worker(self._module))

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().stop()

    def _take(self) -> "_Worker":
        with self._lock:
            self._idle = [worker for worker in self._idle if worker.usable]
            return self._idle.pop() if self._idle else _Worker(self._module)

    def _give_back(self, worker: "_Worker") -> None:
        with self._lock:
            if worker.usable and len(self._idle) < limits.QUERIES_AT_ONCE:
                self._idle.append(worker)
            else:
                worker.stop()


class _Worker:
    def __init__(self, module: str | None) -> None:
        if module:
            program, path = ["-m", module], os.pathsep.join(filter(None, sys.path))
        else:
            program = ["-S", str(Path(__file__).with_name("worker.py"))]
            path = str(Path(pyoxigraph.__file__).parents[1])
        self._process = subprocess.Popen(
            [sys.executable, "-P", *program, str(limits.QUERY_MEMORY_BYTES)],
            env={**os.environ, "PYTHONPATH": path},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._parent = os.getpid()
        self._loaded: object = None
        self._applied = 0
        self._pin = ExitStack()
        self.stop = weakref.finalize(self, _kill, self._process, self._parent, self._pin)

    @property
    def usable(self) -> bool:
        """A forked child must not share its parent's workers."""
        return self._parent == os.getpid() and self._process.poll() is None

    def load(self, store: pyoxigraph.Store) -> None:
        if self._loaded is not store:
            self._loaded = None
            quads = store.dump(format=pyoxigraph.RdfFormat.N_QUADS)
            self.call(limits.QUERY_SECONDS, time.monotonic() + limits.QUERY_SECONDS, "load", quads=quads)
            self._loaded = store

    def follow(self, tail: "Tail") -> None:
        """Bring this worker's copy at least as far as the tail goes."""
        loaded, self._loaded, copy = self._loaded, None, None
        with ExitStack() as replaced:
            if loaded is not tail.name:
                replaced.enter_context(self._pin.pop_all())
                folder, pin = tail.copy()
                self._pin.enter_context(pin)
                copy, self._applied = str(folder), 0
            if edits := [tuple(each) for each in tail.edits[self._applied :]]:
                deadline = time.monotonic() + limits.QUERY_SECONDS
                self.call(limits.QUERY_SECONDS, deadline, "follow", copy=copy, edits=edits)
        self._loaded, self._applied = tail.name, self._applied + len(edits)

    def call(self, seconds: float, deadline: float, action: str, **request: Any) -> Any:
        """The worker's answer. What Oxigraph raised there is raised here."""
        try:
            error, value = self._exchange(marshal.dumps((action, request)), deadline)
        except BaseException as failure:
            self.stop()
            if isinstance(failure, TimeoutError):
                advice = "Narrow it, or raise the timeout."
                raise QueryStoppedError(
                    f"The query was stopped at the limit of {seconds:g} s. {advice}"
                ) from None
            if isinstance(failure, EOFError | BrokenPipeError):
                raise TooDeepError(
                    "The query ran out of memory or is nested too deeply. Simplify it."
                ) from None
            raise
        if error == "MemoryError":
            raise LimitError(f"The answer is over the limit of {limits.ANSWER_BYTES:,} bytes. Ask for less.")
        if error:
            raise _ERRORS.get(error, RuntimeError)(value)
        return value

    def _exchange(self, request: bytes, deadline: float) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        requests.write(request)
        requests.flush()
        poll = select.poll()
        poll.register(replies, select.POLLIN)
        while (left := deadline - time.monotonic()) > 0:
            if poll.poll(min(left, _POLL_SECONDS) * 1000):
                return marshal.load(replies)
            if (allowed := REQUEST_LIMITS.get()) and allowed.abandoned():
                raise QueryStoppedError("The query was stopped, because its client left.")
        raise TimeoutError


def _kill(process: subprocess.Popen[bytes], parent: int, pin: ExitStack) -> None:
    if parent == os.getpid():
        process.kill()
    with suppress(BrokenPipeError), process:  # Leaving closes the pipes and reaps it.
        pass
    process.wait()
    pin.close()
