"""What each predicate asks of a span, and the correction that a refuting span suggests."""

import re
from decimal import Decimal
from typing import Any, NamedTuple

from camayoc._base import limits
from camayoc._knowledge.facts.predicates import mentions, spans, values
from camayoc._knowledge.facts.predicates.grammar import OPERATORS, Predicate
from camayoc._knowledge.facts.predicates.spans import Span, excerpt, listed, quoted

_BULLET = re.compile(r"^(?:[-*+•]|\d+[.)])\s+")


class Finding(NamedTuple):
    """Why the predicate fails (empty if it holds), and the text around the match if there is one."""

    objection: str = ""
    excerpt: str = ""


def compare(span: Span, predicate: Predicate, claim: Any) -> Finding:
    _, name, argument, sign = predicate
    if name == "exists":
        return Finding("" if span.readings[0].strip() else "The span is empty.")
    if name == "matches":
        return _matches(span, argument or "")
    if name == "num":
        return _compares(span, sign, argument or "")
    claim = claim if argument is None else argument
    if _is_empty(claim) and not (name == "equals" and isinstance(span.data, list | dict)):
        return Finding("An empty value cannot be confirmed.")
    if span.negation:
        return Finding(f"The quote occurs only negated: {quoted(span.negation)}.")
    if isinstance(claim, list):
        return _equals_set(span, claim) if name == "equals" else _contains_set(span, claim)
    return _equals(span, claim) if name == "equals" else _contains(span, claim)


def members(span: Span) -> list[Any]:
    """The span as a set: a JSON array, a list, one member a line, or one line with commas."""
    if isinstance(span.data, list):
        return span.data
    if span.items:
        return span.items
    lines = [_BULLET.sub("", line.strip()) for line in span.readings[0].split("\n") if line.strip()]
    parts = lines[0].split(",") if len(lines) == 1 else lines
    return [part.strip() for part in parts if part.strip()]


def _is_empty(claim: Any) -> bool:
    if isinstance(claim, list):
        return all(map(_is_empty, claim))
    return claim == {} or not values.spell(claim).strip()


def _matches(span: Span, pattern: str) -> Finding:
    for text in span.readings:
        if (start := spans.search(pattern, text)) is not None:
            return Finding(excerpt=excerpt(text, start))
    return Finding(f"Nothing matches {quoted(pattern)}.")


def _compares(span: Span, sign: str, bound: str) -> Finding:
    text = span.readings[0]
    if (found := values.number(text)) is None:
        return Finding(f"{quoted(text)} is not a plain number, such as 1000 or 0.5.")
    holds = OPERATORS[sign](found, Decimal(bound))
    return Finding("" if holds else f"{quoted(text)} is not {sign} {bound}.")


def _equals(span: Span, claim: Any) -> Finding:
    if any(values.same(claim, found) for found in (*span.readings, span.data) if found is not None):
        return Finding()
    return Finding(f"The source says {quoted(span.readings[0])}, not {quoted(values.spell(claim))}.")


def _contains(span: Span, claim: Any) -> Finding:
    if isinstance(claim, dict) and span.data is not None:
        return _contains_object(span.data, claim)
    if isinstance(span.data, list | dict) and not re.search(r'"|^[\[{]', values.spell(claim)):
        # Escapes such as \n and \u00e9 would hide a token.
        span = span._replace(readings=("\n\n".join(_leaves(span.data)),))
        return _mentioned(span, claim, shown=span.text)
    return _mentioned(span, claim)


def _mentioned(span: Span, claim: Any, shown: str = "") -> Finding:
    mention = mentions.find(span, claim)
    if mention is None:
        return Finding(mentions.explain_absence(span, claim))
    wanted = values.spell(claim)
    around = excerpt(shown, shown.find(wanted)) if shown else excerpt(mention.text, mention.start)
    if mention.negation:
        return Finding(f"{quoted(wanted)} occurs only negated: {quoted(mention.negation)}.", around)
    return Finding(excerpt=around)


def _contains_object(data: Any, claim: dict[str, Any]) -> Finding:
    for found in data if isinstance(data, list) else [data]:
        if isinstance(found, dict) and values.same(claim, {key: found[key] for key in claim if key in found}):
            return Finding()
    return Finding(f"No object holds all of {quoted(values.spell(claim))}.")


def _leaves(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = [part for pair in value.items() for part in pair]
    if isinstance(value, list):
        return [leaf for item in value for leaf in _leaves(item)]
    return [values.spell(value)]


def _equals_set(span: Span, claim: list[Any]) -> Finding:
    if not isinstance(span.data, list) and values.same(claim, [span.readings[0]]):
        return Finding()
    missing, extra = values.difference(claim, members(span))
    return Finding(_report({"Missing from the source": missing, "Extra in the source": extra}))


def _contains_set(span: Span, claim: list[Any]) -> Finding:
    if isinstance(span.data, list):
        return Finding(_report({"Missing from the source": values.difference(claim, span.data)[0]}))
    found = [(item, mentions.find(span, item)) for item in claim]
    missing = [item for item, mention in found if mention is None]
    negated = [mention.negation for _, mention in found if mention and mention.negation]
    around = next((excerpt(mention.text, mention.start) for _, mention in found if mention), "")
    return Finding(_report({"Missing from the source": missing, "Only negated": negated}), around)


def _report(groups: dict[str, list[Any]]) -> str:
    spelled = {label: list(dict.fromkeys(map(values.spell, items))) for label, items in groups.items()}
    return " ".join(f"{label}: {listed(texts)}." for label, texts in spelled.items() if texts)


# The correction that a refuting source suggests.

_LABEL = re.compile(r"^[\w .-]+(?::\s|=)")


def suggestion(span: Span, predicate: Predicate, claim: Any) -> Any:
    """The one value that stands out and that this same check confirms, or None."""
    if predicate.name not in ("equals", "contains") or predicate.argument is not None:
        return None
    value = _candidate(span, claim, whole=predicate.name == "equals")
    if value is None or len(values.spell(value)) > limits.RECORD_BYTES:
        return None
    return None if compare(span, predicate, value).objection else value


def _candidate(span: Span, claim: Any, *, whole: bool) -> Any:
    text = span.readings[0].strip()
    if isinstance(span.data, list | dict):
        return span.data if whole or isinstance(span.data, type(claim)) else None
    if isinstance(claim, list):
        found = members(span)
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
