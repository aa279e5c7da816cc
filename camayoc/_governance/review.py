"""Leads and challenges: seeing them, and ruling on them."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Literal, TypedDict, cast

from camayoc._base.errors import UsageError, Violation, check_limit
from camayoc._governance.corrections import Ended, ended
from camayoc._model.change import Change, Consent, Operation, Provenance, Write, provenance_of, refuse_any
from camayoc._model.record import CONSENTS, Description, Draft, Record, Tag
from camayoc._model.vocabulary import (
    BOUND_TO,
    CAM,
    CHALLENGE,
    DECLARED_BY,
    GROUND,
    PROV,
    PROVENANCE,
    TYPE,
    record_iri,
)
from camayoc._store.attribution import Writer, writer_of
from camayoc._store.gate.challenge import Proposal
from camayoc._store.ledger import Ledger, Shelf
from camayoc._store.store import Store

_PROMOTE = Operation("promote")
_REJECT = Operation("reject")

_WIDENED = "<{}> is now {}, and so are its later versions unless you give --consent."
_ONLY_OBSERVED = (CAM + "Observation", CAM + "DeploymentEvent")


class Summary(TypedDict):
    iri: str
    kind: str
    text: str
    provenance: Provenance | None


class Said(TypedDict):
    """One side of a challenge from `sync`. `by` is the person whose key signed it."""

    by: str
    writer: Writer | None
    text: str
    live: bool


class Pending(TypedDict):
    """A lead `resembles` at most one trusted record. A challenge `proposes` records and `contests` others.

    A challenge is `stale`, and can only be rejected, once what it contests has changed. It is `disputed` if
    teammates of equal standing disagree, and `said` then tells who said what. `widens` names the consent that
    promoting would give a subject that now has less.
    """

    iri: str
    id: str
    kind: Literal["lead", "challenge"]
    text: str
    writer: str
    time: str
    resembles: Summary | None
    proposes: list[Summary]
    contests: list[Summary]
    stale: bool
    disputed: bool
    said: list[Said]
    widens: Consent | None


class Promoted(Write):
    """The first record that was written, and all of them."""

    promoted: list[Write]


def review(store: Store, limit: int | None) -> list[Pending]:
    store.identity.require_owner("review")
    check_limit(limit)
    waiting = sorted(
        store.ledger.shelved([Shelf.QUARANTINE]), key=lambda record: CHALLENGE not in record.classes
    )
    shown, view = waiting[:limit], store.view
    leads = [record for record in shown if CHALLENGE not in record.classes]
    nearest = store.search.nearest_trusted(leads) if leads else {}
    return [_pending(record, nearest.get(record.id), view) for record in shown]


def promote(store: Store, refs: Sequence[str], reason: str) -> Promoted:
    store.identity.require_owner("promote")
    ledger, promoter, warnings = store.view, store.identity.actor.name, list[str]()

    def plan() -> Change:
        drafts, carried_out = [], []
        for record in _waiting(store, refs, reason):
            if CHALLENGE in record.classes:
                proposal = Proposal.held_by(record)
                refuse_any(list(_changed_since(proposal, ledger)))
                drafts += [_vouched(_as_private(each, ledger), record, promoter) for each in proposal.drafts]
                carried_out += [record.iri, *proposal.forget]
            else:
                drafts.append(_vouched(record.as_draft(), record, promoter))
        warnings[:] = [_WIDENED.format(d.iri, d.consent) for d in drafts if _widens(d, ledger)]
        # The owner chose where to check a claim, and that outlasts a new value.
        bound = (found for draft in drafts for found in ledger.linking_to(draft.iri, BOUND_TO))
        return Change(_PROMOTE, drafts, carried_out, reason, [b.iri for b in bound if GROUND in b.classes])

    receipt = store.gate.admit(plan)
    writes = receipt.writes or [ended(receipt, ledger)]
    if warnings:
        writes[0]["warnings"] = warnings
    return {**writes[0], "promoted": writes}


def promote_as_adrs(store: Store, refs: Sequence[str], reason: str) -> Promoted:
    from camayoc._knowledge.decisions.filing import filing

    with filing(store) as files:
        records = _named(store, refs, reason)
        subjects = [record.iri for record in records if record.trusted]
        if waiting := [record.id for record in records if not record.trusted]:
            subjects += [write["iri"] for write in promote(store, waiting, reason)["promoted"]]
        writes = [files.promote(store.resolve_live(f"<{iri}>"), reason) for iri in subjects]
    return {**writes[0], "promoted": writes}


def reject(store: Store, refs: Sequence[str], reason: str) -> Ended:
    store.identity.require_owner("reject")

    def plan() -> Change:
        return Change(_REJECT, forget=[record.iri for record in _waiting(store, refs, reason)], reason=reason)

    return ended(store.gate.admit(plan), store.ledger)


def _named(store: Store, refs: Sequence[str], reason: str) -> list[Record]:
    if not refs or not reason.strip():
        raise UsageError("Name at least one lead or challenge, and give a reason that is not blank.")
    return [*{record.id: record for record in map(store.resolve_live, refs)}.values()]


def _waiting(store: Store, refs: Sequence[str], reason: str) -> list[Record]:
    records = _named(store, refs, reason)
    advice = "This is trusted already, so it awaits no review. `camayoc review` lists what does."
    refuse_any(
        [Violation(record.iri, PROVENANCE, "not-a-lead", advice) for record in records if record.trusted]
    )
    return records


def _vouched(draft: Draft, original: Record, promoter: str) -> Draft:
    """A copy that the promoter declares. Some classes can only ever be observed, and those stay so."""
    if draft.signed and draft.trusted:
        # A copy would travel back to its signer as a rival of the original.
        return draft
    iri = draft.iri
    triples = [*draft.triples, (iri, PROV + "wasDerivedFrom", record_iri(original.id))]
    if not set(draft.classes).isdisjoint(_ONLY_OBSERVED):
        return draft.with_triples(triples)
    untagged = [triple for triple in triples if triple[:2] not in ((iri, PROVENANCE), (iri, DECLARED_BY))]
    return draft.with_triples([*untagged, *Tag("declared", by=promoter).triples(iri)])


def _as_private(draft: Draft, ledger: Ledger) -> Draft:
    """Taking a teammate's value is no consent to share the later ones, so a private subject stays private."""
    live = ledger.live(draft.iri)
    if not (draft.signed and live and live.members["consent"] == "private"):
        return draft
    copy = draft.with_triples(draft.triples)
    copy.consent = "private"
    return copy


