"""Tying each check to its decision, in one version of the project.

The files are laid out in a temporary folder and read as the checkout reads them, so both agree on a status.
"""

import json
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import camayoc
from camayoc._base import git
from camayoc._base.errors import CamayocError, UnreachableError
from camayoc._formats import adr_files
from camayoc._formats.adr_files import file_of
from camayoc._formats.checks import FILE, Check, read_checks, read_dismissals
from camayoc._knowledge.checks.committed import cache_folder
from camayoc._knowledge.checks.versions import LINK, SUBMODULE, Version
from camayoc._model.authority import Rank
from camayoc._model.standing import Standings, Subject
from camayoc._model.vocabulary import nfc
from camayoc._store import location
from camayoc._store.checkout import following, tree
from camayoc._store.checkout.following import Following, Lists
from camayoc._store.checkout.overlay import Cache

if TYPE_CHECKING:
    from camayoc._store.checkout.documents import Statement

_ADR = r"(?i)adr[-_ #]*(\d{1,9})"


class Bound(NamedTuple):
    """`checks` are in force, and `lapsed` are of decisions that are `retired`, which gives each one's status.

    `adrs` are those in force, as plain lists. `follow` and `files` tell what the rest was read from.
    `documents` pairs each followed file whose references count with whether it is an ADR, and adds the lines
    around a log's retired entries. `dismissed` pairs a file with a finding in it.
    """

    checks: list[Check]
    lapsed: list[Check]
    problems: list[str]
    retired: dict[str, str]
    adrs: list[Any]
    follow: Lists
    files: list[str]
    documents: list[list[Any]]
    dismissed: list[list[str]]

    def depends_on(self, paths: Iterable[str]) -> bool:
        covers, files = Following(self.follow).covers, set(self.files)
        return any(path in files or adr_files.is_read(path) or covers(path) for path in paths)


class LocalCache(Cache):
    """Its names cannot be foreseen elsewhere, so a file that a change commits among them is never read."""

    def __init__(self, root: Path, store: Path) -> None:
        folder, folders, self._salt = cache_folder(store), git.folders(root), None
        # Git rewrites `config` for each tracking branch, but not every clone has a `description`.
        for file in ("description", "config"):
            with suppress(OSError):
                if folders and not self._salt and (about := (folders.common_dir / file).stat()):
                    self._salt = about.st_ino, about.st_ctime_ns
        # No folder can be made under the null device, so there everything stays in memory.
        super().__init__(folder / "read" if folder and self._salt else Path(os.devnull, "none"))

    def name(self, key: object) -> str:  # type: ignore[override]
        return Cache.name([camayoc.__version__, self._salt, key])


def bind(version: Version, folder: str, cache: Cache, also: Sequence[str] = ()) -> Bound:
    """`folder` is the name of the store's. `also` are ADRs to read even if nothing names or follows them."""
    name = cache.name(["checks", Bound._fields, version.key, str(version.root), folder, also])
    if version.key and (kept := cache.read(name)):
        checks, lapsed, *rest = json.loads(kept)
        return Bound([*map(Check.from_json, checks)], [*map(Check.from_json, lapsed)], *rest)
    from tempfile import TemporaryDirectory

    try:
        with TemporaryDirectory(prefix="camayoc-") as scratch:
            bound = _Binder(version, Path(scratch).resolve(), cache).bind(folder, also)
    except OSError as error:
        raise UnreachableError(
            f"The decisions cannot be laid out: {error}. Set TMPDIR to a folder."
        ) from None
    if version.key:
        cache.write(name, json.dumps(bound))
        cache.trim()
    return bound


