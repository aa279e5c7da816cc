"""The triples that a set's shapes can read, as an automaton over the graph.

A state is a place in a shape: at its focus node, part of the way along its path, or at its values. Run
forwards from a node, the automaton gathers all that a verdict depends on. Run backwards from a triple, it
finds the nodes whose verdict could depend on that triple. It judges nothing itself.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import count
from typing import NamedTuple

from camayoc._model import terms
from camayoc._model.terms import Term, Triple
from camayoc._model.vocabulary import TYPE
from camayoc._store.shacl import property_paths
from camayoc._store.shacl.active_shapes import Rulebook
from camayoc._store.shacl.data_graph import TrustedGraph
from camayoc._store.shacl.property_paths import Link, Path
from camayoc._store.shacl.shape_set import PAIRS, ShapeSet
from camayoc._store.shacl.targets import Focus

_State = Term | int
"""A shape stands for the state at its focus node."""

_ANY = ""


class _Glance(NamedTuple):
    """A read that leads no further. `only` lists the objects that matter, if not all do."""

    state: _State
    predicate: str
    only: Collection[Term] | None = None

    def sees(self, triple: Triple) -> bool:
        return self.predicate in (triple[1], _ANY) and (self.only is None or triple[2] in self.only)


class Reach:
    def __init__(self, shapes: ShapeSet, rules: Rulebook, roots: Collection[str]) -> None:
        self._roots = roots
        self._states = count()
        # A move with no link stays on the same node.
        self._after: dict[_State, list[tuple[Link | None, _State]]] = defaultdict(list)
        self._before: dict[_State, list[tuple[Link | None, _State]]] = defaultdict(list)
        self._following: dict[str, list[tuple[Link, _State]]] = defaultdict(list)
        self._glances_at: dict[_State, list[_Glance]] = defaultdict(list)
        self._glances_of: dict[str, list[_Glance]] = defaultdict(list)
        for shape in shapes.active:
            self._add_shape(shape, shapes, rules)

    def readers(self, changed: Iterable[Triple], graph: TrustedGraph) -> Iterator[Focus]:
        """The shapes and nodes that could read a triple which was added or removed.

        The way to the first changed triple on any path is itself unchanged, so the new graph is enough.
        """
        places = list(dict.fromkeys(place for triple in changed for place in self._reading(triple)))
        seen = set(places)
        for state, node in places:
            if isinstance(state, str) and state in self._roots:
                yield Focus(state, node)
            for link, earlier in self._before.get(state, ()):
                for source in graph.follow(node, Link(link.predicate, not link.inverse)) if link else [node]:
                    if (earlier, source) not in seen:
                        seen.add((earlier, source))
                        places.append((earlier, source))

    def needs(self, foci: Iterable[Focus], graph: TrustedGraph) -> set[Triple]:
        """Every triple that judging these nodes could read."""
        places: list[tuple[_State, Term]] = list(foci)
        seen = set(places)
        read: set[Triple] = set()
        for state, node in places:
            for glance in self._glances_at.get(state, ()):
                read.update(filter(glance.sees, graph.about(node)))
            for link, later in self._after.get(state, ()):
                for value in graph.follow(node, link) if link else [node]:
                    if link:
                        subject, end = (value, node) if link.inverse else (node, value)
                        read.add((terms.text_of(subject), link.predicate, end))
                    if (later, value) not in seen:
                        seen.add((later, value))
                        places.append((later, value))
        return read

    def _reading(self, triple: Triple) -> Iterator[tuple[_State, Term]]:
        subject, predicate, value = triple
        for link, state in self._following.get(predicate, ()):
            yield state, value if link.inverse else subject
        for glance in (*self._glances_of.get(predicate, ()), *self._glances_of.get(_ANY, ())):
            if glance.sees(triple):
                yield glance.state, subject

    def _add_shape(self, shape: str, shapes: ShapeSet, rules: Rulebook) -> None:
        path = property_paths.of_shape(shapes, shape)
        values = self._add_path(path, shape) if path else shape
        for nested in shapes.nested(shape):
            self._move(values, None, nested)
        glances = [_Glance(shape, terms.text_of(p)) for name in PAIRS for p in shapes.sh(shape, name)]
        for of_class in shapes.sh(shape, "class"):
            glances.append(_Glance(values, TYPE, set(rules.subclasses(terms.text_of(of_class)))))
        if shapes.sh(shape, "closed"):
            glances.append(_Glance(values, _ANY))
        for glance in glances:
            self._glances_at[glance.state].append(glance)
            self._glances_of[glance.predicate].append(glance)

    def _add_path(self, path: Path, start: _State) -> _State:
        """Returns the state at the path's end."""
        end = next(self._states)
        if isinstance(path, Link):
            self._move(start, path, end)
        elif path.kind == "sequence":
            for part in path.parts:
                start = self._add_path(part, start)
            self._move(start, None, end)
        elif path.kind == "alternativePath":
            for part in path.parts:
                self._move(self._add_path(part, start), None, end)
        else:
            entry = next(self._states)
            leaving = self._add_path(path.parts[0], entry)
            self._move(start, None, entry)
            self._move(leaving, None, end)
            if path.kind != "zeroOrOnePath":
                self._move(leaving, None, entry)
            if path.kind != "oneOrMorePath":
                self._move(start, None, end)
        return end

    def _move(self, start: _State, link: Link | None, end: _State) -> None:
        self._after[start].append((link, end))
        self._before[end].append((link, start))
        if link:
            self._following[link.predicate].append((link, start))
