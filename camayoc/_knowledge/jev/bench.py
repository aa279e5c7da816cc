"""The ordinal benchmark: how well Jev's scores on ordered rubrics agree with given labels."""

import hashlib
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, NotRequired, TextIO, TypedDict, TypeVar

from camayoc._base.errors import CamayocError, LimitError, UnreadableError, UsageError
from camayoc._base.files import StrPath, read_text
from camayoc._base.strict_json import parse_json
from camayoc._knowledge.jev import questions
from camayoc._knowledge.jev.questions import (
    LONE_ID,
    JevRequest,
    JevResult,
    is_within,
    read_reply,
    request_for,
    result_of,
)
from camayoc._knowledge.jev.service import Service

# JSON Lines files whose rows have ids, and the hashes that tie a response to its request.

T = TypeVar("T")
Id = str | int


def read_rows(file: StrPath, read: Callable[[dict[str, Any]], T]) -> dict[Id, T]:
    """What `read` makes of each row, by id. Any error names its line."""
    rows: dict[Id, T] = {}
    # Not splitlines(), which also splits at separators that JSON allows inside a string.
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(file)), 1):
        if not line.strip():
            continue
        try:
            row = parse_json(line, "It")
            if not isinstance(row, dict) or type(row.get("id")) not in (str, int) or row["id"] == "":
                raise UnreadableError("Each line must be one JSON object with an `id`.")
            if row["id"] in rows:
                raise UnreadableError(f"The id {row['id']!r} is repeated. Keep one row for each id.")
            rows[row["id"]] = read(row)
        except CamayocError as error:
            kind = LimitError if isinstance(error, LimitError) else UnreadableError
            raise kind(f"{file}, line {number}: {error}") from None
    return rows


