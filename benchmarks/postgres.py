"""What a write costs with the ledger on PostgreSQL, and how many a second one lock allows.

    python benchmarks/postgres.py [--records 100000] [--rounds 300]

It starts a server of its own on loopback, and exits 1 if a target is missed.
"""

import argparse
import os
import sys
import time
from functools import partial
from itertools import count
from multiprocessing import get_context

import harness
import psycopg
from postgres_server import Server
from writes import SMALL, writes

from camayoc import Memory

WRITERS = 8


def bare_commits(original, copy):
    """Commit to a copy of the database the very rows that each write added to the original."""

    def commit(inserts):
        with copy.transaction():
            for sql, rows in inserts:
                copy.execute(sql, rows[0]) if len(rows) == 1 else copy.cursor().executemany(sql, rows)

    [(head, seq)] = copy.execute("SELECT added, seq FROM camayoc.records ORDER BY seq DESC LIMIT 1")
    links = copy.execute(
        "SELECT target, predicate, ended FROM camayoc.links WHERE seq = %s", (seq,)
    ).fetchall()
    for n in count(1):
        added = {
            "transactions": original.execute("SELECT * FROM camayoc.transactions WHERE tx = %s", (head + n,)),
            "records": original.execute("SELECT * FROM camayoc.records WHERE seq = %s", (seq + n,)),
            "links": [(*link, seq + n) for link in links],
        }
        rows = {table: list(found) for table, found in added.items()}
        marks = {table: ", ".join(["%s"] * len(found[0])) for table, found in rows.items()}
        yield partial(commit, [(f"INSERT INTO camayoc.{t} VALUES ({marks[t]})", rows[t]) for t in rows])


def write_some(folder, number, start):
    with Memory(folder) as memory:
        memory.decisions.decide(f"Writer {number} is ready", provenance="declared")
        start.wait()
        for n in range(200):
            memory.decisions.decide(**harness.decision(2 * 10**9 + number * 1000 + n))


def throughput(folder):
    spawn = get_context("spawn")
    start = spawn.Barrier(WRITERS + 1)
    writers = [spawn.Process(target=write_some, args=(folder, n, start)) for n in range(WRITERS)]
    for writer in writers:
        writer.start()
    start.wait()
    began = time.perf_counter()
    for writer in writers:
        writer.join()
    return WRITERS * 200 / (time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=300)
    records, rounds = vars(parser.parse_args()).values()
    with harness.scratch() as folder, Server() as server:
        os.environ["CAMAYOC_LEDGER"] = server.create().start().new_database()
        small = harness.filled(folder / "small", SMALL)
        os.environ["CAMAYOC_LEDGER"] = url = server.new_database()
        large, name = harness.filled(folder / "large", records), url.rpartition("/")[2]
        large.close()
        [(size,)] = server.sql(f"SELECT pg_database_size('{name}') - pg_database_size('postgres')")
        server.sql(f"CREATE DATABASE bare TEMPLATE {name}")
        server.sql("CHECKPOINT")
        connect = partial(psycopg.connect, autocommit=True)
        with connect(url) as original, connect(server.url("bare")) as copy:
            # Ahead by one, so that its rows exist whichever side goes first.
            next(writes(large))()
            bare = harness.medians(writes(large), bare_commits(original, copy), rounds=rounds)
        flat = harness.medians(writes(large), writes(small), rounds=rounds)
        rate = throughput(large.path)
        print(f"{size / records:,.0f} bytes a record; {rate:,.0f} writes a second from {WRITERS} writers")
        return harness.report(
            [
                harness.at_most("A write, against a bare PostgreSQL commit of its rows", 4, *bare),
                harness.at_most(
                    f"A write on PostgreSQL at {records:,} records, against {SMALL}", 1.25, *flat
                ),
            ]
        )


if __name__ == "__main__":
    sys.exit(main())
