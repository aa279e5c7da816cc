"""That the first 50 decisions, and the first 50 to review, cost much the same at 100,000 records as at 1,000.

    python benchmarks/listing.py

Each store is read once before it is timed, which builds its index. It exits 1 if a target is missed.
"""

import sys
from functools import partial
from itertools import repeat

from harness import at_most, kept, medians, report

CALLS = {
    "decisions --limit 50": lambda memory: memory.decisions.list(limit=50),
    "The page's first 50 decisions": lambda memory: memory.decisions._browse(limit=50),
    "review --limit 50": lambda memory: memory.review(limit=50),
}


def results():
    with kept(100_000) as large, kept(1_000) as small:
        for name, call in CALLS.items():
            sides = (repeat(partial(call, memory)) for memory in (large, small))
            times = medians(*sides, rounds=30)
            yield at_most(f"{name}, at 100,000 records against 1,000", 1.5, *times)


if __name__ == "__main__":
    sys.exit(report(results()))
