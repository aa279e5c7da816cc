"""Locators and predicates: does this text bear out this claim? Nothing here reads a file or the network."""

from camayoc._knowledge.facts.predicates.grammar import always_passes, ignores_claim
from camayoc._knowledge.facts.predicates.judgement import Judgement, judge, validate, wrong_values

__all__ = ["Judgement", "always_passes", "ignores_claim", "judge", "validate", "wrong_values"]
