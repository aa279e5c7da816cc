"""The gate that is being proved."""

from collections.abc import Sequence
from typing import Protocol

from camayoc._model.change import Change, Operation
from camayoc._model.record import Draft
from camayoc._store.ledger import Ledger
from camayoc._store.shacl.active_shapes import ActiveShapes
from camayoc._store.store import Store

_PROVE = Operation("prove", for_agents=True)
_FORGET = Operation("forget")

REASON = "A probe that the gate let in."


class Target(Protocol):
    """Only the gate's own refusal is a `RefusedError`. `ledger` is there if it can be read directly."""

    name: str
    active: ActiveShapes
    ledger: Ledger | None

    def admit(self, drafts: Sequence[Draft], *, dry_run: bool = False) -> None: ...

    def holds(self, iri: str) -> bool:
        """Whether the subject has a live record."""

    def forget(self, iris: Sequence[str]) -> None: ...


class Local:
    def __init__(self, store: Store) -> None:
        self.name = str(store.directory)
        self.active = store.gate.shapes
        self.ledger: Ledger | None = store.ledger
        self._store = store

    def admit(self, drafts: Sequence[Draft], *, dry_run: bool = False) -> None:
        self._store.gate.admit(Change(_PROVE, drafts), dry_run=dry_run)

    def holds(self, iri: str) -> bool:
        return self._store.ledger.live(iri) is not None

    def forget(self, iris: Sequence[str]) -> None:
        self._store.gate.admit(Change(_FORGET, forget=iris, reason=REASON))
