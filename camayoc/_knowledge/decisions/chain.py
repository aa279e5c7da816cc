"""The supersessions and amendments that lead to a decision, and on from it."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from pathlib import Path
from typing import TypedDict

from camayoc._knowledge.decisions.rows import describe
from camayoc._model.record import Record
from camayoc._model.standing import DecisionStatus
from camayoc._store.standing import Succession

_MOST_STEPS = 12
_LONGEST_TITLE = 200


class Step(TypedDict):
    """A decision in a chain. `supersedes` and `amends` hold the IRIs of other steps."""

    iri: str
    ref: str
    title: str
    status: DecisionStatus | None
    in_force: bool
    date: str | None
    supersedes: list[str]
    amends: list[str]


def chain(record: Record, succession: Succession, project: Path) -> tuple[list[Step], bool]:
    """The steps nearest to a live record, oldest first, and whether there are more. Alone, it has none.

    Its successor, and the last successor of that, are always among them.
    """
    nearest, found = [record], {record.iri}
    for each in nearest:
        fresh = (other for other in _beside(each, succession) if other.iri not in found)
        for other in islice(fresh, _MOST_STEPS + 1 - len(found)):
            found.add(other.iri)
            nearest.append(other)
    if len(nearest) == 1:
        return [], False
    shown, end = nearest[:_MOST_STEPS], succession.end_of_chain(record)
    if all(each.iri != end.iri for each in shown):
        shown[-1] = end
    return _in_order(_steps(shown, succession, project), succession), len(nearest) > _MOST_STEPS


def _beside(record: Record, succession: Succession) -> Iterator[Record]:
    yield from filter(None, map(succession.live, succession.standing(record).successors))
    yield from succession.amendments(record)
    yield from succession.amended(record)
    yield from succession.predecessors(record)


def _steps(records: list[Record], succession: Succession, project: Path) -> dict[str, Step]:
    steps: dict[str, Step] = {}
    for record in records:
        row = describe(record, succession, project)
        title = row["title"] or record.headline
        steps[record.iri] = {
            "iri": record.iri,
            "ref": row["ref"],
            "title": title if len(title) <= _LONGEST_TITLE else title[:_LONGEST_TITLE] + "…",
            "status": row["status"],
            "in_force": succession.standing(record).in_force,
            "date": row["date"],
            "supersedes": [r.iri for r in records if record.iri in succession.standing(r).successors],
            "amends": [r.iri for r in records if r.iri in row["amends"]],
        }
    return steps


def _in_order(steps: dict[str, Step], succession: Succession) -> list[Step]:
    """Each after what it changes, and otherwise by date. Amendments can form a ring, which goes by date."""
    dated = sorted(steps.values(), key=lambda step: (step["date"] or "", step["ref"]))
    before = {step["iri"]: {*step["supersedes"], *step["amends"]} for step in dated}
    for step in dated:
        # Where steps were left out, the end of the chain is tied to none of these.
        if (last := succession.latest(step["iri"])) != step["iri"] and last in before:
            before[last].add(step["iri"])
    try:
        return [steps[iri] for iri in TopologicalSorter(before).static_order()]
    except CycleError:
        return dated
