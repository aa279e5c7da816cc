"""That a whole audit takes at most twice as long as checking its signatures alone on one core.

    python benchmarks/audit.py [RECORDS]

The audit is the command, in a process of its own. It exits 1 if the target is missed.
"""

import subprocess
import sys
import time

from harness import at_most, kept, report

from camayoc._model.signing import is_signed


def result(size):
    with kept(size) as memory:
        ledger = memory._store.ledger
        signed = [(bytes.fromhex(each.id), each.signature, each.signer) for each in ledger.all_records()]
        signed += [(bytes.fromhex(each.hash), each.signature, each.signer) for each in ledger.transactions()]
    start = time.perf_counter()
    assert all(is_signed(*each) for each in signed)
    between = time.perf_counter()
    command = [sys.executable, "-m", "camayoc", "audit", "--store", memory.path]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    measure = f"`audit` at {size:,} records, against its signatures on one core"
    return at_most(measure, 2, time.perf_counter() - between, between - start)


if __name__ == "__main__":
    sys.exit(report([result(int(sys.argv[1]) if sys.argv[1:] else 100_000)]))
