"""Reading a folder: each file alone, then what only the whole folder can tell."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from camayoc._base.errors import CamayocError, NotFoundError, UsageError
from camayoc._formats import adr_files, markdown
from camayoc._formats.adr import body, dates, header, placing, reading, supersession, titles
from camayoc._formats.adr.header import Field, Parts
from camayoc._formats.adr.reading import Found
from camayoc._formats.adr.status import Status, read_status
from camayoc._formats.adr.supersession import read_claims

_INDEX = re.compile(
    r"_?(?:readme(?:\W.*)?|(?:\d+[-_ ])?(?:adr[-_ ])?index|toc|summary|sidebar|contributing|changelog|license"
    r"|claude|agents|process)",
    re.IGNORECASE,
)
_IS_INDEX = "It is a README or an index."
_IS_TEMPLATE = "It is a template."
_TEMPLATE = re.compile(
    r"(?:[\W\d_]|[a-z]?adr|x{2,4}|n{3,4}|yyyy|mm|dd|architecture|decision|record)*+template(?:\W\w+)?", re.I
)


class Adr(NamedTuple):
    """One record. `status` is `superseded` if it says so or another file wholly supersedes it.

    `amends` has the files of which it changes a part, each from this one's folder. The `path` of a log's
    entry is like `DECISIONS.md#adr-3`, and it starts at `line`.
    """

    path: Path
    title: str
    status: str | None
    status_text: str | None
    date: str | None
    chose: str
    rationale: str | None
    over: tuple[str, ...]
    deciders: tuple[str, ...]
    text: str
    supersedes: tuple[Path, ...]
    amends: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    line: int = 1


class Collection(NamedTuple):
    """A folder's records, each file left out with its reason, and each doubt about a file that was read.

    `unreadable` holds the skipped files and subfolders that may well still be, or hold, records.
    """

    adrs: list[Adr]
    skipped: list[tuple[Path, str]]
    warnings: list[tuple[Path, str]]
    unreadable: set[Path]


def read_folder(folder: Path, files: Iterable[Path] | None = None) -> Collection:
    """Every ADR under a folder, or among these `files` of it, in path order.

    Paths start with `folder`; hidden ones are ignored.
    """
    if not os.path.exists(folder):  # noqa: PTH110 (Path.exists raises where it may not look)
        raise NotFoundError(f"{folder} does not exist. Name the folder that holds the ADRs.")
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Name the folder that holds the ADRs.")
    collection = Collection([], [], [], set())
    found = _read_files(folder, files, collection)
    entries = _entries(found, folder, collection.warnings)
    supersedes, amends, warnings = supersession.link(entries)
    superseded = {older for olders in supersedes.values() for older in olders}
    for path, record in found.items():
        entry, parts = entries[path], record.parts
        status = entry.status.value
        deciders = parts.named("deciders", "authors")
        said = body.said(parts, rejected=status == "rejected")
        collection.adrs.append(
            Adr(
                path=path,
                title=entry.title,
                status="superseded" if path in superseded and status != "rejected" else status,
                status_text=entry.status.text,
                date=entry.date,
                chose=said.chose or entry.title,
                rationale=said.rationale,
                over=said.over,
                deciders=body.people(deciders[0]) if deciders else (),
                text=body.searchable(parts.body),
                supersedes=tuple(sorted(supersedes.get(path, ()))),
                amends=tuple(Path(os.path.relpath(old, path.parent)).as_posix() for old in amends[path]),
                topics=parts.topics,
                paths=parts.paths,
                line=record.line,
            )
        )
        warnings += ((path, doubt) for doubt in body.doubts(parts, in_log=bool(record.log)))
    collection.warnings[:] = sorted({*collection.warnings, *warnings})
    collection.skipped.sort()
    return collection


def _read_files(folder: Path, given: Iterable[Path] | None, collection: Collection) -> dict[Path, Found]:
    def unreadable(path: Path, reason: str) -> None:
        collection.skipped.append((path, reason))
        collection.unreadable.add(path)

    paths = [*(given or ())]
    walk = os.walk(
        folder, onerror=lambda e: unreadable(Path(e.filename), f"It cannot be listed: {e.strerror}.")
    )
    for parent, folders, files in walk if given is None else ():
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        paths += (Path(parent, name) for name in files if not name.startswith("."))
    sidecars = reading.sidecars(paths)
    found: dict[Path, Found] = {}
    for path in sorted({*paths} - {*sidecars.values()}):
        try:
            read = _read_file(path, folder, sidecars.get(path))
        except CamayocError as error:
            unreadable(path, error.message)
            continue
        if isinstance(read, str):
            collection.skipped.append((path, read))
        else:
            found |= read
    for index in _logs_that_are_indexes(found):
        collection.skipped.append((index, "It is an index of the records beside it."))
        found = {path: record for path, record in found.items() if record.log != index}
    return found


def _logs_that_are_indexes(found: dict[Path, Found]) -> set[Path]:
    """Those in which most entries have a file of their own, with the same number and title."""
    keys = {}
    for path, record in found.items():
        heading = _headings(record.parts)[0]
        number = titles.number_in_name(titles.name_of(path)) or titles.number_in_title(heading)
        keys[path] = number, (titles.clean(heading, number, set()) or "").casefold()
    filed = {keys[path] for path, record in found.items() if not record.log}
    votes = Counter[Path]()
    for path, record in found.items():
        if record.log:
            votes[record.log] += 1 if keys[path] in filed else -1
    return {log for log, vote in votes.items() if vote > 0}


def is_template(path: Path) -> bool:
    return _reason_by_name(path, path.parent.parent) == _IS_TEMPLATE


def _reason_by_name(path: Path, folder: Path) -> str | None:
    name = titles.name_of(path)
    if path.suffix.lower() not in adr_files.SUFFIXES:
        return "It is not a Markdown, reStructuredText or AsciiDoc file."
    if _INDEX.fullmatch(name):
        return _IS_INDEX
    # `0007-use-an-issue-template` is a decision.
    is_unnumbered = not titles.number_in_name(name) and not dates.in_name(name)
    is_in_templates = any(
        part.lower().strip("_s") == "template" for part in path.relative_to(folder).parts[:-1]
    )
    if _TEMPLATE.fullmatch(name) or (
        is_unnumbered and (is_in_templates or name.lower().endswith("template"))
    ):
        return _IS_TEMPLATE
    return None


def _read_file(path: Path, folder: Path, sidecar: Path | None) -> dict[Path, Found] | str:
    """The records in a file, or why it has none."""
    reason = _reason_by_name(path, folder)
    may_have_folder = reason == _IS_INDEX and adr_files.is_front_page(path.name) and path.parent != folder
    if may_have_folder and "template" in path.relative_to(folder).parent.as_posix().lower():
        return _IS_TEMPLATE
    if reason and not may_have_folder:
        return reason
    if os.path.exists(path) and not path.is_file():  # noqa: PTH110
        return "It is not a regular file."
    found = reading.read(path, sidecar)
    if (record := found.get(path)) is None:
        return found
    if may_have_folder:
        # With no number to tell it from an index, it must have all the marks of a record.
        has_status = _status(record.parts, []).value
        return found if has_status and (sidecar or body.states_decision(record.parts.body)) else _IS_INDEX
    return _reason_by_content(path, record.parts) or found


def _reason_by_content(path: Path, parts: Parts) -> str | None:
    if not (parts.heading or parts.fields or body.searchable(parts.body)):
        return "It is empty."
    name = titles.name_of(path)
    heading = _headings(parts)[0]
    is_numbered = titles.number_in_name(name) is not None or titles.number_in_title(heading) is not None
    if is_numbered or dates.in_name(name):
        return None
    if not (parts.named("status") or body.states_decision(parts.body)):
        return "It is not an ADR: it has no number, status or decision."
    is_blank_form = heading and not titles.clean(heading, None, set()) and "template" in name.lower()
    return _IS_TEMPLATE if is_blank_form else None


def _headings(parts: Parts) -> list[str]:
    """What could be the title, the likeliest first."""
    return [*filter(None, [parts.heading]), *(field.text for field in parts.named("title"))] or [""]


def _entries(
    read: dict[Path, Found], folder: Path, warnings: list[tuple[Path, str]]
) -> dict[Path, supersession.Entry]:
    records = {path: record.parts for path, record in read.items()}
    numbers = {path: titles.number_in_name(titles.name_of(path)) for path in records}
    prefixes = titles.shared_prefixes(
        [(_headings(parts)[0], numbers[path]) for path, parts in records.items()]
    )
    written = {
        path: next(filter(None, map(dates.find, parts.dates)), None) for path, parts in records.items()
    }
    habits = dates.habits(filter(None, written.values()))
    entries = {}
    for path, parts in records.items():
        name, doubts = titles.name_of(path), list(parts.warnings)
        title = next(filter(None, (titles.clean(h, numbers[path], prefixes) for h in _headings(parts))), None)
        if title is None:
            doubts.append("It has no title of its own, so its file name stands in.")
        date = dates.in_name(name)
        if found := written[path]:
            date, doubt = dates.settle(found, date, habits)
            doubts += [doubt] if doubt else []
        elif parts.dates:
            doubts.append(f'The date "{parts.dates[0]}" is not a whole, valid day. Write it as YYYY-MM-DD.')
        entries[path] = supersession.Entry(
            title or titles.from_name(name),
            _headings(parts)[0],
            date,
            placing.settle(_status(parts, doubts), path, folder, doubts),
            read_claims(parts),
            read[path].id,
        )
        warnings += ((path, doubt) for doubt in doubts)
    return entries


def _status(parts: Parts, doubts: list[str]) -> Status:
    fields = [field for field in parts.fields if field.role == "status"]
    if tag := titles.status_tag(_headings(parts)[0]):
        fields.append(Field("status", [markdown.Line(tag)]))
    stated = [status for status in map(read_status, fields) if status.text]
    known = [status for status in stated if status.value]
    values = {status.value for status in known}
    # What is superseded is deprecated too.
    if len(values) > 1 and values != {"deprecated", "superseded"}:
        doubts.append(f'It gives more than one status; "{known[0].text}" was taken.')
    if not known and stated and not header.is_placeholder(stated[0].text or ""):
        doubts.append(f'The status "{stated[0].text}" was not understood, so the record has none.')
    return next(iter(known or stated), Status(None, None))
