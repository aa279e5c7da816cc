"""What decision records and instruction files say, as statements that have no IRI yet.

Following and importing both read through here. Parsing is slow, so its results are kept by content.
"""

import hashlib
import json
import os
import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from camayoc._base import limits, links
from camayoc._base.errors import CamayocError, UnreadableError
from camayoc._base.files import decode_text, read_bytes
from camayoc._formats.adr_files import file_of
from camayoc._model.record import Draft, Tag, Values, literal
from camayoc._model.terms import Literal as Text
from camayoc._model.vocabulary import (
    AMENDS,
    CAM,
    DECISION,
    DESCRIPTION,
    LABEL,
    PATH,
    SOURCE,
    SUPERSEDES,
    XSD,
    nfc,
)
from camayoc._store.checkout import tree
from camayoc._store.checkout.overlay import Cache
from camayoc._store.location import ADR_WORDS

_PROSE = (".md", ".mdc", ".mdx", ".markdown", ".txt")
"""What an `@import` may bring in as rules. A manifest or a script that it names is only context."""


class Statement(NamedTuple):
    """An ADR, a rule, or a piece of description. `sources` are the files that say it, the first foremost.

    `text` is what it is recognised by. `adr` has an ADR's other fields, with those it supersedes by source.
    """

    kind: Literal["adr", "rule", "description"]
    sources: tuple[str, ...]
    line: int
    text: str
    headings: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    adr: Mapping[str, Any] | None = None
    other_lines: tuple[int, ...] = ()

    @classmethod
    def from_json(cls, fields: Iterable[Any]) -> "Statement":
        """JSON has made lists of its tuples."""
        values: list[Any] = [tuple(each) if isinstance(each, list) else each for each in fields]
        return cls(*values)

    @property
    def source(self) -> str:
        return self.sources[0]

    @property
    def files(self) -> tuple[str, ...]:
        """Its sources, less the name that an entry has in its log."""
        return tuple(map(file_of, self.sources))

    @property
    def lines(self) -> tuple[int, ...]:
        """Its line in each of its sources."""
        return (self.line, *self.other_lines)

    @property
    def wording(self) -> str:
        """All that it says, wherever in its file it stands."""
        return json.dumps({**self.adr, "line": None}, sort_keys=True) if self.adr else self.text

    def as_draft(self, iri: str, adr_iri: Callable[[str], str | None], **members: Any) -> Draft:
        """It has no line number, since moving a rule must not change its record."""
        said: dict[str, Values] = {
            SOURCE: Text(self.source),
            PATH: (Text(tree.spelt(glob)) for glob in self.paths),
        }
        if adr := self.adr:
            said |= {
                LABEL: Text(adr["title"]),
                CAM + "chose": Text(adr["chose"]),
                CAM + "rationale": literal(adr["rationale"]),
                CAM + "over": map(Text, adr["over"]),
                CAM + "status": literal(adr["status"]),
                CAM + "statusText": literal(adr["status_text"]),
                CAM + "decidedOn": Text(adr["date"], XSD + "date") if adr["date"] else None,
                CAM + "decider": map(Text, adr["deciders"]),
                CAM + "text": Text(self.text),
                SUPERSEDES: filter(None, map(adr_iri, adr["supersedes"])),
                AMENDS: filter(None, map(adr_iri, adr["amends"])),
            }
        elif self.kind == "rule":
            said |= {CAM + "chose": Text(self.text), CAM + "status": Text("accepted")}
        else:
            said |= {CAM + "content": Text(self.text)}
        said[CAM + "about"] = map(Text, self.headings)
        of_class = DESCRIPTION if self.kind == "description" else DECISION
        return Draft.of(iri, of_class, Tag("observed", evidence=self.files[0]), said, **members)


