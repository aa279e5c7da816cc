"""Errors, limits, time, files, settings and other programs. Nothing here knows of records."""
