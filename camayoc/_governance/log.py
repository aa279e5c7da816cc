"""Who changed what, and why."""

import sys
from collections.abc import Iterable
from itertools import dropwhile, islice
from typing import TypedDict

from camayoc._base.errors import check_limit
from camayoc._model.record import Record
from camayoc._model.vocabulary import BELIEF, BOUND_TO, CAM, CHALLENGE
from camayoc._store.ledger import Ledger, Transaction
from camayoc._store.store import Store

_SUBJECTS_SHOWN = 5


class Subject(TypedDict):
    """`change` is added, corrected, forgotten or purged. Nothing more is known of a purged one."""

    iri: str | None
    text: str | None
    change: str


class Entry(TypedDict):
    """`added`, `ended` and `purged` are ids. `subjects` describes the first few records that were added."""

    tx: int
    time: str
    actor: str
    role: str
    surface: str
    operation: str
    reason: str | None
    added: list[str]
    ended: list[str]
    purged: list[str]
    subjects: list[Subject]


def log(
    store: Store,
    *,
    since: str | None,
    actor: str | None,
    ref: str | None,
    before: int | None,
    limit: int | None,
) -> list[Entry]:
    store.identity.require_owner("read the log")
    check_limit(limit)
    ledger = store.ledger
    with ledger.reading():
        after = 0 if since is None else store.tx_at(since)
        found = ledger.transactions(after, newest_first=True) if ref is None else _about(store, ref, after)
        if before is not None:
            found = dropwhile(lambda transaction: transaction.tx >= before, found)
        chosen = (transaction for transaction in found if actor in (None, transaction.actor.name))
        return [
            _entry(transaction, ledger) for transaction in islice(chosen, limit and min(limit, sys.maxsize))
        ]


def _about(store: Store, ref: str, after: int) -> Iterable[Transaction]:
    """The transactions that wrote a subject, or its grounds and checks."""
    ledger, record = store.ledger, store.resolve(ref)
    records = ledger.history_of(record)
    if not record.purged:
        records += ledger.ever_linking_to(record.iri, BOUND_TO)
    numbers = sorted({each.added for each in records if each.added > after}, reverse=True)
    return filter(None, map(ledger.transaction, numbers))


def _entry(transaction: Transaction, ledger: Ledger) -> Entry:
    added = transaction.added_ids
    return {
        "tx": transaction.tx,
        "time": transaction.time,
        "actor": transaction.actor.name,
        "role": transaction.actor.role,
        "surface": transaction.actor.surface,
        "operation": transaction.operation,
        "reason": transaction.reason,
        "added": added,
        "ended": list(transaction.ended),
        "purged": list(transaction.purged),
        "subjects": [_subject(record_id, ledger) for record_id in added[:_SUBJECTS_SHOWN]],
    }


def _subject(record_id: str, ledger: Ledger) -> Subject:
    record = ledger.record(record_id)
    if record is None or record.purged:
        return {"iri": None, "text": None, "change": "purged"}
    before = ledger.live(record.iri, record.added - 1)
    if record.is_tombstone:
        return {"iri": record.iri, "text": _text(before, ledger) if before else None, "change": "forgotten"}
    return {"iri": record.iri, "text": _text(record, ledger), "change": "corrected" if before else "added"}


def _text(record: Record, ledger: Ledger) -> str:
    """A belief has no headline, and a challenge's would pass for the write that it holds back."""
    if BELIEF in record.classes and (claim := ledger.live(record.text(BOUND_TO) or "", record.added)):
        return f"the belief in {claim.headline} ({record.text(CAM + 'groundedness')})"
    return f"a challenge: {record.headline}" if CHALLENGE in record.classes else record.headline
