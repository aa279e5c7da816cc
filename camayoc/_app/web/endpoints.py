"""What every route does: admit the caller, read a bounded body, and answer in a worker thread."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from werkzeug.http import parse_options_header

from camayoc._app.web.access import Caller
from camayoc._app.web.errors import MediaTypeError
from camayoc._base import limits
from camayoc._base.errors import LimitError, UnreadableError, UsageError
from camayoc._governance.tokens import TokenRole
from camayoc._memory import Memory


class Call(NamedTuple):
    """A request that was admitted, with its whole body and its caller's handle."""

    request: Request
    body: bytes
    caller: Caller
    memory: Memory

    def media_type(self, known: Collection[str]) -> str:
        """The body's type, without parameters. It must be a known one."""
        given = parse_options_header(self.request.headers.get("content-type"))[0].lower()
        if given not in known:
            raise MediaTypeError(f"Send the body with one of these as Content-Type: {', '.join(known)}.")
        return given

    @property
    def text(self) -> str:
        headers = self.request.headers
        if headers.get("content-encoding", "identity").lower() != "identity":
            raise MediaTypeError("Send the body without a Content-Encoding.")
        charset = parse_options_header(headers.get("content-type"))[1].get("charset", "utf-8").lower()
        if charset not in ("utf-8", "utf8") and not self.body.isascii():
            raise MediaTypeError("Send the body as UTF-8.")
        try:
            return self.body.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise UnreadableError("The body is not UTF-8. Send it as UTF-8.") from None


class Endpoint(NamedTuple):
    """`operation` is its part of the OpenAPI description. One that `queries` may wait long for a worker."""

    method: str
    path: str
    role: TokenRole
    answer: Callable[[Call], Response]
    operation: dict[str, Any]
    queries: bool = False


def is_as_of(name: str) -> bool:
    """Whether a parameter is `as_of`, however it is spelt."""
    return name.lower().replace("_", "").replace("-", "") == "asof"


async def read_body(request: Request, limit: int) -> bytes:
    """Stops at the limit, whatever length was declared."""
    too_large = LimitError(f"The request is larger than the limit of {limit:,} bytes. Split it.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        with anyio.fail_after(limits.REQUEST_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise UsageError("The body did not arrive whole. Send it again.") from None
    return bytes(body)
