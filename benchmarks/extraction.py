"""How well rules are told from description in real instruction files.

    CAMAYOC_DATA=FOLDER python benchmarks/extraction.py

The lines are model-labelled, and the signs were tuned on them. It exits 1 if a target is missed.
"""

import json
import re
import sys
from difflib import SequenceMatcher
from functools import cache

from outside import outside_data

from camayoc._formats.rules import read_rule_file

PRECISION, RECALL = 0.85, 0.90


@cache
def rules_of(folder, repo, path):
    stored = re.sub(r"(^|/)\.(?=[^/]*/)", r"\1dot-", path) + ".txt"
    text = (folder / repo / "files" / stored).read_text(encoding="utf-8")
    return [rule.text for rule in read_rule_file(text, path).rules if rule.is_rule]


def holds(rule, item):
    """Whether most of an item's words are in a rule, or most of the rule's in the item."""
    wanted, found = (re.findall(r"\w+", text.lower()) for text in (item, rule))
    # The names of its columns come between a row's cells.
    run = 1 if item.startswith("|") else min(len(wanted), 4)
    blocks = SequenceMatcher(None, wanted, found, autojunk=False).get_matching_blocks()
    shared = sum(block.size for block in blocks if block.size >= run)
    return shared >= 0.8 * len(wanted) or shared >= max(5, 0.8 * len(found))


def is_kept(folder, row):
    return any(holds(rule, row["text"]) for rule in rules_of(folder, row["repo"], row["file"]))


def score(folder, label, rows):
    kept = [row["label"] for row in rows if is_kept(folder, row)]
    precision = kept.count("rule") / len(kept)
    recall = kept.count("rule") / sum(row["label"] == "rule" for row in rows)
    print(f"{label}: precision {precision:.2f}, recall {recall:.2f}, on {len(rows)} lines")
    return precision >= PRECISION and recall >= RECALL


def main():
    folder = outside_data("rules")
    if not folder:
        print("Skipped: CAMAYOC_DATA names no folder that holds rules/.")
        return 0
    rows = [json.loads(line) for line in (folder / "lines.jsonl").read_text(encoding="utf-8").splitlines()]
    for repo in sorted({row["repo"] for row in rows}):
        score(folder, repo, [row for row in rows if row["repo"] == repo])
    return 0 if score(folder, "All", rows) else 1


if __name__ == "__main__":
    sys.exit(main())
