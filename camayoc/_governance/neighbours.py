"""The subjects one link away from a record, in either direction."""

from collections.abc import Iterator
from itertools import islice
from typing import TypedDict

from camayoc._model import terms
from camayoc._model.record import SHORT_ID, Record
from camayoc._model.vocabulary import BELIEF, TYPE, record_iri, shorten
from camayoc._store.ledger import Ledger
from camayoc._store.overruling import successor
from camayoc._store.store import Store

_MOST_EACH_WAY = 30
_LONGEST_TEXT = 200


class Node(TypedDict):
    """`kind` is `None` if no live record has this IRI."""

    iri: str
    kind: str | None
    text: str
    provenance: str | None


class Neighbour(Node):
    property: str


class Neighbours(TypedDict):
    """`cut` says that there are more. `overruled_by` is the newest trusted decision that supersedes it."""

    centre: Node
    incoming: list[Neighbour]
    outgoing: list[Neighbour]
    overruled_by: Node | None
    cut: bool


def neighbours(store: Store, ref: str) -> Neighbours:
    ledger = store.ledger
    with ledger.reading():
        record = store.resolve_live(ref)
        incoming = [*islice(_incoming(record, ledger), _MOST_EACH_WAY + 1)]
        outgoing = [*islice(_outgoing(record, ledger), _MOST_EACH_WAY + 1)]
        newer = successor(record, ledger)
    return {
        "centre": _node(record),
        "incoming": incoming[:_MOST_EACH_WAY],
        "outgoing": outgoing[:_MOST_EACH_WAY],
        "overruled_by": _node(newer) if newer else None,
        "cut": max(len(incoming), len(outgoing)) > _MOST_EACH_WAY,
    }


def _incoming(record: Record, ledger: Ledger) -> Iterator[Neighbour]:
    for other in ledger.linking_to(record.iri):
        if other.iri != record.iri and BELIEF not in other.classes:
            for predicate in dict.fromkeys(p for _, p, value in other.triples if value == record.iri):
                yield {**_node(other), "property": shorten(predicate)}


def _outgoing(record: Record, ledger: Ledger) -> Iterator[Neighbour]:
    for _, predicate, iri in record.triples:
        if isinstance(iri, str) and predicate != TYPE and iri != record.iri and not terms.is_blank(iri):
            other = ledger.live(iri)
            yield {**(_node(other) if other else _outside(iri)), "property": shorten(predicate)}


def _node(record: Record) -> Node:
    text = record.headline
    return {
        "iri": record.iri,
        "kind": record.class_name.lower(),
        "text": text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…",
        "provenance": record.provenance,
    }


def _outside(iri: str) -> Node:
    version = iri.removeprefix(record_iri(""))
    text = iri if version == iri else f"record {version[:SHORT_ID]}"
    return {"iri": iri, "kind": None, "text": text, "provenance": None}
