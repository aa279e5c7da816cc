"""Claims in bulk: those in trouble, those to warn an agent of, and those that a search finds."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple, TypedDict, cast

from camayoc._base import limits, times
from camayoc._base.errors import UsageError
from camayoc._knowledge.checks.results import BrokenReference
from camayoc._knowledge.facts.belief import FOUND, REFUTATION, Belief, belief_iri
from camayoc._knowledge.facts.fact import KEY, Claim, as_text, split_key
from camayoc._knowledge.facts.ground import Ground
from camayoc._knowledge.facts.recall import CheckOutcome, Recalled, When, describe
from camayoc._model.record import Record
from camayoc._model.vocabulary import BOUND_TO, FACT, GROUND, TYPE, fact_iri, nfc
from camayoc._store.ledger import Ledger
from camayoc._store.standing import Succession
from camayoc._store.store import Store

if TYPE_CHECKING:
    from camayoc._store.search import Found, FoundRecord

_KEYS_COMPARED = 5_000


class Conflicts(TypedDict):
    """Facts whose grounds disagree, other facts that a ground refutes, and decisions that one refutes.

    `broken` is what the ADRs in force and the instruction files name, and the repository does not have.
    """

    conflicts: list[Recalled]
    distrusted: list[Recalled]
    drifted: list[Recalled]
    broken: list[BrokenReference]


class PastCheck(TypedDict):
    at: str
    tx: int
    source: str
    outcome: CheckOutcome


def grounded(ledger: Ledger) -> Iterator[Record]:
    """The live claims that have a ground."""
    iris = dict.fromkeys(ground.links(BOUND_TO)[0] for ground in ledger.linking_to(GROUND, TYPE))
    return still_claimed(map(ledger.live, iris), ledger)


def skipped_grounds(verified: Iterable[Recalled], ledger: Ledger) -> int:
    """How many of the ledger's grounds were not tried for these claims."""
    tried = {ground["iri"] for claim in verified for ground in claim["grounds"] if ground["enabled"]}
    return sum(Ground.of(record).iri not in tried for record in ledger.linking_to(GROUND, TYPE))


def still_claimed(records: Iterable[Record | None], ledger: Ledger) -> Iterator[Record]:
    """A superseded, deprecated or rejected decision no longer claims anything."""
    succession = Succession(ledger)
    return (record for record in records if record and not succession.standing(record).retired)


def conflicts(store: Store, *, reread: bool = True) -> Conflicts:
    from camayoc._knowledge.references.serving import all_broken

    found: Conflicts = {"conflicts": [], "distrusted": [], "drifted": [], "broken": all_broken(store)}
    view, when = store.view, When(times.now(), reread=reread)
    for claim in (describe(store, record, when, view) for record in grounded(view)):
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
    view = store.view
    record = next(still_claimed([view.live(iri)], view), None)
    described = describe(store, record, When(times.now()), view) if record else None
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
        transaction = ledger.heading(record.added)
        for sample in (
            reversed(Belief.of(record).samples) if transaction and transaction.operation != "undo" else ()
        ):
            yield {
                "at": record.time,
                "tx": record.added,
                "source": sample.source,
                "outcome": cast("CheckOutcome", sample.outcome),
            }


# The claims to warn an agent of, found without reading them all.

_WORD = re.compile(r"[\w./:@+#-]+")
_SHORTLIST = 100
_LEAST_OF_KEY = 0.6


class Refuted(TypedDict):
    """`more` are past the limit. Unless `current`, a file's change is missed until a check records it."""

    claims: list[Recalled]
    more: bool
    current: bool


def refuted(store: Store, limit: int) -> Refuted:
    """Those that a check refuted and, if the store has few grounds, those that a file refutes now."""
    view, when = store.view, When(times.now())
    grounds = list(islice(view.linking_to(GROUND, TYPE), limits.GROUNDS_REREAD + 1))
    current = len(grounds) <= limits.GROUNDS_REREAD
    bound = chain(view.linking_to(REFUTATION, FOUND), grounds if current else ())
    records = map(view.live, _distinct(iri for record in bound for iri in record.links(BOUND_TO)))
    claims = (describe(store, record, when, view) for record in still_claimed(records, view))
    found = list(islice(filter(is_refuted, claims), limit + 1))
    return {"claims": found[:limit], "more": len(found) > limit, "current": current}


