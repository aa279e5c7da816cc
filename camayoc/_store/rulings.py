"""Whether the owner has ruled on a subject that comes from elsewhere, so that its source no longer speaks."""

from typing import Literal

from camayoc._model.change import Operation
from camayoc._model.record import Record
from camayoc._model.vocabulary import URN
from camayoc._store.gate.challenge import Proposal, went_with_its_subject
from camayoc._store.ledger import Ledger

COPY = Operation("import followed")
"""The ledger takes a copy of a followed record when a ruling, a ground or a link is to rest on it."""

SYNC = Operation("sync", overrides=True, repeats=True)
SYNC_RULING = SYNC._replace(name="sync ruling")
"""It admits an agent's record that a teammate promoted, which so has an owner's rank."""
SYNCING = (SYNC.name, SYNC_RULING.name)

Outcome = Literal["promoted", "rejected", "closed"]


def is_import(operation: str) -> bool:
    """Whether the operation mirrors what was decided elsewhere, and so is no ruling made here."""
    return operation.startswith("import") or operation in ("pack import", *SYNCING)


def ruling(current: Record | None, ledger: Ledger) -> str | None:
    """Why an importer must leave a subject alone, if it must."""
    if current is None:
        return None
    if current.purged:
        return "It was purged in Camayoc, and stays so."
    if is_import(operation := arrived_by(current, ledger)) or operation == "undo":
        return None
    if current.is_tombstone:
        return "It was forgotten in Camayoc, and stays so."
    is_owners = current.writer.role == "owner"
    return "It was corrected in Camayoc, and the correction stands." if is_owners else None


def arrived_by(record: Record, ledger: Ledger) -> str:
    """The operation that first wrote it, however often `undo` has written it again."""
    return ledger.operation(ledger.original(record).added)


def outcome(record: Record, ledger: Ledger) -> Outcome | None:
    """How review ended a lead or a challenge, or that `sync` closed one. Its tombstone tells the same."""
    if record.purged or (record.trusted and not record.is_tombstone):
        return None
    ending = record if record.is_tombstone else record.ended and ledger.current(record.iri, record.ended)
    if not ending or ending.purged or record.iri.startswith((URN + "ground:", URN + "belief:")):
        return None
    operation, is_challenge = arrived_by(ending, ledger), record.iri.startswith(URN + "challenge:")
    if is_challenge and ending.is_tombstone and operation in SYNCING:
        return "closed"
    held = ledger.live(record.iri, ending.added - 1) if is_challenge else None
    if held and went_with_its_subject(Proposal.held_by(held), ending.added, ledger):
        return None
    # Any other tombstone of a promotion is that of a record which the challenge asked to forget.
    if operation == "promote" and ending.is_tombstone == is_challenge:
        return "promoted"
    return "rejected" if operation == "reject" else None
