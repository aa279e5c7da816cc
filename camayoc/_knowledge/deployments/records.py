"""An event as a record, and the records as a list."""

import hashlib
from functools import cache
from typing import TypedDict
from urllib.parse import quote, unquote

from camayoc._formats.cdevents.events import Event
from camayoc._formats.cdevents.instants import EARLIEST, instant
from camayoc._model.draft import Draft, Tag, Values, literal
from camayoc._model.record import Record
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import CAM, LABEL, URN, nfc
from camayoc._store.store import Store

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
