"""Claims in bulk: those in trouble, and the checks behind one."""

from collections.abc import Iterator
from itertools import islice
from typing import TypedDict

from camayoc._base import times
from camayoc._knowledge.facts.belief import Belief, belief_iri
from camayoc._knowledge.facts.fact import KEY
from camayoc._knowledge.facts.recall import Recalled, When, describe
from camayoc._model.record import Record
from camayoc._model.vocabulary import BOUND_TO, FACT, GROUND, TYPE
from camayoc._store.ledger import Ledger
from camayoc._store.overruling import successor
from camayoc._store.store import Store

_KEYS_COMPARED = 5_000


class Conflicts(TypedDict):
    """Facts whose grounds disagree, other facts that a ground refutes, and decisions that one refutes."""

    conflicts: list[Recalled]
    distrusted: list[Recalled]
    drifted: list[Recalled]


class PastCheck(TypedDict):
    at: str
    tx: int
    source: str
    outcome: str


def grounded(ledger: Ledger) -> Iterator[Record]:
    """The live claims that have a ground. An overruled decision no longer claims anything."""
    iris = dict.fromkeys(ground.links(BOUND_TO)[0] for ground in ledger.linking_to(GROUND, TYPE))
    return (record for record in map(ledger.live, iris) if record and not successor(record, ledger))


def conflicts(store: Store, *, reread: bool = True) -> Conflicts:
    found: Conflicts = {"conflicts": [], "distrusted": [], "drifted": []}
    when = When(times.now(), reread=reread)
    for claim in (describe(store, record, when) for record in grounded(store.ledger)):
        if not is_refuted(claim):
            continue
        if claim["key"] is None:
            found["drifted"].append(claim)
        else:
            found["conflicts" if claim["groundedness"]["state"] == "conflicted" else "distrusted"].append(
                claim
            )
    return found


def is_refuted(claim: Recalled) -> bool:
    return any(
        ground["evidence"] and ground["evidence"]["outcome"] == "refuted" for ground in claim["grounds"]
    )


def drift(store: Store, iri: str) -> str | None:
    """How a source now departs from a decision, if one does."""
    record = store.ledger.live(iri) if store.ledger.live(belief_iri(iri)) else None
    described = describe(store, record, When(times.now())) if record else None
    return described["advice"] if described and is_refuted(described) else None


def similar_keys(key: str, ledger: Ledger) -> list[str]:
    from difflib import get_close_matches

    facts = islice(ledger.linking_to(FACT, TYPE), _KEYS_COMPARED)
    return get_close_matches(key[:200], [(fact.text(KEY) or "")[:200] for fact in facts], n=5)


def past_beliefs(iri: str, ledger: Ledger) -> Iterator[Record]:
    """The beliefs in a claim's present value, newest first."""
    record = ledger.live(belief_iri(iri))
    while record and not record.purged and not record.is_tombstone:
        yield record
        record = ledger.record(record.previous) if record.previous else None


def past_checks(iri: str, ledger: Ledger) -> Iterator[PastCheck]:
    """The checks of a claim's present value, newest first."""
    for record in past_beliefs(iri, ledger):
        transaction = ledger.transaction(record.added)
        for sample in (
            reversed(Belief.of(record).samples) if transaction and transaction.operation != "undo" else ()
        ):
            yield {"at": record.time, "tx": record.added, "source": sample.source, "outcome": sample.outcome}
