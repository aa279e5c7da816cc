"""Importing a ken (jishuken) store. Only its JSON and settings are read: no source, and no script."""

import json
import os
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from camayoc._base.errors import CamayocError, RefusedError, UnreadableError
from camayoc._base.files import StrPath
from camayoc._formats.ken import KenFolder, Members, SavedFact, read_fact
from camayoc._knowledge.facts import predicates
from camayoc._knowledge.facts.fact import Claim, fact_draft, is_same_value
from camayoc._knowledge.facts.ground import Ground, grounds_of
from camayoc._knowledge.facts.sources import Source
from camayoc._knowledge.facts.sources.command import Command
from camayoc._knowledge.facts.sources.file import File, checked_revision, file_source
from camayoc._knowledge.facts.sources.generator import Generator
from camayoc._knowledge.facts.sources.handler import Handler
from camayoc._knowledge.facts.sources.roots import PROJECT, STORE, Root, confine, real
from camayoc._knowledge.facts.sources.scripts import Rights
from camayoc._knowledge.facts.sources.source import spell
from camayoc._model.change import Change, Operation
from camayoc._model.record import Draft, Tag
from camayoc._model.vocabulary import fact_iri
from camayoc._store import location
from camayoc._store.importing import Imported, Mirror, Remark, import_all
from camayoc._store.rulings import ruling
from camayoc._store.store import Store

# The parts of a ken binding, as they are typed here.


def locator_of(binding: Members) -> str:
    locator = binding.child("locator")
    match locator.text("loc"):
        case "whole":
            return ""
        case "heading":
            return "#" + locator.text("heading")
        case "quote":
            return f'?q="{locator.text("needle")}"'
        case "linerange":
            start, end = locator.get("start", int), locator.get("end", int)
            return f"#L{start}" if start == end else f"#L{start}-{end}"
        case "treesitter":
            return "#ts:" + ":".join(filter(None, (locator.optional("lang"), locator.text("query"))))
    raise locator.invalid("loc")


def predicate_of(binding: Members) -> str:
    return _predicate(binding.child("predicate")) if "predicate" in binding.raw else "exists"


def root_of(source: Members) -> str:
    root = source.any("root")
    return str(root) if root in ("project", "store") else source.child("root").text("named")


def hint_of(binding: Members) -> str:
    """A hint is only text, so it keeps ken's names for roots."""
    source = binding.child("source")
    match source.text("kind"):
        case "file":
            root, name = root_of(source), source.text("path")
        case "handler":
            root, name = source.child("handler").text("scheme"), source.text("reference")
        case "command":
            return f"$ {shlex.join(source.texts('argv'))}"
        case "generator":
            return f"gen {source.text('name')}"
        case _:
            raise source.invalid("kind")
    rev = source.optional("rev")
    # ken takes a URL for a path.
    place = name if "://" in name else spell(None if root == "project" else root, name, None)
    return place + locator_of(binding) + (f" @ {rev}" if rev else "")


def _predicate(predicate: Members) -> str:
    match name := predicate.text("pred"):
        case "exists":
            return name
        case "equals" | "contains":
            literal = predicate.optional("literal")
            return name if literal is None else f"{name}:{literal}"
        case "matches":
            return f"matches:{predicate.text('regex')}"
        case "numeric":
            return f"num:{predicate.text('op')}:{str(predicate.any('value')).removesuffix('.0')}"
        case "jsonpointer":
            pointer = predicate.text("pointer").replace(":", "~2")
            return f"ptr:{pointer}:{_predicate(predicate.child('then'))}"
    raise predicate.invalid("pred")


# What a ken source is here, and what the owner must do before it may be read.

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
        if not (repo := settings.get("sources", name, "repo")):
            raise UnreadableError(f"ken.toml has no root named {name!r}.")
        return Root(name, real(self._ken.path / repo), settings.get("sources", name, "vcs"))

    def _script(self, script: Members) -> Path:
        return real(self._ken.path / script.path("src_path"))

    def _configured(self, key: str, path: Path) -> str | None:
        """The name under which the settings here have this repo or handler. A name alone proves nothing."""
        for name in self._settings.table("sources"):
            named = self._settings.get("sources", name, key)
            if named and real(self._store.directory / Path(named).expanduser()) == path:
                return name
        return None

    def _free(self, name: str) -> str:
        """ken's name for a root or handler, unless it means something else here."""
        while name in (PROJECT, STORE, *self._settings.table("sources")):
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
    return None if rev is None else checked_revision(rev)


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


# Turning ken's facts into drafts. Nothing in a ken store is signed, so each arrives unproven.

_OPERATION = Operation("import ken", makes=("Ground",))
_TRIED_TOGETHER = 200


class _Arrival(NamedTuple):
    """A fact from the file `source`. Each ground comes with its warning, if it is disabled."""

    source: str
    fact: Draft
    value: object
    grounds: list[tuple[Ground, str | None]]
    warnings: list[str]


