"""How well `settled` finds the earlier decision, beside three baselines. All labels are model-labelled.

    python benchmarks/retrieval.py [DATA]     DATA holds proposals.jsonl and a folder for each corpus

DATA is $CAMAYOC_DATA/adr by default. It exits 1 if a target is missed.
"""

import argparse
import json
import random
import shutil
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from harness import scratch
from outside import outside_data
from rich.console import Console
from rich.table import Table
from routine import routine_turtle

from camayoc import CamayocError, Memory
from camayoc._store.search import Document, Query, Ranking
from camayoc._store.search.embedding import require_embedder
from camayoc._store.search.words import keywords

SENTENCES = Path(__file__).parent / "data" / "sentences.json"
TARGETS = {"top-1": 0.85, "top-3": 0.95, "AUROC": 0.88}
MOST_NOVEL_SETTLED = 0.1


class Outcome(NamedTuple):
    """`rank` is the place of the first right decision: infinite if unlisted, `None` if there is none."""

    rank: float | None
    score: float
    verdict: str | None = None


def new_store(folder):
    return Memory.init(Path(tempfile.mkdtemp(dir=folder), "store"))


def in_fives(things):
    """Shuffled. The last five overlap those before, if they must."""
    things = random.Random(0).sample(list(things), len(things))
    return [things[min(start, len(things) - 5) :][:5] for start in range(0, len(things), 5)]


def of_files(folder, files, *, size=0):
    """A store of these ADRs, filled up to `size` with routine decisions, and the IRI of each file."""
    copies = Path(tempfile.mkdtemp(dir=folder))
    for file in files:
        (copies / file.parent.name).mkdir(exist_ok=True)
        shutil.copy(file, copies / file.parent.name)
    memory = new_store(folder)
    for corpus in sorted(copies.iterdir()):
        memory.decisions.import_adr(corpus)
    iris = {Path(d["source"]).parts[-2:]: d["iri"] for d in memory.decisions.list(all=True)}
    if size:
        memory.write("".join(map(routine_turtle, range(size - len(iris)))), format="turtle")
    return memory, iris


def of_sentences(folder, sentences):
    memory = new_store(folder)
    decide = memory.decisions.decide
    return memory, {
        name: decide(text, provenance="declared", by="a")["iri"] for name, text in sentences.items()
    }


def adrs(data, folder, rows):
    for corpus in sorted({row["corpus"] for row in rows}):
        own = [row for row in rows if row["corpus"] == corpus]
        yield *of_files(folder, sorted((data / corpus).glob("*.md"))), own


def five_adrs(data, folder, rows):
    for corpus in sorted({row["corpus"] for row in rows}):
        for files in in_fives(sorted((data / corpus).glob("*.md"))):
            yield *of_files(folder, files), [row for row in rows if row["corpus"] == corpus]


def titles(data, folder, rows):
    for memory, iris, own in adrs(data, folder, rows):
        with memory:
            said = {decision["iri"]: decision["title"] for decision in memory.decisions.list(all=True)}
        yield *of_sentences(folder, {name: said[iri] for name, iri in iris.items()}), own


def sentences(data, folder, rows, groups=lambda texts: [texts]):
    labels = json.loads(SENTENCES.read_text(encoding="utf-8"))
    own = [
        {"proposal": p, "right": [text]} for text, proposals in labels["decided"].items() for p in proposals
    ]
    own += [{"proposal": proposal, "right": []} for proposal in labels["novel"]]
    for texts in groups(labels["decided"]):
        yield *of_sentences(folder, {text: text for text in texts}), own


def five_sentences(data, folder, rows):
    return sentences(data, folder, rows, in_fives)


def mixed(data, folder, rows):
    files = sorted({file for row in rows for file in (data / row["corpus"]).glob("*.md")})
    yield *of_files(folder, files, size=10_000), rows


SETTINGS = {s.__name__: s for s in (adrs, sentences, titles, five_adrs, five_sentences, mixed)}


