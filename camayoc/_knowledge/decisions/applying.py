"""Which decisions bear on a path: by a check, by their globs, by naming it, or by being for every path."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple

from camayoc._base.errors import CamayocError
from camayoc._knowledge.decisions.rows import Decision, describe
from camayoc._knowledge.paths import Asked, Particularity, paths_of
from camayoc._model.record import Record
from camayoc._model.standing import is_decision
from camayoc._model.vocabulary import CAM, DECISION, DESCRIPTION, LABEL, SOURCE, URN, nfc
from camayoc._store.checkout.overlay import is_filed
from camayoc._store.checkout.view import View
from camayoc._store.standing import Succession
from camayoc._store.store import Store

if TYPE_CHECKING:
    from camayoc._formats.checks import Check

Applies = Literal["check", "paths", "names", "everywhere"]

_ORDER: tuple[Applies, ...] = ("check", "paths", "names", "everywhere")
_RULE = URN + "rule:"
_TEXTS = (LABEL, *(CAM + name for name in ("text", "chose", "rationale", "about")))
_BROAD = frozenset(("src", "lib", "app", "main", "java", "kotlin", "python", "test", "tests", "docs"))
"""A folder whose path has only these, or is at the top, holds too much for its name to say anything."""
_DISTINCTIVE = re.compile(r"[a-z0-9][_A-Z-][A-Za-z].*\.")
"""A file's name of several words is taken to mean that file, even without its folders."""
_BEFORE = re.compile(r"(?:(?<![\w./@-])(?:\.{0,2}/)*|/(?:blob|tree)/[\w.-]+/)\Z")
_AFTER_FILE = re.compile(r"(?![\w/-]|\.\w)")
_AFTER_FOLDER = re.compile(r"(?:/\*{0,2})?+(?![\w/{<-]|\.\w)")
_LOOK_BACK = 100


class Rule(Decision):
    """A decision in force for a path. `applies` says why."""

    applies: Applies


class Bearing(NamedTuple):
    applies: Applies
    particularity: Particularity = (0, 0)


class _Name(NamedTuple):
    """A way in which a text can name a path. `after` is what may follow it."""

    text: str
    after: re.Pattern[str] | None
    particularity: Particularity


class Applying:
    def __init__(self, asked: Asked, checked: Mapping[tuple[str, str], Particularity] | None = None) -> None:
        """`checked` has the decisions with a check for these paths: each one's source, and a rule's words."""
        self._asked, self._checked = asked, checked or {}
        self._checked_sources = {source for source, _ in self._checked}
        names = {name for path in asked.paths for name in self._names_of(path)}
        self._names = sorted(names, key=lambda name: name.particularity, reverse=True)

    def bearing(self, record: Record) -> Bearing | None:
        if (source := record.text(SOURCE) or "") in self._checked_sources:
            words = nfc(record.text(CAM + "chose") or "") if record.iri.startswith(_RULE) else ""
            if is_filed(record.iri) and (source, words) in self._checked:
                return Bearing("check", self._checked[source, words])
        if paths := paths_of(record):
            matched = self._asked.matched_by(paths)
            return None if matched is None else Bearing("paths", matched)
        if self._may_name(record.body or ""):
            text = "\n".join(each for predicate in _TEXTS for each in record.texts(predicate))
            if name := next((name for name in self._names if _holds(text, name)), None):
                return Bearing("names", name.particularity)
        return Bearing("everywhere") if record.iri.startswith(_RULE) else None

    def candidates(self, store: Store, view: View, everywhere: bool = True) -> Iterator[Record]:
        """The decisions that may bear. Most of those from files are passed over without being decoded."""
        for row in view.overlay.rows.values():
            is_checked = row.source in self._checked_sources
            is_elsewhere = row.paths and self._asked.matched_by(row.paths) is None
            if row.of_class == DESCRIPTION or (is_elsewhere and not is_checked):
                continue
            record = view.live(row.iri) if row.place is None else view.overlay.record(row)
            may_bear = (
                row.paths
                or (everywhere and row.iri.startswith(_RULE))
                or (record and self._may_name(record.body or ""))
            )
            if record and (is_checked or may_bear) and is_decision(record):
                yield record
        # A view with no files holds the rest.
        yield from store.instances(DECISION, view=View(view.ledger))

    def _may_name(self, body: str) -> bool:
        return any(name.text in body for name in self._names)

    def _names_of(self, path: str) -> Iterator[_Name]:
        *folders, file = path.split("/")
        if file:
            yield _Name(path, _AFTER_FILE, (len(folders) + 1, len(path)))
            for start in range(1, len(folders) + bool(_DISTINCTIVE.search(file))):
                ending = "/".join((*folders[start:], file))
                if not os.path.lexists(self._asked.root / ending):
                    yield _Name(ending, _AFTER_FILE, (len(folders) + 1, len(ending)))
        elif folders:
            yield _Name(path, None, (len(folders), 0))
        for depth in range(2, len(folders) + 1):
            if not _BROAD.issuperset(folders[:depth]):
                yield _Name("/".join(folders[:depth]), _AFTER_FOLDER, (depth, 0))


