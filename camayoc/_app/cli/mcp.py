"""`mcp`."""

import os
from pathlib import Path

import typer

from camayoc._app.cli.options import Json, StoreDir
from camayoc._store import location

app = typer.Typer()


@app.command()
def mcp(store: StoreDir = None, as_json: Json = False) -> None:
    """Serve memory to an agent, over MCP on stdio. It has an agent's authority only.

    Example: claude mcp add camayoc -- camayoc mcp
    """
    from camayoc._agents.mcp.memory import serve_stdio

    named, project = store or os.environ.get("CAMAYOC_STORE"), os.environ.get("CLAUDE_PROJECT_DIR")
    if project and not named:
        # A client may start its servers anywhere, even in another project.
        try:
            os.chdir(project)
        except OSError:
            named = str(Path(project, location.FOLDER))
    serve_stdio(named)
