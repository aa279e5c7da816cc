"""Admitting events. Unlike a file that is mirrored, an event never changes: the first delivery stands."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from camayoc._base.errors import CamayocError
from camayoc._formats.cdevents.events import read_event
from camayoc._formats.cdevents.files import Entry
from camayoc._knowledge.deployments.records import draft_of
from camayoc._model.change import Change, Receipt
from camayoc._model.description import Description
from camayoc._model.draft import Draft
from camayoc._model.terms import Triple
from camayoc._model.vocabulary import EVIDENCE
from camayoc._store.importing import Imported, Remark, admit_the_rest, ruling
from camayoc._store.ledger import Ledger
from camayoc._store.store import Store

_CONFLICT = "An event with this source and id is already recorded, with other content. Give each its own id."


class _Delivery(NamedTuple):
    """An entry's draft, or why it has none."""

    source: str
    draft: Draft | str


class _Plan(NamedTuple):
    drafts: dict[str, Draft]
    skipped: list[Remark]


def record(
    store: Store,
    operation: str,
    entries: Iterable[Entry],
    scope: str | None = None,
    consent: str | None = None,
) -> Imported:
    """Record the events in one transaction, and report each one that is left out."""
    deliveries = [_Delivery(entry.file + entry.place, _draft(entry, scope, consent)) for entry in entries]
    receipt, skipped = _admit(store, operation, deliveries)
    recorded = receipt.tally("recorded")
    return {
        "tx": receipt.tx,
        "recorded": recorded,
        "unchanged": len(deliveries) - len(skipped) - recorded,
        "ended": 0,
        "skipped": skipped,
        "warnings": [],
    }


def _draft(entry: Entry, scope: str | None, consent: str | None) -> Draft | str:
    if isinstance(entry.value, CamayocError):
        return entry.value.message
    try:
        return draft_of(read_event(entry.value), entry.file, scope=scope, consent=consent)
    except CamayocError as error:
        return error.message


def _admit(store: Store, operation: str, deliveries: list[_Delivery]) -> tuple[Receipt, list[Remark]]:
    plan = _Plan({}, [])

    def change(refused: Mapping[str, str]) -> Change:
        nonlocal plan
        plan = _plan(deliveries, refused, store.ledger)
        return Change(operation, list(plan.drafts.values()))

    receipt = admit_the_rest(store, change)
    return receipt, plan.skipped


def _plan(deliveries: list[_Delivery], refused: Mapping[str, str], ledger: Ledger) -> _Plan:
    plan = _Plan({}, [])
    for source, draft in deliveries:
        if isinstance(draft, Draft):
            draft = refused.get(draft.iri) or _against(draft, plan.drafts.get(draft.iri), ledger)
        if isinstance(draft, Draft):
            plan.drafts[draft.iri] = draft
        else:
            plan.skipped.append({"source": source, "reason": draft})
    return plan


def _against(draft: Draft, planned: Draft | None, ledger: Ledger) -> Draft | str:
    """The draft to admit, given what came before it under the same name; or why there is none."""
    current = ledger.current(draft.iri)
    if current and (current.purged or current.is_tombstone):
        if reason := ruling(current, ledger):
            return reason
        current = None
    first = planned or current
    if first is None:
        return draft
    if _said(first) != _said(draft):
        return _CONFLICT
    return Draft(draft.iri, first.triples, scope=draft.scope, consent=draft.consent)


def _said(description: Description) -> set[Triple]:
    """An event is the same whichever file or request brought it."""
    return {triple for triple in description.triples if triple[1] != EVIDENCE}
