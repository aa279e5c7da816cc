r"""How well decision records are read, in public repositories that the reader was not built on.

    python benchmarks/adr_formats.py [FOLDER] [--camayoc COMMAND] [--misses PART]

FOLDER, or else CAMAYOC_ADR_CORPUS, holds the repositories of data/adr_repos.json. Without it the benchmark is
skipped. To gather them:

    jq -r '.[] | "\(.repository) \(.commit)"' benchmarks/data/adr_repos.json | while read -r name commit; do
        git clone --filter=blob:none --no-checkout "https://github.com/$name" "FOLDER/$name"
        git -C "FOLDER/$name" checkout --detach "$commit"
    done

That file lists the `records` taken from each, and the `others` beside them, such as templates and indexes.
Only those files are copied, and `camayoc import adr` is given their `folder`. A record in a log is named
FILE#REF. Part A may be used to mend the reader. Part B is held out, so mend nothing by its misses.

data/adr_labels.jsonl is a random sample, spread evenly over the repositories, with four rejected records
added because they are rare. It is model-labelled, from the sources (long ones in excerpts) and never from
what the reader made of them. In a label, a list holds the answers of which any one is right:

    title      the title, without a leading number or a boilerplate prefix
    status     a list, in which null means that the record gives none
    successor  a list of records; if it is empty, none may be named
    choice     a list of key words that the choice must hold; it is empty if the record states no choice
    loser      words of a losing option, which the choice may mention only after those key words; or null
    chosen     the chosen option's name, which no option passed over may hold; or null

Texts are compared word by word, whatever their case, punctuation and markup. A record is right if every
field is and no warning names its file. If one does, it is warned of, whether right or wrong. It is refused if
it was left out with a reason, and silently wrong if it was misread or left out and nothing was said. The
exit status is 1 if part B misses a target.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import unicodedata
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path, PurePosixPath

from harness import scratch
from rich.console import Console
from rich.table import Table

DATA = Path(__file__).parent / "data"
LEAST_RIGHT, MOST_SILENT = 0.90, 0.02
RIGHT, RIGHT_WARNED, WRONG_WARNED = "right", "warned, right", "warned, wrong"
REFUSED, SILENT = "refused", "silently wrong"
OUTCOMES = (RIGHT, RIGHT_WARNED, WRONG_WARNED, REFUSED, SILENT)
MARKUPS = {".md": "Markdown", ".rst": "reStructuredText", ".adoc": "AsciiDoc"}


def words(text):
    """The words between spaces. Japanese and Chinese have none, so there each character is a word."""
    folded = unicodedata.normalize("NFKC", text or "").casefold()
    found = re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", folded)
    return f" {' '.join(found)} "


def file_of(record):
    return record.partition("#")[0]


class Import:
    """What the command made of one repository's records."""

    def __init__(self, command, repository, checkout, project):
        for name in {*map(file_of, repository["records"]), *repository["others"]}:
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(checkout / name, project / name)

        def run(*arguments, check=True):
            return subprocess.run(
                arguments, cwd=project, capture_output=True, encoding="utf-8", check=check
            ).stdout

        run("git", "init")
        run(*command, "init")
        # A crash prints no JSON, and so gives no reason.
        said = json.loads(run(*command, "import", "adr", repository["folder"], "--json", check=False) or "{}")
        self.notes = [*said.get("skipped", []), *said.get("warnings", [])]
        if "error" in said:
            self.notes.append({"source": repository["folder"], "reason": said["message"]})
        self.decisions = json.loads(run(*command, "decisions", "--all", "--json"))

    def read_from(self, file):
        return [decision for decision in self.decisions if file_of(decision["source"]) == file]

    def find(self, record, title=None):
        """The decision made of a record. In a log it is known by its number, else by its title."""
        file, _, ref = record.partition("#")
        found = self.read_from(file)
        if ref:
            numbered = [decision for decision in found if number(decision.get("ref")) == number(ref)]
            found = numbered or [
                decision for decision in found if title and words(title) in words(decision["title"])
            ]
        return found[0] if found else None

    def reasons(self, record):
        """What was said of its file or, if nothing was read from that, of a folder that holds it."""
        file = PurePosixPath(file_of(record))
        places = {file} if self.read_from(str(file)) else {file, *file.parents}
        return [note["reason"] for note in self.notes if PurePosixPath(file_of(note["source"])) in places]


def number(ref):
    return [int(digits) for digits in re.findall(r"\d+", ref or "")]


