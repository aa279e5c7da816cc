"""The trusted records, by point reads and incoming links alone. A lead is never seen from here."""

from collections.abc import Iterable, Iterator
from functools import cache

from camayoc._knowledge.work.observations import ABOUT, LANE_OBSERVATION, OBSERVATION, Timeline
from camayoc._model.record import Record
from camayoc._model.terms import is_blank, text_of
from camayoc._model.vocabulary import CAM, IDENTIFIER, TYPE, local_name
from camayoc._store.ledger import Shelf
from camayoc._store.store import Store

WORK_ITEM = CAM + "WorkItem"
WORK_KIND = CAM + "workKind"
IDLE_LIMIT = CAM + "idleLimit"
OBSERVES = CAM + "observes"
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
        self._rules = store.gate.rules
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
