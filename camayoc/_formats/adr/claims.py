"""What one ADR says about supersession.

A sentence counts only if its subject is the record itself and its object is a whole record. That one
rule keeps out "the v1 client was superseded", "these ranges were replaced by ADR 9" and "replaces the
token handling in ADR 5".
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from camayoc._formats.adr import dates
from camayoc._formats.adr.header import Parts, is_placeholder
from camayoc._formats.adr.status import IN_PART, SUPERSEDED
from camayoc._formats.markdown import Line, Link, join

_LINK = "\ufffc"
_VERB = re.compile(
    r"\b(?:(?P<newer>super[sc]ee?d(?:es|ing)|replac(?:es|ing)|obsoletes|deprecates|overrules)"
    rf"|(?:{SUPERSEDED}|deprecated(?=.{{0,15}} (?:by|in favou?r)))"
    rf"(?:[ (,]+(?P<part>{IN_PART})\)?)?(?: +(?:on |in )?\(?\d[\d/.-]{{5,9}}\)?)?"
    r"(?:[ ,-]+(?:by|with|in favou?r of)|[ .,;:(—–-]+see)?)\b",
    re.IGNORECASE,
)
_CLAUSE_START = re.compile(r".*(?:[.;:!?|]\s|[(—–]|\s-\s)", re.DOTALL)
_SUBJECT = re.compile(
    r"\W*(?:(?:note|warning|update|important) (?:that )?)?"
    r"(?P<self>this(?: (?:adr|decision(?: record)?|record|document|proposal|rfc|one))?|the decision|it)?"
    r"(?:\b[\s,]*(?:accepted|approved|agreed|proposed|deprecated|rejected|obsolete|is|was|has|been|now|since"
    rf"|later|then|and|but|also|hereby|therefore|fully|wholly|entirely|completely|on|[\d/.-]++|{IN_PART})\b)*+\W*",
    re.IGNORECASE,
)
_FILLER = re.compile(
    r"(?:[\s:,&(\[\"'“—–→>-]|\b(?:and|the|our|both|earlier|previous|original|older|newer|new"
    r"|(?:decision|one) (?:(?:made|recorded|taken|described) )?in)\b)*+",
    re.IGNORECASE,
)
_KIND = r"(?:adr|madr|dr|(?:decision )?record|decision)s?"
_REFERENCE = re.compile(
    rf"(?:{_KIND}[-:\s#]*(?:\d+[-:\s(]*)?)?(?P<link>{_LINK}\x00*)"
    r"|(?P<file>[\w./-]++(?<=\.md)|[\w./-]+?\.md\b|\d{3,8}(?:[-_][^\W_]*[^\W\d_][^\W_]*)(?:[-_][^\W_]+)*)"
    rf"|(?:(?P<kind>{_KIND})[-_\s]*(?:#|no\.? ?|number )?|(?P<code>[a-z]+(?:-[a-z]+){{0,3}})-|#(?=0)|)"
    r"(?P<number>\d{1,6})(?![^\W_]|[.-]\d)",
    re.IGNORECASE,
)
_ONLY_PART = re.compile(
    rf"[\])]?(?:['’]s\b|[\s,(]*(?:§|(?:sections?|items?|points?|parts?|clauses?|phases?|only|for|regarding"
    rf"|as regards|with respect to|where|insofar)\b))|[^.;]{{0,80}}\b(?:{IN_PART})\b",
    re.IGNORECASE,
)
_MAY_BE_PART = re.compile(rf"\b(?:{IN_PART})\b", re.IGNORECASE)


class Reference(NamedTuple):
    """How a record was named: the words, and a link's target or a number with its prefix (`OPS-12`)."""

    text: str
    target: str | None = None
    number: int | None = None
    code: str | None = None


class Claim(NamedTuple):
    """That this record supersedes the other (`newer`) or is superseded by it, wholly or in part."""

    newer: bool
    whole: bool
    other: Reference


