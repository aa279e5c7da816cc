"""The correction that a refuting source suggests."""

import re
from typing import Any

from camayoc._base import limits
from camayoc._knowledge.facts.predicates import comparisons, mentions, values
from camayoc._knowledge.facts.predicates.grammar import Predicate
from camayoc._knowledge.facts.predicates.spans import Span

_LABEL = re.compile(r"^[\w .-]+(?::\s|=)")


def offer(span: Span, predicate: Predicate, claim: Any) -> Any:
    """The one value that stands out and that this same check confirms, or None."""
    if predicate.name not in ("equals", "contains") or predicate.argument is not None:
        return None
    value = _candidate(span, claim, whole=predicate.name == "equals")
    if value is None or len(values.spell(value)) > limits.RECORD_BYTES:
        return None
    return None if comparisons.compare(span, predicate, value).objection else value


def _candidate(span: Span, claim: Any, *, whole: bool) -> Any:
    text = span.readings[0].strip()
    if isinstance(span.data, list | dict):
        return span.data if whole or isinstance(span.data, type(claim)) else None
    if isinstance(claim, list):
        found = comparisons.members(span)
        if not span.items and not all(map(_is_name, found)):
            return None
        return [_like(claim[0] if claim else "", item) for item in dict.fromkeys(found)]
    if span.data is not None:
        return _like(claim, text) if isinstance(span.data, str) else span.data
    if whole:
        return _like(claim, text) if len(text) <= limits.EXCERPT_CHARACTERS else None
    if values.is_number(claim):
        numbers = {found[0] for found in mentions.numbers(text)}
        return values.scalar(numbers.pop()) if len(numbers) == 1 else None
    text = _LABEL.sub("", text).strip().removesuffix(".").strip("\"'")
    return _like(claim, text) if _is_name(text) else None


def _is_name(text: str) -> bool:
    """One word, or a few with capitals, as against a sentence, which in Chinese has no spaces."""
    words = text.split()
    if "\n" in text or len(text) > 100 or re.search(r"[。，<]|[\u3040-\u9fff]{5}", text):
        return False
    return len(words) == 1 or (1 < len(words) <= 3 and all(word[0].isupper() for word in words))


def _like(claim: Any, text: str) -> Any:
    return text if isinstance(claim, str) else values.scalar(text)
