"""The trusted work records, by point reads and incoming links alone."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import ClassVar, Generic, NamedTuple, TypeVar

from camayoc._base import times
from camayoc._model import canonical
from camayoc._model.record import Description, Record
from camayoc._model.terms import is_blank, text_of
from camayoc._model.vocabulary import CAM, IDENTIFIER, TYPE, local_name
from camayoc._store.ledger import Shelf
from camayoc._store.store import Store

# Which of a subject's Observations is the latest. The order in which they arrived never matters.

OBSERVATION = CAM + "Observation"
ABOUT = CAM + "about"
OBSERVED_AT = CAM + "observedAt"
OBSERVED_VALUE = CAM + "observedValue"
OBSERVED_STATUS = CAM + "observedStatus"
OBSERVED_CLOSED_AT = CAM + "observedClosedAt"
OBSERVED_BLOCKED_ON = CAM + "observedBlockedOn"

RELEASED = ("closed", "tombstone", "pinned")
"""The statuses of an item that neither waits nor is waited on."""
LANE_OBSERVATION = "dream-cycle-created-"
"""How the name of an Observation starts if it is the dream lane's, and never its item's own."""

_CAUTION = {None: 0, "tombstone": 1, "closed": 2, "pinned": 2, "deferred": 3}


class Observation(NamedTuple):
    at: int
    status: str | None
    record: Description

    @property
    def rank(self) -> tuple[int, int, int, int, str]:
        """Greater is later. A tie goes to one with a status, and then to whichever releases less work."""
        caution = _CAUTION.get(self.status, len(_CAUTION))
        said = len(self.record.links(OBSERVED_BLOCKED_ON)), len(self.record.text(OBSERVED_VALUE) or "")
        return self.at, caution, *said, self.record.iri


class Timeline(NamedTuple):
    """`dated` is oldest first. Any of `undated` could be the latest, so they make the state unknown."""

    dated: list[Observation]
    undated: list[Description]

    @classmethod
    def of(cls, records: Iterable[Description]) -> "Timeline":
        dated, undated = [], []
        for record in records:
            if (at := times.nanoseconds(record.text(OBSERVED_AT))) is None:
                undated.append(record)
            else:
                status = (record.text(OBSERVED_STATUS) or "").strip().lower()
                dated.append(Observation(at, status or None, record))
        return cls(sorted(dated, key=lambda observation: observation.rank), undated)

    @property
    def latest(self) -> Observation | None:
        return self.dated[-1] if self.dated else None

    @property
    def doubt(self) -> str | None:
        """Why the latest is not known, if it is not."""
        iri = min((record.iri for record in self.undated), default=None)
        return f"The observedAt of <{iri}> is not a time with an offset." if iri else None


# The trusted records, by point reads and incoming links alone. A lead is never seen from here.

WORK_ITEM = CAM + "WorkItem"
WORK_KIND = CAM + "workKind"
IDLE_LIMIT = CAM + "idleLimit"
OBSERVES = CAM + "observes"
CHILD_OF = CAM + "childOf"
WAITS_FOR_ALL = CAM + "waitsForAll"
WAITS_FOR_ANY = CAM + "waitsForAny"
DREAM_LANE = "DreamLane"


def key_of(record: Record) -> str:
    """A subject's identifier if it has one, else its IRI."""
    return first(record, IDENTIFIER) or record.iri


def first(record: Record, predicate: str) -> str | None:
    return next((text_of(term) for term in record.objects(predicate) if not is_blank(term)), None)


