"""Many yes/no questions about one state, in as few requests as the limit allows."""

from collections.abc import Sequence
from typing import NamedTuple

from camayoc._base import limits
from camayoc._knowledge.jev.questions import State, noul, request_for
from camayoc._knowledge.jev.replies import Usage
from camayoc._knowledge.jev.service import Service


class Nouls(NamedTuple):
    """A probability for each question, in order, and the usage of all the requests."""

    probabilities: list[float]
    usage: Usage
    model: str | None


def ask_nouls(state: State, instructions: Sequence[str], *, tool: str) -> Nouls:
    """Raises if any answer is missing. With no questions, nothing is sent and no key is needed."""
    questions, size = [(f"q{n}", noul(each)) for n, each in enumerate(instructions)], limits.JEV_QUESTIONS
    requests = [request_for(state, dict(questions[at : at + size])) for at in range(0, len(questions), size)]
    replies = [Service(tool).ask(request) for request in requests]
    usage: Usage = {
        "input_tokens": sum(reply.usage["input_tokens"] or 0 for reply in replies),
        "output_tokens": sum(reply.usage["output_tokens"] or 0 for reply in replies),
    }
    probabilities = [answer["noul"] for reply in replies for answer in reply.answers.values()]
    return Nouls(probabilities, usage, replies[-1].model if replies else None)
