"""When `hook prompt` speaks: on real ADRs with model-labelled proposals, and on model-written chatter.

python benchmarks/prompts.py [DATA]     DATA is as for retrieval.py
"""

import json
import sys
from collections import Counter
from pathlib import Path

from harness import scratch
from outside import outside_data

from camayoc import Memory
from camayoc._agents.prompts import decisions_on, sentences

CHATTER = (Path(__file__).parents[1] / "tests" / "agents" / "chatter.txt").read_text().splitlines()
LOG = "".join(f"12:00:{n % 60:02} worker-{n} took {n * 7} ms for request {n * 31}\n" for n in range(500))


def shown(memory: Memory, prompt: str) -> set[str]:
    return {Path(match["source"] or "").name for match in decisions_on(memory, sentences(prompt))[:3]}


def main(data: Path) -> None:
    rows = [json.loads(line) for line in (data / "proposals.jsonl").read_text(encoding="utf-8").splitlines()]
    counts: dict[str, Counter[str]] = {}
    with scratch() as folder:
        for corpus in sorted({row["corpus"] for row in rows}):
            with Memory.init(folder / corpus) as memory:
                memory.decisions.import_adr(data / corpus)
                asked = [("chatter", prompt, []) for prompt in CHATTER]
                for row in (row for row in rows if row["corpus"] == corpus):
                    kind, proposal = "decided" if row["expect"] else "novel", row["proposal"]
                    asked.append((kind, proposal, row["expect"]))
                    asked.append((f"{kind}, after a pasted log", f"Look:\n{LOG}{proposal}", row["expect"]))
                for kind, prompt, right in asked:
                    found = shown(memory, prompt)
                    outcome = "right" if found & set(right) else "other" if found else "silent"
                    counts.setdefault(kind, Counter())[outcome] += 1
    for kind, count in sorted(counts.items()):
        print(f"{kind}: {count['right']} right, {count['other']} another decision, {count['silent']} silent")


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else outside_data("adr")
    main(folder or sys.exit("Name the folder of ADRs, or set CAMAYOC_DATA."))
