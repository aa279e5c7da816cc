"""Which labels and types give an issue its work kind and idle limit: the settings under `[tracker]`."""

from typing import NamedTuple

from camayoc._base import nanoseconds
from camayoc._base.settings import Settings
from camayoc._formats.beads import Issue
from camayoc._knowledge.work.view import DREAM_LANE
from camayoc._model.vocabulary import nfc


class Kind(NamedTuple):
    name: str
    idle_limit: str
    labels: list[str]
    types: list[str]

    def fits(self, issue: Issue) -> bool:
        return not issue.labels.isdisjoint(self.labels) or issue.issue_type in self.types


_DEFAULTS = {
    "directive": Kind("Directive", "P3D", ["directive"], []),
    "dream_cycle": Kind("DreamCycle", "PT12H", ["dream-cycle"], []),
    "design": Kind("Design", "P7D", ["design"], ["design"]),
    "plan": Kind("Plan", "P7D", ["plan"], ["epic"]),
    "dream_lane": Kind(DREAM_LANE, "PT12H", ["dream"], []),
}
_CYCLE_TITLES = ("DREAM consolidate:", "DREAM propose:")


class Kinds:
    def __init__(self, settings: Settings) -> None:
        *self._of_issues, self.lane = (_kind(settings, table) for table in _DEFAULTS)

    def of(self, issue: Issue) -> Kind | None:
        return next((kind for kind in self._of_issues if kind.fits(issue)), None)

    def moves_lane(self, issue: Issue) -> bool:
        kind = self.of(issue)
        is_cycle = kind is not None and kind.name == "DreamCycle"
        return is_cycle and self.lane.fits(issue) and issue.title.startswith(_CYCLE_TITLES)


def _kind(settings: Settings, table: str) -> Kind:
    default = _DEFAULTS[table]
    limit = settings.get("tracker", table, "idle_limit", default=default.idle_limit).upper()
    if nanoseconds.duration(limit) is None:
        raise settings.invalid("tracker", table, "idle_limit", expected='a duration such as "P3D" or "PT12H"')

    def words(key: str, fallback: list[str]) -> list[str]:
        listed = settings.get("tracker", table, key, default=fallback)
        if not all(isinstance(word, str) for word in listed):
            raise settings.invalid("tracker", table, key, expected="a list of text")
        return [nfc(word).strip().lower() for word in listed]

    return Kind(default.name, limit, words("labels", default.labels), words("types", default.types))
