"""How well confidence has matched outcomes, and the Platt map that corrects a writer's stated confidence."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypedDict

from camayoc._base.errors import UsageError
from camayoc._knowledge.facts.belief import CALIBRATES, EVIDENCE, Belief
from camayoc._knowledge.facts.confidence import clamp
from camayoc._knowledge.facts.fact import STATED
from camayoc._model.vocabulary import BELIEF
from camayoc._store.ledger import Ledger

Samples = Sequence[tuple[float, bool]]
"""Each a prediction, and whether it came true."""

_FEWEST_SAMPLES = 20
_PULL = 2.0
"""How strongly the map is drawn towards its start, in samples' worth."""


class ReliabilityBin(TypedDict):
    binCenter: float
    meanPredicted: float
    meanObserved: float
    count: int


class Recalibrator(TypedDict):
    """The slope and offset of the Platt map."""

    a: float
    b: float


class Calibration(TypedDict):
    """The samples and bins are of every check. The `recalibrator` is fitted to `statedCount` first checks."""

    sampleCount: int
    brierScore: float
    reliabilityBins: list[ReliabilityBin]
    recalibrator: Recalibrator
    statedCount: int


def report(ledger: Ledger, bins: int) -> Calibration:
    if not 1 <= bins <= 100:
        raise UsageError(f"There cannot be {bins} bins. Use 1 to 100.")
    with ledger.reading():
        beliefs = map(Belief.of, ledger.ever_of_class(BELIEF))
        samples = [sample for belief in beliefs for sample in _evidence(belief)]
        stated = _first_outcomes(ledger)
    a, b = fit(stated, _PULL) if len(stated) >= _FEWEST_SAMPLES else (1.0, 0.0)
    return {
        "sampleCount": len(samples),
        "brierScore": brier(samples),
        "reliabilityBins": _bins(samples, bins),
        "recalibrator": {"a": a, "b": b},
        "statedCount": len(stated),
    }


def recalibrated(stated: float, ledger: Ledger) -> float:
    """Only first outcomes teach this: a routine recheck says nothing of a writer's guesses."""
    samples = _first_outcomes(ledger)
    return platt(stated, *fit(samples, _PULL)) if len(samples) >= _FEWEST_SAMPLES else clamp(stated)


def platt(score: float, a: float, b: float) -> float:
    return 1 / (1 + math.exp(-(a * 4 * (score - 0.5) + b)))


def fit(samples: Samples, pull: float = 0.0) -> tuple[float, float]:
    """Gradient descent on the log loss. Scores are pooled to two places, which bounds the cost."""
    pooled = Counter((round(score, 2), outcome) for score, outcome in samples)
    a, b = 1.0, 0.0
    for _ in range(2000):
        errors = [((platt(score, a, b) - outcome) * n, score) for (score, outcome), n in pooled.items()]
        slope = sum(error * 4 * (score - 0.5) for error, score in errors) + pull * (a - 1)
        offset = sum(error for error, _ in errors) + pull * b
        a, b = a - 0.1 * slope / len(samples), b - 0.1 * offset / len(samples)
    return a, b


def brier(samples: Samples) -> float:
    return sum((score - outcome) ** 2 for score, outcome in samples) / len(samples) if samples else 0.0


def _evidence(belief: Belief) -> Iterator[tuple[float, bool]]:
    return ((s.prior, s.outcome == "confirmed") for s in belief.samples if s.outcome in EVIDENCE)


def _first_outcomes(ledger: Ledger) -> Samples:
    # By content: `undo` can write a belief a second time.
    firsts = {record.ntriples: record for record in ledger.ever_linking_to(STATED, CALIBRATES)}
    return [(float(r.text(STATED) or 0), next(_evidence(Belief.of(r)))[1]) for r in firsts.values()]


def _bins(samples: Samples, count: int) -> list[ReliabilityBin]:
    grouped: dict[int, list[tuple[float, bool]]] = {}
    for score, outcome in samples:
        grouped.setdefault(min(int(clamp(score) * count), count - 1), []).append((score, outcome))
    return [
        {
            "binCenter": (index + 0.5) / count,
            "meanPredicted": sum(score for score, _ in group) / len(group),
            "meanObserved": sum(outcome for _, outcome in group) / len(group),
            "count": len(group),
        }
        for index, group in sorted(grouped.items())
    ]
