"""Whether `related` names the ADR that a change touches, and keeps quiet about other changes.

    python benchmarks/touched.py [--sample N] [--rows FILE] REPOSITORY...

A row is a commit that adds one ADR together with code. The ADR is taken to be there already, and the rest of
the diff is asked about, without its message. `--rows` takes the commits from a file of JSON lines instead.
Repositories may be bare, and nothing in them is run. It exits 1 if the target is missed.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

from camayoc._formats.diffs import FileChange
from camayoc._knowledge.checks.related import related
from camayoc._store.checkout.documents import Reader
from camayoc._store.checkout.overlay import Cache

TOP_THREE = 0.90
ADR = re.compile(
    r"(?:^|/)(?:adrs?|decisions|architecture(?=/adr))/(?!.*template)[a-z]{0,6}-?\d+[^/]*\.(?:md|rst|adoc)$",
    re.I,
)
CODE = re.compile(r"\.(?:py|go|rs|[cm]?[jt]sx?|java|kt|scala|rb|cs|c|cpp|h|php|swift|exs?|sh|proto)$")
TRIVIAL = {
    "typo": re.compile(r"\b(?:typos?|spelling|misspell\w*)\b", re.I),
    "bump": re.compile(r"\bbump\w* .*\d\.\d|^(?:chore: )?release v?\d", re.I),
    "format": re.compile(
        r"^(?:\w+(?:\(.*\))?: )?(?:run |fix |apply )?(?:code |cargo |go)?(?:re)?"
        r"(?:format(?:ting)?|fmt|prettier|whitespace|indentation)\W*(?:\(#\d+\))?$",
        re.I,
    ),
}


class Commit(NamedTuple):
    id: str
    subject: str
    files: list[tuple[str, str]]


class Repository:
    def __init__(self, folder, scratch):
        self.folder, self._scratch, self._cache = folder, scratch, Cache(scratch / "cache")
        self._blobs = subprocess.Popen(
            ["git", "-C", folder, "cat-file", "--batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def git(self, *arguments):
        command = ["git", "-C", self.folder, "-c", "core.quotePath=false", *arguments]
        return subprocess.run(command, capture_output=True, check=False).stdout.decode(errors="replace")

    def text(self, commit, path):
        self._blobs.stdin.write(f"{commit}:{path}\n".encode())
        self._blobs.stdin.flush()
        size = self._blobs.stdout.readline().split()[-1]
        return (
            self._blobs.stdout.read(int(size) + 1)[:-1].decode(errors="replace") if size.isdigit() else None
        )

    def commits(self, *arguments):
        log = self.git(
            "log", "--no-merges", "--no-renames", "--name-status", "--format=%x00%H %s", *arguments
        )
        for entry in log.split("\0")[1:]:
            head, *lines = entry.split("\n")
            yield Commit(head[:40], head[41:], [tuple(line.split("\t", 1)) for line in lines if "\t" in line])

    def folders(self):
        paths = self.git("ls-tree", "-r", "--name-only", "HEAD").splitlines()
        return sorted({path.rpartition("/")[0] for path in paths if ADR.search(path)})

    def rows(self):
        for commit in self.commits("--full-history", "--full-diff", "--", *self.folders()):
            adrs = [(status, path) for status, path in commit.files if ADR.search(path)]
            added = [path for status, path in adrs if status == "A"]
            is_renamed = any(status == "D" for status, _ in adrs)
            if len(added) == 1 and not is_renamed and any(CODE.search(path) for _, path in commit.files):
                yield commit.id, added[0]

    def samples(self, size):
        """By kind, which is told from the subject. They are from the time when there were ADRs."""
        first = self.git("log", "--format=%H", "--", *self.folders()).split()[-1]
        log = self.git(
            "log", "--no-merges", "--ancestry-path", "--format=%H %s", f"{first}..HEAD"
        ).splitlines()
        kinds = {kind: [line for line in log if sign.search(line[41:])] for kind, sign in TRIVIAL.items()}
        for kind, lines in {**kinds, "random": log}.items():
            for line in random.Random(0).sample(
                lines, min(len(lines), size if kind == "random" else size // 3)
            ):
                yield kind, line[:40]

    def adrs(self, commit, folders):
        """Those in force, and a folder that holds them. Commits with the same ADRs share it."""
        listed = self.git("ls-tree", "-r", commit, "--", *folders)
        root = self._scratch / Cache.name(listed)
        paths = [path for line in listed.splitlines() if ADR.search(path := line.split("\t")[1])]
        reader = Reader(root, self._cache)
        for path in paths:
            if not (root / path).exists():
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_text(self.text(commit, path) or "", encoding="utf-8")
            reader.load(path)
        found = [
            adr
            for folder in sorted({path.rpartition("/")[0] for path in paths})
            for adr in reader.adrs(folder, [path for path in paths if path.rpartition("/")[0] == folder])
        ]
        return root, [
            adr for adr in found if adr.adr["status"] not in ("superseded", "deprecated", "rejected")
        ]

    def changes(self, commit):
        """Without the files whose contents a partial copy lacks."""
        raw = self.git("diff-tree", "-r", "--no-commit-id", "--no-renames", commit).splitlines()
        blobs = {line.split("\t")[1]: line.split()[2:4] for line in raw}
        asked = "".join(f"{blob}\n" for pair in blobs.values() for blob in pair)
        command = ["git", "-C", self.folder, "cat-file", "--batch-check"]
        said = subprocess.run(command, input=asked, capture_output=True, text=True, check=True).stdout
        lacking = {line.split()[0] for line in said.splitlines() if line.endswith("missing")} - {"0" * 40}
        left_out = [f":(exclude,literal){path}" for path, pair in blobs.items() if lacking.intersection(pair)]
        patch = self.git("diff-tree", "-p", "-U0", "-M", "--no-prefix", commit, "--", ".", *left_out)
        return [self._change(commit, part) for part in patch.split("\ndiff --git ")[1:]]

    def _change(self, commit, part):
        head, _, body = part.partition("\n@@")
        names = head.split("\n")[0]
        moved = re.search(r"\nrename from (.*)\nrename to (.*)", head)
        old, path = moved.groups() if moved else (None, names[: len(names) // 2])
        kind = "added" if "\nnew file" in head else "deleted" if "\ndeleted file" in head else "changed"
        lines = body.split("\n")[1:]
        return FileChange(
            path,
            old,
            "renamed" if moved else kind,
            [(0, line[1:]) for line in lines if line.startswith("+")],
            [line[1:] for line in lines if line.startswith("-")],
            partial(self.text, f"{commit}^", old or path),
            partial(self.text, commit, path),
        )


def measure(repository, rows, sample):
    counts, folders = Counter(rows=0), repository.folders()
    for commit, adr in rows:
        root, adrs = repository.adrs(commit, [*folders, adr.rpartition("/")[0]])
        changes = [change for change in repository.changes(commit) if change.path != adr]
        if adr not in (each.source for each in adrs) or not changes:
            continue
        found = [each["source"] for each in related(None, root, changes, adrs)]
        counts.update({"rows": 1, "first": found[:1] == [adr], "three": adr in found, "silent": not found})
        if len(adrs) >= 10:
            counts.update({"crowded": 1, "crowded three": adr in found})
    for kind, commit in repository.samples(sample) if sample else ():
        root, adrs = repository.adrs(f"{commit}^", folders)
        if adrs and (changes := repository.changes(commit)):
            counts.update({kind: 1, f"{kind} spoken": bool(related(None, root, changes, adrs))})
    return counts


def report(name, counts):
    print(
        f"{name}: of {counts['rows']} rows, {counts['first']} first, {counts['three']} in the top three "
        f"({counts['crowded three']}/{counts['crowded']} among ten or more ADRs), {counts['silent']} silent. "
        "Spoke on "
        + ", ".join(f"{kind} {counts[f'{kind} spoken']}/{counts[kind]}" for kind in (*TRIVIAL, "random")),
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--sample", type=int, default=30, help="random commits from each repository")
    parser.add_argument("--rows", type=Path, help='lines of {"commit": ..., "adr": PATH}')
    options, total = parser.parse_args(), Counter()
    listed = options.rows and [*map(json.loads, options.rows.read_text(encoding="utf-8").splitlines())]
    for folder in options.repositories:
        with tempfile.TemporaryDirectory() as scratch:
            repository = Repository(folder, Path(scratch))
            if not repository.folders():
                print(f"{folder} has no numbered ADRs.")
                continue
            rows = [(row["commit"], row["adr"]) for row in listed] if listed else repository.rows()
            report(folder, counts := measure(repository, rows, options.sample))
            total.update(counts)
    report("All", total)
    return int(not total["rows"] or total["three"] < TOP_THREE * total["rows"])


if __name__ == "__main__":
    sys.exit(main())
