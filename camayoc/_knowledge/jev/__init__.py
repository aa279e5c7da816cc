"""Jev, TypeSafe's model for typed decisions. Nothing here needs a store."""
