"""What the index holds: how a ledger becomes the quads of the live and the history dataset.

Only the chain speaks in the default graph, so no record can forge an activity. The one exception is
`prov:wasDerivedFrom`, which is the record's own word.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, takewhile
from typing import NamedTuple, Protocol
from urllib.parse import quote

import pyoxigraph as ox

from camayoc._model import terms
from camayoc._model.record import Record
from camayoc._model.terms import Literal, Term
from camayoc._model.vocabulary import CAM, LABEL, PLANE, PROV, TOMBSTONE, TYPE, URN, XSD, record_iri
from camayoc._store.ledger import Ledger, Position, Shelf, Transaction

_BATCH_CHARACTERS = 16_000_000
_BULK_CHARACTERS = 200_000


class Change(NamedTuple):
    """N-Quads, in pieces of whole lines. The removals come first."""

    removed: Iterable[str]
    added: Iterable[str]

    def apply(self, store: ox.Store) -> None:
        # Not `load` or `update`, which rename blank nodes. A quad is rewritten alike coming and going.
        for batch in _batches(self.removed):
            for quad in _quads(batch):
                store.remove(quad)
        in_bulk = False
        for batch in _batches(self.added):
            in_bulk |= len(batch) > _BULK_CHARACTERS
            (store.bulk_extend if in_bulk else store.extend)(_quads(batch))
        store.flush()
        if in_bulk:  # Each bulk load leaves tables of its own, and every look-up would try them all.
            store.optimize()


class Dataset(Protocol):
    """A view of the ledger. Call its methods, and use up what they return, inside `Ledger.reading`."""

    def whole(self, as_of: int | None = None) -> Change: ...

    def since(self, position: Position) -> Change | None:
        """What takes a store from `position` to the head, or `None` if it must be deleted."""

    def edition(self) -> str:
        """Names whatever `since` does not follow. A store of another edition is rebuilt."""


class Live(NamedTuple):
    """The trusted records and subclass axioms in the default graph, and the leads in `plane:inferred`."""

    ledger: Ledger
    axioms: Callable[[], str]

    def whole(self, as_of: int | None = None) -> Change:
        return Change((), chain(map(nquads, self.ledger.shelved(as_of=as_of)), [self.axioms()]))

    def since(self, position: Position) -> Change | None:
        delta = self.ledger.delta(position)
        if delta is None:
            return None
        return Change(map(nquads, delta.removed), map(nquads, delta.added))

    def edition(self) -> str:
        return " ".join(["live/1", *self.ledger.shelved_ids(Shelf.SHAPE_SETS)])


def nquads(record: Record) -> str:
    """A live record, in the graph of its plane."""
    return record.scoped_ntriples(record.id) if record.trusted else in_graph(record, PLANE + "inferred")


def in_graph(record: Record, graph: str) -> str:
    return record.scoped_ntriples(record.id).replace(" .\n", f" <{graph}> .\n")


def _quads(text: str) -> Iterator[ox.Quad]:
    return ox.parse(text, ox.RdfFormat.N_QUADS, lenient=True)


def _batches(pieces: Iterable[str]) -> Iterator[str]:
    batch, size = [], 0
    for piece in pieces:
        batch.append(piece)
        size += len(piece)
        if size >= _BATCH_CHARACTERS:
            yield "".join(batch)
            batch, size = [], 0
    yield "".join(batch)


# The history dataset: the chain as PROV-O, and each record's triples in a graph named by its entity.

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
