"""How one ground's checks have gone, and the JSON in which a belief keeps that."""

import json
from typing import Any, NamedTuple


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
    """A ground's `last` attempt, its last that was `evidence`, and the `failures` since."""

    last: Check
    evidence: Check | None
    failures: int


def tracks_in(checks: str) -> dict[str, Track]:
    """The tracks in the text of a belief's `cam:checks`, by the ground's IRI."""
    return {iri: read_track(**track) for iri, track in json.loads(checks)["tracks"].items()}


def saved_track(track: Track) -> dict[str, Any]:
    """Evidence is spelt out only when it is not the last attempt."""
    saved: dict[str, Any] = {"last": _filled(track.last), "failures": track.failures}
    if track.evidence != track.last:
        saved["evidence"] = track.evidence and _filled(track.evidence)
    return saved


def _filled(check: Check) -> dict[str, Any]:
    return {name: value for name, value in check._asdict().items() if value is not None}


def read_track(last: dict[str, Any], failures: int, **more: dict[str, Any] | None) -> Track:
    evidence = more.get("evidence", last)
    return Track(Check(**last), Check(**evidence) if evidence else None, failures)
