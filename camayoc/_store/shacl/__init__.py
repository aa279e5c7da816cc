"""Judging records by shapes, with either of two SHACL engines."""
