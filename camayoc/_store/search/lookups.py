"""Finding records of any class, by their words or by a substring. Users' text is never query syntax."""

from collections import defaultdict
from collections.abc import Iterable
from heapq import nlargest
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from camayoc._model.record import Record
from camayoc._model.vocabulary import FACT
from camayoc._store.attribution import Writer, attribution
from camayoc._store.ledger import Ledger
from camayoc._store.search import vectors, words
from camayoc._store.search.documents import PASSAGE_CHARACTERS, Document, summary
from camayoc._store.search.embedding import Embedder
from camayoc._store.search.snapshot import Snapshot
from camayoc._store.search.vectors import Shelf


class FoundRecord(TypedDict):
    """`passage` quotes the match when it lies outside the opening of `text`.

    `by_meaning` marks a record that does not hold the words. From `key` on, the fields are a fact's.
    """

    iri: str
    kind: str
    text: str
    provenance: str | None
    id: str
    writer: NotRequired[Writer]
    evidence: NotRequired[str | None]
    evidence_absent: NotRequired[bool]
    status: NotRequired[str]
    passage: NotRequired[str]
    by_meaning: NotRequired[bool]
    key: NotRequired[str]
    value: NotRequired[Any]
    value_text: NotRequired[str]
    confidence: NotRequired[float]
    usable: NotRequired[bool]
    groundedness: NotRequired[str]


class Found(TypedDict):
    """`omitted` counts the matches past the limit. `note` says why some by meaning may be missing."""

    matches: list[FoundRecord]
    total: int
    omitted: int
    note: NotRequired[str]


_MOST_BY_MEANING = 5

_OF_CLASS = "(:class IS NULL OR instr(classes, :class))"

_NEWEST = f"SELECT key, status FROM records WHERE {_OF_CLASS} ORDER BY added DESC, key DESC LIMIT :limit"
_BY_KEY = f"SELECT status FROM records WHERE key = :key AND {_OF_CLASS}"
_MATCHING = f"""
    SELECT key, status, count(*) OVER ()
    FROM (
        SELECT key, max(verbatim) AS verbatim, min(score) AS score FROM (
            SELECT rowid AS key, 0 AS verbatim, bm25(terms, 2, 1) AS score FROM terms WHERE terms MATCH :words
            UNION ALL SELECT key, 1, 0 FROM records WHERE instr(folded, :text)
        ) GROUP BY key
    ) JOIN records USING (key)
    WHERE {_OF_CLASS}
    ORDER BY score = 0, retired, NOT trusted, NOT verbatim,
        score, added DESC, key DESC
    LIMIT :limit"""


def find(snapshot: Snapshot, text: str, of_class: str | None, limit: int) -> Found:
    """Whole words rank above substrings; then what is in force, what is trusted, and what is verbatim."""
    folded = words.fold(text)
    values = {"class": _spaced(of_class), "limit": min(limit, 2**62)}
    if folded:
        rows = snapshot.db.execute(_MATCHING, {**values, "text": folded, "words": _all_of(folded)}).fetchall()
        total = rows[0][2] if rows else 0
    else:
        rows = snapshot.db.execute(_NEWEST, values).fetchall()
        (total,) = snapshot.db.execute(f"SELECT count(*) FROM records WHERE {_OF_CLASS}", values).fetchone()
    matches = [_describe(snapshot.record(key), status, folded) for key, status, *_ in rows]
    return {"matches": matches, "total": total, "omitted": total - len(matches)}


def with_similar(
    snapshot: Snapshot, embedder: Embedder, text: str, of_class: str | None, limit: int
) -> Found:
    """As `find`, followed by a few records that are close in meaning."""
    from camayoc._store.search.hybrid import similar

    db, found = snapshot.db, find(snapshot, text, of_class, limit)
    matches, listed = found["matches"], {match["id"] for match in found["matches"]}
    room = min(limit, len(matches) + _MOST_BY_MEANING)
    for key in similar(snapshot, embedder, text) if vectors.is_for(db, embedder.fingerprint) else ():
        row = db.execute(_BY_KEY, {"key": key, "class": _spaced(of_class)}).fetchone()
        if row and len(matches) < room and (record := snapshot.record(key)).id not in listed:
            matches.append({**_describe(record, row[0], ""), "by_meaning": True})
            found["total"] += 1
    if waiting := vectors.count_waiting(db, Shelf.OTHERS):
        found["note"] = f"Records not yet compared by meaning: {waiting:,}. Run `camayoc bootstrap`."
    return found


