"""One reading from end to end: locate a span, follow any pointers, and apply the predicate."""

import hashlib
import re
from typing import Any, Literal, NamedTuple

from camayoc._base.errors import NotFoundError, UnreadableError, UsageError
from camayoc._knowledge.facts.predicates import grammar, locators
from camayoc._knowledge.facts.predicates.spans import excerpt, normalise

_TERMINAL_COLOUR = r"\x1b\[[0-9;]*+m"


class Judgement(NamedTuple):
    """What a source says about a claim.

    `span_hash` is the SHA-256 of the value finally judged, and is empty if none was located. `members` is
    that value if it is a JSON array. `offered` comes only with a refutation, and would be confirmed.
    """

    outcome: Literal["confirmed", "refuted", "unlocated", "errored"]
    span_hash: str = ""
    excerpt: str = ""
    reason: str = ""
    offered: Any = None
    members: list[Any] | None = None


def validate(locator: str, predicate: str, *, name: str = "") -> None:
    """Raise UsageError for a bad spec. With a file's `name`, a `#ts:` query is compiled too."""
    locators.validate(locator, name)
    grammar.parse(predicate)


def judge(text: str, locator: str, predicate: str, claim: Any, *, name: str = "") -> Judgement:
    """Judge a claim, which is a JSON value, against the text of a source called `name`. Never raises."""
    text = normalise(re.sub(_TERMINAL_COLOUR, "", text.removeprefix("\ufeff")))
    try:
        return _judge(text, locator, grammar.parse(predicate), claim, name)
    except UsageError as error:
        return Judgement("errored", reason=error.message)
    except (NotFoundError, UnreadableError) as error:
        return Judgement("unlocated", excerpt=excerpt(text), reason=error.message)
    except RecursionError:
        return Judgement("unlocated", excerpt=excerpt(text), reason="The text is nested too deeply to read.")


def _judge(text: str, locator: str, predicate: grammar.Predicate, claim: Any, name: str) -> Judgement:
    # Most commands load this package and judge nothing.
    from camayoc._knowledge.facts.predicates import comparisons, pointers

    span = locators.locate(text, locator, name)
    for pointer in predicate.pointers:
        found = pointers.follow(span, pointer)
        if isinstance(found, pointers.Absent):
            return Judgement("refuted", _hash(""), excerpt(found.nearest), found.reason)
        span = found
    finding = comparisons.compare(span, predicate, claim)
    return Judgement(
        "refuted" if finding.objection else "confirmed",
        _hash(span.text),
        span.context or finding.excerpt or excerpt(span.readings[0]),
        finding.objection,
        comparisons.suggestion(span, predicate, claim) if finding.objection else None,
        span.data if isinstance(span.data, list) else None,
    )


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


# Counterexamples, with which to show that a check can fail.

_OFFSETS = (7919, 104_729, -15_485_863)
_WORDS = ("qzvex", "xulmoq", "vyrjat")


def counterexamples(claim: Any) -> list[Any]:
    """A few values of the claim's shape that differ from it and that no source is likely to hold.

    A set always gains a wrong member, since `contains` rightly passes one that only lost some.
    """
    if isinstance(claim, bool):
        return [not claim]
    if isinstance(claim, int | float):
        # A large float absorbs any offset.
        return [claim + offset if claim + offset != claim else claim / offset for offset in _OFFSETS]
    if isinstance(claim, list):
        sample = claim[-1] if claim and not isinstance(claim[-1], bool) else ""
        new = [value for value in counterexamples(sample) if value not in claim] or counterexamples(
            str(claim)
        )
        return [[*claim, new[0]], [*claim[:-1], new[-1]]]
    if isinstance(claim, dict):
        key = next(iter(claim), _WORDS[0])
        return [{**claim, key: value} for value in counterexamples(claim.get(key))]
    text = claim.strip() if isinstance(claim, str) else ""
    if digits := re.search(r"(?<![0-9])[0-9]{1,15}(?=[^0-9]*+\Z)", text):
        before, after = text[: digits.start()], text[digits.end() :]
        return [f"{before}{int(digits[0]) + abs(offset)}{after}" for offset in _OFFSETS]
    return [text + _WORDS[0], _WORDS[1] + text, _WORDS[2] * (1 + (text == _WORDS[2]))]
