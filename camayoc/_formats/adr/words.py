"""The words for headings and statuses: those of `words.toml`, and those that a user adds.

A user's words are plain text, never patterns, in a file of the same shape as `words.toml`. Pass what `parse`
makes of it to `extended`, and read the records inside that block.
"""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from camayoc._base import toml
from camayoc._base.errors import UnreadableError

# Japanese and Chinese put no spaces between words, so each of their characters counts as one.
_UNSPACED = "\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W\d_{_UNSPACED}][\u0300-\u036f]*+)++")
_ACCENT = re.compile("[\u0300-\u036f]")
_REMARK = re.compile(r"[(（][^()（）]*[)）]|\{[^{}]*\}|<!--.*?-->")
_AND = {"and", "und", "et", "y", "e", "と", "与"}
# Roles whose headings may go on: "Decision and rationale", "Context and scope".
_MAY_GO_ON = {"decision", "proposal", "design", "context", "consequences"}
_LONGEST_LABEL = 80
_MOST_WORDS = 12
_PARTS = ("headings", "statuses", "phrases", "months")
_NUMBERING = re.compile(r"^\W*(?:[一二三四五六七八九十]+[、.．]|[IVX]+\. )")

_Phrase = tuple[str, ...]


class _Table:
    """Phrases, each with the name that it is listed under."""

    def __init__(self, *layers: Mapping[str, list[str]]) -> None:
        self.names = {_phrase(text): name for lists in layers for name in lists for text in lists[name]}
        self._firsts = {phrase[0] for phrase in self.names}

    def find(self, text: str) -> Iterator["Found"]:
        """In order. The longest phrase wins, so "not accepted" is one."""
        places = list(_WORD.finditer(text))
        plain = tuple(_plain(place[0]) for place in places)
        at = 0
        while at < len(plain):
            ends = range(min(len(plain), at + _MOST_WORDS), at, -1) if plain[at] in self._firsts else ()
            end = next((end for end in ends if plain[at:end] in self.names), None)
            if end:
                yield Found(self.names[plain[at:end]], places[at].start(), places[end - 1].end())
            at = end or at + 1


class _Words(NamedTuple):
    headings: _Table
    statuses: _Table
    phrases: _Table
    months: _Table


class Found(NamedTuple):
    """What some words are listed under, and where they lie in a text."""

    name: str
    start: int
    end: int


_extended: ContextVar[_Words | None] = ContextVar("words", default=None)


def parse(text: str) -> dict[str, Any]:
    """A user's file. An error never quotes it, since an agent may be shown the error."""
    try:
        table = toml.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r" \(at [\w ,]+\)$", str(error))
        raise UnreadableError(f"It is not valid TOML{place[0] if place else ''}.") from None
    for part, lists in table.items():
        if part not in _PARTS or not isinstance(lists, dict):
            raise UnreadableError(f"It takes only the tables {', '.join(f'[{p}]' for p in _PARTS)}.")
        for name, listed in lists.items():
            if name not in _data()[part]:
                raise UnreadableError(f"[{part}] takes only these keys: {', '.join(_data()[part])}.")
            if not isinstance(listed, list) or not all(isinstance(w, str) and _is_phrase(w) for w in listed):
                raise UnreadableError(
                    f'{part}.{name} must list phrases of 1 to {_MOST_WORDS} words, such as ["one", "or two"].'
                )
    return table


@contextmanager
def extended(table: Mapping[str, Any]) -> Iterator[None]:
    """Within the block, a user's words are known too, and they win over the usual ones."""
    token = _extended.set(_words(_data(), table) if table else None)
    try:
        yield
    finally:
        _extended.reset(token)


def role_of(label: str) -> str | None:
    """The role of a heading or key, whatever its case, number, emoji or remark in brackets."""
    role = _listed_under(label)
    return "options" if role == "alternatives" else role


def lists_only_others(heading: str) -> bool:
    """Whether a heading is one such as "Alternatives", under which the chosen option need not stand."""
    return _listed_under(heading) == "alternatives"


def statuses_in(text: str) -> Iterator[Found]:
    return _known().statuses.find(text)


def phrases_in(text: str) -> Iterator[Found]:
    """Each is named by its English."""
    return _known().phrases.find(text)


def month(word: str) -> int | None:
    number = _known().months.names.get(_phrase(word))
    return int(number) if number else None


def count(text: str) -> int:
    return len(_WORD.findall(text))


def _listed_under(label: str) -> str | None:
    label = _NUMBERING.sub("", _REMARK.sub("", label[:_LONGEST_LABEL])).replace("&", " and ")
    if role := _look_up(_phrase(label)):
        return role
    # A heading with two names: "Decision / Solution", or "決定 Decision".
    halves = label.split("/") if "/" in label else re.findall(rf"[{_UNSPACED}]+|[A-Za-z][A-Za-z ]*", label)
    roles = {_look_up(_phrase(half)) for half in halves} if halves[1:] else set()
    if "decision" in roles and roles <= {"decision", "proposal", "rationale", "design", "consequences"}:
        return "decision"
    return roles.pop() if len(roles) == 1 else None


def _look_up(phrase: _Phrase) -> str | None:
    if phrase == ("the", "status"):
        # This starts a sentence, and is no key.
        return None
    roles = _known().headings.names
    while phrase not in roles and phrase[1:] and phrase[0] in _data()["qualifiers"]:
        phrase = phrase[1:]
    if role := roles.get(phrase) or _verdict(phrase):
        return role
    if phrase[:3] == ("pros", "and", "cons") or (phrase[:2] == ("why", "this") and not phrase[3:]):
        return roles[phrase[: 3 if phrase[0] == "pros" else 2]]
    topic = _topic(phrase)
    role = _look_up(topic) if topic else None
    return role if role in _MAY_GO_ON else None


def _verdict(phrase: _Phrase) -> str | None:
    """The role of "Agreed approach" or "Option proposed"."""
    verdicts = _data()["verdicts"]
    if len(phrase) != 2 or {*phrase}.isdisjoint(verdicts["answers"]):
        return None
    return next((role for role in ("decision", "proposal") if {*phrase} & {*verdicts[role]}), None)


def _topic(phrase: _Phrase) -> _Phrase:
    """What a longer heading is about: "Solution details", "Outline of the plan", "Context and scope"."""
    aspects = _data()["aspects"]
    if phrase[1:] and phrase[-1] in aspects:
        return phrase[:-1]
    if phrase[1:2] == ("of",) and phrase[0] in aspects:
        return phrase[2:]
    joint = next((at for at, word in enumerate(phrase) if word in _AND), 0)
    return () if phrase[joint + 4 :] else phrase[:joint]


def _phrase(text: str) -> _Phrase:
    return tuple(map(_plain, _WORD.findall(unicodedata.normalize("NFC", text))))


def _plain(word: str) -> str:
    return word.lower() if word.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", word.casefold()))


def _known() -> _Words:
    return _extended.get() or _usual()


def _is_phrase(text: str) -> bool:
    return 0 < len(_phrase(text)) <= _MOST_WORDS


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


@cache
def _usual() -> _Words:
    return _words(_data())


def _words(*files: Mapping[str, Any]) -> _Words:
    return _Words(*(_Table(*(file.get(part, {}) for file in files)) for part in _PARTS))
