"""Matching paths against globs, as a .gitignore does, with `{a,b}` alternatives."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from itertools import accumulate

from camayoc._base import limits

_LITERAL = r"(?:[^\\*?\[/]|\\[^/])++"
# The usual shapes, which are matched without the time that it takes to load a library.
_PLAIN = re.compile(rf"(?P<path>{_LITERAL}(?:/{_LITERAL})*+)(?P<inside>/|/\*\*(?:/\*)?)?")
_ENDING = re.compile(rf"(?P<folder>(?:{_LITERAL}/)*+)\*\*/\*(?P<ending>{_LITERAL})")

_SURELY_VALID = r"[\w.*-][\w./*-]{0,199}"
_Test = Callable[[str], object]


class Globs:
    """A list of globs. The last one that matches a path decides, and one that starts with `!` excludes."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = tuple(patterns)

    def matches(self, path: str) -> bool:
        """Whether a POSIX path from the root is covered. A folder's path ends in a slash."""
        for test, includes in self._last_first:
            if test(path):
                return includes
        return False

    @cached_property
    def _last_first(self) -> list[tuple[_Test, bool]]:
        return [
            (test, not pattern.startswith("!"))
            for pattern in reversed(self._patterns)
            for test in _tests(pattern.removeprefix("!")) or ()
        ]


def escape(path: str) -> str:
    """The glob for just this path, and for what is in it."""
    return "/" + re.sub(r"[\\*?\[\]{}]|\s\Z", r"\\\g<0>", path.removeprefix("/"))


def is_valid(pattern: str) -> bool:
    """Whether a glob can be understood. One that cannot matches nothing."""
    return _tests(pattern.removeprefix("!")) is not None


def exceed(most: int, patterns: Iterable[str]) -> bool:
    """Whether they stand for more globs than that, once their braces are spelt out. None is compiled."""
    return any(total > most for total in accumulate(len(_alternatives(each)) or 1 for each in patterns))


def under(folder: str, pattern: str) -> list[str]:
    """The globs from the root that match what a glob matches from a folder."""
    if not folder:
        return [pattern]
    sign, glob = "!" * pattern.startswith("!"), pattern.removeprefix("!")
    start = sign + re.sub(r"^[!#]", r"\\\g<0>", escape(folder + "/")[1:])
    choices = _alternatives(glob) or [glob]
    if not any("/" in choice.rstrip("/") for choice in choices):
        return [f"{start}**/{glob}"]
    if "/" in glob.partition("{")[0].rstrip("/"):
        return [start + glob.removeprefix("./").removeprefix("/")]
    return [start + _from_root(choice) for choice in choices]


@lru_cache(maxsize=4_096)
def _tests(glob: str) -> list[_Test] | None:
    tests = [_test(_from_root(choice)) for choice in _alternatives(glob) if choice.strip()]
    return [test for test in tests if test] if tests and all(tests) else None


def _from_root(glob: str) -> str:
    """A glob that says itself whether it matches at any depth."""
    glob = glob if glob.rstrip().endswith("\\") else glob.rstrip()
    if glob in (".", "./", "/"):
        return "**"
    return glob.removeprefix("./").removeprefix("/") if "/" in glob.rstrip("/") else f"**/{glob}"


def _test(glob: str) -> _Test | None:
    if glob in ("**", "**/*", "**/**"):
        return lambda _: True
    if found := _ENDING.fullmatch(glob):
        folder, ending = _unescaped(found["folder"]), _unescaped(found["ending"]) + "/"
        return lambda path: path.startswith(folder) and ending in path[len(folder) :] + "/"
    if found := _PLAIN.fullmatch(glob.removeprefix("**/")):
        name, end = f"/{_unescaped(found['path'])}/", "" if found["inside"] else "/"
        if glob.startswith("**/"):
            return lambda path: name in f"/{path}{end}"
        return lambda path: f"/{path}{end}".startswith(name)
    # Loading RE2 and calling it are slow, and most paths lack even the glob's longest plain part.
    plain = max(re.split(r"(?s)\\.|\[.*\]|[*?/\s]", glob), key=len)
    if not (re.fullmatch(_SURELY_VALID, glob) or _compiled(glob)):
        return None
    return lambda path: plain in path and (test := _compiled(glob)) and test(path)


@lru_cache(maxsize=4_096)
def _compiled(glob: str) -> _Test | None:
    """pathspec translates and RE2 matches, because Python's own engine backtracks on `*a*a*a*b`."""
    import re2  # type: ignore[import-untyped]
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    options = re2.Options()
    options.log_errors = False
    options.dot_nl = True
    try:
        expression, _ = GitIgnoreSpecPattern.pattern_to_regex(f"/{glob}")
        search = re2.compile(_encoded(expression), options).search if expression else None
    except (ValueError, re2.error):
        return None
    return (lambda path: search(_encoded(path))) if search else None


def _alternatives(glob: str) -> list[str]:
    """What a glob's braces stand for, or nothing if that is too much. Braces without a comma are text."""
    if len(glob) > limits.GLOB_CHARACTERS:
        return []
    # For the glob and for each open brace: the alternatives before its last comma, and those after it.
    levels: list[tuple[list[str], list[str]]] = [([], [""])]
    for token in re.findall(r"(?s)(?:[^{},\\]|\\.?)++|.", glob):
        choices = [token]
        if token == "{":
            levels.append(([], [""]))
            continue
        if token == "," and len(levels) > 1:
            before, last = levels.pop()
            levels.append((before + last, [""]))
            continue
        if token == "}" and len(levels) > 1:
            before, last = levels.pop()
            choices = before + last if before else [f"{{{text}}}" for text in last]
        before, last = levels.pop()
        if len(before) + len(last) * len(choices) > limits.GLOB_ALTERNATIVES:
            return []
        levels.append((before, [start + end for start in last for end in choices]))
    return levels[0][1] if len(levels) == 1 else [glob]


def _unescaped(literal: str) -> str:
    return re.sub(r"(?s)\\(.)", r"\1", literal)


def _encoded(text: str) -> bytes:
    # A file's name need not be UTF-8.
    return text.encode(errors="replace")
