"""The shape sets in force, and what follows from them together."""

import hashlib
from collections.abc import Iterable
from functools import cached_property

from camayoc._model import terms
from camayoc._model.change import Change
from camayoc._model.terms import Literal, Triple
from camayoc._model.vocabulary import CAM, FACT, OWL, RDF, RDFS, SH, SHAPE_SET, SUBCLASS_OF, TYPE, URN, XSD
from camayoc._store.ledger import Ledger, Shelf
from camayoc._store.shacl.shape_set import CORE, ShapeSet

_TRUE = Literal("true", XSD + "boolean")

# Ids are digests of content, so an entry can never go stale, whichever store it came from.
_loaded: dict[tuple[str, ...], "ActiveShapes"] = {}


class ActiveShapes:
    def __init__(self, sets: Iterable[ShapeSet]) -> None:
        self.sets = {shapes.name: shapes for shapes in sets}

    @classmethod
    def of(cls, ledger: Ledger) -> "ActiveShapes":
        ids = tuple(ledger.shelved_ids(Shelf.SHAPE_SETS))
        if (active := _loaded.get(ids)) is None:
            active = cls(ShapeSet.of_record(record) for record in map(ledger.record, ids) if record)
            if len(_loaded) >= 16:
                _loaded.clear()
            _loaded[ids] = active
        return active

    def after(self, change: Change) -> "ActiveShapes":
        """The shape sets as a change would leave them: `self` itself unless a set changes."""
        written = [ShapeSet.of_record(draft) for draft in change.drafts if SHAPE_SET in draft.classes]
        removed = [iri for iri in change.forget if iri.startswith(URN + "shapes:")]
        if not written and not removed:
            return self
        kept = [shapes for name, shapes in self.sets.items() if ShapeSet.iri_of(name) not in removed]
        return ActiveShapes([*kept, *written])

    @property
    def core(self) -> ShapeSet | None:
        return self.sets.get(CORE)

    @cached_property
    def added(self) -> list[ShapeSet]:
        """The users' own sets."""
        return [shapes for name, shapes in self.sets.items() if name != CORE]

    @cached_property
    def digest(self) -> str:
        text = "".join(f"{name}\n{self.sets[name].ntriples}" for name in sorted(self.sets))
        return hashlib.sha256(text.encode()).hexdigest()

    @cached_property
    def classes(self) -> dict[str, None]:
        """Every declared class, in a fixed order."""
        return dict.fromkeys(iri for shapes in self.sets.values() for iri in shapes.classes)

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The classes, properties and shapes that the sets define."""
        defining = (RDF, RDFS, OWL, SH)
        triples = (triple for shapes in self.added for triple in shapes.triples)
        return frozenset(
            s for s, p, o in triples if p == TYPE and isinstance(o, str) and o.startswith(defining)
        )

    @cached_property
    def reserved(self) -> frozenset[str]:
        """What the core ontology marks as reserved, with every subclass."""
        marked = (
            [s for s, p, o in self.core.triples if p == CAM + "reserved" and o == _TRUE] if self.core else []
        )
        return frozenset(term for iri in marked for term in self.subclasses(iri))

    @cached_property
    def added_axioms(self) -> str:
        """The subclass axioms of users' sets, as N-Triples."""
        return terms.encode(_axioms(self.added))

    @cached_property
    def axioms(self) -> str:
        """All subclass axioms. SHACL looks for them in the data, not among the shapes."""
        return terms.encode(self.axiom_triples)

    @cached_property
    def axiom_triples(self) -> list[Triple]:
        return sorted(set(_axioms(self.sets.values())))

    @cached_property
    def fact_classes(self) -> frozenset[str]:
        return frozenset(self.subclasses(FACT))

    def subclasses(self, of_class: str) -> list[str]:
        """A class, and every class below it."""
        found = [of_class]
        for known in found:
            found += [below for below in self._children.get(known, ()) if below not in found]
        return found

    @cached_property
    def _children(self) -> dict[terms.Term, list[str]]:
        children: dict[terms.Term, list[str]] = {}
        for child, _, parent in self.axiom_triples:
            children.setdefault(parent, []).append(child)
        return children


def _axioms(sets: Iterable[ShapeSet]) -> list[Triple]:
    """Most answers need no more of the shapes than this, so the other lines are not decoded."""
    lines = (line for shapes in sets for line in shapes.ntriples.split("\n") if SUBCLASS_OF in line)
    triples = (t for t in terms.decode("".join(f"{line}\n" for line in lines)) if t[1] == SUBCLASS_OF)
    return [(s, p, o) for s, p, o in triples if terms.is_iri(s) and isinstance(o, str) and terms.is_iri(o)]
