"""What each ADR says about supersession and amendment, matched with the files of its folder.

A sentence counts only if its subject is the record itself and its object is a whole record. That one
rule keeps out "the v1 client was superseded" and "these ranges were replaced by ADR 9". To replace "the
token handling in ADR 5" is to amend that record.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from camayoc._formats.adr import dates, english, titles, verbatim, words
from camayoc._formats.adr.header import LINK_ROLES, Parts, is_placeholder
from camayoc._formats.adr.status import IN_PART, LIMITED, SUPERSEDED, Status
from camayoc._formats.markdown import Line, Link, join

# What one ADR says about supersession.

_LINK = "\ufffc"
_VERB = re.compile(
    r"\b(?:(?P<newer>super[sc]ee?d(?:es|ing)|replac(?:es|ing)|obsoletes|deprecates|overrules|amends)"
    rf"|(?:{SUPERSEDED}|amended(?=.{{0,15}} by)|deprecated(?=.{{0,15}} (?:by|in favou?r)))"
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
    rf"|as regards|with respect to|where|insofar|concerning|as to|as far as|in respect|in so far|except"
    r"|to the extent|apart from|on (?:the (?!\d|basis|grounds)|its|how|what|which|where|one))\b)| ?[中的の])"
    rf"|[^.;]{{0,80}}\b(?:{IN_PART})\b"
    rf"|[^{_LINK}]{{0,160}}?(?:{LIMITED})",
    re.IGNORECASE,
)
_PART_OF = re.compile(rf"[^.;{_LINK}]{{1,80}}? (?:of|in|from|de|du|aus|do|da)(?= )", re.IGNORECASE)
_MAY_BE_PART = re.compile(rf"\b(?:{IN_PART})\b", re.IGNORECASE)


class Reference(NamedTuple):
    """How a record was named: the words, and a link's target or a number with its prefix (`OPS-12`)."""

    text: str
    target: str | None = None
    number: int | None = None
    code: str | None = None


class Claim(NamedTuple):
    """That this record supersedes the other (`newer`) or is superseded by it, wholly or in part.

    To supersede in part is to amend. One that says `amends` in that word casts no doubt on a whole claim.
    """

    newer: bool
    whole: bool
    other: Reference
    amends: bool = False


def read_claims(parts: Parts) -> list[Claim]:
    claims: list[Claim] = []
    for field in parts.named(*LINK_ROLES):
        for line in field.lines:
            if not is_placeholder(line.text):
                claims += _claims(join([Line(field.role), line]), in_header=True)
    for field in parts.named("status"):
        for line, following in zip(field.lines, [*field.lines[1:], Line("")], strict=True):
            is_cut = re.search(r"(?i)(?:\bby|edes|ded)\W*$", english.about_links(line).text[-20:])
            claims += _claims(join([line, following]) if is_cut else line, in_header=True)
    for section in parts.body:
        if parts.said and section.role in verbatim.ROLES:
            continue
        in_header = section.role in ("header", "links", "notes")
        for block in section.blocks:
            wrapped = block.kind in ("head", "row") or len(block.lines[0].text) > 50
            for line in [block.whole] if wrapped else [block.whole, *block.lines[1:]]:
                claims += _claims(line, in_header=in_header)
    return list(dict.fromkeys(claims))


