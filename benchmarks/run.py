"""Run every benchmark of speed, or those named, one after another. It exits 1 if any misses a target.

    python benchmarks/run.py [writes startup ...]

All of them take about an hour on two cores, and want the machine to themselves.
"""

import subprocess
import sys
from pathlib import Path

SCRIPTS = (
    "writes",
    "shapes",
    "facts",
    "startup",
    "repository",
    "mcp_writes",
    "settled",
    "prompts",
    "sparql",
    "growth",
    "listing",
    "audit",
    "peaks",
    "million",
    "work",
    "server",
    "postgres",
)


def main():
    names = sys.argv[1:] or SCRIPTS
    if unknown := set(names).difference(SCRIPTS):
        return f"There is no benchmark named {', '.join(sorted(unknown))}. There are {', '.join(SCRIPTS)}."
    missed = []
    for name in names:
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=False).returncode:
            missed.append(name)
    print(f"\nMissed a target or failed: {', '.join(missed)}." if missed else "\nEvery target was met.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