class Baselines:
    """The plain methods, over the same documents and chunks. None of them follows supersession."""

    def __init__(self, memory):
        memory.embed()
        self._index = memory._store.search
        self._decisions = self._index.read(self._load)

    def scores(self, proposal):
        query, (vector,) = Query(proposal), require_embedder().embed([proposal])
        corpus = self._index.read(lambda snapshot: snapshot.decisions(query, trusted=True))
        bm25 = {hit.key: hit.score for hit in Ranking(corpus).hits()}
        asked, scores = set(query.terms), defaultdict(dict)
        for key, iri, terms, chunks in self._decisions:
            scores["Jaccard"][iri] = len(asked & terms) / len(asked | terms)
            scores["BM25n"][iri] = bm25.get(key, 0)
            scores["cosine + BM25n"][iri] = float((chunks @ vector).max()) + bm25.get(key, 0)
        return scores

    @staticmethod
    def _load(snapshot):
        loaded = []
        for (key,) in snapshot.db.execute("SELECT key FROM decisions").fetchall():
            record = snapshot.record(key)
            document = Document.of_decision(record)
            terms = set(keywords(f"{document.title} {document.body}"))
            loaded.append((key, record.iri, terms, snapshot.meaning(key).chunks))
        return loaded


def measure(stores):
    """Each method's outcomes. A decided proposal is put only to a store that holds its decision."""
    outcomes = defaultdict(list)
    for memory, iris, rows in stores:
        with memory:
            baselines = Baselines(memory)
            for row in rows:
                right = {iris[name] for name in row["right"] if name in iris}
                if right or not row["right"]:
                    for method, outcome in ask(memory, baselines, row["proposal"], right):
                        outcomes[method].append(outcome)
    return outcomes


def ask(memory, baselines, proposal, right):
    for method, scores in baselines.scores(proposal).items():
        best = max((scores[iri] for iri in right), default=0)
        # A tie counts against the right answer.
        rank = 1 + sum(score >= best for iri, score in scores.items() if iri not in right)
        yield method, Outcome(rank if right else None, max(scores.values()))
    for method in ("lexical", "hybrid"):
        answer = memory.decisions.settled(proposal, method=method)
        matches = answer["matches"]
        rank = next((place for place, match in enumerate(matches, 1) if match["iri"] in right), float("inf"))
        score = max((match["score"] for match in matches), default=0)
        yield f"--method {method}", Outcome(rank if right else None, score, answer["verdict"])


def figures(outcomes):
    decided, novel = [o for o in outcomes if o.rank], [o for o in outcomes if not o.rank]
    pairs = ((one.score > other.score) + (one.score == other.score) / 2 for one in decided for other in novel)
    return {
        "top-1": statistics.fmean(outcome.rank <= 1 for outcome in decided),
        "top-3": statistics.fmean(outcome.rank <= 3 for outcome in decided),
        "AUROC": statistics.fmean(pairs),
    }


def bands(outcomes, decided):
    verdicts = Counter(outcome.verdict for outcome in outcomes if bool(outcome.rank) == decided)
    return (
        ""
        if None in verdicts
        else " / ".join(str(verdicts[v]) for v in ("settled", "related", "nothing_found"))
    )


def missed(setting, outcomes):
    if setting == "adrs":
        got = figures(outcomes)
        yield from (
            f"{name} is {got[name]:.3f}, under {low}" for name, low in TARGETS.items() if got[name] < low
        )
    share = statistics.fmean(outcome.verdict == "settled" for outcome in outcomes if not outcome.rank)
    if share > MOST_NOVEL_SETTLED:
        yield f"{share:.0%} of novel proposals are settled"


def read_rows(data):
    rows = map(json.loads, (data / "proposals.jsonl").read_text(encoding="utf-8").splitlines())
    return [{**row, "right": [(row["corpus"], name) for name in row["expect"]]} for row in rows]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, default=outside_data("adr"))
    parser.add_argument("--only", choices=SETTINGS, action="append", help="one setting; may be repeated")
    arguments = parser.parse_args()
    if not arguments.data:
        parser.error("Name the folder of ADRs, or set CAMAYOC_DATA.")
    if not (arguments.data / "proposals.jsonl").exists():
        parser.error(f"{arguments.data} has no proposals.jsonl. Name the folder that has.")
    try:
        require_embedder(retry=True)
    except CamayocError as error:
        parser.error(error.message)
    caption = "decided and novel: settled / related / nothing_found"
    table, misses = Table("setting", "method", *TARGETS, "decided", "novel", box=None, caption=caption), []
    with scratch() as folder:
        for setting in arguments.only or SETTINGS:
            measured = measure(SETTINGS[setting](arguments.data, folder, read_rows(arguments.data)))
            for method, outcomes in measured.items():
                shown = (f"{figure:.2f}" for figure in figures(outcomes).values())
                table.add_row(setting, method, *shown, bands(outcomes, True), bands(outcomes, False))
            misses += (
                f"MISSED in {setting}: {miss}" for miss in missed(setting, measured["--method hybrid"])
            )
    Console(width=160, markup=False).print(table, *misses, sep="\n")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
