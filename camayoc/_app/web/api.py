"""The JSON API: the one way to declare a route, and the agents' tools as routes."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from starlette.responses import Response

from camayoc._agents.tools import TOOLS, Tool
from camayoc._app.web import openapi
from camayoc._app.web.endpoints import Call, Endpoint, is_as_of
from camayoc._app.web.errors import as_json
from camayoc._base.errors import UsageError
from camayoc._base.strict_json import parse_json
from camayoc._governance.tokens import TokenRole
from camayoc._memory import Memory


class Route(NamedTuple):
    """`role` is the least that may call it. `tool` runs in a worker thread, on the caller's own handle."""

    method: Literal["GET", "POST"]
    path: str
    role: TokenRole
    tool: Tool


def route(method: Literal["GET", "POST"], path: str, role: TokenRole, function: Callable[..., Any]) -> Route:
    """A route to `function(memory, **arguments)`, which returns any JSON value or raises a `CamayocError`.

    The server and its OpenAPI description follow from its signature and docstring. A GET takes its
    arguments from the query string, where a list is a repeated name, and must change nothing. A POST takes
    a JSON object.
    """
    return Route(method, path, role, _Whole(function))


class _Whole(Tool):
    """Its reply is not cut to fit an agent's context."""

    def call(self, memory: Memory, arguments: Mapping[str, Any]) -> Any:
        return self.function(memory, **self._checked(arguments))


def shapes(memory: Memory) -> dict[str, str]:
    """The N-Triples of each shape set in force, by its name."""
    return memory.shapes._definitions()


def forget(memory: Memory, ref: str, reason: str | None = None) -> Any:
    """End a live record. It stays in history."""
    return memory.forget(ref, reason=reason)


ROUTES = [
    *(Route("POST", f"/api/{name}", "agent" if t.writes else "reader", t) for name, t in TOOLS.items()),
    route("GET", "/api/shapes", "reader", shapes),
    route("POST", "/api/forget", "owner", forget),
]

SESSION = Endpoint(
    "GET",
    "/api/session",
    "reader",
    lambda call: as_json(call.caller._asdict()),
    openapi.operation("Who is calling: `name`, which is null without a token, and `role`."),
)


def endpoint(declared: Route) -> Endpoint:
    method, path, role, tool = declared

    def answer(call: Call) -> Response:
        arguments = _from_query(call, tool.schema) if method == "GET" else _from_body(call)
        return as_json(tool.call(call.memory, arguments))

    if method == "GET":
        operation = openapi.operation(tool.description, query=tool.schema)
    else:
        operation = openapi.operation(tool.description, body={openapi.JSON: tool.schema})
    return Endpoint(method, path, role, answer, operation, queries=tool.name in ("query", "ask"))


def _from_query(call: Call, schema: dict[str, Any]) -> dict[str, Any]:
    given = call.request.query_params
    lists = {name for name, each in schema["properties"].items() if each.get("type") == "array"}
    return {name: given.getlist(name) if name in lists else given[name] for name in given}


def _from_body(call: Call) -> dict[str, Any]:
    # Other names in the URL are ignored, but to ignore this one would pass the present off as the past.
    if any(map(is_as_of, call.request.query_params)):
        raise UsageError("This route reads no `as_of` from the URL. If it takes one, put it in the body.")
    if not call.body:
        return {}
    call.media_type([openapi.JSON])
    arguments = parse_json(call.text, "The body")
    if not isinstance(arguments, dict):
        raise UsageError("The body must be a JSON object of arguments.")
    return arguments
