"""The MCP server, over streamable HTTP."""

import anyio
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from camayoc._agents.mcp import memory
from camayoc._app.web.access import Access, Caller
from camayoc._app.web.endpoints import read_body
from camayoc._app.web.settings import ServeSettings, within_limits
from camayoc._base.strict_json import refuse_deep_json
from camayoc._memory import Memory


class Mcp:
    """It keeps no sessions, so each request stands on its own token. Serve it inside `sessions.run()`."""

    def __init__(self, access: Access, settings: ServeSettings) -> None:
        self._access = access
        self._settings = settings
        self.sessions = StreamableHTTPSessionManager(
            memory.server(self._handle),
            json_response=True,
            stateless=True,
            max_request_body_size=settings.request_bytes,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        request.state.caller = await self._access.admit(request, "reader")
        body = await read_body(request, self._settings.request_bytes)
        await anyio.to_thread.run_sync(refuse_deep_json, body.decode(errors="replace"))
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def again() -> Message:
            return unread.pop() if unread else await receive()

        with within_limits(receive, self._settings):
            await self.sessions.handle_request(scope, again, send)

    def _handle(self, request: memory.Request) -> Memory:
        assert request.request is not None
        name, role = request.request.state.caller
        # A model is at the other end, whoever's token it was given.
        return self._access.handle(Caller(name, "agent" if role == "owner" else role), "mcp")
