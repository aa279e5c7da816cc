"""Step 4: sign what was admitted, and add it to the ledger."""

from collections.abc import Sequence

from camayoc._base import times
from camayoc._model.change import Change, Step
from camayoc._model.record import Record, Writer
from camayoc._store.identity import Identity
from camayoc._store.ledger import Ledger, Transaction, appending


def commit(
    change: Change, steps: Sequence[Step], identity: Identity, ledger: Ledger
) -> tuple[int, list[Record]]:
    """The transaction's number, and a record for each step."""
    head, last_time = ledger.tip()
    time = max(times.stamp(times.now()), last_time)
    added = [_arrived(step, ledger) or _sign(step, identity, ledger.store_id, time) for step in steps]
    ended = [step.current for step in steps if step.current]
    # A tombstone names its subject, and a name can be what is to be erased.
    purged = [*change.purge, *(record.id for record in added)] if change.purge else []
    transaction = Transaction.sign(
        store_id=ledger.store_id,
        after=head,
        time=time,
        actor=identity.actor,
        operation=change.operation,
        reason=change.reason,
        added=added,
        ended=[record.id for record in ended],
        purged=purged,
        signer=identity.signer,
    )
    appending.append(ledger, transaction, added, ended)
    for record in added:
        record.added = transaction.tx
    return transaction.tx, added


def _arrived(step: Step, ledger: Ledger) -> Record | None:
    """A record keeps its signer's signature, unless it was here before: ending is final."""
    signed = step.draft.signed
    return signed if signed and not ledger.record(signed.id) else None


def _sign(step: Step, identity: Identity, store_id: str, time: str) -> Record:
    writer = Writer(identity.actor.name, identity.actor.role)
    previous = step.current.id if step.current else None
    return Record.sign(
        step.draft, signer=identity.signer, writer=writer, agent=store_id, time=time, previous=previous
    )
