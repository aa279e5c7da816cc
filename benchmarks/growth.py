"""How each command's time and peak memory grow from 10,000 to 100,000 records, and that none needs 1 GB.

    python benchmarks/growth.py [--records 100000]

Each runs once, in a process of its own, in this order, on one store. It exits 1 if a target is missed.
"""

import argparse
import os
import shlex
import subprocess
import sys
import time

import harness

LIMIT_BYTES = 1e9
MOST_GROWTH = 12.5
"""Ten times the records, and a quarter more for deeper trees and noise."""

COUNT = "'SELECT (COUNT(*) AS ?n) { ?s a ?class }'"
SAID = "--provenance declared"
COMMANDS = {
    "write, of one Turtle file": "write records.ttl",
    "query, building its index": f"query {COUNT}",
    "query --history, building its index": f"query --history {COUNT}",
    "query --as-of": f"query --as-of tx:1 {COUNT}",
    "search, building its index": "search queue",
    "search": "search queue",
    "search --entity": "search --entity s7",
    "settled, by words": "settled 'queue retry budget'",
    "ask": "ask decided-on --param topic=queue",
    "decisions": "decisions --json",
    "notes": "notes --json",
    "review": "review --limit 20",
    "status": "status",
    "decide": f"decide Tabs {SAID}",
    "add": f"add a.b {SAID} ryu",
    "remember": f"remember Hello {SAID}",
    "ground": "ground a.b --source owner.txt --predicate equals",
    "recall": "recall a.b",
    "why": "why a.b",
    "verify --all": "verify --all",
    "conflicts": "conflicts",
    "calibration": "calibration",
    "tick": "tick",
    "stale": "stale",
    "import rules": "import rules AGENTS.md",
    "blocked-by": "blocked-by --json",
    "review-due": "review-due --json",
    "deployments": "deployments",
    "log": "log --json",
    "undo": "undo",
    "forget": "forget a.b",
    "prove": "prove",
    "shapes add": "shapes add team.ttl",
    "export": "export",
    "pack share": "pack share",
    "sync": "sync",
    "audit": "audit",
    "backup": "backup backup.sqlite",
    "restore": "restore backup.sqlite --store restored",
    "purge": "purge a.b --yes",
}


def peak(arguments, folder):
    """The bytes and seconds of a command, which must succeed. The bytes are those of its largest process."""
    start = time.perf_counter()
    environment = {**os.environ, "CAMAYOC_STORE": str(folder / "store"), "CAMAYOC_MODEL": "none"}
    command = [sys.executable, "-m", "camayoc", *shlex.split(arguments)]
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, arguments
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), time.perf_counter() - start


def measure(folder, records):
    folder.mkdir()
    with (folder / "records.ttl").open("w") as file:
        file.writelines(map(harness.mixed_turtle, range(records)))
    (folder / "owner.txt").write_text("ryu")
    (folder / "AGENTS.md").write_text("- Never commit to main.\n")
    (folder / "team.ttl").write_text("<urn:example:Risk> a rdfs:Class .")
    peak("init", folder)
    return {name: peak(arguments, folder) for name, arguments in COMMANDS.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--records", type=int, default=100_000)
    records = parser.parse_args().records
    with harness.scratch() as folder:
        small, large = measure(folder / "small", records // 10), measure(folder / "large", records)
    results = []
    for name, (size, seconds) in large.items():
        growth = max(size / small[name][0], seconds / small[name][1])
        figures = (
            f"{small[name][1]:.1f} s to {seconds:.1f} s; {small[name][0] / 1e6:.0f} MB to {size / 1e6:.0f} MB"
        )
        results.append(harness.Result(name, growth, MOST_GROWTH, figures))
    name = max(large, key=large.get)
    results.append(
        harness.Result(f"The most memory, against 1 GB: {name}", large[name][0] / LIMIT_BYTES, 1, "")
    )
    return harness.report(results)


if __name__ == "__main__":
    sys.exit(main())
