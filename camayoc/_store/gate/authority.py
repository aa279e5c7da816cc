"""Step 2: who may do what. Authority belongs to the handle, never to a name in the request."""

from collections.abc import Iterator, Sequence

from camayoc._base.errors import ForbiddenError, Violation
from camayoc._model.change import Change, Step, refuse_any
from camayoc._model.record import Draft, Record
from camayoc._model.vocabulary import BOUND_TO, CAM, SUPERSEDES, TYPE, URN, shorten
from camayoc._store.identity import Identity
from camayoc._store.ledger import Ledger
from camayoc._store.shacl.active_shapes import ActiveShapes

_RESERVED_IRIS = tuple(
    f"{URN}{kind}:" for kind in ("shapes", "challenge", "ground", "belief", "record", "tx")
)


def authorise(change: Change, identity: Identity, active: ActiveShapes) -> None:
    operation = change.operation
    if not operation.for_agents or change.forget or change.purge:
        identity.require_owner(operation.name)
    allowed = {CAM + name for name in operation.makes}
    unlicensed = (draft for draft in change.drafts if allowed.isdisjoint(draft.classes))
    refuse_any([found for draft in unlicensed for found in _forgeries(draft, active)], ForbiddenError)


def _forgeries(draft: Draft, active: ActiveShapes) -> Iterator[Violation]:
    if draft.iri.startswith(_RESERVED_IRIS):
        yield Violation(
            draft.iri, None, "reserved", "This IRI is reserved for Camayoc's own records. Use another."
        )
    for _, predicate, value in draft.triples:
        term = value if predicate == TYPE else predicate
        if isinstance(term, str) and term in active.reserved:
            advice = f"{shorten(term)} is reserved: only its own command makes it. Remove it."
            yield Violation(draft.iri, predicate, "reserved", advice)


def is_import(operation: str) -> bool:
    """Whether the operation mirrors what was decided elsewhere, and so is no ruling made here."""
    return operation.startswith("import") or operation in ("pack import", "sync")


def contested(change: Change, steps: Sequence[Step], identity: Identity, ledger: Ledger) -> list[Record]:
    """The records that the change would end or overrule, and that its writer may not."""
    is_agent, endable = identity.agent is not None, change.endable
    found, written = {}, {draft.iri for draft in change.drafts}
    for step in steps:
        if step.draft.trusted and not is_agent and endable is None:
            continue
        if step.draft.trusted and is_agent:
            _refuse_dangling(step, written, ledger)
        for target in targets(step, ledger):
            if is_beyond(step.draft, target, identity, ledger) or (
                endable is not None and target.id not in endable
            ):
                found[target.id] = target
    if endable is not None:
        found |= {
            record.id: record
            for record in map(ledger.live, change.forget)
            if record and record.id not in endable
        }
    return list(found.values())


def is_beyond(draft: Draft, target: Record, identity: Identity, ledger: Ledger) -> bool:
    """Whether this writer, with this draft, lacks the authority to end the target."""
    return (target.trusted and not draft.trusted) or (
        identity.agent is not None and _is_the_owners(target, ledger)
    )


def targets(step: Step, ledger: Ledger) -> Iterator[Record]:
    """The live records that a step would end, or newly overrule."""
    return filter(None, (step.live, *map(ledger.live, _new_links(step))))


def _new_links(step: Step) -> list[str]:
    standing = set(step.live.overrules if step.live else ())
    return [iri for iri in step.draft.links(SUPERSEDES) if iri not in standing]


def _refuse_dangling(step: Step, written: set[str], ledger: Ledger) -> None:
    """Such a link would lie in wait for whatever the owner writes under that IRI."""
    for iri in _new_links(step):
        if iri not in written and not ledger.live(iri):
            advice = f"<{iri}> is not a live record, so it cannot be superseded. Remove the link."
            refuse_any([Violation(step.draft.iri, SUPERSEDES, "supersedes", advice)])


def _is_the_owners(record: Record, ledger: Ledger) -> bool:
    """The owner wrote it, or bound a ground to it."""
    written = [record, *ledger.linking_to(record.iri, BOUND_TO)]
    return any(each.writer.role == "owner" for each in written)
