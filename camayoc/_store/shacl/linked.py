"""Judging by users' sets, whose shapes may follow links from one record to another.

A state is a place in a shape: at its focus node, part of the way along its path, or at its values. Run
forwards from a node, the automaton gathers all that a verdict depends on. Run backwards from a triple, it
finds the nodes whose verdict could depend on that triple. It judges nothing itself.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, count, islice
from typing import NamedTuple

from camayoc._base.errors import QueryStoppedError, Violation
from camayoc._model import terms
from camayoc._model.change import Step
from camayoc._model.record import Description
from camayoc._model.terms import Term, Triple
from camayoc._model.vocabulary import CHALLENGE, SHAPE_SET, TYPE
from camayoc._store.ledger import Ledger, Shelf
from camayoc._store.ledger.rows import shelf_of
from camayoc._store.shacl import engines, messages, property_paths
from camayoc._store.shacl.active_shapes import ActiveShapes
from camayoc._store.shacl.data_graph import DataGraph, subject_of, triples_of
from camayoc._store.shacl.focus import Focus, FocusedShapes, Targets
from camayoc._store.shacl.property_paths import Link, Path
from camayoc._store.shacl.shape_set import PAIRS, ShapeSet

# The triples that a set's shapes can read, as an automaton over the graph.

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


class ShapePaths:
    def __init__(self, shapes: ShapeSet, active: ActiveShapes, roots: Collection[str]) -> None:
        self._roots = roots
        self._states = count()
        # A move with no link stays on the same node.
        self._after: dict[_State, list[tuple[Link | None, _State]]] = defaultdict(list)
        self._before: dict[_State, list[tuple[Link | None, _State]]] = defaultdict(list)
        self._following: dict[str, list[tuple[Link, _State]]] = defaultdict(list)
        self._glances_at: dict[_State, list[_Glance]] = defaultdict(list)
        self._glances_of: dict[str, list[_Glance]] = defaultdict(list)
        for shape in shapes.active:
            self._add_shape(shape, shapes, active)

    def readers(self, changed: Iterable[Triple], graph: DataGraph) -> Iterator[Focus]:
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

    def needs(self, foci: Iterable[Focus], graph: DataGraph) -> set[Triple]:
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

    def _add_shape(self, shape: str, shapes: ShapeSet, active: ActiveShapes) -> None:
        path = property_paths.of_shape(shapes, shape)
        values = self._add_path(path, shape) if path else shape
        for nested in shapes.nested(shape):
            self._move(values, None, nested)
        glances = [_Glance(shape, terms.text_of(p)) for name in PAIRS for p in shapes.sh(shape, name)]
        for of_class in shapes.sh(shape, "class"):
            glances.append(_Glance(values, TYPE, set(active.subclasses(terms.text_of(of_class)))))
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


# Judging by users' sets, whose shapes may follow links from one record to another.

_BATCH = 2_000


def judge(
    steps: Sequence[Step], active: ActiveShapes, ledger: Ledger, engine: engines.Engine, *, afresh: bool
) -> Iterator[Violation]:
    """The trusted records that the steps could affect, or all of them `afresh`; then the steps' leads."""
    changes: dict[str, Description | None] = {}
    added: list[Triple] = []
    removed: list[Triple] = []
    for step in steps:
        old, new = _if_trusted(step.live), _if_trusted(step.draft)
        if old or new:
            changes[step.draft.iri] = new
            before, after = (set(triples_of(record) if record else ()) for record in (old, new))
            added += after - before
            removed += before - after
    graph = DataGraph(ledger, active.axiom_triples, changes)
    removes_a_set = afresh and steps and not any(SHAPE_SET in step.draft.classes for step in steps)
    for each in _judges(active):
        if removes_a_set:
            # Or two sets that are too slow would each keep the other from being removed.
            with suppress(QueryStoppedError):
                yield from each.everything(graph, engine)
        elif afresh or (each.shapes.unbounded and (added or removed)):
            yield from each.everything(graph, engine)
        else:
            yield from each.difference(added, removed, graph, engine)
    if leads := [step.draft for step in steps if _is_lead(step.draft)]:
        standing = changes | {lead.iri: lead for lead in leads}
        yield from _own(leads, DataGraph(ledger, active.axiom_triples, standing), active, engine)


