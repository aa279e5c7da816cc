"""pySHACL on every core. Other processes pass the batches that conform, and the caller judges the rest."""

import gc
import os
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice

from camayoc._store.shacl import engines

_MOST_WORKERS = 4
_CONFORMS = b"conforms"


def doubtful(shapes: str, batches: Iterator[str]) -> Iterator[str]:
    """The batches that are not known to conform. A worker that fails for any reason passes none."""
    first = list(islice(batches, 2))
    workers = min(os.cpu_count() or 1, _MOST_WORKERS)
    if len(first) < 2 or workers < 2:
        yield from chain(first, batches)
        return
    running: deque[tuple[str, Future[bool]]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for data in chain(first, batches):
            running.append((data, pool.submit(_conforms, shapes, data)))
            while len(running) > workers:
                yield from _unless_passed(*running.popleft())
        for each in running:
            yield from _unless_passed(*each)


def _unless_passed(data: str, passed: Future[bool]) -> Iterator[str]:
    if not passed.result():
        yield data


def _conforms(shapes: str, data: str) -> bool:
    # -P and our own path: the worker must not import from the project that it happens to run in.
    command = [sys.executable, "-P", "-m", __name__]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    try:
        done = subprocess.run(
            command, input=f"{shapes}\0{data}".encode(), env=env, capture_output=True, check=False
        )
    except OSError:
        return False
    return done.stdout == _CONFORMS


if __name__ == "__main__":
    gc.disable()
    given_shapes, given_data = sys.stdin.buffer.read().decode().split("\0")
    os.write(1, b"" if engines.reference(given_shapes)(given_data) else _CONFORMS)
    os._exit(0)
