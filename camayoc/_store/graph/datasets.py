"""What the index holds: how a ledger becomes quads."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple, Protocol

import pyoxigraph as ox

from camayoc._model.record import Record
from camayoc._model.vocabulary import PLANE
from camayoc._store.ledger import Ledger, Position, Shelf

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
