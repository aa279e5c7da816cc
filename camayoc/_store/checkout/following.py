"""What a checkout follows: the globs under `[follow]`, and whatever `import` has read there."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from camayoc._formats import adr_files
from camayoc._model.vocabulary import mint
from camayoc._store.ledger import Ledger

if TYPE_CHECKING:
    from camayoc._base.globs import Globs

Lists = dict[str, list[str]]

_SETTINGS = ("adr", "rules", "except")
_IMPORTED = ("adr_folders", "rule_folders", "rule_files", "brought_in")
_RULE_SUFFIXES = (".md", ".mdc", ".markdown", ".mdx")


def is_rule_file(file: str) -> bool:
    """Whether a file in a folder of rules is read."""
    return file.lower().endswith(_RULE_SUFFIXES)


def configured(files: Iterable[Path]) -> Lists | None:
    """The `[follow]` of the first of these settings that has one."""
    for file in files:
        if file.is_file():
            from camayoc._base.settings import Settings

            settings = Settings(file)
            if not (table := settings.table("follow")):
                continue
            # A misspelt key would silently follow too much, or too little.
            if table.keys() - set(_SETTINGS):
                raise settings.invalid("follow", expected="a table of only adr, rules and except")
            lists = {name: settings.get("follow", name) for name in _SETTINGS}
            for name, globs in lists.items():
                if not all(isinstance(glob, str) for glob in globs):
                    raise settings.invalid("follow", name, expected="a list of globs")
            return lists
    return None


def remembered(ledger: Ledger, store: Path) -> Lists:
    """What was imported here, and the `[follow]` that stands in on a branch from before the settings."""
    return {name: [*paths] for name, paths in _memory(ledger, store).items()}


def remember_settings(ledger: Ledger, store: Path, lists: Lists) -> None:
    with _changing(ledger, store) as memory:
        memory |= {name: dict.fromkeys(lists.get(name, ())) for name in _SETTINGS}


def remember_import(ledger: Ledger, store: Path, tx: int | None, **lists: Iterable[str]) -> None:
    """`lists` are some of `_IMPORTED`. `brought_in` has the files that only an `@import` named."""
    with _changing(ledger, store) as memory:
        for name, paths in lists.items():
            memory[name] = dict.fromkeys(paths, tx) | memory.get(name, {})


def forget_import(ledger: Ledger, store: Path, tx: int) -> None:
    """Stop following what that transaction was the first to import."""
    with _changing(ledger, store) as memory:
        for name, paths in memory.items():
            memory[name] = {path: first for path, first in paths.items() if first != tx}


@contextmanager
def _changing(ledger: Ledger, store: Path) -> Iterator[dict[str, dict[str, int | None]]]:
    with ledger.writing():
        yield (memory := _memory(ledger, store))
        if memory != _memory(ledger, store):
            ledger.set_meta(_memory_of(store), json.dumps(memory))


def _memory(ledger: Ledger, store: Path) -> dict[str, dict[str, int | None]]:
    return dict(json.loads(ledger.meta(_memory_of(store)) or "{}"))


def _memory_of(store: Path) -> str:
    """By folder, since a ledger can be shared by many machines, or be restored where its files are not."""
    return mint("following", str(store.resolve()))


class Following:
    def __init__(self, lists: Lists) -> None:
        self._lists = {name: lists.get(name, []) for name in (*_SETTINGS, *_IMPORTED)}
        self.brought_in = set(self._lists["brought_in"])
        self._rule_files = set(self._lists["rule_files"])
        self.imported_files = [file for file in sorted(self._rule_files) if not self.leaves_out(file)]

    def with_imported(self, adr_folders: Iterable[str], rule_files: Iterable[str]) -> "Following":
        """For copies that were imported before that was remembered, or by a teammate."""
        folders = {folder for folder in adr_folders if self.adr_folder(f"{folder}/0.md".lstrip("/")) is None}
        more = {"adr_folders": folders, "rule_files": set(rule_files) - self.brought_in}
        return Following(
            {
                name: sorted({*kept, *more[name]}) if name in more else kept
                for name, kept in self._lists.items()
            }
        )

    @property
    def starts(self) -> list[str]:
        """The folders under which a followed file can be."""
        globs = (*self._lists["adr"], *self._lists["rules"])
        found = {*map(_fixed_folder, globs), *self._lists["adr_folders"], *self._lists["rule_folders"]}
        return [""] if "" in found else sorted(found)

    def adr_folder(self, file: str) -> str | None:
        """The folder whose records this file is read with, if it is followed as an ADR."""
        if not adr_files.is_read(file) or self.leaves_out(file):
            return None
        if adr_files.is_sidecar(file):
            folders = map(self.adr_folder, adr_files.front_pages_beside(file))
            return next((folder for folder in folders if folder is not None), None)
        above = _folders_above(file)
        if (imported := next((each for each in above if each in self._adr_folders), None)) is not None:
            return None if "/." in f"/{file.removeprefix(imported)}" else imported
        if not self._adr.matches(file):
            return None
        fixed = {*map(_fixed_folder, self._lists["adr"])} - {""}
        return next((each for each in above[1:] if self._adr.matches(f"{each}/")), None) or max(
            fixed.intersection(above), key=len, default=above[-1]
        )

    def has_rules(self, file: str) -> bool:
        in_folder = self._rule_folders and not self._rule_folders.isdisjoint(_folders_above(file))
        is_named = (in_folder and is_rule_file(file)) or self._rules.matches(file)
        return bool(is_named) and not self.leaves_out(file)

    def covers(self, file: str) -> bool:
        """Whether this is the place for the file, so that its absence means something."""
        return file in self._rule_files or self.has_rules(file) or self.adr_folder(file) is not None

    def leaves_out(self, file: str) -> bool:
        """What was imported by name is excepted only by that name, and not for lying among templates."""
        if file.startswith("/") or not self._except.matches(file):
            return False
        imported = {*self._adr_folders, *self._rule_folders}.intersection(_folders_above(file))
        named = {f"{folder}/" for folder in imported} | ({file} & self._rule_files)
        by_name = {glob.strip("/") for glob in self._lists["except"]}
        return not any(self._except.matches(each) and each.strip("/") not in by_name for each in named)

    @cached_property
    def _adr_folders(self) -> set[str]:
        return set(self._lists["adr_folders"])

    @cached_property
    def _rule_folders(self) -> set[str]:
        return set(self._lists["rule_folders"])

    @cached_property
    def _adr(self) -> "Globs":
        return self._globs("adr")

    @cached_property
    def _rules(self) -> "Globs":
        return self._globs("rules")

    @cached_property
    def _except(self) -> "Globs":
        return self._globs("except")

    def _globs(self, name: str) -> "Globs":
        from camayoc._base.globs import Globs

        return Globs(self._lists[name])


def _fixed_folder(glob: str) -> str:
    """The folder that all of a glob's matches are under. One with no slash matches at any depth."""
    if "/" not in glob.rstrip("/"):
        return ""
    return posixpath.dirname(re.split(r"[*?\[{\\]", glob.removeprefix("./").lstrip("/!"))[0])


def _folders_above(file: str) -> list[str]:
    """From the root, which is the empty path, down."""
    parts = file.split("/")
    return ["/".join(parts[:depth]) for depth in range(len(parts))]
