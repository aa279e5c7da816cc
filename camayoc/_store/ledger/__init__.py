"""The only truth: records, and the signed chain of transactions that added and ended them."""

from camayoc._store.ledger.chain import GENESIS, Actor, Position, Transaction
from camayoc._store.ledger.ledger import Delta, Ledger
from camayoc._store.ledger.rows import LIVE, Shelf
from camayoc._store.ledger.sqlite import SqliteLedger

__all__ = ["GENESIS", "LIVE", "Actor", "Delta", "Ledger", "Position", "Shelf", "SqliteLedger", "Transaction"]
