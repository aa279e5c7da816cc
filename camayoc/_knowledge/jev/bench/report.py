"""The report of a pilot or a replay. Rubrics and label channels are never pooled."""

from collections.abc import Mapping, Sequence
from typing import Any

from camayoc._knowledge.jev.bench.cases import CHANNELS, Case
from camayoc._knowledge.jev.bench.lines import Id, digest
from camayoc._knowledge.jev.bench.measures import Pair, measure
from camayoc._knowledge.jev.results import Result

UNTRUSTED = {"provenance": "inferred", "plane": "quarantine"}


def report(cases: Mapping[Id, Case], results: Mapping[Id, Result], failure: str | None = None) -> Result:
    """Every case counts: one with no result is `unavailable`, even if it was never sent."""
    by_rubric: dict[str, list[Case]] = {}
    for case in cases.values():
        by_rubric.setdefault(digest(case.rubric), []).append(case)
    dataset = [(case.id, case.request["state"], case.rubric, case.labels) for case in cases.values()]
    return {
        "slot": "ordinal",
        "status": "advisory" if results else "NOT RUN",
        "trusted": False,
        **UNTRUSTED,
        "abstain_rate": None,
        "n": len(cases),
        "observed": len(results),
        "unavailable": len(cases) - len(results),
        "failure": failure,
        "dataset_sha256": digest(dataset),
        "input_tokens": sum(result["usage"]["input_tokens"] or 0 for result in results.values()),
        "groups": [_group(each, channel, results) for each in by_rubric.values() for channel in CHANNELS],
    }


def _group(cases: Sequence[Case], channel: str, results: Mapping[Id, Result]) -> dict[str, Any]:
    labels = {case.id: case.labels[channel]["score"] for case in cases if channel in case.labels}
    answers = {id: results[id]["answer"] for id in labels if id in results}
    pairs = [
        Pair(id, answer["score"], labels[id], answer.get("confidence")) for id, answer in answers.items()
    ]
    return {
        "rubric": cases[0].rubric,
        "channel": channel,
        "labelled": len(labels),
        "missing_labels": len(cases) - len(labels),
        **measure(pairs),
    }
