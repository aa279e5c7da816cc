"""`log`."""

from typing import Annotated

import typer

from camayoc._app.cli import output
from camayoc._app.cli.options import Json, StoreDir, open_memory
from camayoc._base.errors import UsageError
from camayoc._governance.log import Entry

app = typer.Typer()


@app.command()
def log(
    since: Annotated[str | None, typer.Option(metavar="TIME", help="Only what came after this.")] = None,
    actor: Annotated[str | None, typer.Option(help="Only this person's or agent's.")] = None,
    ref: Annotated[str | None, typer.Option(help="Only what touched this subject.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Only the newest N.")] = None,
    changes: Annotated[
        bool, typer.Option("--changes", help="Print the changed triples as JSON, oldest first.")
    ] = False,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """List the transactions, newest first.

    Example: camayoc log --since 2026-03-01 --actor claude
    """
    if not changes:
        output.show(open_memory(store).log(since=since, actor=actor, ref=ref, limit=limit), as_json, _entries)
    elif (actor, ref, limit) == (None, None, None):
        output.print_json(open_memory(store).changes(since=since))
    else:
        raise UsageError("--changes takes only --since: a consumer must see every change.")


def _entries(entries: list[Entry]) -> None:
    if not entries:
        output.say("No transaction matches.")
    for entry in entries:
        who = f"{entry['actor']} ({entry['role']}, {entry['surface']})"
        output.say(f"tx:{entry['tx']}  {entry['time'][:19]}Z  {entry['operation']} by {who}")
        more = len(entry["added"]) - len(entry["subjects"])
        output.fields(
            [
                ("reason", entry["reason"]),
                *(
                    (subject["change"], subject["text"] or subject["iri"] or "(erased)")
                    for subject in entry["subjects"]
                ),
                ("and", f"{more:,} more" if more else None),
            ]
        )