def attributed(found: Found, ledger: Ledger, project: Path) -> Found:
    """Adds to each match who wrote it, and its evidence."""
    for match in found["matches"]:
        if (record := ledger.record(match["id"])) and not record.purged:
            match.update(cast("FoundRecord", attribution(record, project)))
    return found


def _spaced(of_class: str | None) -> str | None:
    return f" {of_class} " if of_class else None


def _all_of(text: str) -> str:
    """An FTS5 query for every piece of the text, where the words of `a/b` must stand together."""
    phrases = dict.fromkeys(" ".join(words.terms(piece)) for piece in text.split())
    return " ".join(f'"{phrase}"' for phrase in phrases if phrase) or '""'


def _describe(record: Record, status: str | None, folded: str) -> FoundRecord:
    text = summary(record)
    kind = record.class_name.lower()
    match = FoundRecord(iri=record.iri, kind=kind, text=text, provenance=record.provenance, id=record.id)
    if status:
        match["status"] = status
    opening = text[:PASSAGE_CHARACTERS]
    if folded and (passage := _quote(record, opening, folded)) != opening:
        match["passage"] = passage
    return match


def _quote(record: Record, text: str, folded: str) -> str:
    wanted = set(words.terms(folded))

    def held(passage: str) -> tuple[bool, int]:
        return folded in words.fold(passage), len(wanted.intersection(words.terms(passage)))

    return max((text, *(passage.text for passage in Document.of_literals(record).passages())), key=held)


_SHARING = """
    SELECT key FROM terms JOIN records ON key = terms.rowid
    WHERE terms MATCH ? AND instr(classes, ?) ORDER BY bm25(terms, 2, 1) LIMIT ?"""


def facts_sharing(snapshot: Snapshot, keywords: Iterable[str], limit: int) -> list[Record]:
    """The facts that hold most of these terms, rare ones first."""
    any_of = " OR ".join(f'"{term}"' for term in sorted(keywords)) or '""'
    keys = snapshot.db.execute(_SHARING, (any_of, f" {FACT} ", limit)).fetchall()
    return [snapshot.record(key) for (key,) in keys]


# The trusted record that a lead is most like, for a reviewer to read beside it.

_MOST_WORDS = 30
_MOST_HOLDERS = 100
_SHORT_LIST = 5
_LEAST_SHARED = 0.25

_FIRST_HOLDERS = """
    SELECT key FROM terms CROSS JOIN records ON key = terms.rowid
    WHERE terms MATCH ? AND trusted AND NOT retired
    ORDER BY terms.rowid LIMIT ?"""


def nearest_trusted(snapshot: Snapshot, lead: Record) -> Record | None:
    """BM25 would read every record that shares a word, so a common word counts for its first holders only."""
    wanted = list(dict.fromkeys(words.keywords(lead.claim)))[:_MOST_WORDS]
    if not wanted:
        return None
    quoted = [f'"{term}"' for term in wanted]
    scores: defaultdict[int, float] = defaultdict(float)

    def count_holders(query: str, weight: int) -> int:
        holders = snapshot.db.execute(_FIRST_HOLDERS, (query, _MOST_HOLDERS)).fetchall()
        for (key,) in holders:
            scores[key] += weight * (1 + 1 / len(holders))
        return len(holders)

    # Asking for all the words at once costs the most, and finds nothing if one of them has no holder.
    if min(count_holders(each, 1) for each in quoted):
        count_holders(" AND ".join(quoted), len(quoted))

    def shared(record: Record) -> float:
        return len(set(wanted).intersection(words.keywords(Document.of_literals(record).body))) / len(wanted)

    keys = nlargest(_SHORT_LIST, scores, key=scores.__getitem__)
    best = max(map(snapshot.record, keys), key=shared, default=None)
    return best if best and shared(best) >= _LEAST_SHARED else None
