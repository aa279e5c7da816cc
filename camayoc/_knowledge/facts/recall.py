"""A claim as it stands now: its aged confidence, its grounds, and whether it may be relied on."""

import math
import shlex
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict, cast

from camayoc._base import times
from camayoc._base.strict_json import outgrows_doubles
from camayoc._knowledge.facts import checking
from camayoc._knowledge.facts.belief import EVIDENCE, Belief, Check, Track, is_misdated
from camayoc._knowledge.facts.checking import Seen
from camayoc._knowledge.facts.fact import HINT, Claim, as_text, spell
from camayoc._knowledge.facts.ground import Ground, grounds_of
from camayoc._model.change import Provenance, provenance_of
from camayoc._model.record import Record
from camayoc._model.vocabulary import CAM, CHALLENGE
from camayoc._store.attribution import Attribution, attribution
from camayoc._store.checkout.overlay import is_filed
from camayoc._store.checkout.view import View
from camayoc._store.standing import Succession
from camayoc._store.store import Store

CheckOutcome = Literal["confirmed", "refuted", "unlocated", "errored"]
GroundKind = Literal["file", "url", "command", "generator", "handler", "unreadable"]
GroundednessState = Literal["ungrounded", "verified", "refuted", "conflicted"]

_DISPUTED = "Teammates disagree about it, and `camayoc review` shows who said what."


class Reading(TypedDict):
    outcome: CheckOutcome
    at: str
    span_hash: str | None
    excerpt: str | None
    reason: str | None
    rev: str | None


class BoundGround(TypedDict):
    """`last` is the latest attempt. `evidence` is the latest that confirmed or refuted."""

    iri: str
    source: str
    kind: GroundKind
    predicate: str
    independent: bool
    enabled: bool
    last: Reading | None
    evidence: Reading | None
    failures: int


class Groundedness(TypedDict):
    state: GroundednessState
    at: str | None
    doubt: str | None


class SetMember(TypedDict):
    """One member of a value that is a set, and when a ground last showed it."""

    confidence: float
    seen: str


class Recalled(Attribution):
    """`advice` says why it is not `usable`. `accept` is the command that takes a source's other value.

    For a decision, `usable` says only whether the code is known to keep to it. It stands either way.
    `reread` is true if a local file was read for this answer. That reading is not recorded.
    `value_text` is the value as JSON text. It is there if JavaScript would round a number in `value`.
    """

    key: str | None
    value: Any
    value_text: NotRequired[str]
    iri: str
    id: str
    provenance: Provenance | None
    confidence: float
    usable: bool
    advice: str | None
    accept: str | None
    groundedness: Groundedness
    grounds: list[BoundGround]
    source_hint: str | None
    half_life: str
    last_verified: str
    due: str | None
    stale: bool
    reread: bool
    members: dict[str, SetMember]


class Checked(TypedDict):
    """A decision's `key` is its IRI. `reason` is `changed`, `due` or `audit`."""

    key: str
    state: GroundednessState
    confidence: float
    usable: bool
    advice: str | None
    reason: str


class Ticked(TypedDict):
    checked: list[Checked]


class Stale(Attribution):
    """A decision's `key` is its IRI. `next_check` is when a tick may first take it, if ever."""

    key: str
    value: Any
    priority: float
    confidence: float
    groundedness: GroundednessState
    usable: bool
    provenance: Provenance | None
    centrality: float
    next_check: str | None


class _SpeltOut(TypedDict, total=False):
    value_text: str


class When(NamedTuple):
    """The moment to age to, the transaction to read as of, and whether files may be read again.

    In a `forecast`, a file that agrees today does not keep a claim from falling due.
    """

    now: datetime
    tx: int | None = None
    reread: bool = True
    forecast: bool = False


