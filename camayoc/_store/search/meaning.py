"""What the model makes of a record. Changing it calls for a new `tables.FORMAT`."""

import sqlite3
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from camayoc._model.record import Record
from camayoc._model.standing import is_decision
from camayoc._store.search import words
from camayoc._store.search.documents import Document
from camayoc._store.search.embedding import Embedder, Reading
from camayoc._store.search.ranking import weigh
from camayoc._store.search.vectors import Packed

if TYPE_CHECKING:
    from camayoc._store.search.embedding import Floats


class Meaning(NamedTuple):
    """A unit vector for each chunk. For a decision, also a unit vector and a weight for each of `terms`."""

    chunks: "Floats"
    terms: list[str]
    vectors: "Floats"
    weights: "Floats"

    @classmethod
    def of_record(cls, record: Record, embedder: Embedder) -> "Meaning":
        return cls.of(Document.of_record(record), embedder, keywords=is_decision(record))

    @classmethod
    def of(cls, document: Document, embedder: Embedder, *, keywords: bool = True) -> "Meaning":
        readings = [embedder.recall(chunk) or embedder.read(chunk) for chunk in document.chunks()]
        weights = weigh(document) if keywords else {}
        vectors = {term: vector for term, vector in keyword_vectors(readings).items() if term in weights}
        return cls(
            np.array([reading.vector for reading in readings]),
            list(vectors),
            np.array(list(vectors.values()), np.float32).reshape(-1, embedder.width),
            np.array([weights[term] for term in vectors], np.float32),
        )

    @classmethod
    def unpack(cls, packed: Packed) -> "Meaning":
        width, terms = len(packed.gist), packed.terms.split()
        vectors = unpack_rows(packed.vectors, width)
        if len(vectors) <= len(terms) or len(packed.weights) != 4 * len(terms):
            raise sqlite3.DatabaseError("a record's vectors are cut short")
        return cls(vectors[len(terms) :], terms, vectors[: len(terms)], np.frombuffer(packed.weights, "<f4"))

    @property
    def gist(self) -> "Floats":
        """One vector for the whole, which is enough to draw up a short list."""
        return _unit(self.chunks.sum(axis=0))

    def pack(self) -> Packed:
        vectors = _pack_rows(np.concatenate((self.vectors, self.chunks)))
        return Packed(
            _pack_rows(self.gist), " ".join(self.terms), vectors, self.weights.astype("<f4").tobytes()
        )


def keyword_vectors(readings: Iterable[Reading]) -> dict[str, "Floats"]:
    """Each keyword as these texts use it. To the model, all words of another script look alike."""
    sums: dict[str, Floats] = {}
    for reading in readings:
        for word, vector in zip(reading.words, reading.word_vectors, strict=True):
            for term in words.keywords(word) if word.isascii() else ():
                sums[term] = sums[term] + vector if term in sums else vector
    return dict(zip(sums, _unit(np.array(list(sums.values()))), strict=True)) if sums else {}


def unpack_rows(packed: bytes, width: int) -> "Floats":
    if not width or len(packed) % width:
        raise sqlite3.DatabaseError("a vector is cut short")
    rows = np.frombuffer(packed, np.int8).reshape(-1, width).astype(np.float32)
    rows /= np.sqrt(np.vecdot(rows, rows))[:, None]
    return rows


def _pack_rows(rows: "Floats") -> bytes:
    """A byte for each number. The scale need not be kept, since every row has length 1."""
    return bytes(np.rint(127 * rows / np.abs(rows).max(axis=-1, keepdims=True)).astype(np.int8).tobytes())


def _unit(rows: "Floats") -> "Floats":
    unit: Floats = rows / np.linalg.norm(rows, axis=-1, keepdims=True)
    return unit
