"""Claude Code. Copilot CLI and Cursor also run the hooks in its settings."""

import os

from camayoc._agents import hosts
from camayoc._agents.edits import Edit, Replacement, replacing, writing
from camayoc._agents.hosts.host import Event, Host, Table


class Claude(Host):
    name = "claude"
    edit_tools = "Edit|Write|MultiEdit"
    hooks_file = ".claude/settings.json"
    skill_folder = ".claude"
    server_file = ".mcp.json"

    def speaker(self, hook: str, event: Event) -> Host | None:
        if os.environ.get("CLAUDE_PLUGIN_ROOT") and self.is_set_up(hook, event):
            return None
        if guest := _guest(event):
            host = hosts.named(guest)
            return None if host.is_set_up(hook, event) else host
        return self

    def edits(self, event: Event) -> list[Edit]:
        given = event["tool_input"]
        if isinstance(given, str) or "file_path" not in given:
            return hosts.named("copilot").edits(event)
        if "content" in given:
            return [writing(given["file_path"], given["content"])]
        steps = [
            Replacement(each["old_string"], each["new_string"], bool(each.get("replace_all")))
            for each in given.get("edits", [given])
        ]
        return [replacing(given["file_path"], *steps)]

    def hook_entry(self, hook: str, command: str) -> Table:
        # Copilot would deny every edit on a machine where the command is missing.
        return super().hook_entry(hook, f"{command} || true" if hook == "edit" else command)


def _guest(event: Event) -> str | None:
    if "cursor_version" in event:
        return "cursor"
    # The variable alone could be inherited, from a shell of Copilot's in which Claude Code was started.
    return "copilot" if "timestamp" in event and os.environ.get("COPILOT_CLI") else None


HOST = Claude()
