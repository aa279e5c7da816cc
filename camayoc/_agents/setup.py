"""Setting a project up for a coding agent, keeping all that the user wrote in its settings."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, TypedDict

from camayoc._agents import hosts
from camayoc._agents.hosts.host import Host, Table, can_run, member, program_of
from camayoc._base import limits, links
from camayoc._base.errors import CamayocError, UnreadableError
from camayoc._base.files import read_text, write_atomically
from camayoc._base.strict_json import parse_json
from camayoc._store import location

What = Literal["hooks", "skill", "mcp"]

_SKILL = "skills/camayoc/SKILL.md"


class Installed(TypedDict):
    what: What
    file: str
    status: Literal["created", "updated", "unchanged"]


class _Edit(NamedTuple):
    """`text` is `None` if the file is right as it is."""

    what: What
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
        return bool(self.store) or not can_run(program)


def set_up(store: Path, *, agents: Sequence[str], hooks: Sequence[str]) -> list[Installed]:
    """Give the project each agent's skill and MCP entry, and the hooks of each in `hooks`.

    Every file is read and judged before any is written.
    """
    here, parent = Path.cwd(), store.parent
    is_above = store.name == location.FOLDER and parent in here.parents and parent != Path.home()
    project = parent if is_above else here
    is_found = location.nearest(project).resolve() == store.resolve()
    launch = _Launch(_program(), [] if is_found else ["--store", str(store)])
    edits: list[_Edit] = []

    def change(what: What, name: str, edit: Callable[[Table], None]) -> None:
        # One file can serve two hosts, or hold both a host's hooks and its server.
        links.refuse_on_way_to(file := project / name)
        earlier = next((each.text for each in reversed(edits) if each.file == file and each.text), None)
        edits.append(_Edit(what, file, _edited_text(file, edit, earlier)))

    for host in map(hosts.named, dict.fromkeys(hooks)):
        change("hooks", host.hooks_file, partial(_add_hooks, host, launch))
    for host in map(hosts.named, dict.fromkeys(agents)):
        if (skill := _skill(project / host.skill_folder)) not in edits:
            edits.append(skill)
        change("mcp", host.server_file, partial(_add_server, host, launch))
    return [_save(edit) for edit in edits]


def _program() -> list[str]:
    """The bare name, which suits a file in git, only if it does not depend on an activated environment."""
    script = Path(sys.executable).with_name("camayoc")
    if not script.is_file():
        return [sys.executable, "-P", "-m", "camayoc"]
    found = Path(linked) if (linked := shutil.which("camayoc")) else None
    is_linked = found and found.parent.resolve() != script.parent.resolve() and found.samefile(script)
    return ["camayoc" if is_linked else str(script)]


def _add_hooks(host: Host, launch: _Launch, settings: Table) -> None:
    if host.hooks_version:
        settings.setdefault("version", host.hooks_version)
    for event, hook in host.events.items():
        listed = member(member(settings, "hooks", {}), event, [])
        flag = [] if host.name == "claude" else ["--host", host.name]
        entry = host.hook_entry(hook, shlex.join(launch.words("hook", hook, *flag)))
        matcher = {"matcher": only} if (only := host.matcher(event)) else {}
        if not (ours := host.our_entries(listed, hook)):
            listed.append({**matcher, "hooks": [entry]} if host.groups_hooks else {**matcher, **entry})
        elif launch.replaces(program_of(ours[0])):
            ours[0].update({name: entry[name] for name in ("command", "bash") if name in entry})


def _add_server(host: Host, launch: _Launch, settings: Table) -> None:
    server = member(member(settings, host.server_section, {}), "camayoc", {})
    if "url" in server or "httpUrl" in server:
        return
    # An entry keeps its form, since somebody may rely on a tool that only the full one has.
    is_brief = "command" not in server or "--brief" in str(server.get("args"))
    if launch.replaces(server.get("command")):
        server["command"], *server["args"] = launch.words("mcp", *["--brief"] * is_brief)
        member(server, "env", {}).setdefault("CAMAYOC_AGENT", host.name)
    if is_brief and host.name == "claude":
        # Otherwise the model must search for the tools before it can call one.
        server.setdefault("alwaysLoad", True)
    host.pass_variables(server)


def _skill(folder: Path) -> _Edit:
    package = Path(__file__).parents[1]
    shipped = package / _SKILL if (package / _SKILL).exists() else None
    text = read_text(shipped or package.parent / "integrations/claude-code" / _SKILL)
    links.refuse_on_way_to(file := folder / _SKILL)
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


def _edited_text(file: Path, edit: Callable[[Table], None], unsaved: str | None) -> str | None:
    """The text of a settings file after an edit, with its own line ends, if the edit changes anything."""
    try:
        saved = unsaved or (
            read_text(file, limits.AGENT_SETTINGS_BYTES, regular=True) if file.exists() else ""
        )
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
    from camayoc._base import toml

    before, wanted = toml.loads(text), toml.loads(text)
    edit(wanted)
    changes = _changes(before, wanted)
    for name, change in changes.items():
        text = _with_toml(text, {name: change}, {**toml.loads(text), name: wanted[name]})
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
