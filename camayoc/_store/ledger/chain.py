"""Transactions, and the hash that chains them.

The hash covers ids and a salted digest of the reason, never content, so erasing content leaves it valid.
"""

import hashlib
import os
from collections.abc import Sequence
from typing import NamedTuple

from camayoc._model import canonical
from camayoc._model.record import Record
from camayoc._model.signing import Signer


class Actor(NamedTuple):
    """Who holds a handle, with which role (`owner` or `agent`), and through which surface."""

    name: str
    role: str
    surface: str


class Position(NamedTuple):
    """A place in the chain. The hash tells one branch from another."""

    tx: int
    hash: str


GENESIS = Position(0, "0" * 64)


class Transaction(NamedTuple):
    """`added` pairs each record id with its signer, in hex. A purged reason leaves only its digest."""

    tx: int
    time: str
    actor: Actor
    operation: str
    reason: str | None
    reason_salt: str | None
    reason_digest: str | None
    added: Sequence[tuple[str, str]]
    ended: Sequence[str]
    purged: Sequence[str]
    signer: bytes
    hash: str
    signature: bytes

    @classmethod
    def sign(
        cls,
        *,
        store_id: str,
        after: Position,
        time: str,
        actor: Actor,
        operation: str,
        reason: str | None,
        added: Sequence[Record],
        ended: Sequence[str],
        purged: Sequence[str],
        signer: Signer,
    ) -> "Transaction":
        salt = None if reason is None else os.urandom(16).hex()
        digest = None if reason is None else digest_reason(reason, salt)
        pairs = [(record.id, record.signer.hex()) for record in added]
        fields = (after.tx + 1, time, actor, operation, reason, salt, digest, pairs, ended, purged)
        hashed = cls(*fields, signer.public_key, "", b"").compute_hash(store_id, after.hash)
        return cls(*fields, signer.public_key, hashed, signer.sign(bytes.fromhex(hashed)))

    def compute_hash(self, store_id: str, previous: str) -> str:
        covered = {
            "store": store_id,
            "tx": self.tx,
            "time": self.time,
            "actor": self.actor.name,
            "role": self.actor.role,
            "surface": self.actor.surface,
            "operation": self.operation,
            "reason": self.reason_digest,
            "added": self.added,
            "ended": self.ended,
            "purged": self.purged,
            "signer": self.signer.hex(),
            "previous": previous,
        }
        return hashlib.sha256(canonical.of_plain(covered).encode()).hexdigest()

    @property
    def added_ids(self) -> list[str]:
        return [record_id for record_id, _ in self.added]


def digest_reason(reason: str, salt: str | None) -> str:
    return hashlib.sha256(f"{salt}{reason}".encode()).hexdigest()
