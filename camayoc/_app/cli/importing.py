"""The commands for importing what is already written down."""

from typing import Annotated

import typer

from camayoc._app.cli import output
from camayoc._app.cli.declaring import Commands
from camayoc._app.cli.embedding import embed
from camayoc._app.cli.options import Consent, Json, Scope, StoreDir, open_memory

commands = Commands("Bring in")


importers = commands.group("import", "Import what is already written down.")


@importers.command("adr", calls="decisions.import_adr()", page="reference/files.md")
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


@importers.command("rules", calls="decisions.import_rules()", page="reference/files.md#rule-files")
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


@importers.command("ken", calls="facts.import_ken()", page="reference/files.md#ken-stores")
def ken(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A .ken folder, or the project that has one.")],
    scope: Scope = None,
    consent: Consent = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Import a ken store's facts. They are unproven until verified here, and its programs are disabled.

    Example: camayoc import ken .
    """
    with output.working(f"Importing {folder}"):
        memory = open_memory(store)
        imported = memory.facts.import_ken(folder, scope=scope, consent=consent)
    output.show(imported, as_json, output.imported)
    embed(memory)


@importers.command("cdevents", calls="deployments.import_cdevents()", page="guide/deployments.md")
def cdevents(
    path: Annotated[str, typer.Argument(metavar="FILE", help="A file of events, or a spool folder.")],
    scope: Scope = None,
    consent: Consent = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Import deployments from CDEvents. An event that is already recorded changes nothing.

    Example: camayoc import cdevents spool/
    """
    with output.working(f"Importing {path}"):
        imported = open_memory(store).deployments.import_cdevents(path, scope=scope, consent=consent)
    output.show(imported, as_json, output.imported)


@importers.command("tracker", calls="work.import_tracker()", page="guide/work.md")
def tracker(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A beads export, one issue a line, or -.")],
    scope: Scope = None,
    consent: Consent = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Import a tracker's issues as work items. Run it again after they change.

    Example: camayoc import tracker .beads/issues.jsonl
    """
    with output.working(f"Importing {file}"):
        memory = open_memory(store)
        imported = memory.work.import_tracker(file, scope=scope, consent=consent)
    output.show(imported, as_json, output.imported)
    embed(memory)
