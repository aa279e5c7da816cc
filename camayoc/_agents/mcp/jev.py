"""The `jev` MCP server."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import cleandoc
from typing import Annotated, Any, Literal

from mcp import MCPError
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import INVALID_PARAMS, ToolAnnotations
from pydantic import Field, SkipValidation, WithJsonSchema

import camayoc
from camayoc._agents.tools.arguments import ARRAY
from camayoc._base.errors import CamayocError, UsageError
from camayoc._knowledge.jev.jev import Jev

# Declared as text, or the SDK would parse a state that looks like JSON. `Jev` checks its type.
State = Annotated[
    str,
    SkipValidation,
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "object"}, ARRAY]}),
    Field(description="What to judge: text, an object or an array."),
]
Instructions = Annotated[str, Field(description="The question to answer about the state.")]
Yes = Annotated[str | None, Field(description="What yes means.")]
No = Annotated[str | None, Field(description="What no means.")]
NoneText = Annotated[str | None, Field(description='The text of none-of-these. "" removes that option.')]

_CRITERIA = Field(description="Each option's id and text. At most 255, counting none-of-these.")
_LEVELS = Field(description="2 to 10 levels, lowest first.")

_INSTRUCTIONS = (
    "Typed decisions by TypeSafe's Jev model. Each call sends its arguments to TypeSafe and is not retried. "
    "Check the confidence before you act. Record a decision as `inferred`, with its request, usage and model."
)


class _Server(MCPServer):
    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        required = {tool.name: tool.input_schema.get("required", ()) for tool in await self.list_tools()}
        if name not in required:
            raise MCPError(
                INVALID_PARAMS, f"There is no tool {name!r:.64}. The tools are {', '.join(required)}."
            )
        # Some models send "" for what they mean to leave out. For `none_text` it has a meaning.
        given = {k: v for k, v in arguments.items() if v != "" or k in (*required[name], "none_text")}
        return await super().call_tool(name, given, context)


def server(store: str | None = None) -> MCPServer:
    """`store` holds the team's own competency questions. Every tool works without one."""

    def map_question(
        question: Annotated[str, Field(description="A question in plain words.")],
    ) -> dict[str, Any]:
        """Find the competency question that this one asks, and its stored query.

        Act only on the outcome `mapped`. With `abstained` none fits; with `human_reads` a person must judge.
        """
        from camayoc._knowledge.questions import competency as suite

        return dict(suite.map_question(question, store))

    # At its default level the SDK copies failed calls to stderr.
    jev = _Server("jev", instructions=_INSTRUCTIONS, version=camayoc.__version__, log_level="WARNING")
    for tool in (jev_noul, jev_choice, jev_score, map_question):
        _add_tool(jev, tool, open_world=True)
    _add_tool(jev, jev_dry_run)
    return jev


def jev_noul(state: State, instructions: Instructions, true: Yes = None, false: No = None) -> dict[str, Any]:
    """Answer yes or no. `answer.noul` is the probability of yes."""
    return dict(Jev().noul(state, instructions, true, false))


def jev_choice(
    state: State,
    instructions: Instructions,
    criteria: Annotated[dict[str, str], _CRITERIA],
    none_text: NoneText = None,
) -> dict[str, Any]:
    """Choose one option. The option none-of-these is added, and `chose_none` says whether it won."""
    return dict(Jev().choice(state, instructions, criteria, none_text))


def jev_score(
    state: State, instructions: Instructions, levels: Annotated[list[str], _LEVELS]
) -> dict[str, Any]:
    """Rate on ordered levels. `answer.score` is the expected level, counted from 0, and can be fractional."""
    return dict(Jev().score(state, instructions, levels))


def jev_dry_run(
    kind: Literal["noul", "choice", "score"],
    state: State,
    instructions: Instructions,
    true: Yes = None,
    false: No = None,
    criteria: Annotated[dict[str, str] | None, _CRITERIA] = None,
    none_text: NoneText = None,
    levels: Annotated[list[str] | None, _LEVELS] = None,
) -> dict[str, Any]:
    """Show the request that jev_noul, jev_choice or jev_score would send. Needs no key and sends nothing."""
    others = {"noul": (true, false), "choice": (criteria, none_text), "score": (levels,)}
    for other, arguments in others.items():
        if other != kind and any(arguments):
            raise UsageError(f"The kind is {kind}, but an argument is for {other}. Change one of them.")
    if kind == "noul":
        return dict(Jev().noul(state, instructions, true, false, dry_run=True))
    if kind == "choice":
        return dict(Jev().choice(state, instructions, criteria or {}, none_text, dry_run=True))
    return dict(Jev().score(state, instructions, levels or [], dry_run=True))


def _add_tool(server: MCPServer, tool: Callable[..., object], *, open_world: bool = False) -> None:
    """The function's name, docstring and signature describe the tool. `open_world` tools use the network."""

    @functools.wraps(tool)
    def call(**arguments: object) -> object:
        with _as_tool():
            return tool(**arguments)

    hints = ToolAnnotations(read_only_hint=True, open_world_hint=open_world)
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
