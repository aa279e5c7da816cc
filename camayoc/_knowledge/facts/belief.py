"""What the checks so far say of one claim. Pure values: each check gives a new belief."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from camayoc._base import limits, times
from camayoc._base.strict_json import compact
from camayoc._knowledge.facts import confidence
from camayoc._knowledge.facts.fact import HINT, STATED, Claim, double
from camayoc._knowledge.facts.ground import Ground, grounds_of
from camayoc._model.record import Draft, Record, Tag, Values, literal
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import BELIEF, BOUND_TO, CAM, RDF, XSD, mint
from camayoc._store.checkout.overlay import is_filed
from camayoc._store.ledger import Ledger

# How one ground's checks have gone, and the JSON in which a belief keeps that.


class Check(NamedTuple):
    """One reading of one ground. `digest` is of the whole source, `span_hash` of the part judged."""

    outcome: str
    at: str
    reason: str | None = None
    excerpt: str | None = None
    span_hash: str | None = None
    offered: Any = None
    rev: str | None = None
    digest: str | None = None
    seconds: float = 0.0


class Track(NamedTuple):
    """A ground's `last` attempt, its last that was `evidence`, and the `failures` since.

    `order` counts up as a claim's evidence is recorded. It is 0 for evidence that a doubt has set aside.
    """

    last: Check
    evidence: Check | None
    failures: int
    order: int = 0


def tracks_in(checks: str) -> dict[str, Track]:
    """The tracks in the text of a belief's `cam:checks`, by the ground's IRI."""
    return {iri: read_track(**track) for iri, track in json.loads(checks)["tracks"].items()}


def saved_track(track: Track) -> dict[str, Any]:
    """Evidence is spelt out only when it is not the last attempt."""
    saved: dict[str, Any] = {"last": _filled(track.last), "failures": track.failures, "order": track.order}
    if track.evidence != track.last:
        saved["evidence"] = track.evidence and _filled(track.evidence)
    return saved


def _filled(check: Check) -> dict[str, Any]:
    return {name: value for name, value in check._asdict().items() if value is not None}


def read_track(last: dict[str, Any], failures: int, order: int = 0, **more: dict[str, Any] | None) -> Track:
    evidence = more.get("evidence", last)
    return Track(Check(**last), Check(**evidence) if evidence else None, failures, order)


def _ordered_by_time(
    tracks: dict[str, Track], doubt: Mapping[str, str] | None, anchor: str
) -> dict[str, Track]:
    """For a belief saved without `order`. A check that is dated after the anchor came before the doubt."""
    dated = sorted((track.evidence.at, iri) for iri, track in tracks.items() if track.evidence)
    standing = [iri for at, iri in dated if not doubt or doubt["at"] < at <= anchor]
    return tracks | {iri: tracks[iri]._replace(order=order) for order, iri in enumerate(standing, 1)}


def is_misdated(moment: datetime, now: datetime) -> bool:
    """Whether a recorded time has yet to come, so that it says nothing of how long ago it was."""
    return (moment - now).total_seconds() > limits.CLOCK_SKEW_SECONDS


# What the scheduler remembers of a claim's checks. Times are in seconds, from the epoch.

LEAST_COST = 0.1
"""The seconds that a ground counts for at least. Shorter timings are mostly noise."""

_CHANGES_REMEMBERED = 20


class CheckHistory(NamedTuple):
    """A claim turned false `changes` times in the `held` seconds that it was seen to be `holding`.

    `setbacks` counts the latest checks that did not confirm it afresh. `attempted` is 0 before the first,
    and after a doubt.
    """

    attempted: float = 0.0
    setbacks: int = 0
    changes: float = 0.0
    held: float = 0.0
    holding: bool = False

    def after(self, at: float, state: str, renewed: bool) -> "CheckHistory":
        """After one check of a claim's grounds, which left it in this state."""
        holding = state == "verified"
        changes = self.changes + (self.holding and not holding)
        # A clock that is put back takes away the time that it added by running ahead.
        held = max(0.0, self.held + (at - self.attempted if self.holding else 0.0))
        kept = _CHANGES_REMEMBERED / max(changes, _CHANGES_REMEMBERED)
        return CheckHistory(at, 0 if renewed else self.setbacks + 1, changes * kept, held * kept, holding)

    def inherited(self) -> "CheckHistory":
        """For the claim's next value. To replace one that still held is a change that no check saw."""
        return CheckHistory(changes=self.changes + self.holding, held=self.held)


# The belief itself.

EVIDENCE = ("confirmed", "refuted")
"""The outcomes that move confidence. The others are `unlocated`, `errored` and `inconclusive`."""

CALIBRATES = CAM + "calibrates"
FOUND, REFUTATION = CAM + "found", CAM + "Refutation"
_CHECKS = CAM + "checks"
_NEW_MEMBER = 0.6


class Sample(NamedTuple):
    """A check that this belief's transaction made, and the confidence just before it."""

    source: str
    outcome: str
    prior: float


