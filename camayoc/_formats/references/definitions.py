"""The names that a file defines: a build file's targets, and a source file's symbols. Nothing is run."""

import json
import re
from functools import lru_cache
from typing import cast

CODE_ENDINGS = (
    "c cc cjs clj cpp cs cts dart erl ex exs go h hpp hs java js jsx kt kts lua mjs mts php proto py pyi rb "
    "rs scala sh sol svelte swift ts tsx vue zig"
)
_CODE = frozenset(CODE_ENDINGS.split())
_ASIDE = re.compile(
    r"(?:^|/)(?:tests?|__tests__|testdata|e2e|mocks?|fixtures|vendor|node_modules|third_party|dist)/"
    r"|(?:^|/)test_|[._](?:test|spec|min)\.|Tests?\.\w+$"
)
_DEFINITION = re.compile(
    r"\b(?:class|def|enum|fn|fun|func|function|interface|message|record|rpc|struct|trait|type)"
    r"[ \t]++(?:\([^()\n]{1,120}+\)[ \t]*+)?(\w++)"
    r"|^(?:export |pub )?(?:const|static|var) (\w++)"
    r"|^([A-Z][A-Z0-9_]++)(?::[^=\n]{1,80}+| )= "
    r"|^[ \t]++(?:public|private|protected|async|static) (?:[\w<>\[\],.?]++ ){0,5}(\w++)\("
    r"|^\t([A-Z]\w++)\((?:\)|\w++ [\w*\[])[^\n]",
    re.MULTILINE,
)
_RULE = re.compile(r"^([^\s:=#][^:=#\n]*+):(?!:?=)([^\n]*+)", re.MULTILINE)
_RECIPE = re.compile(r"^(?:alias (\w[\w-]*+)|mod\?? (\w[\w-]*+)|@?(\w[\w-]*+)[^:\n]*+:(?!=))", re.MULTILINE)


def is_code(path: str) -> bool:
    return path.rpartition(".")[2] in _CODE


def is_own_code(path: str) -> bool:
    """Tests and copies of other projects define names that no document means."""
    return is_code(path) and not _ASIDE.search(path)


def symbols(text: str) -> set[str]:
    """Functions, types and constants, as the common languages declare them."""
    return {name for names in _DEFINITION.findall(text) for name in names if name}


def runner_of(path: str) -> str | None:
    """Whose targets a file defines: `make`, `just` or `npm`."""
    name = path.rpartition("/")[2].lower()
    if name.startswith(("makefile", "gnumakefile")) or name.endswith((".mk", ".make")):
        return "make"
    if name.endswith(("justfile", ".just")):
        return "just"
    return "npm" if name == "package.json" else None


def targets(runner: str, text: str) -> set[str]:
    """`*` in a target stands for any text. A file that cannot be read may define anything."""
    if runner == "just":
        return {name for names in _RECIPE.findall(text) for name in names if name}
    if runner == "make":
        found = set[str]()
        for names, needs in _RULE.findall(text):
            for name in (needs if names.strip() == ".PHONY" else names).split():
                found.add(re.sub(r"\$[({].*|%", "*", name))
        # A rule for a bare variable or pattern builds files, or swallows arguments.
        return found - {"*"}
    try:
        return {*json.loads(text).get("scripts", ())}
    except (ValueError, AttributeError, TypeError, RecursionError):
        return {"*"}


def has_target(defined: set[str], name: str) -> bool:
    patterns = (each.partition("*") for each in defined if "*" in each)
    return name in defined or any(name.startswith(start) and name.endswith(end) for start, _, end in patterns)


def symbols_among(data: bytes, names: set[str]) -> set[str]:
    """Only the lines that hold one of the names are parsed, which is many times quicker."""
    found = _any_name(frozenset(names)).finditer(data)
    lines = {
        data[data.rfind(b"\n", max(0, at - 200), at) + 1 or max(0, at - 200) : at + 200]
        for at in (m.start() for m in found)
    }
    return names & symbols(b"\n".join(lines).decode(errors="replace"))


@lru_cache(1)
def _any_name(names: frozenset[str]) -> "re.Pattern[bytes]":
    import re2  # type: ignore[import-untyped]

    return cast(
        "re.Pattern[bytes]", re2.compile(b"|".join(re2.escape(name.encode()) for name in sorted(names)))
    )


def decoded(data: bytes | str) -> str:
    """A file that was not read has no text."""
    if isinstance(data, str):
        return ""
    return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors="replace")
