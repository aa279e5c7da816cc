"""The checks file: its keys, and what is wrong with it."""

import re
from functools import lru_cache
from typing import Any, Literal, NamedTuple, get_args

from camayoc._base import globs, limits

FILE = "checks.toml"

Kind = Literal["forbid", "require", "forbid_dependency", "frozen", "together"]

_KINDS: tuple[Kind, ...] = get_args(Kind)
_TEXTS = ("decision", "quote", "message", "forbid", "require")
_GLOBS = ("paths", "except", "together")
_LISTS = (*_GLOBS, "forbid_dependency", "bad", "good")
_KEYS = (*_TEXTS, *_LISTS, "frozen")
_DISMISSAL = ("source", "reference", "reason")


class Check(NamedTuple):
    """One `[[check]]`, at `line` of `file`. `terms` are its kind's: a regular expression, names or globs.

    `source`, `source_line` and `title` are its decision's, once that is found. No `paths` is everywhere.
    """

    decision: str
    kind: Kind
    terms: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    excepted: tuple[str, ...] = ()
    message: str = ""
    quote: str = ""
    bad: tuple[str, ...] = ()
    good: tuple[str, ...] = ()
    file: str = ""
    line: int | None = None
    number: int = 1
    source: str = ""
    source_line: int | None = None
    title: str = ""

    @classmethod
    def from_json(cls, members: list[Any]) -> "Check":
        return cls._make(tuple(each) if isinstance(each, list) else each for each in members)

    @property
    def name(self) -> str:
        return _name(self.file, self.number, self.line, self.decision)

    def covers(self, path: str) -> bool:
        is_in = not self.paths or globs.Globs(self.paths).matches(path)
        return is_in and not globs.Globs(self.excepted).matches(path)


@lru_cache(maxsize=1_024)
def compiled(pattern: str, *, within_lines: bool = False) -> Any:
    """For UTF-8 bytes, with `^` and `$` at each line. Raises `ValueError` if RE2 does not take it."""
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors, options.never_capture, options.never_nl = False, True, within_lines
    try:
        return re2.compile(b"(?m)" + pattern.encode(), options)
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace").replace("(?m)", "")[:100]) from None


