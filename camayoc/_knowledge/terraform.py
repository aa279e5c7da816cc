"""Running Terraform or OpenTofu, and reporting its apply. Nothing that goes wrong here may stop an apply."""

import json
import os
import shlex
import signal
import subprocess
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypedDict

from camayoc._base.errors import CamayocError, UnreadableError, UsageError
from camayoc._formats.cdevents.emitting import COUNTERS, Spool

# What the stream of `terraform apply -json` amounts to. Only counts are kept, never a value or a log.

_TALLIES = COUNTERS["terraform"].tallies
_EFFECTS = {"create": ["add"], "update": ["change"], "delete": ["remove"], "replace": ["add", "remove"]}
# Even a plan reports the data sources that it reads as if it applied them.
_CHANGES_NOTHING = ("read", "noop", "open", "renew", "close")


class Stream:
    def __init__(self) -> None:
        self._version = "1"
        self._started = False
        self._errored = 0
        self._diagnostics = 0
        self._done: Counter[str] = Counter()
        self._summary: dict[str, Any] | None = None
        self._deletes_without_reason: list[bool] = []

    def take(self, message: dict[str, Any]) -> None:
        kind, action = message.get("type"), str(part(message, "hook").get("action"))
        if kind == "version":
            self._version = str(message.get("ui", "1"))
        elif kind == "diagnostic":
            self._diagnostics += part(message, "diagnostic").get("severity", message.get("@level")) == "error"
        elif kind == "planned_change":
            change = part(message, "change")
            if change.get("action") not in _CHANGES_NOTHING:
                self._deletes_without_reason.append(
                    change.get("action") == "delete" and "reason" not in change
                )
        elif kind == "change_summary":
            if part(message, "changes").get("operation") in ("apply", "destroy"):
                self._summary = message["changes"]
        elif kind in ("apply_start", "apply_complete", "apply_errored"):
            self._started |= action not in _CHANGES_NOTHING
            self._errored += kind == "apply_errored"
            self._done.update(_EFFECTS.get(action, []) if kind == "apply_complete" else [])

    @property
    def teardown(self) -> bool:
        """A saved plan to destroy ends as an `apply`. Unlike other plans, it gives no reason for deleting."""
        planned = self._deletes_without_reason
        return (self._summary or {}).get("operation") == "destroy" or (bool(planned) and all(planned))

    def recap(self, status: int) -> dict[str, int] | None:
        """`None` if nothing was deployed or tried. Raises if the stream does not show how that went."""
        if self._version.split(".")[0] != "1":
            raise UnreadableError(
                f"The stream has version {self._version}, and only 1 is known. Upgrade Camayoc."
            )
        counted = self._done if self._summary is None else self._summary
        recap = {name: counted.get(name, 0) for name in _TALLIES}
        if any(type(count) is not int or count < 0 for count in recap.values()):
            raise UnreadableError("The stream's summary holds something that is not a count.")
        if not self._started and not any(recap.values()):
            return None
        # A resource that fails is reported in both ways.
        recap |= {"errors": max(self._errored, self._diagnostics), "exitNonzero": int(status != 0)}
        if self._summary is None and not COUNTERS["terraform"].failed(recap):
            raise UnreadableError("The stream ended with neither an error nor a final summary.")
        return recap


def part(message: dict[str, Any], name: str) -> dict[str, Any]:
    return value if isinstance(value := message.get(name), dict) else {}


# Running Terraform or OpenTofu. Nothing that goes wrong here may stop an apply or change its status.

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
    """The last mention wins, and the program puts TF_CLI_ARGS* before the command line's own flags."""
    subcommand = next((word for word in command[1:] if not word.startswith("-")), "")
    words: list[str] = []
    for variable in (f"TF_CLI_ARGS_{subcommand}", "TF_CLI_ARGS"):
        with suppress(ValueError):  # The program will name the open quote.
            words += shlex.split(os.environ.get(variable, ""))
    flags = [word.lstrip("-").partition("=") for word in [*words, *command] if word.startswith("-")]
    values = [value.lower() for flag, _, value in flags if flag == name]
    return bool(values) and values[-1] in ("", "1", "t", "true")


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