class _Binder:
    def __init__(self, version: Version, scratch: Path, cache: Cache) -> None:
        from camayoc._store.checkout.documents import Reader

        self._version, self._scratch, self._cache = version, scratch, cache
        self._reader = Reader(scratch, cache)
        self._asked: set[str] = set()
        self._laid: dict[str, bytes] = {}
        self._adrs: dict[str, Statement] = {}
        self._rules: dict[str, list[Statement]] = defaultdict(list)
        self._instructions: list[str] = []

    def bind(self, folder: str, also: Sequence[str]) -> Bound:
        file, settings = f"{folder}/{FILE}", f"{folder}/{location.SETTINGS}"
        self._lay_out([file, settings])
        checks, problems = read_checks(self._laid.get(file, b""), file)
        if file not in self._laid and (file in self._version.files or len(self._version.way_to(file)) > 1):
            problems.append(f"{file} cannot be read. Make it an ordinary file of this repository.")
        try:
            follow = following.configured([self._scratch / settings]) or {}
        except CamayocError as error:
            follow = {}
            problems.append(error.message.replace(f"{self._scratch}/", ""))
        self._read(followed := Following(follow), checks, also)
        standings = Standings(_Adrs(self._adrs))
        retired = {path: str(now.status) for path in self._adrs if (now := standings.of(path)).retired}
        adrs = [[*adr] for path, adr in self._adrs.items() if path not in retired]
        in_force = {path: standings.of(path).in_force for path in self._adrs}
        documents = [each for each in self._documents(in_force) if followed.adr_folder(each[0]) is not None]
        documents += ([path, False] for path in self._instructions if path not in self._adrs)
        dismissed = read_dismissals(self._laid.get(file, b""))
        bound = Bound([], [], problems, retired, adrs, follow, sorted(self._asked), documents, dismissed)
        for check in checks:
            try:
                check = self._tied(check)
            except ValueError as error:
                problems.append(f"{check.name} {error}")
            else:
                (bound.lapsed if check.source in retired else bound.checks).append(check)
        return bound

    def _documents(self, in_force: dict[str, bool]) -> Iterator[list[Any]]:
        """Each file that has an ADR in force, and the lines at which its text stops and starts counting."""
        by_file = defaultdict(list)
        for path, adr in self._adrs.items():
            by_file[adr.files[0]].append((adr.line, in_force[path]))
        for file, starts in by_file.items():
            if any(counts for _, counts in starts):
                steps = pairwise([(0, True), *sorted(starts)])
                yield [file, True, *(line for (_, before), (line, now) in steps if before != now)]

    def _read(self, follow: Following, checks: Sequence[Check], also: Sequence[str]) -> None:
        from camayoc._store.checkout.naming import adr_number

        starts = tuple(f"{start}/".lstrip("/") for start in follow.starts)
        listed = sorted(path for path in self._version.files if path.startswith(starts))
        folders = {path: found for path in listed if (found := follow.adr_folder(path)) is not None}
        named = [
            (self._path(check), check.quote) for check in checks if not re.fullmatch(_ADR, check.decision)
        ]
        for path, quote in (*named, *((path, "") for path in also)):
            if (
                (file := file_of(path)) not in folders
                and not follow.has_rules(file)
                and (not quote or adr_number(path))
            ):
                folders = self._neighbours(file) | folders
        self._lay_out([*folders, location.ADR_WORDS])
        self._reader.load_words()
        collections = defaultdict(list)
        for path in sorted(folders.keys() & self._laid.keys()):
            collections[folders[path]].append(path)
            self._reader.load(path)
        for folder, files in collections.items():
            self._adrs |= {adr.source: adr for adr in self._reader.adrs(folder, files)}
        self._read_rules(
            [self._version.way_to(path)[-1] for path in filter(follow.has_rules, listed)],
            [path for path, quote in named if quote and path not in self._adrs],
        )

    def _neighbours(self, path: str) -> dict[str, str]:
        """The files that an ADR which is not followed is read with, since one of them may supersede it."""
        folder, depth = posixpath.dirname(path), path.count("/")
        if posixpath.basename(path).lower().startswith(("readme.", "index.")):
            folder = posixpath.dirname(folder)
        start = f"{folder}/".lstrip("/")
        near = (each for each in self._version.files if each.startswith(start) and each.count("/") <= depth)
        return {each: folder for each in near if adr_files.is_read(each)}

    def _read_rules(self, followed: list[str], named: list[str]) -> None:
        """The followed files come first, since a named one may have the scope of one that imports it."""
        from camayoc._store.checkout.documents import Reader

        scopes: dict[str, tuple[str, ...]] = {}
        for files in (followed, named):
            waiting = {*files}
            while True:
                self._lay_out(waiting)
                reader = Reader(self._scratch, self._cache)
                found = reader.rule_files(file for file in files if file in self._laid)
                if not (waiting := reader.missing - self._asked):
                    break
            scopes = found | scopes
            if files is followed:
                self._instructions = sorted(found)
        for path in {*named} & scopes.keys():
            said = self._reader.statements(path, self._laid[path])
            self._rules[path] = [each._replace(paths=scopes[path]) for each in said]

    def _lay_out(self, paths: Iterable[str]) -> None:
        """As ordinary files. A link is followed only to another file of this version."""
        ways = {path: self._version.way_to(path) for path in paths if path not in self._laid}
        self._asked.update(step for way in ways.values() for step in way)
        files = self._version.files
        real = {
            path: way[-1]
            for path, way in ways.items()
            if way[-1] in files and files[way[-1]].mode not in (LINK, SUBMODULE)
            if {"", ".", ".."}.isdisjoint(path.split("/"))
        }
        contents = self._version.read({*real.values()})
        for path, source in real.items():
            if isinstance(data := contents[source], bytes):
                (self._scratch / path).parent.mkdir(parents=True, exist_ok=True)
                (self._scratch / path).write_bytes(data)
                self._laid[path] = data

    def _path(self, check: Check) -> str:
        way = self._version.way_to(posixpath.normpath(check.decision).lstrip("/"))
        self._asked.update(way)
        return way[-1]

    def _tied(self, check: Check) -> Check:
        said = self._statement(check)
        return check._replace(
            source=said.source,
            source_line=None if said.adr else said.line,
            title=said.adr["title"] if said.adr else said.text,
            paths=check.paths or said.paths,
        )

    def _statement(self, check: Check) -> "Statement":
        from camayoc._store.checkout.naming import adr_number

        path = tree.spelt(self._path(check))
        if number := re.fullmatch(_ADR, check.decision):
            paths = [each for each in self._adrs if adr_number(each) == int(number[1])]
            if len(paths) != 1:
                which = f"could mean {' or '.join(paths[:5])}" if paths else "names no ADR that is followed"
                raise ValueError(f"{which}. Give the decision's path.")
            path = paths[0]
        if adr := self._adrs.get(path):
            if _words(check.quote) not in _words(self._laid.get(adr.files[0], b"").decode(errors="replace")):
                raise ValueError("has a quote that is not in the ADR. Remove it: only a rule needs one.")
            return adr
        if entries := [each for each in self._adrs if file_of(each) == file_of(path)]:
            raise ValueError(f"names no one entry of a log. Name one, such as {entries[0]}.")
        if path not in self._version.files:
            if re.search(r":\d+$", path):
                raise ValueError('names a line. Give the file alone, and add quote = "words from the rule".')
            raise ValueError(
                "names a file that is not there, or that git has not been given. "
                "Give the decision's path from the project's root, or remove the check."
            )
        if not check.quote:
            why = dict(self._reader.skipped).get(path, "") if path in self._reader.unreadable else ""
            raise ValueError(
                f'names no ADR. {why} For a rule, add quote = "words from it".'.replace("  ", " ")
            )
        quote = _words(check.quote)
        holding = [each for each in self._rules[path] if quote and quote in _words(each.text)]
        exact = [each for each in holding if quote == _words(each.text)]
        found = exact[:1] or [each for each in holding if each.kind == "rule"] or holding
        if not found:
            raise ValueError(
                f"quotes {check.quote!r}, which no rule there says. Quote the rule as it is now."
            )
        # The items of a list or table each repeat the sentence that leads to them, so it means them all.
        lead = os.path.commonprefix([each.text for each in found]).rpartition(":")[0]  # noqa: RUF071
        if len(found) > 1 and quote not in _words(lead):
            raise ValueError(f"has a quote that fits lines {found[0].line} and {found[1].line}. Quote more.")
        return found[0]


class _Adrs:
    """ADRs by source, as the rule of standing reads them. All that the repository says ranks alike."""

    def __init__(self, adrs: dict[str, "Statement"]) -> None:
        self._subjects, self._naming = dict[str, Subject](), defaultdict[str, list[str]](list)
        for path, said in adrs.items():
            assert said.adr
            links = [] if said.adr["status"] == "rejected" else said.adr["supersedes"]
            self._subjects[path] = Subject(Rank(trusted=True, owner=True), links, said.adr["status"])
            for older in links:
                self._naming[older].append(path)

    def get(self, iri: str) -> Subject | None:
        return self._subjects.get(iri)

    def naming(self, iri: str) -> Iterable[str]:
        return self._naming[iri]


def _words(text: str) -> str:
    """Without the case, wrapping and emphasis in which a quote may differ from its rule."""
    return " ".join(re.sub(r"[`*_]", "", nfc(text)).casefold().split())
