"""Checking the transactions, and learning from them what the records must be."""

import re
import sys
from typing import NamedTuple

from camayoc._governance.audit.problems import Problems
from camayoc._model.signing import is_signed
from camayoc._store.ledger import GENESIS, Ledger, Transaction, inspection
from camayoc._store.ledger.chain import digest_reason

_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z")
# The digest is of salt and reason joined, so only a fixed length stops text moving from one to the other.
_SALT = re.compile("[0-9a-f]{32}")


class Added(NamedTuple):
    """`rank` counts the records that the chain added before this one.

    One that `may_be_foreign` can have been signed in another store, where it followed another record.
    """

    tx: int
    signer: str
    rank: int
    may_be_foreign: bool


class Chain:
    """What the transactions say. `added`, `ended` and `purged` are by id, and `signers` by key, in hex."""

    def __init__(self, problems: Problems) -> None:
        self.added: dict[str, Added] = {}
        self.ended: dict[str, int] = {}
        self.purged: dict[str, int] = {}
        self.signers: dict[str, dict[str, int]] = {}
        self.length = 0
        self._problems = problems
        self._reasons: dict[str, tuple[int, bool]] = {}

    def check(self, ledger: Ledger) -> None:
        store_id = str(ledger.meta("store_id"))
        last, time = 0, ""
        previous: str | None = GENESIS.hash
        for found in inspection.transactions(ledger):
            tx = found[0]
            if tx < 1:
                self._problems.in_transaction(tx, "Transactions are numbered from 1.")
                continue
            if tx > last + 1:
                others = f", and so is each up to tx:{tx - 1}" if tx > last + 2 else ""
                self._problems.in_transaction(last + 1, f"This transaction is missing{others}.")
                previous = None
            last = tx
            self.length += 1
            if isinstance(found, inspection.Malformed):
                self._problems.in_transaction(tx, found.fault)
                previous = None
                continue
            self._check_link(found, store_id, previous, time)
            self._check_reason(found)
            self._learn(found)
            previous, time = found.hash, found.time
        if not self.length:
            self._problems.in_transaction(1, "This transaction is missing: the chain is empty.")
        self._check_erased_reasons()

    def _check_link(self, transaction: Transaction, store_id: str, previous: str | None, time: str) -> None:
        """`previous` is `None` after a gap, which was reported and leaves the hash unknowable."""
        tx, report = transaction.tx, self._problems.in_transaction
        if previous is not None and transaction.compute_hash(store_id, previous) != transaction.hash:
            report(tx, "Its hash does not follow from its columns, the store's id and the hash before it.")
        if not is_signed(bytes.fromhex(transaction.hash), transaction.signature, transaction.signer):
            report(tx, "Its signature is not valid.")
        if not _STAMP.fullmatch(transaction.time):
            report(tx, "Its time is not a UTC time with microseconds.")
        elif transaction.time < time:
            report(tx, "Its time is earlier than that of the transaction before it.")

    def _check_reason(self, transaction: Transaction) -> None:
        reason, salt, digest = transaction.reason, transaction.reason_salt, transaction.reason_digest
        erased = reason is None and salt is None
        if digest is not None:
            self._reasons[digest] = transaction.tx, erased
        if not erased and (
            reason is None or not _SALT.fullmatch(salt or "") or digest_reason(reason, salt) != digest
        ):
            self._problems.in_transaction(transaction.tx, "Its reason does not match the signed digest.")

    def _learn(self, transaction: Transaction) -> None:
        tx, report = transaction.tx, self._problems.in_transaction
        names = self.signers.setdefault(transaction.signer.hex(), {})
        names[transaction.actor.name] = names.get(transaction.actor.name, 0) + 1
        for record in transaction.ended:
            if record in self.ended or record not in self.added:
                report(tx, f"It ends record {record}, which was not current.")
            self.ended.setdefault(record, tx)
        foreign = transaction.operation in ("pack import", "sync", "promote")
        for record, signer in transaction.added:
            if record in self.added:
                report(tx, f"It adds record {record}, which tx:{self.added[record].tx} had added.")
            self.added.setdefault(record, Added(tx, sys.intern(signer), len(self.added), foreign))
        for digest in transaction.purged:
            if digest not in self.added and digest not in self._reasons:
                report(tx, f"It purges {digest}, which is no record or reason.")
            self.purged.setdefault(digest, tx)

    def _check_erased_reasons(self) -> None:
        for digest, (tx, erased) in self._reasons.items():
            if erased and digest not in self.purged:
                self._problems.in_transaction(tx, "Its reason was erased, and no transaction purged it.")
            elif digest in self.purged and not erased:
                problem = f"Its reason is still here, though tx:{self.purged[digest]} purged it."
                self._problems.in_transaction(tx, problem)
