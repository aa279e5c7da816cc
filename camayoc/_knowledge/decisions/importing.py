"""Importing decision records and instruction files: the ledger takes signed copies, and follows the files."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from camayoc._base.errors import NotFoundError, UnreadableError, UsageError
from camayoc._base.files import StrPath, read_bytes
from camayoc._formats import adr_files
from camayoc._formats.adr_files import file_of
from camayoc._model.change import Operation
from camayoc._model.record import Draft
from camayoc._store.checkout import following, tree
from camayoc._store.checkout.documents import Reader, Statement
from camayoc._store.checkout.identity import Known, identify, known_as
from camayoc._store.importing import Imported, Mirror, Remark, import_all
from camayoc._store.store import Store

_IMPORT_ADR = Operation("import adr")
_IMPORT_RULES = Operation("import rules")


def import_adr(store: Store, folder: StrPath, *, scope: str | None, consent: str | None) -> Imported:
    store.identity.require_owner(_IMPORT_ADR.name)
    if not os.path.exists(folder):  # noqa: PTH110 (Path.exists raises where it may not look)
        raise NotFoundError(f"{folder} does not exist. Name the folder that holds the ADRs.")
    if not Path(folder).is_dir():
        raise UsageError(f"{folder} is not a folder. Name the folder that holds the ADRs.")
    reader, name = Reader(store.project, store.checkout.cache), _name(folder, store)
    files = _files_under(name, store, reader)
    for file in files:
        if adr_files.is_read(file):
            reader.load(file)
    reader.load_words(strict=True)
    said = reader.adrs(name, files)

    def was_read(subject: Known) -> bool:
        is_under = not name or subject.source.startswith(f"{tree.spelt(name)}/")
        return subject.is_adr and is_under and subject.source.startswith("/") == name.startswith("/")

    imported = _import(store, _IMPORT_ADR, reader, said, was_read, scope=scope, consent=consent)
    following.remember_import(store.ledger, store.directory, imported["tx"], adr_folders=_inside([name]))
    return imported


def import_rules(
    store: Store, files: Sequence[StrPath], *, scope: str | None, consent: str | None
) -> Imported:
    store.identity.require_owner(_IMPORT_RULES.name)
    reader = Reader(store.project, store.checkout.cache)
    folders = [_name(file, store) for file in files if file != "-" and Path(file).is_dir()]
    named = {"-" if file == "-" else _name(file, store): file for file in files if not Path(file).is_dir()}
    for name, file in named.items():
        reader.contents[name] = read_bytes(file)
    found = [f for each in folders for f in _files_under(each, store, reader) if following.is_rule_file(f)]
    scopes = reader.rule_files([*named, *(_name(store.project / file, store) for file in found)])
    if failed := [f"{name}: {reason}" for name, reason in reader.skipped if name in named]:
        raise UnreadableError(failed[0])
    said = [each for each in reader.rules(scopes) if each.kind == "rule"]
    sources, with_rules = {*map(tree.spelt, scopes)}, {source for each in said for source in each.sources}
    only_lead_on = {importer for importer in scopes if reader.imports(importer)}
    reader.skipped += [
        (s, "It holds no rules.") for s in scopes if tree.spelt(s) not in with_rules | only_lead_on
    ]

    def was_read(subject: Known) -> bool:
        return not subject.is_adr and subject.source in sources

    imported = _import(store, _IMPORT_RULES, reader, said, was_read, scope=scope, consent=consent)
    lists = {"rule_files": _inside(named), "rule_folders": _inside(folders)}
    lists["brought_in"] = _inside(file for file in scopes if file not in named and file not in found)
    following.remember_import(store.ledger, store.directory, imported["tx"], **lists)
    return imported


def _import(
    store: Store,
    operation: Operation,
    reader: Reader,
    said: Sequence[Statement],
    was_read: Callable[[Known], bool],
    **members: str | None,
) -> Imported:
    """`was_read` says that a subject's file is among those read, or would be if it were still there."""
    unreadable = {*map(tree.spelt, reader.unreadable)}

    def mirror() -> Mirror:
        subjects = filter(None, (known_as(iri, store.ledger) for iri in store.checkout.subjects()))
        # A subject whose file has gone may have moved to one of these. What is piped in is new each time.
        known = [
            each
            for each in subjects
            if each.source != "-"
            and (was_read(each) or not os.path.lexists(store.project / file_of(each.source)))
        ]
        iris = identify(said, known)
        adr_iris = {each.source: iri for each, iri in zip(said, iris, strict=True)}
        drafts: list[tuple[str, Draft]] = [
            (
                each.source if each.adr else f"{each.source}:{each.line}",
                each.as_draft(iri, adr_iris.get, **members),
            )
            for each, iri in zip(said, iris, strict=True)
        ]
        present = set(iris)
        gone = (each for each in known if each.is_live and was_read(each) and each.iri not in present)
        return Mirror(
            drafts,
            [each.current for each in gone if file_of(each.source) not in unreadable],
            keeps_grounds=True,
        )

    def remarks(pairs: Iterable[tuple[str, str]]) -> list[Remark]:
        return [{"source": tree.spelt(path), "reason": reason} for path, reason in sorted(pairs)]

    return import_all(
        store, operation, mirror, skipped=remarks(reader.skipped), warnings=remarks(reader.warnings)
    )


def _name(path: StrPath, store: Store) -> str:
    """From the root inside the project, so that every clone and worktree gives a file the same identity."""
    real = Path(path).resolve()
    names = (tree.inside(root, real) for root in (store.project, store.directory.resolve().parent))
    return next((name for name in names if name is not None), real.as_posix())


def _inside(names: Iterable[str]) -> list[str]:
    return [name for name in names if name != "-" and not name.startswith("/")]


def _files_under(folder: str, store: Store, reader: Reader) -> list[str]:
    """Not those that are hidden, nor those that git ignores, unless it ignores the folder that was named."""
    files = [] if folder.startswith("/") else tree.listing(store.project, [folder]).files
    if not files:
        below = tree.listing((store.project / folder).resolve(), ask_git=False).files
        files = [f"{folder}/{file}" if folder else file for file in below]
    shown = (file for file in files if "/." not in f"/{file.removeprefix(folder)}")
    return [file for file in shown if not reader.is_planted(file)]
