"""The set of items to score. Labels stay here: only an item and its rubric enter a request."""

from typing import Any, NamedTuple

from camayoc._base.errors import UnreadableError
from camayoc._base.files import StrPath
from camayoc._knowledge.jev import questions
from camayoc._knowledge.jev.bench.lines import Id, read_rows
from camayoc._knowledge.jev.questions import LONE_ID, Request, request_for
from camayoc._knowledge.jev.replies import is_within

CHANNELS = ("reference", "human")


class Case(NamedTuple):
    id: Id
    rubric: dict[str, Any]
    labels: dict[str, dict[str, Any]]
    request: Request


def read_cases(file: StrPath) -> dict[Id, Case]:
    cases = read_rows(file, _case)
    if not cases:
        raise UnreadableError(f"{file} has no items. Give one JSON object a line.")
    return cases


def _case(row: dict[str, Any]) -> Case:
    given = row.get("rubric")
    if not row.get("item") or not isinstance(given, dict) or not {"instructions", "levels"} <= given.keys():
        raise UnreadableError("Give an `item`, and a `rubric` with `instructions` and `levels`.")
    rubric = {"instructions": given["instructions"], "levels": given["levels"]}
    request = request_for(row["item"], {LONE_ID: questions.score(**rubric)})
    return Case(row["id"], rubric, _labels(row, len(rubric["levels"]) - 1), request)


def _labels(row: dict[str, Any], highest: int) -> dict[str, dict[str, Any]]:
    labels = {} if row.get("labels") is None else row["labels"]
    # Other keys are the author's own, but this slip would quietly leave an item unlabelled.
    misspelt = "labels" not in row and any(key.strip().lower() in ("label", "labels") for key in row)
    if misspelt or not isinstance(labels, dict) or labels.keys() - CHANNELS:
        raise UnreadableError("Labels go in an object `labels`, under `reference`, `human` or both.")
    return {
        channel: _label(channel, label, highest) for channel, label in labels.items() if label is not None
    }


def _label(channel: str, label: object, highest: int) -> dict[str, Any]:
    if not isinstance(label, dict) or not is_within(label.get("score"), highest):
        raise UnreadableError(f"The {channel} label needs a `score`, a number from 0 to {highest}.")
    if not all(isinstance(label.get(name), str) and label[name].strip() for name in ("judge", "source")):
        raise UnreadableError(f"The {channel} label needs a `judge` and a `source`, as text.")
    return {**label, "score": float(label["score"])}
