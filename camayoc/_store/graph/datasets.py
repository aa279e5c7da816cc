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
from camayoc._model.record import Record, Writer
from camayoc._model.standing import Standing, claimed_links, is_decision, own_standing
from camayoc._model.terms import Literal, Term, encode_term
from camayoc._model.vocabulary import (
    CAM,
    CHALLENGE,
    DECLARED_BY,
    LABEL,
    PLANE,
    PROV,
    TOMBSTONE,
    TYPE,
    URN,
    XSD,
    record_iri,
)
from camayoc._store.checkout.view import Manifest, View
from camayoc._store.gate.challenge import sides
from camayoc._store.graph.worker import edit
from camayoc._store.ledger import Ledger, Position, Shelf, Transaction
from camayoc._store.standing import Restatement, Succession

_STANDING = PLANE + "standing"
_BATCH_CHARACTERS = 16_000_000


class Edit(NamedTuple):
    """A change that has been read out of the ledger, as the arguments of `worker.edit`."""

    removed: list[str]
    added: list[str]
    restated: list[tuple[str, str]]
    dropped: list[str]
    standings: str


class Change(NamedTuple):
    """N-Quads, in pieces of whole lines. The removals come first.

    `restated` is read last, and replaces what the graph of standings says of each subject.
    `dropped` are subjects to remove whole, whose old triples are no longer to be had.
    """

    removed: Iterable[str]
    added: Iterable[str]
    restated: Iterable[tuple[str, str]] = ()
    dropped: Iterable[str] = ()

    def apply(self, store: ox.Store) -> None:
        in_bulk = edit(
            store, _batches(self.removed), _batches(self.added), self.restated, self.dropped, _STANDING
        )
        store.flush()
        if in_bulk:  # Each bulk load leaves tables of its own, and every look-up would try them all.
            store.optimize()

    def as_edit(self) -> Edit:
        removed, added = "".join(self.removed), "".join(self.added)
        return Edit([removed], [added], [*self.restated], [*self.dropped], _STANDING)


class Dataset(Protocol):
    """A view of the ledger. Call its methods, and use up what they return, inside `Ledger.reading`."""

    def whole(self, as_of: int | None = None) -> Change: ...

    def since(self, position: Position, had: Manifest) -> Change | None:
        """What takes a store from `position` to the head, or `None` if it must be deleted."""

    def followed(self) -> tuple[str, Callable[[], Manifest]]:
        """The name of the overlay that it holds, and what that has. `since` is given the latter back."""

    def edition(self) -> str:
        """Names whatever `since` does not follow. A store of another edition is rebuilt."""


class Live(NamedTuple):
    """The trusted records and subclass axioms in the default graph, and the leads in `plane:inferred`.

    `plane:standing` says of each trusted decision whether it is in force, and names a trusted record's
    commit, and the agent that wrote it, if one did.
    """

    ledger: View
    axioms: Callable[[], str]

    def whole(self, as_of: int | None = None) -> Change:
        restatement = Restatement(self.ledger, as_of, from_nothing=True)
        records = map(_filed, restatement.watch(self.ledger.shelved(as_of=as_of)))
        restated = _restated(restatement, self.ledger.shelved([Shelf.TOMBSTONES], as_of))
        return Change((), chain(records, [self.axioms()]), restated)

    def since(self, position: Position, had: Manifest) -> Change | None:
        delta = self.ledger.delta(position)
        if delta is None:
            return None
        restatement = Restatement(self.ledger, from_nothing=False)
        gone: list[str] = []

        def removed() -> Iterator[str]:
            for record in restatement.watch(delta.removed):
                if is_decision(record) and not self.ledger.live(record.iri):
                    gone.append(record.iri)
                yield _filed(record)

        files = self.ledger.difference(had)
        restatement.touch(files.unlinked)
        added = map(_filed, restatement.watch(chain(delta.added, files.added)))
        cleared = ((iri, "") for iri in gone)
        return Change(
            removed(), added, chain(cleared, _restated(restatement, delta.tombstones)), files.dropped
        )

    def followed(self) -> tuple[str, Callable[[], Manifest]]:
        return self.ledger.overlay.name, lambda: self.ledger.manifest

    def edition(self) -> str:
        return " ".join(["live/5", *self.ledger.shelved_ids(Shelf.SHAPE_SETS)])


def _filed(record: Record) -> str:
    return nquads(record) + _standing(record, own_standing(record))


def _restated(restatement: Restatement, tombstones: Iterable[Record]) -> Iterator[tuple[str, str]]:
    for record, standing in restatement.standings(tombstones):
        yield record.iri, _standing(record, standing)


def _standing(record: Record, standing: Standing) -> str:
    if not standing.trusted:
        return ""
    said = [*_written(record)]
    if is_decision(record):
        said += [
            ("inForce", Literal(str(standing.in_force).lower(), XSD + "boolean")),
            ("standing", Literal("in force" if standing.status in (None, "accepted") else standing.status)),
            *(("supersededBy", successor) for successor in standing.successors),
        ]
    return "".join(f"<{record.iri}> <{CAM}{name}> {encode_term(o)} <{_STANDING}> .\n" for name, o in said)


def _written(record: Record) -> Iterator[tuple[str, Term]]:
    if record.writer.role == "agent":
        yield "writtenByAgent", Literal(record.writer.name)
    if commit := record.commit:
        yield "writtenAtCommit", Literal(commit)


def nquads(record: Record) -> str:
    """A live record, in the graph of its plane."""
    return record.scoped_ntriples(record.id) if record.trusted else in_graph(record, PLANE + "inferred")


