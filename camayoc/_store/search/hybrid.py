"""Ranking by meaning as well as by words.

The cosine of whole texts plus BM25n draws up a short list. There each word of the proposal is paired with
the decision's words that are near in meaning, as each text uses them, and counts as that much of a match.
The score sets that evidence against what chance would give, so one scale serves every kind of store.

Large products use `vecdot`: on a busy machine, the threads of `@` make them ten times slower.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from camayoc._store.search.documents import Document, Passage
from camayoc._store.search.embedding import Embedder, Reading
from camayoc._store.search.meaning import Meaning, keyword_vectors
from camayoc._store.search.ranking import Hit, Query, best_passage, rarity, weigh
from camayoc._store.search.snapshot import Snapshot
from camayoc._store.search.vectors import Shelf
from camayoc._store.search.words import keywords

if TYPE_CHECKING:
    from camayoc._store.search.embedding import Floats

_SHORT_LIST = 12
_RARE_HERE, _RARE_IN_ENGLISH = 2, 0.3
"""The powers of a word's rarity in the store and in the language: the rarest words name the subject."""
_COMMONEST, _RAREST = 2_000, 30_000
"""Where the whole words of the model's vocabulary start and end."""
_SPREAD = 0.8
"""Matches are averaged under this power, so that matching every word a little beats matching one well."""
_UNRELATED = 0.2
"""The cosine of two words that have nothing to do with each other."""
_SYNONYM = 0.3
"""The nearness from which a word counts as shared."""
_COSINE_WEIGHT = 0.25
_FEWEST_TERMS, _ENOUGH_TERMS, _BREVITY = 5, 30, 0.3
"""A decision of few terms can cover less of a proposal, so its evidence is scaled up by this power."""
_CHANCE = 0.27
_RIVALS, _RIVALS_WEIGHT, _MOST_FROM_RIVALS = 5, 0.35, 0.2
"""What the runners-up have too is the project's jargon, and adds to chance. The cap is for near copies."""
_LEAST_COSINE = 0.1
"""Below this, a decision that shares no word is not worth listing."""
_CLOSE, _CLOSE_TO_ONE_WORD = 0.5, 0.6
"""The least cosine for `similar`. A search, unlike `settled`, has no verdict to hedge with."""
_SIMILAR_SHORT_LIST = 50


class Pool(NamedTuple):
    """Decisions against one proposal. `weights` has a row for each of the proposal's terms."""

    keys: NDArray[np.int64]
    cosines: "Floats"
    weights: "Floats"
    meaning: Callable[[int], Meaning]

    @property
    def size(self) -> int:
        return len(self.keys)

    def plus(self, other: "Pool") -> "Pool":
        if not other.size:
            return self
        theirs = set(other.keys.tolist())
        return Pool(
            np.append(self.keys, other.keys),
            np.append(self.cosines, other.cosines),
            np.hstack((self.weights, other.weights)),
            lambda key: (other if key in theirs else self).meaning(key),
        )


class _Comparison(NamedTuple):
    """`nearness` has a row for each term of the proposal, and a column for each of the decision's `terms`."""

    terms: list[str]
    nearness: "Floats"
    lone: bool


class Proposal:
    """A query as the model reads it."""

    def __init__(self, query: Query, embedder: Embedder) -> None:
        self._embedder = embedder
        reading = embedder.read(query.text, keep=True)
        known, unknown = keyword_vectors([reading]), np.zeros_like(reading.vector)
        self.terms = query.terms
        self.vector = reading.vector
        self.vectors = np.array([known.get(term, unknown) for term in query.terms])
        self.unusual = _unusual(query.terms, reading, embedder)

    def rankings(
        self, snapshot: Snapshot | None, outside: Sequence[tuple[int, Document]]
    ) -> tuple["HybridRanking", "HybridRanking"]:
        """As `Query.rankings`."""
        trusted = self._unindexed(outside)
        if snapshot:
            trusted = self._indexed(snapshot, Shelf.DECISIONS).plus(trusted)
        leads = self._indexed(snapshot, Shelf.LEADS) if snapshot else self._unindexed(())
        return HybridRanking(self, trusted), HybridRanking(self, leads, beside=trusted)

    def _indexed(self, snapshot: Snapshot, shelf: Shelf) -> Pool:
        cache = snapshot.vector_cache(shelf, self._embedder.width)
        if not len(cache.keys):
            return self._unindexed(())
        weights = np.array([cache.weights(snapshot.db, term) for term in self.terms])
        return Pool(cache.keys, cache.cosines(self.vector), weights, snapshot.meaning)

    def _unindexed(self, documents: Sequence[tuple[int, Document]]) -> Pool:
        meanings = {key: Meaning.of(document, self._embedder) for key, document in documents}
        weighed = [weigh(document) for _, document in documents]
        return Pool(
            np.array(list(meanings), np.int64),
            np.array([meaning.gist @ self.vector for meaning in meanings.values()], np.float32),
            np.array([[weights.get(term, 0) for weights in weighed] for term in self.terms], np.float32),
            meanings.__getitem__,
        )


