"""SPARQL over the ledger, through an Oxigraph index that can be deleted at any time."""

from camayoc._store.graph.index import GraphIndex
from camayoc._store.graph.request_limits import REQUEST_LIMITS, RequestLimits
from camayoc._store.graph.results import Results

__all__ = ["REQUEST_LIMITS", "GraphIndex", "RequestLimits", "Results"]