def rules(store: Store, asked: Asked, *, everywhere: bool = True) -> list[Rule]:
    """Without `everywhere`, the rules for every path are left out, and are not even decoded.

    Nor does a check that only forbids something count then, unless it is for particular files.
    """
    view = store.view
    applying = Applying(asked, _checked(store, view, asked, everywhere))
    with view.reading():
        succession = Succession(view)
        found = [
            (bearing, record)
            for record in applying.candidates(store, view, everywhere)
            if (bearing := applying.bearing(record)) and (everywhere or bearing.applies != "everywhere")
            if succession.standing(record).in_force
        ]
        # An amendment for no paths of its own bears wherever the decision that it amends does.
        listed = {record.iri for _, record in found}
        for bearing, record in found:
            for newer in succession.amendments(record):
                if newer.iri not in listed and asked.admits(newer):
                    listed.add(newer.iri)
                    found.append((bearing, newer))
        found.sort(key=lambda pair: pair[0].particularity, reverse=True)
        found.sort(key=lambda pair: _ORDER.index(pair[0].applies))
        return [
            {**describe(record, succession, store.project), "applies": bearing.applies}
            for bearing, record in found
        ]


def _checked(
    store: Store, view: View, asked: Asked, everywhere: bool
) -> dict[tuple[str, str], Particularity]:
    """A check that is malformed is passed over, since `check` reports it."""
    root, folder = store.project, store.directory.name
    try:
        changed = (root / folder / "checks.toml").stat().st_ctime_ns
    except OSError:
        return {}
    from camayoc._knowledge.checks import binding, versions

    tree = versions.of_working_tree(root, key=f"{view.overlay.name} {changed}")
    found: dict[tuple[str, str], Particularity] = {}
    with suppress(CamayocError):
        for check in binding.bind(tree, folder, binding.LocalCache(root, store.directory)).checks:
            if (matched := reach(check, asked)) is None or (not everywhere and _is_blanket(check, asked)):
                continue
            # A rule that several files have is one decision, whose source is the foremost of them.
            sources = view.overlay.summary.files if check.source_line else [check.source]
            for key in ((source, nfc(check.title) if check.source_line else "") for source in sources):
                found[key] = max(matched, found.get(key, matched))
    return found


def reach(check: "Check", asked: Asked) -> Particularity | None:
    """How particular a check is to these paths, if it is for them at all."""
    matched = asked.matched_by([*(check.paths or ["**"]), *(f"!{glob}" for glob in check.excepted)])
    return matched if matched is not None and _may_apply(check, asked) else None


def _is_blanket(check: "Check", asked: Asked) -> bool:
    """Whether it bans something from all the code, which says nothing of what these files are for."""
    particular = [glob for glob in check.paths if not _is_broad(glob)]
    return check.kind == "forbid" and not (particular and asked.matched_by(particular))


def _is_broad(glob: str) -> bool:
    top, *rest = glob.removeprefix("/").split("/")
    return bool(rest or "*" in top) and all(part in _BROAD or part[:1] in ("", "*") for part in rest)


def _may_apply(check: "Check", asked: Asked) -> bool:
    """A check of dependencies is only for manifests, and the folders that may hold one."""
    if check.kind != "forbid_dependency":
        return True
    from camayoc._formats.manifests import is_manifest

    return any(not path or path.endswith("/") or is_manifest(path) for path in asked.paths)


def _holds(text: str, name: _Name) -> bool:
    """As a whole path, and not as the start, end or middle of another."""
    at = -1
    while (at := text.find(name.text, at + 1)) >= 0:
        ends = name.after is None or name.after.match(text, at + len(name.text))
        if ends and _BEFORE.search(text, max(at - _LOOK_BACK, 0), at):
            return True
    return False
