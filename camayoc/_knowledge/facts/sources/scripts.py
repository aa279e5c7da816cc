"""What generators and handlers share: a text, its rights, and one hash over both."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from camayoc._base import limits
from camayoc._base.errors import UnreadableError, UsageError
from camayoc._knowledge.facts.sources import source
from camayoc._knowledge.facts.sources.roots import real
from camayoc._knowledge.facts.sources.source import Reading, Source

if TYPE_CHECKING:
    from camayoc._store.store import Store

# Deno splits each list at commas, and reads an empty one as "everything".
_FORMS = {
    "net": (
        r"(\*\.)?[\w.-]+(:\d+)?|\[[0-9a-fA-F:.]+\](:\d+)?",
        "a host, such as example.com or localhost:8080",
    ),
    "read": (r"[^,\0]+", "a path without commas"),
    "env": (r"[A-Za-z_][A-Za-z0-9_]*", "the name of a variable"),
}


class Rights(NamedTuple):
    """The hosts, paths and environment variables that a script may use."""

    net: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    env: tuple[str, ...] = ()

    @classmethod
    def of(cls, net: Iterable[str], read: Iterable[str], env: Iterable[str]) -> "Rights":
        """Checked and sorted, so that the order they were given in does not change a hash."""
        return cls(_vet("net", net), _vet("read", read), _vet("env", env))


class Script(Source):
    hash: str
    net: tuple[str, ...]

    @property
    def noisy(self) -> bool:
        return bool(self.net)

    def require_runnable(self, store: "Store") -> None:
        from camayoc._knowledge.facts.sources import sandbox

        sandbox.find_deno(store.settings, store.project)


def script_text(file: Path) -> str:
    data = source.file_bytes(real(file), str(file), limits.SCRIPT_BYTES)
    try:
        return Reading.of(data).text
    except UnreadableError:
        raise UnreadableError(f"{file} is not UTF-8. Save it as UTF-8.") from None


def script_hash(text: str, rights: Rights) -> str:
    return hashlib.sha256(json.dumps([text, *rights]).encode()).hexdigest()


def _vet(right: str, entries: Iterable[str]) -> tuple[str, ...]:
    pattern, expected = _FORMS[right]
    listed = [entries] if isinstance(entries, str) else list(entries)
    for entry in listed:
        if not (isinstance(entry, str) and re.fullmatch(pattern, entry)):
            raise UsageError(f"{entry!r} cannot be a script's {right} right. Give {expected}.")
    return tuple(sorted(set(listed)))
