"""The commands for agents: the MCP server and the hooks."""

import os
from pathlib import Path
from typing import Annotated

import typer

from camayoc._agents import hooks, hosts
from camayoc._agents.hosts.host import HOOKS
from camayoc._app.cli.declaring import Commands
from camayoc._app.cli.options import Json, StoreDir
from camayoc._store import location

commands = Commands("Agents")


@commands.command("mcp", page="reference/mcp.md")
def mcp(
    brief: Annotated[
        bool, typer.Option("--brief", help="Offer only the everyday tools, and reply in short text.")
    ] = False,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Serve memory to an agent, over MCP on stdio. It has an agent's authority only.

    Example: claude mcp add camayoc -- camayoc mcp --brief
    """
    from camayoc._agents.mcp.memory import serve_stdio

    named, project = store or os.environ.get("CAMAYOC_STORE"), os.environ.get("CLAUDE_PROJECT_DIR")
    if project and not named:
        # A client may start its servers anywhere, even in another project.
        try:
            os.chdir(project)
        except OSError:
            named = str(Path(project, location.FOLDER))
    serve_stdio(named, brief=brief)


@commands.command("hook", page="guide/agents.md")
def hook(
    name: Annotated[
        str,
        typer.Argument(
            help="session-start, prompt, subagent-start, edit or stop.", autocompletion=lambda: [*HOOKS]
        ),
    ],
    host: Annotated[
        str,
        typer.Option(
            "--host",
            metavar="HOST",
            help="claude, codex, gemini, copilot or cursor.",
            autocompletion=lambda: [*hosts.NAMES],
        ),
    ] = "claude",
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Answer an agent's hook, whose event is JSON on standard input. It always exits 0.

    Example: echo '{"prompt": "Use Redis for the job queue"}' | camayoc hook prompt
    """
    # Only for the help: `main` runs hooks without typer, whose usage errors would block a prompt.
    hooks.run([name, "--host", host, *(["--store", store] if store else [])])
