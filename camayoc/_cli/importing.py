"""`import`."""

from typing import Annotated

import typer

from camayoc._cli import output
from camayoc._cli.embedding import embed
from camayoc._cli.options import Consent, Json, Scope, StoreDir, open_memory

app = typer.Typer()
importers = typer.Typer(no_args_is_help=True)
app.add_typer(importers, name="import", help="Mirror what is already written down.")


@importers.command()
def adr(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A folder of Markdown decision records.")],
    scope: Scope = None,
    consent: Consent = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Import architecture decision records. Run it again after they change.

    Example: camayoc import adr docs/decisions
    """
    with output.working(f"Importing {folder}"):
        memory = open_memory(store)
        imported = memory.decisions.import_adr(folder, scope=scope, consent=consent)
    output.show(imported, as_json, output.imported)
    embed(memory)


@importers.command()
def rules(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="CLAUDE.md, AGENTS.md and the like.")],
    scope: Scope = None,
    consent: Consent = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Import agents' instruction files, one decision for each rule.

    Example: camayoc import rules CLAUDE.md AGENTS.md
    """
    with output.working("Importing rules"):
        memory = open_memory(store)
        imported = memory.decisions.import_rules(*files, scope=scope, consent=consent)
    output.show(imported, as_json, output.imported)
    embed(memory)


@importers.command()
def ken(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A .ken folder, or the project that has one.")],
    scope: Scope = None,
    consent: Consent = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Import a ken store's facts. They are unproven until checked here, and its programs are disabled.

    Example: camayoc import ken .
    """
    with output.working(f"Importing {folder}"):
        memory = open_memory(store)
        imported = memory.facts.import_ken(folder, scope=scope, consent=consent)
    output.show(imported, as_json, output.imported)
    embed(memory)
