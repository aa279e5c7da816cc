"""Checking what Jev said, live or replayed. An answer that does not fit its question is never used."""

from typing import Any, NamedTuple, TypedDict

from camayoc._base.errors import UnreadableError
from camayoc._knowledge.jev.questions import Question, Request

Answer = dict[str, Any]

# Sums of probabilities can pass their bound in the last digits.
_ROUNDING = 1e-6


class Usage(TypedDict):
    """A count is `None` if the service did not report it."""

    input_tokens: int | None
    output_tokens: int | None


class Reply(NamedTuple):
    answers: dict[str, Answer]
    usage: Usage
    model: str


def read_reply(request: Request, body: object) -> Reply:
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


def _answer(id: str, question: Question, given: object) -> Answer:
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
    return {
        name: given[name] for name in ("type", kind, "confidence", "legend", "probabilities") if name in given
    }


def _check_number(name: str, value: object, highest: int) -> None:
    if not is_within(value, highest + _ROUNDING):
        raise unusable(f"its {name} is not a finite number from 0 to {highest}")


def _members(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(value: object) -> int | None:
    return value if type(value) is int and value >= 0 else None


def unusable(reason: str) -> UnreadableError:
    return UnreadableError(f"Jev's reply cannot be used: {reason}. Nothing was decided.")
