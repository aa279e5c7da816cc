"""Who changed what, and why: by transaction, or triple by triple."""

import sys
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from typing import Literal, TypedDict, cast

from camayoc._base.errors import check_limit
from camayoc._model.change import WriterRole
from camayoc._model.record import Record
from camayoc._model.terms import Term, is_blank
from camayoc._model.vocabulary import BELIEF, BOUND_TO, CAM, CHALLENGE
from camayoc._store.attribution import commit_of
from camayoc._store.ledger import Ledger, Shelf, Transaction
from camayoc._store.ledger.rows import shelf_of
from camayoc._store.store import Store

_SUBJECTS_SHOWN = 5


class LoggedSubject(TypedDict):
    """`change` is added, corrected, forgotten or purged. Nothing more is known of a purged one."""

    iri: str | None
    text: str | None
    change: Literal["added", "corrected", "forgotten", "purged"]
    commit: str | None


class LogEntry(TypedDict):
    """`added`, `ended` and `purged` are ids. `subjects` describes the first few records that were added.

    `commit` is the git commit that the actor wrote them at. A transaction that only brings in records, such
    as `sync` or `undo`, has none: each subject has its own writer's.
    """

    tx: int
    time: str
    actor: str
    role: WriterRole
    surface: str
    operation: str
    reason: str | None
    commit: str | None
    added: list[str]
    ended: list[str]
    purged: list[str]
    subjects: list[LoggedSubject]


def log(
    store: Store,
    *,
    since: str | None,
    actor: str | None,
    ref: str | None,
    before: int | None,
    limit: int | None,
) -> list[LogEntry]:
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


def _entry(transaction: Transaction, ledger: Ledger) -> LogEntry:
    added = transaction.added_ids
    return {
        "tx": transaction.tx,
        "time": ledger.clock_at(transaction),
        "actor": transaction.actor.name,
        "role": cast("WriterRole", transaction.actor.role),
        "surface": transaction.actor.surface,
        "operation": transaction.operation,
        "reason": transaction.reason,
        "commit": commit_of(transaction, ledger),
        "added": added,
        "ended": list(transaction.ended),
        "purged": list(transaction.purged),
        "subjects": [_subject(record_id, ledger) for record_id in added[:_SUBJECTS_SHOWN]],
    }


def _subject(record_id: str, ledger: Ledger) -> LoggedSubject:
    record = ledger.record(record_id)
    if record is None or record.purged:
        return {"iri": None, "text": None, "change": "purged", "commit": None}
    before = ledger.live(record.iri, record.added - 1)
    if record.is_tombstone:
        return {
            "iri": record.iri,
            "text": _text(before, ledger) if before else None,
            "change": "forgotten",
            "commit": record.commit,
        }
    return {
        "iri": record.iri,
        "text": _text(record, ledger),
        "change": "corrected" if before else "added",
        "commit": record.commit,
    }


def _text(record: Record, ledger: Ledger) -> str:
    """A belief has no headline, and a challenge's would pass for the write that it holds back."""
    if BELIEF in record.classes and (claim := ledger.live(record.text(BOUND_TO) or "", record.added)):
        return f"the belief in {claim.headline} ({record.text(CAM + 'groundedness')})"
    return f"a challenge: {record.headline}" if CHALLENGE in record.classes else record.headline


# The trusted plane's changes, triple by triple, for a consumer that follows the store.

TripleValue = str | dict[str, str] | None
"""A literal's text, `{"ref": IRI}`, or nothing."""


class TripleChange(TypedDict):
    """`op` is assert, or retract if there is no new `value`."""

    tx: int
    entity: str
    attribute: str
    value: TripleValue
    old_value: TripleValue
    graph: str
    op: Literal["assert", "retract"]


class Changes(TypedDict):
    """Resume from `position`. Unless `complete`, a purge or new shapes changed more than is listed."""

    version: int
    position: str
    complete: bool
    changes: list[TripleChange]


def changes(store: Store, since: str | None) -> Changes:
    store.identity.require_owner("read the log")
    ledger, complete = store.ledger, True
    found: list[TripleChange] = []
    with ledger.reading():
        after = 0 if since is None else store.tx_at(since)
        # Not the net change: a consumer may have judged a state between two of these transactions.
        for transaction in ledger.transactions(after):
            ended, added = (
                [record for record in map(ledger.record, ids) if record and not record.purged]
                for ids in (transaction.ended, transaction.added_ids)
            )
            if transaction.purged or Shelf.SHAPE_SETS in map(shelf_of, (*ended, *added)):
                complete = after == 0
            found += _differences(transaction.tx, _values(ended), _values(added))
        return {"version": 1, "position": f"tx:{ledger.head().tx}", "complete": complete, "changes": found}


_Values = dict[tuple[str, str], dict[Term, None]]


def _values(records: Iterable[Record]) -> _Values:
    """The trusted values of each entity and attribute. Blank nodes have no name to report them by."""
    values: _Values = {}
    for record in records:
        if shelf_of(record) == Shelf.TRUSTED:
            for subject, predicate, value in record.triples:
                if subject == record.iri and not is_blank(value):
                    values.setdefault((subject, predicate), {})[value] = None
    return values


def _differences(tx: int, before: _Values, after: _Values) -> Iterator[TripleChange]:
    for entity, attribute in sorted(before.keys() | after.keys()):
        old, new = before.get((entity, attribute), {}), after.get((entity, attribute), {})
        gone, come = [v for v in old if v not in new], [v for v in new if v not in old]
        pairs: list[tuple[Term | None, Term | None]] = [
            *((None, v) for v in gone),
            *((v, None) for v in come),
        ]
        for value, old_value in [(come[0], gone[0])] if len(come) == len(gone) == 1 else pairs:
            yield {
                "tx": tx,
                "entity": entity,
                "attribute": attribute,
                "value": _value(value),
                "old_value": _value(old_value),
                "graph": "ROOT",
                "op": "retract" if value is None else "assert",
            }


def _value(term: Term | None) -> TripleValue:
    return {"ref": term} if isinstance(term, str) else term and term.text
