"""The trusted record that a lead is most like, for a reviewer to read beside it."""

from camayoc._model.record import Record
from camayoc._store.search import words
from camayoc._store.search.documents import Document
from camayoc._store.search.snapshot import Snapshot

_MOST_WORDS = 30
_LEAST_SHARED = 0.25

_NEAREST = """
    SELECT key FROM terms JOIN records ON key = terms.rowid
    WHERE terms MATCH ? AND trusted AND iri NOT IN (SELECT target FROM overrulings)
    ORDER BY bm25(terms, 2, 1) LIMIT 5"""


def nearest_trusted(snapshot: Snapshot, lead: Record) -> Record | None:
    wanted = list(dict.fromkeys(words.keywords(lead.claim)))[:_MOST_WORDS]
    if not wanted:
        return None
    keys = snapshot.db.execute(_NEAREST, (" OR ".join(f'"{term}"' for term in wanted),)).fetchall()

    # In a small store BM25 gives every word the same weight, so it only draws up the short list.
    def shared(record: Record) -> float:
        return len(set(wanted).intersection(words.keywords(Document.of_literals(record).body))) / len(wanted)

    best = max((snapshot.record(key) for (key,) in keys), key=shared, default=None)
    return best if best and shared(best) >= _LEAST_SHARED else None
