"""Taking apart `[ROOT:]PATH[@REV][LOCATOR]` and `URL[LOCATOR]`."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from camayoc._base.errors import UsageError
from camayoc._knowledge.facts.sources.file import file_source
from camayoc._knowledge.facts.sources.handler import handler_source, is_handler
from camayoc._knowledge.facts.sources.roots import PROJECT, find_root
from camayoc._knowledge.facts.sources.source import Source, mask, unescape
from camayoc._knowledge.facts.sources.url import url_source

if TYPE_CHECKING:
    from camayoc._store.store import Store


def parse_source(text: str, store: "Store", *, rev: str | None = None) -> tuple[Source, str]:
    """A file, handler or URL, and its locator as typed. `rev` overrides a revision in the text.

    Raises `UsageError` for nonsense, and `RefusedError` for what is not allowed. A file need not exist.
    """
    text = text.lstrip()
    if re.search("[\0\ud800-\udfff]", text + (rev or "")):
        raise UsageError("A source must be UTF-8 text without NUL characters.")
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", text):
        if rev is not None:
            raise UsageError("A URL has no revisions. Leave out --rev.")
        # Without the quotation mark, `?q=` is the URL's own query.
        address, locator = _split_locator(text, r'#|\?q="')
        return url_source(address.strip(), store), locator

    place, locator = _split_locator(text, r"#|\?q=")
    root = PROJECT
    if prefix := re.match(r"([A-Za-z0-9_-]+):", place):
        root, place = prefix[1], place[prefix.end() :]
    name, typed = _split_revision(place)
    # Only a locator whose end is plain can be followed by a revision.
    if closed := re.fullmatch(r'(\?q=".*"|#L\d+(?:-\d+)?)\s*@\s*([^"\s]+)', locator, re.S):
        locator, typed = closed[1], closed[2]
    if not name:
        raise UsageError("The source names nothing. Write it as docs/Release.md#owner or wiki:Release.md.")
    if is_handler(root, store):
        return handler_source(root, name, typed if rev is None else rev, store), locator
    folder = find_root(root, store).folder
    whole, name = (each if prefix else _from_subfolder(each, folder) for each in (_plain(place), name))
    if typed and os.path.lexists(folder / whole):  # Such as icon@2x.svg.
        name, typed = whole, closed[2] if closed else None
    return file_source(root, name, typed if rev is None else rev, store), locator


def _from_subfolder(name: str, project: Path) -> str:
    """A path starts at the project, unless it leads up or only the working folder has the file."""
    with suppress(OSError):
        here = Path.cwd()
        is_only_here = os.path.lexists(here / name) and not os.path.lexists(project / name)
        if here != project and here.is_relative_to(project):
            return str(here / name) if is_only_here or name.startswith("../") else name
    return name


def _split_locator(text: str, opening: str) -> tuple[str, str]:
    found = re.search(opening, mask(text))
    return (text[: found.start()], text[found.start() :].rstrip()) if found else (text, "")


def _split_revision(place: str) -> tuple[str, str | None]:
    """After ` @ ` a revision may hold anything. After a bare `@`, a `/` shows that the path goes on."""
    found = re.search(r" @ (?=\s*\S)", mask(place)) or re.search(
        r"(?<=[^/])@(?=\s*[^@/\s][^@/]*\Z)", mask(place)
    )
    if not found:
        return _plain(place), None
    return _plain(place[: found.start()]), _plain(place[found.end() :])


def _plain(text: str) -> str:
    return unescape(text[: len(mask(text).rstrip())].lstrip())
