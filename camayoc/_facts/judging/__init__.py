"""Locators and predicates: does this text bear out this claim? Nothing here reads a file or the network."""

from camayoc._facts.judging.judgement import Judgement, judge, validate
from camayoc._facts.judging.predicates import always_passes, ignores_claim
from camayoc._facts.judging.wrong import wrong_values

__all__ = ["Judgement", "always_passes", "ignores_claim", "judge", "validate", "wrong_values"]
