"""How a repository stands with its memory, in parts that can each be asked for alone.

It reads files and git, and runs nothing of the project's. A file's text appears only as a finding's line,
and only from the files that `check` reads: none that git ignores, and none outside the project.
"""

from collections import defaultdict
from operator import itemgetter
from typing import TypedDict

from camayoc._base import limits
from camayoc._base.errors import UnreadableError
from camayoc._formats.adr_files import file_of
from camayoc._formats.checks import FILE, Check, Kind
from camayoc._formats.references.definitions import decoded
from camayoc._formats.rendering import Element, render
from camayoc._knowledge import dropped
from camayoc._knowledge.checks import versions
from camayoc._knowledge.checks.binding import Bound, LocalCache, bind
from camayoc._knowledge.checks.checking import judge_tree
from camayoc._knowledge.checks.results import BrokenReference, CheckViolation, CheckWarning
from camayoc._knowledge.decisions.applying import Rule, reach, rules
from camayoc._knowledge.lessons import Lesson, lessons_for
from camayoc._knowledge.paths import Asked
from camayoc._knowledge.references.serving import all_broken, is_scanned, mark_broken
from camayoc._model.vocabulary import ADR, CAM, DESCRIPTION, nfc
from camayoc._store.checkout.overlay import Row
from camayoc._store.status import FileProblem, following_status
from camayoc._store.store import Store


class FollowedFile(TypedDict):
    """`iri` is that of the first of its `decisions`."""

    source: str
    is_adr: bool
    decisions: int
    iri: str


class Followed(TypedDict):
    project: str
    adrs: int
    rules: int
    files: list[FollowedFile]
    problems: list[FileProblem]


class ListedCheck(TypedDict):
    """The check at `line` of `file`. Its decision is in `source`, and has an `iri` if that is followed."""

    title: str
    source: str
    iri: str | None
    kind: Kind
    terms: list[str]
    paths: list[str]
    excepted: list[str]
    message: str
    file: str
    line: int | None


class Checks(TypedDict):
    """`problems` says why others could not be used."""

    checks: list[ListedCheck]
    problems: list[str]


class Violated(CheckViolation):
    iri: str | None


class Violations(TypedDict):
    """The first of `total`."""

    violations: list[Violated]
    total: int
    warnings: list[CheckWarning]


class Broken(BrokenReference):
    """`text` is from its line, and `iri` is of the record that the line belongs to."""

    text: str
    iri: str | None


class BrokenReferences(TypedDict):
    """The first of `total`. Without the whole history (`partial`), fewer can be judged."""

    broken: list[Broken]
    total: int
    documents: int
    partial: bool


class History(TypedDict):
    """`unjudged` says why there may be more."""

    dropped: list[dropped.Dropped]
    unjudged: str | None


class ShownRule(Rule):
    """`content` is the text of a rule from an instruction file, rendered."""

    content: list[Element | str]


class ForPath(Checks):
    """`path` is as it was understood, from the project's root."""

    path: str
    exists: bool
    rules: list[ShownRule]
    lessons: list[Lesson]