def read_claims(parts: Parts) -> list[Claim]:
    claims: list[Claim] = []
    for field in parts.named("supersedes", "superseded by"):
        for line in field.lines:
            if not is_placeholder(line.text):
                verb = Line("supersedes" if field.role == "supersedes" else "superseded by")
                claims += _claims(join([verb, line]), in_header=True)
    for field in parts.named("status"):
        for line, following in zip(field.lines, [*field.lines[1:], Line("")], strict=True):
            is_cut = re.search(r"(?i)(?:\bby|edes|ded)\W*$", line.text[-20:])
            claims += _claims(join([line, following]) if is_cut else line, in_header=True)
    for section in parts.body:
        in_header = section.role in ("header", "links", "notes")
        for block in section.blocks:
            wrapped = block.kind in ("head", "row") or len(block.lines[0].text) > 50
            for line in [block.whole] if wrapped else [block.whole, *block.lines[1:]]:
                claims += _claims(line, in_header=in_header)
    return list(dict.fromkeys(claims))


def _claims(line: Line, *, in_header: bool) -> Iterator[Claim]:
    """In the header, status and link sections the subject may go unsaid."""
    if not _VERB.search(line.text):
        return
    masked, links = _mask(line)
    for verb in _VERB.finditer(masked):
        before = masked[max(0, verb.start() - 120) : verb.start()]
        if in_header and (written := dates.find(before)):
            before = before.replace(written.text, "")
        subject = _SUBJECT.fullmatch(_CLAUSE_START.sub("", before, count=1))
        if not subject or _LINK in subject[0]:
            continue
        # A bare "it", or "this" in "this was replaced", may be anything that the text has just named.
        named = (subject["self"] or "").lower()
        is_named = " " in named or (named == "this" and verb["newer"])
        if not (in_header or is_named or (verb["newer"] and not before.strip())):
            continue
        whole = not (verb["part"] or _MAY_BE_PART.search(subject[0]))
        found = list(_references(line, masked, links, verb.end()))
        for other, end in found:
            yield Claim(bool(verb["newer"]), whole and not _ONLY_PART.match(masked, end), other)
        if not found and in_header and (words := line.text[verb.end() :][:200].strip(" .:()\"'“”")):
            yield Claim(bool(verb["newer"]), whole, Reference(words))


def _mask(line: Line) -> tuple[str, dict[int, Link]]:
    """The text with each link or URL blotted out, so that another record's title cannot read as a claim."""
    text = list(line.text)
    links = {}
    urls = [Link(*url.span(), url[0]) for url in re.finditer(r"https?://[^\s)]*[^\s).,]", line.text)]
    for link in [*urls, *line.links]:
        # The verb can be inside the label: [Superseded by ADR 5](...).
        verb = _VERB.match(line.text, link.start, link.end)
        start = verb.end() + 1 if verb and verb.end() + 1 < link.end else link.start
        if start < link.end:
            text[start : link.end] = _LINK + "\x00" * (link.end - start - 1)
            links[start] = link
    return "".join(text), links


def _references(line: Line, masked: str, links: dict[int, Link], at: int) -> Iterator[tuple[Reference, int]]:
    """The records listed from a position on, each with where it ends."""
    while (filler := _FILLER.match(masked, at)) and (found := _REFERENCE.match(masked, filler.end())):
        at = found.end()
        text = line.text[found.start() : at]
        if found["link"]:
            yield Reference(text, target=links[found.start("link")].target), at
        elif found["file"]:
            yield Reference(text, target=found["file"]), at
        elif found["kind"] or found["code"] or text.startswith(("0", "#")) or _stands_alone(masked, at):
            yield Reference(text, number=int(found["number"]), code=found["code"]), at
        else:
            return
        # Step over a remark or title in brackets, to the next in the list.
        if remark := re.compile(r"\]{0,2}(?: ?\([^()]*\)(?=,| and))?").match(masked, at):
            at = remark.end()
        if not re.compile(r"\s*(?:,|&|and\b)|\s+" + _LINK).match(masked, at):
            return


def _stands_alone(text: str, end: int) -> bool:
    """Tells "replaces 12" from "replaces 12 scripts"."""
    return re.compile(r"\s*(?:$|[^\w\s%]|(?:and|on)\b)").match(text, end) is not None
