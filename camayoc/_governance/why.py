"""Why a subject is believed: its record, who wrote it on what grounds, and what it replaced."""

from collections.abc import Iterator
from itertools import islice
from typing import TypedDict

from camayoc._base.errors import NotFoundError
from camayoc._knowledge.facts.queries import PastCheck, past_checks
from camayoc._model import terms
from camayoc._model.record import Record
from camayoc._model.signing import to_base64
from camayoc._model.vocabulary import BELIEF, DECLARED_BY, EVIDENCE, shorten
from camayoc._store.ledger import Ledger
from camayoc._store.store import Store


class Version(TypedDict):
    """A record, with the transaction that added it. `state` is live, ended, forgotten or purged."""

    id: str
    state: str
    tx: int
    ended: int | None
    time: str
    actor: str
    role: str
    operation: str
    reason: str | None
    signer: str
    provenance: str | None
    by: str | None
    evidence: str | None
    scope: str | None
    consent: str | None
    properties: dict[str, list[str]]
    triples: str


class Link(TypedDict):
    iri: str
    property: str
    text: str
    provenance: str | None


class Why(Version):
    """The record that was asked for, the live records that link to its subject, and the subject's history.

    `links_cut` says that more records link to it. `checks` are the latest of its present value.
    """

    iri: str | None
    kind: str | None
    text: str | None
    linked_from: list[Link]
    links_cut: bool
    history: list[Version]
    checks: list[PastCheck]


_LINKS_SHOWN = _CHECKS_SHOWN = 20


def why(store: Store, ref: str) -> Why:
    ledger = store.ledger
    with ledger.reading():
        record = store.resolve(ref)
        history = ledger.history_of(record)
        if store.identity.agent is not None:
            history = _since_last_forgotten(history)
            if all(record.id != visible.id for visible in history):
                raise NotFoundError(f"{ref!r} was forgotten.")
        links = [] if record.purged else [*islice(_links_to(record.iri, ledger), _LINKS_SHOWN + 1)]
        return {
            "iri": None if record.purged else record.iri,
            "kind": None if record.purged else record.class_name.lower(),
            "text": None if record.purged else record.headline,
            **_version(record, ledger),
            "linked_from": links[:_LINKS_SHOWN],
            "links_cut": len(links) > _LINKS_SHOWN,
            "history": [_version(each, ledger) for each in reversed(history)],
            "checks": [] if record.purged else [*islice(past_checks(record.iri, ledger), _CHECKS_SHOWN)],
        }


def _since_last_forgotten(history: list[Record]) -> list[Record]:
    """What an agent may read."""
    gaps = [index for index, record in enumerate(history) if record.purged or record.is_tombstone]
    return history[max(gaps, default=-1) + 1 :]


def _links_to(iri: str, ledger: Ledger) -> Iterator[Link]:
    return (
        {
            "iri": record.iri,
            "property": shorten(predicate),
            "text": record.headline,
            "provenance": record.provenance,
        }
        for record in ledger.linking_to(iri)
        for _, predicate, value in record.triples
        if value == iri and BELIEF not in record.classes
    )


def _version(record: Record, ledger: Ledger) -> Version:
    transaction = ledger.transaction(record.added)
    if transaction is None:
        raise NotFoundError(f"tx:{record.added} is missing from the ledger. Run `camayoc audit`.")
    kept = not record.purged
    properties: dict[str, list[str]] = {}
    for subject, predicate, value in record.triples if kept else ():
        if subject == record.iri:
            properties.setdefault(shorten(predicate), []).append(terms.text_of(value))
    return {
        "id": record.id,
        "state": _state(record),
        "tx": record.added,
        "ended": record.ended,
        "time": transaction.time,
        "actor": transaction.actor.name,
        "role": transaction.actor.role,
        "operation": transaction.operation,
        "reason": transaction.reason,
        "signer": to_base64(record.signer),
        "provenance": record.provenance if kept else None,
        "by": record.text(DECLARED_BY) if kept else None,
        "evidence": record.text(EVIDENCE) if kept else None,
        "scope": record.members["scope"] if kept else None,
        "consent": record.members["consent"] if kept else None,
        "properties": properties,
        "triples": record.ntriples if kept else "",
    }


def _state(record: Record) -> str:
    if record.purged:
        return "purged"
    if record.is_tombstone:
        return "forgotten"
    return "live" if record.ended is None else "ended"
