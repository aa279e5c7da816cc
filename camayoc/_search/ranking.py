"""BM25n: BM25 over the weight of all the query's words, so that unknown words count against a match.

It departs from FTS5's `bm25` in order to keep one scale from one decision upwards. Length is judged
against a constant, not the store's average, and rarity is smoothed: FTS5 gives no weight to a word that
half the records hold, which in a store of one is every word. Changing `weigh` calls for a new
`tables.FORMAT`.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

from camayoc import _limits
from camayoc._errors import LimitError, UsageError
from camayoc._search import words
from camayoc._search.documents import Document, Passage

_K1, _B = 1.2, 0.75
_TITLE_WEIGHT = 3
_USUAL_LENGTH = 150
"""In keywords: about that of an architecture decision record."""
_SHORTEST_LENGTH = 50
"""Below this, being shorter earns nothing more."""
_UNSEEN_DECISIONS = 10
"""Rarity is counted as if the store also held this many decisions on other subjects."""
_LEAST_RARITY = 0.15
"""What the commonest word weighs, as a share of an unknown one."""
_LONE_WORD = 0.7
"""The discount for sharing only one word of several, which is often chance."""

Postings = Sequence[tuple[int, float]]
"""The documents that hold a term, each with the term's weight there."""


class Hit(NamedTuple):
    key: int
    score: float


class Corpus(NamedTuple):
    """As much of a set of documents as one query needs."""

    size: int
    postings: Mapping[str, Postings]

    def plus(self, other: "Corpus") -> "Corpus":
        if not other.size:
            return self
        joined = {term: [*found, *other.postings[term]] for term, found in self.postings.items()}
        return Corpus(self.size + other.size, joined)


class Query:
    """The distinct keywords of a proposal. Raises if it has none."""

    def __init__(self, text: str) -> None:
        if len(text) > _limits.QUERY_CHARACTERS:
            raise LimitError(f"The proposal is over {_limits.QUERY_CHARACTERS:,} characters. Shorten it.")
        self.terms = list(dict.fromkeys(words.keywords(text)))
        if not self.terms:
            raise UsageError(
                "The proposal has no word to search for, so nothing was checked. "
                'Name its subject, as in "Use PostgreSQL for the job queue".'
            )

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
        self._corpus = corpus
        counted = corpus.plus(beside) if beside and corpus.size else corpus
        rarities = {term: _rarity(len(found), counted.size) for term, found in counted.postings.items()}
        total = sum(rarities.values())
        self._shares = {term: rarity / total for term, rarity in rarities.items()}

    def hits(self) -> Iterator[Hit]:
        """Every document that shares a word with the query, best first."""
        discount = _LONE_WORD if len(self._shares) > 1 else 1.0
        sums: dict[int, float] = {}
        scores: dict[int, float] = {}
        for term, share in self._shares.items():
            for key, weight in self._corpus.postings[term]:
                if key in sums:
                    scores[key] = sums[key] = sums[key] + share * weight
                else:
                    sums[key] = share * weight
                    scores[key] = share * weight * discount
        return map(Hit._make, sorted(scores.items(), key=itemgetter(1, 0), reverse=True))

    def passage(self, document: Document) -> Passage:
        """The passage that holds most of the query; of equals, the first."""

        def held(passage: Passage) -> float:
            found = set(words.keywords(passage.text))
            return math.fsum(self._shares[term] for term in found if term in self._shares)

        return max(document.passages(), key=held, default=Passage("", document.title))


def weigh(document: Document) -> dict[str, float]:
    """The weight of each keyword in a document, before its rarity is known."""
    title = words.keywords(document.title)
    body = words.keywords("\n".join(document.paragraphs))
    length = max(len(title) + len(body), _SHORTEST_LENGTH)
    damping = _K1 * (1 - _B + _B * length / _USUAL_LENGTH)
    counts = Counter(body + title * _TITLE_WEIGHT)
    return {term: count * (_K1 + 1) / (count + damping) for term, count in counts.items()}


def _rarity(holders: int, size: int) -> float:
    def idf(count: int) -> float:
        return math.log((size + _UNSEEN_DECISIONS + 1) / (count + 0.5))

    return max(idf(holders), _LEAST_RARITY * idf(0))
