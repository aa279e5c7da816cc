"""Cursor, as its documentation describes it. It takes context after a tool, so the edit hook runs twice."""

from collections.abc import Mapping

from camayoc._agents import hosts
from camayoc._agents.edits import Edit
from camayoc._agents.hosts.host import TIMEOUT_SECONDS, Answer, Event, Host, Table


class Cursor(Host):
    name = "cursor"
    events: Mapping[str, str] = {
        "sessionStart": "session-start",
        "beforeSubmitPrompt": "prompt",
        "preToolUse": "edit",
        "postToolUse": "edit",
        "stop": "stop",
        "preCompact": "session-start",
    }
    edit_tools = "Write|Edit|StrReplace|Delete"
    hooks_file = ".cursor/hooks.json"
    groups_hooks = False
    hooks_version = 1
    server_file = ".cursor/mcp.json"

    def session(self, event: Event) -> str:
        return str(event.get("conversation_id") or super().session(event))

    def folder(self, event: Event) -> object:
        roots = event.get("workspace_roots")
        return event.get("cwd") or (roots[0] if roots and isinstance(roots, list) else None)

    def edits(self, event: Event) -> list[Edit]:
        """The fields are not documented, so Claude Code's are read, in both spellings that are reported."""
        spellings = {"path": "file_path", "contents": "content"}
        given = {spellings.get(name, name): value for name, value in event["tool_input"].items()}
        if event.get("tool_name") == "Delete":
            return [Edit(given["file_path"], lambda _: None)]
        return hosts.named("claude").edits({"tool_input": given})

    def may_deny(self, event: Event) -> bool:
        return not self.may_inform(event)

    def may_inform(self, event: Event) -> bool:
        return event.get("hook_event_name") == "postToolUse"

    def has_blocked(self, event: Event) -> bool:
        """A turn that the user broke off is not taken up again either."""
        return bool(event.get("loop_count")) or event.get("status", "completed") != "completed"

    def reply(self, hook: str, answer: Answer) -> dict[str, object]:
        if not answer.refuses:
            return {"additional_context": answer.text}
        if hook == "stop":
            return {"followup_message": answer.text}
        return {"permission": "deny", "agent_message": answer.text, "user_message": answer.text}

    def hook_entry(self, hook: str, command: str) -> Table:
        return {"command": command, "timeout": TIMEOUT_SECONDS}


HOST = Cursor()
