"""How often `dropped` is right about labelled removals, and how quick it is, cold and warm.

    python benchmarks/dropped.py [--rows FILE] [--rounds N] REPOSITORY...

Repositories may be bare, and nothing in them is run. A row is a line of JSON with `repo` (OWNER/NAME, whose
name must be in the repository's path), `name`, `commit`, `replaced_by` and `label` (removed or present).
It exits 1 if a target is missed.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from functools import partial
from itertools import repeat
from pathlib import Path

from harness import at_most, medians, report, scratch
from startup import install

from camayoc._formats.manifests import is_manifest

FOUND, FALSE, REPLACED = 38 / 40, 1 / 44, 8 / 13


def score(rows, found):
    counts, by_name = Counter(), {each["name"]: each for each in found if each["kind"] == "dependency"}
    for row in rows:
        given = by_name.get(row["name"], {})
        counts[row["label"]] += 1
        if row["label"] == "present":
            counts["false"] += bool(given)
            continue
        counts["found"] += given.get("commit") == row["commit"]
        counts["labelled"] += bool(row["replaced_by"])
        if given.get("replaced_by"):
            counts["right" if given["replaced_by"] == row["replaced_by"] else "wrong"] += 1
    return counts


def measure(source, clone, programs, rounds):
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}

    def run(*command, check=True):
        return subprocess.run(command, cwd=clone, env=env, capture_output=True, check=check).stdout

    def cold():
        while True:
            shutil.rmtree(clone / ".camayoc")
            run(programs / "camayoc", "init")
            yield ours

    subprocess.run(["git", "clone", "--quiet", "--shared", "--no-checkout", source, clone], check=True)
    run(programs / "camayoc", "init")
    paths = os.fsdecode(run("git", "log", "--no-renames", "--name-only", "--format=", "-z")).split("\0")
    names = {f":(glob)**/{Path(path).name}" for path in set(paths) if is_manifest(path)}
    ours = partial(run, programs / "camayoc", "dropped", "--json")
    log = partial(run, "git", "log", "-p", "--", *sorted(names), check=False)
    typer = partial(run, programs / "python", "-c", "import typer")
    first = medians(cold(), repeat(log), rounds=rounds)
    later = medians(repeat(ours), repeat(typer), rounds=5 * rounds)
    results = [
        at_most(f"dropped in {clone.name}, cold, against git log -p", 3, *first),
        at_most(f"dropped in {clone.name}, warm", 1.5, *later),
    ]
    return json.loads(ours()), results


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--rows", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options, counts, results = parser.parse_args(), Counter(), []
    rows = [*map(json.loads, options.rows.read_text(encoding="utf-8").splitlines())] if options.rows else []
    with scratch() as folder:
        programs = install(folder)
        for number, source in enumerate(path.resolve() for path in options.repositories):
            own = [row for row in rows if row["repo"].partition("/")[2] in str(source)]
            clone = folder / str(number) / (own[0]["repo"] if own else source.name)
            found, timed = measure(source, clone, programs, options.rounds)
            counts.update(score(own, found))
            results += timed
    print(
        f"Found {counts['found']} of {counts['removed']} removals at their commit, and reported "
        f"{counts['false']} of {counts['present']} that are present. Gave {counts['right']} of "
        f"{counts['labelled']} replacements, and {counts['wrong']} that the labels do not have."
    )
    is_right = (
        counts["found"] >= FOUND * counts["removed"]
        and counts["false"] <= FALSE * counts["present"]
        and counts["right"] >= REPLACED * counts["labelled"]
    )
    return report(results) or int(not is_right)


if __name__ == "__main__":
    sys.exit(main())
