"""A claim's confidence over time, as points to join. Nothing stores it: it is replayed from the beliefs."""

import math
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from itertools import accumulate, islice, pairwise
from typing import TypedDict

from camayoc._base import times
from camayoc._knowledge.facts import confidence
from camayoc._knowledge.facts.belief import EVIDENCE, Belief
from camayoc._knowledge.facts.fact import Claim
from camayoc._knowledge.facts.queries import past_beliefs
from camayoc._knowledge.facts.recall import Recalled, When, describe
from camayoc._model.record import Record
from camayoc._store.ledger import Ledger
from camayoc._store.store import Store

_MOST_BELIEFS = 200
_POINTS = 240
_DAY = 86_400.0

Point = tuple[str, float]


class Event(TypedDict):
    """A check, or with the outcome `doubted` a doubt. `before` and `after` are the confidence around it."""

    at: str
    tx: int
    source: str | None
    outcome: str
    reason: str | None
    before: float
    after: float


class Curve(TypedDict):
    """`past` follows the present value up to now, and `future` is its course if nothing checks it.

    Each point is a time and a confidence. Everything is oldest first. `cut` says that it began earlier.
    """

    claim: Recalled
    past: list[Point]
    future: list[Point]
    events: list[Event]
    cut: bool


def curve(store: Store, claim: Claim) -> Curve:
    ledger, now = store.view, times.now()
    with ledger.reading():
        latest = [*islice(past_beliefs(claim.iri, ledger), _MOST_BELIEFS + 1)]
        records, cut = latest[::-1], len(latest) > _MOST_BELIEFS
        spells = [(_written(record), Belief.of(record)) for record in records]
        if cut:
            del records[0]
        else:
            first = _as_of(claim, records[0].added, ledger) if records else claim
            spells.insert(0, (_written(ledger.original(first.record)), Belief.about(first, ledger, 0)))
        # A belief aged by the half-life that was in force when the next one replaced it.
        claims = [*(_as_of(claim, record.added, ledger) for record in records), claim]
        ageing = [partial(belief.aged, then) for (_, belief), then in zip(spells, claims, strict=True)]
        events = [
            event
            for record, aged in zip(records, ageing, strict=False)
            for event in _events(record, aged(_written(record)), ledger)
        ]
    # Whatever the clock said, no spell began after the next one.
    starts = [*accumulate((start for start, _ in reversed(spells)), min, initial=now)][:0:-1]
    span = now - starts[0]
    past = [
        point
        for (start, end), aged in zip(pairwise([*starts, now]), ageing, strict=True)
        for point in _sampled(aged, start, end, span / _POINTS)
    ]
    recalled = describe(store, claim.record, When(now), ledger)
    future = _ahead(recalled["confidence"], claim.half_life_from(spells[-1][1].anchor), now, span)
    return {"claim": recalled, "past": past, "future": future, "events": events, "cut": cut}


def _ahead(present: float, half_life: float, now: datetime, span: timedelta) -> list[Point]:
    """From what `recall` says, which may rest on a file that changed after the last recorded check."""
    ahead = max(span / 3, timedelta(seconds=min(half_life, _DAY)))

    def aged(moment: datetime) -> float:
        return confidence.aged(present, (moment - now).total_seconds(), half_life)

    return _sampled(aged, now, now + ahead, (span + ahead) / _POINTS)


def _sampled(
    aged: Callable[[datetime], float], start: datetime, end: datetime, step: timedelta
) -> list[Point]:
    steps = max(1, math.ceil((end - start) / step)) if step else 1
    moments = (start + (end - start) * (index / steps) for index in range(steps + 1))
    return [(times.stamp(moment), round(aged(moment), 4)) for moment in moments]


def _events(record: Record, before: float, ledger: Ledger) -> Iterator[Event]:
    belief, transaction = Belief.of(record), ledger.heading(record.added)
    if transaction is None or transaction.operation == "undo":
        return
    doubts = [(None, "doubted", before)] if transaction.operation == "doubt" else []
    steps = [*belief.samples, *doubts]
    afters = [*(prior for _, _, prior in steps[1:]), belief.confidence]
    for (source, outcome, prior), after in zip(steps, afters, strict=False):
        yield {
            "at": record.time,
            "tx": record.added,
            "source": source,
            "outcome": outcome,
            "reason": transaction.reason,
            "before": round(prior, 4),
            "after": round(after if outcome in (*EVIDENCE, "doubted") else prior, 4),
        }


def _as_of(claim: Claim, tx: int, ledger: Ledger) -> Claim:
    return Claim.of(ledger.live(claim.iri, tx) or claim.record)


def _written(record: Record) -> datetime:
    return datetime.fromisoformat(record.time) if record.time else times.now()
