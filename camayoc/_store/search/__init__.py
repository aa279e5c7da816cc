"""The index of words and vectors: a local cache of the ledger that can be deleted at any time."""

from camayoc._store.search.documents import Document, Passage
from camayoc._store.search.index import SearchIndex
from camayoc._store.search.lookups import Found, FoundRecord
from camayoc._store.search.ranking import Corpus, Query, Ranking
from camayoc._store.search.snapshot import Snapshot

__all__ = [
    "Corpus",
    "Document",
    "Found",
    "FoundRecord",
    "Passage",
    "Query",
    "Ranking",
    "SearchIndex",
    "Snapshot",
]
