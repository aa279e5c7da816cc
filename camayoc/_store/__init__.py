"""An open store: its ledger, gate, indexes and settings, as one identity sees them."""
