"""Who may end what. This is the whole rule: it reads two ranks, and no clock, operation or reason."""

from typing import NamedTuple


class Rank(NamedTuple):
    """Whether a record is trusted or a lead, and whether the owner stands behind it or only an agent."""

    trusted: bool
    owner: bool


def may_end(by: Rank, target: Rank) -> bool:
    """Whether one record may replace or supersede another: it must be no lower in tag or in role."""
    return by.trusted >= target.trusted and by.owner >= target.owner
