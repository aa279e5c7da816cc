"""A decision in one sentence: "In the context of ..., we decided for X and neglected Y, to achieve Z"."""

import re
from itertools import islice
from typing import NamedTuple

from camayoc._formats.adr.header import tidy
from camayoc._formats.adr.outline import Section

_OPENING = re.compile(r"\bin the context of\b", re.IGNORECASE)
_DECIDED = re.compile(
    r"\b(?:we|I)(?: have)? (?:decided?|chose|opted)\b(?! (?:not|against)\b)(?P<chose>.{1,400}?)"
    r"(?:,? (?:and )?(?:neglect(?:ed|ing)|(?:decided )?against|rejected|discarded|(?<=and )not(?: for)?):? "
    r"(?P<over>.{1,400}?))?"
    r",? (?P<why>(?:in order )?to achieve\b.{1,800}?(?:\.(?= |$)|$))",
    re.IGNORECASE,
)
_LONGEST = 2000
_MOST_TRIED = 5


class YStatement(NamedTuple):
    chose: str
    rationale: str
    over: tuple[str, ...]


def find(sections: list[Section]) -> YStatement | None:
    """Its parts may be lines, paragraphs or the items of a list."""
    texts = (tidy(" ".join(block.whole.text for block in section.blocks)) for section in sections)
    for opening in islice(filter(None, map(_OPENING.search, texts)), _MOST_TRIED):
        text = opening.string
        if found := _DECIDED.search(text, opening.end(), opening.end() + _LONGEST):
            others = re.split(r"(?:,| and | or )(?![^()]*\))", found["over"] or "")
            over = (re.sub(r"^(?:and|or) ", "", other.strip(" .")) for other in others)
            chose = text[found.start() : found.end("chose")].rstrip(" ,")
            return YStatement(f"{chose[0].upper()}{chose[1:]}.", found["why"], tuple(filter(None, over)))
    return None
