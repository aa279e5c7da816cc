"""A record as a reader sees it: a title, sections and passages."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from camayoc._base import limits
from camayoc._model.record import Description
from camayoc._model.standing import is_decision
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import CAM, FACT, LABEL, PROVENANCE, local_name

PASSAGE_CHARACTERS = 400

_CHUNK_WORDS = 80
_HEADING = re.compile(r"#+ (.*)")
_BREAKS = ("\n", ". ", "。", " ")


class Section(NamedTuple):
    """A heading is `written` if it is the author's, and not our name for a property."""

    heading: str
    paragraphs: list[str]
    written: bool = False


class Passage(NamedTuple):
    """A quotation, and the heading that it stands under."""

    heading: str
    text: str


class Document(NamedTuple):
    title: str
    sections: list[Section]

    @classmethod
    def of_text(cls, text: str) -> "Document":
        return cls("", [Section("", [text])])

    @classmethod
    def of_decision(cls, record: Description) -> "Document":
        """What a decision says. Who said it and where are left out, since no proposal is about those."""
        topics = [_topic(term) for term in record.objects(CAM + "about")]
        if (text := record.text(CAM + "text")) is not None:
            sections = _sections(text)
        else:
            parts = {"": "chose", "Why": "rationale", "Passed over": "over"}
            sections = [Section(heading, record.texts(CAM + name)) for heading, name in parts.items()]
        return cls(record.text(LABEL) or "", [*sections, Section("About", topics)])

    @classmethod
    def of_literals(cls, record: Description) -> "Document":
        """Every literal but the tag, or a search for "red" would find all that is declared or inferred."""
        literals = (o.text for _, p, o in record.triples if isinstance(o, Literal) and p != PROVENANCE)
        return cls("", [Section("", list(dict.fromkeys(literals)))])

    @classmethod
    def of_record(cls, record: Description) -> "Document":
        """What is embedded. Dates, names and paths would blur a record's meaning, so they are left out."""
        return cls.of_decision(record) if is_decision(record) else cls.of_text(summary(record))

    @property
    def paragraphs(self) -> list[str]:
        return [paragraph for section in self.sections for paragraph in section.paragraphs]

    @property
    def body(self) -> str:
        """All that the author wrote below the title."""
        return "\n".join(
            [*(section.heading for section in self.sections if section.written), *self.paragraphs]
        )

    def passages(self) -> Iterator[Passage]:
        """Each paragraph as written, a long one in pieces."""
        for heading, paragraphs, _ in self.sections:
            for paragraph in paragraphs:
                yield from (Passage(heading, piece) for piece in _pieces(paragraph))

    def chunks(self) -> list[str]:
        """The texts to embed: a short record whole, else the title and even pieces of each section."""
        whole = " ".join((self.title, self.body)).split()
        if len(whole) <= _CHUNK_WORDS:
            return [" ".join(whole)]
        chunks = [self.title] if self.title else []
        for heading, paragraphs, _ in self.sections:
            lead = ". ".join(filter(None, (self.title, heading)))
            said = " ".join(paragraphs).split()
            count = math.ceil(len(said) / _CHUNK_WORDS)
            for number in range(min(count, limits.RECORD_CHUNKS - len(chunks))):
                piece = " ".join(said[number * len(said) // count : (number + 1) * len(said) // count])
                chunks.append(f"{lead}: {piece}" if lead else piece)
        return chunks or [" ".join(whole)]


def summary(record: Description) -> str:
    """What stands for a record among the results of a search."""
    if FACT in record.classes:
        return f"{record.text(CAM + 'key')} = {record.text(CAM + 'value')}"
    chose = record.text(CAM + "chose")
    if is_decision(record) and chose != record.headline and record.text(CAM + "text") is None:
        return f"{record.headline}: {chose}"
    return record.headline


def _topic(term: str | Literal) -> str:
    return term.text if isinstance(term, Literal) else local_name(term.rstrip("/"))


def _sections(text: str) -> list[Section]:
    sections = [Section("", [])]
    for block in re.split(r"\n\s*\n", text):
        lines = block.strip("\n").split("\n")
        start = 0
        while start < len(lines) and (heading := _HEADING.fullmatch(lines[start])):
            sections.append(Section(heading[1], [], written=True))
            start += 1
        if paragraph := "\n".join(lines[start:]):
            sections[-1].paragraphs.append(paragraph)
    return sections


def _pieces(paragraph: str) -> Iterator[str]:
    start = 0
    while len(paragraph) - start > PASSAGE_CHARACTERS:
        earliest, end = start + PASSAGE_CHARACTERS // 3, start + PASSAGE_CHARACTERS
        cuts = (at + len(mark) for mark in _BREAKS if (at := paragraph.rfind(mark, earliest, end)) >= 0)
        end = next(cuts, end)
        yield paragraph[start:end].strip()
        start = end
    yield paragraph[start:].strip() if start else paragraph
