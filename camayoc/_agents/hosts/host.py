"""What hosts have in common. Most copy Claude Code's forms, so those are the defaults."""

import json
import os
import re
from collections.abc import Mapping, MutableMapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from camayoc._base import limits

if TYPE_CHECKING:
    from camayoc._agents.edits import Edit

Event = Mapping[str, Any]
Table = MutableMapping[str, Any]

HOOKS = ("session-start", "prompt", "subagent-start", "edit", "stop")
TIMEOUT_SECONDS = 10

SERVER_VARIABLES = (
    *("CAMAYOC_STORE", "CAMAYOC_LEDGER", "CAMAYOC_KEY_FILE", "CAMAYOC_MODEL"),
    *("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE"),
    *("TYPESAFE_API_KEY", "TYPESAFE_API_KEY_FILE", "TYPESAFE_BASE_URL", "TYPESAFE_DEFAULT_MODEL"),
)
"""Without these, the server would use another ledger, key or model than the command line does."""


class Answer(NamedTuple):
    """Context for the model, or with `refuses` the reason why it may not edit or stop."""

    text: str
    refuses: bool = False


class Host:
    name: str
    events: Mapping[str, str] = {
        "SessionStart": "session-start",
        "UserPromptSubmit": "prompt",
        "SubagentStart": "subagent-start",
        "PreToolUse": "edit",
        "Stop": "stop",
    }
    """The hook that answers each of the host's events."""
    edit_tools: str
    hooks_file: str
    groups_hooks = True
    """Whether an event lists groups of entries, and not the entries themselves."""
    hooks_version: int | None = None
    skill_folder = ".agents"
    server_file: str
    server_section = "mcpServers"

    def speaker(self, hook: str, event: Event) -> "Host | None":
        """The host in whose form to answer, or `None` if another entry answers this same event."""
        return self

    def session(self, event: Event) -> str:
        return str(event.get("session_id") or "")

    def folder(self, event: Event) -> object:
        return event.get("cwd")

    def edits(self, event: Event) -> "list[Edit]":
        raise NotImplementedError

    def may_deny(self, event: Event) -> bool:
        """Whether the edit is still to be made."""
        return True

    def may_inform(self, event: Event) -> bool:
        """Whether context about an edit would reach the model."""
        return True

    def has_blocked(self, event: Event) -> bool:
        return bool(event.get("stop_hook_active"))

    def reply(self, hook: str, answer: Answer) -> dict[str, object]:
        if answer.refuses and hook == "stop":
            return {"decision": "block", "reason": answer.text}
        # An edit that passes gets no decision, since "allow" would skip the user's own prompt.
        denial = {"permissionDecision": "deny", "permissionDecisionReason": answer.text}
        said = denial if answer.refuses else {"additionalContext": answer.text}
        event = next((event for event, ours in self.events.items() if ours == hook), None)
        return {"hookSpecificOutput": {"hookEventName": event, **said}}

    def matcher(self, event: str) -> str | None:
        """What limits an event to the cases that its hook is for."""
        return self.edit_tools if self.events[event] == "edit" else None

    def hook_entry(self, hook: str, command: str) -> Table:
        return {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}

    def pass_variables(self, server: Table) -> None:
        """Have the server's entry name the variables that this host would keep from it."""

    def our_entries(self, listed: list[Any], hook: str) -> list[Table]:
        """Those that run a hook of ours, among what a settings file lists for one event."""
        if self.groups_hooks:
            groups = (group.get("hooks") for group in listed if isinstance(group, dict))
            listed = [entry for group in groups if isinstance(group, list) for entry in group]
        is_ours = re.compile(rf"camayoc\b.* hook {hook}\b").search
        return [entry for entry in listed if isinstance(entry, dict) and is_ours(command_of(entry))]

    def is_set_up(self, hook: str, event: Event) -> bool:
        """Whether the project's settings run this hook, with a program that this machine has."""
        project = os.environ.get("CLAUDE_PROJECT_DIR") or self.folder(event) or "."
        # A link in its place could lead to a terminal or a pipe, which would be waited for.
        if not os.path.isfile(settings := f"{project}/{self.hooks_file}"):  # noqa: PTH113
            return False
        with (
            suppress(OSError, ValueError, LookupError, TypeError, RecursionError),
            open(settings, "rb") as file,  # noqa: PTH123 (pathlib is slow to import)
        ):
            listed = json.loads(file.read(limits.AGENT_SETTINGS_BYTES))["hooks"]
            first = next((name for name, ours in self.events.items() if ours == hook), None)
            return any(can_run(program_of(entry)) for entry in self.our_entries(listed[first], hook))
        return False


def command_of(entry: Table) -> str:
    return str(entry.get("bash") or entry.get("command"))


def program_of(entry: Table) -> str | None:
    import shlex

    return next((word for word in shlex.split(command_of(entry)) if not re.match(r"\w+=", word)), None)


def can_run(program: object) -> bool:
    """One that is named by a variable is taken on trust."""
    if not isinstance(program, str):
        return False
    folders = [""] if "/" in program else os.get_exec_path()
    files = (os.path.join(folder, os.path.expanduser(program)) for folder in folders)  # noqa: PTH111, PTH118
    return "$" in program or any(os.access(file, os.X_OK) for file in files)


def member(table: Table, name: str, empty: Table | list[Any]) -> Any:
    """A part of some settings, which is added if it is missing."""
    if name not in table:
        table[name] = empty
    if not isinstance(table[name], type(empty)):
        raise ValueError(f"{name!r} is not {'a list' if isinstance(empty, list) else 'a table of settings'}")
    return table[name]
