"""A claim's standing, in the words that a person would use."""

from datetime import datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from camayoc._knowledge.facts.recall import Recalled

_NAMED_GROUNDS = 2


def plainly(claim: "Recalled") -> str:
    """Whether a fact can be relied on, or the code keeps to a decision; why; and what to do."""
    if advice := claim["advice"]:
        if claim["key"] is None or advice.startswith("Do not rely on it"):
            return advice
        return f"Do not rely on it yet: {advice[0].lower()}{advice[1:]}"
    sources = list(dict.fromkeys(ground["source"] for ground in claim["grounds"] if ground["enabled"]))
    named = " and ".join(sources) if 0 < len(sources) <= _NAMED_GROUNDS else "its sources"
    checked = f"{named} confirmed it {_when(claim)}"
    return f"You can rely on it: {checked}." if claim["key"] else f"The code keeps to it: {checked}."


def moment(stamp: str) -> str:
    return f"{datetime.fromisoformat(stamp):%Y-%m-%d %H:%M} UTC"


def _when(claim: "Recalled") -> str:
    only_files = all(ground["kind"] == "file" for ground in claim["grounds"])
    return "just now" if claim["reread"] and only_files else f"on {moment(claim['last_verified'])}"
