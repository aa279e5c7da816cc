"""Running a hook so that nothing can fail or delay the agent's turn.

The work is done in a forked process, which offers ever better texts down a pipe. This one prints the last
that came in time, whether that process then ends, crashes or goes on to catch an index up. Only the
standard library is imported before the fork.
"""

import json
import os
import select
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from camayoc._base import limits

EVENTS = {"session-start": "SessionStart", "prompt": "UserPromptSubmit"}
"""Our name for each hook, and Claude Code's for its event."""

_AGENT = "claude"
_UNREAD = "camayoc: UNREACHABLE. Memory could not be read: the hook failed or timed out."


def run(arguments: Sequence[str]) -> None:
    """Answer the hook that the arguments name. Any that are unknown, as from a newer plugin, are ignored."""
    hook = next((word for word in arguments if word in EVENTS), None)
    if hook is None:
        if sys.stdout.isatty():
            print(f"Name a hook: {' or '.join(EVENTS)}.", flush=True)
        return
    agent = os.environ.get("CAMAYOC_AGENT") or _AGENT
    if hook == "session-start":
        _name_in_shell(agent)
    reading, writing = os.pipe()
    if os.fork() == 0:
        os.close(reading)
        _work(hook, _store_in(arguments), agent, writing)
    os.close(writing)
    text = _last_offer(reading)
    if text is None and hook == "session-start":
        text = _UNREAD
    if text:
        context = {"hookEventName": EVENTS[hook], "additionalContext": text[: limits.REPLY_CHARACTERS]}
        print(json.dumps({"hookSpecificOutput": context}), flush=True)


def _store_in(arguments: Sequence[str]) -> str | None:
    for word, following in zip(arguments, [*arguments[1:], None], strict=True):
        if word.split("=")[0] == "--store":
            return word.partition("=")[2] or following
    return None


def _name_in_shell(agent: str) -> None:
    """Claude Code sources this file before each of the agent's commands. Other hooks write to it too."""
    if not (file := os.environ.get("CLAUDE_ENV_FILE")):
        return
    import shlex

    line = os.fsencode(f"\nexport CAMAYOC_AGENT={shlex.quote(agent)}\n")
    with suppress(OSError), open(file, "a+b") as script:  # noqa: PTH123 (pathlib is slow to import)
        script.seek(0)
        if line not in script.read():
            script.write(line)


def _last_offer(pipe: int) -> str | None:
    deadline = time.monotonic() + limits.HOOK_SECONDS
    received = b""
    while (left := deadline - time.monotonic()) > 0 and (chunk := _read(pipe, left)):
        received += chunk
    offers = received.split(b"\n")[:-1]
    last: str | None = json.loads(offers[-1]) if offers else None
    return last


def _work(hook: str, store: str | None, agent: str, pipe: int) -> NoReturn:
    try:
        os.setsid()
        signal.alarm(limits.HOOK_CATCH_UP_SECONDS)
        event = _event()
        # The caller waits until every holder of its pipes has closed them.
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in {0, 1, 2} - {pipe}:
            os.dup2(nowhere, stream)

        from camayoc._agents.context import Context

        context = Context(store, event.get("cwd"), agent)
        prompt = str(event.get("prompt") or event.get("user_prompt") or "")
        for text in context.at_session_start() if hook == "session-start" else context.for_prompt(prompt):
            with suppress(BrokenPipeError):
                os.write(pipe, json.dumps(text).encode() + b"\n")
        os.close(pipe)
        context.catch_up()
    finally:
        os._exit(0)


def _event() -> dict[str, object]:
    """The JSON object on standard input, or an empty one. Input that is left open is not waited for."""
    data = bytearray()
    with suppress(OSError, ValueError, RecursionError):
        while not os.isatty(0) and (chunk := _read(0, limits.HOOK_INPUT_SECONDS)):
            data += chunk
            if len(data) > limits.HOOK_INPUT_BYTES:
                return {}
        if isinstance(event := json.loads(data.decode("utf-8-sig", "replace")), dict):
            return event
    return {}


def _read(descriptor: int, seconds: float) -> bytes:
    return os.read(descriptor, 2**16) if select.select([descriptor], [], [], seconds)[0] else b""
