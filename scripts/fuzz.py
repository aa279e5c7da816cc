"""Feed each reader mutations of the project's own fixtures, and report crashes, hangs and superlinear time.

    python scripts/fuzz.py [READER ...] [--seconds 20] [--seed 0] [--keep FOLDER]

A reader may refuse its input with a `CamayocError`. Anything else that it raises is a find.
"""

import argparse
import ast
import json
import random
import re
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from camayoc import CamayocError
from camayoc._agents import hosts
from camayoc._agents.patches import read_patch
from camayoc._base import globs
from camayoc._base.head import Head
from camayoc._formats import checks, diffs, manifests, rendering
from camayoc._formats.adr import read_folder, words
from camayoc._formats.references import definitions, mentions
from camayoc._formats.rules import read_rule_file
from camayoc._governance.sharing.shared_file import SharedFile

TESTS = Path(__file__).parents[1] / "tests"
MEMORY_BYTES = 2_000_000_000
HANG_SECONDS = 5.0
PUMPED_CHARACTERS = 12_000
SLOW_SECONDS = 0.08
"""A pumped input that takes longer is tried again at four times the size."""

_MARKS = [
    *"\0\r\n\t \\\"'`*_[](){}<>|#:;,.-+=@!&%$~^/?0\ufeff\u2028\x85\x0c\xa0İß²٣\u0301😀",
    *("\r\n", "\n\n", "---\n", "```", "<!--", "-->", "&a ", "*a", "<<: ", "!!binary ", "../", "**/", "[["),
    *("<<<<<<< a\n", "=======\n", ">>>>>>> b\n", "\\ud800", "\\u0000", "&#0;", "%00", "1e999", "9" * 4_400),
    *("0000-00-00", "2024-02-30", "null", "true", "[]", "{}", "\n  ", "\n> ", "\n- "),
]
_VALUES = [None, True, -1, 10**30, 1.5, "", "\0", "\ud800", "../..", [], [None], [[]], {}, {"a": {}}]
_PATCHED = "one\ntwo\nthree\n"


class Target(NamedTuple):
    """Its seeds are the fixtures, and the texts in the `tests`, in which `like` is found."""

    read: Callable[[str, Path], object]
    tests: str
    like: str
    seeds: tuple[str, ...] = ()


class Find(NamedTuple):
    what: str
    text: str


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _save(file: Path, text: str) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(_bytes(text))
    return file


def _adr(name: str, text: str, folder: Path) -> None:
    other = _save(folder / "0001-first.md", "# 1. First\n\nStatus: accepted\n\n## Decision\n\nPoll.\n")
    page = [_save(folder / "0002-b/README.md", "# B\n\nText.\n")] if name.endswith(".yaml") else []
    read_folder(folder, [other, *page, _save(folder / name, text)])


def _words(text: str, folder: Path) -> None:
    with words.extended(words.parse(text)):
        _adr("0002-b.md", "# B\n\n## Status\n\nAccepted\n", folder)


def _checks(text: str, _: Path) -> None:
    checks.read_dismissals(_bytes(text))
    for check in checks.read_checks(_bytes(text), checks.FILE)[0]:
        check.covers("src/a.py")


def _diff(text: str, _: Path) -> None:
    for patch in diffs.read_diff(_bytes(text), "It"):
        diffs.between("a", patch.applied(_PATCHED, backwards=True), patch.applied(_PATCHED))
        list(patch.signed("+"))


def _patch(text: str, _: Path) -> None:
    for edit in read_patch(text):
        diffs.between(edit.path, _PATCHED, edit.apply(_PATCHED))


def _manifest(name: str, text: str, _: Path) -> None:
    manifests.read_manifest(name, text)


def _rules(text: str, _: Path) -> None:
    globs.Globs(read_rule_file(text, ".cursor/rules/a.mdc").paths).matches("src/a.py")


def _globs(text: str, _: Path) -> None:
    globs.Globs([text, *globs.under("a b", text)]).matches("a b/" + "a/" * 40 + "b.py")


def _references(text: str, _: Path) -> None:
    mentions.read_mentions(text, is_adr=False)
    definitions.symbols(text)
    for runner in ("make", "just", "npm"):
        definitions.targets(runner, text)


def _head(text: str, folder: Path) -> None:
    head, _, rest = text.partition("\n")
    _save(folder / ".git/HEAD", head)
    _save(folder / ".git/packed-refs", rest)
    Head(folder).commit()


