"""Codex, which edits by patches, and gives its servers few variables."""

from camayoc._agents.edits import Edit
from camayoc._agents.hosts.host import SERVER_VARIABLES, Event, Host, Table, member
from camayoc._agents.patches import read_patch


class Codex(Host):
    name = "codex"
    edit_tools = "apply_patch|Edit|Write"
    hooks_file = ".codex/hooks.json"
    server_file = ".codex/config.toml"
    server_section = "mcp_servers"

    def edits(self, event: Event) -> list[Edit]:
        return read_patch(event["tool_input"]["command"])

    def pass_variables(self, server: Table) -> None:
        passed = member(server, "env_vars", [])
        passed += [name for name in SERVER_VARIABLES if name not in passed]


HOST = Codex()