def mentioned(store: Store, sentences: Sequence[str], *, nonblocking: bool) -> list[Recalled]:
    """The facts whose key a sentence spells out, then those that each sentence names best in words."""
    from camayoc._store.search import words
    from camayoc._store.search.lookups import facts_sharing

    said = [set(words.keywords(sentence)) for sentence in sentences]
    terms = set().union(*said)
    near = store.search.read(
        lambda snapshot: facts_sharing(snapshot, terms, _SHORTLIST), nonblocking=nonblocking
    )
    spelt = (word.rstrip(".:") for sentence in sentences for word in _WORD.findall(sentence))
    named = [store.ledger.live(fact_iri(key)) for key in _distinct(spelt) if "." in key]
    names = [(record, _Name(Claim.of(record))) for record in near]
    for sentence in said:
        shares = [(name.share_in(sentence), record) for record, name in names]
        best = max([_LEAST_OF_KEY, *(share for share, _ in shares)])
        named += [record for share, record in shares if share == best]
    records: dict[str, Record] = {record.iri: record for record in named if record}
    when = When(times.now())
    return [describe(store, record, when) for record in islice(records.values(), limits.GROUNDS_REREAD)]


class _Name:
    """The keywords by which a sentence can refer to a fact."""

    def __init__(self, claim: Claim) -> None:
        from camayoc._store.search.words import keywords

        entity, _, relation = (claim.key or "").rpartition(".")
        self._entity = set(keywords(entity))
        self._key = self._entity.union(keywords(relation))
        self._value = set(keywords(claim.text[: limits.EXCERPT_CHARACTERS]))

    def share_in(self, sentence: set[str]) -> float:
        """How much of the key it holds, where the value can stand for the relation. One word is chance."""
        if self._value - self._entity and self._entity and self._entity | self._value <= sentence:
            return 1.0
        shared = self._key & sentence
        return len(shared) / len(self._key) if len(shared) > 1 and shared - self._entity else 0.0


def _distinct(texts: Iterable[str]) -> Iterator[str]:
    seen: set[str] = set()
    for text in texts:
        if text not in seen:
            seen.add(text)
            yield text


# `search`, where a fact's value is never shown without its standing.

STATES = ("ungrounded", "verified", "refuted", "conflicted", "usable", "stale")
"""The last two part the verified facts: those that can be relied on, and those that need a new check."""


class Filters(NamedTuple):
    """Any one of these restricts a search to facts."""

    entity: str | None = None
    relation: str | None = None
    grounded: str | None = None
    due: bool = False


def search(store: Store, text: str | None, kind: str | None, filters: Filters, limit: int) -> "Found":
    when = When(times.now())
    if filters == Filters():
        found = store.search.search(text, of_class=kind, limit=limit)
        for match in found["matches"]:
            if match["iri"].startswith(fact_iri("")) and (record := store.ledger.live(match["iri"])):
                match.update(_match(describe(store, record, when)))
        return found
    if limit < 1 or (kind or "fact").lower() != "fact":
        raise UsageError("These filters apply to facts alone, and the limit must be 1 or more.")
    facts = _filtered(store, nfc(text or "").casefold(), filters, when)
    return {"matches": [*map(_match, facts[:limit])], "total": len(facts), "omitted": len(facts[limit:])}


def _filtered(store: Store, text: str, filters: Filters, when: When) -> list[Recalled]:
    """Least confident first."""
    state = filters.grounded and filters.grounded.lower()
    if state is not None and state not in STATES:
        raise UsageError(f"Unknown state {filters.grounded!r}. Use {', '.join(STATES)}.")

    def is_named(claim: Claim) -> bool:
        parts = zip((filters.entity, filters.relation), split_key(claim.key or ""), strict=True)
        holds_text = any(text in nfc(each).casefold() for each in (claim.key or "", claim.text))
        return holds_text and all(given is None or nfc(given) == part for given, part in parts)

    def is_in_state(fact: Recalled) -> bool:
        is_due = fact["due"] is not None and datetime.fromisoformat(fact["due"]) <= when.now
        states: list[str | None] = [None, fact["groundedness"]["state"]]
        if "verified" in states:
            states.append("usable" if fact["usable"] else "stale")
        return (is_due or not filters.due) and state in states

    named = filter(is_named, map(Claim.of, store.ledger.linking_to(FACT, TYPE)))
    facts = filter(is_in_state, (describe(store, claim.record, when) for claim in named))
    return sorted(facts, key=lambda fact: fact["confidence"])


def _match(fact: Recalled) -> "FoundRecord":
    found: FoundRecord = {
        "iri": fact["iri"],
        "kind": "fact",
        "text": f"{fact['key']} = {as_text(fact['value'])}",
        "provenance": fact["provenance"],
        "id": fact["id"],
        "writer": fact["writer"],
        "evidence": fact["evidence"],
        "evidence_absent": fact["evidence_absent"],
        "key": fact["key"] or "",
        "value": fact["value"],
        "confidence": fact["confidence"],
        "usable": fact["usable"],
        "groundedness": fact["groundedness"]["state"],
    }
    if "value_text" in fact:
        found["value_text"] = fact["value_text"]
    return found
