"""Running Terraform or OpenTofu. Nothing that goes wrong here may stop an apply or change its status."""

import json
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypedDict

from camayoc._base.errors import CamayocError, UsageError
from camayoc._formats.cdevents.emitting import Spool
from camayoc._knowledge.deployments.stream import Stream, part

Echo = Callable[[str], None]

_CANNOT_START = 127


class Applied(TypedDict):
    """The status to exit with, and the event's file if there is one."""

    status: int
    file: str | None
    warnings: list[str]


def run(arguments: Sequence[str], echo: Echo, *, capture: bool = False) -> Applied:
    """Without `-json` the program keeps standard output to itself, unless `capture` sends it to `echo`."""
    command, stream = _command(arguments), Stream()
    streams, at_terminal = _has_flag(command, "json"), os.isatty(0)
    try:
        child = subprocess.Popen(
            command,
            stdout=subprocess.PIPE if streams or capture else None,
            process_group=None if at_terminal else 0,
        )
    except OSError as error:
        advice = "Install it, or name the program first: camayoc terraform -- tofu apply ..."
        warning = f"{command[0]} cannot be started: {error.strerror}. {advice}"
        return {"status": _CANNOT_START, "file": None, "warnings": [warning]}
    with _passing_signals(child, at_terminal), child:
        for line in child.stdout or ():
            shown = _digest(line.decode(errors="replace").rstrip("\r\n"), stream)
            with suppress(OSError):
                echo(shown)
    status = child.returncode if child.returncode >= 0 else 128 - child.returncode
    if not streams:
        unseen = "apply" in command and "CAMAYOC_CDEVENTS_SPOOL" in os.environ
        return {"status": status, "file": None, "warnings": ["No event: add -json."] if unseen else []}
    return _report(stream, status, teardown=stream.teardown or _has_flag(command, "destroy"))


def _command(arguments: Sequence[str]) -> list[str]:
    if not arguments:
        raise UsageError("Give Terraform's arguments: camayoc terraform -- apply -json -auto-approve")
    first = arguments[0]
    named = first in ("terraform", "tofu") or (os.sep in first and not first.startswith("-"))
    return [*arguments] if named else ["terraform", *arguments]


def _has_flag(command: Sequence[str], name: str) -> bool:
    return any(word.startswith("-") and word.lstrip("-") in (name, f"{name}=true") for word in command)


def _digest(line: str, stream: Stream) -> str:
    """Count a line, and return what a person should see of it."""
    try:
        message: Any = json.loads(line)
    except (ValueError, RecursionError):
        return line
    if not isinstance(message, dict):
        return line
    stream.take(message)
    shown = (message.get("@message", line), part(message, "diagnostic").get("detail"))
    return "\n".join(str(text).rstrip() for text in shown if text)


def _report(stream: Stream, status: int, *, teardown: bool) -> Applied:
    try:
        recap = stream.recap(status)
        file = None if recap is None else str(Spool("terraform").report(recap, teardown=teardown))
    except CamayocError as error:
        return {"status": status, "file": None, "warnings": [f"No event was written. {error}"]}
    return {"status": status, "file": file, "warnings": []}


@contextmanager
def _passing_signals(child: "subprocess.Popen[bytes]", at_terminal: bool) -> Iterator[None]:
    """Outlive the child, and let each signal reach it once: at a second, it quits without saving its state.

    A terminal sends its signals to both of us. Elsewhere the child has a process group of its own.
    """

    def pass_on(number: int, _: object) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if not at_terminal:
                os.killpg(child.pid, number)
            elif number == signal.SIGTERM:
                child.terminate()

    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if is_main else ()
    before = {number: signal.signal(number, pass_on) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
