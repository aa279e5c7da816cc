"""Which instruction files a host has given its model. In doubt it has not, so that a rule is still told."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from camayoc._base import limits, links

_WHOLE = sys.maxsize
_CODEX_BYTES = 32 * 1_024
_FRONT_MATTER = re.compile(r"\s*+---[^\S\n]*+\n(.*?)\n---", re.S)
_CODE = re.compile(r"^[ \t]*```.*?(?:^[ \t]*```|\Z)|`[^`\n]*`", re.M | re.S)
_IMPORT = re.compile(r"(?<!\S)@([\w./-]+\.(?:md|mdc|mdx|markdown|txt))\b", re.I)
_NESTED = re.compile(rb'"type":"nested_memory","path":("(?:[^"\\\n]|\\.)*+")')
_COMPACTED = b'"subtype":"compact_boundary"'


class Conversation(NamedTuple):
    """`folder` is where the agent is. Claude Code's `transcript` names the nested files that it has read."""

    host: str
    folder: object = None
    transcript: object = None

    def loaded(self, root: Path) -> dict[Path, int]:
        """Each file, with links resolved, and the last of its lines that the model has."""
        if self.host == "codex":
            return dict(_for_codex(root, self.folder))
        # An agent that has since moved to another worktree was not given that one's files.
        start = real(Path(os.environ.get("CLAUDE_PROJECT_DIR") or root))
        files = _at_start(self.host, root) if start.is_relative_to(root) else []
        files += _nested(self.transcript) if self.host == "claude" else []
        return {real(file): _WHOLE for file in files}


def real(file: Path) -> Path:
    """`Path.resolve` raises for a loop of links."""
    return Path(os.path.realpath(file))


def _at_start(host: str, root: Path) -> list[Path]:
    agents, claude, gemini = root / "AGENTS.md", root / "CLAUDE.md", root / "GEMINI.md"
    if host == "gemini":
        return _with_imports(root, *(root / name for name in _gemini_names(root)))
    if host == "cursor":
        rules = _under(root, ".cursor/rules", "*.mdc")
        return [
            agents,
            root / ".cursorrules",
            *(f for f in rules if _declares(root, f, r"alwaysApply:\s*true")),
        ]
    unscoped = [f for f in _under(root, ".claude/rules", "*.md") if not _declares(root, f, "paths:")]
    if host == "copilot":
        return [
            root / ".github/copilot-instructions.md",
            gemini,
            *_with_imports(root, agents, claude),
            *unscoped,
        ]
    own = [file for file in (claude, root / ".claude/CLAUDE.md") if file.is_file()]
    return _with_imports(root, *(own or [agents]), *unscoped)


def _under(root: Path, folder: str, pattern: str) -> list[Path]:
    return [*(root / folder).rglob(pattern)] if links.inside(root, folder) else []


def _for_codex(root: Path, folder: object) -> Iterator[tuple[Path, int]]:
    """One file for each folder down to the agent's, until its allowance is spent."""
    here = real(Path(folder)) if isinstance(folder, str) and "\0" not in folder else root
    room = _CODEX_BYTES
    for each in [each for each in (*reversed(here.parents), here) if each.is_relative_to(root)] or [root]:
        file = override if (override := each / "AGENTS.override.md").is_file() else each / "AGENTS.md"
        data = _text(root, file).encode()
        yield real(file), _WHOLE if len(data) <= room else data[:room].count(b"\n")
        room = max(room - len(data), 0)


def _gemini_names(root: Path) -> list[str]:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        named = json.loads(_text(root, root / ".gemini/settings.json"))["context"]["fileName"]
        return [named] if isinstance(named, str) else [*map(str, named)]
    return ["GEMINI.md"]


def _with_imports(root: Path, *files: Path) -> list[Path]:
    """Only plain `@path` imports are seen, since a Markdown parser is too slow to load here."""
    found = [*dict.fromkeys(map(real, files))]
    for file in found:
        if "@" in (text := _text(root, file)):
            named = {real(file.parent / name) for name in _IMPORT.findall(_CODE.sub("", text))}
            found += named.difference(found)
    return found


def _nested(transcript: object) -> list[Path]:
    """Since the last compaction, which drops them."""
    with suppress(OSError, ValueError):
        if isinstance(transcript, str) and (path := Path(transcript)).is_file():
            with path.open("rb") as file:
                file.seek(max(path.stat().st_size - limits.TRANSCRIPT_BYTES, 0))
                recent = file.read().rpartition(_COMPACTED)[2]
            return [Path(json.loads(name)) for name in _NESTED.findall(recent)]
    return []


def _declares(root: Path, file: Path, key: str) -> bool:
    front = _FRONT_MATTER.match(_text(root, file))
    return bool(front and re.search(rf"^[ \t]*+{key}", front[1], re.M | re.I))


def _text(root: Path, file: Path) -> str:
    with suppress(OSError, ValueError):
        if links.inside(root, file) and file.is_file():
            with file.open("rb") as opened:
                return opened.read(limits.RECORD_BYTES).decode("utf-8-sig", "replace")
    return ""
