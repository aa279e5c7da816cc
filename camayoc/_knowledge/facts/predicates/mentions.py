"""Finding a claim in text as a whole token, and noticing when the text negates it."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

from camayoc._knowledge.facts.predicates import values
from camayoc._knowledge.facts.predicates.spans import Span, quoted

# Scripts that put no space between words, or none before a particle.
_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")
_NUMERALS = "〇零一二三四五六七八九十百千万亿"
_CONNECTORS = "-‐‑.+"
_NUMBER = re.compile(r"[+-]?(?:\d++(?:\.\d++)?|\.\d++)(?:[eE][+-]?\d++)?", re.ASCII)
_THOUSANDS = re.compile(r"(?<=\d),\d{3}(?!\d)")

_NEGATION_REACH = 80
_GAP = r"[ \t\xa0*_`\"'“”‘’@\[]*+"
_SPACE = rf"(?:{_GAP}\n)?{_GAP}"
# Only these words may stand between a negation and the claim: in "do not page ryu", ryu is still the owner.
_FILLER = (
    r"a|an|the|be|been|being|by|on|in|at|to|with|any|more|longer|currently|actually|yet|port|version"
    r"|us(?:e|es|ed|ing)|run(?:s|ning)?|(?:own|support|maintain|need|want)(?:s|ed)?|requires?|[\w.-]++ n?or"
)
_NEGATED_BEFORE = re.compile(
    r"(?:(?:\b(?:no\s+longer|not|cannot|never|neither|nor|without|except|instead\s+of|rather\s+than|formerly"
    r"|previously|used\s+to\s+be|no(?= +[^\W\d]| +$))|n['’]t)\b"
    rf"(?:{_SPACE}(?:{_FILLER})\b){{0,4}}{_SPACE}"
    rf"|(?:!=|≠|(?:不再|不|没有|并非|而非)(?:是|由|为|使用|采用|用|支持)|不再|并非|而非){_GAP})\Z",
    re.IGNORECASE,
)
_NEGATED_AFTER = re.compile(
    rf"[*_`\"'”’\]]*+{_SPACE}(?:(?:(?:is|are|was|were)\s+)?no\s+longer\b"
    r"|(?:is|are)(?:\s+not|n['’]t)\s+(?:the|our|used|supported|in\s+use)\b"
    r"|已?不再|不是|では(?:ない|ありません|なく))",
    re.IGNORECASE,
)


class Mention(NamedTuple):
    """Where a claim stands in one reading of a span, and the words that negate it, if any."""

    text: str
    start: int
    negation: str


def find(span: Span, claim: Any) -> Mention | None:
    """The first mention that is not negated, or else the first that is."""
    # Markup is searched only for a claim that rendering could have changed, so a link's target names nobody.
    literal = re.search(r"[*_`<\[\\/&|#~]|^[-+>] ", values.spell(claim))
    for text in span.readings if literal else span.readings[:1]:
        negated = None
        for start, end in _places(text, claim):
            mention = Mention(text, start, _negation(text, start, end))
            if not mention.negation:
                return mention
            negated = negated or mention
        if negated:
            return negated
    return None


def numbers(text: str) -> Iterator[re.Match[str]]:
    """The numbers that are whole tokens."""
    return (found for found in _NUMBER.finditer(text) if _is_whole(text, *found.span()))


def explain_absence(span: Span, claim: Any) -> str:
    text, wanted = span.readings[0], values.spell(claim).strip()
    if (start := text.find(wanted)) >= 0:
        before = re.split(r"\s", text[max(0, start - 20) : start])[-1]
        after = re.split(r"\s", text[start + len(wanted) :][:20])[0]
        return f"{quoted(wanted)} occurs only inside {quoted(before + wanted + after)}."
    if wanted in span.text:
        return f"{quoted(wanted)} occurs only in a comment, in markup or struck out."
    if wanted.casefold() in text.casefold():
        return f"{quoted(wanted)} does not occur in this letter case."
    return f"{quoted(wanted)} does not occur."


def _places(text: str, claim: Any) -> Iterator[tuple[int, int]]:
    for spelling in filter(None, values.spellings(claim)):
        # The look-ahead spares `_is_whole` most of its work.
        tail = "(?![A-Za-z0-9])" if spelling[-1].isascii() and spelling[-1].isalnum() else ""
        pattern = re.compile(r"\s++".join(map(re.escape, spelling.split())) + tail)
        position = 0
        while found := pattern.search(text, position):
            if _is_whole(text, *found.span()):
                yield found.span()
            position = found.start() + 1
    if values.is_number(claim):
        exact = values.number(values.spell(claim))
        yield from (found.span() for found in numbers(text) if values.number(found[0]) == exact)


def _is_whole(text: str, start: int, end: int) -> bool:
    token = text[start:end]
    before, after = text[max(0, start - 2) : start].rjust(2), text[end : end + 2].ljust(2)
    connectors = _CONNECTORS + "/" * ("/" in token)
    if _continues(token[-1], after, connectors) or _THOUSANDS.match(text, end):
        return False
    if token[-1].isalpha() and (after == "++" or (len(token) == 1 and after[0] == "#")):
        return False
    if token[0].isdigit():
        if before[1] in "vV" and not _is_word(before[0]):
            return True
        if before[1] in "-−" or (before[1] == "." and before[0].isspace()):
            return False
        if start and _THOUSANDS.match(text, start - 1):
            return False
    if token[0] in connectors:
        return not _is_word(before[1]) and before[1] != token[0]
    return not _continues(token[0], before[::-1], _CONNECTORS)


def _continues(edge: str, outwards: str, connectors: str) -> bool:
    """Whether the two characters beyond a token's edge carry it on."""
    near, far = outwards[0], outwards[1]
    if _is_word(edge):
        return _is_word(near) or (near in connectors and _is_word(far))
    if edge == "/":
        return _is_word(near)
    katakana = all(unicodedata.name(c, "").startswith("KATAKANA") and c.isalpha() for c in (edge, near))
    return katakana or (edge in _NUMERALS and near in _NUMERALS)


def _is_word(character: str) -> bool:
    if character.isascii():
        return character.isalnum() or character == "_"
    name = unicodedata.name(character, "")
    return unicodedata.category(character)[0] in "LMN" and not name.startswith((*_UNSPACED, "VARIATION"))


def _negation(text: str, start: int, end: int) -> str:
    before = _NEGATED_BEFORE.search(text, max(0, start - _NEGATION_REACH), start)
    # "No 5" is a number.
    if before and not (before[0].strip().lower() == "no" and text[start].isdigit()):
        return text[before.start() : end]
    after = _NEGATED_AFTER.match(text, end, end + _NEGATION_REACH)
    return text[start : after.end()] if after else ""
