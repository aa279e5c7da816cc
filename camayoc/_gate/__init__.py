"""The one way into the ledger."""

from camayoc._gate.change import Change, Receipt, Write
from camayoc._gate.gate import Gate
from camayoc._gate.rulebook import Rulebook
from camayoc._gate.shape_set import ShapeSet

__all__ = ["Change", "Gate", "Receipt", "Rulebook", "ShapeSet", "Write"]
