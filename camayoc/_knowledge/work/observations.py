"""Which of a subject's Observations is the latest. The order in which they arrived never matters."""

from collections.abc import Iterable
from typing import NamedTuple

from camayoc._base import nanoseconds
from camayoc._model.description import Description
from camayoc._model.vocabulary import CAM

OBSERVATION = CAM + "Observation"
ABOUT = CAM + "about"
OBSERVED_AT = CAM + "observedAt"
OBSERVED_VALUE = CAM + "observedValue"
OBSERVED_STATUS = CAM + "observedStatus"
OBSERVED_CLOSED_AT = CAM + "observedClosedAt"
OBSERVED_BLOCKED_ON = CAM + "observedBlockedOn"

ENDED = ("closed", "tombstone")
LANE_OBSERVATION = "dream-cycle-created-"
"""How the name of an Observation starts if it is the dream lane's, and never its item's own."""

_CAUTION = {None: 0, "tombstone": 1, "closed": 2, "deferred": 3}


class Observation(NamedTuple):
    at: int
    status: str | None
    record: Description

    @property
    def rank(self) -> tuple[int, int, int, int, str]:
        """Greater is later. A tie goes to one with a status, and then to whichever releases less work."""
        caution = _CAUTION.get(self.status, len(_CAUTION))
        said = len(self.record.links(OBSERVED_BLOCKED_ON)), len(self.record.text(OBSERVED_VALUE) or "")
        return self.at, caution, *said, self.record.iri


class Timeline(NamedTuple):
    """`dated` is oldest first. Any of `undated` could be the latest, so they make the state unknown."""

    dated: list[Observation]
    undated: list[Description]

    @classmethod
    def of(cls, records: Iterable[Description]) -> "Timeline":
        dated, undated = [], []
        for record in records:
            if (at := nanoseconds.instant(record.text(OBSERVED_AT))) is None:
                undated.append(record)
            else:
                status = (record.text(OBSERVED_STATUS) or "").strip().lower()
                dated.append(Observation(at, status or None, record))
        return cls(sorted(dated, key=lambda observation: observation.rank), undated)

    @property
    def latest(self) -> Observation | None:
        return self.dated[-1] if self.dated else None

    @property
    def doubt(self) -> str | None:
        """Why the latest is not known, if it is not."""
        iri = min((record.iri for record in self.undated), default=None)
        return f"The observedAt of <{iri}> is not a time with an offset." if iri else None
