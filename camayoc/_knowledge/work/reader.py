"""What `blocked-by` and `review-due` have in common."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import ClassVar, Generic, NamedTuple, TypeVar

from camayoc._base import nanoseconds
from camayoc._knowledge.work.view import View, key_of
from camayoc._model import canonical
from camayoc._model.record import Record
from camayoc._model.vocabulary import TYPE
from camayoc._store.store import Store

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
        self.instant = int(now) * nanoseconds.SECOND + round((now - int(now)) * nanoseconds.SECOND)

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
