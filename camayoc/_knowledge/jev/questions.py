"""Jev's requests, and its replies checked against them."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict, cast

from camayoc._base import limits
from camayoc._base.errors import LimitError, UnreadableError, UsageError
from camayoc._base.strict_json import compact

# Building requests. A dry run, a live call and a replay all build theirs here.

State = str | dict[str, Any] | list[Any]
Question = dict[str, Any]

LONE_ID = "q"
NONE_OPTION = "none-of-these"

_MODEL = "jev-latest"
_NONE_TEXT = "None of the other options fits."


class JevRequest(TypedDict):
    """The body that the service receives."""

    state: State
    model: str
    questions: dict[str, Question]


def request_for(state: State, questions: Mapping[str, Question]) -> JevRequest:
    if not isinstance(state, str | dict | list) or not (state.strip() if isinstance(state, str) else state):
        raise UsageError("The state must be text, an object or an array, and not empty.")
    model = os.environ.get("TYPESAFE_DEFAULT_MODEL", "").strip() or _MODEL
    request: JevRequest = {"state": state, "model": model, "questions": dict(questions)}
    try:
        size = len(compact(request).encode())
    except (TypeError, ValueError, RecursionError):
        raise UsageError("The request is not JSON. Give only UTF-8 text and finite numbers.") from None
    if size > limits.JEV_REQUEST_BYTES:
        raise LimitError(f"The request is over the limit of {limits.JEV_REQUEST_BYTES:,} bytes. Shorten it.")
    return request


def noul(instructions: str, true: str | None = None, false: str | None = None) -> Question:
    given = {"true": true, "false": false}
    criteria = {side: _text(text, f"`{side}`") for side, text in given.items() if text not in (None, "")}
    return _question("noul", instructions, criteria)


def choice(instructions: str, criteria: Mapping[str, str], none_text: str | None = None) -> Question:
    if not isinstance(criteria, Mapping) or not criteria:
        raise UsageError('The criteria must map each option\'s id to its text, as in {"a": "Keep it"}.')
    if NONE_OPTION in criteria:
        raise UsageError(f"The id {NONE_OPTION} is reserved. Leave it out, and word it with the none text.")
    options = {_text(id, "An option's id"): _text(text, f"Option {id!r}") for id, text in criteria.items()}
    if none_text != "":
        options[NONE_OPTION] = _NONE_TEXT if none_text is None else _text(none_text, "The none text")
    if len(options) > limits.JEV_OPTIONS:
        raise LimitError(
            f"There are {len(options):,} options, counting any {NONE_OPTION}, and the limit is "
            f"{limits.JEV_OPTIONS}. Choose a group first, then an option within it."
        )
    return _question("choice", instructions, options)


def score(instructions: str, levels: Sequence[str]) -> Question:
    if not isinstance(levels, list | tuple) or not 2 <= len(levels) <= limits.JEV_LEVELS:
        raise UsageError(
            f'The levels must be a list of 2 to {limits.JEV_LEVELS} texts, lowest first: ["low", "high"].'
        )
    if len({_text(level, "Each level").strip() for level in levels}) < len(levels):
        raise UsageError("Two levels have the same text. Make them distinct.")
    return _question("score", instructions, list(levels))


def _question(kind: str, instructions: str, criteria: dict[str, str] | list[str]) -> Question:
    question: Question = {"type": kind, "instructions": _text(instructions, "The instructions")}
    return {**question, "criteria": criteria} if criteria else question


def _text(value: object, name: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise UsageError(f"{name} must be text, and not empty.")
    return value


# Checking what Jev said, live or replayed. An answer that does not fit its question is never used.

# Sums of probabilities can pass their bound in the last digits.
_ROUNDING = 1e-6


class JevAnswer(TypedDict):
    """It has the one of `noul`, `choice` and `score` that `type` names."""

    type: Literal["noul", "choice", "score"]
    noul: NotRequired[float]
    choice: NotRequired[str]
    score: NotRequired[float]
    confidence: NotRequired[float | None]
    legend: NotRequired[dict[str, Any]]
    probabilities: NotRequired[dict[str, float]]


class JevUsage(TypedDict):
    """A count is `None` if the service did not report it."""

    input_tokens: int | None
    output_tokens: int | None


class Reply(NamedTuple):
    answers: dict[str, JevAnswer]
    usage: JevUsage
    model: str


def read_reply(request: JevRequest, body: object) -> Reply:
    """One checked answer for each question. The errors quote nothing of the body, which may echo the key."""
    if not isinstance(body, dict) or not isinstance(body.get("model"), str):
        raise unusable("it does not name its model")
    given, usage = _members(body.get("answers")), _members(body.get("usage"))
    answers = {id: _answer(id, question, given.get(id)) for id, question in request["questions"].items()}
    tokens = _count(usage.get("input_tokens")), _count(usage.get("output_tokens"))
    return Reply(answers, {"input_tokens": tokens[0], "output_tokens": tokens[1]}, body["model"])


def is_within(value: object, highest: float) -> bool:
    """Whether it is a number from 0 to `highest`, which NaN and true are not."""
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= highest


def _answer(id: str, question: Question, given: object) -> JevAnswer:
    kind = question["type"]
    if not isinstance(given, dict) or given.get("type") != kind or kind not in given:
        raise unusable(f"it has no {kind} answer to the question {id!r}")
    if kind == "choice":
        if not isinstance(given[kind], str) or given[kind] not in question["criteria"]:
            raise unusable("its choice is unknown, not one of the options")
    else:
        _check_number(kind, given[kind], 1 if kind == "noul" else len(question["criteria"]) - 1)
    if given.get("confidence") is not None:
        _check_number("confidence", given["confidence"], 1)
    for name in ("probabilities", "legend"):
        if not isinstance(given.get(name, {}), dict):
            raise unusable(f"its {name} field is not an object")
    for probability in given.get("probabilities", {}).values():
        _check_number("probability", probability, 1)
    kept = ("type", kind, "confidence", "legend", "probabilities")
    return cast("JevAnswer", {name: given[name] for name in kept if name in given})


def _check_number(name: str, value: object, highest: int) -> None:
    if not is_within(value, highest + _ROUNDING):
        raise unusable(f"its {name} is not a finite number from 0 to {highest}")


def _members(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(value: object) -> int | None:
    return value if type(value) is int and value >= 0 else None


def unusable(reason: str) -> UnreadableError:
    return UnreadableError(f"Jev's reply cannot be used: {reason}. Nothing was decided.")


# What a call with one question returns, on every surface.


class JevResult(TypedDict):
    """A call has `answer`, `usage` and `model`, and a dry run has `sent` and `note` instead."""

    request: JevRequest
    answer: NotRequired[JevAnswer]
    usage: NotRequired[JevUsage]
    model: NotRequired[str]
    chose_none: NotRequired[bool]
    levels: NotRequired[list[str]]
    sent: NotRequired[bool]
    note: NotRequired[str]


def result_of(request: JevRequest, reply: Reply) -> JevResult:
    question, answer = request["questions"][LONE_ID], reply.answers[LONE_ID]
    result: JevResult = {"answer": answer, "request": request, "usage": reply.usage, "model": reply.model}
    if question["type"] == "choice":
        result["chose_none"] = answer["choice"] == NONE_OPTION
    elif question["type"] == "score":
        result["levels"] = question["criteria"]
    return result


def dry_result(request: JevRequest) -> JevResult:
    return {"request": request, "sent": False, "note": "A dry run: nothing was sent or logged."}
