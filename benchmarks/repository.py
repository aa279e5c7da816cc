"""Whole commands in a real repository, on a wheel that is installed with its bytecode.

    python benchmarks/repository.py [REPOSITORY]

REPOSITORY, or else CAMAYOC_REPOSITORY, is a local git repository with at least 2,500 files, 2,000 commits
and 50 ADRs, such as a clone of IBM/mcp-context-forge. It is copied, and none of its code is run.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from itertools import repeat
from pathlib import Path

from harness import Calls, Result, at_most, medians, report, scratch
from startup import install

_BEHIND = 50
"""How many commits back the other branch is."""


class Clone:
    def __init__(self, source: str, folder: Path) -> None:
        self.root, self._programs = folder / "project", install(folder)
        self._env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        shutil.copytree(source, self.root, symlinks=True)
        self.run("bootstrap")

    def run(self, *words: str, program: str = "camayoc", given: bytes = b"{}") -> bytes:
        command = [self._programs / program, *words]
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


def main(source: str | None, rounds: int) -> int:
    if not source:
        print("Skipped: name a repository, or set CAMAYOC_REPOSITORY.")
        return 0
    with scratch() as folder:
        clone = Clone(source, folder)
        return report([result for part in (reading, switching) for result in part(clone, rounds)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", nargs="?", default=os.environ.get("CAMAYOC_REPOSITORY"))
    parser.add_argument("--rounds", type=int, default=20)
    arguments = parser.parse_args()
    sys.exit(main(arguments.repository, arguments.rounds))
