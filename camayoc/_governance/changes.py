"""The trusted plane's changes, triple by triple, for a consumer that follows the store."""

from collections.abc import Iterable, Iterator
from typing import Literal, TypedDict

from camayoc._model.record import Record
from camayoc._model.terms import Term, is_blank
from camayoc._store.ledger import Shelf
from camayoc._store.ledger.rows import shelf_of
from camayoc._store.store import Store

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
