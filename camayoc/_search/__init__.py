"""The index of words and vectors: a local cache of the ledger that can be deleted at any time."""

from camayoc._search.documents import Document, Passage, is_decision
from camayoc._search.finding import Found, FoundRecord
from camayoc._search.index import SearchIndex
from camayoc._search.ranking import Corpus, Query, Ranking
from camayoc._search.snapshot import Snapshot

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
    "is_decision",
]