def _event(text: str, _: Path) -> None:
    """A hook that raises lets the edit through, as it should for an event of the wrong shape."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        for host in map(hosts.named, hosts.NAMES):
            for edit in host.edits(json.loads(text)):
                edit.apply(_PATCHED)


_MANIFESTS = {
    "pyproject.toml": r"\[(project|tool|dependency-groups)",
    "Pipfile": r"packages]",
    "setup.cfg": r"\[options",
    "setup.py": r"setup\(",
    "requirements.txt": r"==|>=",
    "package.json": r'ependencies"',
    "pnpm-workspace.yaml": r"catalogs?:",
    "go.mod": r"require ",
    "Cargo.toml": r"dependencies[].]",
    "pom.xml": r"<dependenc",
    "build.gradle": r"implementation",
    "libs.versions.toml": r"\[libraries",
    "Gemfile": r"gem |add_\w*dependency",
}
_EDITS = (
    '{"tool_name": "Edit", "tool_input": {"file_path": "a", "old_string": "one", "new_string": "1"}}',
    '{"tool_name": "MultiEdit", "tool_input": {"file_path": "a", "edits": '
    '[{"old_string": "o", "new_string": "oo", "replace_all": true}]}}',
    '{"toolName": "create", "toolArgs": {"path": "a", "file_text": "b"}}',
)
_COMMIT = "c0ffee" * 6 + "c0de"
_DIFF = "diff --git a/a b/b\nrename from a\nrename to b\n--- a/a\n+++ b/b\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n"
_PATCH = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@ one\n-two\n+2\n three\n*** End Patch\n"
_CHECK = "[[check]]\ndecision = 'a.md'\nforbid = 'a+b'\npaths = ['src/**/*.{c,h}']\nbad = ['ab']\n"

TARGETS = {
    "checks": Target(_checks, "knowledge", r"\[\[(check|dismiss)", (_CHECK,)),
    "diff": Target(_diff, "knowledge/checks", r"(?m)^(@@|diff )", (_DIFF,)),
    "patch": Target(_patch, "agents", r"\*\*\* \w+ File", (_PATCH,)),
    "markdown": Target(partial(_adr, "0002-b.md"), "formats/adr", r"(?m)^(#|---)"),
    "rst": Target(partial(_adr, "0002-b.rst"), "formats/adr", r"(?m)^(\.\. |====|:\w+:)"),
    "asciidoc": Target(partial(_adr, "0002-b.adoc"), "formats/adr", r"(?m)^(=+ |\|===)"),
    "sidecar": Target(partial(_adr, "0002-b/kep.yaml"), "formats/adr", r"(?m)^[a-z-]+: "),
    "log": Target(partial(_adr, "DECISIONS.md"), "formats/adr", r"(?m)^##+ .*\d"),
    "words": Target(_words, "formats/adr", r"\[(headings|statuses|phrases|months)]"),
    "rules": Target(_rules, "formats/test_rules*", r"\n"),
    "globs": Target(_globs, "base/test_globs*", r"[*{\[]"),
    "page": Target(lambda text, _: rendering.render(text, lambda _: None), "formats", r"[\[|*`#].*\n"),
    "references": Target(_references, "knowledge/references", r"`|\n"),
    "shared": Target(lambda text, at: SharedFile(_save(at / "a.jsonl", text)), "fixtures", r'"signature"'),
    "head": Target(_head, "base/test_head*", r"refs/", (f"ref: refs/heads/a\n{_COMMIT} refs/heads/a\n",)),
    "event": Target(_event, "agents/test_hooks*", r'^\{"', _EDITS),
    **{n: Target(partial(_manifest, n), "formats/test_manifests*", like) for n, like in _MANIFESTS.items()},
}


@cache
def _texts(tests: str) -> list[str]:
    texts = []
    for file in sorted({*TESTS.glob(tests), *TESTS.glob(f"{tests}/**/*")}):
        if file.suffix == ".py":
            nodes = (
                node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.Constant)
            )
            texts += [node.value for node in nodes if isinstance(node.value, str)]
        elif file.suffix == ".jsonl":
            texts.append(file.read_text("utf-8"))
    return [_bytes(text).decode() for text in dict.fromkeys(texts)]


def seeds_of(target: Target) -> list[str]:
    return [*target.seeds, *filter(re.compile(target.like).search, _texts(target.tests))]


def _mutated(text: str, seeds: list[str], chance: random.Random) -> str:
    for _ in range(chance.choice((1, 1, 2, 3, 6))):
        at, other = chance.randint(0, len(text)), chance.choice(seeds)
        lines, values = (
            text.split("\n"),
            [*re.finditer(r'(?<=[:=] )("[^"\n]*"|[^\n,]+)|(?<=":)"[^"]*"', text)],
        )
        match chance.randrange(6):
            case 0:
                text = text[:at] + text[at + chance.choice((1, 2, 8, 60, len(text))) :]
            case 1:
                text = text[:at] + other[chance.randint(0, len(other)) :][:200] + text[at:]
            case 2:
                lines.insert(chance.randint(0, len(lines)), chance.choice(other.split("\n")))
                text = "\n".join(lines)
            case 3 if values:
                start, end = chance.choice(values).span()
                text = text[:start] + json.dumps(chance.choice(_VALUES)) + text[end:]
            case _:
                text = text[:at] + chance.choice(_MARKS) + text[at + chance.randrange(2) :]
    return text


def _pump(text: str, chance: random.Random) -> Callable[[int], str]:
    """The text with one piece repeated to a size, which makes long lines, deep nesting and many entries."""
    at = chance.randint(0, len(text))
    own = text[at : at + chance.choice((1, 2, 3, 6, 15, 60))]
    line = chance.choice(text.split("\n")) + "\n"
    piece = chance.choice((own, own, line, " ", chance.choice(_MARKS) + chance.choice(("", "a", " ")))) or "a"
    return lambda size: text[:at] + piece * (size // len(piece)) + text[at:]


class _Hang(BaseException):
    """No reader catches it."""


def _interrupt(*_: object) -> None:
    raise _Hang


def _timed(target: Target, text: str, folder: Path) -> float:
    began, before = time.process_time(), signal.signal(signal.SIGPROF, _interrupt)
    signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
    try:
        with suppress(CamayocError):
            target.read(text, folder)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
    return time.process_time() - began


def trials(target: Target, seed: int, folder: Path, *, pumps: bool = True) -> Iterator[Find | None]:
    """What each of an endless run of inputs finds. Without `pumps`, no find depends on speed."""
    chance, seeds = random.Random(seed), seeds_of(target)
    credit = 0.0  # Pumped inputs are slow, so they get a share of the time and not of the inputs.
    while True:
        text, found = _mutated(chance.choice(seeds), seeds, chance), None
        try:
            credit += _timed(target, text, folder)
            if pumps and credit > 0:
                pumped = _pump(text, chance)
                if (short := _timed(target, text := pumped(PUMPED_CHARACTERS), folder)) > SLOW_SECONDS:
                    long = _timed(target, text := pumped(4 * PUMPED_CHARACTERS), folder)
                    found = (
                        Find(f"superlinear: {short:.2f} s, then {long:.2f} s", text)
                        if long > 9 * short
                        else None
                    )
                credit -= short / 2
        except (Exception, _Hang) as error:  # noqa: BLE001 (any is a find)
            ours = [
                frame for frame in traceback.extract_tb(error.__traceback__) if "/camayoc/" in frame.filename
            ]
            place = f" at {Path(ours[-1].filename).name}:{ours[-1].lineno}" if ours else ""
            found = Find(type(error).__name__ + place, text)
        yield found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("readers", nargs="*", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=20, help="of CPU time for each reader")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the inputs that find something")
    options = parser.parse_args()
    if unknown := set(options.readers) - set(TARGETS):
        parser.error(f"there is no reader called {min(unknown)}")
    with suppress(ValueError):  # macOS has no such cap.
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    status = 0
    for name in options.readers or TARGETS:
        finds: dict[str, str] = {}
        count, end = 0, time.process_time() + options.seconds
        with tempfile.TemporaryDirectory() as folder:
            for find in trials(TARGETS[name], options.seed, Path(folder)):
                count += 1
                if find:
                    finds.setdefault(*find)
                if time.process_time() > end:
                    break
        print(f"{name}: {count:,} inputs, {len(finds)} finds", flush=True)
        for number, (what, text) in enumerate(finds.items()):
            kept = _save(options.keep / f"{name}-{options.seed}-{number}", text) if options.keep else ""
            print(f"  {what} {kept}", flush=True)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
