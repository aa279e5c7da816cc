"""Which host a project's people use, as its files show."""

import os
from contextlib import suppress
from pathlib import Path

from camayoc._agents import hosts
from camayoc._base import links
from camayoc._base.errors import CamayocError
from camayoc._base.files import read_bytes

# Among equals the first wins. Most hosts read AGENTS.md, so it counts only where nothing else does.
_SIGNS = {
    "claude": ("CLAUDE.md", ".claude", "CLAUDE.local.md"),
    "cursor": (".cursor", ".cursorrules", ".cursorignore"),
    "copilot": (".github/copilot-instructions.md", ".github/instructions", ".github/prompts"),
    "gemini": ("GEMINI.md", ".gemini"),
    "codex": (".codex", "AGENTS.override.md"),
}


def likeliest(project: Path) -> tuple[str, str | None]:
    """A host, and the file that suggests it. With no sign of any, it is Claude Code."""
    found = {host: [n for n in names if os.path.lexists(project / n)] for host, names in _SIGNS.items()}
    if found[host := max(found, key=lambda each: len(found[each]))]:
        return host, found[host][0]
    return ("codex", "AGENTS.md") if os.path.lexists(project / "AGENTS.md") else ("claude", None)


def is_connected(project: Path) -> bool:
    """Whether some host's settings in the project already start Camayoc's server."""
    for name in {hosts.named(host).server_file for host in hosts.NAMES}:
        with suppress(CamayocError, OSError, RuntimeError):
            if links.inside(project.resolve(), name):
                text = read_bytes(project / name, regular=True)
                if b'"camayoc"' in text or b"mcp_servers.camayoc" in text:
                    return True
    return False
