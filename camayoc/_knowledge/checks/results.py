"""What `check` answers."""

from typing import Literal, NotRequired, TypedDict

CheckWarningKind = Literal[
    "dropped",
    "invalid",
    "lapsed",
    "lifted",
    "no_checks",
    "no_match",
    "removed",
    "unjudged",
    "unread",
    "waived",
]


class CheckViolation(TypedDict):
    """`decision` is as the check names it, and `source` is its file. A whole file's violation has no line."""

    decision: str
    title: str
    source: str
    file: str
    line: int | None
    text: str
    message: str


class CheckWarning(TypedDict):
    """Something that a reviewer should know, and that is no violation."""

    kind: CheckWarningKind
    file: str | None
    line: int | None
    message: str


class BrokenReference(TypedDict):
    """What a decision or an instruction file names, and the repository does not have.

    `line` is the first of the `lines` that name it. `commit` removed it, and `now` is its new name.
    """

    source: str
    line: int
    lines: list[int]
    reference: str
    kind: Literal["path", "symbol", "target", "dependency"]
    commit: str | None
    now: str | None


class RelatedDecision(TypedDict):
    """A decision that a change touches."""

    iri: str
    title: str
    source: str
    why: str


class CheckReport(TypedDict):
    """`checks` is the number of checks that were applied. `suspected` is there only on request."""

    ok: bool
    checks: int
    violations: list[CheckViolation]
    warnings: list[CheckWarning]
    broken: list[BrokenReference]
    related: list[RelatedDecision]
    suspected: NotRequired[list[BrokenReference]]
