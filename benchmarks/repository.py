"""Whole commands in a real repository, on a wheel that is installed with its bytecode.

    python benchmarks/repository.py [REPOSITORY]

REPOSITORY, or else CAMAYOC_REPOSITORY, is a local git repository with at least 2,500 files, 2,000 commits
and 50 ADRs, such as a clone of IBM/mcp-context-forge. It is copied, and none of its code is run.
ctxlint is installed with npm, unless CAMAYOC_CTXLINT names its program.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from itertools import count, repeat
from pathlib import Path

import dropped
from harness import Calls, Result, at_most, faster, medians, report, scratch
from startup import install

from camayoc._store.location import INDEXES

PEER = "@yawlabs/ctxlint@0.14.1"
_BEHIND = 50
"""How many commits back the other branch is."""
_CHECKS, _CHANGED = 50, 10
_COLD_ROUNDS = 3


class Clone:
    def __init__(self, source: str, folder: Path) -> None:
        self.root, self.programs = folder / "project", install(folder)
        self._env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        shutil.copytree(source, self.root, symlinks=True)
        self.run("bootstrap")

    def run(self, *words: str, program: str = "camayoc", given: bytes = b"{}") -> bytes:
        command = [self.programs / program, *words]
        done = subprocess.run(command, input=given, capture_output=True, env=self._env, cwd=self.root)
        assert done.returncode in (0, 4), done.stderr
        return done.stdout

    def git(self, *words: str) -> str:
        return subprocess.check_output(["git", *words], cwd=self.root, text=True, stderr=subprocess.DEVNULL)

    def each(self, *words: str, **options: str | bytes) -> Calls:
        return repeat(partial(self.run, *words, **options))

    def against_typer(self, sides: dict[str, tuple[float, Calls]], rounds: int) -> Iterator[Result]:
        # The time of a file that was only just written cannot be trusted, so each answer would read it.
        time.sleep(2.5)
        typer = self.each("-c", "import typer", program="python")
        baseline, *times = medians(typer, *(calls for _, calls in sides.values()), rounds=rounds)
        for (name, (target, _)), seconds in zip(sides.items(), times, strict=True):
            yield at_most(name, target, seconds, baseline)


def reading(clone: Clone, rounds: int) -> Iterator[Result]:
    file = next(name for name in clone.git("ls-files").splitlines() if name.endswith(".py") and "/" in name)
    # A hook exits 0 even when it fails, and failing is quick.
    assert b"ACTIVE" in clone.run("hook", "session-start")
    sides = {
        "rules PATH": (1.5, clone.each("rules", file)),
        "status": (1.5, clone.each("status")),
        "hook session-start": (1.5, clone.each("hook", "session-start")),
    }
    return clone.against_typer(sides, rounds)


def switching(clone: Clone, rounds: int) -> Iterator[Result]:
    commits = [clone.git("rev-parse", name).strip() for name in (f"HEAD~{_BEHIND}", "HEAD")]
    ask = partial(clone.run, "settled", "Cache authentication results in Redis")

    def after_a_switch() -> Calls:
        while True:
            commits.append(commits.pop(0))
            clone.git("checkout", "--quiet", commits[-1])
            yield ask

    home = commits[-1]
    first, second = medians(after_a_switch(), repeat(ask), rounds=rounds)
    clone.git("checkout", "--quiet", home)
    yield at_most("the first settled after a switch, against the second", 1.25, first, second)


def scanning(clone: Clone, _: int) -> Iterator[Result]:
    """ctxlint keeps nothing between runs, and takes over a minute, so it runs once."""
    sources = {row["source"] for row in json.loads(clone.run("decisions", "--all", "--json"))}
    settings = clone.root.with_name("ctxlint.json")
    settings.write_text(json.dumps({"contextFiles": sorted(filter(None, sources))}))
    peer = [
        _ctxlint(clone.root.parent),
        "--config",
        settings,
        "--checks",
        "paths,commands",
        "--format",
        "json",
    ]
    start = time.perf_counter()
    linted = subprocess.run(peer, cwd=clone.root, capture_output=True).stdout
    theirs, ours = time.perf_counter() - start, []
    print(f"ctxlint read {len(json.loads(linted)['files'])} files. {len(sources)} are followed.")
    for _ in range(_COLD_ROUNDS):
        shutil.rmtree(clone.root / ".camayoc" / INDEXES)
        start = time.perf_counter()
        clone.run("check", "--all")
        ours.append(time.perf_counter() - start)
    yield faster("check --all, cold, against ctxlint", 5, statistics.median(ours), theirs)


def _ctxlint(folder: Path) -> Path:
    if named := os.environ.get("CAMAYOC_CTXLINT"):
        return Path(named).absolute()
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, PEER], check=True)
    return folder / "node_modules/.bin/ctxlint"


def checking(clone: Clone, rounds: int) -> Iterator[Result]:
    """Every check has a pattern of its own, and reads the files that are changed."""
    adrs = [row["source"] for row in json.loads(clone.run("decisions", "--json")) if row["origin"] == "adr"]
    check = "[[check]]\ndecision = {}\npaths = ['*.py']\nforbid = '^\\s*(from|import) banned{}\\b'\n"
    checks = (check.format(json.dumps(adrs[n % len(adrs)]), n) for n in range(_CHECKS))
    (clone.root / ".camayoc/checks.toml").write_text("\n".join(checks))
    clone.git("add", ".camayoc")
    author = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com")
    # Not `git commit`, which would run the repository's hooks, and fails in a clone without its large files.
    tree = clone.git("write-tree", "--missing-ok").strip()
    clone.git(
        "update-ref", "HEAD", clone.git(*author, "commit-tree", tree, "-p", "HEAD", "-m", "Checks").strip()
    )
    files = [clone.root / name for name in clone.git("ls-files", "*/*.py").splitlines()]
    files = [file for file in files if file.is_file()]
    files = files[:: len(files) // _CHANGED][:_CHANGED]
    edited = sorted(files, key=lambda file: file.stat().st_size)[_CHANGED // 2]

    def edit(session: object, line: str = "import os") -> bytes:
        given = {"file_path": str(edited), "content": f"{edited.read_text()}\n{line}\n"}
        return clone.run(
            "hook", "edit", given=json.dumps({"session_id": session, "tool_input": given}).encode()
        )

    assert b'"deny"' in edit("one", f"import banned{_CHECKS - 1}")
    assert b'"deny"' not in edit("one")
    for file in files:
        file.write_text(f"{file.read_text()}\nimport sys\n")
    assert json.loads(clone.run("check", "--no-related", "--json"))["checks"] == _CHECKS
    sides = {
        "hook edit, with 50 checks": (1.0, repeat(partial(edit, "one"))),
        "hook edit, a conversation's first of that file": (1.0, (partial(edit, n) for n in count(1))),
        "check --no-related, of ten files": (2.5, clone.each("check", "--no-related")),
    }
    return clone.against_typer(sides, rounds)


PARTS = {part.__name__: part for part in (reading, switching, scanning, checking)}


def main(source: str | None, rounds: int, without: list[str]) -> int:
    if not source:
        print("Skipped: name a repository, or set CAMAYOC_REPOSITORY.")
        return 0
    with scratch() as folder:
        clone = Clone(source, folder)
        results = [each for name in PARTS if name not in without for each in PARTS[name](clone, rounds)]
        if "dropped" not in without:
            second = folder / "history" / Path(source).resolve().name
            results += dropped.measure(source, second, clone.programs, _COLD_ROUNDS)[1]
        return report(results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", nargs="?", default=os.environ.get("CAMAYOC_REPOSITORY"))
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--without", nargs="+", default=[], choices=[*PARTS, "dropped"])
    arguments = parser.parse_args()
    sys.exit(main(arguments.repository, arguments.rounds, arguments.without))