def import_ken(
    store: Store, folder: StrPath, *, scope: str | None = None, consent: str | None = None
) -> Imported:
    store.identity.require_owner(_OPERATION.name)
    ken = KenFolder(folder)
    arrivals, unreadable = _read(ken, store, scope, consent)
    skipped: list[Remark] = []
    warnings: list[Remark] = []

    def mirror() -> Mirror:
        skipped[:], warnings[:] = unreadable, []
        if ken.interrupted:
            reason = "A write was interrupted, so the store was read as it stood before it."
            warnings.append({"source": name_here(ken.path / "transaction.json", store), "reason": reason})
        drafts = []
        recordable = set(_recordable([arrival.fact for arrival in arrivals], store))
        for arrival in arrivals:
            if _would_end_the_owners_checks(arrival, store):
                reason = "It has another value in Camayoc, with a ground that you bound. That value stands."
                skipped.append({"source": arrival.source, "reason": reason})
                continue
            drafts.append((arrival.source, arrival.fact))
            if arrival.fact.iri in recordable:
                grounds = list(_ground_drafts(arrival, store))
                drafts += [(arrival.source, draft) for draft, _ in grounds]
                reasons = [*arrival.warnings, *(warning for _, warning in grounds if warning)]
                warnings.extend({"source": arrival.source, "reason": reason} for reason in reasons)
        return Mirror(drafts)

    return import_all(store, _OPERATION, mirror, skipped=skipped, warnings=warnings)


def _read(
    ken: KenFolder, store: Store, scope: str | None, consent: str | None
) -> tuple[list[_Arrival], list[Remark]]:
    origins = Origins(ken, store)
    arrivals: list[_Arrival] = []
    skipped: list[Remark] = []
    for name in ken.fact_files():
        source = name_here(ken.path / name, store)
        try:
            arrivals.append(_arrival(read_fact(ken, name), source, origins, scope, consent))
        except CamayocError as error:
            skipped.append({"source": source, "reason": error.message})
    files = Counter(arrival.fact.iri for arrival in arrivals)
    reason = "Another file holds the same key. Delete the one that is out of date."
    skipped += [{"source": a.source, "reason": reason} for a in arrivals if files[a.fact.iri] > 1]
    return [arrival for arrival in arrivals if files[arrival.fact.iri] == 1], skipped


def _arrival(
    saved: SavedFact, source: str, origins: Origins, scope: str | None, consent: str | None
) -> _Arrival:
    hint = hint_of(saved.hint) if saved.hint else None
    tag = Tag("observed", source)
    fact = fact_draft(
        saved.key, saved.value, tag, half_life=saved.half_life, hint=hint, scope=scope, consent=consent
    )
    warnings = list(saved.warnings)
    grounds: dict[str, tuple[Ground, str | None]] = {}
    for order, binding in enumerate(saved.grounds, 1):
        try:
            ground, warning = _ground(saved.key, binding, order, origins)
            grounds.setdefault(ground.iri, (ground, warning))
        except CamayocError as error:
            warnings.append(f"Ground {order} is left out. {error.message}")
    return _Arrival(source, fact, saved.value, list(grounds.values()), warnings)


def _ground(key: str, binding: Members, order: int, origins: Origins) -> tuple[Ground, str | None]:
    locator, predicate = locator_of(binding), predicate_of(binding).strip()
    predicates.validate(locator, predicate)
    origin = origins.of(binding.child("source"), locator)
    independent = predicates.ignores_claim(predicate)
    obstacles = [origin.obstacle] if origin.obstacle else []
    obstacles += ["Its check passes or fails whatever the value is."] if independent else []
    ground = Ground(fact_iri(key), origin.source, locator, predicate, independent, not obstacles, order)
    if ground.enabled:
        return ground, None
    options = [*origin.options, "--predicate", predicate, *(["--independent"] if independent else [])]
    words = [*options, "--", key] if key.startswith("-") else [key, *options]
    commands = " && ".join(map(shlex.join, filter(None, (["camayoc", "ground", *words], origin.grant))))
    return ground, f"The ground {ground.label} is disabled. {' '.join(obstacles)} To enable it: {commands}"


def _would_end_the_owners_checks(arrival: _Arrival, store: Store) -> bool:
    """A new value ends the old one's grounds, which is not the importer's to do to those bound here."""
    live = store.ledger.live(arrival.fact.iri)
    if live is None or is_same_value(Claim.of(live).value, arrival.value) or ruling(live, store.ledger):
        return False
    return any(ruling(ground.record, store.ledger) for ground in grounds_of(live.iri, store.ledger))


def _recordable(facts: Sequence[Draft], store: Store) -> Iterator[str]:
    """The others' grounds would be bound to a correction, or lie in wait for the next fact of that key."""
    for start in range(0, len(facts), _TRIED_TOGETHER):
        left = facts[start : start + _TRIED_TOGETHER]
        while blamed := _refused(left, store):
            left = [fact for fact in left if fact.iri not in blamed]
        yield from (fact.iri for fact in left if not ruling(store.ledger.current(fact.iri), store.ledger))


def _refused(facts: Sequence[Draft], store: Store) -> set[str]:
    try:
        store.gate.admit(Change(_OPERATION, facts), dry_run=True)
    except RefusedError as error:
        iris = {fact.iri for fact in facts}
        return iris.intersection(violation.record for violation in error.violations) or iris
    return set()


def _ground_drafts(arrival: _Arrival, store: Store) -> Iterator[tuple[Draft, str | None]]:
    """One that the owner has bound or unbound since needs no word, and one that is enabled stays so."""
    for ground, warning in arrival.grounds:
        if ruling(store.ledger.current(ground.iri), store.ledger):
            continue
        if (live := store.ledger.live(ground.iri)) and Ground.of(live).enabled:
            yield live.as_draft(), None
        else:
            yield ground.as_draft(Tag("observed", arrival.source)), warning
