"""Jev's front door."""

from collections.abc import Mapping, Sequence

from camayoc._base.files import StrPath
from camayoc._knowledge.jev import questions
from camayoc._knowledge.jev.bench import BenchReport, bench
from camayoc._knowledge.jev.questions import (
    LONE_ID,
    JevResult,
    Question,
    State,
    dry_result,
    request_for,
    result_of,
)
from camayoc._knowledge.jev.service import Service


class Jev:
    """Typed decisions by TypeSafe's model. Each call sends one request, and returns its answer or raises.

    A result has `answer`, `request`, `usage` and `model`. Keep all four with a decision, and tag it
    `inferred`. With `dry_run` nothing is sent or logged, and the result has `request`, `sent` and `note`.
    `tool` names the calls in the usage log, in place of `jev_noul` and so on.

    Any call raises `UsageError` for a bad argument, `LimitError` for too large a request, `NotFoundError`
    without a key, `UnreachableError` if the service does not answer, and `UnreadableError` for a bad reply.
    """

    def __init__(self, *, tool: str | None = None) -> None:
        self._tool = tool

    def noul(
        self,
        state: State,
        instructions: str,
        true: str | None = None,
        false: str | None = None,
        dry_run: bool = False,
    ) -> JevResult:
        """Return the probability of yes, as `answer["noul"]`. `true` and `false` say what yes and no mean."""
        return self._ask(state, questions.noul(instructions, true, false), dry_run)

    def choice(
        self,
        state: State,
        instructions: str,
        criteria: Mapping[str, str],
        none_text: str | None = None,
        dry_run: bool = False,
    ) -> JevResult:
        """Return one id of `criteria` as `answer["choice"]`, or `none-of-these`, which sets `chose_none`.

        A `none_text` of "" bars that option.
        """
        return self._ask(state, questions.choice(instructions, criteria, none_text), dry_run)

    def score(
        self, state: State, instructions: str, levels: Sequence[str], dry_run: bool = False
    ) -> JevResult:
        """Return the expected place among `levels`, from 0, as `answer["score"]`. It can be fractional."""
        return self._ask(state, questions.score(instructions, levels), dry_run)

    def bench(
        self,
        file: StrPath,
        *,
        live: bool = False,
        max_calls: int | None = None,
        output: StrPath | None = None,
        responses: StrPath | None = None,
    ) -> BenchReport:
        """Compare scores with a file's labels: as a preview, as a `live` pilot, or from saved `responses`.

        A pilot stops at its first failure and still reports, so check `unavailable`. Returns the report.
        Raises `NotFoundError` or `UnreadableError` if a file cannot be read.
        """
        return bench(file, live=live, max_calls=max_calls, output=output, responses=responses)

    def _ask(self, state: State, question: Question, dry_run: bool) -> JevResult:
        request = request_for(state, {LONE_ID: question})
        if dry_run:
            return dry_result(request)
        return result_of(request, Service(self._tool or f"jev_{question['type']}").ask(request))
