"""Errors, limits, times, files, settings, git and other programs. Nothing here knows of records."""
