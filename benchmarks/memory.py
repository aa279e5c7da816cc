"""The peak resident memory of each command that handles a whole store, against 1 GB.

    python benchmarks/memory.py [--records 100000]

Each runs in a process of its own, in this order, on one store. It exits 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import time

import harness

LIMIT_BYTES = 1e9
COUNT = "SELECT (COUNT(*) AS ?n) { ?s a ?class }"
COMMANDS = {
    "Importing one Turtle file": ["write", "records.ttl"],
    "Auditing": ["audit"],
    "Rebuilding the graph index": ["query", COUNT],
    "Rebuilding the search index": ["search", "queue"],
    "Building the history dataset": ["query", "--history", COUNT],
    "Exporting Turtle": ["export"],
    "Backing up": ["backup", "backup.sqlite"],
    "Restoring": ["restore", "backup.sqlite", "--store", "restored"],
}


def peak(arguments, folder):
    """The bytes and seconds of a command, which must succeed."""
    start = time.perf_counter()
    environment = {**os.environ, "CAMAYOC_STORE": str(folder / "store")}
    command = [sys.executable, "-m", "camayoc", *arguments]
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, arguments
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), time.perf_counter() - start


def measure(folder, records):
    with (folder / "records.ttl").open("w") as file:
        file.writelines(map(harness.decision_turtle, range(records)))
    peak(["init"], folder)
    for name, arguments in COMMANDS.items():
        size, seconds = peak(arguments, folder)
        yield harness.Result(name, size / LIMIT_BYTES, 1, f"{size / 1e6:.0f} MB, in {seconds:.0f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--records", type=int, default=100_000)
    with harness.scratch() as folder:
        return harness.report(measure(folder, parser.parse_args().records))


if __name__ == "__main__":
    sys.exit(main())
