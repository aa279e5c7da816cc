"""The speed of `recall` and of ranking a tick, and how the store grows with checks."""

import random
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import count, repeat
from pathlib import Path

from harness import Calls, Result, at_most, filled, medians, report, scratch

from camayoc import Memory
from camayoc._knowledge.facts import checking, sources
from camayoc._knowledge.facts.belief import Belief
from camayoc._knowledge.facts.fact import Claim
from camayoc._knowledge.facts.ground import Ground, grounds_of
from camayoc._knowledge.facts.scheduling import policy, ranking
from camayoc._model.change import Change, Operation
from camayoc._model.vocabulary import fact_iri

_FILES = 100
_RANKED, _ROUNDS = 10_000, 10


def key(number: int) -> str:
    return f"service{number // 4}.setting{number % 4}"


def fact_turtle(number: int) -> str:
    return (
        f'<{fact_iri(key(number))}> a cam:Fact ; cam:key "{key(number)}" ; cam:value "v{number % _FILES}" ;'
        ' cam:halfLife "P3D" ; cam:provenance "declared" ; cam:declaredBy "benchmark" .\n'
    )


def grounded(project: Path, size: int, numbers: range) -> tuple[Memory, list[checking.Job]]:
    """A store of `size` facts. Those numbered are bound to files and checked, many to a transaction."""
    project.mkdir()
    memory = filled(project / ".camayoc", size, fact_turtle)
    store, tag = memory._store, memory._store.tag("declared", None, None)
    for number in range(_FILES):
        (project / f"v{number}.txt").write_text(f"v{number}")
    claims = [Claim.of(store.resolve_live(f"<{fact_iri(key(number))}>")) for number in numbers]
    for start in range(0, len(claims), 1_000):
        drafts = []
        for claim in claims[start : start + 1_000]:
            ground = Ground(claim.iri, *sources.parse_source(f"{claim.value}.txt", store), "equals")
            seen = checking.run(ground, claim.value, store)
            drafts += [
                ground.as_draft(tag),
                checking.revised(Belief.about(claim, store.ledger), claim, [seen]),
            ]
        store.gate.admit(Change(Operation("ground", makes=("Ground", "Belief")), drafts))
    return memory, [checking.Job(claim, grounds_of(claim.iri, store.ledger)) for claim in claims]


def recalling(folder: Path) -> Iterator[Result]:
    def recalls(size: int) -> Calls:
        numbers, chance = range(0, size, max(1, size // 1_000)), random.Random(0)
        memory, _ = grounded(folder / f"recall{size}", size, numbers)
        assert memory.facts.recall(key(0))["usable"]
        return (partial(memory.facts.recall, key(chance.choice(numbers))) for _ in count())

    large, small = medians(recalls(100_000), recalls(100), rounds=500)
    yield at_most("`recall` at 100,000 facts, against 100", 1.5, large, small)


def ticking(folder: Path) -> Iterator[Result]:
    memory, _ = grounded(folder / "tick", _RANKED, range(_RANKED))
    store, overdue = memory._store, time.time() + 4 * 86_400

    def rank() -> None:
        chosen = policy.choose(ranking.load(store, overdue), overdue, policy.Budget(), lambda _: True)
        assert len(chosen) == 20

    def first_tick() -> None:
        (memory.path / "index" / "lull.json").unlink(missing_ok=True)
        memory.facts.tick()

    query = partial(store.graph.select, ranking.QUERY)
    ranked, queried, first, idle = medians(
        *map(repeat, (rank, query, first_tick, memory.facts.tick)), rounds=9
    )
    print(f"A whole idle tick, with {_FILES} files to compare: {first:.2f} s, and then {idle:.3f} s")
    yield at_most("Ranking a `tick` at 10,000 facts, against its query", 1.5, ranked, queried)


def growing(folder: Path) -> Iterator[Result]:
    memory, jobs = grounded(folder / "growth", _RANKED, range(_RANKED))
    sizes = [_ledger_bytes(memory)]
    for _ in range(_ROUNDS):
        checking.check(memory._store, jobs, Operation("tick", makes=("Belief",)))
        sizes.append(_ledger_bytes(memory))
    first, last = (sizes[1] - sizes[0]) / _RANKED, (sizes[-1] - sizes[-2]) / _RANKED
    detail = f"{last:,.0f} against {first:,.0f} bytes a check"
    yield Result("Growth in the last 10,000 of 100,000 checks, against the first", last / first, 1.1, detail)


def _ledger_bytes(memory: Memory) -> int:
    with closing(sqlite3.connect(memory.path / "ledger.sqlite")) as ledger:
        size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return ledger.execute(size).fetchone()[0]


if __name__ == "__main__":
    parts = {"recall": recalling, "tick": ticking, "growth": growing}
    with scratch() as scratch_folder:
        sys.exit(report(row for name in sys.argv[1:] or parts for row in parts[name](scratch_folder)))