def _claims(line: Line, *, in_header: bool) -> Iterator[Claim]:
    """In the header, status and link sections the subject may go unsaid."""
    line = english.about_links(line) if line.links or re.search(r"\d", line.text) else line
    if not _VERB.search(line.text):
        return
    masked, links = _mask(line)
    for verb in _VERB.finditer(masked):
        before = masked[max(0, verb.start() - 120) : verb.start()]
        if in_header and (written := dates.find(before)):
            before = before.replace(written.text, "")
        if in_header and (status := next(words.statuses_in(before), None)):
            before = before[: status.start] + before[status.end :]
        subject = _SUBJECT.fullmatch(_CLAUSE_START.sub("", before, count=1))
        if not subject or _LINK in subject[0]:
            continue
        # A bare "it", or "this" in "this was replaced", may be anything that the text has just named.
        named = (subject["self"] or "").lower()
        is_named = " " in named or (named == "this" and verb["newer"])
        if not (in_header or is_named or (verb["newer"] and not before.strip())):
            continue
        amends = verb[0].lower().startswith("amend")
        whole = not (amends or verb["part"] or _MAY_BE_PART.search(subject[0]))
        found = list(_references(line, masked, links, verb.end()))
        if not found and verb["newer"] and (part := _PART_OF.match(masked, verb.end())):
            found, whole = list(_references(line, masked, links, part.end())), False
        for other, end in found:
            yield Claim(bool(verb["newer"]), whole and not _ONLY_PART.match(masked, end), other, amends)
        if not found and in_header and (rest := line.text[verb.end() :][:200].strip(" .:()\"'“”")):
            yield Claim(bool(verb["newer"]), whole, Reference(rest), amends)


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


# Matching each record's claims with the files of its folder. The links that result never form a cycle.

Warnings = list[tuple[Path, str]]


class Entry(NamedTuple):
    """What matching needs to know of a record."""

    title: str
    heading: str
    date: str | None
    status: Status
    claims: list[Claim]
    id: str = ""


def link(entries: Mapping[Path, Entry]) -> tuple[dict[Path, list[Path]], dict[Path, list[Path]], Warnings]:
    """For each file, the files that it wholly supersedes, and those that it amends."""
    catalogue = _Catalogue(entries)
    warnings: Warnings = []
    # Each is a set of (newer, older), by which of the two said so.
    by_older: set[tuple[Path, Path]] = set()
    by_newer: set[tuple[Path, Path]] = set()
    in_part: set[tuple[Path, Path]] = set()
    amended: set[tuple[Path, Path]] = set()
    for path, entry in entries.items():
        for claim in entry.claims:
            others = catalogue.find(claim.other, path)
            if len(others) == 1:
                pair = (path, others[0]) if claim.newer else (others[0], path)
                # A record that calls itself superseded is wholly so, whatever remark follows.
                whole = claim.whole or (not claim.newer and entry.status.value == "superseded")
                stated = in_part if not whole else by_newer if claim.newer else by_older
                (amended if claim.amends else stated).add(pair)
            elif claim.whole and (others or _is_local(claim.other)):
                warnings.append((path, _unmatched(claim.other, others)))
    explained = {older for _, older in in_part}
    pairs = {(new, old) for new, old in by_older if (new, old) not in in_part or _is_ended(entries[old])}
    for newer, older in sorted(by_newer - by_older - in_part):
        if entries[older].status.partly_superseded and older not in explained:
            continue
        if _may_overrule(entries[newer], entries[older]):
            pairs.add((newer, older))
        else:
            stage = entries[newer].status.value
            warnings.append(
                (newer, f"It would supersede {older.name}, but it is {stage}, so that record stands.")
            )
    amends = defaultdict(list)
    for newer, older in sorted((amended | in_part) - pairs):
        if _may_overrule(entries[newer], entries[older]):
            amends[newer].append(older)
    return _without_cycles(pairs, entries, warnings), amends, warnings


def _is_local(reference: Reference) -> bool:
    """Whether a reference looks meant for a record here, so that missing it deserves a warning."""
    return reference.number is not None or "://" not in (reference.target or "://")


def _is_ended(entry: Entry) -> bool:
    return entry.status.value in ("superseded", "deprecated")


def _may_overrule(newer: Entry, older: Entry) -> bool:
    """A proposal overrules only its like, as where a team leaves every record proposed."""
    if _is_ended(older):
        return newer.status.value != "rejected"
    return newer.status.value != "rejected" and (newer.status.value, older.status.value) != (
        "proposed",
        "accepted",
    )


