"""Which shapes of a set apply to which nodes, and the set rewritten to judge exactly those.

Filtering an ordinary run's results would not do: the nodes at the edge of a subgraph are described only in
part, and a result does not say on whose behalf a nested shape raised it.
"""

from collections.abc import Collection, Iterable, Iterator
from itertools import count
from typing import NamedTuple

from camayoc._model import terms
from camayoc._model.terms import Term, Triple
from camayoc._model.vocabulary import OWL, SH, TYPE, URN
from camayoc._store.shacl import engines, property_paths
from camayoc._store.shacl.active_shapes import ActiveShapes
from camayoc._store.shacl.data_graph import DataGraph
from camayoc._store.shacl.property_paths import Link
from camayoc._store.shacl.shape_set import TARGETS, ShapeSet

# Which shapes of a set apply to which nodes.


class Focus(NamedTuple):
    """A node to judge by one shape."""

    shape: str
    node: Term


class Targets:
    def __init__(self, shapes: ShapeSet, active: ActiveShapes) -> None:
        self.named: list[Focus] = []
        self._by_class: dict[Term, list[str]] = {}
        self._by_subject: dict[Term, list[str]] = {}
        self._by_object: dict[Term, list[str]] = {}
        self._shapes = shapes
        for shape in shapes.active:
            self.named += [Focus(shape, node) for node in shapes.sh(shape, "targetNode")]
            classes = (
                c for top in shapes.target_classes(shape) for c in active.subclasses(terms.text_of(top))
            )
            for index, keys in (
                (self._by_class, classes),
                (self._by_subject, shapes.sh(shape, "targetSubjectsOf")),
                (self._by_object, shapes.sh(shape, "targetObjectsOf")),
            ):
                for key in keys:
                    index.setdefault(key, []).append(shape)
        indexes = (self._by_class, self._by_subject, self._by_object)
        self.shapes = {shape for index in indexes for found in index.values() for shape in found}
        self.shapes.update(focus.shape for focus in self.named)

    def made_by(self, triples: Iterable[Triple]) -> Iterator[Focus]:
        """The targets that these triples make, whatever else is in the graph."""
        for subject, predicate, value in triples:
            for shape in self._by_class.get(value, ()) if predicate == TYPE else ():
                yield Focus(shape, subject)
            for shape in self._by_subject.get(predicate, ()):
                yield Focus(shape, subject)
            for shape in self._by_object.get(predicate, ()):
                yield Focus(shape, value)

    def holds(self, focus: Focus, graph: DataGraph) -> bool:
        shape, node = focus
        if node in self._shapes.sh(shape, "targetNode") or focus in self.made_by(graph.about(node)):
            return True
        incoming = (Link(terms.text_of(p), inverse=True) for p in self._shapes.sh(shape, "targetObjectsOf"))
        return any(True for link in incoming for _ in graph.follow(node, link))

    def holders(self, value: Term, graph: DataGraph) -> Iterator[str]:
        """The subjects whose triples make a value a target."""
        for predicate in self._by_object:
            yield from map(terms.text_of, graph.follow(value, Link(terms.text_of(predicate), inverse=True)))


# A set rewritten so that an engine judges exactly the nodes that it is given, each by one shape.

_SHAPE = URN + "shape:"
_FOCUS = URN + "focus:"
_DROPPED = {SH + name for name in (*TARGETS, "path")}


class FocusedShapes:
    def __init__(self, shapes: ShapeSet) -> None:
        self._queries = bool(shapes.queries)
        # The Rust engine rewrites literals for SPARQL, and closes a property shape's focus, not its values.
        self._reference_only = self._queries or any(
            shapes.sh(shape, "closed") and shapes.sh(shape, "path") for shape in shapes.shapes
        )
        # The Rust engine relabels blank nodes, and a finding must name its shape.
        self._names = {s: _SHAPE + s[2:] if terms.is_blank(s) else s for s in shapes.shapes}
        self._marks = {shape: f"{_FOCUS}{number}" for number, shape in enumerate(shapes.shapes)}
        self._untargeted = terms.encode(self._rewritten(shapes))
        by_mark = ((self._names[s], SH + "targetObjectsOf", mark) for s, mark in self._marks.items())
        self._marked = ShapeSet(shapes.name, self._untargeted + terms.encode(by_mark))

    def validate(
        self, foci: Collection[Focus], triples: Iterable[Triple], engine: engines.Engine
    ) -> list[engines.Finding]:
        data = terms.encode(triples)
        if self._queries:
            from camayoc._store.shacl import timed

            # A query would see marks in the data.
            named = terms.encode((self._names[shape], SH + "targetNode", node) for shape, node in foci)
            findings = timed.validate(self._marked.name, self._untargeted + named, data)
        else:
            data += terms.encode((_FOCUS, self._marks[shape], node) for shape, node in foci)
            findings = self._marked.validate(data, engines.reference if self._reference_only else engine)
            if any(terms.is_blank(f.focus) and not str(f.focus).startswith("_:r") for f in findings):
                # Only pySHACL keeps the labels that say which record a blank node is part of.
                findings = self._marked.validate(data, engines.reference) or findings
        return [finding._replace(shape=finding.shape.replace(_SHAPE, "_:")) for finding in findings]

    def _rewritten(self, shapes: ShapeSet) -> list[Triple]:
        def name(term: Term) -> Term:
            return self._names.get(term, term) if isinstance(term, str) else term

        triples = [
            (self._names.get(s, s), p, name(o))
            for s, p, o in shapes.triples
            # A shape that is also a class would target its instances.
            if not (s in self._names and (p in _DROPPED or (p == TYPE and not str(o).startswith(SH))))
        ]
        # pySHACL walks an inverted sequence in the wrong order, so it gets paths with none.
        blanks = (f"_:p{number}" for number in count())
        for shape, named in self._names.items():
            if path := property_paths.of_shape(shapes, shape):
                triples.append((named, SH + "path", property_paths.write(path, blanks, triples)))
        return [*(triple for triple in triples if not _is_switched_off(triple)), *_imported_prefixes(shapes)]


def _is_switched_off(triple: Triple) -> bool:
    """Only `true` turns sh:uniqueLang on, but pySHACL takes "1" for it too."""
    return triple[1] == SH + "uniqueLang" and terms.text_of(triple[2]) != "true"


def _imported_prefixes(shapes: ShapeSet) -> Iterator[Triple]:
    """A query's prefixes may come by owl:imports from within the set, where pySHACL does not look."""
    for node in shapes.nodes:
        imported = list(shapes.objects(node, OWL + "imports"))
        for each in imported:
            imported += [
                further for further in shapes.objects(each, OWL + "imports") if further not in imported
            ]
            yield from ((node, SH + "declare", declared) for declared in shapes.sh(each, "declare"))
