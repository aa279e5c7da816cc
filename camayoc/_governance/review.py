"""Leads and challenges: seeing them, and ruling on them."""

import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, TypedDict, cast

from camayoc._base.errors import NotFoundError, UsageError, Violation, check_limit
from camayoc._governance.corrections import Ended, ended
from camayoc._governance.differences import Difference, details, differences
from camayoc._model.change import (
    Change,
    Consent,
    Operation,
    Provenance,
    Write,
    WriterRole,
    provenance_of,
    refuse_any,
)
from camayoc._model.record import CONSENTS, SHORT_ID, Description, Draft, Record, Tag
from camayoc._model.vocabulary import (
    BOUND_TO,
    CAM,
    CHALLENGE,
    DECLARED_BY,
    GROUND,
    PROV,
    PROVENANCE,
    SUPERSEDES,
    TYPE,
    nfc,
    record_iri,
)
from camayoc._store.attribution import Writer, writer_of
from camayoc._store.gate.challenge import Proposal
from camayoc._store.ledger import Ledger, Shelf
from camayoc._store.rulings import outcome
from camayoc._store.standing import Succession
from camayoc._store.store import Store

_PROMOTE = Operation("promote")
_REJECT = Operation("reject")

_WIDENED = "<{}> is now {}, and so are its later versions unless you give --consent."
_QUOTED = 80
_ONLY_OBSERVED = (CAM + "Observation", CAM + "DeploymentEvent")


class Summary(TypedDict):
    iri: str
    kind: str
    text: str
    provenance: Provenance | None


class Said(TypedDict):
    """One side of a challenge from `sync`. `by` is the person whose key signed it.

    It is `live` if this store now answers with it.
    """

    by: str
    writer: Writer | None
    text: str
    live: bool


class Effect(TypedDict):
    """What promoting would do to one subject. One that it `adds` has its details as `differences`.

    It `replaces` one by superseding it in the same words.
    """

    action: Literal["adds", "changes", "replaces", "forgets"]
    iri: str
    text: str
    differences: list[Difference]


class Pending(TypedDict):
    """A lead `resembles` at most one trusted record. A challenge `proposes` records and `contests` others.

    A challenge is `stale`, and can only be rejected, once what it contests has changed. It is `disputed` if
    teammates of equal standing disagree, and `said` then tells who said what. `widens` names the consent that
    promoting would give a subject that now has less. `effects` has all that promoting would change.
    """

    iri: str
    id: str
    kind: Literal["lead", "challenge"]
    text: str
    writer: str
    role: WriterRole | None
    time: str
    resembles: Summary | None
    proposes: list[Summary]
    contests: list[Summary]
    stale: bool
    disputed: bool
    said: list[Said]
    widens: Consent | None
    effects: list[Effect]


class Promoted(Write):
    """The first record that was written, and all of them."""

    promoted: list[Write]


def review(
    store: Store, limit: int | None, *, text: str | None, kind: str | None, writer: str | None
) -> list[Pending]:
    store.identity.require_owner("review")
    check_limit(limit)
    if kind not in (None, "lead", "challenge"):
        raise UsageError(f"{kind!r} is not a kind that awaits review. Use lead or challenge.")
    view, words = store.view, _folded(text or "").split()
    wanted = (
        record
        for record in _queue(store.ledger, kind)
        if (not writer or _folded(_proposer(record)[0]) == _folded(writer))
        and (not words or _holds(record, words, view))
    )
    with store.ledger.reading():
        shown = [*islice(wanted, limit and min(limit, sys.maxsize))]
    leads = [record for record in shown if CHALLENGE not in record.classes]
    nearest = store.search.nearest_trusted(leads) if leads else {}
    return [_pending(record, nearest.get(record.id), view, store.identity.actor.name) for record in shown]


def _queue(ledger: Ledger, kind: str | None) -> Iterator[Record]:
    """The challenges and then the leads, oldest first, read only as far as they are wanted."""
    if kind != "lead":
        challenges = ledger.linking_to(CHALLENGE, TYPE)
        yield from (each for each in challenges if CHALLENGE in each.classes and not each.trusted)
    if kind != "challenge":
        yield from (each for each in ledger.shelved([Shelf.QUARANTINE]) if CHALLENGE not in each.classes)


def _folded(text: str) -> str:
    return nfc(text).casefold().strip()


def _holds(record: Record, words: list[str], ledger: Ledger) -> bool:
    """Whether every word is in what it says or proposes, or in the claim of what it contests."""
    said: Sequence[Description] = Proposal.held_by(record).drafts if CHALLENGE in record.classes else [record]
    values = (o for each in said for _, p, o in each.triples if p != PROVENANCE)
    texts = (value.text for value in values if not isinstance(value, str))
    whole = _folded("\n".join([*texts, *(each.claim for each in _contested(record, ledger))]))
    return all(word in whole for word in words)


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
    return [*{record.id: record for record in (_unchanged(store, ref) for ref in refs)}.values()]


