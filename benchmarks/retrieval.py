"""How well `settled` finds the earlier decision, on real ADRs with model-labelled proposals.

    python benchmarks/retrieval.py [DATA]     DATA holds proposals.jsonl and a folder for each corpus
    python benchmarks/retrieval.py --speed    a warm answer at 10,000 decisions, against 100

It exits 1 if the lexical baseline is missed.
"""

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from camayoc import Memory

BASELINE = {1: 0.73, 3: 0.84}
DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "adr"


def ask_all(data, scratch):
    """Each labelled proposal with its answer, and the files that are right once supersession is followed."""
    rows = [json.loads(line) for line in (data / "proposals.jsonl").read_text(encoding="utf-8").splitlines()]
    for corpus in sorted({row["corpus"] for row in rows}):
        with Memory.init(scratch / corpus) as memory:
            memory.decisions.import_adr(data / corpus)
            decisions = memory.decisions.list(all=True)
            files = {decision["iri"]: Path(decision["source"]).name for decision in decisions}
            successors = {files[d["iri"]]: files[d["superseded_by"]] for d in decisions if d["superseded_by"]}
            for row in rows:
                if row["corpus"] == corpus:
                    answer = memory.decisions.settled(row["proposal"], method="lexical")
                    found = [files[match["iri"]] for match in answer["matches"]]
                    in_force = [last(name, successors) for name in row["expect"]]
                    yield {**row, "answer": answer, "found": found, "in_force": in_force}


def last(name, successors):
    for _ in successors:
        name = successors.get(name, name)
    return name


def hits(rows, right, top):
    return sum(not set(row[right]).isdisjoint(row["found"][:top]) for row in rows)


def top_score(row):
    return max((match["score"] for match in row["answer"]["matches"]), default=0)


def quality(data, scratch):
    rows = list(ask_all(data, scratch))
    decided, novel = [row for row in rows if row["expect"]], [row for row in rows if not row["expect"]]
    met = True
    for label, right in (("as labelled", "expect"), ("in force only", "in_force")):
        for top, target in BASELINE.items():
            count = hits(decided, right, top)
            met &= count / len(decided) >= target
            print(
                f"top-{top}, {label}: {count / len(decided):.2f} ({count}/{len(decided)}; baseline {target})"
            )
    for corpus in sorted({row["corpus"] for row in rows}):
        own = [row for row in decided if row["corpus"] == corpus]
        print(f"  {corpus}: top-1 {hits(own, 'expect', 1)}, top-3 {hits(own, 'expect', 3)}, of {len(own)}")
    pairs = [(top_score(one), top_score(other)) for one in decided for other in novel]
    print(f"AUROC, decided against novel: {statistics.mean((a > b) + (a == b) / 2 for a, b in pairs):.2f}")
    verdicts = Counter((row["answer"]["verdict"], bool(row["expect"])) for row in rows)
    for verdict in ("settled", "related", "nothing_found"):
        print(f"{verdict}: {verdicts[verdict, True]} decided, {verdicts[verdict, False]} novel")
    return met


def speed(scratch):
    """Invented decisions of 40 words, from 20,000 words with Zipf's frequencies less the 50 commonest."""
    chance = random.Random(1)
    vocabulary = [f"w{rank}" for rank in range(50, 20_050)]
    pool = chance.choices(vocabulary, [1 / rank for rank in range(50, 20_050)], k=500_000)
    proposals = [" ".join(chance.sample(pool, 10)) for _ in range(200)]
    medians = []
    for size in (100, 10_000):
        turtle = "".join(
            f'<urn:example:d{n}> a cam:Decision ; cam:chose "{" ".join(chance.sample(pool, 40))}" ;'
            ' cam:provenance "declared" ; cam:declaredBy "benchmark" .\n'
            for n in range(size)
        )
        with Memory.init(scratch / str(size)) as memory:
            memory.write(turtle)
            first, *warm = (timed(memory.decisions.settled, proposal) for proposal in proposals)
        medians.append(statistics.median(warm))
        print(f"{size:,} decisions: building the index {first:.2f} s, then {medians[-1] * 1000:.1f} ms each")
    print(f"10,000 against 100: {medians[1] / medians[0]:.1f}x")


def timed(call, argument):
    start = time.perf_counter()
    call(argument)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, default=DATA)
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CAMAYOC_KEY_FILE"] = str(Path(scratch, "key"))
        if arguments.speed:
            return speed(Path(scratch))
        if not (arguments.data / "proposals.jsonl").exists():
            parser.error(f"{arguments.data} has no proposals.jsonl. Name the folder that has.")
        return 0 if quality(arguments.data, Path(scratch)) else 1


if __name__ == "__main__":
    sys.exit(main())
