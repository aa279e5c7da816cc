"""Step 3: SHACL, on the records as they would be after the change."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from camayoc._errors import Violation
from camayoc._gate import engines
from camayoc._gate.change import Step
from camayoc._gate.rulebook import Rulebook
from camayoc._gate.shape_set import ShapeSet
from camayoc._ledger import Ledger, Shelf
from camayoc._record import Description, terms
from camayoc._record.vocabulary import RDFS, local_name, shorten

_BATCH = 2_000


def judge_change(steps: Sequence[Step], rules: Rulebook, ledger: Ledger) -> list[Violation]:
    """The store conforms before each write, so only what the steps touch is judged."""
    return list(judge_alone((step.draft for step in steps), rules, engines.fastest))


def judge_store(steps: Sequence[Step], rules: Rulebook, ledger: Ledger) -> list[Violation]:
    """For a change of shapes: every trusted record is judged afresh. A lead was judged once, when written."""
    replaced = {step.draft.iri for step in steps}
    kept = (record for record in ledger.shelved([Shelf.TRUSTED]) if record.iri not in replaced)
    return [*judge_change(steps, rules, ledger), *judge_alone(kept, rules, engines.fastest)]


def judge_all(ledger: Ledger, rules: Rulebook, engine: engines.Engine) -> Iterator[Violation]:
    """Every live trusted record under every set, and every lead under the core."""
    yield from judge_alone(ledger.shelved(), rules, engine)
    for shapes in rules.added:
        data = "".join(record.scoped_ntriples(record.id) for record in ledger.shelved([Shelf.TRUSTED]))
        for finding in shapes.validate(rules.axioms + data, engine):
            yield explain(finding, terms.text_of(finding.focus), shapes)


def judge_alone(
    records: Iterable[Description], rules: Rulebook, engine: engines.Engine
) -> Iterator[Violation]:
    """The core shapes, which follow no link and so take records in batches of any size."""
    core = rules.core
    assert core
    records = iter(records)
    while batch := list(islice(records, _BATCH)):
        data = rules.added_axioms + "".join(map(_named_part, batch))
        for finding in core.validate(data, engine):
            yield explain(finding, terms.text_of(finding.focus), core)


def _named_part(record: Description) -> str:
    """A blank node is part of a record, not one itself, so the shape for every record must not see it."""
    if "_:" not in record.ntriples:
        return record.ntriples
    return terms.encode(triple for triple in record.triples if triple[0] == record.iri)


def explain(finding: engines.Finding, record: str, shapes: ShapeSet) -> Violation:
    named = not terms.is_blank(finding.shape)
    see_also = shapes.objects(finding.shape, RDFS + "seeAlso") if named else []
    path = finding.path or next(map(terms.text_of, see_also), None)
    rule = f"{local_name(finding.shape) if named else shapes.name}/{finding.constraint}"
    where = shorten(path) if path else "the record"
    return Violation(record, path, rule, finding.message or f"Make {where} meet sh:{finding.constraint}.")