def _widens(draft: Draft, ledger: Ledger) -> bool:
    live = ledger.live(draft.iri)
    return live is not None and CONSENTS.index(draft.consent) > CONSENTS.index(live.members["consent"])


def _changed_since(proposal: Proposal, ledger: Ledger) -> Iterator[Violation]:
    for iri, record_id in proposal.basis.items():
        now, then = ledger.live(iri), ledger.record(record_id) if record_id else None
        # A change that was undone is no change.
        if _first_id(now, ledger) != (_first_id(then, ledger) or record_id):
            then_do = "Run `camayoc sync`" if proposal.shared else "Reject that"
            advice = f"It has changed since the challenge was made. {then_do}, and decide afresh."
            yield Violation(iri, None, "changed-since", advice)


def _first_id(record: Record | None, ledger: Ledger) -> str | None:
    return ledger.original(record).id if record and not record.purged else None


def _pending(record: Record, resembles: Record | None, ledger: Ledger) -> Pending:
    proposal = Proposal.held_by(record) if CHALLENGE in record.classes else None
    targets = filter(None, map(ledger.live, record.links(CAM + "contests")))
    drafts = [_as_private(draft, ledger) for draft in proposal.drafts] if proposal else []
    signed = proposal.drafts[0].signed if proposal and proposal.drafts else None
    asker = proposal.shared.by if proposal and proposal.shared else None
    proposes = [_summary(draft) for draft in proposal.drafts] if proposal else []
    return {
        "iri": record.iri,
        "id": record.id,
        "kind": "challenge" if proposal else "lead",
        "text": proposes[0]["text"] if proposes else "Forget what it contests." if proposal else record.claim,
        "writer": asker if asker and not signed else (signed or record).writer.name,
        "time": record.time,
        "resembles": _summary(resembles) if resembles else None,
        "proposes": proposes,
        "contests": [_summary(target) for target in targets],
        "stale": bool(proposal and any(_changed_since(proposal, ledger))),
        "disputed": bool(proposal and proposal.shared and proposal.shared.disputed),
        "said": [*_said(proposal, ledger)] if proposal else [],
        "widens": next((cast("Consent", draft.consent) for draft in drafts if _widens(draft, ledger)), None),
    }


def _said(proposal: Proposal, ledger: Ledger) -> Iterator[Said]:
    if (shared := proposal.shared) is None or shared.by is None:
        return
    claim = proposal.drafts[0].signed if proposal.drafts else None
    yield {
        "by": shared.by,
        "writer": writer_of(claim) if claim else None,
        "text": claim.claim if claim else "Forget it.",
        "live": False,
    }
    for by, record in zip(shared.against_by, map(ledger.record, shared.against), strict=False):
        if record and not record.purged:
            yield {"by": by, "writer": writer_of(record), "text": record.claim, "live": True}


def _summary(record: Description) -> Summary:
    kind = record.class_name.lower()
    return {"iri": record.iri, "kind": kind, "text": record.claim, "provenance": provenance_of(record)}


# A glance at what awaits review. Agents may have it: they can read every lead, and they make challenges.


class Awaiting(TypedDict):
    iri: str
    id: str
    kind: Literal["lead", "challenge"]
    text: str
    writer: str


def awaiting(store: Store, limit: int) -> list[Awaiting]:
    ledger = store.ledger
    leads = (record for record in ledger.shelved([Shelf.QUARANTINE]) if CHALLENGE not in record.classes)
    return [
        {
            "iri": r.iri,
            "id": r.id,
            "kind": "challenge" if CHALLENGE in r.classes else "lead",
            "text": r.claim,
            "writer": r.writer.name,
        }
        for r in islice(chain(ledger.linking_to(CHALLENGE, TYPE), leads), limit)
    ]
