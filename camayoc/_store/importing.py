"""What all importers share: sources are mirrored, but a ruling made in Camayoc stands."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypedDict

from camayoc._base.errors import RefusedError, Violation
from camayoc._model.change import Change, Operation, Receipt
from camayoc._model.record import Draft, Record
from camayoc._model.vocabulary import BOUND_TO, GROUND
from camayoc._store.gate.authority import may_forget, overreaches
from camayoc._store.gate.gate import is_unchanged, step_for
from camayoc._store.rulings import ruling
from camayoc._store.store import Store

_OWNERS = "It would change what the owner recorded, so it waits for the owner's own import."


class Remark(TypedDict):
    source: str
    reason: str


class Imported(TypedDict):
    tx: int | None
    recorded: int
    unchanged: int
    ended: int
    skipped: list[Remark]
    warnings: list[Remark]


class Mirror(NamedTuple):
    """The drafts that the sources give, each with where it was read, and the records whose source is gone.

    With `keeps_grounds`, a ground waits for its subject to come back, as it does on another branch.
    """

    drafts: Iterable[tuple[str, Draft]]
    gone: Iterable[Record] = ()
    keeps_grounds: bool = False


def import_all(
    store: Store,
    operation: Operation,
    mirror: Callable[[], Mirror],
    *,
    skipped: Iterable[Remark] = (),
    warnings: Iterable[Remark] = (),
) -> Imported:
    """Import in one transaction. A draft that the gate refuses is reported, and harms no other."""
    store.identity.require_owner(operation.name)
    left_out: list[Remark] = []

    def plan(refused: Mapping[str, str]) -> Change:
        drafts, gone, keeps_grounds = mirror()
        kept = []
        left_out.clear()
        for source, draft in drafts:
            if reason := refused.get(draft.iri) or ruling(store.ledger.current(draft.iri), store.ledger):
                left_out.append({"source": source, "reason": reason})
            else:
                kept.append(draft)
        forget = []
        for record in (record for record in gone if not ruling(record, store.ledger)):
            if may_forget(record, store.identity, store.ledger):
                forget.append(record.iri)
            else:
                left_out.append({"source": record.iri, "reason": _OWNERS})
        bound = (
            found
            for iri in (*forget, *(d.iri for d in kept))
            for found in store.ledger.linking_to(iri, BOUND_TO)
        )
        keep = {found.iri for found in bound if GROUND in found.classes} if keeps_grounds else ()
        return Change(operation, kept, forget, keep=keep)

    receipt = admit_the_rest(store, plan)
    if store.identity.marker and any(remark["reason"] == _OWNERS for remark in left_out):
        warnings = [*warnings, {"source": "this shell", "reason": store.identity.marker_advice}]
    return {
        "tx": receipt.tx,
        "recorded": receipt.tally("recorded"),
        "unchanged": receipt.tally("unchanged"),
        "ended": len(receipt.forgotten),
        "skipped": [*skipped, *left_out],
        "warnings": list(warnings),
    }


def admit_the_rest(store: Store, plan: Callable[[Mapping[str, str]], Change]) -> Receipt:
    """Admit what `plan` gives, planning again until the gate refuses none of its drafts.

    `plan` runs inside the write lock. It is given the reason for each IRI that it must leave out.
    """
    refused: dict[str, str] = {}
    offered: Sequence[Draft] = ()

    def change() -> Change:
        nonlocal offered
        planned = plan(refused)
        # The gate would hold the whole change for the sake of one of these.
        while beyond := _beyond_an_agent(planned.drafts, store):
            refused.update(dict.fromkeys(beyond, _OWNERS))
            planned = plan(refused)
        offered = planned.drafts
        return planned

    while True:
        try:
            return store.gate.admit(change)
        except RefusedError as error:
            if not (blamed := refusals(error.violations, offered)):
                raise
            refused |= blamed


def _beyond_an_agent(drafts: Iterable[Draft], store: Store) -> list[str]:
    if store.identity.agent is None:
        return []
    steps = (step_for(draft, store.ledger) for draft in drafts)
    return [
        s.draft.iri for s in steps if not is_unchanged(s) and overreaches(s, store.identity, store.ledger)
    ]


def refusals(violations: Iterable[Violation], drafts: Iterable[Draft]) -> dict[str, str]:
    """Why each draft that a violation names is set aside, by IRI. Its last violation speaks for it."""
    messages = {violation.record: violation.message for violation in violations}
    return {draft.iri: f"Refused: {messages[draft.iri]}" for draft in drafts if draft.iri in messages}