class HybridRanking:
    """A pool scored against its proposal. The words of `beside` count towards rarity, and are not ranked."""

    def __init__(self, proposal: Proposal, pool: Pool, beside: Pool | None = None) -> None:
        self.size = pool.size
        self._proposal = proposal
        self._pool = pool
        counted = pool.plus(beside) if beside and pool.size else pool
        holders = [int(np.count_nonzero(row)) for row in counted.weights > 0]
        rarities = np.array([rarity(count, counted.size) for count in holders], np.float32)
        weights = rarities**_RARE_HERE * proposal.unusual**_RARE_IN_ENGLISH
        self._shares = weights / weights.sum()
        self._compared: dict[int, _Comparison] = {}

    def hits(self) -> Iterator[Hit]:
        """Best first. A later short list is scored only if it is asked for, and never overtakes."""
        chance, ceiling = None, np.inf
        for places in self._short_lists():
            weighed = sorted(((self._evidence(p), int(self._pool.keys[p])) for p in places), reverse=True)
            if chance is None:
                rivals = sum(evidence for evidence, _ in weighed[1 : 1 + _RIVALS]) / _RIVALS
                chance = _CHANCE + min(_RIVALS_WEIGHT * rivals, _MOST_FROM_RIVALS)
            for evidence, key in weighed:
                ceiling = min(ceiling, evidence)
                yield Hit(key, ceiling / (ceiling + chance), self._compared[key].lone)

    def passage(self, document: Document, default: str, key: int | None) -> Passage:
        """As `Ranking.passage`, where the words of the hit `key` also count for those that they are near."""
        shares = self._shares.tolist()
        wordings = [{term: share} for term, share in zip(self._proposal.terms, shares, strict=True)]
        if key is not None and self._compared[key].terms:
            terms, nearness, _ = self._compared[key]
            nearest, worths = nearness.argmax(axis=1).tolist(), (nearness.max(axis=1) * self._shares).tolist()
            for wording, place, worth in zip(wordings, nearest, worths, strict=True):
                wording.setdefault(terms[place], worth)
        return best_passage(document, default, wordings)

    def _short_lists(self) -> Iterator[list[int]]:
        pool = self._pool
        shared = np.einsum("i,ij->j", self._shares, pool.weights)
        places = np.flatnonzero((shared > 0) | (pool.cosines >= _LEAST_COSINE))
        rough = -(pool.cosines + shared)
        while len(places) > _SHORT_LIST:
            places = places[np.argpartition(rough[places], _SHORT_LIST)]
            yield places[:_SHORT_LIST].tolist()
            places = places[_SHORT_LIST:]
        yield places.tolist()

    def _evidence(self, place: int) -> float:
        key = int(self._pool.keys[place])
        meaning = self._pool.meaning(key)
        nearness = self._nearness(meaning)
        exact = self._pool.weights[:, place]
        shared = (exact > 0) | (nearness.max(axis=1, initial=0) >= _SYNONYM)
        self._compared[key] = _Comparison(meaning.terms, nearness, int(shared.sum()) < min(len(shared), 2))
        near = np.sqrt(np.square(nearness * meaning.weights).sum(axis=1))
        matched = np.maximum(near, exact)
        covered = float(matched**_SPREAD @ self._shares) ** (1 / _SPREAD)
        cosine = max(float((meaning.chunks @ self._proposal.vector).max()), 0)
        terms = min(max(len(meaning.terms), _FEWEST_TERMS), _ENOUGH_TERMS)
        return float((covered + _COSINE_WEIGHT * cosine) * (_ENOUGH_TERMS / terms) ** _BREVITY)

    def _nearness(self, meaning: Meaning) -> "Floats":
        """From 0 to 1, for each term of the proposal and each of the decision."""
        alike = np.vecdot(self._proposal.vectors[:, None], meaning.vectors)
        near: Floats = np.maximum(alike - _UNRELATED, 0) / (1 - _UNRELATED)
        return near


def _unusual(terms: list[str], reading: Reading, embedder: Embedder) -> "Floats":
    """How rare each term is in English. A small store cannot show that "make" says less than "queue"."""
    ranks = {term: embedder.rank(word) or _RAREST for word in reading.words for term in keywords(word)}
    places = np.array([ranks.get(term, _RAREST) for term in terms], np.float32)
    unusual: Floats = np.log(2 * np.maximum(places, _COMMONEST) / _COMMONEST)
    return unusual


def similar(snapshot: Snapshot, embedder: Embedder, text: str) -> list[int]:
    """The keys of the records with a chunk that is close to `text`, closest first."""
    (vector,) = embedder.embed([text])
    close, least = [], _CLOSE if len(text.split()) > 1 else _CLOSE_TO_ONE_WORD
    for shelf in Shelf:
        cache = snapshot.vector_cache(shelf, embedder.width)
        for key in cache.keys[np.argsort(-cache.cosines(vector))[:_SIMILAR_SHORT_LIST]].tolist():
            if (cosine := float((snapshot.meaning(key).chunks @ vector).max())) >= least:
                close.append((cosine, key))
    return [key for _, key in sorted(close, reverse=True)]
