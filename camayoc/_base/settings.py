"""Every setting, with its default and meaning, and reading them from a TOML file."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from camayoc._base import limits, toml
from camayoc._base.errors import UnreadableError
from camayoc._base.files import read_text

Keys = Mapping[str, tuple[object, str]]
"""Each key's default, whose type a value must have, and its meaning. `*` stands for a table of any name."""

# scripts/reference.py makes docs/reference/settings.md from this.
KEYS: Keys = {
    "agents.tags": (["observed", "declared", "inferred"], "These are the tags that an agent may claim."),
    "agents.writes_per_minute": (limits.AGENT_WRITES_PER_MINUTE, "This caps each agent; 0 is no limit."),
    "budget.per_tick": (20, "A tick verifies this many of the facts that are due."),
    "budget.audit_per_tick": (5, "A tick audits at most this many more."),
    "budget.epsilon": (0.02, "This, times a fact's centrality, is its chance of an audit."),
    "budget.concurrency": (1, "This many facts are verified at a time."),
    "command.allow": ([], "A ground may run these programs or command lines."),
    "daemon.interval": ("PT1M", "The service waits this long between ticks."),
    "decay.default_half_life": ("P3D", "A fact that is added without a half-life gets this one."),
    "follow.adr": ([], "Files that match these globs are followed as decision records."),
    "follow.rules": ([], "Files that match these globs are followed as instruction files."),
    "follow.except": ([], "Files that match these globs are not followed."),
    "grounds.trust": ([], "Grounds signed with these keys may run (read only from your own `config.toml`)."),
    "ledger.url": ("", "The ledger is in this PostgreSQL database, and not in the store's folder."),
    "sandbox.runtime": ("deno", "Scripts run in this Deno: `deno`, or its full path outside the project."),
    "sandbox.timeout": (f"{limits.SOURCE_SECONDS:g}s", "One read of a source may take this long."),
    "serve.hosts": ([], "The server answers to these names, besides loopback's."),
    "serve.origins": ([], "Pages of these other sites may call the server."),
    "serve.anonymous": (True, "A program on this machine may read without a token."),
    "serve.requests_per_minute": (limits.REQUESTS_PER_MINUTE, "This caps each caller; 0 is no limit."),
    "serve.request_bytes": (limits.REQUEST_BYTES, "A request's body may be this large."),
    "serve.query_seconds": (limits.QUERY_SECONDS, "A query on any route may take this long."),
    "serve.query_rows": (limits.QUERY_ROWS, "A query on any route gives at most this many rows."),
    "sources.*.repo": ("", "The name stands for this folder, given from the store's folder."),
    "sources.*.vcs": ("git", "That folder's revisions are read with `git` or `jj`."),
    "sources.*.handler": ("", "The name stands for this Deno module, given from the store's folder."),
    "sources.*.net": ([], "The handler may reach these hosts."),
    "sources.*.read": ([], "The handler may read these paths."),
    "sources.*.env": ([], "The handler may read these environment variables."),
    "tracker.directive.labels": (["directive"], "An issue with one of these labels is a directive."),
    "tracker.directive.types": ([], "An issue of one of these types is a directive."),
    "tracker.directive.idle_limit": ("P3D", "A directive is due for review after this long idle."),
    "tracker.dream_cycle.labels": (["dream-cycle"], "An issue with one of these labels is a dream cycle."),
    "tracker.dream_cycle.types": ([], "An issue of one of these types is a dream cycle."),
    "tracker.dream_cycle.idle_limit": ("PT12H", "A dream cycle is due for review after this long idle."),
    "tracker.design.labels": (["design"], "An issue with one of these labels is a design."),
    "tracker.design.types": (["design"], "An issue of one of these types is a design."),
    "tracker.design.idle_limit": ("P7D", "A design is due for review after this long idle."),
    "tracker.plan.labels": (["plan"], "An issue with one of these labels is a plan."),
    "tracker.plan.types": (["epic"], "An issue of one of these types is a plan."),
    "tracker.plan.idle_limit": ("P7D", "A plan is due for review after this long idle."),
    "tracker.dream_lane.labels": (["dream"], "A dream cycle with one of these labels can move the lane."),
    "tracker.dream_lane.types": ([], "A dream cycle of one of these types can move the lane."),
    "tracker.dream_lane.idle_limit": ("PT12H", "The dream lane is due for review after this long idle."),
    "trust.*.maintainer": (False, "That key may replace, withdraw or rule on anyone's shared record."),
    "trust.*.name": ("", "The public key that names the table belongs to this person."),
    "trust.*.revoked": (False, "That key is no longer trusted."),
    "url.allow": ([], "A ground may read pages from these hosts."),
}

_KINDS = {
    str: "text",
    int: "a whole number",
    float: "a number",
    list: "a list",
    dict: "a table",
    bool: "true or false",
}

# By content, since a time stamp can miss an edit.
_parse = lru_cache(maxsize=8)(toml.loads)


def default(*path: str, keys: Keys = KEYS) -> Any:
    """Raises `KeyError` for a key that is not declared, which is a fault in the caller."""
    named, starred = ".".join(path), ".".join((path[0], "*", *path[2:]))
    if not (found := keys.get(named) or keys.get(starred)):
        raise KeyError(named)
    return found[0]


class Settings:
    """One file, whose unknown keys are ignored. Lists and tables are shared, so do not change them."""

    def __init__(self, file: Path, keys: Keys = KEYS) -> None:
        """`keys` is for reading another program's file."""
        self.file = file
        self._keys = keys
        try:
            self._tables = (
                _parse(read_text(file, limits.SETTINGS_BYTES, regular=True)) if file.exists() else {}
            )
        except (ValueError, RecursionError) as error:
            raise UnreadableError(f"{file} is not valid TOML: {error}.") from None

    def get(self, *path: str) -> Any:
        """The value at a path of tables and a key, or its default."""
        return self._value(path, default(*path, keys=self._keys))

    def table(self, name: str) -> Mapping[str, Any]:
        """A whole table as it was written, to list what is in it."""
        if not any(key.startswith(f"{name}.") for key in self._keys):
            raise KeyError(name)
        found: Mapping[str, Any] = self._value((name,), {})
        return found

    def invalid(self, *path: str, expected: str) -> UnreadableError:
        return UnreadableError(f"In {self.file}, {'.'.join(path)} must be {expected}.")

    def _value(self, path: tuple[str, ...], fallback: object) -> Any:
        value: Any = self._tables
        for depth, name in enumerate(path):
            if not isinstance(value, dict):
                raise self.invalid(*path[:depth], expected="a table")
            if name not in value:
                return fallback
            value = value[name]
        if type(fallback) is float and type(value) is int:
            value = float(value)
        if type(value) is not type(fallback):
            raise self.invalid(*path, expected=_KINDS[type(fallback)])
        return value
