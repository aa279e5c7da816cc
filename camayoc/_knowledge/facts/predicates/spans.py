"""The part of a source that a predicate sees, and users' regular expressions over it."""

import unicodedata
from typing import Any, NamedTuple

from camayoc._base import limits
from camayoc._base.errors import UsageError


class Document(NamedTuple):
    """Text for `ptr` to parse. The format is a file's suffix, and is guessed if it is not one we know."""

    text: str
    format: str = ""


class Span(NamedTuple):
    text: str
    """As the source has it. This is what is hashed."""
    readings: tuple[str, ...]
    """The ways to read it, first as a person would: Markdown without its markup, a string without quotes."""
    document: Document
    data: Any = None
    """The JSON value, if the span is one."""
    items: list[str] | None = None
    """The members of a Markdown list, or the nodes of a query."""
    context: str = ""
    """The text around a quote."""
    negation: str = ""
    """The words that negate a quote, which lie outside it."""


def normalise(text: str) -> str:
    """NFC with Unix line ends, and without lone surrogates, which cannot be hashed or stored."""
    text = text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)


def excerpt(text: str, around: int = 0) -> str:
    """As much of the text as may be shown, around an offset. An ellipsis marks each cut."""
    size = limits.EXCERPT_CHARACTERS
    if len(text) <= size:
        return text.strip()
    start = max(0, min(around - size // 3, len(text) - size + 2))
    end = start + size - 2
    return "…" * (start > 0) + text[start:end].strip() + "…" * (end < len(text))


def quoted(text: str) -> str:
    """A value short enough to stand in a sentence."""
    text = " ".join(normalise(text[:200]).split())
    return f"“{text}”" if len(text) <= 60 else f"“{text[:59]}…”"


def listed(texts: list[str]) -> str:
    more = f" and {len(texts) - 8:,} more" if len(texts) > 8 else ""
    return ", ".join(map(quoted, texts[:8])) + more


# Users' regular expressions, run by RE2 in time linear in the text.


def search(pattern: str, text: str) -> int | None:
    """Where the pattern first matches. Raises UsageError if it is not valid."""
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    try:
        found = re2.search(normalise(pattern), text, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")[:100]
        raise UsageError(
            f"{quoted(pattern)} is not a regular expression: {cause}. "
            "Use RE2 syntax, which has no look-around or back-references."
        ) from None
    return int(found.start()) if found else None
