"""`search`, where a fact's value is never shown without its standing."""

from datetime import datetime
from typing import NamedTuple

from camayoc._base import times
from camayoc._base.errors import UsageError
from camayoc._knowledge.facts.fact import Claim, as_text, split_key
from camayoc._knowledge.facts.recall import Recalled, When, describe
from camayoc._model.vocabulary import FACT, TYPE, fact_iri, nfc
from camayoc._store.search import Found, FoundRecord
from camayoc._store.store import Store

STATES = ("ungrounded", "verified", "refuted", "conflicted")


class Filters(NamedTuple):
    """Any one of these restricts a search to facts."""

    entity: str | None = None
    relation: str | None = None
    grounded: str | None = None
    due: bool = False


def search(store: Store, text: str | None, kind: str | None, filters: Filters, limit: int) -> Found:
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
        return (is_due or not filters.due) and state in (None, fact["groundedness"]["state"])

    named = filter(is_named, map(Claim.of, store.ledger.linking_to(FACT, TYPE)))
    facts = filter(is_in_state, (describe(store, claim.record, when) for claim in named))
    return sorted(facts, key=lambda fact: fact["confidence"])


def _match(fact: Recalled) -> FoundRecord:
    return {
        "iri": fact["iri"],
        "kind": "fact",
        "text": f"{fact['key']} = {as_text(fact['value'])}",
        "provenance": fact["provenance"],
        "id": fact["id"],
        "key": fact["key"] or "",
        "value": fact["value"],
        "confidence": fact["confidence"],
        "usable": fact["usable"],
        "groundedness": fact["groundedness"]["state"],
    }
