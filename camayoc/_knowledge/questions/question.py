"""One question, read from its table in a TOML file: its parameters and its stored query.

They are expanded when a file is read, and take only variables, so no parameter's value comes near them.
"""

import re
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import date, datetime
from functools import cache
from itertools import accumulate, count, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from camayoc._base import limits, times
from camayoc._base.errors import NotFoundError, UnreadableError, UsageError
from camayoc._base.files import read_text
from camayoc._formats.sparql import check_syntax, parse, refuse_unsafe
from camayoc._model.terms import Literal, is_iri
from camayoc._model.vocabulary import CAM, OWL, PREFIXES, PROV, RDF, RDFS, TYPE, nfc

# Pieces of SPARQL that many queries need, written `{{name ?argument ...}}`.

_USE = re.compile(r"\{\{\s*([a-z][a-z-]*)((?:\s+[?$]\w+)*)\s*\}\}")
_VARIABLE = re.compile(r"\?[A-Za-z]\w*")


def expand(sparql: str) -> str:
    """The query with each pattern written out. Its lines keep their numbers."""
    return _expand(sparql, count())


def _expand(sparql: str, uses: Iterator[int]) -> str:
    def written_out(use: re.Match[str]) -> str:
        name, given = use[1], use[2].split()
        if name not in _patterns():
            raise UnreadableError(f"There is no pattern {name!r}. Use one of {', '.join(_patterns())}.")
        formal, body = _patterns()[name]
        if len(given) != len(formal):
            raise UnreadableError(f"Write the pattern as {{{{{name} {' '.join(formal)}}}}}.")
        # A pattern's other variables are its own, each time that it is used.
        arguments, own = dict(zip(formal, given, strict=True)), next(uses)
        renamed = _VARIABLE.sub(lambda found: arguments.get(found[0], f"{found[0]}__{own}"), body)
        return _expand(renamed, uses)

    return _USE.sub(written_out, sparql)


@cache
def _patterns() -> dict[str, tuple[list[str], str]]:
    table = tomllib.loads(read_text(Path(__file__).with_name("patterns.toml")))
    one_line = {heading: " ".join(map(str.strip, body.splitlines())) for heading, body in table.items()}
    return {heading.split()[0]: (heading.split()[1:], body.strip()) for heading, body in one_line.items()}


# What a stored query uses: its parameters, and the terms that must be declared for it to give rows.

_PREFIX = re.compile(r"PREFIX\s+([\w.-]*):\s*<([^>]*)>", re.I)
_DEPTH = {"{": 1, "(": 1, "}": -1, ")": -1}


def check(sparql: str, parameters: Collection[str]) -> None:
    """Raise unless this is a read-only query whose `$variables` are exactly these parameters."""
    from camayoc._store.graph.bindings import bind

    words = _words(sparql)
    if max(accumulate(_DEPTH.get(word, 0) for word in words), default=0) > limits.NESTING_DEPTH:
        raise UnreadableError(f"The query is nested more than {limits.NESTING_DEPTH} deep. Flatten it.")
    refuse_unsafe(sparql)
    check_syntax(sparql)
    if undeclared := [word for word in words if word[0] == "$" and word[1:] not in parameters]:
        raise UnreadableError(f"The query uses {undeclared[0]}. Declare it as params.{undeclared[0][1:]}.")
    if unused := [name for name in parameters if f"${name}" not in words]:
        raise UnreadableError(f"The parameter {unused[0]} is not used. Write ${unused[0]} in the query.")
    try:
        parse(bind(sparql, dict.fromkeys(parameters, 0))[0])
    except SyntaxError:
        raise UnreadableError(
            "The query sets one of its parameters. Give that variable another name."
        ) from None


def terms(sparql: str) -> list[str]:
    """Every `cam:` term, and every class of a team's own. The gate leaves their properties free."""
    prefixes = {**PREFIXES, **dict(_PREFIX.findall(sparql))}
    return list(dict.fromkeys(_terms([iri_of(word, prefixes) for word in _words(sparql)])))


def iri_of(word: str, prefixes: dict[str, str] = PREFIXES) -> str:
    """An IRI in full. Any other word comes back as it is."""
    if word.startswith("<"):
        return word[1:-1]
    prefix, colon, local = word.partition(":")
    return prefixes[prefix] + local if colon and prefix in prefixes else word


def _terms(words: list[str]) -> Iterator[str]:
    for before, word in pairwise(["", *words]):
        is_class = before in ("a", TYPE, RDFS + "subClassOf") and ":" in word and word[0] not in "\"'"
        if (word.startswith(CAM) and word != CAM) or (
            is_class and not word.startswith((RDF, RDFS, OWL, PROV))
        ):
            yield word


def _words(sparql: str) -> list[str]:
    from camayoc._store.graph.bindings import TOKEN

    return [word for word in TOKEN.findall(sparql) if word[0] != "#"]


# A question's parameters, from what people type to the values that are bound.

TYPES = {
    "iri": "an IRI, a fact's key or a record's id",
    "text": "text",
    "int": "a whole number",
    "date": "a day, such as 2026-03-01 or today",
    "time": "a time, such as 2026-03-01T09:30:00Z or now",
}

Value = str | Literal | int | date


class Parameter(NamedTuple):
    """It is required unless it has a default."""

    name: str
    type: str
    description: str = ""
    default: str | None = None
    choices: tuple[str, ...] = ()

    def value(self, given: object, now: datetime, find: Callable[[str], str | None]) -> Value:
        """`find` gives the IRI of the record that a REF names, if there is one."""
        text = as_text(given)
        try:
            if text is None:
                raise ValueError
            text.encode()
            return self._convert(text, now, find)
        except (ValueError, UsageError):
            expected = f"one of {', '.join(self.choices)}" if self.choices else TYPES[self.type]
            raise UsageError(f"The parameter {self.name} must be {expected}, not {given!r}.") from None

    def _convert(self, text: str, now: datetime, find: Callable[[str], str | None]) -> Value:
        word = text.strip().lower()
        if self.choices:
            text = self.choices[[choice.lower() for choice in self.choices].index(word)]
        match self.type:
            case "iri":
                return find(text) or _iri(text)
            case "int" if not re.fullmatch(r"[+-]?[0-9]{1,18}", word):
                raise ValueError
            case "int":
                return int(word)
            case "date":
                return now.date() if word == "today" else date.fromisoformat(word)
            case "time":
                return now if word == "now" else times.parse(text)
        return Literal(nfc(text))


def as_text(given: object) -> str | None:
    """A value from TOML, JSON or Python as it would be typed, unless it is of no use as a parameter."""
    if isinstance(given, date):
        return given.isoformat()
    return str(given) if isinstance(given, str | int) and not isinstance(given, bool) else None


def _iri(text: str) -> str:
    iri = text.strip().removeprefix("<").removesuffix(">")
    if not is_iri(iri):
        raise ValueError
    prefix, _, local = iri.partition(":")
    return PREFIXES[prefix] + local if prefix in PREFIXES else iri


# One question, read from its table in a TOML file.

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
        check(sparql, [parameter.name for parameter in parameters])
    needs = [iri_of(term.strip()) for term in table.get("needs", [])]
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
        terms=tuple(needs if sparql is None else terms(sparql)),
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
