"""`import`."""

from typing import Annotated

import typer

from camayoc._cli import output
from camayoc._cli.options import Consent, Json, Scope, StoreDir, open_memory
from camayoc._store.importing import Imported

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
        imported = open_memory(store).decisions.import_adr(folder, scope=scope, consent=consent)
    output.show(imported, as_json, _summary)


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
        imported = open_memory(store).decisions.import_rules(*files, scope=scope, consent=consent)
    output.show(imported, as_json, _summary)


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
        imported = open_memory(store).facts.import_ken(folder, scope=scope, consent=consent)
    output.show(imported, as_json, _summary)


def _summary(imported: Imported) -> None:
    for label, remarks in (("skipped", imported["skipped"]), ("warning", imported["warnings"])):
        for remark in remarks:
            output.say(f"{label}  {remark['source']}: {remark['reason']}")
    output.say(
        f"{imported['recorded']:,} recorded, {imported['unchanged']:,} unchanged, "
        f"{imported['ended']:,} ended, {len(imported['skipped']):,} skipped."
    )
