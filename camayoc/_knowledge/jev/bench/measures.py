"""Agreement between scores and labels, for one rubric and one label channel."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from camayoc._knowledge.jev.bench.lines import Id


class Pair(NamedTuple):
    id: Id
    score: float
    label: float
    confidence: float | None

    @property
    def distance(self) -> int:
        return abs(_bin(self.score) - _bin(self.label))


def measure(pairs: Sequence[Pair]) -> dict[str, Any]:
    """`conf_agree` and `conf_miss` are the mean confidence where the bins agree, and where they differ."""
    agreed = [pair.confidence for pair in pairs if pair.confidence is not None and not pair.distance]
    missed = [pair.confidence for pair in pairs if pair.confidence is not None and pair.distance]
    return {
        "n": len(pairs),
        "exact": _mean(pair.distance == 0 for pair in pairs),
        "within_one": _mean(pair.distance <= 1 for pair in pairs),
        "mae": _mean(abs(pair.score - pair.label) for pair in pairs),
        "quadratic_weighted_kappa": _kappa(pairs),
        "conf_agree": _mean(agreed),
        "conf_agree_n": len(agreed),
        "conf_miss": _mean(missed),
        "conf_miss_n": len(missed),
        "rows": [pair._asdict() for pair in pairs],
    }


def _kappa(pairs: Sequence[Pair]) -> float | None:
    scores, labels = [_bin(pair.score) for pair in pairs], [_bin(pair.label) for pair in pairs]
    # The squared differences of every score against every label, summed without visiting each.
    by_chance = len(pairs) * sum(level**2 for level in scores + labels) - 2 * sum(scores) * sum(labels)
    return 1 - len(pairs) * sum(pair.distance**2 for pair in pairs) / by_chance if by_chance else None


def _bin(score: float) -> int:
    return math.floor(score + 0.5)


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return math.fsum(listed) / len(listed) if listed else None
