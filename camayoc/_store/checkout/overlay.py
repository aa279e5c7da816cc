"""The records that a checkout's files give, and the cache in which they are kept between commands."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from camayoc._base import limits
from camayoc._model.record import Draft, Record
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import ADR, AMENDS, CAM, EVIDENCE, SOURCE, URN

LINE, UNCOMMITTED = CAM + "line", CAM + "uncommitted"

_EDITION = 6
"""Raise it when a reader's results or the layout of a cached file change."""
_FILED = (ADR, URN + "rule:")


def is_filed(iri: str) -> bool:
    """Whether a subject comes from a file. For these the overlay has the last word, and not the ledger."""
    return iri.startswith(_FILED)


class Followed(Record):
    """A record as a file of this checkout has it now. Nobody signed it, and the ledger does not hold it.

    If the ledger has a copy that says the same, it has that copy's `id` and `added`.
    """

    __slots__ = ()

    def as_copy(self) -> Draft:
        """Without its place in the file, which is not worth a new version."""
        said = [triple for triple in self.triples if triple[1] not in (LINE, UNCOMMITTED, EVIDENCE)]
        return self.as_draft().with_triples([*said, (self.iri, EVIDENCE, Literal(self.text(SOURCE) or ""))])


class Row(NamedTuple):
    """A live subject of the overlay. It is the ledger's own record if it has no `place` among the bodies.

    `own_id` follows from what it says. `version` also changes with its line, for the indexes. `places` are
    the file and line of each copy of it.
    """

    iri: str
    id: str
    own_id: str
    version: str
    of_class: str
    trusted: bool
    links: list[str]
    source: str | None
    places: list[tuple[str, int]]
    paths: list[str]
    added: int
    place: int | None


class Summary(NamedTuple):
    """`files` are those that were read, and `problems` pairs a file with what is wrong with it."""

    adrs: int = 0
    rules: int = 0
    files: list[str] = []  # noqa: RUF012
    problems: list[tuple[str, str]] = []  # noqa: RUF012
    leads: int = 0
    trusted: int = 0
    """How many more leads and trusted records there are than in the ledger."""


class Overlay:
    """Its text has a line for the summary, one for the rows, and one for each body, read on demand."""

    def __init__(self, name: str = "", text: bytes = b"[]\n[]") -> None:
        self.name = name
        self._lines = text.split(b"\n")
        self.summary = Summary(*json.loads(self._lines[0]))

    @staticmethod
    def text(summary: Summary, rows: list[Row], bodies: list[str]) -> str:
        return "\n".join([json.dumps(summary), json.dumps(rows), *bodies])

    @cached_property
    def rows(self) -> dict[str, Row]:
        return {row[0]: Row(*row) for row in json.loads(self._lines[1])}

    @cached_property
    def by_id(self) -> dict[str, Row]:
        return {
            each: row for row in self.rows.values() if row.place is not None for each in (row.own_id, row.id)
        }

    @cached_property
    def linking(self) -> dict[str, list[Row]]:
        """The followed rows that supersede each subject."""
        found: dict[str, list[Row]] = {}
        for row in self.followed():
            for target in row.links:
                found.setdefault(target, []).append(row)
        return found

    @cached_property
    def amending(self) -> list[Row]:
        """The followed rows that may amend another."""
        return [
            row for row in self.followed() if row.iri.startswith(ADR) and AMENDS.encode() in self.body(row)
        ]

    def followed(self) -> Iterator[Row]:
        return (row for row in self.rows.values() if row.place is not None)

    def body(self, row: Row) -> bytes:
        assert row.place is not None
        return self._lines[2 + row.place]

    def record(self, row: Row) -> Followed:
        return Followed(row.id, self.body(row).decode(), b"", b"", row.added)


class Cache:
    """Files that can all be made again. Where they cannot be written, this process remembers them instead."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._unsaved: dict[str, bytes] = {}

    @staticmethod
    def name(key: object) -> str:
        return hashlib.sha256(json.dumps([_EDITION, key]).encode()).hexdigest()[:32]

    def read(self, name: str) -> bytes:
        """Nothing if it is missing or damaged."""
        try:
            seal, _, data = (self._unsaved.get(name) or (self._folder / name).read_bytes()).partition(b"\n")
        except OSError:
            return b""
        return data if seal == _seal(data) else b""

    def write(self, name: str, text: str) -> None:
        """It is not flushed to the disk: the seal shows a file that a crash cut short."""
        data = text.encode()
        sealed = b"%s\n%s" % (_seal(data), data)
        draft = self._folder / f".{os.urandom(8).hex()}"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(sealed)
            draft.replace(self._folder / name)
            self._unsaved.pop(name, None)
        except OSError:
            self._unsaved[name] = sealed
            with suppress(OSError):
                draft.unlink()

    def trim(self) -> None:
        """Drop the oldest files, once they take too much room."""
        with suppress(OSError), os.scandir(self._folder) as entries:
            room = limits.FOLLOWED_CACHE_BYTES
            for entry in sorted(entries, key=lambda each: -each.stat().st_mtime):
                if (room := room - entry.stat().st_size) < 0:
                    Path(entry).unlink()

    def erase(self) -> None:
        import shutil

        self._unsaved.clear()
        with suppress(FileNotFoundError):
            shutil.rmtree(self._folder)


def _seal(data: bytes) -> bytes:
    from zlib import crc32

    return b"%d" % crc32(data)
