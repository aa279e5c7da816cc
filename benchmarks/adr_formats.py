r"""How well decision records are read, in public repositories.

    python benchmarks/adr_formats.py [FOLDER] [--camayoc COMMAND] [--part tuned|held-out] [--misses]

FOLDER, or else CAMAYOC_ADR_CORPUS, holds the repositories of data/adr_repos.json. Without it the benchmark is
skipped. To gather them:

    jq -r '.[] | "\(.repository) \(.commit)"' benchmarks/data/adr_repos.json | while read -r name commit; do
        git clone --filter=blob:none --no-checkout "https://github.com/$name" "FOLDER/$name"
        git -C "FOLDER/$name" checkout --detach "$commit"
    done

That file lists the `records` taken from each, and the `others` beside them, such as templates and indexes.
Only those files are copied, and `camayoc import adr` is given their `folder`. A record in a log is named
FILE#REF. The reader was mended by the `tuned` part. The `held-out` part says how it does on records that
it has not met, but only until it is mended by that part too: docs/design/accuracy.md says whether it was.

data/adr_labels.jsonl is a random sample, spread evenly over the repositories. Records out of force are rare,
so eleven rejected, superseded or deprecated ones that it missed were added to each part. It is
model-labelled, from the sources (long ones in excerpts) and never from what the reader made of them. In a
label, a list holds the answers of which any one is right:

    title      the title, without a leading number or a boilerplate prefix
    status     a list, in which null means that the record gives none
    successor  a list of records; if it is empty, none may be named
    choice     a list of key words that the choice must hold; it is empty if the record states no choice
    loser      words of a losing option, which the choice may mention only after those key words; or null
    chosen     the chosen option's name, which no option passed over may hold; or null

Texts are compared word by word, whatever their case, punctuation and markup. A record is right if every
field is and no warning names its file. If one does, it is warned of, whether right or wrong. It is refused if
it was left out with a reason, and silently wrong if it was misread or left out and nothing was said. The
exit status is 1 if the held-out part misses a target. A crash of the command stops the run with an error.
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
from contextlib import suppress
from pathlib import Path, PurePosixPath

from harness import scratch
from rich.console import Console
from rich.table import Table

DATA = Path(__file__).parent / "data"
TUNED, HELD_OUT = "tuned", "held-out"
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


def answer(command, project):
    """The JSON that a command prints, even to refuse. A crash must not pass for a record left out."""
    done = subprocess.run([*command, "--json"], cwd=project, capture_output=True, encoding="utf-8")
    with suppress(json.JSONDecodeError):
        if done.returncode >= 0 and "Traceback (most recent call last)" not in done.stderr:
            return json.loads(done.stdout)
    sys.exit(
        f"`{' '.join(map(str, command))}` crashed in {project.parent.name}/{project.name}, "
        f"with status {done.returncode}:\n{done.stdout}{done.stderr}"
    )


class Import:
    """What the command made of one repository's records."""

    def __init__(self, command, repository, checkout, project):
        for name in {*map(file_of, repository["records"]), *repository["others"]}:
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(checkout / name, project / name)

        for start in (["git", "init", "--quiet"], [*command, "init"]):
            subprocess.run(start, cwd=project, stdout=subprocess.DEVNULL, check=True)
        said = answer([*command, "import", "adr", repository["folder"]], project)
        self.notes = [*said.get("skipped", []), *said.get("warnings", [])]
        if "error" in said:
            self.notes.append({"source": repository["folder"], "reason": said["message"]})
        self.decisions = answer([*command, "decisions", "--all"], project)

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


def main(corpus, command, parts, misses):
    if not corpus:
        print("Skipped: name the folder of repositories, or set CAMAYOC_ADR_CORPUS. See --help.")
        return 0
    repositories = json.loads((DATA / "adr_repos.json").read_bytes())
    repositories = [repository for repository in repositories if repository["part"] in parts]
    labels = [json.loads(line) for line in (DATA / "adr_labels.jsonl").read_bytes().splitlines()]
    names = [repository["repository"] for repository in repositories]
    if missing := [name for name in names if not (corpus / name).is_dir()]:
        return f"{corpus} lacks {', '.join(missing)}."

    tallies, listed, read = defaultdict(Counter), Counter(), Counter()
    with scratch() as folder:
        for name, repository in zip(names, repositories, strict=True):
            imported, part = Import(command, repository, corpus / name, folder / name), repository["part"]
            listed[part, "repositories"] += 1
            for kind in ("records", "others"):
                listed[part, kind] += len(repository[kind])
                read[part, kind] += sum(bool(imported.find(record)) for record in repository[kind])
            for label in (label for label in labels if label["repository"] == name):
                outcome = judge(label, imported)
                markup = MARKUPS[PurePosixPath(file_of(label["record"])).suffix]
                for row in (markup, "all"):
                    tallies[part, row][outcome] += 1
                if misses and outcome != RIGHT:
                    explain(label, imported, outcome)
    show(tallies)
    for part in parts:
        print(
            f"{part}: read {read[part, 'records']} of {listed[part, 'records']} records "
            f"in {listed[part, 'repositories']} repositories, and took {read[part, 'others']} "
            f"of {listed[part, 'others']} templates and indexes for records."
        )
    if HELD_OUT not in parts:
        return 0
    held_out = tallies[HELD_OUT, "all"]
    met = (
        held_out[RIGHT] >= LEAST_RIGHT * held_out.total()
        and held_out[SILENT] <= MOST_SILENT * held_out.total()
    )
    print(
        f"The held-out part's targets, {LEAST_RIGHT:.2f} right and {MOST_SILENT:.2f} silently wrong:",
        "met." if met else "missed.",
    )
    return 0 if met else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=os.environ.get("CAMAYOC_ADR_CORPUS") or None)
    parser.add_argument(
        "--camayoc", type=Path, help="the path of another build's command, to measure instead"
    )
    parser.add_argument("--part", choices=[TUNED, HELD_OUT], help="run this part only")
    parser.add_argument("--misses", action="store_true", help="list that part's records that were not right")
    options = parser.parse_args()
    if options.misses and not options.part:
        parser.error("--misses needs --part, so that no held-out miss is seen by accident")
    parts = [options.part] if options.part else [TUNED, HELD_OUT]
    build = [options.camayoc.absolute()] if options.camayoc else [sys.executable, "-m", "camayoc"]
    sys.exit(main(options.folder, build, parts, options.misses))