def digest(value: object) -> str:
    """SHA-256 of a JSON value, whatever its spacing and the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


# The set of items to score. Labels stay here: only an item and its rubric enter a request.

CHANNELS = ("reference", "human")


class Case(NamedTuple):
    id: Id
    rubric: dict[str, Any]
    labels: dict[str, dict[str, Any]]
    request: JevRequest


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


# Agreement between scores and labels, for one rubric and one label channel.


class Pair(NamedTuple):
    id: Id
    score: float
    label: float
    confidence: float | None

    @property
    def distance(self) -> int:
        return abs(_bin(self.score) - _bin(self.label))


class BenchRow(TypedDict):
    id: Id
    score: float
    label: float
    confidence: float | None


class Agreement(TypedDict):
    """`conf_agree` and `conf_miss` are the mean confidence where the bins agree, and where they differ."""

    n: int
    exact: float | None
    within_one: float | None
    mae: float | None
    quadratic_weighted_kappa: float | None
    conf_agree: float | None
    conf_agree_n: int
    conf_miss: float | None
    conf_miss_n: int
    rows: list[BenchRow]


def measure(pairs: Sequence[Pair]) -> Agreement:
    agreed = [pair.confidence for pair in pairs if pair.confidence is not None and not pair.distance]
    missed = [pair.confidence for pair in pairs if pair.confidence is not None and pair.distance]
    return {
        "n": len(pairs),
        "exact": _mean(pair.distance == 0 for pair in pairs),
        "within_one": _mean(pair.distance <= 1 for pair in pairs),
        "mae": _mean(abs(pair.score - pair.label) for pair in pairs),
        "quadratic_weighted_kappa": _kappa(pairs),
        "conf_agree": _mean(agreed),
        "conf_agree_n": len(agreed),
        "conf_miss": _mean(missed),
        "conf_miss_n": len(missed),
        "rows": [{"id": p.id, "score": p.score, "label": p.label, "confidence": p.confidence} for p in pairs],
    }


def _kappa(pairs: Sequence[Pair]) -> float | None:
    scores, labels = [_bin(pair.score) for pair in pairs], [_bin(pair.label) for pair in pairs]
    # The squared differences of every score against every label, summed without visiting each.
    by_chance = len(pairs) * sum(level**2 for level in scores + labels) - 2 * sum(scores) * sum(labels)
    return 1 - len(pairs) * sum(pair.distance**2 for pair in pairs) / by_chance if by_chance else None


def _bin(score: float) -> int:
    return math.floor(score + 0.5)


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return math.fsum(listed) / len(listed) if listed else None


# The report of a pilot or a replay. Rubrics and label channels are never pooled.

UNTRUSTED = {"provenance": "inferred", "plane": "quarantine"}


class BenchGroup(Agreement):
    rubric: dict[str, Any]
    channel: str
    labelled: int
    missing_labels: int


class BenchRequest(TypedDict):
    id: Id
    request: JevRequest
    request_sha256: str


class BenchReport(TypedDict):
    """A preview has `sent`, `calls` and `requests`. A pilot or a replay has the members after those."""

    slot: Literal["ordinal"]
    status: Literal["DRY RUN", "NOT RUN", "advisory"]
    sent: NotRequired[bool]
    calls: NotRequired[int]
    requests: NotRequired[list[BenchRequest]]
    trusted: NotRequired[bool]
    provenance: NotRequired[Literal["inferred"]]
    plane: NotRequired[Literal["quarantine"]]
    abstain_rate: NotRequired[None]
    n: NotRequired[int]
    observed: NotRequired[int]
    unavailable: NotRequired[int]
    failure: NotRequired[str | None]
    dataset_sha256: NotRequired[str]
    input_tokens: NotRequired[int]
    groups: NotRequired[list[BenchGroup]]


def report(
    cases: Mapping[Id, Case], results: Mapping[Id, JevResult], failure: str | None = None
) -> BenchReport:
    """Every case counts: one with no result is `unavailable`, even if it was never sent."""
    by_rubric: dict[str, list[Case]] = {}
    for case in cases.values():
        by_rubric.setdefault(digest(case.rubric), []).append(case)
    dataset = [(case.id, case.request["state"], case.rubric, case.labels) for case in cases.values()]
    return {
        "slot": "ordinal",
        "status": "advisory" if results else "NOT RUN",
        "trusted": False,
        "provenance": "inferred",
        "plane": "quarantine",
        "abstain_rate": None,
        "n": len(cases),
        "observed": len(results),
        "unavailable": len(cases) - len(results),
        "failure": failure,
        "dataset_sha256": digest(dataset),
        "input_tokens": sum(result["usage"]["input_tokens"] or 0 for result in results.values()),
        "groups": [_group(each, channel, results) for each in by_rubric.values() for channel in CHANNELS],
    }


def _group(cases: Sequence[Case], channel: str, results: Mapping[Id, JevResult]) -> BenchGroup:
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


# The three ways to run: a preview, a pilot that pays for its calls, and a replay of a pilot's rows.


def bench(
    file: StrPath, *, live: bool, max_calls: int | None, output: StrPath | None, responses: StrPath | None
) -> BenchReport:
    if live and responses is not None:
        raise UsageError("A run is live or a replay, not both. Drop --live or --responses.")
    if live and (max_calls is None or output is None):
        raise UsageError("A live run needs --max-calls, and --output with the name of a new file.")
    if not live and (max_calls is not None or output is not None):
        raise UsageError("--max-calls and --output are for a live run. Add --live, or drop them.")
    cases = read_cases(file)
    if max_calls is not None and output is not None:
        return _pilot(cases, max_calls, Path(output))
    return _preview(cases) if responses is None else _replay(cases, responses)


def _preview(cases: Mapping[Id, Case]) -> BenchReport:
    requests = [_asked(case) for case in cases.values()]
    return {"slot": "ordinal", "status": "DRY RUN", "sent": False, "calls": len(cases), "requests": requests}


def _pilot(cases: Mapping[Id, Case], max_calls: int, output: Path) -> BenchReport:
    if max_calls < len(cases):
        raise UsageError(f"The set needs {len(cases):,} calls, and --max-calls is {max_calls:,}. Raise it.")
    # First, so that a missing key leaves no empty file to block the next try.
    service = Service("jev_bench")
    results: dict[Id, JevResult] = {}
    with _create(output) as rows:
        for case in cases.values():
            try:
                results[case.id] = result_of(case.request, service.ask(case.request))
            except CamayocError as error:
                _keep(rows, case, status="unavailable", error=type(error).__name__)
                return report(cases, results, failure=f"Stopped at {case.id!r}. {error}")
            _keep(rows, case, status="observed", result=results[case.id])
    return report(cases, results)


def _create(output: Path) -> TextIO:
    if str(output) == "-":
        raise UsageError("The rows go to a file, and the report to standard output. Name a new file.")
    try:
        return output.open("x", encoding="utf-8")
    except FileExistsError:
        raise UsageError(f"{output} exists, and a pilot overwrites nothing. Name a new file.") from None
    except OSError as error:
        raise UsageError(f"{output} cannot be created: {error.strerror}. Nothing was sent.") from None


def _keep(rows: TextIO, case: Case, **outcome: object) -> None:
    print(json.dumps({**_asked(case), **UNTRUSTED, **outcome}), file=rows, flush=True)


def _asked(case: Case) -> BenchRequest:
    return {"id": case.id, "request": case.request, "request_sha256": digest(case.request)}


def _replay(cases: Mapping[Id, Case], responses: StrPath) -> BenchReport:
    rows = read_rows(responses, lambda row: _replayed(cases, row))
    return report(cases, {id: result for id, result in rows.items() if result})


def _replayed(cases: Mapping[Id, Case], row: dict[str, Any]) -> JevResult | None:
    if row["id"] not in cases:
        raise UnreadableError(f"The id {row['id']!r} is unknown. Replay with the set that the pilot used.")
    request = cases[row["id"]].request
    if row.get("request_sha256") != digest(request):
        raise UnreadableError(
            f"The row for {row['id']!r} is stale: it answers another item, rubric or model. Run a new pilot."
        )
    if row.get("status") == "unavailable":
        return None
    result = row.get("result")
    if row.get("status") != "observed" or not isinstance(result, dict):
        raise UnreadableError("The `status` must be `unavailable`, or `observed` with a `result`.")
    return result_of(request, read_reply(request, {**result, "answers": {LONE_ID: result.get("answer")}}))
