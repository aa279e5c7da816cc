"""The decisions that a change touches, found with no check written."""

from camayoc._knowledge.checks.related.decisions import related

__all__ = ["related"]
