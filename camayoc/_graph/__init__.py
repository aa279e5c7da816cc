"""SPARQL over the ledger, through an Oxigraph index that can be deleted at any time."""

from camayoc._graph.allowance import ALLOWANCE, Allowance
from camayoc._graph.index import GraphIndex
from camayoc._graph.results import Results

__all__ = ["ALLOWANCE", "Allowance", "GraphIndex", "Results"]
