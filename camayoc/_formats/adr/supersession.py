"""Matching each record's claims with the files of its folder. The links that result never form a cycle."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from camayoc._formats.adr import titles
from camayoc._formats.adr.claims import Claim, Reference
from camayoc._formats.adr.status import Status

Warnings = list[tuple[Path, str]]


class Entry(NamedTuple):
    """What matching needs to know of a record."""

    title: str
    heading: str
    date: str | None
    status: Status
    claims: list[Claim]


def link(entries: Mapping[Path, Entry]) -> tuple[dict[Path, list[Path]], Warnings]:
    """For each file, the files that it wholly supersedes."""
    catalogue = _Catalogue(entries)
    warnings: Warnings = []
    # Each is a set of (newer, older), by which of the two said so.
    by_older: set[tuple[Path, Path]] = set()
    by_newer: set[tuple[Path, Path]] = set()
    in_part: set[tuple[Path, Path]] = set()
    for path, entry in entries.items():
        for claim in entry.claims:
            others = catalogue.find(claim.other, path)
            if len(others) == 1:
                pair = (path, others[0]) if claim.newer else (others[0], path)
                # A record that calls itself superseded is wholly so, whatever remark follows.
                whole = claim.whole or (not claim.newer and entry.status.value == "superseded")
                (in_part if not whole else by_newer if claim.newer else by_older).add(pair)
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
    return _without_cycles(pairs, entries, warnings), warnings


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
        name = re.sub(r"(?i)(?:/(?:readme|index))?(?:\.(?:mdx?|markdown|html?))?/?$", "", target).rpartition(
            "/"
        )[2]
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
        own = f"{titles.name_of(path)} {self._entries[path].heading}"
        return re.search(rf"\b{re.escape(code)}[-_ ]?\d", own, re.IGNORECASE) is not None
