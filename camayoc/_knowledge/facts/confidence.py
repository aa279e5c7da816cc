"""The formulas. Those that rank take a float or a numpy array alike; times are in seconds."""

import math
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Number = TypeVar("Number", float, "NDArray[np.float64]")

UNSTATED = 0.4
"""The confidence of a new fact whose writer states none."""
UNPROVEN = 0.5
"""The most that a claim can have without a confirmation, and where all confidence tends with age."""
DOUBTED = 0.1
FRESH_VARIANCE = 0.25
QUIET_NOISE, LOUD_NOISE = 0.05, 0.30

_LEAST_VARIANCE = 0.0001


def aged(confidence: Number, age: Number, half_life: Number) -> Number:
    """A half-life of infinity is `never`."""
    decayed: Number = UNPROVEN + (confidence - UNPROVEN) * 2.0 ** (-age / half_life)
    return decayed


def aged_variance(variance: float, age: float, half_life: float) -> float:
    return variance + math.log(2) / half_life * age


def updated(prior: float, variance: float, confirmed: bool, noise: float) -> tuple[float, float]:
    """One step of a scalar Kalman filter: the new confidence and variance."""
    gain = variance / (variance + noise)
    return clamp(prior + gain * (confirmed - prior)), max((1 - gain) * variance, _LEAST_VARIANCE)


def seen_again(confidence: float | None) -> float:
    """The confidence in a member of a set that a source lists once more."""
    before = UNPROVEN if confidence is None else confidence
    return before + 0.3 * (1 - before)


def clamp(value: float, most: float = 1.0) -> float:
    return min(max(value, 0.0), most)
