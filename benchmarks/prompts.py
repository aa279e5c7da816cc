"""When `hook prompt` speaks, how much it says, and how fast.

    python benchmarks/prompts.py [DATA]             On real ADRs with model-labelled proposals, as for
                                                    retrieval.py, and on model-written chatter
    python benchmarks/prompts.py --speed            Only how fast, on the last of those folders of ADRs
    python benchmarks/prompts.py --commits FOLDER   On the commit subjects of a repository with a store

It exits 1 if the target for speed is missed.
"""

import json
import os
import re
import statistics
import subprocess
import sys
from collections import Counter, defaultdict
from functools import partial
from itertools import count, repeat
from pathlib import Path

from harness import at_most, medians, report, scratch
from outside import outside_data
from settled import BARE

from camayoc import Memory
from camayoc._agents.context import Context
from camayoc._agents.workplace import Workplace
from camayoc._store.search.model import find_model

CHATTER = (Path(__file__).parents[1] / "tests" / "agents" / "chatter.txt").read_text().splitlines()
LOG = "".join(f"12:00:{n % 60:02} worker-{n} took {n * 7} ms for request {n * 31}\n" for n in range(500))
TUNED_ON = ("govuk-aws", "madr")
COMMITS = 300
CONVENTION = re.compile(r"^\s*\w+(?:\([^)]*\))?!?: |\s*\(#\d+\)")


def notice(context: Context, prompt: str) -> str:
    """As at the start of a conversation."""
    return ["", *context.for_prompt(prompt)][-1]


def prompts_of(rows):
    yield from (("chatter", prompt, []) for prompt in CHATTER)
    for row in rows:
        kind = "decided" if row["expect"] else "novel"
        yield kind, row["proposal"], row["expect"]
        yield f"{kind}, after a pasted log", f"Look:\n{LOG}{row['proposal']}", row["expect"]


def on_adrs(data: Path, folder: Path, only_speed: bool):
    rows = [json.loads(line) for line in (data / "proposals.jsonl").read_text(encoding="utf-8").splitlines()]
    counts, lengths = defaultdict(Counter), []
    corpora = sorted({row["corpus"] for row in rows})
    for corpus in corpora[-1:] if only_speed else corpora:
        with Memory.init(folder / corpus) as memory:
            memory.decisions.import_adr(data / corpus)
            memory.embed()
        context = Context(Workplace(str(memory.path)), "benchmark")
        own = [row for row in rows if row["corpus"] == corpus]
        for kind, prompt, right in () if only_speed else prompts_of(own):
            text = notice(context, prompt)
            lengths += [len(text)] * bool(text and "log" not in kind)
            outcome = "right" if any(name in text for name in right) else "other" if text else "silent"
            for part in ("all", "tuned on" if corpus in TUNED_ON else "held out"):
                counts[part, kind][outcome] += 1
    for (part, kind), n in sorted(counts.items()):
        print(f"{part}, {kind}: {n['right']} right, {n['other']} only others, {n['silent']} silent")
    if lengths:
        print(f"The median notice has {statistics.median(lengths):.0f} characters.")
    proposals = (row["proposal"] for row in own)
    return speed(memory, next(proposal for proposal in proposals if notice(context, proposal)))


def speed(memory: Memory, prompt: str):
    # Both sides run from bytecode, as an installed package does.
    compiled = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(memory.path.parent / "bytecode")}
    run = partial(subprocess.run, check=True, capture_output=True, env=os.environ | compiled)
    hook = [sys.executable, "-m", "camayoc", "hook", "prompt", "--store", memory.path]
    events = (json.dumps({"session_id": f"s{n}", "prompt": prompt}).encode() for n in count())
    # A hook exits 0 even when it fails, and failing is quick.
    assert any(b"may apply" in run(hook, input=next(events)).stdout for _ in range(3))
    ours = (partial(run, hook, input=event) for event in events)
    bare = repeat(partial(run, [sys.executable, "-c", BARE, *find_model(download=True), prompt]))
    return at_most("hook prompt, against the model alone", 1.3, *medians(ours, bare, rounds=15))


def on_commits(repository: Path) -> None:
    """It prints each notice, for a reader to judge. Nobody types a prefix such as `fix(ui):`, so it goes."""
    os.chdir(repository)
    log = ["git", "log", "--no-merges", "--format=%s", f"-{COMMITS}"]
    lines = subprocess.check_output(log, text=True).splitlines()
    subjects = [*dict.fromkeys(CONVENTION.sub("", line) for line in lines)]
    with Memory() as memory:
        memory.embed()
        memory._warm()
    context = Context(Workplace(), "benchmark")
    spoken = [(subject, text) for subject in subjects if (text := notice(context, subject))]
    for subject, text in spoken:
        print(f"{subject}\n{text}\n")
    median = statistics.median([len(text) for _, text in spoken] or [0])
    print(f"It spoke on {len(spoken)} of {len(subjects)}. The median notice has {median:.0f} characters.")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--commits"]:
        sys.exit(on_commits(Path(sys.argv[2])))
    only_speed = sys.argv[1:] == ["--speed"]
    if not (named := Path(sys.argv[1]) if sys.argv[1:] and not only_speed else outside_data("adr")):
        sys.exit("Name the folder of ADRs, or set CAMAYOC_DATA.")
    with scratch() as stores:
        sys.exit(report([on_adrs(named, stores, only_speed)]))
