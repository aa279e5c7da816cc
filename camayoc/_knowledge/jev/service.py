"""The only code that talks to Jev, with its key and its usage log."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, cast

from camayoc._base import limits, times
from camayoc._base.errors import (
    CamayocError,
    LimitError,
    NotFoundError,
    UnreachableError,
    UnreadableError,
    UsageError,
)
from camayoc._base.files import read_text
from camayoc._base.strict_json import compact
from camayoc._knowledge.jev.questions import (
    JevRequest,
    JevUsage,
    Question,
    Reply,
    State,
    noul,
    read_reply,
    request_for,
    unusable,
)
from camayoc._store.identity import config_folder

# Finding the TypeSafe key. No message quotes the key, or a variable that might hold it by mistake.


def find_key() -> str:
    for place, text in _places():
        if key := text.strip():
            if not re.fullmatch(r"[!-~]+", key):
                raise UnreadableError(
                    f"The TypeSafe key in {place} is malformed: it has a space, a control character or "
                    "a character outside ASCII. Put the key there and nothing else."
                )
            return key
    raise NotFoundError(
        f"There is no TypeSafe key. Put it in {_default_file()} or in a readable file named by "
        "TYPESAFE_API_KEY_FILE, or set TYPESAFE_API_KEY. A dry run needs none."
    )


def _places() -> Iterator[tuple[str, str]]:
    yield "TYPESAFE_API_KEY", os.environ.get("TYPESAFE_API_KEY", "")
    if named := os.environ.get("TYPESAFE_API_KEY_FILE"):
        yield "the file named by TYPESAFE_API_KEY_FILE", _read(Path(named))
    yield str(_default_file()), _read(_default_file())


def _default_file() -> Path:
    return config_folder() / "typesafe_api_key"


def _read(file: Path) -> str:
    # RuntimeError is an unknown `~user`.
    with suppress(CamayocError, RuntimeError):
        return read_text(file.expanduser())
    return ""


# The usage log: a line for each successful call, with its cost and nothing of what was asked.


def log_usage(tool: str, reply: Reply) -> None:
    """A log that cannot be written is passed over, since the answer is already paid for."""
    agent = os.environ.get("SHANTY_AGENT") or os.environ.get("BEADS_ACTOR") or "unknown"
    entry = {"at": times.stamp(times.now()), "agent": agent, "tool": tool, "model": reply.model}
    with suppress(OSError, RuntimeError):
        file = _log_file()
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a", encoding="utf-8") as log:
            log.write(json.dumps({**entry, **reply.usage}) + "\n")


def _log_file() -> Path:
    import platformdirs

    if named := os.environ.get("JEV_USAGE_LOG"):
        return Path(named).expanduser()
    if root := os.environ.get("SHANTY_ROOT"):
        return Path(root).expanduser() / "jev-usage.jsonl"
    return platformdirs.user_state_path("camayoc") / "usage.jsonl"


# The only code that talks to Jev: one request for each call, with no retry and no fallback answer.


class Service:
    """Raises at once if the SDK or the key is missing. `tool` names the caller in the usage log."""

    def __init__(self, tool: str) -> None:
        if find_spec("typesafe_sdk") is None:
            raise UnreachableError(
                "Calling Jev needs typesafe-sdk. Install Camayoc with its `jev` extra, as `camayoc[jev]`. "
                "A dry run works without it."
            )
        self._tool = tool
        self._key = find_key()

    def ask(self, request: JevRequest) -> Reply:
        reply = read_reply(request, self._post(request))
        log_usage(self._tool, reply)
        return reply

    def _post(self, request: JevRequest) -> object:
        from httpx2 import InvalidURL
        from pydantic import RootModel
        from typesafe_sdk import (
            RetryPolicy,
            TypeSafeAPIResponseValidationError,
            TypeSafeClient,
            TypeSafeError,
        )

        try:
            with TypeSafeClient(
                api_key=self._key,
                model=request["model"],
                retry=RetryPolicy(max_retries=0),
                timeout=limits.JEV_SECONDS,
                compression=False,
            ) as client:
                # The body as it came, so that live and replayed answers meet the same check.
                questions = cast(Any, request["questions"])
                return client.system_one(request["state"], questions, response_model=RootModel[object]).root
        except InvalidURL:
            raise UsageError(
                "TYPESAFE_BASE_URL is not a URL. Give the service's root, or unset it."
            ) from None
        except TypeSafeAPIResponseValidationError:
            raise unusable("it is not JSON") from None
        except TypeSafeError as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> CamayocError:
        # The service may echo the key, and the SDK may have cut its echo short with an ellipsis.
        words = str(error).replace(self._key, "***")[: limits.JEV_ERROR_CHARACTERS]
        detail = re.sub(r"\S*…", "…", words).rstrip(".") or type(error).__name__
        status = getattr(error, "status", None)
        if status == 413 or "max_tokens_exceeded" in f"{words} {getattr(error, 'body', '')}":
            return LimitError("The request has more tokens than Jev takes. Shorten it.")
        if status in (400, 422):
            return UsageError(f"Jev refused the request: {detail}. Mend it; a dry run shows it.")
        advice = "Check the TypeSafe key." if status in (401, 403) else "The call was not retried."
        return UnreachableError(f"Jev is unavailable: {detail}. {advice}")


# Many yes/no questions about one state, in as few requests as the limit allows.


class Nouls(NamedTuple):
    """A probability for each question, in order, and the usage of all the requests."""

    probabilities: list[float]
    usage: JevUsage
    model: str | None


def ask_nouls(state: State, instructions: Sequence[str], *, tool: str) -> Nouls:
    """Raises if any answer is missing. With no questions, nothing is sent and no key is needed."""
    requests = [request_for(state, batch) for batch in _batches(state, instructions)]
    replies = [Service(tool).ask(request) for request in requests]
    usage: JevUsage = {
        "input_tokens": sum(reply.usage["input_tokens"] or 0 for reply in replies),
        "output_tokens": sum(reply.usage["output_tokens"] or 0 for reply in replies),
    }
    probabilities = [answer["noul"] for reply in replies for answer in reply.answers.values()]
    return Nouls(probabilities, usage, replies[-1].model if replies else None)


def _batches(state: State, instructions: Sequence[str]) -> list[dict[str, Question]]:
    batches: list[dict[str, Question]] = []
    room = 0
    for number, question in enumerate(map(noul, instructions)):
        size = _bytes(question)
        if size > room or len(batches[-1]) == limits.JEV_QUESTIONS:
            batches.append({})
            room = limits.JEV_BATCH_BYTES - _bytes(state)
        batches[-1][f"q{number}"] = question
        room -= size
    return batches


def _bytes(value: object) -> int:
    return len(compact(value).encode(errors="replace"))
