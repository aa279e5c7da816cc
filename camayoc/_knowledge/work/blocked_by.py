"""`blocked-by`: whether each open item still waits on something."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache, partial
from itertools import takewhile
from typing import NamedTuple, NotRequired, TypedDict

from camayoc._base import nanoseconds
from camayoc._base.errors import CamayocError
from camayoc._base.strict_json import parse_json
from camayoc._knowledge.work.blockers import BLOCKER, Blockers, Finding, unknown
from camayoc._knowledge.work.observations import (
    ABOUT,
    ENDED,
    OBSERVATION,
    OBSERVED_BLOCKED_ON,
    OBSERVED_CLOSED_AT,
    OBSERVED_VALUE,
    Timeline,
)
from camayoc._knowledge.work.reader import Changed, Judged, Pending, Reader, digest
from camayoc._knowledge.work.view import WORK_ITEM, first, key_of
from camayoc._model.record import Record
from camayoc._model.vocabulary import CAM
from camayoc._store.store import Store

_BLOCKED_ON = CAM + "blockedOn"
_CLOSED_AT = CAM + "closedAt"
_POLL_SECONDS = 900


class Target(TypedDict):
    target: str
    state: str
    why: str


class Blocked(TypedDict):
    """`verdict` is BLOCKED, UNBLOCKED or UNKNOWN, and only UNBLOCKED has an `event_id`."""

    item: str
    verdict: str
    event_id: NotRequired[str]
    evidence: str
    assignee: str | None
    blockers: list[Target]


class _Awaited(NamedTuple):
    """A target with its finding, or with the Blocker that has yet to be judged."""

    key: str
    iri: str
    found: Finding | Record


class BlockedBy(Reader[Blocked]):
    attributes = (
        "about blockedOn observes closedAt observedAt observedStatus observedValue observedBlockedOn "
        "blockerKind prRef tool minVersion repoRef resolvesOn resolutionQuery"
    )
    types = "WorkItem Blocker"

    def __init__(self, store: Store, now: float) -> None:
        super().__init__(store, now)
        self._blockers = Blockers(store, self.instant)
        self._awaited = cache(self._read_target)
        self._dependants = cache(self._read_dependants)

    def discover(self) -> Iterable[Record]:
        for item in self.view.of_class(WORK_ITEM):
            dated, undated = self.view.timeline(item)
            observations = [*(observation.record for observation in dated), *undated]
            if item.links(_BLOCKED_ON) or any(each.links(OBSERVED_BLOCKED_ON) for each in observations):
                yield item

    def route(self, entity: str, changed: Changed) -> set[str]:
        classes = self.classes(entity, changed)
        observed = self.view.is_a(classes, OBSERVATION) or any(
            a.startswith(CAM + "observed") for a in changed
        )
        touched = self._items(self.view.observers(entity) | changed.get(ABOUT, set())) if observed else set()
        if not observed or self.view.is_a(classes, WORK_ITEM) or self.view.is_a(classes, BLOCKER):
            touched.add(entity)
        return touched.union(*map(self._dependants, touched))

    def prepare(self, subject: Record) -> Pending[Blocked] | None:
        if not self.view.is_a(subject.classes, WORK_ITEM):
            return None
        timeline = self.view.timeline(subject)
        observations = [*timeline.undated, *(latest.record for latest in timeline.dated[-1:])]
        targets = {
            *subject.links(_BLOCKED_ON),
            *(t for o in observations for t in o.links(OBSERVED_BLOCKED_ON)),
        }
        if not targets or _closure(subject, timeline).state == "resolved":
            return None
        awaited = sorted(map(self._awaited, targets), key=lambda target: (target.key, target.iri))
        return partial(self._judge, subject, _assignee(subject, timeline), awaited)

    def _judge(self, item: Record, assignee: str | None, awaited: list[_Awaited]) -> Judged[Blocked]:
        findings = [f if isinstance(f, Finding) else self._blockers.judge(f) for _, _, f in awaited]
        pairs = list(zip(awaited, findings, strict=True))
        states = {finding.state for finding in findings}
        verdict = "BLOCKED" if "unresolved" in states else "UNKNOWN" if "unknown" in states else "UNBLOCKED"
        record: Blocked = {
            "item": key_of(item),
            "verdict": verdict,
            "evidence": digest(item.iri, sorted((target.iri, found.state) for target, found in pairs)),
            "assignee": assignee,
            "blockers": [{"target": t.key, "state": found.state, "why": found.why} for t, found in pairs],
        }
        if verdict == "UNBLOCKED":
            record["event_id"] = digest(item.iri, {target.iri: found.fact for target, found in pairs})
        checks: list[float] = [
            nanoseconds.epoch(found.lapses) for found in findings if found.lapses is not None
        ]
        checks += [self.now + _POLL_SECONDS for found in findings if found.polled]
        return Judged(record["item"], record, min(checks, default=None))

    def _read_target(self, iri: str) -> _Awaited:
        found: Finding | Record = unknown("No trusted WorkItem or Blocker has this name.")
        if target := self.view.get(iri):
            if self.view.is_a(target.classes, WORK_ITEM):
                found = _closure(target, self.view.timeline(target))
            elif self.view.is_a(target.classes, BLOCKER):
                found = target
        return _Awaited(self.view.key(iri), iri, found)

    def _read_dependants(self, iri: str) -> set[str]:
        linked = {item.iri for item in self.view.linking_to(iri, _BLOCKED_ON, WORK_ITEM)}
        observations = self.view.linking_to(iri, OBSERVED_BLOCKED_ON, OBSERVATION)
        return linked.union(*(self._items(self.view.observers(each.iri)) for each in observations))

    def _items(self, iris: Iterable[str]) -> set[str]:
        return {r.iri for r in map(self.view.get, iris) if r and self.view.is_a(r.classes, WORK_ITEM)}


def _closure(item: Record, timeline: Timeline) -> Finding:
    """Whether an item has ended."""
    if timeline.doubt:
        return unknown(timeline.doubt)
    status = timeline.latest.status if timeline.latest else None
    if status in ENDED:
        return Finding("resolved", f"Its status is {status}.", _closing(item, timeline))
    if not (closings := item.texts(_CLOSED_AT)):
        if status is None:
            return unknown("It has neither closedAt nor an observed status.")
        return Finding("unresolved", f"Its status is {status}.")
    stated = next((each for each in reversed(timeline.dated) if each.status), None)
    if stated and stated.status not in ENDED:
        if (closed := _closed_at(item)) is None:
            return unknown("Its closedAt is not a time with an offset, so it may have been reopened.")
        if stated.at > closed:
            return Finding("unresolved", f"It was reopened, and its status is {stated.status}.")
    return Finding("resolved", f"It was closed at {max(closings)}.", _closing(item, timeline))


def _closing(item: Record, timeline: Timeline) -> object:
    """What tells this closing from an earlier one, and is not moved by a later comment."""
    stated = [each for each in reversed(timeline.dated) if each.status]
    since = list(takewhile(lambda each: each.status in ENDED, stated))
    told = (nanoseconds.instant(each.record.text(OBSERVED_CLOSED_AT)) for each in since)
    candidates = (*told, _closed_at(item), *(each.at for each in since[-1:]))
    if (closed := next((at for at in candidates if at is not None), None)) is None:
        return item.texts(_CLOSED_AT)
    # A closing time can outlive a reopening.
    return [closed, *(each.at for each in stated[len(since) :][:1] if each.at > closed)]


def _closed_at(item: Record) -> int | None:
    return max(
        (at for at in map(nanoseconds.instant, item.texts(_CLOSED_AT)) if at is not None), default=None
    )


def _assignee(item: Record, timeline: Timeline) -> str | None:
    """As the tracker last had it, else as the item says."""
    value = timeline.latest.record.text(OBSERVED_VALUE) if timeline.latest else None
    with suppress(CamayocError):
        match parse_json(value or "null", "observedValue"):
            case {"assignee": str(assignee)} if assignee and assignee.isprintable():
                return assignee
    return first(item, CAM + "assignedTo")