def _unchanged(store: Store, ref: str) -> Record:
    """A ruling is on what its maker saw, so one on a version that has ended says what happened instead."""
    ledger, seen = store.view, store.forwarded(store.resolve(ref))
    if seen.purged or (seen.ended is None and not seen.is_tombstone):
        return store.resolve_live(ref)
    now = ledger.current(seen.iri)
    if not (now and not now.purged and (last := ledger.heading(now.added))):
        return store.resolve_live(ref)
    name, who = repr(ref) if seen.is_tombstone else _quoted(seen), last.actor.name
    if now.is_tombstone or now.trusted:
        ruled = outcome(now if now.is_tombstone else seen, ledger)
        happened = (
            f"was {ruled or ('forgotten' if now.is_tombstone else 'replaced')} by {who} in tx:{now.added}"
        )
        advice = "It awaits no ruling, so leave it out."
    else:
        says = f", and it now says {_quoted(now)}" * (now.claim != seen.claim)
        happened = f"has changed since you saw it: {who} wrote it again{says}"
        advice = f"Review it again, and rule on the new version, {now.id[:SHORT_ID]}."
    raise NotFoundError(f"{name} {happened}. Nothing was ruled on. {advice}")


def _quoted(record: Record) -> str:
    claim = record.claim
    return f"“{claim[:_QUOTED]}{'…' * (len(claim) > _QUOTED)}”"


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
            then_do = "Run `camayoc sync`" if proposal.shared else "Reject the challenge"
            name = _quoted(then) if then and not then.purged else "It"
            advice = f"{name} has changed since the challenge was made. {then_do}, and decide afresh."
            yield Violation(iri, None, "changed-since", advice)


def _first_id(record: Record | None, ledger: Ledger) -> str | None:
    return ledger.original(record).id if record and not record.purged else None


def _pending(record: Record, resembles: Record | None, ledger: Ledger, promoter: str) -> Pending:
    proposal = Proposal.held_by(record) if CHALLENGE in record.classes else None
    drafts = [_as_private(draft, ledger) for draft in proposal.drafts] if proposal else []
    writer, role = _proposer(record)
    proposes = [_summary(draft) for draft in proposal.drafts] if proposal else []
    return {
        "iri": record.iri,
        "id": record.id,
        "kind": "challenge" if proposal else "lead",
        "text": proposes[0]["text"] if proposes else "Forget what it contests." if proposal else record.claim,
        "writer": writer,
        "role": role,
        "time": record.time,
        "resembles": _summary(resembles) if resembles else None,
        "proposes": proposes,
        "contests": [_summary(target) for target in _contested(record, ledger)],
        "stale": bool(proposal and any(_changed_since(proposal, ledger))),
        "disputed": bool(proposal and proposal.shared and proposal.shared.disputed),
        "said": [*_said(proposal, ledger)] if proposal else [],
        "widens": next((cast("Consent", draft.consent) for draft in drafts if _widens(draft, ledger)), None),
        "effects": [*_effects(record, proposal, ledger, promoter)],
    }


def _contested(record: Record, ledger: Ledger) -> Iterator[Record]:
    return filter(None, map(ledger.live, record.links(CAM + "contests")))


def _proposer(record: Record) -> tuple[str, WriterRole | None]:
    """A teammate's request to forget is signed by a person, and names no role."""
    if CHALLENGE in record.classes:
        proposal = Proposal.held_by(record)
        if proposal.drafts and proposal.drafts[0].signed:
            record = proposal.drafts[0].signed
        elif proposal.shared and proposal.shared.by:
            return proposal.shared.by, None
    return record.writer.name, cast("WriterRole", record.writer.role)


def _effects(record: Record, proposal: Proposal | None, ledger: Ledger, promoter: str) -> Iterator[Effect]:
    """From the very drafts that `promote` would write."""
    for held in proposal.drafts if proposal else [record.as_draft()]:
        draft = _vouched(_as_private(held, ledger), record, promoter)
        if proposal and (live := ledger.live(draft.iri)):
            changed = differences(live.as_draft(), draft, ledger)
            yield {"action": "changes", "iri": live.iri, "text": live.headline, "differences": changed}
        elif proposal and (twin := _twin(draft, ledger)):
            changed = differences(twin.as_draft(), draft, ledger)
            yield {"action": "replaces", "iri": twin.iri, "text": twin.headline, "differences": changed}
        else:
            yield {
                "action": "adds",
                "iri": draft.iri,
                "text": draft.claim,
                "differences": details(draft, ledger),
            }
    for live in filter(None, map(ledger.live, proposal.forget if proposal else ())):
        yield {"action": "forgets", "iri": live.iri, "text": live.claim, "differences": []}


def _twin(draft: Draft, ledger: Ledger) -> Record | None:
    superseded = filter(None, map(ledger.live, draft.links(SUPERSEDES)))
    return next((each for each in superseded if _folded(each.claim) == _folded(draft.claim)), None)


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
            yield {
                "by": by,
                "writer": writer_of(record),
                "text": record.claim,
                "live": _holds_now(record, ledger),
            }


def _holds_now(record: Record, ledger: Ledger) -> bool:
    """A ruling or a successor may have displaced it since the challenge was raised."""
    live = ledger.live(record.iri)
    if live is None or _first_id(live, ledger) != _first_id(record, ledger):
        return False
    return not Succession(ledger).is_superseded(live.iri)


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
    return [
        {
            "iri": r.iri,
            "id": r.id,
            "kind": "challenge" if CHALLENGE in r.classes else "lead",
            "text": r.claim,
            "writer": r.writer.name,
        }
        for r in islice(_queue(store.ledger, None), limit)
    ]
