"""How closely a change and each decision agree, and the best evidence for it."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from camayoc._base import limits
from camayoc._knowledge.checks.related.substance import Edit
from camayoc._knowledge.checks.related.terms import Terms

Vector = dict[str, float]

_TITLE_WEIGHT, _PATH_WEIGHT, _PROSE_WEIGHT = 3.0, 2.0, 0.5
_ENOUGH = 0.2


class Subject:
    """A decision as it is compared."""

    def __init__(self, title: str, text: str) -> None:
        self.text = text[: limits.RELATED_DECISION_CHARACTERS]
        self.title, self.terms = Terms(title), Terms(self.text)


class Touch(NamedTuple):
    place: int
    score: float
    why: str


def touches(edits: Sequence[Edit], subjects: Sequence[Subject]) -> list[Touch]:
    terms = Terms("\n".join(line for edit in edits for line in (edit.path, *edit.added, *edit.removed)))
    holders = Counter(name for subject in subjects for name in subject.terms.names)
    found = []
    for place, subject in enumerate(subjects):
        if shared := [name for name in terms.names if name in subject.terms.names and holders[name] < 3]:
            why = f"Changes `{terms.names[shared[0]]}`, which {{}} names"
            found.append(Touch(place, len(shared) / math.sqrt(len(subject.terms.names)), why))
    return sorted((touch for touch in found if touch.score > _ENOUGH), key=lambda touch: -touch.score)