def in_graph(record: Record, graph: str) -> str:
    return record.scoped_ntriples(record.id).replace(" .\n", f" <{graph}> .\n")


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

    def since(self, position: Position, had: Manifest) -> Change | None:
        ledger = self.ledger
        if ledger.position(position.tx) != position or any(
            t.purged for t in ledger.transactions(position.tx)
        ):
            return None
        return self._adding(ledger.transactions(position.tx))

    def followed(self) -> tuple[str, Callable[[], Manifest]]:
        return "", dict

    def edition(self) -> str:
        return "history/5"

    def _adding(self, transactions: Iterable[Transaction]) -> Change:
        return Change((), (piece for transaction in transactions for piece in self._nquads(transaction)))

    def _nquads(self, transaction: Transaction) -> Iterator[str]:
        activity, time = f"{URN}tx:{transaction.tx}", Literal(transaction.time, XSD + "dateTime")
        actor = Writer(*transaction.actor[:2])
        yield _describe(activity, _activity(transaction, _actor(actor), time))
        generated: _Pairs = [
            (TYPE, PROV + "Entity"),
            (PROV + "wasGeneratedBy", activity),
            (PROV + "generatedAtTime", time),
        ]
        writers = {actor}
        # One at a time: an import may be a single transaction of the whole store.
        for record_id in transaction.added_ids:
            record = self._readable(record_id)
            # A teammate's record is its writer's, and not theirs who ran `sync`.
            writer = record.writer if record else actor
            writers.add(writer)
            yield _describe(record_iri(record_id), [*generated, (PROV + "wasAttributedTo", _actor(writer))])
            if record:
                yield _describe(record_iri(record.id), _content(record))
                yield in_graph(record, record_iri(record.id))
                if CHALLENGE in record.classes:
                    yield from self._sides(record)
        yield from map(_agent, writers)
        for record, is_retired in self._turned(transaction):
            if record.trusted:
                yield _turn(record, activity, in_force=not is_retired)
        ended: _Pairs = [(PROV + "wasInvalidatedBy", activity), (PROV + "invalidatedAtTime", time)]
        for record_id in transaction.ended:
            yield _describe(record_iri(record_id), ended)
        for digest in transaction.purged:
            if self.ledger.record(digest):  # The others are reasons.
                yield _describe(record_iri(digest), [(CAM + "purgedBy", activity)])

    def _sides(self, challenge: Record) -> Iterator[str]:
        entity = record_iri(challenge.id)
        for number, side in enumerate(sides(challenge, self.ledger)):
            node, position = f"{entity}:side:{number}", "holds" if side.is_contested else "proposes"
            said = {CAM + "position": position, CAM + "says": side.says, DECLARED_BY: side.by}
            yield _describe(entity, [(CAM + "side", node)])
            yield _describe(node, [(name, Literal(text)) for name, text in said.items()])
            if source := side.source:
                written = ((CAM + name, value) for name, value in _written(source))
                yield _agent(source.writer)
                yield _describe(node, [(PROV + "wasAttributedTo", _actor(source.writer)), *written])

    def _readable(self, record_id: str) -> Record | None:
        record = self.ledger.record(record_id)
        return record if record and not record.purged else None

    def _turned(self, transaction: Transaction) -> Iterator[tuple[Record, bool]]:
        """The live records that a transaction retired (`True`) or reinstated.

        A live subject passes no change down its chain, so a new link costs the same however long that is.
        """
        before, after = Succession(self.ledger, transaction.tx - 1), Succession(self.ledger, transaction.tx)
        seen, linking = set(), []
        for added in filter(None, map(self._readable, transaction.added_ids)):
            seen.add(added.iri)
            if claimed_links(added):
                linking.append(added)
            if not added.is_tombstone and after.standing(added).retired:
                yield added, True
        linking += filter(claimed_links, filter(None, map(self._readable, transaction.ended)))
        rings = {state.cycle(record.iri) for record in linking for state in (before, after)}
        waiting = [*chain(*map(claimed_links, linking), *rings)]
        for iri in waiting:
            if iri in seen:
                continue
            seen.add(iri)
            if record := after.live(iri):
                if (is_retired := after.of(iri).retired) != before.of(iri).retired:
                    yield record, is_retired
            elif after.is_superseded(iri) != before.is_superseded(iri):
                waiting += before.counting_links(iri) + after.counting_links(iri)


def _actor(writer: Writer) -> str:
    """The role is in the IRI, so that an agent that takes the owner's name is still someone else."""
    return f"{URN}actor:{writer.role}:{quote(writer.name, safe='')}"


def _agent(writer: Writer) -> str:
    return _describe(_actor(writer), [(TYPE, PROV + "Agent"), (LABEL, Literal(writer.name))])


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


def _turn(record: Record, activity: str, *, in_force: bool) -> str:
    turn, said = f"{activity}:turn:{record.id}", Literal(str(in_force).lower(), XSD + "boolean")
    link = _describe(record_iri(record.id), [(PROV + "qualifiedInfluence", turn)])
    return link + _describe(turn, [(PROV + "activity", activity), (CAM + "inForce", said)])


def _content(record: Record) -> _Pairs:
    yield PROV + "specializationOf", record.iri
    yield from ((CAM + name, value) for name, value in _written(record))
    if record.previous:
        yield PROV + "wasRevisionOf", record_iri(record.previous)
    if record.is_tombstone:
        yield TYPE, TOMBSTONE
    for source in record.links(_DERIVED_FROM):
        yield _DERIVED_FROM, source


def _describe(subject: str, pairs: _Pairs) -> str:
    return terms.encode((subject, predicate, value) for predicate, value in pairs)
