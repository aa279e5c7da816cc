"""The full-text index: a local cache of the ledger that can be deleted at any time."""

from camayoc._search.documents import Document, is_decision
from camayoc._search.finding import Found, FoundRecord
from camayoc._search.index import SearchIndex
from camayoc._search.ranking import Corpus, Query, Ranking
from camayoc._search.snapshot import Snapshot

__all__ = [
    "Corpus",
    "Document",
    "Found",
    "FoundRecord",
    "Query",
    "Ranking",
    "SearchIndex",
    "Snapshot",
    "is_decision",
]
