"""Editing another program's JSON or TOML settings, keeping all that the user wrote."""

import json
import re
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from camayoc._base import limits
from camayoc._base.errors import CamayocError, UnreadableError
from camayoc._base.files import read_text
from camayoc._base.strict_json import parse_json

Table = MutableMapping[str, Any]


def edited_text(file: Path, edit: Callable[[Table], None]) -> str | None:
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
