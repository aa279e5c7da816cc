"""Holding a read to its limits of time and size."""

import os
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from camayoc._base import limits
from camayoc._base.errors import LimitError, NotFoundError, UnreadableError, UsageError
from camayoc._knowledge.facts.sources.source import ReadFailure

if TYPE_CHECKING:
    from camayoc._base.settings import Settings

_LEAST_SECONDS, _MOST_SECONDS = 1.0, 86_400.0
_COMPLAINT_CHARACTERS = 300


def timeout(settings: "Settings") -> float:
    """The seconds that one whole read may take."""
    from camayoc._base.durations import parse_seconds

    try:
        seconds = parse_seconds(settings.get("sandbox", "timeout", default=f"{limits.SOURCE_SECONDS}s"))
    except UsageError:
        raise settings.invalid("sandbox", "timeout", expected='a duration such as "10s"') from None
    return min(max(seconds, _LEAST_SECONDS), _MOST_SECONDS)


def timed_out(message: str) -> ReadFailure:
    return ReadFailure(f"{message} Raise [sandbox] timeout if it needs longer.", "inconclusive")


def too_large(label: str, limit: int) -> LimitError:
    return LimitError(f"{label} is larger than the limit of {limit:,} bytes. Use a smaller source.")


def file_bytes(file: Path, label: str, limit: int) -> bytes:
    """The bytes of a regular file, at a path whose links are already resolved."""
    try:
        if not stat.S_ISREG(file.lstat().st_mode):
            raise UnreadableError(f"{label} is not a regular file.")
        # The flags hold if a link or a FIFO has taken the file's place since.
        with os.fdopen(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as stream:
            data = stream.read(limit + 1)
    except (FileNotFoundError, NotADirectoryError):
        raise NotFoundError(f"{label} does not exist.") from None
    except OSError as error:
        raise UnreadableError(f"{label} cannot be read: {error.strerror}.") from None
    if len(data) > limit:
        raise too_large(label, limit)
    return data


def output(argv: Sequence[str], cwd: Path, seconds: float, env: Mapping[str, str] | None = None) -> bytes:
    """What a program prints, if it succeeds."""
    from camayoc._base import processes

    try:
        done = processes.run(argv, seconds=seconds, limit=limits.SOURCE_BYTES, cwd=cwd, env=env)
    except processes.TimedOutError as error:
        raise timed_out(error.message) from None
    if done.status:
        how = f"exited with status {done.status}" if done.status > 0 else f"died of signal {-done.status}"
        said = _complaint(done.err)
        raise ReadFailure(f"{Path(argv[0]).name} {how}" + (f": {said}" if said else "."))
    return done.out


def _complaint(err: str) -> str:
    """The line of standard error that most likely names the cause."""
    lines = err.strip().splitlines() or [""]
    line = next((line for line in lines if line.lower().startswith(("error", "fatal"))), lines[-1])
    return "".join(filter(str.isprintable, line[:_COMPLAINT_CHARACTERS])).strip()
