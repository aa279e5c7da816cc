"""The three ways to run: a preview, a pilot that pays for its calls, and a replay of a pilot's rows."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TextIO

from camayoc._base.errors import CamayocError, UnreadableError, UsageError
from camayoc._base.files import StrPath
from camayoc._knowledge.jev.bench.cases import Case, read_cases
from camayoc._knowledge.jev.bench.lines import Id, digest, read_rows
from camayoc._knowledge.jev.bench.report import UNTRUSTED, report
from camayoc._knowledge.jev.questions import LONE_ID
from camayoc._knowledge.jev.replies import read_reply
from camayoc._knowledge.jev.results import Result, result_of
from camayoc._knowledge.jev.service import Service


def bench(
    file: StrPath, *, live: bool, max_calls: int | None, output: StrPath | None, responses: StrPath | None
) -> Result:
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


def _preview(cases: Mapping[Id, Case]) -> Result:
    requests = [_asked(case) for case in cases.values()]
    return {"slot": "ordinal", "status": "DRY RUN", "sent": False, "calls": len(cases), "requests": requests}


def _pilot(cases: Mapping[Id, Case], max_calls: int, output: Path) -> Result:
    if max_calls < len(cases):
        raise UsageError(f"The set needs {len(cases):,} calls, and --max-calls is {max_calls:,}. Raise it.")
    # First, so that a missing key leaves no empty file to block the next try.
    service = Service("jev_bench")
    results: dict[Id, Result] = {}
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


def _asked(case: Case) -> dict[str, Any]:
    return {"id": case.id, "request": case.request, "request_sha256": digest(case.request)}


def _replay(cases: Mapping[Id, Case], responses: StrPath) -> Result:
    rows = read_rows(responses, lambda row: _replayed(cases, row))
    return report(cases, {id: result for id, result in rows.items() if result})


def _replayed(cases: Mapping[Id, Case], row: dict[str, Any]) -> Result | None:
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
