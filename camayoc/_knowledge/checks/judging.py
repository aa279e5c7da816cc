"""Which checks a change violates. Nothing here reads a file."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from camayoc._base import limits
from camayoc._base.errors import CamayocError
from camayoc._base.globs import Globs
from camayoc._formats.adr_files import file_of
from camayoc._formats.checks import Check, compiled
from camayoc._formats.diffs import FileChange, lines_of, plain
from camayoc._knowledge.checks.results import CheckViolation, CheckWarning, CheckWarningKind

READS_TEXT = ("forbid", "require", "forbid_dependency")

_ECOSYSTEMS = ("python", "npm", "go", "cargo", "maven")
"""An example does not say whose it is, so it is read in each of these ways of naming."""
_WAIVER = r"camayoc:\s*allow\s+(.*)"
_COMMENT_END = r"(?:\*/|-->|#}|%>|\*\))"


class Findings(NamedTuple):
    violations: list[CheckViolation]
    warnings: list[CheckWarning]


class _Breach(NamedTuple):
    what: str
    line: int | None = None
    text: str = ""


class _UnreadError(Exception):
    """A check needs a text that cannot be had."""


def judge(
    checks: Sequence[Check], changes: Sequence[FileChange], *, new_waivers: bool = True, partial: bool = False
) -> Findings:
    """Without `new_waivers`, only those count that the file had before.

    `partial` is for one edit with more to come, which may yet satisfy `together` or `require`.
    """
    found = Findings([], [])
    touched = [path for change in changes for path in (change.path, change.old_path) if path]
    checks = [
        check
        for check in checks
        if check.kind != "together" or not (partial or any(map(Globs(check.terms).matches, touched)))
    ]
    for change in changes:
        file, unread = _File(change), dict[str, None]()
        for check in checks:
            try:
                breaches = [*_breaches(check, file, partial)]
            except _UnreadError as error:
                unread[str(error)] = None
                continue
            breached = {breach.line for breach in breaches}
            for breach in breaches:
                if reason := file.waiver(check, breach.line, breached, new_waivers):
                    message = f"{check.decision} is waived here: {_excerpt(reason)}"
                    found.warnings.append(warning("waived", change.path, breach.line, message))
                else:
                    found.violations.append(_violation(check, change, breach))
        found.warnings.extend(warning("unread", change.path, None, f"Not checked. {why}") for why in unread)
    return found


def reads(check: Check, path: str) -> bool:
    """Whether a check looks at a file's text. The checks and their decision must name what is forbidden."""
    if check.kind not in READS_TEXT or path == check.file or not check.covers(path):
        return False
    if check.kind == "forbid_dependency":
        from camayoc._formats.manifests import is_manifest

        return is_manifest(path)
    return check.kind == "require" or path != file_of(check.source)


def wrong_examples(check: Check) -> Iterator[CheckViolation]:
    for key, examples, fault in (("bad", check.bad, "lets through"), ("good", check.good, "refuses")):
        for example in examples:
            if _refuses(check, plain(example)) != (key == "bad"):
                message = f"Check {check.number} {fault} this `{key}` example. Mend the check or the example."
                yield _said(check, check.file, check.line, example, message)


def warning(kind: CheckWarningKind, file: str | None, line: int | None, message: str) -> CheckWarning:
    return {"kind": kind, "file": file and _spelt(file), "line": line, "message": _spelt(message)}


class _File:
    """A change, with what several checks would each work out."""

    def __init__(self, change: FileChange) -> None:
        self.change = change
        self._lines: dict[int, str] | None = None
        self._joined: dict[bool, tuple[list[tuple[int, str]], bytes]] = {}

    @property
    def lines(self) -> dict[int, str]:
        if self._lines is None:
            text = self.change.after()
            self._lines = dict(self.change.added if text is None else enumerate(lines_of(text), 1))
        return self._lines

    def joined(self, whole: bool) -> tuple[list[tuple[int, str]], bytes]:
        if whole not in self._joined:
            lines = [*self.lines.items()] if whole else self._brought()
            self._joined[whole] = lines, _encoded("\n".join([text for _, text in lines]))
        return self._joined[whole]

    def _brought(self) -> list[tuple[int, str]]:
        """The added lines, less those that were only indented anew, and with those that lost a waiver."""
        change = self.change
        if not change.removed:
            return [*change.added]
        old = Counter(text.strip() for text in change.removed)
        brought = [
            (at, text) for at, text in change.added if old.subtract([text.strip()]) or old[text.strip()] < 0
        ]
        if waivers := {text for text in change.removed if re.search(_WAIVER, text)}:
            exposed = {
                below for above, below in pairwise(lines_of(change.before() or "")) if above in waivers
            }
            brought = sorted({*brought, *((at, text) for at, text in self.lines.items() if text in exposed)})
        return brought

    def waiver(
        self, check: Check, line: int | None, breached: set[int | None], may_be_new: bool
    ) -> str | None:
        """Its reason. One that ends a line which breaks the check is for that line alone."""
        for at in (line, line - 1) if line else ():
            if not (found := re.search(_WAIVER, text := self.lines.get(at, ""))):
                continue
            if at != line and at in breached and re.search(r"\w", text[: found.start()]):
                continue
            times = [(side() or "").count(found[0]) for side in (self.change.before, self.change.after)]
            if (may_be_new or times[0] >= max(times[1], 1)) and (reason := _reason(found[1], check)):
                return reason
        return None


