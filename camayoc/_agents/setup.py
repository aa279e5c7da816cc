"""Setting a project up for a coding agent, keeping all that the user wrote in its settings."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

from camayoc._agents.hooks import EVENTS
from camayoc._base import limits
from camayoc._base.errors import CamayocError, UnreadableError
from camayoc._base.files import read_text, write_atomically
from camayoc._base.strict_json import parse_json
from camayoc._store import location

Table = MutableMapping[str, Any]

_SKILL = "skills/camayoc/SKILL.md"
_HOOK_TIMEOUT_SECONDS = 10


class Installed(TypedDict):
    what: Literal["hooks", "skill", "mcp"]
    file: str
    status: Literal["created", "updated", "unchanged"]


class _Edit(NamedTuple):
    """`text` is `None` if the file is right as it is."""

    what: Literal["hooks", "skill", "mcp"]
    file: Path
    text: str | None


class _Launch(NamedTuple):
    """How an agent starts Camayoc: the program, and `--store` if it would not find the store unaided."""

    program: list[str]
    store: list[str]

    def words(self, *command: str) -> list[str]:
        return [*self.program, *command, *self.store]

    def replaces(self, program: object) -> bool:
        """An entry that still runs may hold the user's changes, so it stays unless a store was named."""
        return bool(self.store) or not (isinstance(program, str) and ("$" in program or _on_path(program)))


def set_up(store: Path, *, agents: list[str], hooks: bool) -> list[Installed]:
    """Give the project each agent's skill and MCP entry, and Claude Code's hooks.

    Every file is read and judged before any is written.
    """
    here, parent = Path.cwd(), store.parent
    is_above = store.name == location.FOLDER and parent in here.parents and parent != Path.home()
    project = parent if is_above else here
    is_found = location.nearest(project).resolve() == store.resolve()
    launch = _Launch(_program(), [] if is_found else ["--store", str(store)])
    edits = []
    if hooks:
        file = project / ".claude/settings.json"
        edits.append(_Edit("hooks", file, _edited_text(file, lambda settings: _add_hooks(settings, launch))))
    if "claude" in agents:
        file = project / ".mcp.json"
        text = _edited_text(file, lambda settings: _add_server(settings, "mcpServers", "claude", launch))
        edits += [_skill(project / ".claude"), _Edit("mcp", file, text)]
    if "codex" in agents:
        file = project / ".codex/config.toml"
        text = _edited_text(file, lambda settings: _add_to_codex(settings, launch))
        edits += [_skill(project / ".agents"), _Edit("mcp", file, text)]
    return [_save(edit) for edit in edits]


def _program() -> list[str]:
    """The bare name, which suits a file in git, only if it does not depend on an activated environment."""
    script = Path(sys.executable).with_name("camayoc")
    if not script.is_file():
        return [sys.executable, "-P", "-m", "camayoc"]
    found = _on_path("camayoc")
    is_linked = found and found.parent.resolve() != script.parent.resolve() and found.samefile(script)
    return ["camayoc" if is_linked else str(script)]


def _on_path(program: str) -> Path | None:
    found = shutil.which(Path(program).expanduser() if program.startswith("~/") else program)
    return Path(found) if found else None


def _add_hooks(settings: Table, launch: _Launch) -> None:
    events = _member(settings, "hooks", {})
    for name, event in EVENTS.items():
        groups = _member(events, event, [])
        command = shlex.join(launch.words("hook", name))
        listed = (group.get("hooks") for group in groups if isinstance(group, dict))
        entries = (e for found in listed if isinstance(found, list) for e in found if isinstance(e, dict))
        is_ours = re.compile(rf"camayoc\b.* hook {name}\b").search
        ours = next((entry for entry in entries if is_ours(str(entry.get("command")))), None)
        if ours is None:
            groups.append(
                {"hooks": [{"type": "command", "command": command, "timeout": _HOOK_TIMEOUT_SECONDS}]}
            )
        elif launch.replaces(next(word for word in shlex.split(ours["command"]) if not _assigns(word))):
            ours["command"] = command


def _assigns(word: str) -> bool:
    return re.match(r"\w+=", word) is not None


