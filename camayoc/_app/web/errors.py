"""The one translation of errors into HTTP."""

from collections.abc import Mapping

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from camayoc._base.errors import (
    BusyError,
    CamayocError,
    ForbiddenError,
    LimitError,
    NotFoundError,
    QueryStoppedError,
    RateLimitError,
    RefusedError,
    TooDeepError,
    UnreachableError,
    UnreadableError,
    UsageError,
)
from camayoc._base.strict_json import dumps


class UnauthenticatedError(ForbiddenError):
    """The request needs a token, or its token is unknown."""

    kind = "unauthenticated"


class MediaTypeError(UsageError):
    """The route cannot read a body of this type."""


class NotAcceptableError(UsageError):
    """The answer cannot be given in any type that the client accepts."""


_STATUSES: dict[type, int] = {
    UsageError: 400,
    UnreadableError: 400,
    TooDeepError: 400,
    UnauthenticatedError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    NotAcceptableError: 406,
    LimitError: 413,
    MediaTypeError: 415,
    RefusedError: 422,
    RateLimitError: 429,
    UnreachableError: 503,
    QueryStoppedError: 503,
    CamayocError: 500,
}


def as_json(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    # A message can quote a lone surrogate, which only an escape can carry.
    body = dumps(value, separators=(",", ":")).encode(errors="backslashreplace")
    return Response(body, status, headers, "application/json")


def translate(request: Request, error: Exception) -> Response:
    """The command line's JSON, or text for a SPARQL client that did not ask for JSON."""
    if isinstance(error, HTTPException):
        kind = NotFoundError if error.status_code == 404 else UsageError
        said = kind(f"{error.detail}. /openapi.json lists the routes and their methods.")
        return as_json(said.as_json(), error.status_code, error.headers)
    if isinstance(error, OSError):
        error = UnreachableError(f"The store cannot be used: {error.strerror or error}.")
    if not isinstance(error, CamayocError):
        error = CamayocError("The request failed unexpectedly. The server's log has the cause.")
    status, headers = _status(error), _headers(error)
    if request.scope["path"].endswith("/sparql") and "application/json" not in request.headers.get(
        "accept", ""
    ):
        return Response(f"{error}\n".encode(errors="backslashreplace"), status, headers, "text/plain")
    return as_json(error.as_json(), status, headers)


def _status(error: CamayocError) -> int:
    if isinstance(error, ForbiddenError) and error.violations:
        return 422  # The gate refused the records, not their sender.
    return next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)


def _headers(error: CamayocError) -> dict[str, str]:
    if isinstance(error, UnauthenticatedError):
        return {"WWW-Authenticate": 'Bearer realm="camayoc"'}
    if isinstance(error, RateLimitError):
        return {"Retry-After": str(error.retry_after)}
    return {"Retry-After": "1"} if isinstance(error, BusyError) else {}