class Reader:
    """Reads files, and notes what it read and what it could not. A file that fails harms no other.

    A path is from `root`, or absolute for a file that is imported from elsewhere.
    """

    def __init__(self, root: Path, cache: Cache) -> None:
        self._root, self._cache = root, cache
        self._words: Mapping[str, Any] = {}
        self.contents: dict[str, bytes] = {}
        self.missing: set[str] = set()
        self.unreadable: set[str] = set()
        self.skipped: list[tuple[str, str]] = []
        self.warnings: list[tuple[str, str]] = []

    def load(self, path: str) -> bytes | None:
        if path not in self.contents and path not in self.unreadable:
            try:
                self.contents[path] = read_bytes(self._root / path, limits.RECORD_BYTES, regular=True)
            except CamayocError as error:
                self._fail(path, error.message.replace(str(self._root / path), "It"))
        return self.contents.get(path)

    def is_planted(self, path: str) -> bool:
        """Whether it is a committed link that leads out of its repository. If so, it is noted as skipped."""
        if planted := links.leads_out(self._root / path):
            self._fail(path, "It is a link that leads out of the repository.")
        return planted

    def load_words(self, *, strict: bool = False) -> None:
        """The project's own words for ADRs, if any. Unless `strict`, a bad file is noted and left out."""
        if not os.path.lexists(self._root / ADR_WORDS):
            self.missing.add(ADR_WORDS)
            return
        from camayoc._formats.adr import words

        try:
            if (data := self.load(ADR_WORDS)) is not None:
                self._words = words.parse(decode_text(data, "It"))
        except CamayocError as error:
            self._fail(ADR_WORDS, error.message)
        if strict and ADR_WORDS in self.unreadable:
            raise UnreadableError(f"{ADR_WORDS} cannot be used. {dict(self.skipped)[ADR_WORDS]}")

    def adrs(self, folder: str, files: Sequence[str]) -> list[Statement]:
        """A folder is read whole, since its links and its way of writing dates cross files."""

        def parse() -> dict[str, Any]:
            from camayoc._formats.adr import read_folder, words

            def name(path: Path) -> str:
                return (
                    path.relative_to(self._root).as_posix() if not Path(folder).is_absolute() else str(path)
                )

            with words.extended(self._words):
                read = read_folder(self._root / folder, [self._root / file for file in files])
            return {
                "adrs": [
                    {**a._asdict(), "path": name(a.path), "supersedes": [*map(name, a.supersedes)]}
                    for a in read.adrs
                ],
                "skipped": [(name(path), reason) for path, reason in read.skipped],
                "warnings": [(name(path), reason) for path, reason in read.warnings],
                "unreadable": sorted(map(name, read.unreadable)),
            }

        read = self._cached(
            ["adr", self._words, folder, [(file, _digest(self.contents.get(file))) for file in files]], parse
        )
        self.skipped += [(path, why) for path, why in read["skipped"] if path not in self.unreadable]
        self.warnings += [(path, why) for path, why in read["warnings"]]
        self.unreadable.update(read["unreadable"])
        return [
            Statement(
                "adr",
                (tree.spelt(adr["path"]),),
                adr["line"],
                adr["text"],
                tuple(adr["topics"]),
                tuple(adr["paths"]),
                adr=_with_spelt_links(adr),
            )
            for adr in read["adrs"]
        ]

    def entries(self, path: str, data: bytes) -> list[Statement]:
        """What a log of decisions would hold with these contents. Nothing, if there is nowhere to read it."""
        from tempfile import TemporaryDirectory

        with suppress(OSError), TemporaryDirectory(prefix="camayoc-") as scratch:
            (file := Path(scratch, path)).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
            reader = Reader(Path(scratch), self._cache)
            reader._words, reader.contents[path] = self._words, data
            return reader.adrs(posixpath.dirname(path), [path])
        return []

    def rule_files(self, files: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """These and all that they import, each with the globs that it applies to. None means everywhere."""
        scopes: dict[str, tuple[str, ...]] = {}
        waiting: list[tuple[str, tuple[str, ...] | None]] = [(file, None) for file in files]
        for path, inherited in waiting:
            if (read := self._rule_file(path, self.load(path))) is None:
                continue
            scope = tuple(read["paths"]) if inherited is None else tuple(read["declared"]) or inherited
            if path not in scopes:
                self.warnings += [(path, problem) for problem in read["problems"]]
            elif (scope := _either(scopes[path], scope)) == scopes[path]:
                continue
            imported = [self._imported(path, target, line) for target, line in read["imports"]]
            scopes[path] = scope
            waiting += [(each, scope) for each in imported if each]
        self.warnings[:] = dict.fromkeys(self.warnings)
        return scopes

    def imports(self, path: str) -> bool:
        read = self._rule_file(path, self.contents.get(path))
        return bool(read and read["imports"])

    def rules(self, scopes: Mapping[str, tuple[str, ...]]) -> list[Statement]:
        """What several files say in the same words is one rule, for all of their paths."""
        found: dict[tuple[str, int], Statement] = {}
        for path, scope in scopes.items():
            repeats: dict[str, int] = {}
            for said in self.statements(path, self.contents[path]):
                words = nfc(said.text)
                key = words, repeats.setdefault(words, 0)
                repeats[words] += 1
                if first := found.get(key):
                    sources, paths = (*first.sources, said.source), _either(first.paths, scope)
                    found[key] = first._replace(
                        sources=sources, paths=paths, other_lines=(*first.other_lines, said.line)
                    )
                else:
                    found[key] = said._replace(paths=scope)
        return list(found.values())

    def statements(self, path: str, data: bytes) -> list[Statement]:
        """One file's own, each once under its headings."""
        read = self._rule_file(path, data)
        said: dict[object, Statement] = {}
        for text, headings, line, is_rule in read["rules"] if read else ():
            statement = Statement("rule" if is_rule else "description", (tree.spelt(path),), line, text)
            said.setdefault((nfc(text), frozenset(headings)), statement._replace(headings=tuple(headings)))
        return list(said.values())

    def _rule_file(self, path: str, data: bytes | None) -> dict[str, Any] | None:
        def parse() -> dict[str, Any]:
            from camayoc._formats.rules import read_rule_file

            return read_rule_file(decode_text(data or b"", "It"), path)._asdict()

        try:
            return None if data is None else self._cached(["rules", path, _digest(data)], parse)
        except CamayocError as error:
            self._fail(path, error.message)
            return None

    def _imported(self, importer: str, target: str, line: int) -> str | None:
        named = posixpath.normpath(posixpath.join(posixpath.dirname(importer), target))
        path = None if target.startswith("~") else tree.inside(self._root, named)
        if path is None:
            self.warnings.append(
                (importer, f"Line {line} imports {target}, which is outside the repository.")
            )
        elif not os.path.lexists(self._root / path):
            self.missing.add(path)
            self.warnings.append((importer, f"Line {line} imports {target}, which does not exist."))
        elif path.lower().endswith(_PROSE):
            return path
        return None

    def _fail(self, path: str, reason: str) -> None:
        if path not in self.unreadable:
            self.unreadable.add(path)
            self.skipped.append((path, reason))

    def _cached(self, key: object, parse: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        name = self._cache.name(key)
        with suppress(ValueError):
            return dict(json.loads(self._cache.read(name)))
        read = parse()
        self._cache.write(name, json.dumps(read))
        return read


def _either(one: tuple[str, ...], other: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*one, *other))) if one and other else ()


def _with_spelt_links(adr: dict[str, Any]) -> dict[str, Any]:
    folder = posixpath.dirname(adr["path"])
    amends = [tree.spelt(posixpath.normpath(posixpath.join(folder, file))) for file in adr["amends"]]
    return {**adr, "supersedes": [*map(tree.spelt, adr["supersedes"])], "amends": amends}


def _digest(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()
