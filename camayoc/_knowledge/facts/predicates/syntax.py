"""`#ts:` locators: the nodes that a tree-sitter query captures."""

import importlib
import re
import time
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from camayoc._base import limits
from camayoc._base.errors import NotFoundError, UsageError
from camayoc._knowledge.facts.predicates import spans
from camayoc._knowledge.facts.predicates.spans import Span, quoted
from camayoc._knowledge.facts.predicates.values import span_of

if TYPE_CHECKING:
    from tree_sitter import Language, Query

_SUFFIXES = {
    "bash": "sh",
    "c": "h",
    "cpp": "c++ cc cxx hh hpp",
    "go": "",
    "java": "",
    "javascript": "js jsx mjs cjs",
    "python": "py pyi",
    "ruby": "rb",
    "rust": "rs",
    "tsx": "",
    "typescript": "ts mts cts",
}
_LANGUAGES = {name: language for language, more in _SUFFIXES.items() for name in (language, *more.split())}
_STRING_OR_COMMENT = r'"(?:[^"\\]|\\.)*+"|;.*'
_TESTS = re.compile(r"(?:any-)?(?:not-)?(?:eq|match)\?|(?:not-)?any-of\?")
_NEEDS_EXTRA = "A #ts: locator needs an extra: pip install 'camayoc[tree-sitter]'."


def require_extra(spec: str, suffix: str) -> None:
    """Each grammar is a package of its own, so one can be missing alone."""
    language, _ = _split(spec, suffix)
    if not find_spec("tree_sitter") or (language and not find_spec(_package(language))):
        raise UsageError(_NEEDS_EXTRA)


def _package(language: str) -> str:
    return f"tree_sitter_{'typescript' if language == 'tsx' else language}"


def validate(spec: str, suffix: str) -> None:
    """Check as much as is possible: the query's nodes only if the language is known and installed."""
    language, query = _split(spec, suffix)
    _capture(query)
    if language or suffix:
        with suppress(ImportError):
            _compile(language, query)


def nodes(text: str, spec: str, suffix: str) -> Span:
    """The captured nodes in the order of the text, one a line."""
    language, source = _split(spec, suffix)
    capture = _capture(source)
    try:
        grammar, query = _compile(language, source)
    except ImportError:
        raise UsageError(_NEEDS_EXTRA) from None
    found = _run(grammar, query, capture, text.encode())
    if not found:
        raise NotFoundError(f"No node matches {quoted(source)}.")
    items = [re.sub(r"""\A("{3}|'{3}|["'`])((?:(?!\1).)*+)\1\Z""", r"\2", node, flags=re.S) for node in found]
    written = "\n".join(found)
    return span_of(written, "\n".join(items), written)._replace(items=items if len(items) > 1 else None)


def _split(spec: str, suffix: str) -> tuple[str, str]:
    named = re.match(r"([\w+#-]+):(\s?)", spec)
    if named and named[1].lower() in _LANGUAGES:
        return _LANGUAGES[named[1].lower()], spec[named.end() :]
    # With a space after it, the word is a field of the query.
    if named and not named[2]:
        raise UsageError(f"There is no grammar for {quoted(named[1])}. Use one of {', '.join(_SUFFIXES)}.")
    return _LANGUAGES.get(suffix, ""), spec


def _capture(query: str) -> str:
    """Check the query's outline and choose its capture: `@value`, or else the last one it introduces."""
    bare = re.sub(_STRING_OR_COMMENT, " ", query)
    for test in re.findall(r"\(\s*[#.]([\w-]+[?!])", bare):
        if not _TESTS.fullmatch(test):
            raise UsageError(f"#{test} is not supported in a query. Use #eq?, #match? or #any-of?.")
    names = list(dict.fromkeys(re.findall(r"@([\w.-]+)", bare)))
    if not names or bare.count("(") != bare.count(")"):
        raise UsageError(
            f"{quoted(query)} is not a query. Balance its brackets and capture a node, as in (string) @value."
        )
    return "value" if "value" in names else str(([n for n in names if n[0] != "_"] or names)[-1])


@lru_cache(maxsize=64)
def _compile(language: str, query: str) -> "tuple[Language, Query]":
    if not language:
        raise UsageError(
            f"The file's name gives no language. Write #ts:LANG:QUERY with one of {', '.join(_SUFFIXES)}."
        )
    from tree_sitter import Language, Query

    typed = language in ("typescript", "tsx")
    module = importlib.import_module(_package(language))
    grammar = Language(getattr(module, f"language_{language}" if typed else "language")())
    # The binding runs #match? with Python's `re`, which can hang. Under another name it comes to `_matches`.
    renamed = re.sub(
        rf"{_STRING_OR_COMMENT}|[#.]((?:any-)?(?:not-)?match\?)",
        lambda found: f"#re2-{found[1]}" if found[1] else found[0],
        query,
    )
    try:
        return grammar, Query(grammar, renamed)
    except ValueError as error:
        raise UsageError(f"{quoted(query)} is not a query for {language}: {error}.") from None


def _run(grammar: "Language", query: "Query", capture: str, code: bytes) -> list[str]:
    from tree_sitter import Parser, QueryCursor

    deadline = time.monotonic() + limits.SYNTAX_QUERY_SECONDS
    problems: list[UsageError] = []

    def test(predicate: str, args: Any, pattern_index: int, captures: Any) -> bool:
        # An exception must not cross the C library.
        try:
            return _matches(predicate, args, captures)
        except UsageError as error:
            problems.append(error)
            return False

    tree = Parser(grammar).parse(code)
    matches = QueryCursor(query).matches(tree.root_node, test, lambda _: time.monotonic() >= deadline)
    if problems:
        raise problems[0]
    if time.monotonic() >= deadline:
        raise UsageError(f"The query took more than {limits.SYNTAX_QUERY_SECONDS:g} s. Make it simpler.")
    ranges = {node.byte_range for _, captures in matches for node in captures.get(capture, ())}
    return [code[start:end].decode(errors="replace") for start, end in sorted(ranges)]


def _matches(name: str, arguments: list[tuple[str, str]], captures: dict[str, list[Any]]) -> bool:
    if [kind for _, kind in arguments] != ["capture", "string"]:
        raise UsageError('#match? takes a capture and a pattern, as in (#match? @name "^test_").')
    (capture, _), (pattern, _) = arguments
    texts = (node.text.decode(errors="replace") for node in captures.get(capture, ()))
    results = ((spans.search(pattern, text) is None) == ("not-" in name) for text in texts)
    return any(results) if "any-" in name else all(results)
