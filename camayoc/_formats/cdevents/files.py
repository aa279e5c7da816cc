"""Finding the events in a file or a spool folder. One that cannot be parsed harms no other."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from camayoc._base.errors import CamayocError, UnreadableError
from camayoc._base.files import StrPath, read_text
from camayoc._base.strict_json import parse_json

_SUFFIXES = (".json", ".jsonl", ".ndjson")
_INDENTED = re.compile(r"\s*[{\[][ \t]*\n")
_NEXT_INDENTED = re.compile(r"(?<=\n[}\]])[ \t]*\n")


class Entry(NamedTuple):
    """A JSON value, or the `CamayocError` met in its stead. `place` says where in its `file` it stands."""

    file: str
    place: str
    value: object


def entries_at(path: StrPath, project: Path) -> Iterator[Entry]:
    """Raises if a single file holds no JSON at all. In a folder, such a file is one more faulty entry."""
    if path == "-" or not Path(path).is_dir():
        yield from _in_text(read_text(path), "standard input" if path == "-" else _name(Path(path), project))
        return
    try:
        # The spool's files are hidden while they are being written.
        files = sorted(file for file in Path(path).iterdir() if not file.name.startswith("."))
    except OSError as error:
        raise UnreadableError(f"{path} cannot be read: {error.strerror}.") from None
    for file in files:
        name = _name(file, project)
        try:
            if file.suffix.lower() not in _SUFFIXES or not file.is_file():
                raise UnreadableError(f"It is not a {', '.join(_SUFFIXES)} file. To read it, name it itself.")
            yield from _in_text(read_text(file), name)
        except CamayocError as error:
            yield Entry(name, "", error)


def entries_in(value: object, file: str, place: str = "") -> list[Entry]:
    if isinstance(value, list):
        return [Entry(file, f"{place} #{number}", each) for number, each in enumerate(value, 1)]
    return [Entry(file, place, value)]


def _in_text(text: str, file: str) -> list[Entry]:
    try:
        return entries_in(parse_json(text, file), file)
    except CamayocError:
        entries = list(_one_after_another(text, file))
        if entries and not any(isinstance(entry.value, dict) for entry in entries):
            raise
        return entries


def _one_after_another(text: str, file: str) -> Iterator[Entry]:
    """One value on each line, or indented ones as jq prints them."""
    text = re.sub(r"\r\n?", "\n", text)
    line = 1
    for piece in _NEXT_INDENTED.split(text) if _INDENTED.match(text) else text.split("\n"):
        # Files that were joined with cat keep their byte order marks.
        if value := piece.lstrip("\ufeff \t\n"):
            place = ":" + str(line + piece.count("\n", 0, len(piece) - len(value)))
            try:
                yield from entries_in(parse_json(value, "It"), file, place)
            except CamayocError as error:
                yield Entry(file, place, error)
        line += piece.count("\n") + 1


def _name(file: Path, project: Path) -> str:
    absolute = file.parent.resolve() / file.name
    shown = absolute.relative_to(project) if absolute.is_relative_to(project) else absolute
    return os.fsencode(shown).decode(errors="backslashreplace")
