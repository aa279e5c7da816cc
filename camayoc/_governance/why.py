"""Why a subject is believed: its record, who wrote it on what grounds, and what links to it."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, TypedDict, cast

from camayoc._base.errors import NotFoundError
from camayoc._knowledge.decisions.chain import Step, chain
from camayoc._knowledge.decisions.whole import Whole, whole
from camayoc._knowledge.facts.queries import PastCheck, past_checks
from camayoc._model import terms
from camayoc._model.change import Consent, Provenance, WriterRole, provenance_of
from camayoc._model.record import SHORT_ID, Record
from camayoc._model.signing import to_base64
from camayoc._model.standing import DecisionStatus, is_decision
from camayoc._model.vocabulary import BELIEF, DECLARED_BY, EVIDENCE, SOURCE, TYPE, record_iri, shorten
from camayoc._store.attribution import Writer, attribution
from camayoc._store.checkout.overlay import LINE, UNCOMMITTED, Followed
from camayoc._store.ledger import Ledger
from camayoc._store.rulings import Outcome, outcome
from camayoc._store.standing import Succession
from camayoc._store.store import Store

RecordState = Literal["live", "ended", "forgotten", "purged"]


class Version(TypedDict):
    """A record, with the transaction that added it. `state` is live, ended, forgotten or purged.

    One that is only in a followed file has `tx` 0, and an empty `time` and `signer`. `commit` is the
    git commit that its writer had checked out, which `sync` and `undo` leave as it was. `outcome` says
    that review or `sync` ended it, or the lead or challenge whose tombstone it is.
    """

    id: str
    state: RecordState
    outcome: Outcome | None
    tx: int
    ended: int | None
    time: str
    actor: str
    role: WriterRole
    operation: str
    reason: str | None
    signer: str
    commit: str | None
    provenance: Provenance | None
    by: str | None
    evidence: str | None
    scope: str | None
    consent: Consent | None
    properties: dict[str, list[str]]
    triples: str


class Link(TypedDict):
    iri: str
    property: str
    text: str
    provenance: Provenance | None


class Why(Version):
    """The record that was asked for, the live records that link to its subject, and the subject's history.

    `links_cut` says that more records link to it. `checks` are the latest of its present value.
    `status` and `superseded_by` are what `decisions` says of a live record, and so are `amends`,
    `amended_by`, `source`, `line` and `uncommitted`. `chain` has the nearest decisions that these links
    lead through, oldest first, and `chain_cut` says that there are more.
    """

    iri: str | None
    kind: str | None
    text: str | None
    writer: Writer | None
    evidence_absent: bool
    status: DecisionStatus | None
    superseded_by: str | None
    amends: list[str]
    amended_by: list[str]
    chain: list[Step]
    chain_cut: bool
    source: str | None
    line: int | None
    uncommitted: bool
    linked_from: list[Link]
    links_cut: bool
    history: list[Version]
    checks: list[PastCheck]


_LINKS_SHOWN = _CHECKS_SHOWN = 20


def why(store: Store, ref: str) -> Why:
    ledger = store.view
    with ledger.reading():
        record = store.forwarded(store.resolve(ref))
        history = ledger.history_of(record)
        if store.identity.agent is not None:
            history = _since_last_forgotten(history)
            if all(record.id != visible.id for visible in history):
                raise NotFoundError(f"{ref!r} was {_how_it_went(record, ledger)}.")
        links = [] if record.purged else [*islice(_links_to(record.iri, ledger), _LINKS_SHOWN + 1)]
        version = _version(record, ledger)
        attributed = None if record.purged else attribution(record, store.project)
        succession = Succession(ledger)
        standing = succession.standing(record) if version["state"] == "live" else None
        may_have_chain = standing and (standing.successor or is_decision(record))
        steps, is_cut = chain(record, succession, store.project) if may_have_chain else ([], False)
        return {
            "iri": None if record.purged else record.iri,
            "kind": None if record.purged else record.class_name.lower(),
            "text": None if record.purged else record.headline,
            **version,
            "writer": attributed["writer"] if attributed else None,
            "evidence": attributed["evidence"] if attributed else None,
            "evidence_absent": bool(attributed and attributed["evidence_absent"]),
            "status": standing.status if standing else None,
            "superseded_by": standing.successor if standing else None,
            "amends": [older.iri for older in succession.amended(record)] if steps else [],
            "amended_by": [newer.iri for newer in succession.amendments(record)] if steps else [],
            "chain": steps,
            "chain_cut": is_cut,
            "source": None if record.purged else record.text(SOURCE),
            "line": int(record.text(LINE) or 1) if isinstance(record, Followed) else None,
            "uncommitted": isinstance(record, Followed) and record.text(UNCOMMITTED) is not None,
            "linked_from": links[:_LINKS_SHOWN],
            "links_cut": len(links) > _LINKS_SHOWN,
            "history": [_version(each, ledger) for each in reversed(history)],
            "checks": [] if record.purged else [*islice(past_checks(record.iri, ledger), _CHECKS_SHOWN)],
        }


def document(store: Store, ref: str) -> Whole | None:
    """The whole text of an ADR, for whoever may ask `why` of it."""
    view = store.view
    record = view.record(why(store, ref)["id"])
    return whole(store, record, view) if record else None


def _how_it_went(record: Record, ledger: Ledger) -> str:
    last = ledger.history_of(record)[-1]
    return outcome(last, ledger) or "forgotten"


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
            "provenance": provenance_of(record),
        }
        for record in ledger.linking_to(iri)
        for _, predicate, value in record.triples
        if value == iri and BELIEF not in record.classes
    )


def _version(record: Record, ledger: Ledger) -> Version:
    transaction = ledger.heading(record.added)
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
        "outcome": outcome(record, ledger),
        "tx": record.added,
        "ended": record.ended,
        "time": transaction.time,
        "actor": transaction.actor.name,
        "role": cast("WriterRole", transaction.actor.role),
        "operation": transaction.operation,
        "reason": transaction.reason,
        "signer": to_base64(record.signer),
        "commit": record.commit,
        "provenance": provenance_of(record) if kept else None,
        "by": record.text(DECLARED_BY) if kept else None,
        "evidence": record.text(EVIDENCE) if kept else None,
        "scope": record.members["scope"] if kept else None,
        "consent": record.members["consent"] if kept else None,
        "properties": properties,
        "triples": record.ntriples if kept else "",
    }


def _state(record: Record) -> RecordState:
    if record.purged:
        return "purged"
    if record.is_tombstone:
        return "forgotten"
    return "live" if record.ended is None else "ended"


# The subjects one link away from a record, in either direction.

_MOST_EACH_WAY = 30
_LONGEST_TEXT = 200


class Node(TypedDict):
    """`kind` is `None` if no live record has this IRI."""

    iri: str
    kind: str | None
    text: str
    provenance: Provenance | None


class Neighbour(Node):
    property: str


class Neighbours(TypedDict):
    """`cut` says that there are more. `overruled_by` is the decision that supersedes it."""

    centre: Node
    incoming: list[Neighbour]
    outgoing: list[Neighbour]
    overruled_by: Node | None
    cut: bool


def neighbours(store: Store, ref: str) -> Neighbours:
    ledger = store.view
    with ledger.reading():
        record = store.resolve_live(ref)
        incoming = [*islice(_incoming(record, ledger), _MOST_EACH_WAY + 1)]
        outgoing = [*islice(_outgoing(record, ledger), _MOST_EACH_WAY + 1)]
        newer = Succession(ledger).successor(record)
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
        "provenance": provenance_of(record),
    }


def _outside(iri: str) -> Node:
    version = iri.removeprefix(record_iri(""))
    text = iri if version == iri else f"record {version[:SHORT_ID]}"
    return {"iri": iri, "kind": None, "text": text, "provenance": None}
