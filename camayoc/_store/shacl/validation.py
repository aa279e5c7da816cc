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


def judge_change(steps: Sequence[Step], active: ActiveShapes, ledger: Ledger) -> list[Violation]:
    """The store conforms before each write, so only what the steps can affect is judged."""
    violations = list(judge_alone((step.draft for step in steps), active, engines.fastest))
    return violations or list(_judge_linked(steps, active, ledger, engines.fastest, afresh=False))


def judge_store(steps: Sequence[Step], active: ActiveShapes, ledger: Ledger) -> list[Violation]:
    """For a change of shapes: each new set is linted, and every trusted record is judged afresh."""
    written = [ShapeSet.of_record(step.draft).name for step in steps if SHAPE_SET in step.draft.classes]
    if users := [active.sets[name] for name in written if name != CORE]:
        from camayoc._store.shacl import shape_lint

        if faults := [fault for shapes in users for fault in shape_lint.faults(shapes, active)]:
            return faults
    replaced = {step.draft.iri for step in steps}

    def kept(shelves: Sequence[Shelf]) -> Iterator[Description]:
        return (record for record in ledger.shelved(shelves) if record.iri not in replaced)

    # A lead does not hold up a new core. A user's subclass axiom, though, could put one under a core shape.
    shelves = [Shelf.TRUSTED] if CORE in written else LIVE
    return (
        [violation for record in kept(shelves) for violation in _stranded(record, active)]
        or list(judge_alone(chain((step.draft for step in steps), kept(shelves)), active, engines.fastest))
        or list(_judge_linked(steps, active, ledger, engines.fastest, afresh=True))
    )


def judge_all(ledger: Ledger, active: ActiveShapes, engine: engines.Engine) -> Iterator[Violation]:
    """Every live trusted record under every set, and every lead under the core."""
    from camayoc._store.shacl.lookalikes import Unlike, one_of_each
    from camayoc._store.shacl.parallel import doubtful

    core = active.core
    assert core

    def judge(records: Iterable[Description]) -> Iterator[Violation]:
        batches = _batches(records, active)
        screened = doubtful(core.ntriples, batches) if engine is engines.reference else batches
        return _judge_batches(screened, active, engine)

    try:
        conforms = next(judge(one_of_each(ledger.shelved(), core)), None) is None
    except Unlike:
        conforms = False
    if not conforms:
        yield from judge(ledger.shelved())
    yield from _judge_linked([], active, ledger, engine, afresh=True)


def judge_alone(
    records: Iterable[Description], active: ActiveShapes, engine: engines.Engine
) -> Iterator[Violation]:
    """The core shapes, which follow no link and so take records in batches of any size."""
    return _judge_batches(_batches(records, active), active, engine)


def _batches(records: Iterable[Description], active: ActiveShapes) -> Iterator[str]:
    parts = map(_named_part, records)
    while data := "".join(islice(parts, _BATCH)):
        yield active.added_axioms + data


def _judge_batches(
    batches: Iterable[str], active: ActiveShapes, engine: engines.Engine
) -> Iterator[Violation]:
    core = active.core
    assert core
    for data in batches:
        if findings := core.validate(data, engine):
            from camayoc._store.shacl.messages import explain

            yield from (explain(finding, terms.text_of(finding.focus), core) for finding in findings)


def _judge_linked(
    steps: Sequence[Step], active: ActiveShapes, ledger: Ledger, engine: engines.Engine, *, afresh: bool
) -> Iterable[Violation]:
    if not active.added:
        return ()
    from camayoc._store.shacl import linked

    return linked.judge(steps, active, ledger, engine, afresh=afresh)


def _named_part(record: Description) -> str:
    """A blank node is part of a record, not one itself, so the shape for every record must not see it."""
    if "_:" not in record.ntriples:
        return record.ntriples
    return terms.encode(triple for triple in record.triples if triple[0] == record.iri)


def _stranded(record: Description, active: ActiveShapes) -> Iterator[Violation]:
    """What the precheck would now refuse in a record that it once let in."""
    for of_class in record.classes:
        if of_class not in active.classes:
            advice = f"No set would declare its class {shorten(of_class)}. Forget it, or change its class."
            yield Violation(record.iri, TYPE, "class", advice)
    if record.iri in active.vocabulary:
        advice = "A set would make this record's IRI a term of the vocabulary. Give the term another."
        yield Violation(record.iri, None, "vocabulary", advice)
