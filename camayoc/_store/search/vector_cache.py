"""A shelf's vectors and keyword weights, which a long-lived handle keeps between answers."""

import sqlite3
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from camayoc._store.search.meaning import unpack_rows
from camayoc._store.search.vectors import Shelf

if TYPE_CHECKING:
    from camayoc._store.search.embedding import Floats

_REMEMBERED_TERMS = 1_000
_MOST_BLOCKS = 32
_VERSION = "SELECT epoch, hash, overlay, (SELECT max(serial) FROM gists) FROM model, position"
# A key and its weight, which is under 4, come as one number: a row for each would cost three times as much.
_POSTINGS = """
    SELECT coalesce(group_concat(key << 16 | CAST(weight * 16384 + 1 AS INTEGER), ' '), '')
    FROM postings WHERE trusted = ? AND term = ? AND key >= ?"""


class VectorCache:
    """A vector for each of `keys`. A change makes a new one, so threads can share it."""

    def __init__(self, shelf: Shelf, width: int) -> None:
        self.keys: NDArray[np.int64] = np.empty(0, np.int64)
        self._shelf = shelf
        self._serials: NDArray[np.int64] = np.empty(0, np.int64)
        self._version: tuple[Any, ...] = (None,)
        # The rows of one matrix, in blocks so that adding a few does not copy the rest.
        self._blocks: list[Floats] = [np.empty((0, width), np.float32)]
        # Each covers the first of `keys`, as many as there were when it was last asked for.
        self._weights: dict[str, Floats] = {}

    def caught_up(self, db: sqlite3.Connection, width: int) -> "VectorCache":
        """Only the rows that are new are read."""
        version = db.execute(_VERSION).fetchone()
        if version == self._version:
            return self
        old = self if version[0] == self._version[0] else VectorCache(self._shelf, width)
        newer = "SELECT serial, key, gist FROM gists WHERE shelf = ? AND serial > ? ORDER BY serial"
        rows = db.execute(newer, (self._shelf, int(old._serials.max(initial=0)))).fetchall()
        kept = old._still_there(db, len(rows))
        if not rows and kept.all():
            old._version = version
            return old
        new = VectorCache(self._shelf, width)
        new._version = version
        new._serials = np.append(old._serials[kept], np.array([row[0] for row in rows], np.int64))
        new.keys = np.append(old.keys[kept], np.array([row[1] for row in rows], np.int64))
        if kept.all():
            new._blocks, new._weights = old._blocks, dict(old._weights)
        else:
            new._blocks = [np.concatenate(old._blocks)[kept]]
        if rows:
            blocks = [*new._blocks, unpack_rows(b"".join([row[2] for row in rows]), width)]
            new._blocks = blocks if len(blocks) <= _MOST_BLOCKS else [np.concatenate(blocks)]
        return new

    def cosines(self, vector: "Floats") -> "Floats":
        return np.concatenate([np.vecdot(block, vector) for block in self._blocks])

    def weights(self, db: sqlite3.Connection, term: str) -> "Floats":
        """A keyword's weight in each decision."""
        weights = self._weights.get(term, np.empty(0, np.float32))
        if len(weights) < len(self.keys):
            weights = np.append(weights, self._read_weights(db, term, self.keys[len(weights) :]))
            if len(self._weights) >= _REMEMBERED_TERMS:
                self._weights.clear()
            self._weights[term] = weights
        return weights

    def _read_weights(self, db: sqlite3.Connection, term: str, keys: NDArray[np.int64]) -> "Floats":
        (listed,) = db.execute(_POSTINGS, (self._shelf == Shelf.DECISIONS, term, int(keys.min()))).fetchone()
        holders, scaled = np.divmod(np.fromstring(listed, np.int64, sep=" "), 2**16)
        by_key = np.zeros(max(keys.max(), holders.max(initial=0)) + 1, np.float32)
        by_key[holders] = scaled / 16384
        return by_key[keys]

    def _still_there(self, db: sqlite3.Connection, added: int) -> NDArray[np.bool_]:
        (size,) = db.execute("SELECT count(*) FROM gists WHERE shelf = ?", (self._shelf,)).fetchone()
        if size == len(self.keys) + added:
            return np.ones(len(self.keys), np.bool_)
        live = db.execute("SELECT serial FROM gists WHERE shelf = ?", (self._shelf,))
        return np.isin(self._serials, [serial for (serial,) in live])
