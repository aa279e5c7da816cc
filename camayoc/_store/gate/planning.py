"""Turning a change into steps: what each draft would end, what is unchanged, and what ends with it."""

from collections.abc import Iterator, Sequence

from camayoc._base.errors import NotFoundError
from camayoc._model import canonical
from camayoc._model.change import Change, Step
from camayoc._model.draft import NO_VALUE, Draft, Tag
from camayoc._model.record import Record
from camayoc._model.vocabulary import BOUND_TO, CAM, NOTE, TOMBSTONE, nfc
from camayoc._store.identity import Identity
from camayoc._store.ledger import Ledger

_CLAIMS = (CAM + "value", CAM + "chose")


def step_for(draft: Draft, ledger: Ledger) -> Step:
    """The draft with its envelope completed, from the live record or else by default."""
    step = Step(draft, ledger.current(draft.iri))
    inherited = step.live.members if step.live else {}
    is_note = NOTE in draft.classes
    completed = draft.with_members(
        scope=inherited.get("scope") if draft.scope is None else draft.scope or None,
        consent=draft.consent or inherited.get("consent") or ("private" if is_note else "shareable"),
        kind=draft.kind or (is_note and inherited.get("kind")) or draft.class_name.lower(),
        subject=inherited.get("subject") if draft.subject is None else draft.subject or None,
    )
    return Step(completed, step.current)


def is_unchanged(step: Step) -> bool:
    return step.live is not None and _essence(step.draft) == _essence(step.live.as_draft())


def endings(change: Change, steps: Sequence[Step], identity: Identity, ledger: Ledger) -> list[Step]:
    """Tombstones for what is forgotten, and for what is bound to a claim that ends."""
    forgotten = [_live(iri, ledger) for iri in change.forget]
    claims = [*forgotten, *(step.live for step in steps if step.live and _claim_changes(step))]
    if not claims:
        return []
    spared = {*change.keep, *change.forget, *(draft.iri for draft in change.drafts)}
    bound = [record for record in _bound_to(claims, ledger) if record.iri not in spared]
    tag = Tag("declared", by=identity.actor.name)
    return [
        Step(Draft.of(record.iri, TOMBSTONE, tag, {}, consent="private", kind="tombstone"), record)
        for record in (*forgotten, *bound)
    ]


def _essence(draft: Draft) -> tuple[object, ...]:
    """What makes two records the same. Text is compared in NFC, and stored as first written."""
    value = None if draft.value is NO_VALUE else nfc(canonical.of_any(draft.value))
    members = (draft.scope or None, draft.consent, draft.kind, draft.subject or None)
    return set(nfc(draft.ntriples).split("\n")), members, value


def _live(iri: str, ledger: Ledger) -> Record:
    if record := ledger.live(iri):
        return record
    raise NotFoundError(f"<{iri}> has no live record.")


def _claim_changes(step: Step) -> bool:
    assert step.live
    return any(set(map(nfc, step.draft.texts(p))) != set(map(nfc, step.live.texts(p))) for p in _CLAIMS)


def _bound_to(claims: Sequence[Record], ledger: Ledger) -> Iterator[Record]:
    for claim in claims:
        yield from ledger.linking_to(claim.iri, BOUND_TO)
