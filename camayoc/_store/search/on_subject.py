"""The notes and facts that are on a proposal's subject.

They are shown unasked and have no verdict to hedge with, so each must pass a fixed bar. Its score is the
share of the proposal's words that it holds, rare ones counting most, plus its cosine if there is a model.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from camayoc._base import limits
from camayoc._base.errors import BusyError
from camayoc._model.record import Record
from camayoc._model.vocabulary import FACT, NOTE
from camayoc._store.search import embed_queue, vectors, words
from camayoc._store.search.documents import Document, summary
from camayoc._store.search.ranking import Query, rarity
from camayoc._store.search.snapshot import Readable, Snapshot
from camayoc._store.search.vectors import Shelf

if TYPE_CHECKING:
    from camayoc._store.search.embedding import Embedder, Floats

_CLASSES = (f" {NOTE} ", f" {FACT} ")
_SHORT_LIST = 12
"""For each class, so that many facts cannot crowd out a note."""
_NEAREST = 200
_MOST_TERMS = 200
_LEAST_BY_WORDS, _LEAST_BY_MEANING = 0.35, 0.38
_WORDS_WEIGHT = 0.15

_WAITING = """
    SELECT key FROM unembedded JOIN records USING (key)
    WHERE shelf = ? AND instr(classes, ?) ORDER BY key DESC LIMIT ?"""
_SHARING = """
    SELECT key FROM terms JOIN records ON key = terms.rowid
    WHERE terms MATCH ? AND instr(classes, ?) AND NOT retired
    ORDER BY NOT trusted, bm25(terms, 2, 1) LIMIT ?"""
_IS_OF = "SELECT 1 FROM records WHERE key = ? AND instr(classes, ?) AND NOT retired"


class Embedded(NamedTuple):
    """A proposal's vector, and the model that made it."""

    vector: "Floats"
    embedder: "Embedder"


def on_subject(
    index: Readable, query: Query, embedded: Embedded | None, *, nonblocking: bool
) -> list[tuple[float, Record]]:
    """Best first, with scores up to 1. One that has no vector yet is judged by its words."""
    if embedded:
        with suppress(BusyError):
            _embed_some(index, embedded.embedder, nonblocking)
    return index.read(lambda snapshot: _ranked(snapshot, query, embedded), nonblocking=nonblocking)


def _embed_some(index: Readable, embedder: "Embedder", nonblocking: bool) -> None:
    """The newest that are waiting, notes first. No answer waits for a whole backlog."""
    most = limits.NONBLOCKING_CHUNKS if nonblocking else limits.SEARCH_EMBEDS_RECORDS

    def handful(snapshot: Snapshot) -> list[Record]:
        found, room = [], most
        # Facts come in bulk, and few of them are usable.
        for of_class, count in zip(_CLASSES, (most, _SHORT_LIST), strict=True):
            for (key,) in snapshot.db.execute(_WAITING, (Shelf.OTHERS, of_class, count)).fetchall():
                if (chunks := len(Document.of_record(record := snapshot.record(key)).chunks())) <= room:
                    found.append(record)
                    room -= chunks
        return found

    if records := index.read(handful, nonblocking=nonblocking):
        embed_queue.embed_records(index, embedder, records, nonblocking=nonblocking)


def _ranked(snapshot: Snapshot, query: Query, embedded: Embedded | None) -> list[tuple[float, Record]]:
    db, terms = snapshot.db, query.terms[:_MOST_TERMS]
    any_of = " OR ".join(f'"{term}"' for term in terms)
    keys = [key for each in _CLASSES for (key,) in db.execute(_SHARING, (any_of, each, _SHORT_LIST))]
    cosines = _cosines(snapshot, embedded, keys) if embedded else {}
    records = {key: snapshot.record(key) for key in (*keys, *cosines)}
    held = {key: _held(record, set(terms)) for key, record in records.items()}
    shares = _shares(terms, held.values())
    scores = {
        key: _score([shares[term] for term in terms if term in held[key]], len(terms), cosines.get(key))
        for key in records
    }
    return [(scores[key], records[key]) for key in sorted(scores, key=lambda k: -scores[k]) if scores[key]]


def _cosines(snapshot: Snapshot, embedded: Embedded, sharing: Sequence[int]) -> dict[int, float]:
    """For those of `sharing` that have vectors, and for the nearest of each class."""
    if not vectors.is_for(snapshot.db, embedded.embedder.fingerprint):
        return {}
    cache = snapshot.vector_cache(Shelf.OTHERS, embedded.embedder.width)
    nearest = cache.keys[(-cache.cosines(embedded.vector)).argsort()[:_NEAREST]].tolist()
    keys = [key for key in sharing if key in cache.keys]
    for of_class in _CLASSES:
        keys += [key for key in nearest if snapshot.db.execute(_IS_OF, (key, of_class)).fetchone()][
            :_SHORT_LIST
        ]
    return {key: float((snapshot.meaning(key).chunks @ embedded.vector).max()) for key in dict.fromkeys(keys)}


def _held(record: Record, terms: set[str]) -> set[str]:
    """Those in its best passage, or a long note would be on every subject."""
    passages = Document.of_text(summary(record)).passages()
    return max((terms.intersection(words.keywords(each.text)) for each in passages), key=len, default=set())


def _shares(terms: Sequence[str], held: Iterable[set[str]]) -> dict[str, float]:
    """A word that many on the short list hold is the project's jargon, and says little."""
    listed = list(held)
    rarities = {term: rarity(sum(term in each for each in listed), len(listed)) for term in terms}
    total = sum(rarities.values())
    return {term: weight / total for term, weight in rarities.items()}


def _score(shared: Sequence[float], asked: int, cosine: float | None) -> float:
    """Zero under the bar. With no cosine to confirm it, one word of several is chance."""
    share = sum(shared)
    if cosine is None:
        return share if share >= _LEAST_BY_WORDS and len(shared) >= min(asked, 2) else 0
    score = (1 - _WORDS_WEIGHT) * cosine + _WORDS_WEIGHT * share
    return score if score >= _LEAST_BY_MEANING else 0
