"""When a claim is due, and which of the due go first. Pure functions of arrays; times are in seconds."""

import hashlib
import math
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from camayoc._base import settings
from camayoc._knowledge.facts.confidence import aged

Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]

_MINUTE, _HOUR, _WEEK, _YEAR = 60.0, 3_600.0, 604_800.0, 31_557_600.0
_FRESH_SHARE, _FRESH_LEARNT_SHARE = 1 / 4, 1 / 16
_EXPIRING_SHARE = 0.9
_FIRST_RETRY = 5 * _MINUTE
_LONGEST_BACKOFF = 4.0
_QUEUE_SHARE = 0.25


class Claims(NamedTuple):
    """One element for each claim. `attempted`, `setbacks`, `changes` and `held` are its `CheckHistory`.

    It is `polled` if one of its `sources` is neither a local file nor a revision, `refuted` if any ground
    refutes it, and `changed` if a local file differs from what was last checked.
    """

    iris: Sequence[str]
    confidence: Numbers
    anchor: Numbers
    half_life: Numbers
    attempted: Numbers
    setbacks: Numbers
    changes: Numbers
    held: Numbers
    cost: Numbers
    consequence: Numbers
    sources: Numbers
    polled: Flags
    verified: Flags
    refuted: Flags
    changed: Flags


class Budget(NamedTuple):
    per_tick: int = settings.default("budget", "per_tick")
    audit_per_tick: int = settings.default("budget", "audit_per_tick")
    epsilon: float = settings.default("budget", "epsilon")


def learnt_half_life(claims: Claims) -> Numbers:
    """The median time between changes. The stated half-life counts as one change observed."""
    stated = np.minimum(claims.half_life, _YEAR)
    return (stated + claims.held * math.log(2)) / (1 + claims.changes)


def priority(claims: Claims, now: float) -> Numbers:
    """Doubt, plus the minutes for which a wrong answer has probably been served, by consequence over cost.

    The minutes grow as the square of the wait, so a claim that changes four times as often is checked twice
    as often. That spacing gives the fewest wrong answers for a number of checks.
    """
    confidence = aged(claims.confidence, np.maximum(0, now - claims.anchor), claims.half_life)
    doubt = np.where(claims.changed, 1, 1 - confidence)
    wait = np.maximum(0, now - claims.attempted)
    astray = (1 - aged(np.ones_like(wait), wait, learnt_half_life(claims))) * wait / _MINUTE
    # Only these can be served wrongly: `recall` reads local files for itself.
    exposed = claims.verified & claims.polled
    return (doubt + astray * exposed) * claims.consequence / claims.cost


def due_at(claims: Claims) -> Numbers:
    """When each claim stops being fresh, or ends its backoff. Infinity is never."""
    half_life, setbacks = claims.half_life, claims.setbacks
    learnt = np.clip(_FRESH_LEARNT_SHARE * learnt_half_life(claims), _HOUR, 12 * _HOUR)
    early = np.minimum(_FRESH_SHARE * half_life, learnt)
    rest = np.where(claims.polled & (np.isfinite(half_life) | (setbacks > 0)), early, half_life)
    failing = claims.polled & (setbacks > 0) & ~claims.refuted
    first = np.where(failing, np.minimum(rest, _FIRST_RETRY), rest)
    longest = np.where(np.isfinite(half_life), half_life, _WEEK) * _LONGEST_BACKOFF
    backoff = np.minimum(first * 2 ** np.clip(setbacks - 1, 0, 64), longest)
    rest = np.where(_is_urgent(claims), 0, np.where(setbacks > 0, backoff, rest))
    return np.where(claims.sources > 0, claims.attempted + rest, np.inf)


def choose(claims: Claims, now: float, budget: Budget, can_check: Callable[[int], bool]) -> dict[int, str]:
    """The indexes of the claims to check, each with its reason: `changed`, `due` or `audit`.

    Only likely choices are put to `can_check`, and one that it turns down takes no place in the budget.
    """
    chosen: dict[int, str] = {}

    def take(candidates: Iterable[int], most: int | None, reason: str) -> int:
        open_to_us = (int(index) for index in candidates if index not in chosen and can_check(index))
        taken = list(islice(open_to_us, most))
        chosen.update((index, "changed" if claims.changed[index] else reason) for index in taken)
        return len(taken)

    since, urgent = due_at(claims), _is_urgent(claims)
    due = np.flatnonzero((since <= now) | (urgent & np.isfinite(since)))
    if not len(due):
        return chosen
    take(np.flatnonzero(claims.changed & ~claims.polled), None, "changed")
    queued = take(_queue(claims, since), math.ceil(budget.per_tick * _QUEUE_SHARE), "due")
    best = due[np.lexsort((-priority(claims, now)[due], ~urgent[due]))]
    take(best, budget.per_tick - queued, "due")
    take(_audit_sample(claims, due, now, budget.epsilon), budget.audit_per_tick, "audit")
    return chosen


def _is_urgent(claims: Claims) -> Flags:
    """Changed, never checked or doubted: only evidence moves the anchor otherwise, and that is an attempt."""
    return claims.changed | (claims.attempted < claims.anchor)


def _queue(claims: Claims, since: Numbers) -> NDArray[np.intp]:
    """Those passed over when they could wait no longer, oldest first. Their places bound every wait."""
    expiring = np.maximum(since, claims.attempted + _EXPIRING_SHARE * claims.half_life)
    deadline = np.where(_is_urgent(claims) | (claims.setbacks > 0), since, expiring)
    late = np.flatnonzero(deadline < claims.attempted.max())
    return late[np.argsort(deadline[late], kind="stable")]


def _audit_sample(claims: Claims, due: NDArray[np.intp], now: float, epsilon: float) -> Iterable[int]:
    """A draw among claims that have a second opinion, the most probable first."""
    candidates = due[claims.sources[due] > 1]
    for index in candidates[np.argsort(-claims.consequence[candidates], kind="stable")]:
        drawn = hashlib.sha256(f"{claims.iris[index]} {float(now)!r}".encode()).digest()[:4]
        if int.from_bytes(drawn, "little") / 2**32 < epsilon * claims.consequence[index]:
            yield index
