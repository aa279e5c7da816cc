"""One check from end to end: locate a span, follow any pointers, apply the predicate."""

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
    from camayoc._knowledge.facts.predicates import comparisons, pointers, suggestions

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
        suggestions.offer(span, predicate, claim) if finding.objection else None,
        span.data if isinstance(span.data, list) else None,
    )


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
