"""Checking batches on every core. A worker can only pass a batch, and the caller judges any other."""

import gc
import os
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice

_MOST_WORKERS = 4
_PASSED = b"passed"


def screened(module: str, batches: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Each batch in order, and whether it passed in a process of `module`, which calls `screen`."""
    first = list(islice(batches, 2))
    workers = min(os.cpu_count() or 1, _MOST_WORKERS)
    if len(first) < 2 or workers < 2:
        yield from ((batch, False) for batch in chain(first, batches))
        return
    running: deque[tuple[bytes, Future[bool]]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for batch in chain(first, batches):
            running.append((batch, pool.submit(_passes, module, batch)))
            if len(running) > workers:
                oldest, passed = running.popleft()
                yield oldest, passed.result()
        yield from ((batch, passed.result()) for batch, passed in running)


def screen(is_sound: Callable[[bytes], bool]) -> None:
    """The whole life of a worker."""
    gc.disable()
    os.write(1, _PASSED if is_sound(sys.stdin.buffer.read()) else b"")
    os._exit(0)


def _passes(module: str, batch: bytes) -> bool:
    # -P and our own path: the worker must not import from the project that it happens to run in.
    command = [sys.executable, "-P", "-m", module]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    try:
        done = subprocess.run(command, input=batch, env=env, capture_output=True, check=False)
    except OSError:
        return False
    return done.stdout == _PASSED
