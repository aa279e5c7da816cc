"""What a ken source is here, and what the owner must do before it may be read."""

import json
import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from camayoc._base.errors import UnreadableError
from camayoc._formats.ken.folder import KenFolder
from camayoc._formats.ken.members import Members
from camayoc._knowledge.facts.ken.spelling import root_of
from camayoc._knowledge.facts.sources import Source, revisions
from camayoc._knowledge.facts.sources.command import Command
from camayoc._knowledge.facts.sources.file import File, file_source
from camayoc._knowledge.facts.sources.generator import Generator
from camayoc._knowledge.facts.sources.handler import Handler
from camayoc._knowledge.facts.sources.roots import PROJECT, STORE, Root, confine, real
from camayoc._knowledge.facts.sources.scripts import Rights
from camayoc._knowledge.facts.sources.spelling import spell
from camayoc._store import location
from camayoc._store.store import Store

_UNREAD = "unread"
"""In place of a script's hash. No text has it, so the script cannot run until it is bound here."""


class Origin(NamedTuple):
    """`options` name the source to `camayoc ground`, and `grant` is a command to run after that.

    An `obstacle` says why the source is not read as it stands, and what to do first.
    """

    source: Source
    options: list[str]
    obstacle: str | None = None
    grant: list[str] | None = None


class Origins:
    def __init__(self, ken: KenFolder, store: Store) -> None:
        self._ken = ken
        self._store = store
        self._settings = store.settings

    def of(self, source: Members, locator: str) -> Origin:
        match source.text("kind"):
            case "file":
                return self._file(source, locator)
            case "command":
                return self._command(source)
            case "generator":
                return self._generator(source)
            case "handler":
                return self._handler(source, locator)
        raise source.invalid("kind")

    def _file(self, source: Members, locator: str) -> Origin:
        name, path, rev = root_of(source), source.path("path"), _rev(source)
        if "://" in path:
            raise UnreadableError(f"{path!r} is not a file's path. Bind a URL with `camayoc ground`.")
        root = self._root(name)
        target = confine(root, path, self._store, follow=False)
        path, obstacle = target.relative_to(root.folder).as_posix(), None
        if name in (PROJECT, STORE) and target.is_relative_to(self._store.project):
            file = file_source(PROJECT, str(target), rev, self._store)
        elif here := self._configured("repo", root.folder):
            file = file_source(here, path, rev, self._store)
        else:
            file = File(self._free(name), path, rev)
            table = {"repo": self._from_store(root.folder), "vcs": "jj" if root.vcs == "jj" else None}
            obstacle = f"Its folder is not a root here. {_setting(file.root, table)}"
        return Origin(file, _source_options(file.root, file.path, locator, rev), obstacle)

    def _command(self, source: Members) -> Origin:
        argv = source.texts("argv")
        if not argv:
            raise source.invalid("argv", "empty")
        line, folder = shlex.join(argv), self._root(root_of(source)).folder
        moved = (
            "" if folder == self._store.project else f" ken ran it in {folder}; here it runs in the project."
        )
        obstacle = f"It runs a program.{moved} Have {_toml(line)} in [command] allow in {location.SETTINGS}."
        return Origin(Command(argv), ["--command", line], obstacle)

    def _generator(self, source: Members) -> Origin:
        file = self._script(source)
        typed = os.path.relpath(file)
        rights = [[f"--{name}", entry] for name, entries in _rights(source).items() for entry in entries]
        grant = ["camayoc", "grant", typed, *(word for pair in rights for word in pair)] if rights else None
        generator = Generator(name_here(file, self._store), "", _UNREAD, *Rights())
        return Origin(generator, ["--generator", typed], f"It runs a script. Review {typed}.", grant)

    def _handler(self, source: Members, locator: str) -> Origin:
        handler, reference, rev = source.child("handler"), source.text("reference"), _rev(source)
        file = self._script(handler)
        obstacle = f"It runs a script. Review {os.path.relpath(file)}."
        if not (scheme := self._configured("handler", file)):
            scheme, rights = self._free(handler.text("scheme")), _rights(handler)
            obstacle += " " + _setting(scheme, {"handler": self._from_store(file), **rights})
        options = _source_options(scheme, reference, locator, rev)
        return Origin(Handler(scheme, reference, _UNREAD, (), rev), options, obstacle)

    def _root(self, name: str) -> Root:
        """What the name meant to ken."""
        if name in (PROJECT, STORE):
            return Root(name, self._ken.path.parent if name == PROJECT else real(self._ken.path))
        settings = self._ken.settings
        if not (repo := settings.get("sources", name, "repo", default="")):
            raise UnreadableError(f"ken.toml has no root named {name!r}.")
        return Root(name, real(self._ken.path / repo), settings.get("sources", name, "vcs", default="git"))

    def _script(self, script: Members) -> Path:
        return real(self._ken.path / script.path("src_path"))

    def _configured(self, key: str, path: Path) -> str | None:
        """The name under which the settings here have this repo or handler. A name alone proves nothing."""
        for name in self._settings.get("sources", default=dict[str, object]()):
            named = self._settings.get("sources", name, key, default="")
            if named and real(self._store.directory / Path(named).expanduser()) == path:
                return name
        return None

    def _free(self, name: str) -> str:
        """ken's name for a root or handler, unless it means something else here."""
        while name in (PROJECT, STORE, *self._settings.get("sources", default=dict[str, object]())):
            name = f"ken-{name}"
        return name

    def _from_store(self, path: Path) -> str:
        return os.path.relpath(path, real(self._store.directory))


def name_here(path: Path, store: Store) -> str:
    """Relative inside the project, so that every clone gives a file the same name."""
    named = path.relative_to(store.project) if path.is_relative_to(store.project) else path
    return os.fsencode(named.as_posix()).decode(errors="backslashreplace")


def _rev(source: Members) -> str | None:
    rev = source.optional("rev")
    return None if rev is None else revisions.vet(rev)


def _rights(script: Members) -> dict[str, list[str]]:
    return {name: script.child("caps").texts(name) for name in Rights._fields}


def _source_options(root: str, name: str, locator: str, rev: str | None) -> list[str]:
    place = spell(None if root == PROJECT else root, name, None)
    return ["--source", place + locator, *(["--rev", rev] if rev else [])]


def _setting(name: str, table: Mapping[str, object]) -> str:
    lines = " and ".join(f"`{key} = {_toml(value)}`" for key, value in table.items() if value)
    return f"Add {lines} under [sources.{name}] in {location.SETTINGS}."


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
