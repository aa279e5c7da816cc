"""An open store: its ledger, gate, indexes and settings, as one identity sees them."""

from camayoc._store.store import Store

__all__ = ["Store"]