class Belief(NamedTuple):
    """`doubt` has the `reason` and time `at` of a doubt that no evidence has yet followed.

    `members` has the confidence in each member of a set, and when it was last seen. `history` is as it was
    saved, and takes in this transaction's checks when the belief is saved again; `attempted` is the time of
    the last of them. `hint` is where the sender of an imported fact checks it. `wording` is a hash of the
    text that was judged, for a claim in a followed file, which can change without a write.
    """

    confidence: float
    variance: float
    anchor: datetime
    tracks: Mapping[str, Track] = {}
    doubt: Mapping[str, str] | None = None
    members: Mapping[str, tuple[float, str]] = {}
    samples: Sequence[Sample] = ()
    tested: bool = False
    history: CheckHistory = CheckHistory()
    hint: str | None = None
    attempted: datetime | None = None
    wording: str | None = None

    @classmethod
    def about(cls, claim: Claim, ledger: Ledger, as_of: int | None = None) -> "Belief":
        if record := ledger.live(belief_iri(claim.iri), as_of):
            belief = cls.of(record)._replace(samples=())
            if is_filed(claim.iri) and not belief.wording and (copy := ledger.live(claim.iri, record.added)):
                return belief._replace(wording=_wording(Claim.of(copy)))
            return belief
        original = ledger.original(claim.record)
        former = ledger.live(belief_iri(claim.iri), original.added - 1)
        history = _history(former).inherited() if former and not former.purged else CheckHistory()
        # A record that is only in a file was never written.
        written = datetime.fromisoformat(original.time) if original.time else times.now()
        return cls(claim.prior, confidence.FRESH_VARIANCE, written, history=history)

    @classmethod
    def of(cls, record: Record) -> "Belief":
        saved = json.loads(record.text(_CHECKS) or "")
        tracks = {iri: read_track(**track) for iri, track in saved["tracks"].items()}
        number, variance, anchor = (
            record.text(CAM + name) or "" for name in ("confidence", "variance", "lastVerified")
        )
        if any("order" not in track for track in saved["tracks"].values()):
            tracks = _ordered_by_time(tracks, saved["doubt"], anchor)
        samples = [Sample(**sample) for sample in saved["samples"]]
        state = (float(number), float(variance), datetime.fromisoformat(anchor))
        learnt = {name: saved[name] for name in ("doubt", "members", "tested")} | {
            "wording": saved.get("wording")
        }
        return cls(
            *state, tracks, samples=samples, history=_history(record), hint=record.text(HINT), **learnt
        )

    @property
    def standing_evidence(self) -> list[Check]:
        """Each ground's latest evidence, in recorded order. A doubt sets aside all that came before it."""
        tracks = sorted(self.tracks.values(), key=lambda track: track.order)
        return [track.evidence for track in tracks if track.evidence and track.order]

    @property
    def state(self) -> str:
        """There is no vote, and confidence plays no part."""
        outcomes = {check.outcome for check in self.standing_evidence}
        if len(outcomes) == 1:
            return "verified" if "confirmed" in outcomes else "refuted"
        return "conflicted" if outcomes else "ungrounded"

    def aged(self, claim: Claim, now: datetime) -> float:
        return confidence.aged(self.confidence, self._age(claim, now), claim.half_life_from(self.anchor))

    def after(self, check: Check, ground: Ground, claim: Claim) -> "Belief":
        now = datetime.fromisoformat(check.at)
        track = self.tracks.get(ground.iri)
        earlier = track.evidence if track else None
        # Ageing a misdated write or doubt would make the first check after it count for more.
        is_fresh = not self.standing_evidence and is_misdated(self.anchor, now)
        age, half_life = 0.0 if is_fresh else self._age(claim, now), claim.half_life_from(self.anchor)
        prior = confidence.aged(self.confidence, age, half_life)
        is_evidence = check.outcome in EVIDENCE
        same_revision = (
            ground.source.pinned
            and earlier
            and (earlier.rev, earlier.outcome) == (check.rev, check.outcome)
            and not is_misdated(datetime.fromisoformat(earlier.at), now)
        )
        if not is_evidence or same_revision:
            failures = 0 if is_evidence else (track.failures if track else 0) + 1
            tracks = {**self.tracks, ground.iri: Track(check, earlier, failures, track.order if track else 0)}
            noted = [] if same_revision else [Sample(ground.label, check.outcome, prior)]
            return self._replace(tracks=tracks, samples=[*self.samples, *noted], attempted=now)

        variance = confidence.aged_variance(self.variance, age, half_life)
        if earlier and (earlier.span_hash, earlier.outcome) != (check.span_hash, check.outcome):
            # All the certainty so far was about other text.
            variance = max(variance, confidence.FRESH_VARIANCE)
        noise = confidence.LOUD_NOISE if ground.source.noisy else confidence.QUIET_NOISE
        number, variance = confidence.updated(prior, variance, check.outcome == "confirmed", noise)
        order = max((each.order for each in self.tracks.values()), default=0) + 1
        return self._replace(
            confidence=number,
            variance=variance,
            anchor=now,
            attempted=now,
            tracks={**self.tracks, ground.iri: Track(check, check, 0, order)},
            samples=[*self.samples, Sample(ground.label, check.outcome, prior)],
            tested=True,
        )._capped()

    def seeing(self, members: Sequence[Any], claim: Claim, at: str) -> "Belief":
        """After a source listed these members of a set. The value itself is never replaced unasked."""
        known = {**dict.fromkeys(map(compact, claim.value)), **{m: e for m, (e, _) in self.members.items()}}
        seen = {
            m: (confidence.seen_again(known[m]) if m in known else _NEW_MEMBER, at)
            for m in map(compact, members)
        }
        return self._replace(members=seen)

    def doubted(self, reason: str, number: float, now: datetime) -> "Belief":
        return self._replace(
            confidence=number,
            variance=max(self.variance, confidence.FRESH_VARIANCE),
            anchor=now,
            tracks={iri: track._replace(order=0) for iri, track in self.tracks.items()},
            doubt={"reason": reason, "at": times.stamp(now)},
            history=self.history._replace(attempted=0.0),
        )._capped()

    def without(self, grounds: Sequence[Ground]) -> "Belief":
        """What is left is only as fresh as its own evidence."""
        gone = {ground.iri for ground in grounds}
        left = self._replace(tracks={iri: t for iri, t in self.tracks.items() if iri not in gone})
        standing = left.standing_evidence
        return left._replace(
            anchor=datetime.fromisoformat(standing[-1].at) if standing else self.anchor
        )._capped()

    def reworded(self, claim: Claim, ledger: Ledger) -> "Belief":
        """For the text that a followed file has now. A test of another text says nothing of this one."""
        if not is_filed(claim.iri) or (wording := _wording(claim)) == self.wording:
            return self
        void = [g for g in grounds_of(claim.iri, ledger) if g.iri in self.tracks and not g.independent]
        return (self.without(void) if void else self)._replace(wording=wording)

    def as_draft(self, claim: Claim, tag: Tag, *, first_test: bool = False) -> Draft:
        saved = {
            "tracks": {iri: saved_track(track) for iri, track in self.tracks.items()},
            "doubt": self.doubt,
            "members": self.members,
            "samples": [sample._asdict() for sample in self.samples],
            "tested": self.tested,
            **({"wording": self.wording} if self.wording else {}),
        }
        properties: dict[str, Values] = {
            BOUND_TO: claim.iri,
            CAM + "confidence": double(self.confidence),
            CAM + "variance": double(self.variance),
            CAM + "lastVerified": Literal(times.stamp(self.anchor), XSD + "dateTime"),
            CAM + "groundedness": Literal(self.state),
            _CHECKS: Literal(compact(saved), RDF + "JSON"),
            HINT: literal(self.hint),
            **self._for_scheduling(),
        }
        if any(track.evidence and track.evidence.outcome == "refuted" for track in self.tracks.values()):
            # A link, so that the ledger can list the refuted without reading every belief.
            properties[FOUND] = REFUTATION
        if first_test and claim.stated is not None:
            # A link, so that the ledger can find these few among all the checks ever made.
            properties |= {CALIBRATES: STATED, STATED: double(claim.stated)}
        return Draft.of(belief_iri(claim.iri), BELIEF, tag, properties, consent="private")

    def _for_scheduling(self) -> dict[str, Values]:
        history, tracks = self.history, self.tracks.values()
        if self.attempted:
            sound = self.state == "verified" and not any(track.failures for track in tracks)
            history = history.after(
                self.attempted.timestamp(), self.state, renewed=sound and bool(self.samples)
            )
        attempted = datetime.fromtimestamp(history.attempted if tracks else 0, UTC)
        return {
            CAM + "lastAttempted": Literal(times.stamp(attempted), XSD + "dateTime"),
            CAM + "setbacks": Literal(str(history.setbacks), XSD + "integer"),
            CAM + "timesChanged": double(history.changes),
            CAM + "secondsHeld": double(round(history.held, 3)),
            CAM + "secondsToCheck": double(sum(max(track.last.seconds, LEAST_COST) for track in tracks)),
        }

    def _age(self, claim: Claim, now: datetime) -> float:
        """An age that cannot be known counts as one half-life, at which a check is due."""
        if is_misdated(self.anchor, now) and math.isfinite(half_life := claim.half_life_from(self.anchor)):
            return half_life
        return max(0.0, (now - self.anchor).total_seconds())

    def _capped(self) -> "Belief":
        unproven = self.state in ("refuted", "ungrounded")
        return self._replace(confidence=min(self.confidence, confidence.UNPROVEN)) if unproven else self


def belief_iri(claim_iri: str) -> str:
    return mint("belief", claim_iri)


def _wording(claim: Claim) -> str:
    return hashlib.sha256(claim.text.encode()).hexdigest()


def _history(record: Record) -> CheckHistory:
    attempted = record.text(CAM + "lastAttempted")
    if attempted is None:
        return CheckHistory()
    setbacks, changes, held = (
        float(record.text(CAM + name) or 0) for name in ("setbacks", "timesChanged", "secondsHeld")
    )
    holding = record.text(CAM + "groundedness") == "verified"
    return CheckHistory(datetime.fromisoformat(attempted).timestamp(), int(setbacks), changes, held, holding)
