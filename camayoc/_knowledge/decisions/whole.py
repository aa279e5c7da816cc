"""An ADR as its author wrote it. Its record keeps only the prose, so the rest is read from the file."""

import posixpath
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from camayoc._base import limits
from camayoc._base.errors import CamayocError
from camayoc._base.files import decode_text, read_bytes
from camayoc._formats import adr_files
from camayoc._model.record import Record
from camayoc._model.vocabulary import ADR, CAM, SOURCE
from camayoc._store.checkout import tree
from camayoc._store.checkout.overlay import LINE, Followed
from camayoc._store.checkout.view import View
from camayoc._store.store import Store

if TYPE_CHECKING:
    from camayoc._formats.rendering import Element


class Whole(TypedDict):
    """Unless it is `from_file`, it is the prose that the ledger's copy kept."""

    content: "list[Element | str]"
    from_file: bool


def whole(store: Store, record: Record, view: View) -> Whole | None:
    from camayoc._formats.rendering import render, verbatim

    if record.purged or not record.iri.startswith(ADR):
        return None
    if (text := as_written(record, store.project)) is None:
        kept = record.text(CAM + "text")
        return {"content": render(kept, lambda _: None), "from_file": False} if kept else None
    file = adr_files.file_of(record.text(SOURCE) or "")
    if not file.lower().endswith(adr_files.MARKDOWN):
        return {"content": [verbatim(text)], "from_file": True}
    adrs = {row.source: row.iri for row in view.overlay.rows.values() if row.iri.startswith(ADR)}
    content = render(text, lambda target: next(filter(None, map(adrs.get, _meant(target, file))), None))
    return {"content": content, "from_file": True}


def as_written(record: Record, root: Path) -> str | None:
    """A followed ADR's file, or its part of a log. Any other record could name any file, so it has none."""
    if not (isinstance(record, Followed) and record.iri.startswith(ADR)):
        return None
    source = record.text(SOURCE) or ""
    if (file := tree.inside(root, named := adr_files.file_of(source))) is None:
        return None
    try:
        text = decode_text(read_bytes(root / file, limits.RECORD_BYTES, regular=True), file)
    except CamayocError:
        return None
    if named == source:
        return text
    from camayoc._formats.adr.reading import entry_at

    return entry_at(int(record.text(LINE) or 1), text, Path(named).suffix.lower())


def _meant(target: str, file: str) -> list[str]:
    """The sources that a link in a file could mean, the likeliest first. Site builders drop the suffix."""
    path, _, anchor = target.partition("#")
    if path:
        path = posixpath.normpath(posixpath.join("/", posixpath.dirname(file), path)).lstrip("/")
    entry = "-".join(anchor.lower().split("-")[:2])
    number = entry.removeprefix("adr-").lstrip("0")
    entries = [f"{path or file}#{name}" for name in (anchor, f"adr-{number}")]
    return [*entries, path, f"{path}.md", *adr_files.front_pages_beside(f"{path}/")] if path else entries
