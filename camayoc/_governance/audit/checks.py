"""What an audit checks: the chain, and each record against it."""

import hashlib
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, TypedDict

from camayoc._base import limits
from camayoc._governance.audit.signatures import Signatures, Signed
from camayoc._model import terms
from camayoc._model.record import Record
from camayoc._store.ledger import GENESIS, LIVE, Ledger, Shelf, Transaction, inspection, rows
from camayoc._store.ledger.chain import digest_reason
from camayoc._store.ledger.inspection import Filed, Malformed

# What an audit finds wrong, and where.


class AuditProblem(TypedDict):
    """`where` is for people. `tx`, `record` (an id) and `iri` give the same place, as far as it is known."""

    where: str
    problem: str
    tx: int | None
    record: str | None
    iri: str | None


class Problems:
    """Counts every problem and keeps the first of them, so that a ruined ledger cannot fill the memory."""

    def __init__(self) -> None:
        self.kept: list[AuditProblem] = []
        self.count = 0

    def add(
        self,
        where: str,
        problem: str,
        *,
        tx: int | None = None,
        record: str | None = None,
        iri: str | None = None,
    ) -> None:
        self.count += 1
        if self.count <= limits.PROBLEMS_SHOWN:
            self.kept.append({"where": where, "problem": problem, "tx": tx, "record": record, "iri": iri})

    def in_transaction(self, tx: int, problem: str) -> None:
        self.add(f"tx:{tx}", problem, tx=tx)

    def in_record(self, record: str, tx: int | None, problem: str, iri: str | None = None) -> None:
        where = f"record {record}" + (f" <{iri}>" if iri else "") + (f" of tx:{tx}" if tx else "")
        self.add(where, problem, tx=tx, record=record, iri=iri)


# Checking the transactions, and learning from them what the records must be.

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
        coming = (each for each in inspection.transactions(ledger) if not isinstance(each, Malformed))
        self._signatures = Signatures(_signed(each.hash, each) for each in coming if each.tx >= 1)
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
        if not self._signatures.is_valid(*_signed(transaction.hash, transaction)):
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
        foreign = transaction.operation in ("pack import", "sync", "sync ruling", "promote")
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


# Checking each record against its id, the chain, its subject's line and the caches.

_NOT_AN_ENVELOPE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class _Said(NamedTuple):
    """What a body says that the caches and the line must agree with."""

    subject: bytes
    shelf: Shelf
    links: set[tuple[int, int]]
    previous: str | None


