"""Errors, sorted by what the caller does next. Each surface translates them once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import ClassVar, NamedTuple, cast

from camayoc._base import limits


class Violation(NamedTuple):
    """One broken rule: the record, the property (if the rule has one), the rule, and how to mend it."""

    record: str | None
    path: str | None
    rule: str
    message: str


class CamayocError(Exception):
    """The base of every error that Camayoc raises on purpose."""

    kind: ClassVar[str] = "failed"

    def __init__(self, message: str, violations: Sequence[Violation] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.violations = list(violations)

    def __str__(self) -> str:
        shown = self.violations[: limits.VIOLATIONS_SHOWN]
        return "\n".join([self._heading(), *(f"  - {_line(violation)}" for violation in shown)])

    def as_json(self) -> dict[str, object]:
        """The error as every surface sends it to a program."""
        violations = [violation._asdict() for violation in self.violations[: limits.VIOLATIONS_SHOWN]]
        return {"error": self.kind, "message": self._heading(), "violations": violations}

    def _heading(self) -> str:
        if len(self.violations) <= limits.VIOLATIONS_SHOWN:
            return self.message
        return f"{self.message} These are the first {limits.VIOLATIONS_SHOWN} of {len(self.violations):,}."


class UsageError(CamayocError):
    """An argument makes no sense. Change the call."""

    kind = "usage"


class NotFoundError(CamayocError):
    """No such record, file or name."""

    kind = "not_found"


class UnreadableError(CamayocError):
    """A file or query could not be read or parsed. Mend it."""

    kind = "unreadable"


class UnreachableError(CamayocError):
    """The store or a service did not answer. That says nothing about what it holds."""

    kind = "unreachable"


class BusyError(UnreachableError):
    """Another process held a lock for too long. Try again."""

    kind = "busy"


class RefusedError(CamayocError):
    """The gate said no and wrote nothing. `violations` says how to mend the change."""

    kind = "refused"


class ForbiddenError(RefusedError):
    """This handle lacks the authority. Ask the owner."""

    kind = "forbidden"


class LimitError(RefusedError):
    """The input or the work is past a limit. Make it smaller."""

    kind = "limit"


class TooDeepError(LimitError):
    """The input is nested past the limit. Flatten it."""


class QueryStoppedError(LimitError):
    """A query ran out of time. Narrow it."""


class RateLimitError(LimitError):
    """An agent wrote too often. Try again in `retry_after` seconds."""

    def __init__(self, message: str, retry_after: int = 60) -> None:
        super().__init__(message)
        self.retry_after = retry_after


def check_limit(limit: int | None) -> None:
    """Refuse a caller's `limit` on the number of results if it leaves room for none."""
    if limit is not None and limit < 1:
        raise UsageError(f"The limit is {limit}. Make it 1 or more.")


def _line(violation: Violation) -> str:
    record = f"<{violation.record}>: " if violation.record else ""
    return f"{record}{violation.message} [{violation.rule}]"


@contextmanager
def silenced(*loggers: str) -> Iterator[None]:
    """Drop this thread's warnings and its records on these loggers, for the block alone.

    The host program's other threads are still heard. `warnings.catch_warnings` would silence them
    too, and for good if two threads' blocks overlap.
    """
    import logging
    import threading
    import warnings

    threads = {threading.get_ident()}

    class ThisThread(logging.Filter):
        def match(self, _: object) -> bool:  # What `warnings` asks of a filter's pattern.
            return threading.get_ident() in threads

        def filter(self, record: logging.LogRecord) -> bool:
            return not self.match(record)

    ours = ThisThread()
    ignore = ("ignore", ours, Warning, None, 0)
    filters = cast("list[object]", warnings.filters)
    filters.insert(0, ignore)
    for name in loggers:
        logging.getLogger(name).addFilter(ours)
    try:
        yield
    finally:
        threads.clear()  # A copy of the filters may outlive the block.
        for name in loggers:
            logging.getLogger(name).removeFilter(ours)
        for each in (filters, cast("list[object]", warnings.filters)):
            with suppress(ValueError):
                each.remove(ignore)
