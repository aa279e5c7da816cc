"""What every MCP server here shares."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import cleandoc

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

import camayoc
from camayoc._errors import CamayocError


def new_server(name: str, instructions: str) -> MCPServer:
    """A server that logs only warnings: at its default level the SDK copies failed calls to stderr."""
    return MCPServer(name, instructions=instructions, version=camayoc.__version__, log_level="WARNING")


def add_tool(
    server: MCPServer, tool: Callable[..., object], *, read_only: bool, open_world: bool = False
) -> None:
    """The function's name, docstring and signature describe the tool. `open_world` tools use the network."""

    @functools.wraps(tool)
    def call(**arguments: object) -> object:
        with _as_tool():
            return tool(**arguments)

    hints = ToolAnnotations(read_only_hint=read_only, open_world_hint=open_world)
    server.add_tool(call, description=cleandoc(tool.__doc__ or ""), annotations=hints)


@contextmanager
def _as_tool() -> Iterator[None]:
    try:
        yield
    except CamayocError as error:
        # The SDK shows the agent the text of no other exception.
        raise ToolError(str(error)) from None
    finally:
        # While serving, the SDK diverts stdout. What stayed in the buffer would reach the client later.
        sys.stdout.flush()
