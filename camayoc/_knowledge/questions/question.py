"""One question, read from its table in a TOML file."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from camayoc._base import limits, times
from camayoc._base.errors import NotFoundError, UnreadableError
from camayoc._base.files import read_text
from camayoc._knowledge.questions import outline
from camayoc._knowledge.questions.parameters import TYPES, Parameter, as_text
from camayoc._knowledge.questions.patterns import expand

_KEYS = {
    "question": str,
    "also": list,
    "history": bool,
    "params": dict,
    "sparql": str,
    "file": str,
    "needs": list,
}
_PARAMETER_KEYS = {"type": str, "description": str, "default": object, "choices": list}
_KINDS = {str: "text in quotes", list: "a list of texts", bool: "true or false", dict: "a table"}


class Question(NamedTuple):
    """`terms` are those that its query uses or, without one, those that a query would need."""

    name: str
    area: str
    source: str
    text: str
    also: tuple[str, ...]
    history: bool
    parameters: tuple[Parameter, ...]
    sparql: str | None
    absent_file: str | None
    terms: tuple[str, ...]


def read_question(name: str, table: object, file: Path, source: str) -> Question:
    """Raises one of our errors, with how to mend the table."""
    if not isinstance(table, dict):
        raise UnreadableError("It is outside any question. Start each with a line such as [open-bugs].")
    if not re.fullmatch(r"\w[\w-]*", name) or name == "none-of-these":
        raise UnreadableError("Name the question with letters, digits and hyphens, and not none-of-these.")
    _check_keys(table, _KEYS)
    if not table.get("question", "").strip():
        raise UnreadableError('Give its words: question = "...".')
    if "sparql" in table and "file" in table:
        raise UnreadableError("Give either sparql or file.")
    parameters = tuple(_parameter(*pair) for pair in table.get("params", {}).items())
    if (sparql := _sparql(table, file.parent)) is not None:
        outline.check(sparql, [parameter.name for parameter in parameters])
    needs = [outline.iri_of(term.strip()) for term in table.get("needs", [])]
    return Question(
        name=name.lower(),
        area=file.stem.lower(),
        source=source,
        text=" ".join(table["question"].split()),
        also=tuple(table.get("also", [])),
        history=table.get("history", False),
        parameters=parameters,
        sparql=sparql,
        absent_file=table.get("file") if sparql is None else None,
        terms=tuple(needs if sparql is None else outline.terms(sparql)),
    )


def _sparql(table: Mapping[str, Any], folder: Path) -> str | None:
    text = table.get("sparql")
    if (name := table.get("file")) is not None:
        if not re.fullmatch(r"[^/\\\0]+\.(rq|sparql)", name, re.I):
            raise UnreadableError("Make file the name of an .rq file in the same folder.")
        try:
            text = read_text(folder / name, limits.QUERY_CHARACTERS)
        except NotFoundError:
            return None
    if text is not None and len(text := expand(text)) > limits.QUERY_CHARACTERS:
        raise UnreadableError(f"The query is over {limits.QUERY_CHARACTERS:,} characters. Shorten it.")
    return text


def _parameter(name: str, table: object) -> Parameter:
    if not isinstance(table, dict) or not re.fullmatch(r"[A-Za-z]\w*", name):
        raise UnreadableError(f'Declare {name} as a word, in this way: params.topic = {{ type = "text" }}.')
    _check_keys(table, _PARAMETER_KEYS)
    kind = table.get("type", "").strip().lower()
    if kind not in TYPES:
        raise UnreadableError(f"Give the parameter {name} a type: {', '.join(TYPES)}.")
    default, choices = as_text(table.get("default")), tuple(table.get("choices", []))
    parameter = Parameter(name, kind, table.get("description", ""), default, choices)
    if "default" in table:
        parameter.value(table["default"], times.now(), lambda _: None)
    return parameter


def _check_keys(table: Mapping[str, Any], kinds: Mapping[str, type]) -> None:
    for key, value in table.items():
        if key not in kinds:
            raise UnreadableError(f"{key!r} is not a key here. Use {', '.join(kinds)}.")
        is_mixed = kinds[key] is list and isinstance(value, list) and {*map(type, value)} - {str}
        if is_mixed or not isinstance(value, kinds[key]):
            raise UnreadableError(f"Make {key} {_KINDS[kinds[key]]}.")
