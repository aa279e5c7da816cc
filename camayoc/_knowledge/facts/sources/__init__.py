"""Where a ground's text comes from. This package does the I/O and judges nothing.

A kind of source is a subclass of `Source` in a module of its own, listed in `_KINDS`. `recall` reads plain
files through here, so a kind imports processes and HTTP only when it reads.
"""

from collections.abc import Mapping
from typing import Any

from camayoc._base.errors import UnreadableError
from camayoc._knowledge.facts.sources.command import Command, command_source
from camayoc._knowledge.facts.sources.file import File
from camayoc._knowledge.facts.sources.generator import Generator, generator_source, with_rights
from camayoc._knowledge.facts.sources.handler import Handler
from camayoc._knowledge.facts.sources.parsing import parse_source
from camayoc._knowledge.facts.sources.source import FileGone, ReadFailure, Reading, Source, read
from camayoc._knowledge.facts.sources.url import Url

__all__ = [
    "FileGone",
    "ReadFailure",
    "Reading",
    "Source",
    "command_source",
    "generator_source",
    "parse_source",
    "read",
    "source_from_json",
    "with_rights",
]

_KINDS: dict[str, type[Source]] = {kind.kind: kind for kind in (File, Command, Url, Generator, Handler)}


def source_from_json(data: Mapping[str, Any]) -> Source:
    """The inverse of `Source.as_json`. Whether the source is allowed is decided when it is read."""
    try:
        members = dict(data)
        return _KINDS[members.pop("kind")](**members)
    except (KeyError, TypeError, ValueError):
        raise UnreadableError("This version cannot read a ground's source. Bind the ground again.") from None