def _add_server(settings: Table, section: str, agent: str, launch: _Launch) -> None:
    server = _member(_member(settings, section, {}), "camayoc", {})
    if "url" not in server and launch.replaces(server.get("command")):
        server["command"], *server["args"] = launch.words("mcp")
        _member(server, "env", {}).setdefault("CAMAYOC_AGENT", agent)


def _add_to_codex(settings: Table, launch: _Launch) -> None:
    _add_server(settings, "mcp_servers", "codex", launch)
    shell = _member(_member(settings, "shell_environment_policy", {}), "set", {})
    shell.setdefault("CAMAYOC_AGENT", "codex")


def _member(table: Table, name: str, empty: Table | list[Any]) -> Any:
    if name not in table:
        table[name] = empty
    if not isinstance(table[name], type(empty)):
        raise ValueError(f"{name!r} is not {'a list' if isinstance(empty, list) else 'a table of settings'}")
    return table[name]


def _skill(folder: Path) -> _Edit:
    package = Path(__file__).parents[1]
    shipped = package / _SKILL if (package / _SKILL).exists() else None
    text = read_text(shipped or package.parent / "integrations/claude-code" / _SKILL)
    file = folder / _SKILL
    return _Edit("skill", file, None if file.is_file() and file.read_bytes() == text.encode() else text)


def _save(edit: _Edit) -> Installed:
    what, file, text = edit
    existed = file.exists()
    if text is not None:
        # Settings may be a link into the user's dotfiles, and may be closed to others for a token's sake.
        target = file if what == "skill" else file.resolve()
        write_atomically(target, text, mode=file.stat().st_mode & 0o777 if existed else 0o666)
    status: Literal["created", "updated"] = "updated" if existed else "created"
    return {"what": what, "file": str(file), "status": "unchanged" if text is None else status}


def _edited_text(file: Path, edit: Callable[[Table], None]) -> str | None:
    """The text of a settings file after an edit, with its own line ends, if the edit changes anything."""
    try:
        saved = read_text(file, limits.AGENT_SETTINGS_BYTES) if file.exists() else ""
        text = saved.replace("\r\n", "\n")
        edited = _edited_toml(text, edit) if file.suffix == ".toml" else _edited_json(text, edit)
    except (CamayocError, ValueError, RecursionError) as error:
        raise UnreadableError(
            f"{file} cannot be edited: {str(error).rstrip('.')}. No settings were changed. "
            "Mend the file and run this again."
        ) from None
    return edited.replace("\n", "\r\n") if edited and "\r\n" in saved else edited


def _edited_json(text: str, edit: Callable[[Table], None]) -> str | None:
    before, settings = (parse_json(text if text.strip() else "{}", "it") for _ in range(2))
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    edit(settings)
    if settings == before:
        return None
    indent = re.search(r'^[ \t]+(?=")', text, re.M)
    edited = json.dumps(settings, ensure_ascii=False, indent=indent[0] if indent else 2)
    return edited.encode(errors="backslashreplace").decode() + "\n"


def _edited_toml(text: str, edit: Callable[[Table], None]) -> str | None:
    import tomllib

    before, wanted = tomllib.loads(text), tomllib.loads(text)
    edit(wanted)
    changes = _changes(before, wanted)
    for name, change in changes.items():
        text = _with_toml(text, {name: change}, {**tomllib.loads(text), name: wanted[name]})
    return text if changes else None


def _with_toml(text: str, changes: Table, wanted: Table) -> str:
    """Append new tables, else edit in place. tomlkit misplaces keys in some layouts, so each is checked."""
    import tomllib

    import tomlkit

    document = tomlkit.parse(text)
    _merge(document, changes)
    for edited in (f"{text.rstrip()}\n\n{tomlkit.dumps(changes)}".lstrip(), tomlkit.dumps(document)):
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(edited) == wanted:
                return edited
    raise ValueError(f"its layout cannot be kept. Write {next(iter(changes))} as a [table]")


def _changes(before: Table, after: Table) -> Table:
    return {
        name: _changes(before[name], value) if isinstance(before.get(name), dict) else value
        for name, value in after.items()
        if value != before.get(name)
    }


def _merge(table: Table, changes: Table) -> None:
    for name, value in changes.items():
        if isinstance(table.get(name), dict):
            _merge(table[name], value)
        else:
            table[name] = value
