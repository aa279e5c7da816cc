"""The command that lists what the project tried and gave up."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from camayoc._app.cli import output
from camayoc._app.cli.declaring import Commands
from camayoc._app.cli.history import reading
from camayoc._app.cli.options import Json, StoreDir, open_memory
from camayoc._base.errors import UnreachableError
from camayoc._knowledge.dropped import Dropped, called, history, unjudged

commands = Commands("Decide")

_SUBJECT_CHARACTERS = 100


@commands.command("dropped", calls="dropped()", page="guide/dropped.md")
def dropped(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="List only those with this in their name.")
    ] = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """List the dependencies that were removed and the changes that were reverted, newest first.

    It reads git's history, and needs no ledger.

    Example: camayoc dropped moment
    """
    with reading() as progress:
        try:
            memory = open_memory(store)
        except UnreachableError:
            root, found = _without_ledger(store, name, progress)
        else:
            root, found = memory._store.project, memory.dropped(name, progress=progress)
    if as_json:
        output.print_json(found)
    elif found:
        output.say("\n".join(map(_line, found)))
    if sentence := unjudged(root):
        output.warn(sentence)
    elif not found and not as_json:
        output.say(f"Nothing {f'called {name} ' if name else ''}was dropped.")


def _without_ledger(
    store: str | None, name: str | None, progress: Callable[[int, int], None] | None
) -> tuple[Path, list[Dropped]]:
    from camayoc._knowledge.checks.binding import LocalCache
    from camayoc._knowledge.checks.checking import find_project

    root, folder = find_project(store)
    return root, called(name or "", history(root, LocalCache(root, folder), progress=progress))


def _line(each: Dropped) -> str:
    subject = each["subject"]
    if each["kind"] == "revert":
        what = subject if "revert" in subject.lower() else f"{subject} (reverts {each['name']})"
    else:
        cut = subject if len(subject) <= _SUBJECT_CHARACTERS else f"{subject[:_SUBJECT_CHARACTERS]}…"
        instead = f", replaced by {each['replaced_by']}" if each["replaced_by"] else ""
        what = f"{each['name']}{instead}: {cut}"
    return f"{each['date']}  {each['commit'][:7]}  {what}".replace("\n", "\\n")
