"""Jev, TypeSafe's model for typed decisions. Nothing here needs a store."""

from camayoc._jev.batches import ask_nouls
from camayoc._jev.jev import Jev
from camayoc._jev.questions import NONE_OPTION, State
from camayoc._jev.results import Result

__all__ = ["NONE_OPTION", "Jev", "Result", "State", "ask_nouls"]