def judge_own(
    records: Sequence[Description], active: ActiveShapes, ledger: Ledger, engine: engines.Engine
) -> Iterator[Violation]:
    """These records alone, as if they stood among the trusted ones."""
    graph = DataGraph(ledger, active.axiom_triples, {record.iri: record for record in records})
    return _own(records, graph, active, engine)


def _own(
    records: Sequence[Description], graph: DataGraph, active: ActiveShapes, engine: engines.Engine
) -> Iterator[Violation]:
    return chain.from_iterable(each.own(records, graph, engine) for each in _judges(active))


def _if_trusted(record: Description | None) -> Description | None:
    return record if record and shelf_of(record) == Shelf.TRUSTED else None


def _is_lead(record: Description) -> bool:
    return shelf_of(record) == Shelf.QUARANTINE and CHALLENGE not in record.classes


@lru_cache(maxsize=16)
def _judges(active: ActiveShapes) -> list["_Judge"]:
    return [judge for shapes in active.added if (judge := _Judge(shapes, active)).targets.shapes]


class _Judge:
    """One set, compiled."""

    def __init__(self, shapes: ShapeSet, active: ActiveShapes) -> None:
        self.shapes = shapes
        self.targets = Targets(shapes, active)
        self._reach = ShapePaths(shapes, active, self.targets.shapes)
        self._focused = FocusedShapes(shapes)

    def difference(
        self, added: list[Triple], removed: list[Triple], graph: DataGraph, engine: engines.Engine
    ) -> list[Violation]:
        """The graph conformed before, so only new targets and the readers of a changed triple can fail."""
        foci = set(self.targets.made_by(added))
        readers = self._reach.readers([*added, *removed], graph)
        foci.update([focus for focus in readers if focus not in foci and self.targets.holds(focus, graph)])
        return self._judge(foci, graph, engine, added)

    def own(
        self, records: Sequence[Description], graph: DataGraph, engine: engines.Engine
    ) -> list[Violation]:
        triples = [triple for record in records for triple in triples_of(record)]
        subjects = (Focus(shape, record.iri) for record in records for shape in self.targets.shapes)
        foci = set(self.targets.made_by(triples))
        foci.update([focus for focus in subjects if focus not in foci and self.targets.holds(focus, graph)])
        return self._judge(foci, graph, engine, triples)

    def everything(self, graph: DataGraph, engine: engines.Engine) -> Iterator[Violation]:
        judged = {*self.targets.named, *self.targets.made_by(graph.axioms)}
        yield from self._judge(judged, graph, engine, [])
        records = graph.records()
        # A query may read anything, so batches would only load the whole graph many times.
        while batch := list(islice(records, None if self.shapes.queries else _BATCH)):
            graph.hold_only(batch)
            triples = [triple for record in batch for triple in triples_of(record)]
            foci = set(self.targets.made_by(triples)) - judged
            judged |= foci
            yield from self._judge(foci, graph, engine, triples)

    def _judge(
        self, foci: Collection[Focus], graph: DataGraph, engine: engines.Engine, written: list[Triple]
    ) -> list[Violation]:
        """`written` is where to look first for the record that holds a faulty value."""
        if not foci:
            return []
        if self.shapes.queries:
            read = {triple for record in graph.records() for triple in triples_of(record)}
        else:
            read = self._reach.needs(foci, graph)
        findings = self._focused.validate(foci, [*graph.axioms, *read], engine)
        if not findings:
            return []
        faulty = {finding.focus for finding in findings}
        # `read` has no order, and the same fault must always name the same record.
        holding = sorted((t for t in read if t[2] in faulty), key=lambda t: subject_of(t[0]), reverse=True)
        holders = {value: subject for subject, _, value in (*holding, *written)}
        violations = (self._explain(finding, holders, graph) for finding in findings)
        return sorted(set(violations), key=str)

    def _explain(self, finding: engines.Finding, holders: dict[Term, str], graph: DataGraph) -> Violation:
        focus = finding.focus
        if isinstance(focus, str) and (terms.is_blank(focus) or graph.record(focus)):
            record = subject_of(focus)
        else:
            record = next(map(subject_of, self._holders(focus, holders, graph)), terms.text_of(focus))
        return messages.explain(finding, record, self.shapes)

    def _holders(self, value: Term, known: dict[Term, str], graph: DataGraph) -> Iterable[str]:
        return [known[value]] if value in known else self.targets.holders(value, graph)