def describe(
    store: Store, record: Record, when: When, view: View | None = None, unsaved: Sequence[Seen] = ()
) -> Recalled:
    """`unsaved` are checks just made in a worktree, which count for this answer alone."""
    claim, view, is_main = Claim.of(record), view or store.view, store.checkout.is_main
    with view.reading():
        grounds = grounds_of(claim.iri, view, when.tx)
        belief = Belief.about(claim, view, when.tx)
        belief = belief.reworded(claim, view) if when.tx is None else belief
        retired = why_retired(record, Succession(view, when.tx))
    for seen in unsaved:
        belief = _learnt(belief, claim, seen, is_main)
    anchor, present = belief.anchor, min(when.now, times.now())
    misdated = claim.half_life is not None and is_misdated(anchor, present)
    due = present if misdated else claim.due_from(anchor)
    # What can be run here today says nothing of the past.
    obstacles = {g.iri: g.obstacle(store) for g in grounds if g.enabled and when.tx is None}
    read_here = {seen.ground.iri for seen in unsaved}
    runnable = [g for g in grounds if when.reread and g.iri in obstacles and not obstacles[g.iri]]
    reread = [g for g in runnable if g.iri not in read_here and _is_reread(g, claim, belief, is_main)]
    belief = _with_files_as_they_are(belief, claim, reread, store)
    read_here.update(ground.iri for ground in reread)
    elsewhere = set() if is_main else belief.tracks.keys() - read_here
    changeable = [ground for ground in grounds if ground.enabled and not ground.source.pinned]
    just_read = bool(changeable) and all(g in reread for g in changeable) and not when.forecast
    overdue = due is not None and (misdated or when.now > due) and not just_read
    advice = retired or _bad_news(claim, belief, grounds, obstacles, elsewhere)
    if not advice:
        advice = _lack(belief, grounds, overdue, misdated)
        if advice and _is_disputed(claim, view, when):
            advice = f"{_DISPUTED} {advice}"
    return {
        "key": claim.key,
        "value": claim.value,
        **_spelt_out(claim),
        "iri": claim.iri,
        "id": record.id,
        "provenance": provenance_of(record),
        **attribution(record, store.project),
        "confidence": math.floor(belief.aged(claim, present if misdated else when.now) * 100 + 0.5) / 100,
        "usable": advice is None,
        "advice": advice,
        "accept": _accept(claim, belief, grounds),
        "groundedness": {
            "state": cast("GroundednessState", belief.state),
            "at": next((check.at for check in reversed(belief.standing_evidence)), None),
            "doubt": belief.doubt["reason"] if belief.doubt and belief.state == "ungrounded" else None,
        },
        "grounds": [_bound(ground, belief.tracks.get(ground.iri)) for ground in grounds],
        "source_hint": belief.hint or record.text(HINT),
        "half_life": spell(claim.half_life),
        "last_verified": times.stamp(anchor),
        "due": times.stamp(due) if due else None,
        "stale": overdue or any(track.failures for track in belief.tracks.values()),
        "reread": bool(reread) or any(seen.ground.source.watched for seen in unsaved),
        "members": {member: {"confidence": e, "seen": at} for member, (e, at) in belief.members.items()},
    }


def _is_disputed(claim: Claim, view: View, when: When) -> bool:
    """Any record can claim to contest one, but only `sync` makes a challenge that is disputed."""
    with view.reading():
        rivals = view.ledger.linking_to(claim.iri, CAM + "contests", when.tx)
        return any(CHALLENGE in each.classes and each.text(CAM + "disputed") for each in rivals)


def _spelt_out(claim: Claim) -> _SpeltOut:
    return {"value_text": claim.text} if outgrows_doubles(claim.value) else {}


def _is_reread(ground: Ground, claim: Claim, belief: Belief, is_main: bool) -> bool:
    """A worktree saves no check, and a followed file loses its own unawares, so neither waits for a first."""
    if not is_main:
        return ground.source.watched or ground.source.at_head
    return ground.source.watched and (ground.iri in belief.tracks or is_filed(claim.iri))


def _learnt(belief: Belief, claim: Claim, seen: Seen, is_main: bool) -> Belief:
    """Where a worktree's source gives no verdict, the main checkout's verdict is not its own."""
    if not is_main and seen.check.outcome not in EVIDENCE:
        belief = belief.without([seen.ground])
    return checking.learn(belief, claim, [seen])


def _with_files_as_they_are(belief: Belief, claim: Claim, grounds: Sequence[Ground], store: Store) -> Belief:
    """Files are compared by content, since a time stamp can miss an edit. Only news moves the belief."""
    for ground in grounds:
        last = belief.tracks[ground.iri].last if ground.iri in belief.tracks else None
        seen = checking.read(ground, claim.value, store, unless=last.digest if last else None)
        known = last and (last.outcome, last.span_hash)
        if seen and (seen.check.outcome, seen.check.span_hash) != known:
            belief = _learnt(belief, claim, seen, store.checkout.is_main)
    return belief


