"""Building requests. A dry run, a live call and a replay all build theirs here."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from camayoc._base import limits
from camayoc._base.errors import LimitError, UsageError
from camayoc._base.strict_json import compact

State = str | dict[str, Any] | list[Any]
Question = dict[str, Any]

LONE_ID = "q"
NONE_OPTION = "none-of-these"

_MODEL = "jev-latest"
_NONE_TEXT = "None of the other options fits."


class Request(TypedDict):
    """The body that the service receives."""

    state: State
    model: str
    questions: dict[str, Question]


def request_for(state: State, questions: Mapping[str, Question]) -> Request:
    if not isinstance(state, str | dict | list) or not (state.strip() if isinstance(state, str) else state):
        raise UsageError("The state must be text, an object or an array, and not empty.")
    model = os.environ.get("TYPESAFE_DEFAULT_MODEL", "").strip() or _MODEL
    request: Request = {"state": state, "model": model, "questions": dict(questions)}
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
