"""Step 3: SHACL, on the records as they would be after the change.

Users' sets are judged once the core is met. Their modules load only in a store that has such a set.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from camayoc._base.errors import Violation
from camayoc._model import terms
from camayoc._model.change import Step
from camayoc._model.record import Description
from camayoc._model.vocabulary import SHAPE_SET, TYPE, shorten
from camayoc._store.ledger import LIVE, Ledger, Shelf
from camayoc._store.shacl import engines
from camayoc._store.shacl.active_shapes import ActiveShapes
from camayoc._store.shacl.shape_set import CORE, ShapeSet

_BATCH = 3_000


def judge_change(steps: Sequence[Step], rules: ActiveShapes, ledger: Ledger) -> list[Violation]:
    """The store conforms before each write, so only what the steps can affect is judged."""
    violations = list(judge_alone((step.draft for step in steps), rules, engines.fastest))
    return violations or list(_judge_linked(steps, rules, ledger, engines.fastest, afresh=False))


def judge_store(steps: Sequence[Step], rules: ActiveShapes, ledger: Ledger) -> list[Violation]:
    """For a change of shapes: each new set is vetted, and every trusted record is judged afresh."""
    written = [ShapeSet.of_record(step.draft).name for step in steps if SHAPE_SET in step.draft.classes]
    if users := [rules.sets[name] for name in written if name != CORE]:
        from camayoc._store.shacl import shape_lint

        if faults := [fault for shapes in users for fault in shape_lint.faults(shapes, rules)]:
            return faults
    replaced = {step.draft.iri for step in steps}

    def kept(shelves: Sequence[Shelf]) -> Iterator[Description]:
        return (record for record in ledger.shelved(shelves) if record.iri not in replaced)

    # A lead does not hold up a new core. A user's subclass axiom, though, could put one under a core shape.
    shelves = [Shelf.TRUSTED] if CORE in written else LIVE
    return (
        [violation for record in kept(shelves) for violation in _stranded(record, rules)]
        or list(judge_alone(chain((step.draft for step in steps), kept(shelves)), rules, engines.fastest))
        or list(_judge_linked(steps, rules, ledger, engines.fastest, afresh=True))
    )


def judge_all(ledger: Ledger, rules: ActiveShapes, engine: engines.Engine) -> Iterator[Violation]:
    """Every live trusted record under every set, and every lead under the core."""
    from camayoc._store.shacl.parallel import doubtful

    assert rules.core
    batches = _batches(ledger.shelved(), rules)
    yield from _judge_batches(
        doubtful(rules.core.ntriples, batches) if engine is engines.reference else batches, rules, engine
    )
    yield from _judge_linked([], rules, ledger, engine, afresh=True)


def judge_alone(
    records: Iterable[Description], rules: ActiveShapes, engine: engines.Engine
) -> Iterator[Violation]:
    """The core shapes, which follow no link and so take records in batches of any size."""
    return _judge_batches(_batches(records, rules), rules, engine)


def _batches(records: Iterable[Description], rules: ActiveShapes) -> Iterator[str]:
    parts = map(_named_part, records)
    while data := "".join(islice(parts, _BATCH)):
        yield rules.added_axioms + data


def _judge_batches(
    batches: Iterable[str], rules: ActiveShapes, engine: engines.Engine
) -> Iterator[Violation]:
    core = rules.core
    assert core
    for data in batches:
        if findings := core.validate(data, engine):
            from camayoc._store.shacl.messages import explain

            yield from (explain(finding, terms.text_of(finding.focus), core) for finding in findings)


def _judge_linked(
    steps: Sequence[Step], rules: ActiveShapes, ledger: Ledger, engine: engines.Engine, *, afresh: bool
) -> Iterable[Violation]:
    if not rules.added:
        return ()
    from camayoc._store.shacl import linked

    return linked.judge(steps, rules, ledger, engine, afresh=afresh)


def _named_part(record: Description) -> str:
    """A blank node is part of a record, not one itself, so the shape for every record must not see it."""
    if "_:" not in record.ntriples:
        return record.ntriples
    return terms.encode(triple for triple in record.triples if triple[0] == record.iri)


def _stranded(record: Description, rules: ActiveShapes) -> Iterator[Violation]:
    """What screening would now refuse in a record that it once let in."""
    for of_class in record.classes:
        if of_class not in rules.classes:
            advice = f"No set would declare its class {shorten(of_class)}. Forget it, or change its class."
            yield Violation(record.iri, TYPE, "class", advice)
    if record.iri in rules.vocabulary:
        advice = "A set would make this record's IRI a term of the vocabulary. Give the term another."
        yield Violation(record.iri, None, "vocabulary", advice)
