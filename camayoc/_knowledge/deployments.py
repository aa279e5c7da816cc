"""`memory.deployments`: CDEvents as records."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TypedDict
from urllib.parse import quote, unquote

import camayoc
from camayoc._base.errors import CamayocError
from camayoc._base.files import StrPath
from camayoc._base.times import EARLIEST, instant
from camayoc._formats.cdevents.events import Entry, Event, entries_at, entries_in, read_event
from camayoc._model.change import Change, Operation, Receipt
from camayoc._model.record import Description, Draft, Record, Tag, Values, literal
from camayoc._model.terms import Literal, Triple
from camayoc._model.vocabulary import CAM, EVIDENCE, LABEL, URN, nfc
from camayoc._store.importing import Imported, Remark, admit_the_rest
from camayoc._store.ledger import Ledger
from camayoc._store.rulings import ruling
from camayoc._store.store import Store

if TYPE_CHECKING:
    pass

_IMPORT_CDEVENTS = Operation("import cdevents")

_RECEIVE = Operation("receive", for_agents=True)

_CLASS = CAM + "DeploymentEvent"
_SERVICES = URN + "service:"


class Deployment(TypedDict):
    iri: str
    service: str
    environment: str
    outcome: str
    occurred_at: str
    artifact: str | None
    attempted_artifact: str | None


def draft_of(event: Event, evidence: str, *, scope: str | None, consent: str | None) -> Draft:
    report, service = event.report, nfc(event.report.service)
    digest = hashlib.sha256(f"{event.source}\0{event.id}".encode()).hexdigest()
    properties: dict[str, Values] = {
        CAM + "deployedService": _SERVICES + quote(service, safe=""),
        # The name as text, for searches and queries: the service needs no record of its own.
        CAM + "about": Literal(service),
        CAM + "environment": Literal(nfc(report.environment)),
        CAM + "deploymentOutcome": Literal(report.outcome),
        CAM + "occurredAt": Literal(event.time),
        CAM + "cdeventsType": Literal(event.type),
        CAM + "cloudEventSource": Literal(event.source),
        CAM + "cloudEventId": Literal(event.id),
        CAM + "artifactId": literal(report.artifact),
        CAM + "attemptedArtifactId": literal(report.attempted_artifact),
    }
    iri, tag = f"{URN}deployment-event-{digest[:16]}", Tag("observed", evidence=evidence)
    return Draft.of(iri, _CLASS, tag, properties, scope=scope, consent=consent)


def deployments(store: Store) -> list[Deployment]:
    """Newest first."""
    ledger = store.ledger
    name = cache(lambda iri: _service_name(iri, ledger.live(iri)))
    with ledger.reading():
        records = (record for record in store.instances(_CLASS) if record.trusted)
        found = [_listed(record, name(record.text(CAM + "deployedService"))) for record in records]
    return sorted(found, key=lambda d: (instant(d["occurred_at"]) or EARLIEST, d["iri"]), reverse=True)


def _service_name(iri: str, record: Record | None) -> str:
    if record and record.trusted and (names := record.texts(LABEL) + record.texts(CAM + "identifier")):
        return min(names)
    return unquote(iri.removeprefix(_SERVICES)) if iri.startswith(_SERVICES) else iri


def _listed(record: Record, service: str) -> Deployment:
    return {
        "iri": record.iri,
        "service": service,
        "environment": record.text(CAM + "environment") or "",
        "outcome": record.text(CAM + "deploymentOutcome") or "",
        "occurred_at": record.text(CAM + "occurredAt") or "",
        "artifact": record.text(CAM + "artifactId"),
        "attempted_artifact": record.text(CAM + "attemptedArtifactId"),
    }


# Admitting events. Unlike a file that is mirrored, an event never changes: the first delivery stands.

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
    operation: Operation,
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


def _admit(store: Store, operation: Operation, deliveries: list[_Delivery]) -> tuple[Receipt, list[Remark]]:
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


class Deployments:
    """What was deployed where, from CDEvents. `Memory` lists the errors common to all calls."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def list(self, *, service: str | None = None, environment: str | None = None) -> list[Deployment]:
        """Return the recorded events, newest first."""
        return [
            each
            for each in deployments(self._store)
            if service in (None, each["service"]) and environment in (None, each["environment"])
        ]

    def import_cdevents(
        self, path: StrPath, *, scope: str | None = None, consent: str | None = None
    ) -> Imported:
        """Record the events in a file (one, an array, or one on each line) or in a spool folder.

        Returns the counts, and what was `skipped`. Owner only. Raises `NotFoundError` if the path does not
        exist.
        """
        self._store.identity.require_owner("import cdevents")
        imported = record(
            self._store, _IMPORT_CDEVENTS, entries_at(path, self._store.project), scope, consent
        )
        if not (imported["recorded"] or imported["unchanged"] or imported["skipped"]):
            imported["warnings"].append({"source": str(path), "reason": "It holds no events."})
        return imported

    def terraform(self, *arguments: str, echo: Callable[[str], None] = print) -> "camayoc.types.Applied":
        """Run Terraform as `camayoc terraform` does. Its event goes to the spool, and not into the store.

        Returns Terraform's exit `status` and the event's `file`. Raises `UsageError` without arguments.
        """
        from camayoc._knowledge.terraform import run

        return run(arguments, echo)

    def receive(self, events: object) -> Imported:
        """Record one event or a list of them, as parsed JSON. Agents may: it never replaces a record.

        What is not recorded, such as a known source and id with other content, is in `skipped`. Returns the
        counts.
        """
        return record(self._store, _RECEIVE, entries_in(events, "received event"))
