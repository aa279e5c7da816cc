"""The grammar of locators, and finding the span that one names."""

import re
from typing import Literal, NamedTuple

from camayoc._base.errors import NotFoundError, UsageError
from camayoc._knowledge.facts.predicates.spans import Span, excerpt, normalise, quoted

_MARKDOWN = ("md", "markdown", "mdown", "mdx", "mdc")


class Locator(NamedTuple):
    kind: Literal["whole", "heading", "lines", "quote", "syntax"]
    text: str = ""
    first: int = 0
    last: int = 0


def parse(spec: str) -> Locator:
    spec = normalise(spec).strip()
    if not spec:
        return Locator("whole")
    if spec.startswith("?q="):
        quote = spec[3:].strip()
        quote = quote[1:-1] if quote.startswith('"') and quote.endswith('"') else quote
        if quote.strip():
            return Locator("quote", quote.strip())
    elif spec.startswith("#ts:"):
        return Locator("syntax", spec[4:])
    elif lines := re.fullmatch(r"#L([0-9]{1,15})(?:-L?([0-9]{1,15}))?", spec):
        first, last = int(lines[1]), int(lines[2] or lines[1])
        if not 1 <= first <= last:
            raise UsageError(f"{spec} is not a range of lines. Count from 1 and upwards, as in #L40-58.")
        return Locator("lines", first=first, last=last)
    elif spec.startswith("#") and spec[1:].strip():
        return Locator("heading", spec[1:].strip())
    raise UsageError(f'{quoted(spec)} is not a locator. Use #HEADING, #L7, #L40-58, ?q="TEXT" or #ts:QUERY.')


def validate(spec: str, name: str) -> None:
    if (locator := parse(spec)).kind == "syntax":
        from camayoc._knowledge.facts.predicates import syntax

        syntax.validate(locator.text, _suffix(name))


def locate(text: str, spec: str, name: str) -> Span:
    """The span in normalised text. Raises NotFoundError unless there is exactly one."""
    locator, suffix = parse(spec), _suffix(name)
    if locator.kind == "heading":
        from camayoc._knowledge.facts.predicates import sections

        return sections.section(text, locator.text)
    if locator.kind == "syntax":
        from camayoc._knowledge.facts.predicates import syntax

        return syntax.nodes(text, locator.text, suffix)
    if locator.kind == "lines":
        return _span(_lines(text, locator.first, locator.last), suffix)
    span = _span(text, suffix)
    return _quote(span, locator.text) if locator.kind == "quote" else span


def require_extra(spec: str, name: str) -> None:
    """Raise if what a `#ts:` locator needs for this file is not installed."""
    from camayoc._knowledge.facts.predicates import syntax

    syntax.require_extra(parse(spec).text, _suffix(name))


def _suffix(name: str) -> str:
    return name.rpartition(".")[2].lower() if "." in name else ""


def _span(text: str, suffix: str) -> Span:
    if suffix in _MARKDOWN:
        from camayoc._knowledge.facts.predicates import sections

        return sections.read(text)
    from camayoc._knowledge.facts.predicates.values import span_of

    return span_of(text, format=suffix)


def _lines(text: str, first: int, last: int) -> str:
    lines = text.removesuffix("\n").split("\n") if text else []
    if first > len(lines):
        raise NotFoundError(f"There is no line {first:,}: the text has {len(lines):,}.")
    return "\n".join(lines[first - 1 : last])


def _quote(whole: Span, quote: str) -> Span:
    """A quote obeys the rules of `contains`, or `?q="80"` would cut a confirmation out of 8080."""
    from camayoc._knowledge.facts.predicates import mentions
    from camayoc._knowledge.facts.predicates.values import span_of

    mention = mentions.find(whole, quote)
    if mention is None:
        raise NotFoundError(mentions.explain_absence(whole, quote))
    return span_of(quote)._replace(context=excerpt(mention.text, mention.start), negation=mention.negation)
