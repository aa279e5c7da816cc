"""Format 1: the tables, and how values become their rows.

`records.subject`, `shelf`, `added` and `ended`, and all of `links`, are caches of what the bodies and
the chain say. They hold digests instead of IRIs, so only a body or a reason ever holds users' text.
"""

import hashlib
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

from camayoc._base.errors import UnreachableError
from camayoc._model.record import Description, Record
from camayoc._model.vocabulary import IDENTIFIER, SHAPE_SET, TOMBSTONE
from camayoc._store.ledger.chain import Actor, Transaction

FORMAT = 1
AUDIT_ADVICE = "Run `camayoc audit` to list the damage, and `camayoc restore` to go back to a backup."

SCHEMA = (
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE transactions (
        tx {serial} PRIMARY KEY, time TEXT NOT NULL,
        actor TEXT NOT NULL, role TEXT NOT NULL, surface TEXT NOT NULL, operation TEXT NOT NULL,
        reason TEXT, reason_salt TEXT, reason_digest TEXT,
        added {bytes} NOT NULL, ended {bytes} NOT NULL, purged {bytes} NOT NULL,
        signer {bytes} NOT NULL, hash {bytes} NOT NULL, signature {bytes} NOT NULL)""",
    """CREATE TABLE records (
        seq {serial} PRIMARY KEY, id {bytes} NOT NULL UNIQUE, subject {bytes} NOT NULL,
        shelf INTEGER NOT NULL, added BIGINT NOT NULL, ended BIGINT,
        signer {bytes} NOT NULL, signature {bytes} NOT NULL, body TEXT)""",
    "CREATE INDEX records_by_subject ON records (subject, seq)",
    "CREATE INDEX records_current ON records (shelf, seq) WHERE ended IS NULL",
    # `ended` is 0 while the record is current, so those links lie together however long history grows.
    """CREATE TABLE links (
        target BIGINT NOT NULL, predicate BIGINT NOT NULL, ended BIGINT NOT NULL, seq BIGINT NOT NULL,
        PRIMARY KEY (target, predicate, ended, seq)){clustered}""",
)

RECORD = "r.id, r.body, r.signer, r.signature, r.added, r.ended"
HEADING = "time, actor, role, surface, operation, reason"
TRANSACTION = (
    "tx, time, actor, role, surface, operation, reason, reason_salt, reason_digest, "
    "added, ended, purged, signer, hash, signature"
)


class Shelf(IntEnum):
    """Where a record is kept: on one of the two planes, or with the ledger's own bookkeeping."""

    TRUSTED = 0
    QUARANTINE = 1
    TOMBSTONES = 2
    SHAPE_SETS = 3


LIVE = (Shelf.TRUSTED, Shelf.QUARANTINE)


def shelf_of(record: Description) -> Shelf:
    classes = record.classes
    if TOMBSTONE in classes:
        return Shelf.TOMBSTONES
    if SHAPE_SET in classes:
        return Shelf.SHAPE_SETS
    return Shelf.TRUSTED if record.trusted else Shelf.QUARANTINE


def subject_key(iri: str) -> bytes:
    return hashlib.sha256(iri.encode(errors="surrogatepass")).digest()[:16]


@lru_cache(maxsize=1024)
def link_key(iri: str) -> int:
    """Short enough to collide, so whoever follows a link checks the record that it leads to."""
    return int.from_bytes(subject_key(iri)[:6], signed=True)


def links_of(record: Description) -> set[tuple[int, int]]:
    """The target and predicate of each triple that ends in an IRI, `rdf:type` too, or in an identifier."""
    return {
        (link_key(o if isinstance(o, str) else o.text), link_key(p))
        for _, p, o in record.triples
        if (o[:2] != "_:" if isinstance(o, str) else p == IDENTIFIER)
    }


def to_record(row: Sequence[Any]) -> Record:
    """Refuses a body that is not the one its id names, so that damage is never given as an answer."""
    digest, body = row[:2]
    intact = body is None or (isinstance(body, str) and hashlib.sha256(body.encode()).digest() == digest)
    if not (intact and isinstance(digest, bytes)):
        raise UnreachableError(f"A record that was added in tx:{row[4]} is damaged. {AUDIT_ADVICE}")
    return Record(digest.hex(), *row[1:])


def from_record(seq: int, record: Record, tx: int) -> tuple[Any, ...]:
    looked_up_by = (bytes.fromhex(record.id), subject_key(record.iri), int(shelf_of(record)))
    return (seq, *looked_up_by, tx, record.signer, record.signature, record.body)


class Heading(NamedTuple):
    """Who did what, when and why: a transaction without its records."""

    time: str
    actor: Actor
    operation: str
    reason: str | None


def to_heading(row: Sequence[Any]) -> Heading:
    time, name, role, surface, operation, reason = row
    return Heading(time, Actor(name, role, surface), operation, reason)


def to_transaction(row: Sequence[Any]) -> Transaction:
    tx, time, name, role, surface, operation, reason, salt, digest, added, ended, purged, *signed = row
    signer, hashed, signature = signed
    ids = _split(added)
    pairs = list(zip(ids[::2], ids[1::2], strict=False))
    said = (tx, time, Actor(name, role, surface), operation, reason, salt, digest)
    return Transaction(*said, pairs, _split(ended), _split(purged), signer, hashed.hex(), signature)


def from_transaction(t: Transaction) -> tuple[Any, ...]:
    ids = (bytes.fromhex("".join(part)) for part in (map("".join, t.added), t.ended, t.purged))
    said = (t.tx, t.time, *t.actor, t.operation, t.reason, t.reason_salt, t.reason_digest)
    return (*said, *ids, t.signer, bytes.fromhex(t.hash), t.signature)


def _split(digests: bytes) -> list[str]:
    return [digests[start : start + 32].hex() for start in range(0, len(digests), 32)]
