"""The dependencies that a project's manifests declare, as commits change them."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from camayoc._base import limits
from camayoc._knowledge.dropped import ecosystem_of

Package = tuple[str, str]
"""An ecosystem, and a name that stays the same from one version to the next."""

Edit = tuple[str | None, dict[str, str], list[str]]
"""A manifest's own name, the packages that it gains with their spelling, and those that it loses."""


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

    def edit(self, path: str, own: str | None, now: dict[str, str]) -> Edit | None:
        """Nothing if it declares what it did."""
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
            if len(names) >= limits.DROPPED_AT_ONCE and len(names) * 5 > len(declared) * 4:
                continue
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
