"""What a gated, signed, durable write costs, in time and on disk.

    python benchmarks/writes.py [--records 100000] [--rounds 300]

It exits 1 if a target is missed. Keep TMPDIR on a real disk: in RAM, a sync costs nothing.
"""

import argparse
import sqlite3
import sys
from contextlib import closing
from functools import partial
from itertools import count, islice

import harness
import pyoxigraph
import pyshacl
import rdflib

from camayoc._model.vocabulary import PREFIXES
from camayoc._store.ledger import SqliteLedger
from camayoc._store.location import LEDGER
from camayoc._store.shacl.shape_set import ShapeSet

SMALL = 100
BATCH = 1_000

# Beyond those of any filled store, so that every timed write is of a new record.
unwritten = count(10**9)


def writes(memory):
    for number in unwritten:
        yield partial(memory.decisions.decide, **harness.decision(number))


def imports(memory):
    while True:
        yield partial(memory.write, "".join(map(harness.decision_turtle, islice(unwritten, BATCH))))


def bare_commits(ledger, copy):
    """Commit to a copy of the ledger the very rows that each write added to the original."""

    def commit(statements):
        copy.execute("BEGIN IMMEDIATE")
        for sql, rows in statements:
            copy.executemany(sql, rows)
        copy.execute("COMMIT")

    copy.execute("PRAGMA synchronous = FULL")
    copy.execute("PRAGMA fullfsync = ON")
    [(head, seq)] = copy.execute("SELECT added, seq FROM records ORDER BY seq DESC LIMIT 1")
    links = copy.execute("SELECT target, predicate, ended FROM links WHERE seq = ?", (seq,)).fetchall()
    for n in count(1):
        added = {
            "transactions": list(ledger.select("SELECT * FROM transactions WHERE tx = ?", (head + n,))),
            "records": list(ledger.select("SELECT * FROM records WHERE seq = ?", (seq + n,))),
            "links": [(*link, seq + n) for link in links],
        }
        inserts = [(f"INSERT INTO {t} VALUES ({','.join('?' * len(r[0]))})", r) for t, r in added.items()]
        yield partial(commit, inserts)


def obvious_writes(store):
    """pySHACL on the record alone, with the core shapes already parsed; then Oxigraph, flushed."""
    shapes = rdflib.Graph().parse(data=ShapeSet.shipped().ntriples, format="nt")
    prefixes = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in PREFIXES.items())

    def write(graph, quads):
        conforms, _, _ = pyshacl.validate(graph, shacl_graph=shapes, inplace=True)
        assert conforms
        store.extend(quads)
        store.flush()

    for number in unwritten:
        turtle = prefixes + harness.decision_turtle(number)
        quads = list(pyoxigraph.parse(turtle, pyoxigraph.RdfFormat.TURTLE))
        yield partial(write, rdflib.Graph().parse(data=turtle), quads)


def against_bare(large, ledger, folder, rounds):
    with closing(sqlite3.connect(folder / "bare.sqlite", isolation_level=None)) as copy:
        with closing(sqlite3.connect(ledger.file)) as original:
            original.backup(copy)
        assert copy.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        # One write ahead, so that its rows exist whichever side goes first.
        next(writes(large))()
        times = harness.medians(writes(large), bare_commits(ledger, copy), rounds=rounds)
    return harness.at_most("A write, against a bare durable SQLite commit of its rows", 2.5, *times)


def against_obvious(large, ledger, folder, rounds):
    store = pyoxigraph.Store(folder / "oxigraph")
    store.bulk_load("".join(r.ntriples for r in ledger.shelved()), pyoxigraph.RdfFormat.N_TRIPLES)
    for turn, how in ((1, "alternating"), (10, "in turns of 10")):
        times = harness.medians(writes(large), obvious_writes(store), rounds=rounds // turn, turn=turn)
        yield harness.faster(f"A write, against pySHACL and Oxigraph with flush, {how}", 10, *times)


def bulk_import(large, rounds):
    def singles():
        while True:
            calls = list(islice(writes(large), SMALL))
            yield lambda calls=calls: [call() for call in calls]

    bulk, single = harness.medians(imports(large), singles(), rounds=max(5, rounds // 20))
    return harness.faster("Bulk import per record, against single writes", 4, bulk / BATCH, single / SMALL)


def size(measure, ledger):
    list(ledger.select("PRAGMA wal_checkpoint(TRUNCATE)"))
    ours, triples = ledger.file.stat().st_size, sum(len(r.ntriples.encode()) for r in ledger.all_records())
    return harness.Result(measure, ours / triples, 3, f"{ours / 1e6:.1f} MB against {triples / 1e6:.1f} MB")


def size_written_singly(folder, records):
    """The worse case: each record has a signed transaction of its own."""
    with harness.filled(folder, 0) as memory, closing(SqliteLedger(memory.path / LEDGER)) as ledger:
        for write in islice(writes(memory), records):
            write()
        return size("Ledger size, written singly, against its N-Triples", ledger)


def measure(folder, records, rounds):
    with (
        harness.filled(folder / "small", SMALL) as small,
        harness.filled(folder / "large", records) as large,
        closing(SqliteLedger(large.path / LEDGER)) as ledger,
    ):
        imported = size("Ledger size, imported in bulk, against its N-Triples", ledger)
        times = harness.medians(writes(large), writes(small), rounds=rounds)
        yield harness.at_most(f"A write at {records:,} records, against {SMALL}", 1.25, *times)
        yield against_bare(large, ledger, folder, rounds)
        yield from against_obvious(large, ledger, folder, rounds)
        yield bulk_import(large, rounds)
    yield imported
    yield size_written_singly(folder / "singly", records // 20)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=300)
    arguments = parser.parse_args()
    with harness.scratch() as folder:
        return harness.report(measure(folder, arguments.records, arguments.rounds))


if __name__ == "__main__":
    sys.exit(main())
