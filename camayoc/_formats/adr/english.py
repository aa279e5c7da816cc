"""The words of a sentence that matter, put into English and its word order, so that one grammar reads all."""

import re
from collections.abc import Container

from camayoc._formats.adr import words
from camayoc._formats.markdown import Line, join

_VERBS = {"supersedes": "superseded", "superseded": "superseded", "amends": "amended", "amended": "amended"}
_OF_LINKS = {*_VERBS, "partly", "only", "by", "by that", "that", "on", "the", "and", "this record", "is"}
_OF_CHOICES = {"option", "chosen option", "chosen", "rejected", "not", "because", "instead of", "and"}
_PUNCTUATION = str.maketrans("（）、，：。；「」’", '(),,:.;""\'')
_LONGEST_LINE = 2000
_JOINED = re.compile(r"[-_/]|\.[a-z]")

_VERB = rf"(?P<verb>{'|'.join(_VERBS)})\b"
_PARTLY = r"(?:(?P<partly>partly) )?"
_RECORD = r"(?P<record>\x00++|(?<![A-Za-z\d-])(?:[A-Za-z]{1,8}[- ]?)?\d{1,8}(?: ?\([^()]{0,80}\))?)"
_DATE = r"(?:(?:on|the) )?\d[\d/.-]{5,9}"
# Each order of words, and whether the record that it names is the newer one.
_ORDERS = [
    (re.compile(pattern), is_passive)
    for pattern, is_passive in (
        (rf"{_VERB} {_PARTLY}(?:{_DATE} )?by\b(?! that)(?P<record>)", True),
        (rf"\bby (?:the )?{_RECORD} ?{_PARTLY}{_VERB}", True),
        (rf"{_RECORD} ?by that {_PARTLY}{_VERB}", True),
        (rf"{_RECORD} ?(?:(?P<partly>partly) that|that(?P<also> partly)?) {_VERB}", False),
        (rf"{_VERB} (?P<partly>partly)(?P<record>)", False),
        # "Ersetzt" and "取代" are active only when a record follows at once.
        (rf"{_VERB}(?= ?(?:$|[(,;.—–]|{_DATE}))(?P<record>)", True),
    )
]


def about_links(line: Line) -> Line:
    """A line that speaks of superseding or amending in another language. Any other is left as it is."""
    found = _phrases(line, _OF_LINKS) if len(line.text) <= _LONGEST_LINE else []
    if not any(phrase.name in _VERBS for phrase in found):
        return line
    line = _replaced(line, found)
    for order, is_passive in _ORDERS:
        line = _reordered(line, order, is_passive=is_passive)
    return line


def about_choices(text: str) -> str:
    line = Line(text)
    found = _phrases(line, _OF_CHOICES)
    return _replaced(line, found).text if found else text


def _phrases(line: Line, names: Container[str]) -> list[words.Found]:
    """Not those in a link, or in a file's name."""
    return [
        found
        for found in words.phrases_in(_without_links(line))
        if found.name in names
        and not (line.text[found.start].isascii() and _is_joined(line.text, found.start, found.end))
    ]


def _is_joined(text: str, start: int, end: int) -> bool:
    return bool(_JOINED.match(text, end)) or text[start - 1 : start] in ("-", "_", "/")


def _replaced(line: Line, found: list[words.Found]) -> Line:
    line = line._replace(text=line.text.translate(_PUNCTUATION))
    parts, at = [], 0
    for phrase in found:
        parts += [line.part(at, phrase.start), Line(phrase.name)]
        at = phrase.end
    return _spaced([*parts, line.part(at)])


def _reordered(line: Line, order: re.Pattern[str], *, is_passive: bool) -> Line:
    parts, at = [], 0
    for found in order.finditer(_without_links(line)):
        is_partly = found.groupdict().get("partly") or found.groupdict().get("also")
        has_agent = found["record"] or found[0].endswith(" by")
        verb = _VERBS[found["verb"]] + " by" * bool(has_agent) if is_passive else found["verb"]
        said = Line(f"partly {verb}" if is_partly else verb)
        parts += [line.part(at, found.start()), said, line.part(*found.span("record"))]
        at = found.end()
    return _spaced([*parts, line.part(at)])


def _spaced(parts: list[Line]) -> Line:
    """With one space between each two."""
    cut = (part.part(len(part.text) - len(part.text.lstrip()), len(part.text.rstrip())) for part in parts)
    return join([part for part in cut if part.text])


def _without_links(line: Line) -> str:
    text = list(line.text)
    for link in line.links:
        text[link.start : link.end] = "\x00" * (link.end - link.start)
    return "".join(text)
