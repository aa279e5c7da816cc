"""That a write, `recall` and `why` cost the same at a million records as at 100.

    python benchmarks/million.py [RECORDS]

The first run builds the large store, which takes minutes and 2 GB. It exits 1 if a target is missed.
"""

import random
import sys
import time
from functools import partial
from itertools import count

from harness import at_most, decision, filled, kept, medians, mixed_turtle, report, scratch

SMALL = 100


def writes(memory, _size):
    # Numbered by the clock, because the large store still holds the writes of earlier runs.
    return (partial(memory.decisions.decide, **decision(number)) for number in count(time.time_ns()))


def recalls(memory, size):
    return (partial(memory.facts.recall, f"s{random.randrange(0, size, 10)}.plan") for _ in count())


def whys(memory, size):
    subjects = (mixed_turtle(random.randrange(size)).split()[0] for _ in count())
    return (partial(memory.why, subject) for subject in subjects)


def results(folder, size):
    with kept(size) as large, filled(folder, SMALL, mixed_turtle) as small:
        for name, calls in {"`recall`": recalls, "`why`": whys, "A write": writes}.items():
            times = medians(calls(large, size), calls(small, SMALL), rounds=300)
            yield at_most(f"{name} at {size:,} records, against {SMALL}", 1.25, *times)


if __name__ == "__main__":
    with scratch() as scratch_folder:
        sys.exit(report(results(scratch_folder, int(sys.argv[1]) if sys.argv[1:] else 1_000_000)))
