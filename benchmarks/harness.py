"""What the benchmarks share: side-by-side timing, stores of invented records, and the table of results."""

import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rich.console import Console
from rich.table import Table

from camayoc import Memory
from camayoc._store.identity import MARKERS

# Benchmarks act as the owner, whoever's shell runs them.
for _name in (*MARKERS, "CAMAYOC_AGENT"):
    os.environ.pop(_name, None)

Calls = Iterator[Callable[[], object]]
"""One side of a comparison. Only the calls are timed, not the work of yielding them."""

KEPT = Path(os.environ.get("CAMAYOC_BENCHMARK_STORES", "/var/tmp/camayoc-benchmarks"))
"""Where the stores that take minutes to build stay between runs."""

_WARM_UP = 3
_BATCH = 5_000
_WORDS = (
    "queue cache schema deploy retry index service billing latency replica token release worker storage "
    "gateway timeout backup tenant stream review budget cluster migration endpoint contract rollback"
)


class Result(NamedTuple):
    """A ratio, with the two figures behind it in `detail`. The target is a ceiling unless `faster`."""

    measure: str
    ratio: float
    target: float
    detail: str
    faster: bool = False

    @property
    def met(self) -> bool:
        return self.ratio >= self.target if self.faster else self.ratio <= self.target


def at_most(measure: str, target: float, ours: float, baseline: float) -> Result:
    return Result(measure, ours / baseline, target, _times(ours, baseline))


def faster(measure: str, target: float, ours: float, baseline: float) -> Result:
    return Result(measure, baseline / ours, target, _times(ours, baseline), faster=True)


def medians(*sides: Calls, rounds: int, turn: int = 1) -> list[float]:
    """Each side's median seconds. They take turns in shuffled order, so that noise falls on all alike.

    A turn is `turn` calls. Its first finds the caches cold, and the disk busy with the last side's work.
    """
    chance = random.Random(0)
    timings: list[list[float]] = [[] for _ in sides]
    for _ in range(_WARM_UP + rounds):
        for side in chance.sample(range(len(sides)), len(sides)):
            timings[side] += map(_seconds, islice(sides[side], turn))
    return [statistics.median(seconds[_WARM_UP * turn :]) for seconds in timings]


def report(results: Iterable[Result]) -> int:
    """Print the table. Returns the exit status: 1 if a target was missed."""
    results = list(results)
    table = Table("measure", "figures", "ratio", "target", "met", box=None)
    for result in results:
        target = f"at least {result.target:g}× faster" if result.faster else f"at most {result.target:g}×"
        met = "yes" if result.met else "NO"
        table.add_row(result.measure, result.detail, f"{result.ratio:.2f}×", target, met)
    Console(width=160, markup=False).print(table)
    return 0 if all(result.met for result in results) else 1


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder for stores, with its own signing key. It is under TMPDIR, else /var/tmp: /tmp is often RAM."""
    with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/var/tmp")) as folder:
        os.environ["CAMAYOC_KEY_FILE"] = str(Path(folder, "key"))
        yield Path(folder)


def decision(number: int) -> dict[str, str]:
    """The arguments of `decide` for an invented decision. The same number gives the same one."""
    chance = random.Random(number)
    title, choice, why, over, about = (" ".join(chance.sample(_WORDS.split(), n)) for n in (4, 8, 20, 3, 1))
    said = {"title": title, "choice": f"{choice} {number}", "why": why, "over": over, "about": about}
    return {**said, "provenance": "declared", "by": "benchmark"}


def decision_turtle(number: int) -> str:
    """The triples that `decide` would write for it, under an IRI as long and as scattered."""
    return (
        '<urn:camayoc:decision:{name}> a cam:Decision ; rdfs:label "{title}" ; cam:chose "{choice}" ;'
        ' cam:rationale "{why}" ; cam:over "{over}" ; cam:about "{about}" ; cam:status "accepted" ;'
        ' cam:provenance "{provenance}" ; cam:declaredBy "{by}" .\n'
    ).format(name=random.Random(number).randbytes(10).hex(), **decision(number))


def filled(folder: Path, size: int, turtle: Callable[[int], str] = decision_turtle) -> Memory:
    """A new store with the records numbered from 0 to `size` - 1, written through the gate in batches."""
    return _fill(Memory.init(folder), range(size), turtle)


def mixed_turtle(number: int) -> str:
    """Six decisions in ten. The rest are a fact, a note, a lead and a blocked work item."""
    said, text = 'cam:provenance "declared" ; cam:declaredBy "ryu" .\n', decision(number)["choice"]
    value, aged = f'cam:value "{text}"', 'cam:maxAge "P3D"'
    others = (
        f'<urn:camayoc:fact:s{number}.plan> a cam:Fact ; cam:key "s{number}.plan" ; {value} ; {said}',
        f'<urn:note:{number}> a cam:Note ; cam:content "{text}" ; {said}',
        f'<urn:lead:{number}> a cam:Decision ; cam:chose "{text}" ; cam:provenance "inferred" .\n',
        f"<urn:work:{number}> a cam:WorkItem ; cam:blockedOn <urn:work:{number + 10}> ; {aged} ; {said}",
    )
    return others[number % 10] if number % 10 < len(others) else decision_turtle(number)


def kept(size: int) -> Memory:
    """A store of at least `size` mixed records that outlives the run. A build that was cut short goes on.

    From here on, this process and its children sign with the key that is kept beside it.
    """
    KEPT.mkdir(parents=True, exist_ok=True)
    os.environ["CAMAYOC_KEY_FILE"] = str(KEPT / "key")
    memory = Memory.init(KEPT / str(size))
    return _fill(memory, range(memory.status()["records"], size), mixed_turtle)


def _fill(memory: Memory, numbers: range, turtle: Callable[[int], str]) -> Memory:
    records = map(turtle, numbers)
    while batch := "".join(islice(records, _BATCH)):
        memory.write(batch, format="turtle")
    return memory


def _seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _times(ours: float, baseline: float) -> str:
    return f"{ours * 1000:.3f} ms against {baseline * 1000:.3f} ms"
