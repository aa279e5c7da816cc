"""The only truth: records, and the signed chain of transactions that added and ended them."""

from camayoc._ledger.chain import GENESIS, Actor, Position, Transaction
from camayoc._ledger.ledger import Delta, Ledger
from camayoc._ledger.rows import LIVE, Shelf
from camayoc._ledger.sqlite import SqliteLedger

__all__ = ["GENESIS", "LIVE", "Actor", "Delta", "Ledger", "Position", "Shelf", "SqliteLedger", "Transaction"]
