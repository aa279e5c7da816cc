"""`hook`, as the help shows it. `main` runs hooks without typer, whose usage errors would block a prompt."""

from typing import Annotated

import typer

from camayoc._agents import hooks
from camayoc._app.cli.options import Json, StoreDir

app = typer.Typer()


@app.command()
def hook(
    name: Annotated[
        str, typer.Argument(help="session-start or prompt.", autocompletion=lambda: [*hooks.EVENTS])
    ],
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Answer a Claude Code hook, whose event is JSON on standard input. It always exits 0.

    Example: echo '{"prompt": "Use Redis for the job queue"}' | camayoc hook prompt
    """
    hooks.run([name, *(["--store", store] if store else [])])
