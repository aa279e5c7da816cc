"""The claims to warn an agent of, found without reading them all."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TypedDict

from camayoc._base import limits, times
from camayoc._knowledge.facts.belief import FOUND, REFUTATION
from camayoc._knowledge.facts.fact import Claim
from camayoc._knowledge.facts.queries import is_refuted
from camayoc._knowledge.facts.recall import Recalled, When, describe
from camayoc._model.record import Record
from camayoc._model.vocabulary import BOUND_TO, GROUND, TYPE, fact_iri
from camayoc._store.overruling import successor
from camayoc._store.store import Store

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
    ledger, when = store.ledger, When(times.now())
    grounds = list(islice(ledger.linking_to(GROUND, TYPE), limits.GROUNDS_REREAD + 1))
    current = len(grounds) <= limits.GROUNDS_REREAD
    bound = chain(ledger.linking_to(REFUTATION, FOUND), grounds if current else ())
    records = map(ledger.live, _distinct(iri for record in bound for iri in record.links(BOUND_TO)))
    claims = (describe(store, record, when) for record in records if record and not successor(record, ledger))
    found = list(islice(filter(is_refuted, claims), limit + 1))
    return {"claims": found[:limit], "more": len(found) > limit, "current": current}


def mentioned(store: Store, sentences: Sequence[str], *, impatient: bool) -> list[Recalled]:
    """The facts whose key a sentence spells out, then those that each sentence names best in words."""
    from camayoc._store.search import words
    from camayoc._store.search.mentions import facts_sharing

    said = [set(words.keywords(sentence)) for sentence in sentences]
    terms = set().union(*said)
    near = store.search.read(lambda snapshot: facts_sharing(snapshot, terms, _SHORTLIST), impatient=impatient)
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
