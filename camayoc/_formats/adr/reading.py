"""One file as the records that it holds, whatever its markup."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from camayoc._base import limits
from camayoc._base.errors import CamayocError, UnreadableError
from camayoc._base.files import read_text
from camayoc._formats import adr_files, markdown
from camayoc._formats.adr import header, log, outline, titles, verbatim
from camayoc._formats.adr.header import Parts
from camayoc._formats.adr.outline import Outline, Section
from camayoc._formats.conflicts import find_conflicts

_UNCUT = "It is named like a log, but its entries have no headings to tell them apart, so it is one record."


class Found(NamedTuple):
    """`id` is what its front matter calls it. `log` is the file, if the record is one entry of it."""

    parts: Parts
    id: str = ""
    line: int = 1
    log: Path | None = None


def sidecars(files: Collection[Path]) -> dict[Path, Path]:
    """For each README or index that has one, the file beside it that holds its fields."""
    beside = {file.parent: file for file in sorted(files) if adr_files.is_sidecar(file.name)}
    pages = (file for file in files if adr_files.is_front_page(file.name))
    return {page: beside[page.parent] for page in pages if page.parent in beside}


def read(path: Path, sidecar: Path | None) -> dict[Path, Found]:
    """The file's one record under its own path, or a log's entries under theirs."""
    read, whole = _parse(_text(path), path.suffix.lower())
    name = titles.name_of(path)
    is_one = whole.said or adr_files.is_front_page(path.name)
    entries, doubts = log.Log([], []) if is_one else log.read(name, read.sections)
    if not entries:
        is_uncut = (
            adr_files.is_named_as_a_log(name)
            and titles.number_in_name(name) is None
            and not whole.named("status")
            and sum(section.role == "decision" for section in read.sections) != 1
        )
        whole.warnings.extend([*read.warnings, *[_UNCUT] * is_uncut])
        parts = _with_sidecar(whole, sidecar) if sidecar else whole
        return {path: Found(parts, adr_files.id_in(read.front_matter))}
    found = {
        path.with_name(f"{path.name}#{entry.anchor}"): Found(_split("", entry.sections), "", entry.line, path)
        for entry in entries
    }
    next(iter(found.values())).parts.warnings.extend([*read.warnings, *doubts])
    return found


def parse(text: str, suffix: str = ".md") -> Parts:
    """A text as one record."""
    return _parse(text, suffix)[1]


def entry_at(line: int, text: str, suffix: str) -> str | None:
    """The text of the entry that starts on this line of a log, as it is written."""
    sections = _parse(text, suffix)[0].sections
    at = next((at for at, section in enumerate(sections) if at and section.line == line), None)
    if at is None:
        return None
    rest = sections[at + len(outline.subtree(sections, at)) :]
    return "\n".join(markdown.normalised(text).split("\n")[line - 1 : rest[0].line - 1 if rest else None])


def _parse(text: str, suffix: str) -> tuple[Outline, Parts]:
    if suffix in adr_files.RST:
        from camayoc._formats.adr import rst

        read = rst.read(text)
    elif suffix in adr_files.ASCIIDOC:
        from camayoc._formats.adr import asciidoc

        read = asciidoc.read(text)
    else:
        return _parse_markdown(text)
    return read, _split(read.front_matter, read.sections)


def _parse_markdown(text: str) -> tuple[Outline, Parts]:
    text, lists = verbatim.take_lists(markdown.normalised(text))
    parsed = markdown.parse(text)
    read = Outline(parsed.front_matter, outline.of_markdown(parsed.tree))
    parts = _split(read.front_matter, read.sections)
    return read, parts._replace(
        topics=lists.get("topics", parts.topics),
        paths=lists.get("paths", ()),
        said=verbatim.read(parsed.tree) if verbatim.is_marked(text) else None,
    )


def _split(front_matter: str, sections: list[Section]) -> Parts:
    copies = [section._replace(blocks=[*section.blocks]) for section in sections]
    return header.split(front_matter, outline.with_labelled_parts(copies))


def _with_sidecar(parts: Parts, sidecar: Path) -> Parts:
    """Its fields come first. Without them the status is unknown, so a fault in it is the record's."""
    try:
        if not sidecar.is_file():
            raise UnreadableError("It is not a regular file.")
        beside = _split(markdown.normalised(_text(sidecar)), outline.gathered(()))
    except CamayocError as error:
        raise UnreadableError(f"Its {sidecar.name} cannot be read. {error.message}") from None
    doubts = [doubt.replace("The front matter", f"Its {sidecar.name}") for doubt in beside.warnings]
    if not (beside.named("status") or parts.named("status")):
        doubts.append(f"Its {sidecar.name} gives no status.")
    return parts._replace(fields=beside.fields + parts.fields, warnings=[*parts.warnings, *doubts])


def _text(path: Path) -> str:
    text = read_text(path, limits.RECORD_BYTES)
    if conflicts := find_conflicts(text.splitlines()) if "<<<<<<<" in text else []:
        raise UnreadableError(f"Line {conflicts[0].first} starts a merge conflict. Resolve it.")
    return text
