"""Where a decision stands."""

from typing import Literal, TypedDict, get_args

from camayoc._model.change import Provenance, provenance_of
from camayoc._model.record import Record
from camayoc._model.vocabulary import CAM, DECLARED_BY, LABEL
from camayoc._store import overruling
from camayoc._store.ledger import Ledger

DecisionStatus = Literal["proposed", "accepted", "rejected", "deprecated", "superseded"]
STATUSES: tuple[DecisionStatus, ...] = get_args(DecisionStatus)
LAPSED = ("superseded", "deprecated")

SOURCE = CAM + "source"


class Decision(TypedDict):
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


class Standing:
    def __init__(self, ledger: Ledger, as_of: int | None = None) -> None:
        self._ledger = ledger
        self._as_of = as_of

    def successor(self, record: Record) -> Record | None:
        return overruling.successor(record, self._ledger, self._as_of)

    def latest(self, record: Record) -> Record:
        """The end of the chain of successors, or the last new record in it if it is a cycle."""
        seen = {record.id}
        while (newer := self.successor(record)) and newer.id not in seen:
            seen.add(newer.id)
            record = newer
        return record

    def describe(self, record: Record) -> Decision:
        successor = self.successor(record)
        chose = "\n".join(record.texts(CAM + "chose"))
        source = record.text(SOURCE)
        return {
            "iri": record.iri,
            "id": record.id,
            "title": record.text(LABEL) or chose,
            "chose": chose,
            "why": "\n".join(record.texts(CAM + "rationale")) or None,
            "over": record.texts(CAM + "over"),
            "about": record.texts(CAM + "about"),
            "status": "superseded" if successor else _stated_status(record),
            # The day of importing says nothing of when a file's decision was made.
            "date": record.text(CAM + "decidedOn") or (None if source else record.time[:10]),
            "source": source,
            "provenance": provenance_of(record),
            "by": ", ".join(record.texts(DECLARED_BY) or record.texts(CAM + "decider")) or None,
            "superseded_by": successor.iri if successor else None,
        }


def is_in_force(decision: Decision) -> bool:
    """Proposed records count: some teams never move one on."""
    return decision["provenance"] != "inferred" and decision["status"] in (None, "proposed", "accepted")


def _stated_status(record: Record) -> DecisionStatus | None:
    status = (record.text(CAM + "status") or "").strip().lower()
    return next((known for known in STATUSES if known == status), None)
