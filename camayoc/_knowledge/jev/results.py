"""What a call with one question returns, on every surface."""

from typing import Any

from camayoc._knowledge.jev.questions import LONE_ID, NONE_OPTION, Request
from camayoc._knowledge.jev.replies import Reply

Result = dict[str, Any]


def result_of(request: Request, reply: Reply) -> Result:
    question, answer = request["questions"][LONE_ID], reply.answers[LONE_ID]
    result: Result = {"answer": answer, "request": request, "usage": reply.usage, "model": reply.model}
    if question["type"] == "choice":
        result["chose_none"] = answer["choice"] == NONE_OPTION
    elif question["type"] == "score":
        result["levels"] = question["criteria"]
    return result


def dry_result(request: Request) -> Result:
    return {"request": request, "sent": False, "note": "A dry run: nothing was sent or logged."}
