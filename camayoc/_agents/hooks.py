"""Running a hook so that nothing can fail or delay the agent's turn.

The work is done in a forked process, which offers ever better texts down a pipe. This one prints the last
that came in time, whether that process then ends, crashes or goes on to catch an index up. No
library but the standard one is imported before the fork.
"""

import json
import os
import select
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, NoReturn

from camayoc._agents import hosts
from camayoc._agents.hosts.host import HOOKS, Answer, Event, Host
from camayoc._base import limits

_UNREAD = "camayoc: UNREACHABLE. Memory could not be read: the hook failed or timed out."
_CHECKING = ("edit", "stop")


class _Call(NamedTuple):
    hook: str
    host: Host
    event: Event
    store: str | None

    @property
    def agent(self) -> str:
        return os.environ.get("CAMAYOC_AGENT") or self.host.name

    @property
    def is_before_compaction(self) -> bool:
        """Some hosts start no session after a compaction, so `session-start` is also run before one."""
        return self.hook == "session-start" and "trigger" in self.event


def run(arguments: Sequence[str]) -> None:
    """Answer the hook that the arguments name. Any that are unknown, as from a newer plugin, are ignored."""
    store, name = _option("--store", arguments), (_option("--host", arguments) or "claude").lower()
    pairs = zip(["", *arguments], arguments, strict=False)
    hook = next((word for before, word in pairs if word in HOOKS and before != "--store"), None)
    if hook is None or name not in hosts.NAMES:
        if sys.stdout.isatty():
            print(f"Name a hook ({', '.join(HOOKS)}), and a --host ({', '.join(hosts.NAMES)}).", flush=True)
        return
    event = _event()
    if (host := hosts.named(name).speaker(hook, event)) is None:
        return
    call = _Call(hook, host, event, store)
    if hook == "session-start":
        _name_in_shell(call.agent)
    reading, writing = os.pipe()
    if os.fork() == 0:
        os.close(reading)
        _work(call, writing)
    os.close(writing)
    answer = _last_offer(reading, limits.HOOK_CHECK_SECONDS if hook in _CHECKING else limits.HOOK_SECONDS)
    if answer is None and hook == "session-start" and not call.is_before_compaction:
        answer = Answer(_UNREAD)
    if answer and answer.text:
        cut = answer._replace(text=answer.text[: limits.REPLY_CHARACTERS])
        print(json.dumps(host.reply(hook, cut)), flush=True)


def _option(name: str, arguments: Sequence[str]) -> str | None:
    for word, following in zip(arguments, [*arguments[1:], None], strict=True):
        if word.split("=")[0] == name:
            return word.partition("=")[2] or following
    return None


def _name_in_shell(agent: str) -> None:
    """Claude Code sources this file before each of the agent's commands. Other hooks write to it too.

    A version that marks the hook's process also marks the agent's shell, which then needs no name.
    """
    if not (file := os.environ.get("CLAUDE_ENV_FILE")) or os.environ.get("CLAUDE_CODE_CHILD_SESSION"):
        return
    import shlex

    line = os.fsencode(f"\nexport CAMAYOC_AGENT={shlex.quote(agent)}\n")
    with suppress(OSError), open(file, "a+b") as script:  # noqa: PTH123 (pathlib is slow to import)
        script.seek(0)
        if line not in script.read():
            script.write(line)


def _last_offer(pipe: int, seconds: float) -> Answer | None:
    """`seconds` is the wait for the first offer, which for a check is its verdict."""
    start, received = time.monotonic(), b""
    while (left := start + seconds - time.monotonic()) > 0 and (chunk := _read(pipe, left)):
        received += chunk
        seconds = limits.HOOK_SECONDS
    offers = received.split(b"\n")[:-1]
    last = json.loads(offers[-1]) if offers else None
    return Answer(*last) if last else None


def _offer(pipe: int, answer: Answer | None) -> bool:
    """Whether anyone was still waiting for it."""
    try:
        os.write(pipe, json.dumps(answer).encode() + b"\n")
    except BrokenPipeError:
        return False
    return True


def _work(call: _Call, pipe: int) -> NoReturn:
    try:
        os.setsid()
        signal.alarm(limits.HOOK_CATCH_UP_SECONDS)
        # The caller waits until every holder of its pipes has closed them.
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in {0, 1, 2} - {pipe}:
            os.dup2(nowhere, stream)
        if call.hook in _CHECKING:
            _check(call, pipe)
        else:
            _inform(call, pipe)
    finally:
        os._exit(0)


def _check(call: _Call, pipe: int) -> None:
    from camayoc._agents import guarding

    offer = partial(_offer, pipe)
    if call.hook == "edit":
        context = guarding.at_edit(call.host, call.event, call.store, call.agent, offer)
        os.close(pipe)
        if context:
            context.catch_up()
    elif not call.host.has_blocked(call.event):
        guarding.at_stop(call.host, call.event, call.store, offer)


def _inform(call: _Call, pipe: int) -> None:
    from camayoc._agents.workplace import Workplace

    place = Workplace(call.store, call.host.folder(call.event))
    if call.hook != "subagent-start" and place.has_store() and os.fork() == 0:
        # Beside the text, so that neither delays the other. This process holds the pipe open too.
        from camayoc._agents.sessions import Session
        from camayoc._base import git

        signal.alarm(limits.HOOK_CATCH_UP_SECONDS)
        session = Session(place, call.host.session(call.event))
        # A conversation that is resumed still holds what it was told.
        if call.hook == "session-start" and call.event.get("source") != "resume":
            session.start()
        is_new_turn = not call.is_before_compaction and call.event.get("source") != "compact"
        if is_new_turn and git.folders(place.root):
            from camayoc._agents.guarding import begin_turn

            begin_turn(place, session)
        return
    if call.is_before_compaction:
        return
    from camayoc._agents.context import Context
    from camayoc._agents.listener import Listener

    context = Context(place, call.agent)
    prompt = str(call.event.get("prompt") or call.event.get("user_prompt") or "")
    texts = {
        "session-start": context.at_session_start(),
        "prompt": context.for_prompt(prompt, Listener(place, call.host, call.event)),
        "subagent-start": context.for_subagent(),
    }
    for text in texts[call.hook]:
        if not _offer(pipe, None if text is None else Answer(text)) and call.hook == "prompt":
            break  # It came too late, so it must not count as told.
    os.close(pipe)
    context.catch_up()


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
