"""That `pack share`, `sync` and `purge` need under 300 MB at 100,000 records.

    python benchmarks/peaks.py [RECORDS]

Each runs once, in this order, on a copy of a store that shares every record. It exits 1 if one needs more.
"""

import sys
from contextlib import closing
from sqlite3 import connect

from growth import peak
from harness import Result, kept, report, scratch

from camayoc._store.location import LEDGER

LIMIT_BYTES = 300e6
COMMANDS = {
    "`pack share`": "pack share",
    "`sync`, writing its file": "sync",
    "`sync`, with nothing new": "sync",
    "`purge`": "purge s0.plan --yes",
}


def results(folder, size):
    (folder / "store").mkdir()
    with (
        kept(size) as memory,
        closing(connect(memory.path / LEDGER)) as ledger,
        closing(connect(folder / "store" / LEDGER)) as copy,
    ):
        ledger.backup(copy)
    for name, arguments in COMMANDS.items():
        most, seconds = peak(arguments, folder)
        figures = f"{most / 1e6:.0f} MB, in {seconds:.0f} s"
        yield Result(f"Peak memory of {name}, against 300 MB", most / LIMIT_BYTES, 1, figures)


if __name__ == "__main__":
    with scratch() as scratch_folder:
        sys.exit(report(results(scratch_folder, int(sys.argv[1]) if sys.argv[1:] else 100_000)))
