"""Writing a decision as a folder's next ADR."""

import datetime
import json
import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from camayoc._formats.adr import body, verbatim, words
from camayoc._formats.adr.layout import Layout, Numbering, Slot
from camayoc._formats.adr.reading import parse
from camayoc._formats.adr.supersession import read_claims
from camayoc._formats.adr.verbatim import escape
from camayoc._formats.adr.words import role_of

_LONGEST_TITLE = 80
_LONGEST_SLUG = 60


class Mention(NamedTuple):
    """An earlier decision, by its `file` from the new record if it is one of the same folder."""

    verb: str
    words: str
    file: str | None = None


class NewAdr(NamedTuple):
    number: int
    day: datetime.date
    title: str | None
    chose: str
    why: str | None
    over: Sequence[str]
    topics: Sequence[str]
    paths: Sequence[str]
    deciders: str
    mentions: Sequence[Mention]

    @property
    def heading(self) -> str:
        """Its title, or else the start of its choice. A word in brackets there would be read as a status."""
        opening = re.split(r"(?<=\w{3})[.!?](?:\s|$)|\n", self.chose.strip())[0]
        words = self.title or textwrap.shorten(opening, _LONGEST_TITLE, placeholder="…")
        return " ".join(
            re.sub(r"(?i)[\[(]([a-z]+ed|draft|wip|withdrawn|obsolete)[\])]", r"\1", words).split()
        )


def file_name(adr: NewAdr, layout: Layout, repeat: int = 1) -> str:
    """`repeat` tells apart records with the same title, where names have no number."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", adr.heading) if not "\u0300" <= c <= "\u036f")
    words = " ".join(re.findall(r"[^\W_]+", re.sub("['’]", "", unicodedata.normalize("NFC", plain).lower())))
    slug = [*textwrap.wrap(words, _LONGEST_SLUG), "decision"][0] + f" {repeat}" * (repeat > 1)
    start = (
        layout.name.of(adr.number) if isinstance(layout.name, Numbering) else adr.day.strftime(layout.name)
    )
    is_bare = start[-1:].isdigit()
    return start + ("" if is_bare else slug.replace(" ", layout.gap)) + layout.ending


def render(adr: NewAdr, layout: Layout) -> str:
    """The file's text. It asks to be read to the letter only if it would be misread otherwise."""
    text = "\n\n".join(filter(None, _Page(adr, layout).blocks())) + "\n"
    marked = f"{text}\n{verbatim.MARK}\n"
    return (text if _reading(text) == _reading(marked) else marked).replace("\n", layout.newline)


def _reading(text: str) -> object:
    parts = parse(text)
    return body.said(parts, rejected=False), read_claims(parts)


class _Page:
    def __init__(self, adr: NewAdr, layout: Layout) -> None:
        self._adr, self._layout = adr, layout
        day = adr.day.strftime(layout.date)
        self._values = {
            "title": adr.heading,
            "status": layout.accepted,
            "date": re.sub(r"\b0(?=\d,? )", "", day),
            "deciders": " ".join(adr.deciders.split()),
        }
        self._headings = [*layout.headings]
        self._roles = [role_of(heading) for heading in self._headings]
        if not {"decision", "proposal"} & {*self._roles}:
            self._headings.append("Decision")
            self._roles.append("decision")
        placed = {*self._roles, *(s.role for s in (*layout.fields, *layout.front) if isinstance(s, Slot))}
        is_dated = any(map(_is_changelog, self._headings)) or {"date", "created"} & placed
        self._missing = ["status"] * ("status" not in placed) + ["date"] * (not is_dated)

    def blocks(self) -> Iterator[str]:
        layout, adr = self._layout, self._adr
        if layout.fence:
            yield "\n".join([layout.fence, *self._front(), layout.fence])
        if layout.title is not None:
            start = layout.title.of(adr.number) if isinstance(layout.title, Numbering) else ""
            yield f"# {start}{escape(adr.heading)}"
        yield from self._header()
        decision = "decision" if "decision" in self._roles else "proposal"
        for place, (heading, role) in enumerate(zip(self._headings, self._roles, strict=True)):
            is_first = self._roles.index(role) == place
            if is_first and role == decision:
                yield from self._decision(heading)
            else:
                yield f"{'#' * layout.level} {heading}"
                yield self._section(heading, role if is_first else None)

    def _front(self) -> Iterator[str]:
        is_toml = self._layout.fence == "+++"
        added = [Slot(role + (" = " if is_toml else ": "), role) for role in self._missing]
        for slot in (*self._layout.front, *added):
            if isinstance(slot, Numbering):
                yield slot.of(self._adr.number)
            elif slot.role is None:
                yield slot.start
            else:
                value = self._values[slot.role]
                is_plain = not is_toml and re.fullmatch(r"\w[\w ./-]*", value)
                yield slot.start + (value if is_plain else json.dumps(value, ensure_ascii=False))

    def _header(self) -> Iterator[str]:
        layout, adr = self._layout, self._adr
        lines = [s.start + (escape(self._values[s.role]) if s.role else "") + s.end for s in layout.fields]
        more = [(role.title(), self._values[role]) for role in self._missing if not layout.fence]
        more += [(mention.verb, _named(mention)) for mention in adr.mentions if "status" not in self._roles]
        lists = ("Topics", adr.topics), ("Paths", adr.paths)
        more += [(key, verbatim.spans(values)) for key, values in lists if values]
        like = (
            layout.fields[-1].start if lines and not lines[-1].startswith("|") else f"{layout.bullet} Key: "
        )
        added = [re.sub(r"[^\W_][\w -]*(?<![_ ])", key, like, count=1) + value for key, value in more]
        if not re.match(r"[-*+] ", like):
            # Lines that are no list would run together when they are shown.
            yield from (*(["\n".join(lines)] if layout.fields[0].end else lines), *added)
        elif lines and lines[-1].startswith("|"):
            yield from ("\n".join(lines), "\n".join(added))
        else:
            yield "\n".join([*lines, *added])

    def _decision(self, heading: str) -> Iterator[str]:
        """What the layout has no section for goes under the decision, so that the outline stays the same."""
        marks = "#" * self._layout.level
        yield from (f"{marks} {heading}", escape(self._adr.chose))
        for role, name in (("rationale", "Rationale"), ("options", "Alternatives considered")):
            if role not in self._roles and (text := self._section(name, role)):
                yield from (f"{marks}# {name}", text)

    def _section(self, heading: str, role: str | None) -> str:
        adr, bullet = self._adr, self._layout.bullet
        if _is_changelog(heading):
            return f"{bullet} {self._values['date']}: First version."
        if role == "status":
            return "\n\n".join([self._values[role], *(f"{m.verb} {_named(m)}" for m in adr.mentions)])
        if role == "rationale":
            return escape(adr.why or "")
        if role == "options" and adr.over:
            chosen = [] if words.lists_only_others(heading) else [adr.heading + verbatim.CHOSEN]
            return "\n".join(f"{bullet} {escape(option)}" for option in (*chosen, *adr.over))
        return escape(self._values.get("date" if role == "created" else role or "", ""))


def _is_changelog(heading: str) -> bool:
    return re.fullmatch(r"(?i)change ?log", heading) is not None


def _named(mention: Mention) -> str:
    words = escape(" ".join(mention.words.split()))
    return f"[{words}]({quote(mention.file)})" if mention.file else words
