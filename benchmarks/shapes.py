"""What users' shapes add to a write, and what judging a whole store takes.

    python benchmarks/shapes.py [--records 10000] [--rounds 300]

It exits 1 if a target is missed. Keep TMPDIR on a real disk: in RAM, a sync costs nothing.
"""

import argparse
import resource
import sys
import time
from functools import partial
from itertools import count

import harness

from camayoc._store.shacl import engines, validation

SMALL = 100
HUB = "<urn:example:api>"
TAG = 'cam:provenance "declared" ; cam:declaredBy "benchmark"'
SHAPES = """@prefix sh: <http://www.w3.org/ns/shacl#> .
[] sh:targetClass cam:Decision ; sh:property [ sh:path <urn:example:affects> ; sh:class cam:Service ] .
"""

unwritten = count(10**9)


def service(iri, number):
    return f'{iri} a cam:Service ; rdfs:label "Service {number}" ; {TAG} .'


def linking(number):
    return harness.decision_turtle(number).replace(" cam:chose", f" <urn:example:affects> {HUB} ; cam:chose")


def with_hub(folder, records):
    memory = harness.filled(folder, records, linking)
    memory.write(service(HUB, 0))
    (folder / "team.ttl").write_text(SHAPES)
    memory.shapes.add(folder / "team.ttl")
    return memory


def writes(memory, turtle):
    for number in unwritten:
        yield partial(memory.write, turtle(number), format="turtle")


def whole_store(memory, records):
    store, start = memory._store, time.perf_counter()
    assert not list(validation.judge_all(store.ledger, store.gate.shapes, engines.reference))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    detail = f"{peak / 1e6:.0f} MB in {time.perf_counter() - start:.0f} s"
    return harness.Result(
        f"Peak memory judging {records:,} records by pySHACL, against 1 GB", peak / 1e9, 1, detail
    )


def measure(folder, records, rounds):
    with (
        with_hub(folder / "large", records) as large,
        with_hub(folder / "small", SMALL) as small,
        harness.filled(folder / "plain", records) as plain,
    ):
        # The plain write is the cheapest there is: a new record of the same size, under the core alone.
        new_services = writes(plain, lambda number: service(f"<urn:example:s{number}>", number))
        times = harness.medians(writes(large, partial(service, HUB)), new_services, rounds=rounds)
        yield harness.at_most(
            f"Relabelling a node that {records:,} link to, against a plain write", 3, *times
        )
        times = harness.medians(writes(large, linking), writes(small, linking), rounds=rounds)
        yield harness.at_most(f"A write under sh:class at {records:,} records, against {SMALL}", 1.25, *times)
        yield whole_store(large, records)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=300)
    arguments = parser.parse_args()
    with harness.scratch() as folder:
        return harness.report(measure(folder, arguments.records, arguments.rounds))


if __name__ == "__main__":
    sys.exit(main())
