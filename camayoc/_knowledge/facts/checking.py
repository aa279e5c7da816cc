"""Reading grounds, and recording what they said. Sources are read outside the write lock."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from camayoc._base import times
from camayoc._knowledge.facts import predicates, sources
from camayoc._knowledge.facts.belief import Belief, Check
from camayoc._knowledge.facts.fact import Claim, as_text
from camayoc._knowledge.facts.ground import UNTRUSTED, Ground
from camayoc._model.change import Change, Operation
from camayoc._model.record import Draft, Record, Tag
from camayoc._model.vocabulary import fact_iri
from camayoc._store.checkout.overlay import is_filed
from camayoc._store.checkout.view import View
from camayoc._store.gate import precheck
from camayoc._store.store import Store

_BATCH = 200
_LONGEST_SUGGESTION = 2_000
_MOST_MEMBERS = 1_000
_COUNTEREXAMPLES = 2

CANNOT_FAIL = (
    "This check passes with a wrong value too, so it proves nothing about the value. Use a predicate "
    "that tests it, such as equals or contains, or bind it with --independent if that is what you mean."
)
CHECKED = Tag("observed", evidence="the claim's grounds")


class Job(NamedTuple):
    claim: Claim
    grounds: Sequence[Ground]


class Seen(NamedTuple):
    """A check, with the members that the source listed if it holds a set."""

    ground: Ground
    check: Check
    members: list[Any] | None = None


def read(ground: Ground, value: Any, store: Store, *, unless: str | None = None) -> Seen | None:
    """Read a ground and judge a value by it. `None` means that the source's digest is `unless`."""
    started = time.perf_counter()
    try:
        reading = sources.read(ground.source, store, as_text(value))
    except sources.ReadFailure as failure:
        # A fact can outlive the file that showed it, but a decision's file is the code that keeps to it.
        departs = isinstance(failure, sources.FileGone) and not ground.claim.startswith(fact_iri(""))
        outcome = "refuted" if departs else failure.outcome
        return Seen(ground, Check(outcome, _now(), _safe(failure.reason), seconds=_since(started)))
    if unless and reading.digest == unless:
        return None
    found = _judge(reading, ground, value)
    if found.outcome == "confirmed" and _passes_counterexample(ground, value, store, reading):
        unproven = Check("errored", _now(), CANNOT_FAIL, digest=reading.digest, seconds=_since(started))
        return Seen(ground, unproven)
    spelt = as_text(found.offered)
    suggestion = (
        found.offered if len(spelt) <= _LONGEST_SUGGESTION and not precheck.find_secret(spelt) else None
    )
    said = (_safe(found.reason), _safe(found.excerpt), found.span_hash or None, suggestion)
    check = Check(found.outcome, _now(), *said, reading.rev, reading.digest, _since(started))
    return Seen(ground, check, found.members)


def run(ground: Ground, value: Any, store: Store) -> Seen:
    seen = read(ground, value, store)
    assert seen
    return seen


def _passes_counterexample(ground: Ground, value: Any, store: Store, reading: sources.Reading) -> bool:
    """Whether a wrong value is confirmed too. Only a source that is shown the value is read again."""
    if ground.independent or predicates.ignores_claim(ground.predicate):
        return False
    for other in predicates.counterexamples(value)[:_COUNTEREXAMPLES]:
        with suppress(sources.ReadFailure):
            text = sources.read(ground.source, store, as_text(other)) if ground.source.sees_claim else reading
            if _judge(text, ground, other).outcome == "confirmed":
                return True
    return False


def learn(belief: Belief, claim: Claim, sightings: Iterable[Seen]) -> Belief:
    for ground, check, members in sightings:
        belief = belief.after(check, ground, claim)
        lists_set = check.outcome == "confirmed" and isinstance(claim.value, list)
        if (
            lists_set
            and members
            and len(members) <= _MOST_MEMBERS
            and not precheck.find_secret(as_text(members))
        ):
            belief = belief.seeing(members, claim, check.at)
    return belief


def revised(belief: Belief, claim: Claim, sightings: Iterable[Seen]) -> Draft:
    after = learn(belief, claim, sightings)
    return after.as_draft(claim, CHECKED, first_test=after.tested and not belief.tested)


def check(store: Store, jobs: Iterable[Job], operation: Operation) -> dict[str, list[Seen]]:
    """Run the jobs, and return the results by the claim's IRI. Only the main checkout records them."""
    from concurrent.futures import ThreadPoolExecutor

    store.identity.require_owner("check grounds")
    workers = store.settings.get("budget", "concurrency")
    if workers < 1:
        raise store.settings.invalid("budget", "concurrency", expected="1 or more")

    def attempt(job: Job) -> list[Seen]:
        return [
            run(ground, job.claim.value, store)
            if ground.may_run(store.identity)
            else Seen(ground, Check("errored", _now(), UNTRUSTED))
            for ground in job.grounds
            if ground.enabled
        ]

    results, waiting = {}, iter(jobs)
    with ThreadPoolExecutor(workers) as pool:
        while batch := list(islice(waiting, _BATCH)):
            found = list(zip(batch, (pool.map if workers > 1 else map)(attempt, batch), strict=True))
            if store.checkout.is_main:
                _record(store, found, operation)
            results.update({job.claim.iri: sightings for job, sightings in found})
    return results


def is_current(record: Record, view: View) -> bool:
    if is_filed(record.iri):
        now = view.live(record.iri)
        return now is not None and Claim.of(now).text == Claim.of(record).text
    held = view.record(record.id)
    return held is not None and held.ended is None


def _judge(reading: sources.Reading, ground: Ground, value: Any) -> predicates.Judgement:
    return predicates.judge(reading.text, ground.locator, ground.predicate, value, name=ground.source.name)


def _record(store: Store, found: Sequence[tuple[Job, list[Seen]]], operation: Operation) -> None:
    view = store.view

    def counts(seen: Seen) -> bool:
        # That this user may not run a ground says nothing of the claim to those who may.
        record = seen.ground.record
        return seen.check.reason != UNTRUSTED and record is not None and is_current(record, view)

    def plan() -> Change:
        drafts = []
        # A result belongs to the version of the claim, and of the ground, that was read.
        for job, sightings in found:
            if is_current(job.claim.record, view) and (kept := list(filter(counts, sightings))):
                belief = Belief.about(job.claim, view).reworded(job.claim, view)
                drafts.append(revised(belief, job.claim, kept))
        return Change(operation, drafts)

    store.gate.admit(plan)


def _safe(text: str | None) -> str | None:
    """The gate would refuse a belief that quoted a secret, and the check would be lost."""
    kind = precheck.find_secret(text or "")
    return f"(withheld: it holds what looks like {kind})" if kind else text or None


def _now() -> str:
    return times.stamp(times.now())


def _since(started: float) -> float:
    return round(time.perf_counter() - started, 6)
