"""Step 2: who may do what. Authority belongs to the handle, never to a name in the request."""

from collections.abc import Iterator, Sequence

from camayoc._base.errors import ForbiddenError, Violation
from camayoc._model.authority import Rank, may_end
from camayoc._model.change import Change, Step, refuse_any
from camayoc._model.record import Draft, Record
from camayoc._model.standing import claimed_links
from camayoc._model.vocabulary import AMENDS, BOUND_TO, CAM, SUPERSEDES, TYPE, URN, shorten
from camayoc._store.checkout.overlay import is_filed
from camayoc._store.identity import Identity
from camayoc._store.ledger import Ledger
from camayoc._store.rulings import ruling
from camayoc._store.shacl.active_shapes import ActiveShapes
from camayoc._store.standing import Succession, rank_of

_RESERVED_IRIS = tuple(
    f"{URN}{kind}:" for kind in ("shapes", "challenge", "ground", "belief", "record", "tx", "purged")
)


def authorise(change: Change, identity: Identity, active: ActiveShapes) -> None:
    operation = change.operation
    if not operation.for_agents:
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


def contested(change: Change, steps: Sequence[Step], identity: Identity, ledger: Ledger) -> list[Record]:
    """The records that the change would end or supersede, and that its writer may not."""
    is_agent, endable = identity.agent is not None, change.endable
    written = {draft.iri for draft in change.drafts}
    found: dict[str, Record] = {}
    for step in steps:
        if step.draft.trusted and not is_agent and endable is None:
            continue
        if (
            is_agent
            and is_filed(step.draft.iri)
            and not step.live
            and (ruled := ruling(step.current, ledger))
        ):
            refuse_any([Violation(step.draft.iri, None, "ruling", f"{ruled} Ask the owner.")], ForbiddenError)
        if step.draft.trusted and is_agent:
            _refuse_dangling(step, written, ledger)
        found |= {r.id: r for r in _affected(step, ledger) if is_beyond(step.draft, r, identity, ledger)}
        if endable is not None:
            found |= {record.id: record for record in targets(step, ledger) if record.id not in endable}
    for record in filter(None, map(ledger.live, change.forget if is_agent or endable is not None else ())):
        if not may_forget(record, identity, ledger) or (endable is not None and record.id not in endable):
            found[record.id] = record
    return list(found.values())


def is_beyond(draft: Draft, target: Record, identity: Identity, ledger: Ledger) -> bool:
    """Whether this writer, with this draft, lacks the authority to end the target."""
    return not may_end(Rank(draft.trusted, owner=identity.agent is None), _guarded(target, ledger))


def overreaches(step: Step, identity: Identity, ledger: Ledger) -> bool:
    """Whether the step would end, supersede or bind a ground to a record that is beyond its writer."""
    claims = filter(None, map(ledger.live, step.draft.links(BOUND_TO)))
    return any(is_beyond(step.draft, r, identity, ledger) for r in (*_affected(step, ledger), *claims))


def may_forget(record: Record, identity: Identity, ledger: Ledger) -> bool:
    return identity.agent is None or may_end(Rank(trusted=True, owner=False), _guarded(record, ledger))


def targets(step: Step, ledger: Ledger) -> Iterator[Record]:
    """The live records that a step would end, or newly supersede or amend."""
    return filter(None, (step.live, *map(ledger.live, _new_links(step))))


def _affected(step: Step, ledger: Ledger) -> Iterator[Record]:
    """A link that was there before is judged again, since its target may have become the owner's.

    So is the rest of a ring that the step could break, which would make the ring's other links count, and
    the rest of a chain that the subject's tombstone holds together.
    """
    iri, linked = step.draft.iri, [*step.draft.links(SUPERSEDES), *step.draft.links(AMENDS)]
    if step.current and not step.current.purged and claimed_links(step.current):
        succession = Succession(ledger)
        linked += sorted(succession.cycle(iri) if step.live else succession.reached_from([iri]))
    return filter(None, (step.live, *(ledger.live(each) for each in linked if each != iri)))


def _new_links(step: Step) -> list[str]:
    before = set(claimed_links(step.live) if step.live else ())
    amended = set(step.live.links(AMENDS) if step.live and step.live.trusted else ())
    return [
        *(iri for iri in step.draft.links(SUPERSEDES) if iri not in before),
        *(iri for iri in step.draft.links(AMENDS) if iri not in amended),
    ]


def _refuse_dangling(step: Step, written: set[str], ledger: Ledger) -> None:
    """Such a link would lie in wait for whatever is written under that IRI."""
    for iri in _new_links(step):
        if iri not in written and not ledger.live(iri):
            link = SUPERSEDES if iri in step.draft.links(SUPERSEDES) else AMENDS
            advice = f"<{iri}> is not a live record, so it cannot be superseded or amended. Remove the link."
            refuse_any([Violation(step.draft.iri, link, "supersedes", advice)])


def _guarded(record: Record, ledger: Ledger) -> Rank:
    """A ground is the owner's word for its claim. It stays on this machine, so it holds back only writes."""
    rank = rank_of(record, ledger)
    bound = ledger.linking_to(record.iri, BOUND_TO)
    return rank._replace(owner=rank.owner or any(map(_is_owners_word, bound)))


def _is_owners_word(bound: Record) -> bool:
    """The result of a check is nobody's word, whoever ran it."""
    is_result = CAM + "Belief" in bound.classes and bound.provenance == "observed"
    return bound.writer.role == "owner" and not is_result
