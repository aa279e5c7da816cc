"""Judging one changed item among 10,000, against the same among 100.

    python benchmarks/work.py [--items 10000]

Each item waits on the two before it. It exits 1 if a target is missed.
"""

import argparse
import json
import random
import sys
import time
from functools import partial

import harness

from camayoc import Memory

SMALL = 100
ROUNDS = 60
TARGET = 1.25


def issue(number, status="open", second=0):
    name = f"shop-{number}"
    earlier = [f"shop-{n}" for n in (number - 1, number - 2) if n >= 0]
    row = {"id": name, "title": f"Task {number}", "status": status, "labels": ["plan"]}
    updated = f"2026-03-02T{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}Z"
    links = [{"issue_id": name, "depends_on_id": target, "type": "blocks"} for target in earlier]
    return {**row, "created_at": "2026-03-01T00:00:00Z", "updated_at": updated, "dependencies": links}


def load(memory, rows):
    file = memory.path / "issues.jsonl"
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert not memory.work.import_tracker(file)["skipped"]


def follow(memory, reader, since):
    assert memory.work.changes(reader, {**memory.changes(since=since), "now": time.time()})["scope"]


def changed(memory, reader, size, status, second):
    """Each call follows a change to another item, from a run of 100, so that histories grow alike."""
    start = (size - SMALL) // 2
    for number in random.Random(0).sample(range(start + 2, start + SMALL - 2), SMALL - 4):
        since = f"tx:{memory.log(limit=1)[0]['tx']}"
        load(memory, [issue(number, status, second)])
        yield partial(follow, memory, reader, since)


def by_key(memory, size):
    for number in random.Random(0).sample(range(2, size), SMALL - 2):
        yield partial(memory.work.blocked_by, f"shop-{number}")


def measure(folder, items):
    stores = {size: Memory.init(folder / str(size)) for size in (items, SMALL)}
    for size, memory in stores.items():
        load(memory, map(issue, range(size)))
    sides = {
        "blocked-by --item": by_key,
        "log --changes, then blocked-by": lambda m, size: changed(m, "blocked-by", size, "closed", 1),
        "log --changes, then review-due": lambda m, size: changed(m, "review-due", size, "open", 2),
    }
    for name, side in sides.items():
        times = harness.medians(*(side(memory, size) for size, memory in stores.items()), rounds=ROUNDS)
        yield harness.at_most(f"{name}: {items:,} items, against {SMALL}", TARGET, *times)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--items", type=int, default=10_000)
    with harness.scratch() as folder:
        return harness.report(measure(folder, parser.parse_args().items))


if __name__ == "__main__":
    sys.exit(main())
