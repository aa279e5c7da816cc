"""A claim's standing, in the words that a person would use."""

from datetime import datetime
from typing import TYPE_CHECKING

from camayoc._knowledge.facts.fact import half_life_of

if TYPE_CHECKING:
    from camayoc._knowledge.facts.recall import Recalled

_NAMED_GROUNDS = 2
_LINE = 100
_UNWATCHED = "The owner can bind a file to check with `camayoc ground`."
_DEPARTED = ("refuted", "conflicted")
_LACKS = {"ungrounded": "not confirmed", "refuted": "refuted", "conflicted": "its sources disagree"}
_OUTCOMES = {
    "unlocated": "the place was not found",
    "errored": "could not be read",
    "inconclusive": "timed out",
}


def plainly(claim: "Recalled") -> str:
    """Whether a fact can be relied on, or the code keeps to a decision; why; and what to do."""
    if advice := " ".join((claim["advice"] or "").split()):
        if claim["key"] is not None:
            is_said = advice.startswith("Do not rely on it")
            return advice if is_said else f"Do not rely on it yet: {advice[0].lower()}{advice[1:]}"
        if has_drifted(claim) or "no longer in force" in advice:
            return advice
        return f"It is not known whether the code keeps to it. {advice if claim['grounds'] else _UNWATCHED}"
    sources = list(dict.fromkeys(ground["source"] for ground in claim["grounds"] if ground["enabled"]))
    named = " and ".join(sources) if 0 < len(sources) <= _NAMED_GROUNDS else "its sources"
    checked = f"{named} confirmed it {_when(claim)}"
    return f"You can rely on it: {checked}." if claim["key"] else f"The code keeps to it: {checked}."


def briefly(state: str, usable: bool, *, is_decision: bool) -> str:
    """As `plainly`, for a cell of a table."""
    if is_decision:
        is_departed = state in _DEPARTED
        return "the code keeps to it" if usable else "the code departs" if is_departed else "needs a check"
    return "can be relied on" if usable else f"do not rely on it: {_LACKS.get(state, 'needs a new check')}"


def has_drifted(claim: "Recalled") -> bool:
    return claim["key"] is None and claim["groundedness"]["state"] in _DEPARTED


def lasting(half_life: str) -> str:
    """How long one check is good for."""
    duration = half_life_of(half_life)
    return duration.in_words() if duration else "for ever"


def recheck(claim: "Recalled") -> str | None:
    """When a usable claim will need another check. For any other, `plainly` says what to do now."""
    if not claim["usable"]:
        return None
    changeable = [
        ground for ground in claim["grounds"] if ground["enabled"] and " @ " not in ground["source"]
    ]
    if changeable and all(ground["kind"] == "file" for ground in changeable):
        return "None is needed: its files are read again each time you ask."
    return f"Run `camayoc verify` by {moment(claim['due'])}." if claim["due"] else None


def opening(text: str) -> str:
    """One line's worth. An ADR's choice can run to a page."""
    line = " ".join(text.split())
    return line if len(line) <= _LINE else line[:_LINE].rstrip() + "…"


def outcome(name: str) -> str:
    return _OUTCOMES.get(name, name)


def moment(stamp: str) -> str:
    return f"{datetime.fromisoformat(stamp):%Y-%m-%d %H:%M} UTC"


def _when(claim: "Recalled") -> str:
    only_files = all(ground["kind"] == "file" for ground in claim["grounds"])
    return "just now" if claim["reread"] and only_files else f"on {moment(claim['last_verified'])}"
