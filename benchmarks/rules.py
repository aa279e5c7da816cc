"""How well `settled` finds the rule that a proposal follows or breaks, in real instruction files.

    CAMAYOC_DATA=FOLDER python benchmarks/rules.py

The proposals are model-labelled. It exits 1 if a target is missed.
"""

import json
import re
import statistics
import sys
from itertools import takewhile

from extraction import holds
from harness import scratch
from outside import outside_data
from retrieval import Outcome, bands, figures
from rich.console import Console
from rich.table import Table

from camayoc import Memory

TUNED_ON, HELD_OUT = ("dd-trace-rb", "powershell"), ("dlt", "sentry-java")
LEAST_TOP_3, MOST_FOR_OTHER_PATHS = 0.78, 0.1

_MARKER = re.compile(r"^\s*(?:[-*+]|\d+[.)]) ")
_NEW_BLOCK = re.compile(r"\s*(?:$|[-*+] |\d+[.)] |#+ |\||```|<!--)")


def check_out(stored, project):
    """Give the files their real names, and list them."""
    for file in sorted(stored.rglob("*.txt")):
        name = re.sub(r"(^|/)dot-(?=[^/]*/)", r"\1.", file.relative_to(stored).as_posix())
        copy = project / name.removesuffix(".txt")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.read_bytes())
        yield copy


def is_right(match, row, project):
    """Whether a match is the labelled rule, at any of the places that state it."""
    for place in (row, *row.get("also", ())):
        if match["source"] == place["file"]:
            lines = (project / place["file"]).read_text(encoding="utf-8").split("\n")
            rest = takewhile(lambda line: not _NEW_BLOCK.match(line), lines[place["line"] :])
            if holds(match["chose"], " ".join([_MARKER.sub("", lines[place["line"] - 1]), *rest]).strip()):
                return True
    return False


def measure(stored, project, rows):
    """The method, row and outcome of each question to one repository."""
    files = list(check_out(stored, project))
    with Memory.init(project / ".camayoc") as memory:
        memory.decisions.import_rules(*files)
        for method in ("lexical", "hybrid"):
            for row in rows:
                paths = [project / row["path"]] if row["path"] else []
                answer = memory.decisions.settled(row["proposal"], method=method, path=paths)
                matches = answer["matches"]
                ranks = (rank for rank, match in enumerate(matches, 1) if is_right(match, row, project))
                rank = None if row["label"] == "new" else next(ranks, float("inf"))
                score = max((match["score"] for match in matches), default=0)
                yield method, row, Outcome(rank, score, answer["verdict"])


def main():
    data = outside_data("rules")
    if not data:
        print("Skipped: CAMAYOC_DATA names no folder that holds rules/.")
        return 0
    rows = [*map(json.loads, (data / "proposals.jsonl").read_text(encoding="utf-8").splitlines())]
    measured = []
    with scratch() as folder:
        for repo in (*TUNED_ON, *HELD_OUT):
            own = [row for row in rows if row["repo"] == repo]
            measured += measure(data / repo / "files", folder.resolve() / repo, own)
    columns = ("repositories", "method", "top-1", "top-3", "AUROC", "for other paths", "ruled", "new")
    table = Table(*columns, box=None, caption="ruled and new: settled / related / nothing_found")
    is_met = True
    for name, repos in {"tuned on": TUNED_ON, "held out": HELD_OUT, "all": TUNED_ON + HELD_OUT}.items():
        for method in ("lexical", "hybrid"):
            own = [(row["label"], got) for by, row, got in measured if by == method and row["repo"] in repos]
            outcomes = [got for label, got in own if label != "out_of_scope"]
            elsewhere = statistics.fmean(got.rank <= 3 for label, got in own if label == "out_of_scope")
            found = figures(outcomes)
            shown = (f"{figure:.2f}" for figure in (*found.values(), elsewhere))
            table.add_row(name, method, *shown, bands(outcomes, True), bands(outcomes, False))
            if method == "hybrid":
                is_met &= found["top-3"] >= LEAST_TOP_3 and elsewhere <= MOST_FOR_OTHER_PATHS
    Console(width=160, markup=False).print(table)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
