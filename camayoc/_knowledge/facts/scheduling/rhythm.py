"""What the scheduler remembers of a claim's checks. Times are in seconds, from the epoch."""

from typing import NamedTuple

LEAST_COST = 0.1
"""The seconds that a ground counts for at least. Shorter timings are mostly noise."""

_CHANGES_REMEMBERED = 20


class Rhythm(NamedTuple):
    """A claim turned false `changes` times in the `held` seconds that it was seen to be `holding`.

    `setbacks` counts the latest checks that did not confirm it afresh. `attempted` is 0 before the first.
    """

    attempted: float = 0.0
    setbacks: int = 0
    changes: float = 0.0
    held: float = 0.0
    holding: bool = False

    def after(self, at: float, state: str, renewed: bool) -> "Rhythm":
        """After one check of a claim's grounds, which left it in this state."""
        holding = state == "verified"
        changes = self.changes + (self.holding and not holding)
        held = self.held + (max(0.0, at - self.attempted) if self.holding else 0.0)
        kept = _CHANGES_REMEMBERED / max(changes, _CHANGES_REMEMBERED)
        return Rhythm(at, 0 if renewed else self.setbacks + 1, changes * kept, held * kept, holding)

    def inherited(self) -> "Rhythm":
        """For the claim's next value. To replace one that still held is a change that no check saw."""
        return Rhythm(changes=self.changes + self.holding, held=self.held)
