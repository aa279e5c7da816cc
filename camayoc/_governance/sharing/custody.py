"""What another's key may end here, and what it has said before. Authority comes from keys, never names."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime

from camayoc._base.errors import Violation
from camayoc._governance.sharing.arrivals import wrapper_iri
from camayoc._model.change import refuse_any
from camayoc._model.envelopes import Envelope
from camayoc._model.manifest import Manifest
from camayoc._model.record import Record
from camayoc._model.signing import to_base64
from camayoc._model.vocabulary import mint
from camayoc._store.gate import authority
from camayoc._store.store import Store

Aliases = Callable[[bytes], Collection[bytes]]
"""All the keys of the person who holds this one."""


class Custody:
    """Use it inside `Ledger.writing`."""

    def __init__(self, store: Store, aliases: Aliases) -> None:
        self._ledger = store.ledger
        self._reserved = store.gate.rules.reserved
        self._aliases = aliases

    def refuse_rollback(self, manifest: Manifest) -> None:
        name = mint("sequence", manifest.sender.hex(), manifest.store, manifest.selection)
        seen = int(self._ledger.meta(name) or 0)
        if manifest.sequence < seen:
            advice = f"This is a rollback: it is number {manifest.sequence}, and {seen} was imported already."
            refuse_any([Violation(None, None, "rollback", advice)])
        if manifest.sequence > seen:
            self._ledger.set_meta(name, str(manifest.sequence))

    def withdraw(self, envelopes: Iterable[Envelope]) -> tuple[dict[str, Record], list[Record]]:
        """The live records that these withdraw with authority, by id, and those that they only contest."""
        withdrawn, contested = {}, []
        for envelope in envelopes:
            if envelope.target is None:
                continue
            # Kept, so that the record stays withdrawn if it arrives later by another way.
            if not self._ledger.meta(name := _withdrawal(envelope.target, envelope.signer)):
                self._ledger.set_meta(name, "1")
            wrappers = (wrapper_iri(envelope.target, key) for key in self._aliases(envelope.signer))
            for wrapper in filter(None, map(self._ledger.live, wrappers)):
                if wrapper.trusted:
                    contested.append(wrapper)
                else:
                    withdrawn[wrapper.id] = wrapper
            record = self._ledger.record(envelope.target)
            if not record or record.ended or record.purged or not self._reserved.isdisjoint(record.classes):
                continue
            if self.is_theirs(record, envelope.signer):
                withdrawn[record.id] = record
            elif envelope.members["revoked"]:
                contested.append(record)
        return withdrawn, contested

    def is_withdrawn(self, envelope: Envelope) -> bool:
        return any(self._ledger.meta(_withdrawal(envelope.id, key)) for key in self._aliases(envelope.signer))

    def is_outdated(self, envelope: Envelope, live: Record) -> bool:
        """A third party can still be passing on what its signer has since corrected."""
        return live.signer in self._aliases(envelope.signer) and envelope.time < datetime.fromisoformat(
            live.time
        )

    def is_theirs(self, record: Record, key: bytes) -> bool:
        """Whether the holder of this key signed the record, or delivered it here."""
        keys, transaction = self._aliases(key), self._ledger.transaction(record.added)
        note = transaction.reason if transaction and authority.is_import(transaction.operation) else None
        return record.signer in keys or (note or "").startswith(tuple(map(_delivered_by, keys)))


def delivery_note(manifest: Manifest) -> str:
    """The reason of an import's transaction. Being under the chain's hash, it can show who delivered what."""
    return f"{_delivered_by(manifest.sender)} from store {manifest.store[:32]}"


def _delivered_by(key: bytes) -> str:
    return f"Delivered by {to_base64(key)}"


def _withdrawal(record_id: str, key: bytes) -> str:
    return mint("withdrawn", record_id, key.hex())