def _breaches(check: Check, file: _File, partial: bool) -> Iterator[_Breach]:
    change = file.change
    was_in = change.kind != "added" and check.covers(change.old_path or change.path)
    if check.kind == "frozen":
        if was_in:
            yield _Breach(f"This file is frozen, and was {change.kind}.")
    elif check.kind == "together":
        is_in = check.covers(change.path)
        if (was_in or is_in) and not (was_in and is_in and _is_same(change)):
            yield _Breach(f"This file changed, and nothing in {', '.join(check.terms)} did.")
    elif change.kind != "deleted" and reads(check, change.path):
        is_new = not was_in or not reads(check, change.old_path or change.path)
        after = change.after()
        if after is None and not (check.kind == "forbid" and (change.added or change.removed)):
            raise _UnreadError(change.unread or "Its text is not known.")
        if check.kind == "forbid":
            lines, data = file.joined(is_new and change.kind != "added")
            for line, text in _matching(check.terms[0], lines, data):
                yield _Breach("The decision forbids this.", line, text)
        elif check.kind == "forbid_dependency":
            yield from _gained(check, file, is_new)
        elif not _has(check.terms[0], after):
            is_old = _is_same(change) or (partial and not _has(check.terms[0], change.before()))
            if is_new or not is_old:
                yield _Breach(f"Nothing in this file matches {check.terms[0]}.")


def _is_same(change: FileChange) -> bool:
    """But for its name and its line endings."""
    return change.after() is not None and change.before() == change.after()


def _has(pattern: str, text: str | None) -> bool:
    return bool(compiled(pattern).search(_encoded(text or "")))


def _matching(pattern: str, lines: Sequence[tuple[int, str]], data: bytes) -> Iterable[tuple[int, str]]:
    """`data` is the lines joined, since one search of it is far quicker than a search of each."""
    search = compiled(pattern, within_lines=True).search
    if not lines or not (re.search(r"\\[Az]|\(\?\w*-\w*m", pattern) or search(data)):
        return ()
    return [(line, text) for line, text in lines if search(_encoded(text))]


def _gained(check: Check, file: _File, is_new: bool) -> Iterator[_Breach]:
    from camayoc._formats.manifests import is_called, read_manifest

    change = file.change
    try:
        now = read_manifest(change.path, change.after() or "")
    except CamayocError as error:
        raise _UnreadError(error.message) from None
    try:
        old = None if is_new else read_manifest(change.old_path or change.path, change.before() or "")
        had = {*old.dependencies} if old else set()
    except CamayocError:
        added = dict(change.added)
        had = {name for name, line in now.dependencies.items() if line not in added}
    for wanted in dict.fromkeys(check.terms):
        for name, line in now.dependencies.items():
            if name not in had and is_called(now.ecosystem, name, wanted):
                had.add(name)
                yield _Breach(f"The decision forbids depending on {name}.", line, file.lines.get(line, name))


def _refuses(check: Check, example: str) -> bool:
    if check.kind == "forbid":
        return bool(_matching(check.terms[0], [*enumerate(example.split("\n"))], _encoded(example)))
    if check.kind == "require":
        return not _has(check.terms[0], example)
    if check.kind == "forbid_dependency":
        from camayoc._formats.manifests import is_called

        names = [name.rstrip(":") for name in re.findall(r"@?\w[\w./:-]*", example)]
        return any(
            is_called(each, n, wanted) for each in _ECOSYSTEMS for n in names for wanted in check.terms
        )
    return check.covers(example) and not Globs(check.terms).matches(example)


def _reason(said: str, check: Check) -> str | None:
    """What follows a name of the check's decision, if that is a word or more."""
    names = [re.escape(check.decision), re.escape(check.source)]
    if check.source_line:
        names.insert(0, rf"{re.escape(check.source)}(?::|#L){check.source_line}")
    else:
        from camayoc._store.checkout.naming import adr_number

        if (number := adr_number(check.source)) is not None:
            names.append(rf"(?i:adr)[-_ #]*0*{number}")
    found = re.match(rf"(?:{'|'.join(names)})[:,]?\s+(.*)", re.split(_COMMENT_END, said)[0])
    return found[1].strip() if found and re.search(r"\w", found[1]) else None


def _violation(check: Check, change: FileChange, breach: _Breach) -> CheckViolation:
    what = breach.what if not check.message or breach.line is None else ""
    said = check.message + "." * bool(check.message and check.message[-1] not in ".!?")
    mend = "change the rule and its check first" if check.source_line else "supersede the decision"
    message = " ".join(filter(None, (what, said, f"Mend the code, or {mend}.")))
    is_left = change.old_path and not check.covers(change.path)
    return _said(check, (is_left and change.old_path) or change.path, breach.line, breach.text, message)


def _said(check: Check, file: str, line: int | None, text: str, message: str) -> CheckViolation:
    return {
        "decision": check.decision,
        "title": check.title,
        "source": file_of(check.source),
        "file": _spelt(file),
        "line": line,
        "text": _excerpt(text),
        "message": message,
    }


def _excerpt(text: str) -> str:
    text = text.strip()
    return text if len(text) <= limits.EXCERPT_CHARACTERS else text[: limits.EXCERPT_CHARACTERS] + "…"


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _spelt(name: str) -> str:
    """A file's name need not be UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
