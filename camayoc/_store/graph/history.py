"""The history dataset: the chain as PROV-O, and each record's triples in a graph named by its entity.

Only the chain speaks in the default graph, so no record can forge an activity. The one exception is
`prov:wasDerivedFrom`, which is the record's own word.
"""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import quote

from camayoc._model import terms
from camayoc._model.record import Record
from camayoc._model.terms import Literal, Term
from camayoc._model.vocabulary import CAM, LABEL, PROV, TOMBSTONE, TYPE, URN, XSD, record_iri
from camayoc._store.graph.datasets import Change, in_graph
from camayoc._store.ledger import Ledger, Position, Transaction

_Pairs = Iterable[tuple[str, Term]]
_DERIVED_FROM = PROV + "wasDerivedFrom"


class History(NamedTuple):
    """A transaction only ever adds quads, unless it purges."""

    ledger: Ledger

    def whole(self, as_of: int | None = None) -> Change:
        return self._adding(takewhile(lambda t: as_of is None or t.tx <= as_of, self.ledger.transactions()))

    def since(self, position: Position) -> Change | None:
        ledger = self.ledger
        if ledger.position(position.tx) != position or any(
            t.purged for t in ledger.transactions(position.tx)
        ):
            return None
        return self._adding(ledger.transactions(position.tx))

    def edition(self) -> str:
        return "history/1"

    def _adding(self, transactions: Iterable[Transaction]) -> Change:
        return Change((), (piece for transaction in transactions for piece in self._nquads(transaction)))

    def _nquads(self, transaction: Transaction) -> Iterator[str]:
        activity, time = f"{URN}tx:{transaction.tx}", Literal(transaction.time, XSD + "dateTime")
        name, role, _ = transaction.actor
        # The role is in the IRI, so that an agent that takes the owner's name is still someone else.
        actor = f"{URN}actor:{role}:{quote(name, safe='')}"
        yield _describe(actor, [(TYPE, PROV + "Agent"), (LABEL, Literal(name))])
        yield _describe(activity, _activity(transaction, actor, time))
        generated: _Pairs = [
            (TYPE, PROV + "Entity"),
            (PROV + "wasGeneratedBy", activity),
            (PROV + "generatedAtTime", time),
            (PROV + "wasAttributedTo", actor),
        ]
        for record_id in transaction.added_ids:
            yield _describe(record_iri(record_id), generated)
            if (record := self.ledger.record(record_id)) and not record.purged:
                yield _describe(record_iri(record_id), _content(record))
                yield in_graph(record, record_iri(record_id))
        ended: _Pairs = [(PROV + "wasInvalidatedBy", activity), (PROV + "invalidatedAtTime", time)]
        for record_id in transaction.ended:
            yield _describe(record_iri(record_id), ended)
        for digest in transaction.purged:
            if self.ledger.record(digest):  # The others are reasons.
                yield _describe(record_iri(digest), [(CAM + "purgedBy", activity)])


def _activity(transaction: Transaction, actor: str, time: Literal) -> _Pairs:
    yield TYPE, PROV + "Activity"
    yield CAM + "tx", Literal(str(transaction.tx), XSD + "integer")
    yield PROV + "startedAtTime", time
    yield PROV + "endedAtTime", time
    yield PROV + "wasAssociatedWith", actor
    yield CAM + "role", Literal(transaction.actor.role)
    yield CAM + "surface", Literal(transaction.actor.surface)
    yield CAM + "operation", Literal(transaction.operation)
    if transaction.reason is not None:
        yield CAM + "reason", Literal(transaction.reason)


def _content(record: Record) -> _Pairs:
    yield PROV + "specializationOf", record.iri
    if record.previous:
        yield PROV + "wasRevisionOf", record_iri(record.previous)
    if record.is_tombstone:
        yield TYPE, TOMBSTONE
    for source in record.links(_DERIVED_FROM):
        yield _DERIVED_FROM, source


def _describe(subject: str, pairs: _Pairs) -> str:
    return terms.encode((subject, predicate, value) for predicate, value in pairs)
