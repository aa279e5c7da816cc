"""The only code that talks to Jev: one request for each call, with no retry and no fallback answer."""

import re
from importlib.util import find_spec
from typing import Any, cast

from camayoc._base import limits
from camayoc._base.errors import CamayocError, UnreachableError, UsageError
from camayoc._knowledge.jev.key import find_key
from camayoc._knowledge.jev.questions import Request
from camayoc._knowledge.jev.replies import Reply, read_reply, unusable
from camayoc._knowledge.jev.usage import log_usage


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

    def ask(self, request: Request) -> Reply:
        reply = read_reply(request, self._post(request))
        log_usage(self._tool, reply)
        return reply

    def _post(self, request: Request) -> object:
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
        if status in (400, 413, 422):
            return UsageError(f"Jev refused the request: {detail}. Mend it; a dry run shows it.")
        advice = "Check the TypeSafe key." if status in (401, 403) else "The call was not retried."
        return UnreachableError(f"Jev is unavailable: {detail}. {advice}")
