"""BM25n: BM25 over the weight of all the query's words, so that unknown words count against a match.

It departs from FTS5's `bm25` in order to keep one scale from one decision upwards. Length is judged
against a constant, not the store's average, and rarity is smoothed: FTS5 gives no weight to a word that
half the records hold, which in a store of one is every word. Changing `weigh` calls for a new
`tables.FORMAT`.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from camayoc._base import limits
from camayoc._base.errors import LimitError, UsageError
from camayoc._store.search import words
from camayoc._store.search.documents import Document, Passage

_K1, _B = 1.6, 0.75
_TITLE_WEIGHT = 2
_USUAL_LENGTH = 100
"""In keywords: about that of a short architecture decision record."""
_SHORTEST_LENGTH = 50
"""Below this, being shorter earns nothing more."""
_SMALLEST_STORE = 16
"""Rarity is counted as if a smaller store were filled up with decisions on other subjects."""
_LEAST_RARITY = 0.05
"""What the commonest word weighs, as a share of an unknown one."""

Postings = Sequence[tuple[int, float]]
"""The documents that hold a term, each with the term's weight there."""


class Hit(NamedTuple):
    """`lone` says that the document holds only one of the query's several words."""

    key: int
    score: float
    lone: bool


class Corpus(NamedTuple):
    """As much of a set of documents as one query needs."""

    size: int
    postings: Mapping[str, Postings]

    def plus(self, other: "Corpus") -> "Corpus":
        if not other.size:
            return self
        joined = {term: [*found, *other.postings[term]] for term, found in self.postings.items()}
        return Corpus(self.size + other.size, joined)


class Indexed(Protocol):
    def decisions(self, query: "Query", *, trusted: bool) -> Corpus: ...


class Query:
    """The distinct keywords of a proposal. Raises if it has none."""

    def __init__(self, text: str) -> None:
        if len(text) > limits.QUERY_CHARACTERS:
            raise LimitError(f"The proposal is over {limits.QUERY_CHARACTERS:,} characters. Shorten it.")
        self.text = text
        self.terms = list(dict.fromkeys(words.keywords(text)))
        if not self.terms:
            raise UsageError(
                "The proposal has no word to search for, so nothing was checked. "
                'Name its subject, as in "Use PostgreSQL for the job queue".'
            )

    def rankings(
        self, snapshot: Indexed | None, outside: Sequence[tuple[int, Document]]
    ) -> tuple["Ranking", "Ranking"]:
        """The trusted decisions with those `outside` the index, and the leads.

        Leads are ranked apart, so that no number of them can lower a trusted decision's score.
        """
        trusted, leads = self.corpus(outside), self.corpus(())
        if snapshot:
            trusted = snapshot.decisions(self, trusted=True).plus(trusted)
            leads = snapshot.decisions(self, trusted=False)
        return Ranking(trusted), Ranking(leads, beside=trusted)

    def corpus(self, documents: Iterable[tuple[int, Document]]) -> Corpus:
        """A corpus of documents that are in no index, under keys of the caller's choice."""
        postings: dict[str, list[tuple[int, float]]] = {term: [] for term in self.terms}
        size = 0
        for key, document in documents:
            size += 1
            for term, weight in weigh(document).items():
                if term in postings:
                    postings[term].append((key, weight))
        return Corpus(size, postings)


class Ranking:
    """A corpus scored against its query. The words of `beside` count towards rarity, and are not ranked."""

    def __init__(self, corpus: Corpus, beside: Corpus | None = None) -> None:
        self.size = corpus.size
        self._corpus = corpus
        counted = corpus.plus(beside) if beside and corpus.size else corpus
        rarities = {term: rarity(len(found), counted.size) for term, found in counted.postings.items()}
        total = sum(rarities.values())
        self._shares = {term: weight / total for term, weight in rarities.items()}

    def hits(self) -> Iterator[Hit]:
        """Every document that shares a word with the query, best first."""
        scores: dict[int, float] = {}
        repeated: set[int] = set()
        for term, share in self._shares.items():
            for key, weight in self._corpus.postings[term]:
                if key in scores:
                    scores[key] += share * weight
                    repeated.add(key)
                else:
                    scores[key] = share * weight
        several = len(self._shares) > 1
        ranked = sorted(zip(scores.values(), scores, strict=True), reverse=True)
        return (Hit(key, score, several and key not in repeated) for score, key in ranked)

    def passage(self, document: Document, default: str, key: int | None = None) -> Passage:
        """The passage that holds most of the query."""
        return best_passage(document, default, [{term: share} for term, share in self._shares.items()])


def best_passage(document: Document, default: str, wordings: Sequence[Mapping[str, float]]) -> Passage:
    """Each of `wordings` is what the terms for one word are worth. A tie goes to `default`, or the first."""

    def held(passage: Passage) -> float:
        found = set(words.keywords(passage.text))
        present = (each for each in wordings if not found.isdisjoint(each))
        return math.fsum(max(each[term] for term in found.intersection(each)) for each in present)

    fallback = next(Document.of_text(default).passages())
    passages = dict.fromkeys((fallback, *document.passages()))
    return max(passages, key=held) if len(passages) > 1 else fallback


def weigh(document: Document) -> dict[str, float]:
    """The weight of each keyword in a document, before its rarity is known."""
    title = words.keywords(document.title)
    body = words.keywords(document.body)
    length = max(len(title) + len(body), _SHORTEST_LENGTH)
    damping = _K1 * (1 - _B + _B * length / _USUAL_LENGTH)
    counts = Counter(body + title * _TITLE_WEIGHT)
    return {term: count * (_K1 + 1) / (count + damping) for term, count in counts.items()}


def rarity(holders: int, size: int) -> float:
    def idf(count: int) -> float:
        return math.log((max(size, _SMALLEST_STORE) - count + 0.5) / (count + 0.5))

    return max(idf(holders), _LEAST_RARITY * idf(0))