class Records:
    """One pass, oldest first. It keeps digests, and never more than one body."""

    def __init__(self, chain: Chain, problems: Problems) -> None:
        self.count = self.live = self.purged = 0
        self.signers: Counter[str] = Counter()
        self._chain = chain
        self._problems = problems
        self._unseen = dict(chain.added)
        self._latest: dict[bytes, str] = {}
        self._links: Counter[object] = Counter()
        self._rank = -1

    def check(self, ledger: Ledger) -> None:
        coming = (each.record for each in inspection.records(ledger) if isinstance(each, Filed))
        self._signatures = Signatures(_signed(each.id, each) for each in coming)
        for seq, *link in inspection.links(ledger):
            self._links[seq] += _fingerprint(*link)
        for found in inspection.records(ledger):
            self.count += 1
            if isinstance(found, Malformed):
                self._links.pop(found.key, None)
                self._problems.add(f"records, seq {found.key}", found.fault)
            else:
                self._check(found)
        for record, added in self._unseen.items():
            self._problems.in_record(record, added.tx, "The chain added it, and it is missing or unreadable.")
        for record in self._latest.values():
            if (ended := self._chain.ended.get(record)) is not None:
                self._problems.in_record(record, None, f"It was ended in tx:{ended}, and nothing follows it.")
        for seq in self._links:
            self._problems.add(f"links, seq {seq!r:.40}", "These links belong to no record.")

    def _check(self, filed: Filed) -> None:
        record = filed.record
        added = self._unseen.pop(record.id, None)
        intact = record.body is not None and hashlib.sha256(record.body.encode()).hexdigest() == record.id
        said = _read(record) if intact else None
        faults = [
            *self._seal_faults(record, intact, said),
            *self._chain_faults(record, added),
            *self._line_faults(filed, added, said),
            *self._cache_faults(filed, said),
        ]
        for fault in faults:
            self._problems.in_record(record.id, added.tx if added else None, fault, _iri(record))
        self.signers[record.signer.hex()] += 1
        self.purged += record.purged
        self.live += said is not None and said.shelf in LIVE and record.id not in self._chain.ended

    def _seal_faults(self, record: Record, intact: bool, said: _Said | None) -> Iterator[str]:
        purged_in = self._chain.purged.get(record.id)
        if record.purged:
            if purged_in is None:
                yield "Its body was erased, and no transaction purged it."
        elif purged_in is not None:
            yield f"It has a body, though tx:{purged_in} purged it."
        elif not intact:
            yield "Its body was changed: it does not hash to its id."
        elif said is None:
            yield "Its body is not a record's envelope."
        if not self._signatures.is_valid(*_signed(record.id, record)):
            yield "Its signature is not valid."

    def _chain_faults(self, record: Record, added: Added | None) -> Iterator[str]:
        if added is None:
            yield f"No transaction added it, though its row names tx:{record.added}."
            return
        if record.signer.hex() != added.signer:
            yield "Its signer is not the one that its transaction names."
        if record.added != added.tx:
            yield f"It is marked as added in tx:{record.added}."
        if record.ended != (ended := self._chain.ended.get(record.id)):
            yield f"It is marked as {_state(record.ended)}, and by the chain it is {_state(ended)}."
        if added.rank < self._rank:
            yield "It is filed after a record that was added later."
        self._rank = added.rank

    def _line_faults(self, filed: Filed, added: Added | None, said: _Said | None) -> Iterator[str]:
        """Without a body to believe, the cached subject places a record, and its neighbours test that."""
        subject = said.subject if said else filed.subject
        before = self._latest.get(subject)
        self._latest[subject] = filed.record.id
        if said and said.previous != before and not (added and added.may_be_foreign):
            yield f"It supersedes {said.previous or 'nothing'}, and follows {before or 'nothing'}."
        elif before and added and self._chain.ended.get(before) != added.tx:
            yield f"Its transaction did not end record {before}, so its subject had two current records."

    def _cache_faults(self, filed: Filed, said: _Said | None) -> Iterator[str]:
        links = self._links.pop(filed.seq, 0)
        ended = self._chain.ended.get(filed.record.id)
        if said:
            if filed.subject != said.subject:
                yield "It is filed under another subject."
            if filed.shelf != said.shelf:
                yield f"It is filed on shelf {filed.shelf}, and belongs on {said.shelf.name.lower()}."
            if links != sum(_fingerprint(*link, ended or 0) for link in said.links):
                yield "Its rows in `links` are not those of its triples and its end."
        elif filed.record.purged:
            if links:
                yield "It has no body, and still has rows in `links`."
            if filed.shelf not in (list(Shelf) if ended else [Shelf.TOMBSTONES]):
                yield f"It has no body, and is filed on shelf {filed.shelf}."


def _signed(digest: str, by: Record | Transaction) -> Signed:
    return bytes.fromhex(digest), by.signature, by.signer


def _read(record: Record) -> _Said | None:
    with suppress(*_NOT_AN_ENVELOPE):
        return _Said(
            rows.subject_key(record.iri), rows.shelf_of(record), rows.links_of(record), record.previous
        )
    return None


def _iri(record: Record) -> str | None:
    """The subject that a body names, even a changed one."""
    with suppress(*_NOT_AN_ENVELOPE):
        if not record.purged and terms.is_iri(record.iri) and record.iri.isprintable():
            return record.iri[:500]
    return None


def _fingerprint(*link: object) -> int:
    """Summed, these compare two sets of links without holding either."""
    return int.from_bytes(hashlib.blake2b(repr(link).encode(), digest_size=32).digest())


def _state(ended: int | None) -> str:
    return "current" if ended is None else f"ended in tx:{ended}"
