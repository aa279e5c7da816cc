"""The index's tables, and how a change to the ledger becomes their rows."""

import json
import sqlite3
import unicodedata

from camayoc._model.record import Record
from camayoc._model.standing import Standing, is_decision, own_standing
from camayoc._model.vocabulary import CAM, CHALLENGE, DECISION, local_name
from camayoc._store.checkout.view import Difference, View
from camayoc._store.ledger import GENESIS, Delta, Position
from camayoc._store.search import listing, vectors, words
from camayoc._store.search.documents import Document
from camayoc._store.search.ranking import weigh
from camayoc._store.search.vectors import Shelf
from camayoc._store.standing import Restatement

FORMAT = f"5, Unicode {unicodedata.unidata_version}"
"""An index in any other format is rebuilt. Folding depends on the Unicode tables."""

_UNSEARCHED = frozenset((CHALLENGE, CAM + "Ground", CAM + "Belief"))

_SCHEMA = (
    """CREATE TABLE position (
        format TEXT, tx INTEGER, hash TEXT, decisions INTEGER, leads INTEGER, overlay TEXT)""",
    "CREATE TABLE followed (manifest TEXT NOT NULL)",
    "INSERT INTO followed VALUES ('{}')",
    # `classes` has each class by IRI and by lower-case name, between spaces.
    """CREATE TABLE records (
        key INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE, iri TEXT NOT NULL, classes TEXT NOT NULL,
        trusted INTEGER NOT NULL, added INTEGER NOT NULL, status TEXT, retired INTEGER NOT NULL,
        folded TEXT NOT NULL)""",
    # It is given finished terms, so its tokenizer only has to split at spaces.
    """CREATE VIRTUAL TABLE terms USING fts5(title, body, tokenize="ascii tokenchars '+#'")""",
    """CREATE TABLE postings (
        trusted INTEGER, term TEXT, key INTEGER, weight REAL NOT NULL, PRIMARY KEY (trusted, term, key)
    ) WITHOUT ROWID""",
    "CREATE TABLE decisions (key INTEGER PRIMARY KEY, trusted INTEGER NOT NULL, keywords TEXT NOT NULL)",
    "CREATE INDEX records_by_iri ON records (iri)",
    *listing.SCHEMA,
    *vectors.SCHEMA,
)


def create(db: sqlite3.Connection) -> None:
    for statement in _SCHEMA:
        db.execute(statement)
    db.execute("INSERT INTO position VALUES (?, ?, ?, 0, 0, '')", (FORMAT, *GENESIS))


def position(db: sqlite3.Connection) -> Position | None:
    """How far the index has come, or `None` if it is not one of ours."""
    try:
        found = db.execute("SELECT tx, hash FROM position WHERE format = ?", (FORMAT,)).fetchone()
    except sqlite3.DatabaseError:
        return None
    return Position(*found) if found else None


def is_level(db: sqlite3.Connection, view: View) -> bool:
    name = view.overlay.name
    return position(db) == view.head() and db.execute("SELECT overlay FROM position").fetchone() == (name,)


def difference(db: sqlite3.Connection, view: View) -> Difference:
    if db.execute("SELECT overlay FROM position").fetchone() == (view.overlay.name,):
        return Difference([], [], iter(()))
    try:
        return view.difference(json.loads(db.execute("SELECT manifest FROM followed").fetchone()[0]))
    except (ValueError, TypeError):
        raise sqlite3.DatabaseError("its list of followed records is damaged") from None


def apply(
    db: sqlite3.Connection, delta: Delta, files: Difference, view: View, restatement: Restatement
) -> None:
    for record in restatement.watch(delta.removed):
        _remove(db, record.iri)
    for iri in files.dropped:
        vectors.set_aside(db, iri)
        _remove(db, iri)
    for record in restatement.watch(each for each in delta.added if _UNSEARCHED.isdisjoint(each.classes)):
        _add(db, record, view)
    for record in restatement.watch(files.added):
        _add(db, record, view)
        vectors.take_back(db, record.id)
    restatement.touch(files.unlinked)
    moved = ((*_stated(*each), each[0].iri) for each in restatement.standings(delta.tombstones))
    db.executemany("UPDATE records SET status = ?, retired = ? WHERE iri = ?", moved)
    if db.execute("UPDATE position SET overlay = ?1 WHERE overlay != ?1", (view.overlay.name,)).rowcount:
        db.execute("UPDATE followed SET manifest = ?", (json.dumps(view.manifest),))
        vectors.trim_spares(db)
    db.execute("UPDATE position SET tx = ?, hash = ?", delta.head)


def _add(db: sqlite3.Connection, record: Record, view: View) -> None:
    trusted, classes = record.trusted, set(record.classes)
    if is_decision(record):
        classes.add(DECISION)
    names = " ".join(f"{iri} {local_name(iri).lower()}" for iri in sorted(classes))
    literals = Document.of_literals(record).paragraphs
    # Folding leaves no line break, so no substring can span two literals.
    folded = "\n".join(map(words.fold, literals))
    row = (record.iri, f" {names} ", trusted, record.added, *_stated(record, own_standing(record)), folded)
    key = db.execute(
        "INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", (bytes.fromhex(record.id), *row)
    ).lastrowid
    title = record.headline if record.headline in literals else ""
    columns = (" ".join(words.terms(text)) for text in (title, folded))
    db.execute("INSERT INTO terms (rowid, title, body) VALUES (?, ?, ?)", (key, *columns))
    if DECISION in classes:
        weights = weigh(Document.of_decision(record))
        postings = ((trusted, term, key, weight) for term, weight in weights.items())
        db.executemany("INSERT INTO postings VALUES (?, ?, ?, ?)", postings)
        db.execute("INSERT INTO decisions VALUES (?, ?, ?)", (key, trusted, " ".join(weights)))
        _count(db, trusted, +1)
        listing.add(db, key, record, view)
    shelf = Shelf.OTHERS if DECISION not in classes else Shelf.DECISIONS if trusted else Shelf.LEADS
    db.execute("INSERT INTO unembedded VALUES (?, ?)", (key, shelf))


def _stated(record: Record, standing: Standing) -> tuple[str | None, bool]:
    """Other classes have statuses of their own, which are shown as they are."""
    return standing.status or (record.text(CAM + "status") or "").strip().lower() or None, standing.retired


def _remove(db: sqlite3.Connection, iri: str) -> None:
    for (key,) in db.execute("SELECT key FROM records WHERE iri = ?", (iri,)).fetchall():
        for trusted, keywords in db.execute("SELECT trusted, keywords FROM decisions WHERE key = ?", (key,)):
            postings = ((trusted, term, key) for term in keywords.split())
            db.executemany("DELETE FROM postings WHERE trusted = ? AND term = ? AND key = ?", postings)
            _count(db, trusted, -1)
        db.execute("DELETE FROM terms WHERE rowid = ?", (key,))
        for table in ("records", "decisions", "listing", *vectors.TABLES):
            db.execute(f"DELETE FROM {table} WHERE key = ?", (key,))


def _count(db: sqlite3.Connection, trusted: bool, change: int) -> None:
    column = "decisions" if trusted else "leads"
    db.execute(f"UPDATE position SET {column} = {column} + ?", (change,))
