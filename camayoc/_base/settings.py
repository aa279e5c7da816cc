"""A TOML file of settings. Each feature reads its own tables, and unknown keys are ignored."""

import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from camayoc._base.errors import UnreadableError
from camayoc._base.files import read_text

T = TypeVar("T")

_KINDS = {
    str: "text",
    int: "a whole number",
    float: "a number",
    list: "a list",
    dict: "a table",
    bool: "true or false",
}

# By content, since a time stamp can miss an edit. Callers share the tables, and must not change them.
_parse = lru_cache(maxsize=8)(tomllib.loads)


class Settings:
    def __init__(self, file: Path) -> None:
        self.file = file
        try:
            self._tables = _parse(read_text(file)) if file.exists() else {}
        except (ValueError, RecursionError) as error:
            raise UnreadableError(f"{file} is not valid TOML: {error}.") from None

    def get(self, *path: str, default: T) -> T:
        """The value at a path of tables and a key. It must be of the default's type."""
        value: Any = self._tables
        for depth, name in enumerate(path):
            if not isinstance(value, dict):
                raise self.invalid(*path[:depth], expected="a table")
            if name not in value:
                return default
            value = value[name]
        if type(default) is float and type(value) is int:
            value = float(value)
        if type(value) is not type(default):
            raise self.invalid(*path, expected=_KINDS[type(default)])
        return value

    def invalid(self, *path: str, expected: str) -> UnreadableError:
        return UnreadableError(f"In {self.file}, {'.'.join(path)} must be {expected}.")
