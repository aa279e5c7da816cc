"""Backslashes, which let a name hold the characters that would otherwise end it."""

import re


def escape(name: str) -> str:
    return re.sub(r"[\\#?]|(?<!/)@|@(?![^/]*/)|^\s|\s\Z", r"\\\g<0>", name)


def unescape(text: str) -> str:
    return re.sub(r"\\([\\#?@:\s])", r"\1", text)


def mask(text: str) -> str:
    """Text of the same length, in which no escaped character looks like a separator."""
    return re.sub(r"\\[\\#?@:\s]", "\0\0", text)


def spell(root: str | None, name: str, rev: str | None) -> str:
    """The text that `parse_source` takes apart into these."""
    named = f"{root}:{escape(name)}" if root else escape(name).replace(":", r"\:")
    return named if rev is None else named + " @ " + re.sub(r"[\\#?]", r"\\\g<0>", rev)
