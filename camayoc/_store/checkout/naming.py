"""The names that people have for what is in files: `ADR-13`, a record's path, and `AGENTS.md:12`."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from camayoc._base import limits
from camayoc._base.errors import CamayocError, NotFoundError, UsageError
from camayoc._base.files import read_text
from camayoc._formats import adr_files
from camayoc._model.record import Record
from camayoc._model.vocabulary import ADR
from camayoc._store.checkout import tree
from camayoc._store.checkout.overlay import Row
from camayoc._store.checkout.view import View

_ADR = re.compile(r"adr[-_ #]*(\d{1,9})", re.I)
_NUMBERED = re.compile(r"(?:[a-z]{1,10}[-_ ]?)?(?!\d{4}-?\d\d-?\d\d)(\d{1,9})(?!\d)", re.I)
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+) *\n(.*?)\n\1", re.S)
_PLACE = re.compile(r"(.+?)(?:(?::|#L)(\d{1,9}))?", re.S)
_ITEM = re.compile(r"\s*(?:[-*+|#]|\d+[.)]|$)")


def named(ref: str, view: View, root: Path) -> Record | None:
    """Raises if the name is one of these, and fits no record or several."""
    rows = [row for row in view.overlay.rows.values() if row.source]
    if number := _ADR.fullmatch(ref):
        adrs = [(row, adr_number(row.source or "")) for row in rows if row.iri.startswith(ADR)]
        found = [row for row, own in adrs if own == int(number[1])] or [
            row
            for row, own in adrs
            if own is None and _id_number(root / (row.source or "")) == int(number[1])
        ]
        return _only(ref, found, view)
    if not (place := _PLACE.fullmatch(ref)) or "\0" in ref:
        return None
    # From the root, as answers show it, and else from the current folder, as a shell completes it.
    here = tree.inside(root, Path(place[1]).absolute())
    for source in (
        [here] if place[1].startswith(("./", "../")) else (tree.inside(root, place[1]), here, place[1])
    ):
        if found := [row for row in rows if source in (row.source, *dict(row.places))]:
            is_whole = place[2] is None or found[0].iri.startswith(ADR)
            if is_whole and place[2] and len(found) > 1:
                begun = [row for row in found if row.places and row.places[0][1] <= int(place[2])]
                found = sorted(begun, key=lambda row: row.places[0][1])[-1:]
            return _only(ref, found if is_whole else _at(int(place[2]), found, source or "", root), view)
    return None


def adr_number(source: str) -> int | None:
    """From its file's name, from that of a folder that is the record, or from its name in a log."""
    if entry := source.removeprefix(adr_files.file_of(source)):
        return int(found[1]) if (found := _ADR.fullmatch(entry[1:])) else None
    *_, folder, name = ("", *source.split("/"))
    is_folder = adr_files.is_front_page(name)
    return int(found[1]) if (found := _NUMBERED.match(folder if is_folder else name)) else None


def _id_number(file: Path) -> int | None:
    """From the `id` in its front matter, for a record whose name has no number."""
    with suppress(CamayocError):
        text = "\n".join(read_text(file, limits.RECORD_BYTES).splitlines()) if file.is_file() else ""
        if (front := _FRONT_MATTER.match(text)) and (found := _NUMBERED.match(adr_files.id_in(front[2]))):
            return int(found[1])
    return None


def _at(line: int, rows: Iterable[Row], source: str, root: Path) -> list[Row]:
    """The rule that starts on a line, or wraps on to it. The one above a gap is never taken for it."""
    starts = {start: row for row in rows for file, start in row.places if file == source}
    lines, start = read_text(root / source, limits.RECORD_BYTES).split("\n"), line
    while start not in starts and 0 < start <= len(lines) and not _ITEM.match(lines[start - 1]):
        start -= 1
    if start not in starts:
        raise NotFoundError(f"No rule stands at {source}:{line}. `camayoc decisions` gives the line of each.")
    return [starts[start]]


def _only(ref: str, rows: list[Row], view: View) -> Record | None:
    if len(sources := sorted({row.source or "" for row in rows})) > 1:
        raise UsageError(f"{ref} could be {' or '.join(sources[:5])}. Give the path.")
    if len(rows) > 1:
        raise UsageError(f"{ref} holds {len(rows)} passages. Give the line of one, as in {sources[0]}:12.")
    return view.live(rows[0].iri) if rows else None
