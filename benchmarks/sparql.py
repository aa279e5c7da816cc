"""What `Memory.query` adds to the same query on an Oxigraph store that is already open.

    python benchmarks/sparql.py [--records 100000] [--rounds 15]

Both sides turn every row into Python terms. The ratio is to the allowance, 1.2 times the baseline plus 20 ms.
"""

import argparse
import sys
from functools import partial
from itertools import repeat

import harness
import pyoxigraph

from camayoc._base import limits
from camayoc._model.vocabulary import PREFIXES

QUERIES = {
    "One record by a value": f'SELECT ?d {{ ?d cam:chose "{harness.decision(0)["choice"]}" }}',
    "100 rows of a join": 'SELECT * { ?d cam:about "cache" ; cam:chose ?c ; rdfs:label ?l } LIMIT 100',
    "A count by topic": "SELECT ?topic (COUNT(*) AS ?n) { ?d cam:about ?topic } GROUP BY ?topic",
    "A text filter": 'SELECT ?d { ?d cam:chose ?c FILTER(CONTAINS(?c, "queue cache schema")) }',
    "The row limit": f"SELECT * {{ ?d cam:chose ?c ; rdfs:label ?l }} LIMIT {limits.QUERY_ROWS}",
}


def ours(memory, query):
    return memory.query(query).rows


def baseline(store, query):
    return [tuple(solution) for solution in store.query(query, prefixes=PREFIXES)]


def measure(folder, records, rounds):
    with harness.filled(folder / "store", records) as memory:
        store = pyoxigraph.Store(folder / "oxigraph")
        store.bulk_load(memory.export("ntriples")["text"], pyoxigraph.RdfFormat.N_TRIPLES)
        store.optimize()
        for name, query in QUERIES.items():
            sides = partial(ours, memory, query), partial(baseline, store, query)
            assert len(sides[0]()) == len(sides[1]())
            taken, bare = harness.medians(*map(repeat, sides), rounds=rounds)
            against_allowance = harness.at_most(name, 1, taken, 1.2 * bare + 0.02)
            yield against_allowance._replace(detail=f"{taken * 1000:.1f} ms against {bare * 1000:.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    with harness.scratch() as folder:
        return harness.report(measure(folder, arguments.records, arguments.rounds))


if __name__ == "__main__":
    sys.exit(main())
