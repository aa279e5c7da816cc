"""The index's tables of vectors. A record waits in `unembedded` until a reader with a model comes."""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from enum import IntEnum
from typing import Any, NamedTuple

from camayoc._base import limits

SCHEMA = (
    # `epoch` changes whenever `serial` starts again, so that a copy in memory can tell.
    "CREATE TABLE model (fingerprint TEXT, epoch BLOB NOT NULL)",
    "INSERT INTO model VALUES (NULL, randomblob(16))",
    "CREATE TABLE unembedded (key INTEGER PRIMARY KEY, shelf INTEGER NOT NULL)",
    "CREATE INDEX unembedded_by_shelf ON unembedded (shelf)",
    """CREATE TABLE gists (
        serial INTEGER PRIMARY KEY AUTOINCREMENT, key INTEGER NOT NULL UNIQUE, shelf INTEGER NOT NULL,
        gist BLOB NOT NULL)""",
    "CREATE INDEX gists_by_shelf ON gists (shelf)",
    "CREATE TABLE meanings (key INTEGER PRIMARY KEY, terms TEXT, vectors BLOB, weights BLOB)",
    # The vectors of followed records that this branch lacks, for when it is switched back.
    "CREATE TABLE spares (id BLOB UNIQUE, gist BLOB, terms TEXT, vectors BLOB, weights BLOB)",
)
TABLES = ("unembedded", "gists", "meanings")

_PACKED = "gist, terms, vectors, weights"


class Shelf(IntEnum):
    """Records that are ranked together, in the order that they are embedded."""

    DECISIONS = 0
    LEADS = 1
    OTHERS = 2


class Packed(NamedTuple):
    """A `Meaning` as it is stored."""

    gist: bytes
    terms: str
    vectors: bytes
    weights: bytes


def is_for(db: sqlite3.Connection, fingerprint: str) -> bool:
    return db.execute("SELECT 1 FROM model WHERE fingerprint = ?", (fingerprint,)).fetchone() is not None


def adopt(db: sqlite3.Connection, fingerprint: str) -> None:
    """Drop the vectors of any other model."""
    if not is_for(db, fingerprint):
        db.execute("INSERT INTO unembedded SELECT key, shelf FROM gists")
        db.execute("DELETE FROM gists")
        db.execute("DELETE FROM meanings")
        db.execute("DELETE FROM spares")
        db.execute("UPDATE model SET fingerprint = ?, epoch = ?", (fingerprint, os.urandom(16)))


def count_waiting(db: sqlite3.Connection, through: Shelf) -> int:
    return int(db.execute("SELECT count(*) FROM unembedded WHERE shelf <= ?", (through,)).fetchone()[0])


def waiting(db: sqlite3.Connection, through: Shelf, most: int) -> list[int]:
    """The keys of records with no vectors, on the shelves up to `through`."""
    first = "SELECT key FROM unembedded WHERE shelf <= ? ORDER BY shelf, key LIMIT ?"
    return [key for (key,) in db.execute(first, (through, most))]


def put(db: sqlite3.Connection, record_id: bytes, packed: Packed) -> None:
    """Nothing is kept if the record has ended, or been embedded by another process, since it was read."""
    place = "SELECT key, shelf FROM unembedded JOIN records USING (key) WHERE id = ?"
    for key, shelf in db.execute(place, (record_id,)).fetchall():
        db.execute("INSERT INTO gists VALUES (NULL, ?, ?, ?)", (key, shelf, packed.gist))
        db.execute("INSERT INTO meanings VALUES (?, ?, ?, ?)", (key, *packed[1:]))
        db.execute("DELETE FROM unembedded WHERE key = ?", (key,))


def get(db: sqlite3.Connection, key: int) -> Packed:
    found = db.execute(
        f"SELECT {_PACKED} FROM gists JOIN meanings USING (key) WHERE key = ?", (key,)
    ).fetchone()
    if found is None:
        raise sqlite3.DatabaseError("a record's vectors are missing")
    return Packed(*found)


def set_aside(db: sqlite3.Connection, iri: str) -> None:
    embedded = "FROM records JOIN gists USING (key) JOIN meanings USING (key) WHERE iri = ?"
    db.execute(f"INSERT OR REPLACE INTO spares SELECT id, {_PACKED} {embedded}", (iri,))


def take_back(db: sqlite3.Connection, record_id: str) -> None:
    key = bytes.fromhex(record_id)
    if found := db.execute(f"SELECT {_PACKED} FROM spares WHERE id = ?", (key,)).fetchone():
        put(db, key, Packed(*found))


def trim_spares(db: sqlite3.Connection) -> None:
    db.execute(
        "DELETE FROM spares WHERE rowid <= (SELECT max(rowid) FROM spares) - ?", (limits.SPARE_VECTORS,)
    )


def salvaged(old: sqlite3.Connection, index_format: str) -> Iterable[Any]:
    """An old index's vectors, for `restore`. They can still be read once the file has been deleted."""
    with suppress(sqlite3.DatabaseError):
        return old.execute(
            f"SELECT fingerprint, id, {_PACKED} FROM position, model, gists"
            " JOIN meanings USING (key) JOIN records USING (key) WHERE format = ?",
            (index_format,),
        )
    return ()


def restore(db: sqlite3.Connection, rows: Iterable[Any]) -> None:
    """Keep the vectors of the records that are still live, so that a purge does not cost them all."""
    for fingerprint, record_id, *packed in rows:
        adopt(db, fingerprint)
        put(db, record_id, Packed(*packed))
