"""Gemini CLI. It drops context that comes before a tool, so the edit hook also runs after one."""

from collections.abc import Mapping

from camayoc._agents.edits import Edit, Replacement, replacing, writing
from camayoc._agents.hosts.host import TIMEOUT_SECONDS, Answer, Event, Host, Table, member

_STRIPPED = ("CAMAYOC_KEY_FILE", "CAMAYOC_LEDGER", "TYPESAFE_API_KEY", "TYPESAFE_API_KEY_FILE")
"""It keeps from a server whatever looks like a secret, by its name or as a URL with a password."""


class Gemini(Host):
    name = "gemini"
    events: Mapping[str, str] = {
        "SessionStart": "session-start",
        "BeforeAgent": "prompt",
        "AfterTool": "edit",
        "BeforeTool": "edit",
        "AfterAgent": "stop",
        "PreCompress": "session-start",
    }
    edit_tools = "^(replace|write_file)$"
    hooks_file = server_file = ".gemini/settings.json"

    def edits(self, event: Event) -> list[Edit]:
        given = event["tool_input"]
        if "content" in given:
            return [writing(given["file_path"], given["content"])]
        # It replaces every match, or fails.
        return [replacing(given["file_path"], Replacement(given["old_string"], given["new_string"], True))]

    def may_deny(self, event: Event) -> bool:
        return not self.may_inform(event)

    def may_inform(self, event: Event) -> bool:
        return event.get("hook_event_name") == "AfterTool"

    def reply(self, hook: str, answer: Answer) -> dict[str, object]:
        if answer.refuses and hook == "edit":
            return {"decision": "deny", "reason": answer.text}
        return super().reply(hook, answer)

    def matcher(self, event: str) -> str | None:
        # It reports an automatic compression before every request, whether or not one follows.
        return "manual" if event == "PreCompress" else super().matcher(event)

    def hook_entry(self, hook: str, command: str) -> Table:
        return {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS * 1_000}

    def pass_variables(self, server: Table) -> None:
        for name in _STRIPPED:
            member(server, "env", {}).setdefault(name, f"${name}")


HOST = Gemini()
