"""`review-due`: whether each record that carries an age has outlived it."""

from collections.abc import Iterable
from functools import partial
from typing import Literal, NamedTuple, NotRequired, TypedDict

from camayoc._base import durations, times
from camayoc._knowledge.work.view import (
    ABOUT,
    IDLE_LIMIT,
    OBSERVATION,
    OBSERVED_AT,
    OBSERVED_STATUS,
    WORK_KIND,
    Changed,
    Judged,
    Pending,
    Reader,
    digest,
    first,
    key_of,
)
from camayoc._model.record import Record
from camayoc._model.vocabulary import CAM, TYPE, local_name

_REVIEW_AFTER = CAM + "reviewAfter"
_MAX_AGE = CAM + "maxAge"
_AGES = (_REVIEW_AFTER, _MAX_AGE, IDLE_LIMIT)
_VERIFICATION = CAM + "Verification"
_VERIFIES = CAM + "verifies"
_VERIFIED_AT = CAM + "verifiedAt"


class DueBasis(TypedDict):
    age: str
    value: str
    due_at: str | None
    why: str
    resolved: NotRequired[bool]


class Due(TypedDict):
    """`verdict` is DUE, NOT_DUE or UNKNOWN, and only DUE has an `event_id`."""

    entity: str
    verdict: Literal["DUE", "NOT_DUE", "UNKNOWN"]
    work_kind: NotRequired[str]
    event_id: NotRequired[str]
    due_at: str | None
    evidence: str
    owner: str | None
    basis: list[DueBasis]


class _Deadline(NamedTuple):
    """With no time, it is unknown unless it is `resolved`."""

    why: str
    at: int | None = None
    resolved: bool = False


class ReviewDue(Reader[Due]):
    attributes = (
        "about reviewAfter maxAge idleLimit ownedBy verifies verifiedAt workKind observedAt observedStatus"
    )
    types = ""

    def discover(self) -> Iterable[Record]:
        return self.view.having(_AGES)

    def route(self, entity: str, changed: Changed) -> set[str]:
        classes = self.classes(entity, changed)
        observing, verifying = {OBSERVED_AT, OBSERVED_STATUS}, {_VERIFIES, _VERIFIED_AT}
        if self.view.is_a(classes, OBSERVATION):
            observing.add(ABOUT)
        touched = {entity} if changed.keys() - observing - verifying else set()
        if changed.keys() & observing or (TYPE in changed and self.view.is_a(classes, OBSERVATION)):
            touched |= self.view.observers(entity) | changed.get(ABOUT, set())
        if changed.keys() & verifying or (TYPE in changed and self.view.is_a(classes, _VERIFICATION)):
            record = self.view.last(entity)
            touched.update(record.links(_VERIFIES) if record else (), changed.get(_VERIFIES, ()))
        return touched

    def prepare(self, subject: Record) -> Pending[Due] | None:
        ages = {(age, v): self._deadline(subject, age, v) for age in _AGES for v in subject.texts(age)}
        return partial(self._judge, subject, ages) if ages else None

    def _judge(self, subject: Record, ages: dict[tuple[str, str], _Deadline]) -> Judged[Due]:
        earliest = min((deadline.at for deadline in ages.values() if deadline.at is not None), default=None)
        is_due = earliest is not None and earliest <= self.instant
        known = all(deadline.at is not None or deadline.resolved for deadline in ages.values())
        record: Due = {
            "entity": key_of(subject),
            "verdict": "DUE" if is_due else "NOT_DUE" if known else "UNKNOWN",
            "due_at": None if earliest is None else times.iso(earliest),
            "evidence": digest(subject.iri, is_due, [(*age, d.at, d.resolved) for age, d in ages.items()]),
            "owner": first(subject, CAM + "ownedBy"),
            "basis": [_basis(*age, deadline) for age, deadline in ages.items()],
        }
        if len(kinds := subject.texts(WORK_KIND)) == 1:
            record["work_kind"] = kinds[0]
        if is_due:
            record["event_id"] = digest(subject.iri, earliest)
        return Judged(record["entity"], record, None if is_due or earliest is None else times.epoch(earliest))

    def _deadline(self, subject: Record, age: str, value: str) -> _Deadline:
        if age == _REVIEW_AFTER:
            at = times.nanoseconds(value)
            return _Deadline("It is not a date or a time with an offset." if at is None else "As stated.", at)
        anchor = self._verified(subject) if age == _MAX_AGE else self._moved(subject)
        if anchor.at is None:
            return anchor
        span = durations.age_nanoseconds(value)
        if span is None or times.iso(anchor.at + span) is None:
            return _Deadline("It is not a duration that ends by the year 9999.")
        return _Deadline(anchor.why, anchor.at + span)

    def _verified(self, subject: Record) -> _Deadline:
        instants = []
        for check in sorted(self.view.linking_to(subject.iri, _VERIFIES, _VERIFICATION), key=key_of):
            for at in map(times.nanoseconds, check.texts(_VERIFIED_AT)):
                if at is None:
                    return _Deadline(f"The verifiedAt of <{check.iri}> is not a time with an offset.")
                instants.append(at)
        if not instants:
            return _Deadline("No Verification with a verifiedAt verifies it.")
        return _Deadline(f"It was last verified at {times.iso(max(instants))}.", max(instants))

    def _moved(self, subject: Record) -> _Deadline:
        timeline = self.view.timeline(subject)
        if timeline.doubt or not (latest := timeline.latest):
            return _Deadline(timeline.doubt or "It has no Observation.")
        if latest.status in ("closed", "deferred"):
            return _Deadline(f"Its status is {latest.status}.", resolved=True)
        return _Deadline(f"It last moved at {times.iso(latest.at)}.", latest.at)


def _basis(age: str, value: str, deadline: _Deadline) -> DueBasis:
    due_at = None if deadline.at is None else times.iso(deadline.at)
    basis: DueBasis = {"age": local_name(age), "value": value, "due_at": due_at, "why": deadline.why}
    return {**basis, "resolved": True} if deadline.resolved else basis
