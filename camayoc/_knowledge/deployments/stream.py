"""What the stream of `terraform apply -json` amounts to. Only counts are kept, never a value or a log."""

from collections import Counter
from typing import Any

from camayoc._base.errors import UnreadableError
from camayoc._formats.cdevents.emitting import COUNTERS

_TALLIES = COUNTERS["terraform"].tallies
_EFFECTS = {"create": ["add"], "update": ["change"], "delete": ["remove"], "replace": ["add", "remove"]}
# Even a plan reports the data sources that it reads as if it applied them.
_CHANGES_NOTHING = ("read", "noop", "open", "renew", "close")


class Stream:
    def __init__(self) -> None:
        self._version = "1"
        self._started = False
        self._errored = 0
        self._diagnostics = 0
        self._done: Counter[str] = Counter()
        self._summary: dict[str, Any] | None = None
        self._deletes_without_reason: list[bool] = []

    def take(self, message: dict[str, Any]) -> None:
        kind, action = message.get("type"), str(part(message, "hook").get("action"))
        if kind == "version":
            self._version = str(message.get("ui", "1"))
        elif kind == "diagnostic":
            self._diagnostics += part(message, "diagnostic").get("severity", message.get("@level")) == "error"
        elif kind == "planned_change":
            change = part(message, "change")
            if change.get("action") not in _CHANGES_NOTHING:
                self._deletes_without_reason.append(
                    change.get("action") == "delete" and "reason" not in change
                )
        elif kind == "change_summary":
            if part(message, "changes").get("operation") in ("apply", "destroy"):
                self._summary = message["changes"]
        elif kind in ("apply_start", "apply_complete", "apply_errored"):
            self._started |= action not in _CHANGES_NOTHING
            self._errored += kind == "apply_errored"
            self._done.update(_EFFECTS.get(action, []) if kind == "apply_complete" else [])

    @property
    def teardown(self) -> bool:
        """A saved plan to destroy ends as an `apply`. Unlike other plans, it gives no reason for deleting."""
        planned = self._deletes_without_reason
        return (self._summary or {}).get("operation") == "destroy" or (bool(planned) and all(planned))

    def recap(self, status: int) -> dict[str, int] | None:
        """`None` if nothing was deployed or tried. Raises if the stream does not show how that went."""
        if self._version.split(".")[0] != "1":
            raise UnreadableError(
                f"The stream has version {self._version}, and only 1 is known. Upgrade Camayoc."
            )
        counted = self._done if self._summary is None else self._summary
        recap = {name: counted.get(name, 0) for name in _TALLIES}
        if any(type(count) is not int or count < 0 for count in recap.values()):
            raise UnreadableError("The stream's summary holds something that is not a count.")
        if not self._started and not any(recap.values()):
            return None
        # A resource that fails is reported in both ways.
        recap |= {"errors": max(self._errored, self._diagnostics), "exitNonzero": int(status != 0)}
        if self._summary is None and not COUNTERS["terraform"].failed(recap):
            raise UnreadableError("The stream ended with neither an error nor a final summary.")
        return recap


def part(message: dict[str, Any], name: str) -> dict[str, Any]:
    return value if isinstance(value := message.get(name), dict) else {}
