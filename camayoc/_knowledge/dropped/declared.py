"""The dependencies that a project's manifests declare, as commits change them."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from camayoc._base.errors import UnreadableError
from camayoc._formats.diffs import text_of
from camayoc._formats.manifests import read_manifest
from camayoc._knowledge.dropped import ecosystem_of

Package = tuple[str, str]
"""An ecosystem, and a name that stays the same from one version to the next."""

Edit = tuple[str | None, dict[str, str], list[str]]
"""A manifest's own name, the packages that it gains with their spelling, and those that it loses."""

# A number that is no part of a name, as that in `psycopg2` or `sha-1` is.
_VERSION = re.compile(rb"""(?<=[\s"'=<>~^:])v?\d++\.[\w.+-]*+""")
_SCALA = re.compile(r"_(?:2\.\d\d|3|\$\{?[\w.]{1,80}\}?)$")


class Removal(NamedTuple):
    package: Package
    name: str
    manifest: str


class Declared:
    def __init__(self) -> None:
        self.manifests: dict[str, dict[str, str]] = {}
        self.counts = Counter[Package]()
        self.own: set[Package] = set()
        self._names: dict[str, str | None] = {}
        self._lines: dict[str, list[bytes]] = {}

    def edit(self, path: str, data: bytes) -> Edit | None:
        """Nothing if it declares what it did. Raises `UnreadableError` if it does not parse."""
        lines = data.split(b"\n")
        if path in self.manifests and _is_bump(self._lines.get(path, []), lines):
            self._lines[path] = lines
            return None
        if (text := text_of(data)) is None:
            raise UnreadableError(f"{path} is not text.")
        manifest = read_manifest(path, text)
        self._lines[path] = lines
        now = {}
        for name, line in manifest.dependencies.items():
            major = None
            if manifest.ecosystem == "go" and line <= len(lines):
                major = re.match(r"[/.]v\d+", lines[line - 1].decode("latin-1").partition(name)[2])
            now[_lasting(manifest.ecosystem, name)] = name + major[0] if major else name
        own = manifest.name and _lasting(manifest.ecosystem, manifest.name)
        before = self.manifests.get(path, {})
        if path in self.manifests and (before, self._names[path]) == (now, own):
            return None
        gained = {name: spelt for name, spelt in now.items() if before.get(name) != spelt}
        return own, gained, [name for name in before if name not in now]

    def apply(self, edits: Mapping[str, Edit | None]) -> tuple[list[Removal], list[Package]]:
        """What the project as a whole loses and gains by one commit. A deleted manifest has no edit."""
        lost, gained = [*self._lost(edits)], dict[Package, None]()
        for path, edit in edits.items():
            for name in edit[1] if edit else ():
                if not self.counts[package := (ecosystem_of(path), name)]:
                    gained[package] = None
        for path, edit in edits.items():
            ecosystem, declared = ecosystem_of(path), self.manifests.setdefault(path, {})
            own, added, removed = edit or (None, {}, [*declared])
            self.counts.update((ecosystem, name) for name in added if name not in declared)
            self.counts.subtract((ecosystem, name) for name in removed)
            declared |= added
            for name in removed:
                del declared[name]
            self._names[path] = own
            if own:
                self.own.add((ecosystem, own))
            if not edit:
                del self.manifests[path]
        removals = {each.package: each for each in reversed(lost) if self._is_gone(each.package)}
        return sorted(removals.values()), [each for each in gained if each not in self.own]

    def _lost(self, edits: Mapping[str, Edit | None]) -> Iterator[Removal]:
        for path in sorted(edits, key=lambda path: (edits[path] is None, path.count("/"), path)):
            declared, edit = self.manifests.get(path, {}), edits[path]
            names = edit[2] if edit else declared if self._lives_on(path, edits) else ()
            yield from (Removal((ecosystem_of(path), name), declared[name], path) for name in names)

    def _lives_on(self, deleted: str, edits: Mapping[str, Edit | None]) -> bool:
        """Whether a manifest was moved or converted, rather than deleted with its sub-project."""
        declared, name = self.manifests.get(deleted, {}), self._names.get(deleted)
        return any(
            len(declared.keys() & edit[1]) * 2 > len(declared)
            for path, edit in edits.items()
            if edit and ((name and edit[0] == name) or posixpath.dirname(path) == posixpath.dirname(deleted))
        )

    def _is_gone(self, package: Package) -> bool:
        if self.counts[package] or package in self.own or "$" in package[1]:
            return False
        if package[0] != "maven":
            return True
        # A group may be a property that another file sets.
        group, _, artifact = package[1].partition(":")
        return not any(name.startswith(f"{group}:") for _, name in self.own) and not any(
            count and "$" in name and name.endswith(f":{artifact}")
            for (_, name), count in self.counts.items()
        )


def _lasting(ecosystem: str, name: str) -> str:
    return name.replace("_", "-") if ecosystem == "cargo" else _SCALA.sub("", name) if ":" in name else name


def _is_bump(before: list[bytes], after: list[bytes]) -> bool:
    """Most commits only change versions, and seeing that costs far less than parsing."""
    return len(before) == len(after) and all(
        old == new or _VERSION.sub(b"0", old) == _VERSION.sub(b"0", new)
        for old, new in zip(before, after, strict=True)
    )
