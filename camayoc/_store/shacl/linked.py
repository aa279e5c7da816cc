"""Judging by users' sets, whose shapes may follow links from one record to another."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice

from camayoc._base.errors import Violation
from camayoc._model import terms
from camayoc._model.change import Step
from camayoc._model.description import Description
from camayoc._model.terms import Term, Triple
from camayoc._model.vocabulary import CHALLENGE
from camayoc._store.ledger import Ledger, Shelf
from camayoc._store.ledger.rows import shelf_of
from camayoc._store.shacl import engines, messages
from camayoc._store.shacl.active_shapes import Rulebook
from camayoc._store.shacl.data_graph import TrustedGraph, subject_of, triples_of
from camayoc._store.shacl.focus import Aimed
from camayoc._store.shacl.shape_paths import Reach
from camayoc._store.shacl.shape_set import ShapeSet
from camayoc._store.shacl.targets import Focus, Targets

_BATCH = 2_000


def judge(
    steps: Sequence[Step], rules: Rulebook, ledger: Ledger, engine: engines.Engine, *, afresh: bool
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
    graph = TrustedGraph(ledger, rules.axiom_triples, changes)
    for each in _judges(rules):
        if afresh or (each.shapes.unbounded and (added or removed)):
            yield from each.everything(graph, engine)
        else:
            yield from each.difference(added, removed, graph, engine)
    if leads := [step.draft for step in steps if _is_lead(step.draft)]:
        standing = changes | {lead.iri: lead for lead in leads}
        yield from _own(leads, TrustedGraph(ledger, rules.axiom_triples, standing), rules, engine)


def judge_own(
    records: Sequence[Description], rules: Rulebook, ledger: Ledger, engine: engines.Engine
) -> Iterator[Violation]:
    """These records alone, as if they stood among the trusted ones."""
    graph = TrustedGraph(ledger, rules.axiom_triples, {record.iri: record for record in records})
    return _own(records, graph, rules, engine)


def _own(
    records: Sequence[Description], graph: TrustedGraph, rules: Rulebook, engine: engines.Engine
) -> Iterator[Violation]:
    return chain.from_iterable(each.own(records, graph, engine) for each in _judges(rules))


def _if_trusted(record: Description | None) -> Description | None:
    return record if record and shelf_of(record) == Shelf.TRUSTED else None


def _is_lead(record: Description) -> bool:
    return shelf_of(record) == Shelf.QUARANTINE and CHALLENGE not in record.classes


@lru_cache(maxsize=16)
def _judges(rules: Rulebook) -> list["_Judge"]:
    return [judge for shapes in rules.added if (judge := _Judge(shapes, rules)).targets.shapes]


class _Judge:
    """One set, compiled."""

    def __init__(self, shapes: ShapeSet, rules: Rulebook) -> None:
        self.shapes = shapes
        self.targets = Targets(shapes, rules)
        self._reach = Reach(shapes, rules, self.targets.shapes)
        self._aimed = Aimed(shapes)

    def difference(
        self, added: list[Triple], removed: list[Triple], graph: TrustedGraph, engine: engines.Engine
    ) -> list[Violation]:
        """The graph conformed before, so only new targets and the readers of a changed triple can fail."""
        foci = set(self.targets.made_by(added))
        readers = self._reach.readers([*added, *removed], graph)
        foci.update([focus for focus in readers if focus not in foci and self.targets.holds(focus, graph)])
        return self._judge(foci, graph, engine, added)

    def own(
        self, records: Sequence[Description], graph: TrustedGraph, engine: engines.Engine
    ) -> list[Violation]:
        triples = [triple for record in records for triple in triples_of(record)]
        subjects = (Focus(shape, record.iri) for record in records for shape in self.targets.shapes)
        foci = set(self.targets.made_by(triples))
        foci.update([focus for focus in subjects if focus not in foci and self.targets.holds(focus, graph)])
        return self._judge(foci, graph, engine, triples)

    def everything(self, graph: TrustedGraph, engine: engines.Engine) -> Iterator[Violation]:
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
        self, foci: Collection[Focus], graph: TrustedGraph, engine: engines.Engine, written: list[Triple]
    ) -> list[Violation]:
        """`written` is where to look first for the record that holds a faulty value."""
        if not foci:
            return []
        if self.shapes.queries:
            read = {triple for record in graph.records() for triple in triples_of(record)}
        else:
            read = self._reach.needs(foci, graph)
        findings = self._aimed.validate(foci, [*graph.axioms, *read], engine)
        if not findings:
            return []
        holders = {value: subject for subject, _, value in (*read, *written)}
        violations = (self._explain(finding, holders, graph) for finding in findings)
        return sorted(set(violations), key=str)

    def _explain(self, finding: engines.Finding, holders: dict[Term, str], graph: TrustedGraph) -> Violation:
        focus = finding.focus
        if isinstance(focus, str) and (terms.is_blank(focus) or graph.record(focus)):
            record = subject_of(focus)
        else:
            record = next(map(subject_of, self._holders(focus, holders, graph)), terms.text_of(focus))
        return messages.explain(finding, record, self.shapes)

    def _holders(self, value: Term, known: dict[Term, str], graph: TrustedGraph) -> Iterable[str]:
        return [known[value]] if value in known else self.targets.holders(value, graph)
