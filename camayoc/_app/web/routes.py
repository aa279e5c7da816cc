"""The one way to declare a JSON route. The server and its OpenAPI description both follow from it."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from camayoc._agents.tools import Tool
from camayoc._governance.tokens import Role
from camayoc._memory import Memory


class Route(NamedTuple):
    """`role` is the least that may call it. `tool` runs in a worker thread, on the caller's own handle."""

    method: Literal["GET", "POST"]
    path: str
    role: Role
    tool: Tool


def route(method: Literal["GET", "POST"], path: str, role: Role, function: Callable[..., Any]) -> Route:
    """A route to `function(memory, **arguments)`, which returns any JSON value or raises a `CamayocError`.

    Its signature types the arguments, and its docstring describes it. A GET takes them from the query
    string, where a list is a repeated name, and must change nothing. A POST takes a JSON object.
    """
    return Route(method, path, role, _Whole(function))


class _Whole(Tool):
    """Its reply is not cut to fit an agent's context."""

    def call(self, memory: Memory, arguments: Mapping[str, Any]) -> Any:
        return self._function(memory, **self._checked(arguments))
