"""Leaving out the findings that a person has dismissed in the checks file."""

import posixpath
from collections.abc import Iterable, Sequence

from camayoc._knowledge.checks.results import BrokenReference


def undismissed(
    found: Iterable[BrokenReference], dismissed: Iterable[Sequence[str]]
) -> list[BrokenReference]:
    """`dismissed` pairs a document with a reference in it."""
    gone = {_key(*pair) for pair in dismissed}
    return [each for each in found if _key(each["source"], each["reference"]) not in gone]


def is_dismissed(source: str, reference: str, dismissed: Iterable[Sequence[str]]) -> bool:
    return any(_key(*pair) == _key(source, reference) for pair in dismissed)


def _key(source: str, reference: str) -> tuple[str, str]:
    bare = reference.strip("`").removesuffix("()").removeprefix("./").rstrip("/")
    return posixpath.normpath(source).lstrip("/"), bare
