"""The body of a page on a host that the owner has allowed."""

import re
from typing import TYPE_CHECKING
from urllib.parse import urlsplit, urlunsplit

from camayoc._base.errors import RefusedError, UsageError
from camayoc._knowledge.facts.sources import source
from camayoc._knowledge.facts.sources.source import Reading, Source

if TYPE_CHECKING:
    from camayoc._base.settings import Settings
    from camayoc._store.store import Store

_PORTS = {"http": 80, "https": 443}


class Url(Source):
    kind = "url"
    url: str

    def __init__(self, url: str) -> None:
        super().__init__(url=url)

    @property
    def label(self) -> str:
        return self.url

    @property
    def name(self) -> str:
        return urlsplit(self.url).path

    @property
    def noisy(self) -> bool:
        return True

    def require_runnable(self, store: "Store") -> None:
        _allowed(self.url, store.settings)

    def fetch(self, store: "Store", claim: str) -> Reading:
        from camayoc._knowledge.facts.sources.download import download

        settings = store.settings
        return download(self.url, lambda url: _allowed(url, settings), source.timeout(settings))


def url_source(url: str, store: "Store") -> Url:
    return Url(_allowed(url, store.settings))


def _allowed(url: str, settings: "Settings") -> str:
    """The URL in its one spelling, if its host is in `[url] allow`."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in _PORTS:
            raise UsageError(f"Only http and https URLs can be read, not {parts.scheme}.")
        if "@" in parts.netloc:
            raise UsageError("A URL cannot hold a user or password, as it is saved. Use a handler to log in.")
        host, port = _host_and_port(parts.netloc)
    except ValueError:
        raise UsageError(f"{url[:200]!r} is not a URL with a valid host and port.") from None
    usual = _PORTS[parts.scheme]
    netloc = host if port in (None, usual) else f"{host}:{port}"
    if not any(_fits(entry, host, usual if port is None else port) for entry in _entries(settings)):
        raise RefusedError(f'{netloc} is not allowed. Add "{netloc}" to [url] allow in {settings.file.name}.')
    return urlunsplit((parts.scheme, netloc, parts.path or "/", parts.query, ""))


def _host_and_port(netloc: str) -> tuple[str, int | None]:
    """Stricter than any URL parser, so that no two of them can disagree on the host."""
    found = re.fullmatch(r"(\[[0-9a-fA-F:.]+\]|[^:]+)(?::([0-9]{1,5}))?", netloc)
    host = found[1].lower().encode("idna").decode() if found else ""
    if not found or not re.fullmatch(r"\[[0-9a-f:.]+\]|[a-z0-9_.-]+", host) or int(found[2] or 0) > 65535:
        raise ValueError(netloc)
    return host, int(found[2]) if found[2] else None


def _entries(settings: "Settings") -> list[tuple[bool, str, int | None]]:
    """For each entry: whether it stands for subdomains, its host, and its port if it has one."""
    entries: list[str] = settings.get("url", "allow")
    try:
        return [(entry.startswith("*."), *_host_and_port(entry.removeprefix("*."))) for entry in entries]
    except (ValueError, AttributeError):
        expected = 'a list of hosts, such as "example.com", "*.example.com" or "localhost:8080"'
        raise settings.invalid("url", "allow", expected=expected) from None


def _fits(entry: tuple[bool, str, int | None], host: str, port: int) -> bool:
    subdomains, wanted, wanted_port = entry
    return (host.endswith(f".{wanted}") if subdomains else host == wanted) and wanted_port in (None, port)