def why_retired(record: Record, succession: Succession) -> str | None:
    standing = succession.standing(record)
    if not standing.retired:
        return None
    successor = f" by <{standing.successor}>" if standing.successor else ""
    return f"It was {standing.status}{successor}, so it is no longer in force and is not checked."


def _bad_news(
    claim: Claim,
    belief: Belief,
    grounds: Sequence[Ground],
    obstacles: Mapping[str, str | None],
    elsewhere: Collection[str],
) -> str | None:
    """`elsewhere` are the grounds that only the main checkout has read."""
    latest = [
        (g.label + " (as read in the main checkout)" * (g.iri in elsewhere), belief.tracks[g.iri].last)
        for g in grounds
        if g.iri in belief.tracks
    ]
    for label, last in latest:
        if last.outcome == "refuted":
            others = " Other grounds confirm it." if belief.state == "conflicted" else ""
            says = f" It says: {last.excerpt}" if last.excerpt else ""
            found = f"Do not rely on it: {label} refutes it." if claim.key else _departure(claim, label)
            return f"{found}{others} {last.reason or ''}".rstrip() + says
    for ground in grounds:
        if obstacle := obstacles.get(ground.iri):
            return f"It cannot be checked against {ground.label} here. {obstacle}"
    for label, last in latest:
        if last.outcome not in EVIDENCE:
            return f"It could not be checked against {label}. {last.reason or ''}".rstrip()
    return None


def _departure(decision: Claim, label: str) -> str:
    """The fault is the code's. Otherwise breaking a rule would switch it off."""
    if provenance_of(decision.record) == "inferred":
        return f"The code departs from this lead in {label}."
    return f"The decision stands, and the code departs from it in {label}."


def _lack(belief: Belief, grounds: Sequence[Ground], overdue: bool, misdated: bool) -> str | None:
    if belief.state == "ungrounded":
        if belief.doubt:
            return f"It was doubted, and no check has followed: {belief.doubt['reason']}"
        if any(ground.enabled for ground in grounds):
            return "It has not been checked yet. The owner can run `camayoc verify`."
        return (
            "Nothing has checked it. Confirm it yourself; the owner can bind a source with `camayoc ground`."
        )
    for ground in grounds:
        if ground.enabled and ground.iri not in belief.tracks:
            return f"It has not been checked against {ground.label} yet. The owner can run `camayoc verify`."
    if overdue and misdated:
        return "Its last check is dated in the future. The owner can run `camayoc verify`."
    if overdue and all(ground.source.pinned for ground in grounds if ground.enabled):
        return "It is past due, and reading the same commit again renews nothing. Bind a working file."
    return "It is past due for a check. The owner can run `camayoc verify`." if overdue else None


def _accept(claim: Claim, belief: Belief, grounds: Sequence[Ground]) -> str | None:
    for label, last in _latest(belief.tracks, grounds):
        if claim.key and last.outcome == "refuted" and last.offered is not None:
            is_text = isinstance(last.offered, str)
            options = ["--keep-grounds", "--half-life", spell(claim.half_life), "--provenance", "observed"]
            options += [f"--evidence={label}", *([] if is_text else ["--value-file", "-"])]
            named = [claim.key, *([last.offered] if is_text else [])]
            dashed = any(word.startswith("-") for word in named)
            command = shlex.join(
                ["camayoc", "add", *([*options, "--", *named] if dashed else [*named, *options])]
            )
            return command if is_text else f"printf %s {shlex.quote(as_text(last.offered))} | {command}"
    return None


def _latest(tracks: Mapping[str, Track], grounds: Sequence[Ground]) -> list[tuple[str, Check]]:
    return [(ground.label, tracks[ground.iri].last) for ground in grounds if ground.iri in tracks]


def _bound(ground: Ground, track: Track | None) -> BoundGround:
    return {
        "iri": ground.iri,
        "source": ground.label,
        "kind": cast("GroundKind", ground.source.kind),
        "predicate": ground.predicate,
        "independent": ground.independent,
        "enabled": ground.enabled,
        "last": _reading(track.last) if track else None,
        "evidence": _reading(track.evidence) if track and track.evidence else None,
        "failures": track.failures if track else 0,
    }


def _reading(check: Check) -> Reading:
    return {
        "outcome": cast("CheckOutcome", check.outcome),
        "at": check.at,
        "span_hash": check.span_hash,
        "excerpt": check.excerpt,
        "reason": check.reason,
        "rev": check.rev,
    }
