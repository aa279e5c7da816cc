"""Adding, listing and removing shape sets. The gate vets each set, and judges the store by it."""

import os
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Literal, TypedDict
from urllib.parse import quote

from camayoc._base.errors import NotFoundError, QueryStoppedError, RefusedError, UsageError, Violation
from camayoc._base.files import StrPath, read_text
from camayoc._model import terms
from camayoc._model.change import Change, Operation, Receipt
from camayoc._model.vocabulary import OWL, SH, nfc, shorten
from camayoc._store.shacl.active_shapes import ActiveShapes
from camayoc._store.shacl.shape_set import CORE, TARGETS, ShapeSet
from camayoc._store.store import Store

_SHAPES_ADD = Operation("shapes add", makes=("ShapeSet",))
_SHAPES_REMOVE = Operation("shapes remove", makes=("ShapeSet",))

ShapesStatus = Literal["added", "replaced", "unchanged", "removed"]


class ListedShapes(TypedDict):
    """`shapes` counts those with a target. `notes` says what is slow, or has no effect."""

    name: str
    core: bool
    classes: list[str]
    shapes: int
    validation: Literal["incremental", "whole graph"]
    notes: list[str]


class ChangedShapes(ListedShapes):
    status: ShapesStatus
    tx: int | None


class Shapes:
    """The sets of SHACL shapes that the gate enforces. `Memory` lists the errors common to all calls."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, file: StrPath, name: str | None = None) -> ChangedShapes:
        """Enforce a file's classes and shapes from now on, in place of any set of the same name.

        Returns the set and its `status`. Owner only. Raises `NotFoundError` or `UnreadableError` for the
        file, `UsageError` for the name, and `RefusedError` if the set is faulty or live records break it.
        """
        store, path = self._store, os.fspath(file)
        store.identity.require_owner("shapes add")
        name = nfc(PurePath(path).stem if name is None else name).strip()
        if name in ("", "-") or not name.isprintable():
            raise UsageError("Give the set a name of printable characters, such as --name team.")
        _spare_core(name, "replaced. Give your set another name")
        shapes = _read(path, name)
        replaces = name in store.gate.shapes.sets
        draft = shapes.as_draft(store.tag("declared", None, None))

        def change() -> Change:
            loaded = store.gate.shapes.sets.get(name)
            return Change(_SHAPES_ADD, [] if loaded and loaded.ntriples == shapes.ntriples else [draft])

        tx = self._admit(change, f"the set {name!r} was not added").tx
        status: ShapesStatus = "unchanged" if tx is None else "replaced" if replaces else "added"
        return {**_listed(shapes, store.gate.shapes), "status": status, "tx": tx}

    def list(self) -> list[ListedShapes]:
        """Return the sets in force, the core first."""
        active = self._store.gate.shapes
        return [
            _listed(active.sets[name], active) for name in sorted(active.sets, key=lambda n: (n != CORE, n))
        ]

    def _definitions(self) -> dict[str, str]:
        """The N-Triples of each set in force, by its name."""
        return {name: shapes.ntriples for name, shapes in self._store.gate.shapes.sets.items()}

    def remove(self, name: str) -> ChangedShapes:
        """Stop enforcing a set, and return it. Owner only.

        Raises `NotFoundError` for an unknown name, and `RefusedError` for the core or if live records need
        its classes.
        """
        self._store.identity.require_owner("shapes remove")
        name = nfc(name).strip()
        _spare_core(name, "removed")
        active = self._store.gate.shapes
        if name not in active.sets:
            raise NotFoundError(f"No shape set is named {name!r}. There are: {', '.join(active.sets)}.")
        change = Change(_SHAPES_REMOVE, forget=[ShapeSet.iri_of(name)])
        tx = self._admit(lambda: change, f"the set {name!r} was not removed").tx
        return {**_listed(active.sets[name], active), "notes": [], "status": "removed", "tx": tx}

    def _admit(self, change: Callable[[], Change], failure: str) -> Receipt:
        try:
            return self._store.gate.admit(change)
        except QueryStoppedError:
            raise
        except RefusedError as error:
            raise type(error)(f"Refused; {failure}.", error.violations) from None


def _read(path: str, name: str) -> ShapeSet:
    from camayoc._formats import rdf

    text, form = read_text(path), rdf.syntax_of(path)
    if form in ("ttl", "turtle"):
        # Shapes are often named `<#Shape>`. The file's own address would differ from one clone to the next.
        text = f"@base <https://camayoc.local/sets/{quote(name, safe='')}> . {text}"
    return ShapeSet.of_triples(name, rdf.parse(text, form))


def _spare_core(name: str, verb: str) -> None:
    if name.casefold() == CORE:
        advice = f"The core cannot be {verb}."
        raise RefusedError("Refused; nothing was written.", [Violation(None, None, "core", advice)])


def _listed(shapes: ShapeSet, active: ActiveShapes) -> ListedShapes:
    targeted = [s for s in shapes.active if shapes.target_classes(s) or any(shapes.sh(s, t) for t in TARGETS)]
    notes = list(_notes(shapes, active))
    if shapes.active and not targeted:
        notes.append("No shape has a target, so none is enforced. Add sh:targetClass.")
    return {
        "name": shapes.name,
        "core": shapes.name == CORE,
        "classes": [iri for iri in shapes.classes if iri not in active.reserved],
        "shapes": len(targeted),
        "validation": "whole graph" if shapes.unbounded else "incremental",
        "notes": notes,
    }


def _notes(shapes: ShapeSet, active: ActiveShapes) -> Iterator[str]:
    if shapes.unbounded:
        yield f"It uses {shapes.unbounded}, so every write validates the whole graph, which is slow."
    for predicate, value in dict.fromkeys((p, terms.text_of(o)) for _, p, o in shapes.triples):
        if predicate == OWL + "imports" and value not in shapes.nodes:
            yield f"owl:imports <{value}> is not followed. Copy what you need into the file."
        elif predicate in (SH + "targetClass", SH + "class") and active.classes.keys().isdisjoint(
            active.subclasses(value)
        ):
            yield f"No set declares the class {shorten(value)}, so no record can have it. Add `a rdfs:Class`."
        elif predicate == SH + "severity" and value != SH + "Violation":
            yield f"A result of severity sh:{value.removeprefix(SH)} refuses a write like any other."