def _unmatched(reference: Reference, others: list[Path]) -> str:
    found = (
        f"could be {' or '.join(path.name for path in others)}"
        if others
        else "is no other ADR in this folder"
    )
    return f'"{reference.text}" {found}, so no supersession was recorded. Link to the file.'


def _without_cycles(
    pairs: set[tuple[Path, Path]], entries: Mapping[Path, Entry], warnings: Warnings
) -> dict[Path, list[Path]]:
    """Links from later to earlier records go in first, so a cycle loses one that runs against time."""
    dated = all(entries[path].date for pair in pairs for path in pair)
    age = {path: ((entry.date or "") * dated, place) for place, (path, entry) in enumerate(entries.items())}
    supersedes: dict[Path, list[Path]] = defaultdict(list)
    for newer, older in sorted(pairs, key=lambda pair: (age[pair[0]] < age[pair[1]], pair)):
        if age[newer] < age[older] and _reaches(supersedes, older, newer):
            warnings.append((newer, f"Its superseding {older.name} would close a cycle, so it was left out."))
        else:
            supersedes[newer].append(older)
    return supersedes


def _reaches(supersedes: Mapping[Path, list[Path]], start: Path, goal: Path) -> bool:
    seen, todo = {start}, [start]
    while todo:
        fresh = set(supersedes.get(todo.pop(), ())) - seen
        seen |= fresh
        todo += fresh
    return goal in seen


class _Catalogue:
    """A folder's records by every name that they can go by."""

    def __init__(self, entries: Mapping[Path, Entry]) -> None:
        self._entries = entries
        self._paths: dict[tuple[str, object], list[Path]] = defaultdict(list)
        for path, entry in entries.items():
            name = titles.name_of(path)
            number = titles.number_in_name(name)
            number = titles.number_in_name(entry.id) if number is None else number
            self._paths["name", entry.id.casefold() or None] += [path] * (
                entry.id.casefold() != name.casefold()
            )
            self._paths["path", os.path.normpath(path)].append(path)
            self._paths["name", name.casefold()].append(path)
            self._paths["title", entry.title.casefold()].append(path)
            self._paths["number", titles.number_in_title(entry.heading) if number is None else number].append(
                path
            )

    def find(self, reference: Reference, origin: Path) -> list[Path]:
        """The other records that a reference can mean. Those beside `origin` hide the rest."""
        if reference.target is not None:
            found = self._by_target(reference, origin)
        elif reference.number is not None:
            found = [
                path for path in self._get("number", reference.number) if self._has(path, reference.code)
            ]
        else:
            found = self._get("title", reference.text.casefold()) or self._get(
                "name", reference.text.casefold()
            )
        others = [path for path in found if path != origin]
        return [path for path in others if path.parent == origin.parent] or others

    def _get(self, kind: str, key: object) -> list[Path]:
        return [] if key is None else self._paths.get((kind, key), [])

    def _by_target(self, reference: Reference, origin: Path) -> list[Path]:
        target = unquote(re.split(r"[#?]", reference.target or "")[0]).replace("\\", "/")
        if exact := self._get("path", os.path.normpath(origin.parent / target)):
            return exact
        name = re.sub(
            r"(?i)(?:/(?:readme|index))?(?:\.(?:mdx?|markdown|rst|adoc|html?))?/?$", "", target
        ).rpartition("/")[2]
        if named := self._get("name", name.casefold()):
            return named
        if "/" in target.removeprefix("./"):
            return []
        # A link to a sibling that was since renamed still has its number.
        number = titles.number_in_name(name) if name else titles.number_in_title(reference.text)
        return self._get("number", number)

    def _has(self, path: Path, code: str | None) -> bool:
        """Whether a record's id has this prefix. `JIRA-12` is not record 12."""
        if code is None:
            return True
        own = f"{titles.name_of(path)} {self._entries[path].heading} {self._entries[path].id}"
        return re.search(rf"\b{re.escape(code)}[-_ ]?\d", own, re.IGNORECASE) is not None
