"""The words for headings and statuses: those of `words.toml`, and those that a user adds.

A user's words are plain text, never patterns. They come as a table of the same shape as `words.toml`:

    [adr.headings]
    decision = ["Besluit"]

    [adr.statuses]
    rejected = ["Afgewezen"]

Pass the `adr` table to `extended`, and read the records inside that block.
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

from camayoc._base.errors import UsageError

# Japanese and Chinese put no spaces between words, so each of their characters counts as one.
_UNSPACED = "\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W\d_{_UNSPACED}][\u0300-\u036f]*+)++")
_ACCENT = re.compile("[\u0300-\u036f]")
_REMARK = re.compile(r"[(（][^()（）]*[)）]|\{[^{}]*\}")
_AND = {"and", "und", "et", "y", "e", "と", "与"}
# Roles whose headings may go on: "Decision and rationale", "Context and scope".
_MAY_GO_ON = {"decision", "context", "consequences"}
_LONGEST_LABEL = 80

_Phrase = tuple[str, ...]


class _Words(NamedTuple):
    headings: dict[_Phrase, str]
    statuses: dict[_Phrase, str]
    qualifiers: frozenset[str]
    longest_status: int


class Found(NamedTuple):
    """A status, and where its words lie in a text."""

    status: str
    start: int
    end: int


_extended: ContextVar[_Words | None] = ContextVar("words", default=None)


@contextmanager
def extended(table: Mapping[str, object]) -> Iterator[None]:
    """Within the block, a user's words are known too, and they win over the usual ones."""
    token = _extended.set(_with(_usual(), table))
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
    """The statuses that a text names, in order. The longest phrase wins, so "not accepted" is one."""
    known = _known()
    places = list(_WORD.finditer(text))
    plain = tuple(_plain(place[0]) for place in places)
    at = 0
    while at < len(plain):
        ends = range(min(len(plain), at + known.longest_status), at, -1)
        end = next((end for end in ends if plain[at:end] in known.statuses), None)
        if end:
            yield Found(known.statuses[plain[at:end]], places[at].start(), places[end - 1].end())
        at = end or at + 1


def _listed_under(label: str) -> str | None:
    label = _REMARK.sub("", label[:_LONGEST_LABEL]).replace("&", " and ")
    if role := _look_up(_phrase(label)):
        return role
    # A heading in two languages: "Decision / 決定".
    roles = {_look_up(_phrase(half)) for half in label.split("/")} if "/" in label else set()
    return roles.pop() if len(roles) == 1 else None


def _look_up(phrase: _Phrase) -> str | None:
    known = _known()
    if phrase == ("the", "status"):
        # This starts a sentence, and is no key.
        return None
    while phrase not in known.headings and phrase[1:] and phrase[0] in known.qualifiers:
        phrase = phrase[1:]
    if role := known.headings.get(phrase):
        return role
    if phrase[:3] == ("pros", "and", "cons") or (phrase[:2] == ("why", "this") and not phrase[3:]):
        return known.headings[phrase[: 3 if phrase[0] == "pros" else 2]]
    joint = next((at for at, word in enumerate(phrase) if word in _AND), 0)
    role = known.headings.get(phrase[:joint])
    return role if role in _MAY_GO_ON and not phrase[joint + 4 :] else None


def _phrase(text: str) -> _Phrase:
    return tuple(map(_plain, _WORD.findall(unicodedata.normalize("NFC", text))))


def _plain(word: str) -> str:
    return word.lower() if word.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", word.casefold()))


def _known() -> _Words:
    return _extended.get() or _usual()


@cache
def _usual() -> _Words:
    data = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return _words(_by_phrase(data["headings"]), _by_phrase(data["statuses"]), frozenset(data["qualifiers"]))


def _with(usual: _Words, table: Mapping[str, Any]) -> _Words:
    parts = {"headings": usual.headings, "statuses": usual.statuses}
    for part, lists in table.items():
        if part not in parts or not isinstance(lists, Mapping):
            raise UsageError(f"adr.{part} is not a table of words. Use [adr.headings] or [adr.statuses].")
        names = dict.fromkeys(parts[part].values())
        for name, listed in lists.items():
            if name not in names:
                raise UsageError(f'adr.{part} has no "{name}". Use one of: {", ".join(names)}.')
            if not isinstance(listed, list) or not all(isinstance(w, str) and _phrase(w) for w in listed):
                raise UsageError(f'adr.{part}.{name} must be a list of words, such as ["one", "another"].')
        parts[part] = parts[part] | _by_phrase(lists)
    return _words(parts["headings"], parts["statuses"], usual.qualifiers)


def _words(headings: dict[_Phrase, str], statuses: dict[_Phrase, str], qualifiers: frozenset[str]) -> _Words:
    return _Words(headings, statuses, qualifiers, max(map(len, statuses)))


def _by_phrase(lists: Mapping[str, list[str]]) -> dict[_Phrase, str]:
    return {_phrase(text): name for name, listed in lists.items() for text in listed}