class Health:
    """For one answer: it keeps the files as it first saw them."""

    def __init__(self, store: Store) -> None:
        self._store, self._root = store, store.project
        self._cache = LocalCache(self._root, store.directory)
        self._tree = versions.of_working_tree(self._root)
        self._overlay = store.view.overlay
        self._rows = defaultdict[str, list[tuple[int, Row]]](list)
        for row in self._overlay.followed():
            for source, line in row.places:
                self._rows[source].append((line, row))
        for rows in self._rows.values():
            rows.sort(key=itemgetter(0))

    def followed(self) -> Followed:
        status = following_status(self._overlay.summary)
        return {
            "project": self._root.name,
            "adrs": status["adrs"],
            "rules": status["rules"],
            "files": [*map(self._followed_file, sorted(self._rows))],
            "problems": status["problems"],
        }

    def checks(self) -> Checks:
        bound = self._bound()
        return {"checks": [*map(self._listed, bound.checks)], "problems": bound.problems}

    def violations(self) -> Violations:
        """As `check --all` finds them, but a malformed check does not stop the others."""
        bound = self._bound()
        found = judge_tree(self._tree, bound)
        iris = {(file_of(each.source), each.title): self._iri_of(each) for each in bound.checks}
        shown = found.violations[: limits.PROBLEMS_SHOWN]
        return {
            "violations": [{**each, "iri": iris[each["source"], each["title"]]} for each in shown],
            "total": len(found.violations),
            "warnings": found.warnings[: limits.PROBLEMS_SHOWN],
        }

    def broken(self) -> BrokenReferences:
        found = all_broken(self._store)
        if not found and self._rows and not is_scanned(self._store):
            raise UnreadableError("The references could not be judged. `camayoc check --all` says why.")
        shown = found[: limits.PROBLEMS_SHOWN]
        lines = {source: self._lines_of(source) for source in {each["source"] for each in shown}}
        return {
            "broken": [
                {
                    **each,
                    "text": _around(each["reference"], lines[each["source"]].get(each["line"], "")),
                    "iri": self._holder(each["source"], each["line"], each["reference"]),
                }
                for each in shown
            ],
            "total": len(found),
            "documents": len({each["source"] for each in found}),
            "partial": dropped.unjudged(self._root) is not None,
        }

    def dropped(self) -> History:
        return {"dropped": dropped.history(self._root, self._cache), "unjudged": dropped.unjudged(self._root)}

    def for_path(self, path: str) -> ForPath:
        """`path` is read from the project's root, wherever this process runs."""
        asked = Asked(self._root, [path.strip()], start=self._root)
        bound, found, [name] = self._bound(), rules(self._store, asked), asked.paths
        mark_broken(self._store, found, wait=False)
        is_folder = not name or name.endswith("/")
        return {
            "path": name,
            "exists": any(f.startswith(name) if is_folder else f == name for f in self._tree.files),
            "rules": [*map(_shown, found)],
            "checks": [self._listed(each) for each in bound.checks if reach(each, asked) is not None],
            "problems": bound.problems,
            "lessons": lessons_for(self._store, asked),
        }

    def _bound(self) -> Bound:
        folder = self._store.directory.name
        if not (self._root / folder / FILE).exists():
            return Bound([], [], [], {}, [], {}, [], [], [])
        return bind(self._tree, folder, self._cache)

    def _listed(self, check: Check) -> ListedCheck:
        return {
            "title": check.title,
            "source": file_of(check.source),
            "iri": self._iri_of(check),
            "kind": check.kind,
            "terms": [*check.terms],
            "paths": [*check.paths],
            "excepted": [*check.excepted],
            "message": check.message,
            "file": check.file,
            "line": check.line,
        }

    def _followed_file(self, source: str) -> FollowedFile:
        rows = [row for _, row in self._rows[source]]
        deciding = [row for row in rows if row.of_class != DESCRIPTION]
        first = (deciding or rows)[0]
        return {
            "source": source,
            "is_adr": first.iri.startswith(ADR),
            "decisions": len(deciding),
            "iri": first.iri,
        }

    def _iri_of(self, check: Check) -> str | None:
        if check.source_line:
            return self._holder(check.source, check.source_line, check.title)
        rows = self._rows.get(file_of(check.source), ())
        return next((row.iri for _, row in rows if row.source == check.source), None)

    def _holder(self, source: str, line: int, words: str) -> str | None:
        """The record that has these words at a line. Not every line of an instruction file is in one."""
        before = [(start, row) for start, row in self._rows.get(source, ()) if start <= line]
        for row in (row for start, row in before if start == before[-1][0]):
            record = self._overlay.record(row)
            said = record.text(CAM + "chose") or record.text(CAM + "text") or ""
            if row.iri.startswith(ADR) or nfc(words) in said:
                return row.iri
        return None

    def _lines_of(self, source: str) -> dict[int, str]:
        path = self._tree.way_to(source)[-1]
        data = self._tree.read([path])[path] if path in self._tree.files else b""
        return dict(enumerate(decoded(data).split("\n"), 1))


def _shown(rule: Rule) -> ShownRule:
    return {**rule, "content": render(rule["chose"], lambda _: None) if rule["origin"] == "rule" else []}


def _around(reference: str, line: str) -> str:
    """A paragraph may be one line, so the excerpt is cut to hold the reference."""
    line, room = " ".join(line.split()), limits.EXCERPT_CHARACTERS
    start = max(min(line.find(reference) - room // 3, len(line) - room), 0)
    return "…" * (start > 0) + line[start : start + room] + "…" * (start + room < len(line))
