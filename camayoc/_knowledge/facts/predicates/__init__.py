"""Locators and predicates: does this text bear out this claim? Nothing here reads a file or the network."""

from camayoc._knowledge.facts.predicates.grammar import always_passes, ignores_claim
from camayoc._knowledge.facts.predicates.judgement import Judgement, counterexamples, judge, validate

__all__ = ["Judgement", "always_passes", "counterexamples", "ignores_claim", "judge", "validate"]
