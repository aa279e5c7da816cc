"""Whether the broken references that are found are the ones that were labelled stale.

    python benchmarks/references.py [--labels FILE] [--errors] CHECKOUT...

Each checkout is a folder named OWNER+NAME, at the commit that drift/repos.json gives. Nothing in it is run.
A finding outside the labelled pool counts as wrong, unless `--labels` has a row for it in the pool's form.
Recall is of the pool alone. It exits 1 if a target is missed.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from outside import outside_data

from camayoc._formats.adr.folder import read_folder
from camayoc._knowledge.references.finding import Document, find_broken
from camayoc._store.checkout.overlay import Cache

TARGETS = {"all": (0.80, 0.65), "instructions": (0.90, 0.70)}
RETIRED = ("superseded", "deprecated", "rejected")


def in_force(root: Path, files: list[str]) -> list[Document]:
    adrs = [
        file
        for file in files
        if not any(word in file.lower() for word in ("agents.", "claude.", "instructions"))
    ]
    folders = {(root / file).parent for file in adrs}
    retired = {adr.path for folder in folders for adr in read_folder(folder).adrs if adr.status in RETIRED}
    return [Document(file, file in adrs) for file in files if root / file not in retired]


def is_about(row: dict, finding: dict) -> bool:
    ours, theirs = (f"/{each['reference'].removeprefix('./').strip('/')}" for each in (finding, row))
    is_same = ours.endswith(theirs) or theirs.endswith(ours) or ours.split()[1:] == theirs.split()[-1:]
    return row["file"] == finding["source"] and is_same and bool({*row["lines"]} & {*finding["lines"]})


def score(
    findings: list[dict], pool: list[dict], labels: list[dict], adrs: set[str], errors: bool
) -> Counter:
    counts = Counter()
    for finding in findings:
        rows = [row for row in pool + labels if is_about(row, finding)]
        is_right = any(row["label"] == "stale" for row in rows)
        for group in ["all"] + ["instructions"] * (finding["source"] not in adrs):
            counts.update(
                {(group, "flagged"): 1, (group, "right"): is_right, (group, "unlabelled"): not rows}
            )
        if errors and not is_right:
            print(
                "  wrong" if rows else "  unlabelled",
                finding["source"],
                finding["line"],
                finding["reference"],
            )
    for row in (row for row in pool if row["label"] == "stale"):
        is_found = any(is_about(row, finding) for finding in findings)
        for group in {"all", row["source"]}:
            counts.update({(group, "stale"): 1, (group, "found"): is_found})
        if errors and not is_found:
            print("  missed", row["file"], row["line"], row["reference"])
    return counts


def report(counts: Counter) -> bool:
    met = True
    for group, (precision, recall) in TARGETS.items():
        right, flagged, found, stale, unlabelled = (
            counts[group, name] for name in ("right", "flagged", "found", "stale", "unlabelled")
        )
        print(
            f"{group}: precision {right}/{flagged} = {right / max(flagged, 1):.2f} "
            f"({unlabelled} unlabelled), recall {found}/{stale} = {found / max(stale, 1):.2f}"
        )
        met &= right >= precision * flagged and found >= recall * stale
    return met


def rows_of(file: Path | None, repository: str) -> list[dict]:
    rows = map(json.loads, file.read_text().splitlines() if file else ())
    return [row for row in rows if row["repo"] == repository]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--labels", type=Path)
    parser.add_argument("--errors", action="store_true")
    asked = parser.parse_args()
    if not (data := outside_data("drift")):
        sys.exit("Set CAMAYOC_DATA to the folder that holds drift/.")
    files = {each["repo"]: each["docs"] for each in json.loads((data / "repos.json").read_text())}
    counts = Counter()
    for root in (each.resolve() for each in asked.checkouts):
        repository, seconds = root.name.replace("+", "/"), []
        documents = in_force(root, files[repository])
        with tempfile.TemporaryDirectory() as scratch:
            for _ in ("cold", "warm"):
                start = time.perf_counter()
                scan = find_broken(root, documents, Cache(Path(scratch)))
                seconds.append(time.perf_counter() - start)
        print(f"{repository}: {len(scan.broken)} found, {seconds[0]:.1f} s cold, {seconds[1]:.1f} s warm")
        pool, labels = (rows_of(file, repository) for file in (data / "references.jsonl", asked.labels))
        counts += score(scan.broken, pool, labels, {d.source for d in documents if d.is_adr}, asked.errors)
    return 0 if report(counts) else 1


if __name__ == "__main__":
    sys.exit(main())