def faults(label, imported):
    """What was read in place of each field that is wrong."""
    decision = imported.find(label["record"], label["title"])
    if not decision:
        return {"record": None}
    choice, loser, chosen = words(decision["chose"]), label["loser"], label["chosen"]
    places = [at for key in label["choice"] if (at := choice.find(words(key))) >= 0]
    successors = [found["iri"] for record in label["successor"] if (found := imported.find(record))]
    wrong = {
        ("title", "title"): words(decision["title"]) != words(label["title"]),
        ("status", "status"): decision["status"] not in label["status"],
        ("successor", "superseded_by"): decision["superseded_by"]
        not in (successors if label["successor"] else [None]),
        ("choice", "chose"): label["choice"] and not places,
        ("loser", "chose"): loser and 0 <= choice.find(words(loser)) < min(places, default=len(choice)),
        ("chosen", "over"): chosen and any(words(chosen) in words(option) for option in decision["over"]),
    }
    return {field: decision[key] for (field, key), is_wrong in wrong.items() if is_wrong}


def judge(label, imported):
    wrong = faults(label, imported)
    if not imported.reasons(label["record"]):
        return SILENT if wrong else RIGHT
    if "record" in wrong:
        return REFUSED
    return WRONG_WARNED if wrong else RIGHT_WARNED


def explain(label, imported, outcome):
    print(f"{label['repository']} {label['record']}: {outcome}")
    for reason in imported.reasons(label["record"]):
        print(f"  said: {reason}")
    for field, read in faults(label, imported).items():
        print(f"  {field}: labelled {label[field]!r}, read {read!r:.300}")


def show(tallies):
    table = Table("part", "markup", "labelled", *OUTCOMES, box=None)
    for (part, markup), tally in sorted(tallies.items(), key=lambda row: str(row[0]).casefold()):
        cells = (f"{tally[outcome]} ({tally[outcome] / tally.total():.3f})" for outcome in OUTCOMES)
        table.add_row(part, markup, str(tally.total()), *cells)
    Console(width=160, markup=False).print(table)


def main(corpus, command, misses):
    if not corpus:
        print("Skipped: name the folder of repositories, or set CAMAYOC_ADR_CORPUS. See --help.")
        return 0
    repositories = json.loads((DATA / "adr_repos.json").read_bytes())
    labels = [json.loads(line) for line in (DATA / "adr_labels.jsonl").read_bytes().splitlines()]
    names = [repository["repository"] for repository in repositories]
    if missing := [name for name in names if not (corpus / name).is_dir()]:
        return f"{corpus} lacks {', '.join(missing)}."

    tallies, listed, read = defaultdict(Counter), Counter(), Counter()
    with scratch() as folder:
        for name, repository in zip(names, repositories, strict=True):
            imported, part = Import(command, repository, corpus / name, folder / name), repository["part"]
            for kind in ("records", "others"):
                listed[kind] += len(repository[kind])
                read[kind] += sum(bool(imported.find(record)) for record in repository[kind])
            for label in (label for label in labels if label["repository"] == name):
                outcome = judge(label, imported)
                markup = MARKUPS[PurePosixPath(file_of(label["record"])).suffix]
                for row in product((part, "both"), (markup, "all")):
                    tallies[row][outcome] += 1
                if part == misses and outcome != RIGHT:
                    explain(label, imported, outcome)
    show(tallies)
    held_out = tallies["B", "all"]
    met = (
        held_out[RIGHT] >= LEAST_RIGHT * held_out.total()
        and held_out[SILENT] <= MOST_SILENT * held_out.total()
    )
    print(f"Read {read['records']} of {listed['records']} records in {len(names)} repositories.")
    print(f"Took {read['others']} of {listed['others']} templates and indexes for records.")
    print(
        f"Part B's targets, {LEAST_RIGHT:.2f} right and {MOST_SILENT:.2f} silently wrong:",
        "met." if met else "missed.",
    )
    return 0 if met else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=os.environ.get("CAMAYOC_ADR_CORPUS") or None)
    parser.add_argument(
        "--camayoc", type=Path, help="the path of another build's command, to measure instead"
    )
    parser.add_argument("--misses", choices=["A", "B"], help="list this part's records that were not right")
    options = parser.parse_args()
    build = [options.camayoc.absolute()] if options.camayoc else [sys.executable, "-m", "camayoc"]
    sys.exit(main(options.folder, build, options.misses))
