"""File locks that the system releases when their process dies."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from camayoc._base import limits
from camayoc._base.errors import BusyError

_POLL_SECONDS = 0.002


@contextmanager
def locked(file: Path, *, shared: bool = False, wait: float | None = None) -> Iterator[None]:
    """Hold a lock on `file` against other processes and threads. It is not re-entrant."""
    wait = limits.LOCK_SECONDS if wait is None else wait
    deadline = time.monotonic() + wait
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        while not _try_lock(descriptor, shared):
            if time.monotonic() >= deadline:
                raise BusyError(f"Another process has held {file} for {wait:g} s. Try again.")
            time.sleep(_POLL_SECONDS)
        yield
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int, shared: bool) -> bool:
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
