"""How fast `settled` answers by meaning at 10,000 decisions, against the model alone.

    python benchmarks/settled.py

It exits 1 if a target is missed.
"""

import os
import subprocess
import sys
import time
from functools import partial
from itertools import cycle, repeat

from harness import at_most, decision, decision_turtle, filled, medians, report, scratch
from routine import routine, routine_turtle

from camayoc._store.search.embedding import require_embedder
from camayoc._store.search.model import find_model

SIZE = 10_000
BARE = """
import sys, numpy, onnxruntime, tokenizers
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = options.inter_op_num_threads = 1
session = onnxruntime.InferenceSession(sys.argv[1], options, ["CPUExecutionProvider"])
ids = numpy.array([tokenizers.Tokenizer.from_file(sys.argv[2]).compile().encode(sys.argv[3]).ids])
session.run(None, {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0})
"""


def warm(memory, label, proposals):
    embedder = require_embedder()
    ours = (partial(memory.decisions.settled, proposal, method="hybrid") for proposal in cycle(proposals))
    alone = (partial(embedder.embed, [proposal]) for proposal in cycle(proposals))
    return at_most(f"Warm settled, {label}, against embedding", 5, *medians(ours, alone, rounds=20, turn=5))


def cold(memory, label, proposal):
    ours = ["-m", "camayoc", "settled", proposal, "--method", "hybrid", "--store", memory.path]
    bare = ["-c", BARE, *find_model(download=True), proposal]
    # Both sides run from bytecode, as an installed package does.
    compiled = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(memory.path.parent / "bytecode")}
    run = partial(subprocess.run, check=True, capture_output=True, env=os.environ | compiled)
    sides = (repeat(partial(run, [sys.executable, *arguments])) for arguments in (ours, bare))
    return at_most(f"Cold settled, {label}, against a bare process", 1.5, *medians(*sides, rounds=15))


def results(folder):
    """In the second store every decision is made of the same 26 words, the worst case for the word index."""
    stores = {
        "one sentence": (routine_turtle, [routine(SIZE + number) for number in range(120)]),
        "26 words": (decision_turtle, [decision(SIZE + number)["choice"] for number in range(120)]),
    }
    for label, (turtle, proposals) in stores.items():
        with filled(folder / label, SIZE, turtle) as memory:
            start = time.perf_counter()
            memory.embed()
            seconds = time.perf_counter() - start
            size = sum(file.stat().st_size for file in (folder / label).rglob("search.*"))
            print(f"Indexing {SIZE:,} decisions ({label}) took {seconds:.0f} s and {size / 1e6:.0f} MB.")
            yield warm(memory, label, proposals)
            yield cold(memory, label, proposals[0])


if __name__ == "__main__":
    with scratch() as folder:
        sys.exit(report(results(folder)))
