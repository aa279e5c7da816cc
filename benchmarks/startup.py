"""Whole commands against `python -c "import typer"`, on a wheel that is installed with its bytecode."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from harness import Calls, at_most, filled, medians, report, scratch

from camayoc import Memory
from camayoc._base import limits

ROOT = Path(__file__).resolve().parents[1]
_DECLARED = ("--provenance", "declared")


def install(folder: Path) -> Path:
    uv, environment = (sys.executable, "-m", "uv", "--quiet"), folder / "environment"
    subprocess.run([*uv, "build", "--wheel", "--out-dir", folder, ROOT], check=True)
    subprocess.run([*uv, "venv", "--python", sys.executable, environment], check=True)
    wheel = next(folder.glob("*.whl"))
    subprocess.run([*uv, "pip", "install", "--compile-bytecode", "--python", environment, wheel], check=True)
    return environment / "bin"


def ground(memory: Memory, project: Path) -> None:
    """As many facts with a file each as `hook session-start` will read again, which is its worst case."""
    for number in range(limits.GROUNDS_REREAD):
        key, file = f"release{number}.owner", project / f"Release{number}.md"
        file.write_text("# Release\n\n## Owner\n\nryu\n")
        memory.facts.add(key, "ryu", provenance="declared")
        memory.facts.ground(key, source=f"{file}#owner", predicate="equals")


def main(records: int, rounds: int) -> int:
    with scratch() as folder:
        programs, project = install(folder), folder / "project"
        project.mkdir()
        with filled(project / ".camayoc", records) as memory:
            ground(memory, project)
        env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        env["CAMAYOC_MODEL"] = "none"

        def run(*words: str, program: str = "camayoc") -> bytes:
            command = [programs / program, *words]
            return subprocess.run(
                command, input=b"{}", stdout=subprocess.PIPE, env=env, cwd=project, check=True
            ).stdout

        def each(words: Callable[[int], tuple[str, ...]], program: str = "camayoc") -> Calls:
            return (partial(run, *words(number), program=program) for number in count())

        run("bootstrap")
        run("add", "api.port", "8080", *_DECLARED)
        # A hook exits 0 even when it fails, and failing is quick.
        assert b"ACTIVE" in run("hook", "session-start")

        sides = {
            "recall": (1.75, each(lambda _: ("recall", "api.port"))),
            "recall, with a file ground": (1.75, each(lambda _: ("recall", "release0.owner"))),
            "status": (1.75, each(lambda _: ("status",))),
            "hook session-start": (1.75, each(lambda _: ("hook", "session-start"))),
            "decide": (2.25, each(lambda n: ("decide", f"Choice {n}", *_DECLARED))),
            "add": (2.25, each(lambda n: ("add", f"service{n}.port", "80", *_DECLARED))),
        }
        typer = each(lambda _: ("-c", "import typer"), "python")
        baseline, *times = medians(typer, *(calls for _, calls in sides.values()), rounds=rounds)
    rows = zip(sides.items(), times, strict=True)
    return report(at_most(name, target, seconds, baseline) for (name, (target, _)), seconds in rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000)
    parser.add_argument("--rounds", type=int, default=20)
    sys.exit(main(**vars(parser.parse_args())))