def read_checks(data: bytes, file: str) -> tuple[list[Check], list[str]]:
    """The checks that are well formed, and a sentence or two on each fault."""
    from camayoc._base import toml

    if len(data) > limits.CHECKS_FILE_BYTES:
        return [], [f"{file} is larger than the limit of {limits.CHECKS_FILE_BYTES:,} bytes. Shorten it."]
    try:
        tables = toml.loads(text := data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return [], [f"{file} is not UTF-8. Save it as UTF-8."]
    except (ValueError, RecursionError) as error:
        return [], [f"{file} is not valid TOML: {error}. Put regular expressions in 'single quotes'."]
    listed = tables.pop("check", [])
    faults = _dismissals(tables.pop("dismiss", []), file)[1]
    problems = faults + [
        f"{file} has the unknown key {key!r}. Start each check with [[check]]." for key in tables
    ]
    if not isinstance(listed, list) or not all(isinstance(table, dict) for table in listed):
        return [], [f"{file} must start each check with [[check]], in double brackets."]
    if len(listed) > limits.CHECKS:
        return [], [f"{file} has more than {limits.CHECKS:,} checks. Merge some."]
    if globs.exceed(limits.CHECKS_FILE_GLOBS, _globs_in(listed)):
        return [], [
            f"{file} has more than {limits.CHECKS_FILE_GLOBS:,} globs, counting each choice in braces."
        ]
    starts = [at for at, line in enumerate(text.split("\n"), 1) if re.match(r"\s*\[\[\s*check\s*]]", line)]
    checks = []
    for number, table in enumerate(listed, 1):
        line = starts[number - 1] if len(starts) == len(listed) else None
        try:
            checks.append(_check(table)._replace(file=file, line=line, number=number))
        except ValueError as error:
            problems.append(f"{_name(file, number, line, table.get('decision'))} {error}")
    return checks, problems


def _globs_in(tables: list[dict[str, Any]]) -> set[str]:
    lists = (table[key] for table in tables for key in _GLOBS if isinstance(table.get(key), list))
    return {glob for listed in lists for glob in listed if isinstance(glob, str)}


def read_dismissals(data: bytes) -> list[list[str]]:
    """The source and reference of each `[[dismiss]]` that is well formed. `read_checks` tells of the rest."""
    if b"dismiss" not in data or len(data) > limits.CHECKS_FILE_BYTES:
        return []
    from camayoc._base import toml

    try:
        return _dismissals(toml.loads(data.decode("utf-8-sig")).get("dismiss", []), FILE)[0]
    except (ValueError, RecursionError):
        return []


def _dismissals(listed: object, file: str) -> tuple[list[list[str]], list[str]]:
    if not isinstance(listed, list) or not all(isinstance(table, dict) for table in listed):
        return [], [f"{file} must start each dismissal with [[dismiss]], in double brackets."]
    pairs, problems = [], []
    for number, table in enumerate(listed, 1):
        name = f"Dismissal {number} ({file})"
        lacking = [key for key in _DISMISSAL if not (isinstance(table.get(key), str) and table[key].strip())]
        if unknown := sorted(table.keys() - {*_DISMISSAL}):
            problems.append(
                f"{name} has the unknown key {unknown[0]!r}. The keys are {', '.join(_DISMISSAL)}."
            )
        elif lacking:
            problems.append(f"{name} needs some text for {lacking[0]}, as in {lacking[0]} = '...'.")
        elif re.search(r":\d+$", table["source"]):
            problems.append(f"{name} names a line, which an edit would move. Give the file alone.")
        else:
            pairs.append([table["source"].strip(), table["reference"].strip()])
    return pairs, problems


def _name(file: str, number: int, line: int | None, decision: object) -> str:
    return f"Check {number} ({file}{f':{line}' if line else ''}{f', for {decision}' if decision else ''})"


def _check(table: dict[str, Any]) -> Check:
    for key, value in table.items():
        _validate(key, value)
    if "decision" not in table:
        raise ValueError('names no decision. Add one, as in decision = "docs/adr/0001-title.md".')
    if not (kinds := [kind for kind in _KINDS if kind in table]):
        raise ValueError(f"checks nothing. Give it one of {', '.join(_KINDS)}.")
    if len(kinds) > 1:
        raise ValueError(f"has both {kinds[0]} and {kinds[1]}. Make a check of each.")
    said = table[kinds[0]]
    terms = () if said is True else (said,) if isinstance(said, str) else tuple(said)
    paths, excepted, bad, good = (tuple(table.get(key, ())) for key in ("paths", "except", "bad", "good"))
    message, quote = table.get("message", "").strip(), table.get("quote", "")
    return Check(table["decision"].strip(), kinds[0], terms, paths, excepted, message, quote, bad, good)


def _validate(key: str, value: Any) -> None:
    if key not in _KEYS:
        from difflib import get_close_matches

        close = get_close_matches(key.lower(), _KEYS, 1)
        mend = f"Did you mean {close[0]}?" if close else f"The keys are {', '.join(_KEYS)}."
        raise ValueError(f"has the unknown key {key!r}. {mend}")
    if key == "frozen" and value is not True:
        raise ValueError("can only have frozen = true. Write that, or remove the check.")
    if key in _TEXTS and not (isinstance(value, str) and (value.strip() or key == "message")):
        raise ValueError(f"needs some text for {key}, as in {key} = '...'.")
    if key in _LISTS and not (isinstance(value, list) and all(isinstance(each, str) for each in value)):
        raise ValueError(f'needs a list of texts for {key}, as in {key} = ["..."].')
    if key in ("paths", "together", "forbid_dependency") and not (value and all(map(str.strip, value))):
        raise ValueError(f"has an empty {key}, which would check nothing. Fill it in.")
    if key in ("forbid", "require"):
        if len(value) > limits.PATTERN_CHARACTERS:
            raise ValueError(f"has a {key} of more than {limits.PATTERN_CHARACTERS:,} characters. Split it.")
        try:
            size = compiled(value).programsize
        except ValueError as error:
            raise ValueError(
                f"has a {key} that is no regular expression: {error}. "
                "Use RE2 syntax, which has no look-around or back-references."
            ) from None
        if size > limits.PATTERN_INSTRUCTIONS:
            raise ValueError(f"has a {key} that is too large. Shorten it, or repeat less in it.")
    if key in ("forbid", "require") and re.search("[\b\f]", value):
        raise ValueError(
            f"has a control character in {key}. Put it in single quotes, which keep a backslash."
        )
    if key in ("forbid", "require") and "\xa0" in value:
        raise ValueError(rf"has a non-breaking space in {key}. Type a plain one, or \xa0 if it is meant.")
    if key == "forbid" and re.search(r"\n|(?<![\\^])\\n(?![^\[]*])", value):
        raise ValueError("has a line break in forbid, which reads one line at a time. Take it out.")
    for glob in value if key in _GLOBS else ():
        if not globs.is_valid(glob) or ".." in glob.split("/") or re.search(r"\\\w|\w\\\*\*", glob):
            raise ValueError(f"has {glob!r} in {key}, which is no glob from the root. Write it as in src/**.")
    if key in _GLOBS and value and all(glob.startswith("!") for glob in value):
        raise ValueError(f"only leaves paths out of {key}. Add a glob that takes some in, such as **.")