class View:
    """It remembers what it read, so make and use one inside a single `Ledger.reading`."""

    def __init__(self, store: Store) -> None:
        self._ledger = store.ledger
        self._rules = store.gate.shapes
        self._subclasses = cache(self._rules.subclasses)
        self.get = cache(self._get)

    def is_a(self, classes: Iterable[str], of_class: str) -> bool:
        return any(each in self._subclasses(of_class) for each in classes)

    def linking_to(self, iri: str, predicate: str, of_class: str) -> Iterator[Record]:
        found = self._ledger.linking_to(iri, predicate)
        return (
            r for r in found if r.trusted and self.is_a(r.classes, of_class) and iri in r.links(predicate)
        )

    def of_class(self, of_class: str) -> list[Record]:
        found = (r for each in self._subclasses(of_class) for r in self.linking_to(each, TYPE, of_class))
        return _distinct(found)

    def having(self, predicates: Iterable[str]) -> list[Record]:
        """The subjects with any of these properties. It scans, so it is only for judging everything."""
        found = (r for p in predicates for r in self._ledger.mentioning(p, Shelf.TRUSTED) if r.objects(p))
        return _distinct(found)

    def named(self, name: str) -> list[Record]:
        """The subjects with this IRI or identifier."""
        found = (self.get(name), *self._ledger.identified_by(name))
        return _distinct(record for record in found if record and record.trusted)

    def key(self, iri: str) -> str:
        record = self.get(iri)
        return key_of(record) if record else iri

    def keys_ever(self, iri: str) -> set[str]:
        """Every key under which a consumer may hold a verdict on this subject."""
        record = self.get(iri)
        # A belief has a record for each check, and never an identifier.
        if record and (not record.previous or not self._rules.reserved.isdisjoint(record.classes)):
            return {key_of(record)}
        return set(map(key_of, self._once_trusted(iri))) or {iri}

    def last(self, iri: str) -> Record | None:
        """The subject's trusted record, even if it has ended since."""
        return self.get(iri) or next(reversed(self._once_trusted(iri)), None)

    def timeline(self, subject: Record) -> Timeline:
        linked = (
            r for r in map(self.get, subject.links(OBSERVES)) if r and self.is_a(r.classes, OBSERVATION)
        )
        found = _distinct([*linked, *self.linking_to(subject.iri, ABOUT, OBSERVATION)])
        is_lane = DREAM_LANE in subject.texts(WORK_KIND)
        return Timeline.of(r for r in found if is_lane or not local_name(r.iri).startswith(LANE_OBSERVATION))

    def observers(self, observation: str) -> set[str]:
        """The subjects that observe it, or that it is about."""
        record = self.last(observation)
        observing = (r.iri for r in self._ledger.linking_to(observation, OBSERVES) if r.trusted)
        return {*observing, *(record.links(ABOUT) if record else ())}

    def _get(self, iri: str) -> Record | None:
        record = self._ledger.live(iri)
        return record if record and record.trusted else None

    def _once_trusted(self, iri: str) -> list[Record]:
        return [r for r in self._ledger.history(iri) if not r.purged and r.trusted and not r.is_tombstone]


def _distinct(records: Iterable[Record]) -> list[Record]:
    return list({record.iri: record for record in records}.values())


# What `blocked-by` and `review-due` have in common.

V = TypeVar("V")

Changed = Mapping[str, set[str]]
"""The attributes of one entity that changed, each with the IRIs among its old and new values."""


class Judged(NamedTuple, Generic[V]):
    """`next_check` is when the verdict could change with no change to the store, in epoch seconds."""

    key: str
    record: V
    next_check: float | None


Pending = Callable[[], Judged[V]]
"""A judgement whose records were read. Call it after `Ledger.reading`: it may run programs and queries."""


class Reader(ABC, Generic[V]):
    """One request's view of the store at `now`, in epoch seconds. Make it inside `Ledger.reading`."""

    attributes: ClassVar[str]
    types: ClassVar[str]

    def __init__(self, store: Store, now: float) -> None:
        self.view = View(store)
        self.now = now
        self.instant = int(now) * times.SECOND + round((now - int(now)) * times.SECOND)

    @abstractmethod
    def discover(self) -> Iterable[Record]:
        """Every subject that could have a verdict."""

    @abstractmethod
    def route(self, entity: str, changed: Changed) -> set[str]:
        """The IRIs of the subjects whose verdicts these changes could affect."""

    @abstractmethod
    def prepare(self, subject: Record) -> Pending[V] | None:
        """Read all that the subject's verdict needs. `None` if it has no verdict."""

    def prepare_all(self, subjects: Iterable[Record]) -> list[Pending[V]]:
        ordered = sorted(subjects, key=lambda subject: (key_of(subject), subject.iri))
        return [pending for pending in map(self.prepare, ordered) if pending]

    def classes(self, entity: str, changed: Changed) -> set[str]:
        """What the entity is, or was before these changes."""
        record = self.view.last(entity)
        return {*(record.classes if record else ()), *changed.get(TYPE, ())}


def digest(*parts: object) -> str:
    return "sha256:" + hashlib.sha256(canonical.of_plain(parts).encode()).hexdigest()
