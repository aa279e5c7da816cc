"""Running another program: no shell, no terminal, and bounds on its time and output."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from camayoc._base import limits
from camayoc._base.errors import LimitError, NotFoundError, UnreachableError

_POLL_SECONDS = 0.02


class TimedOutError(UnreachableError):
    """A program did not finish in time, and was killed."""


class Finished(NamedTuple):
    """`status` is negative for a signal. `err` is only the start of standard error."""

    status: int
    out: bytes
    err: str


def run(
    argv: Sequence[str],
    *,
    seconds: float,
    limit: int,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    feed: bytes = b"",
) -> Finished:
    """Run a program to its end, whatever its status. `env` replaces the environment, and `feed` is its input.

    Raises `NotFoundError` if it cannot start, `TimedOutError` after `seconds`, and `LimitError` if it prints
    more than `limit` bytes. Its whole process group is then killed, as it is on an interrupt.
    """
    name = Path(argv[0]).name
    try:
        process = subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE if feed else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        raise NotFoundError(f"{name} cannot start: {error.strerror} ({error.filename}).") from None
    with process:
        try:
            return _collect(process, name, time.monotonic() + seconds, limit, memoryview(feed))
        except BaseException as error:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            if isinstance(error, subprocess.TimeoutExpired):
                raise TimedOutError(f"{name} did not finish in {seconds:.3g} s.") from None
            raise


def _collect(
    process: "subprocess.Popen[bytes]", name: str, deadline: float, limit: int, feed: memoryview
) -> Finished:
    assert process.stdout and process.stderr
    out, err = bytearray(), bytearray()
    with selectors.DefaultSelector() as pipes:
        pipes.register(process.stdout, selectors.EVENT_READ, out)
        pipes.register(process.stderr, selectors.EVENT_READ, err)
        if process.stdin:
            os.set_blocking(process.stdin.fileno(), False)
            pipes.register(process.stdin, selectors.EVENT_WRITE)
        while pipes.get_map():
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(name, 0)
            # A daemon that the program left behind (ssh does) may hold standard error open for ever.
            over = process.stdout not in pipes.get_map() and process.poll() is not None
            ready = pipes.select(0 if over else _POLL_SECONDS)
            if over and not ready:
                break
            for pipe, _ in ready:
                if process.stdin and pipe.fileobj is process.stdin:
                    if not (feed := _unwritten(pipe.fd, feed)):
                        pipes.unregister(process.stdin)
                        process.stdin.close()
                elif chunk := os.read(pipe.fd, 65536):
                    pipe.data.extend(chunk)
                else:
                    pipes.unregister(pipe.fileobj)
            del err[limits.STDERR_BYTES :]
            if len(out) > limit:
                raise LimitError(f"{name} printed more than the limit of {limit:,} bytes. Ask it for less.")
    status = process.wait(max(0, deadline - time.monotonic()))
    return Finished(status, bytes(out), err.decode(errors="replace"))


def _unwritten(descriptor: int, feed: memoryview) -> memoryview:
    try:
        return feed[os.write(descriptor, feed) :]
    except BlockingIOError:
        return feed
    except BrokenPipeError:
        return feed[:0]
