"""What `[agents]` in the settings allows: which tags an agent may claim, and how often it may write."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

from camayoc._base import times
from camayoc._base.errors import ForbiddenError, RateLimitError, Violation
from camayoc._model.change import Change, Step, refuse_any
from camayoc._model.vocabulary import PROVENANCE
from camayoc._store.identity import Identity
from camayoc._store.ledger import Ledger, Transaction

_TAGS = ("observed", "declared", "inferred")
_EXEMPT = ("init", "prove")
_WINDOW = timedelta(minutes=1)


class _Quota(NamedTuple):
    tags: list[str]
    writes_per_minute: int


class Quotas:
    """The settings are read for each write, so an edit binds a running server at once."""

    def __init__(self, settings_file: Path, identity: Identity, ledger: Ledger) -> None:
        self._file = settings_file
        self._agent = identity.agent
        self._ledger = ledger

    def enforce(self, change: Change, steps: Sequence[Step], *, dry_run: bool) -> None:
        """Call it inside the write lock, with the steps that would change something."""
        if self._agent is None or change.operation.name in _EXEMPT or not steps:
            return
        allowed = _quota(self._file)
        _check_tags(steps, allowed.tags)
        if allowed.writes_per_minute and not dry_run:
            _check_rate(self._agent, allowed.writes_per_minute, self._ledger)


def _quota(file: Path) -> _Quota:
    from camayoc._base.settings import Settings

    settings = Settings(file)
    # A misspelt key would leave a guard off.
    if settings.table("agents").keys() - _Quota._fields:
        raise settings.invalid("agents", expected="a table of only tags and writes_per_minute")
    tags = [str(tag).strip().lower() for tag in settings.get("agents", "tags")]
    if not set(tags) <= set(_TAGS):
        raise settings.invalid("agents", "tags", expected='a list of "observed", "declared" or "inferred"')
    rate = settings.get("agents", "writes_per_minute")
    if rate < 0:
        raise settings.invalid("agents", "writes_per_minute", expected="1 or more, or 0 for no limit")
    return _Quota(tags, rate)


def _check_tags(steps: Sequence[Step], allowed: Sequence[str]) -> None:
    """A missing or unknown tag is left to the shapes."""
    barred = [tag for tag in _TAGS if tag not in allowed]
    advice = 'Make cam:provenance "inferred", for the owner to review.' if "inferred" in allowed else ""
    said = 'The setting [agents] tags does not let agents claim "{}". ' + (advice or "Ask the owner.")
    violations = [
        Violation(step.draft.iri, PROVENANCE, "agent-tags", said.format(tag))
        for tag in barred
        for step in steps
        if tag in step.draft.texts(PROVENANCE)
    ]
    refuse_any(violations, ForbiddenError)


def _check_rate(agent: str, limit: int, ledger: Ledger) -> None:
    """A few look-ups, unless all writers together passed the limit: then it reads the last minute."""
    if (head := ledger.head().tx) < limit:
        return
    now = times.now()
    start, end = times.stamp(now - _WINDOW), times.stamp(now + _WINDOW)

    def is_recent(transaction: Transaction) -> bool:
        """By the clock and not the chain, whose times stay ahead once a clock has been."""
        return transaction.time > start and start < ledger.clock_at(transaction) <= end

    earliest = ledger.transaction(head - limit + 1)
    if earliest and is_recent(earliest) and (oldest := _nth_latest(agent, limit, is_recent, ledger)):
        free = datetime.fromisoformat(ledger.clock_at(oldest)) + _WINDOW
        wait = max(1, math.ceil((free - now).total_seconds()))
        raise RateLimitError(
            f"Nothing was written: the agent {agent!r} has reached the limit of {limit:,} a minute "
            f"that [agents] writes_per_minute sets. Try again in {wait} s.",
            wait,
        )


def _nth_latest(
    agent: str, nth: int, is_recent: Callable[[Transaction], bool], ledger: Ledger
) -> Transaction | None:
    """Not in the frame that raises: a cursor that a traceback holds blocks the thread's next write."""
    recent = takewhile(is_recent, ledger.transactions(newest_first=True))
    own = (each for each in recent if each.actor.role == "agent" and each.actor.name == agent)
    return next(islice(own, nth - 1, None), None)
