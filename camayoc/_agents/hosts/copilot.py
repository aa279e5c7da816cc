"""GitHub Copilot CLI. Through Claude Code's settings its events have Claude's names, but its own fields."""

import json
from collections.abc import Mapping

from camayoc._agents.edits import Edit, Replacement, inserting, replacing, writing
from camayoc._agents.hosts.host import TIMEOUT_SECONDS, Answer, Event, Host, Table
from camayoc._agents.patches import read_patch


class Copilot(Host):
    name = "copilot"
    events: Mapping[str, str] = {
        "sessionStart": "session-start",
        "userPromptSubmitted": "prompt",
        "subagentStart": "subagent-start",
        "preToolUse": "edit",
        "agentStop": "stop",
        "preCompact": "session-start",
    }
    edit_tools = "edit|create|apply_patch|str_replace_editor"
    hooks_file = ".github/hooks/camayoc.json"
    groups_hooks = False
    hooks_version = 1
    server_file = ".mcp.json"

    def session(self, event: Event) -> str:
        return str(event.get("sessionId") or super().session(event))

    def edits(self, event: Event) -> list[Edit]:
        given = event.get("toolArgs") or event["tool_input"]
        if isinstance(given, str):
            given = json.loads(given) if given.lstrip().startswith(("{", '"')) else given
        if isinstance(given, str):
            return read_patch(given)
        if "file_text" in given:
            return [writing(given["path"], given["file_text"])]
        if "old_str" in given:
            return [replacing(given["path"], Replacement(given["old_str"], given.get("new_str") or ""))]
        if "insert_line" in given:
            return [inserting(given["path"], given["insert_line"], given["new_str"])]
        return read_patch(given.get("input") or given.get("patch") or "")

    def reply(self, hook: str, answer: Answer) -> dict[str, object]:
        if not answer.refuses:
            return {"additionalContext": answer.text}
        if hook == "edit":
            return {"permissionDecision": "deny", "permissionDecisionReason": answer.text}
        return super().reply(hook, answer)

    def hook_entry(self, hook: str, command: str) -> Table:
        # Any failure denies the tool, even that of a teammate who has not installed Camayoc.
        return {"type": "command", "bash": f"{command} || true", "timeoutSec": TIMEOUT_SECONDS}


HOST = Copilot()
