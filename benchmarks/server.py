"""The server under load: 16 clients read and write while a runaway query is always running among them.

Usage: python benchmarks/server.py [SECONDS]. The clients first run for half as long with no writes.
It exits 1 if an acknowledged write is lost, a request fails, or the writes slow SPARQL past its target.
"""

import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

from harness import at_most, decision_turtle, filled, report, scratch
from rich.console import Console
from rich.table import Table

CLIENTS = 16
RECORDS = 1_000
MIX = ["write"] * 3 + ["why"] * 5 + ["sparql"] * 2
RUNAWAY = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"
SPARQL = "application/sparql-query"


class Sample(NamedTuple):
    kind: str
    status: int
    seconds: float
    iri: str = ""


def main(seconds: float) -> int:
    with scratch() as folder, filled(folder / "store", RECORDS) as memory:
        tokens = [memory.tokens.add(f"client-{n}", role="agent")["token"] for n in range(CLIENTS + 1)]
        memory.query("ASK {}")
        with serving(memory.path) as port:
            quiet, _ = load(port, tokens, [kind for kind in MIX if kind != "write"], seconds / 2)
            samples, runaways = load(port, tokens, MIX, seconds)
        acknowledged = {s.iri for s in samples if s.kind == "write" and s.status == 200}
        kept = {iri for (iri,) in memory.query("SELECT ?d { ?d a cam:Decision }", rows=10**7).rows}
        lost, sound = acknowledged - kept, memory.audit()["ok"]
    failed = sum(s.status != 200 for s in (*quiet, *samples))
    show(samples, seconds)
    print(f"Runaways: {', '.join(f'{s.status} after {s.seconds:.1f} s' for s in runaways)}")
    print(f"Lost {len(lost)} of {len(acknowledged):,} acknowledged writes. Failed: {failed}. Audit: {sound}.")
    medians = (statistics.median(s.seconds for s in each if s.kind == "sparql") for each in (samples, quiet))
    missed = report([at_most("SPARQL's median under writes, against none", 3, *medians)])
    return 1 if lost or failed or missed or not sound else 0


def load(port: int, tokens: list[str], mix: list[str], seconds: float) -> tuple[list[Sample], list[Sample]]:
    """The clients' requests, and the runaway queries."""
    with ThreadPoolExecutor(len(tokens)) as threads:
        end = time.monotonic() + seconds
        runaways = threads.submit(list, run_away(port, tokens[-1], end))
        clients = [threads.submit(list, work(port, each, n, mix, end)) for n, each in enumerate(tokens[:-1])]
    return [sample for client in clients for sample in client.result()], runaways.result()


@contextmanager
def serving(store: Path) -> Iterator[int]:
    """The port of a server that is killed afterwards, so that what survives was durable."""
    command = [sys.executable, "-m", "camayoc", "serve", "--port", "0", "--store", str(store)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield int(re.search(r"http://[\d.]+:(\d+)", process.stderr.readline())[1])
        finally:
            process.kill()


def work(port: int, token: str, client: int, mix: list[str], end: float) -> Iterator[Sample]:
    chance, number = random.Random(client), (client + 1) * 10**7
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        while time.monotonic() < end:
            kind, number = chance.choice(mix), number + 1
            turtle = decision_turtle(number if kind == "write" else chance.randrange(RECORDS))
            iri = turtle[1 : turtle.index(">")]
            request = {
                "write": ("/records", "text/turtle", turtle),
                "why": ("/api/why", "application/json", json.dumps({"ref": iri})),
                "sparql": ("/sparql", SPARQL, f"SELECT * {{ <{iri}> ?p ?o }}"),
            }[kind]
            yield Sample(kind, *post(connection, token, *request), iri)


def run_away(port: int, token: str, end: float) -> Iterator[Sample]:
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        while (left := end - time.monotonic()) > 0:
            yield Sample(
                "runaway", *post(connection, token, f"/sparql?timeout={left + 0.1:.1f}", SPARQL, RUNAWAY)
            )


def post(connection: HTTPConnection, token: str, path: str, media_type: str, body: str) -> tuple[int, float]:
    start = time.perf_counter()
    headers = {"Authorization": f"Bearer {token}", "Content-Type": media_type}
    connection.request("POST", path, body.encode(), headers)
    response = connection.getresponse()
    response.read()
    return response.status, time.perf_counter() - start


def show(samples: list[Sample], seconds: float) -> None:
    times = defaultdict(list)
    for sample in samples:
        times[sample.kind].append(sample.seconds * 1000)
    table = Table("request", "answered", "a second", "median", "p99", "slowest", box=None)
    for kind, each in [*sorted(times.items()), ("all", [s.seconds * 1000 for s in samples])]:
        figures = (
            statistics.median(each),
            statistics.quantiles(each, n=100, method="inclusive")[-1],
            max(each),
        )
        table.add_row(
            kind, f"{len(each):,}", f"{len(each) / seconds:.0f}", *(f"{t:,.0f} ms" for t in figures)
        )
    Console(width=160, markup=False).print(table)


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]) if sys.argv[1:] else 60))
