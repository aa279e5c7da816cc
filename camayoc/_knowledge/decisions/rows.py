"""A decision as the row that lists and answers show."""

from pathlib import Path
from typing import TypedDict

from camayoc._model.change import Provenance, provenance_of
from camayoc._model.record import Record
from camayoc._model.standing import DecisionStatus, Standing
from camayoc._model.vocabulary import CAM, DECLARED_BY, LABEL, SOURCE
from camayoc._store.attribution import Writer, attribution
from camayoc._store.standing import Succession


class Decision(TypedDict):
    """`by` is who said it, and `writer` who recorded it. One from a file of declared decisions has none."""

    iri: str
    id: str
    title: str
    chose: str
    why: str | None
    over: list[str]
    about: list[str]
    status: DecisionStatus | None
    date: str | None
    source: str | None
    provenance: Provenance | None
    by: str | None
    superseded_by: str | None
    writer: Writer | None
    evidence: str | None
    evidence_missing: bool


def describe(record: Record, succession: Succession, project: Path) -> Decision:
    standing = succession.standing(record)
    chose = "\n".join(record.texts(CAM + "chose"))
    source, attributed = record.text(SOURCE), attribution(record, project)
    return {
        "iri": record.iri,
        "id": record.id,
        "title": record.text(LABEL) or chose,
        "chose": chose,
        "why": "\n".join(record.texts(CAM + "rationale")) or None,
        "over": record.texts(CAM + "over"),
        "about": record.texts(CAM + "about"),
        "status": standing.status,
        # The day of importing says nothing of when a file's decision was made.
        "date": record.text(CAM + "decidedOn")
        or (None if source else succession.ledger.original(record).time[:10]),
        "source": source,
        "provenance": provenance_of(record),
        "by": ", ".join(record.texts(DECLARED_BY) or record.texts(CAM + "decider")) or None,
        "superseded_by": standing.successor,
        "writer": attributed["writer"],
        "evidence": attributed["evidence"],
        "evidence_missing": attributed["evidence_missing"],
    }


def standing_of(status: DecisionStatus | None, provenance: Provenance | None) -> Standing:
    """What a row says of its standing, to ask whether it is in force or settles."""
    return Standing(status, trusted=provenance != "inferred")
