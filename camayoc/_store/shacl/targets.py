"""Which shapes of a set apply to which nodes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from camayoc._model import terms
from camayoc._model.terms import Term, Triple
from camayoc._model.vocabulary import TYPE
from camayoc._store.shacl.active_shapes import Rulebook
from camayoc._store.shacl.data_graph import TrustedGraph
from camayoc._store.shacl.property_paths import Link
from camayoc._store.shacl.shape_set import ShapeSet


class Focus(NamedTuple):
    """A node to judge by one shape."""

    shape: str
    node: Term


class Targets:
    def __init__(self, shapes: ShapeSet, rules: Rulebook) -> None:
        self.named: list[Focus] = []
        self._by_class: dict[Term, list[str]] = {}
        self._by_subject: dict[Term, list[str]] = {}
        self._by_object: dict[Term, list[str]] = {}
        self._shapes = shapes
        for shape in shapes.active:
            self.named += [Focus(shape, node) for node in shapes.sh(shape, "targetNode")]
            classes = (
                c for top in shapes.target_classes(shape) for c in rules.subclasses(terms.text_of(top))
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

    def holds(self, focus: Focus, graph: TrustedGraph) -> bool:
        shape, node = focus
        if node in self._shapes.sh(shape, "targetNode") or focus in self.made_by(graph.about(node)):
            return True
        incoming = (Link(terms.text_of(p), inverse=True) for p in self._shapes.sh(shape, "targetObjectsOf"))
        return any(True for link in incoming for _ in graph.follow(node, link))

    def holders(self, value: Term, graph: TrustedGraph) -> Iterator[str]:
        """The subjects whose triples make a value a target."""
        for predicate in self._by_object:
            yield from map(terms.text_of, graph.follow(value, Link(terms.text_of(predicate), inverse=True)))
