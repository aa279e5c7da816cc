"""The commands for work items and deployments."""

import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from camayoc._app.cli import output
from camayoc._app.cli.declaring import Commands
from camayoc._app.cli.options import Json, StoreDir, open_memory
from camayoc._base.errors import UsageError
from camayoc._base.files import read_text
from camayoc._base.strict_json import parse_json

if TYPE_CHECKING:
    from camayoc._knowledge.deployments import Deployment
    from camayoc._knowledge.work.blocked_by import Blocked
    from camayoc._knowledge.work.review_due import Due

commands = Commands("Work")

Describe = Annotated[bool, typer.Option("--describe", help="Print what this watches, as JSON.")]
Changes = Annotated[bool, typer.Option("--changes", help="Answer one JSON request from standard input.")]


@commands.command(
    "blocked-by", calls="work.blocked_by(), work.changes(), work.describe()", page="guide/work.md"
)
def blocked_by(
    item: Annotated[str | None, typer.Option(metavar="KEY", help="Only this identifier or IRI.")] = None,
    describe: Describe = False,
    changes: Changes = False,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Say whether each open work item still waits on something.

    Example: camayoc blocked-by --item shop-12
    """
    _only_one({"--item": item is not None, "--describe": describe, "--changes": changes})
    if describe or changes:
        output.print_json(_for_watcher("blocked-by", describe, store))
    else:
        output.show(open_memory(store).work.blocked_by(item), as_json, lambda found: _blocked(found, item))


@commands.command("review-due", calls="work.review_due(), work.changes(), work.describe()")
def review_due(
    due_only: Annotated[bool, typer.Option("--due-only", help="Only what is due.")] = False,
    describe: Describe = False,
    changes: Changes = False,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Say whether each record with a review date, maximum age or idle limit is due.

    Example: camayoc review-due --due-only
    """
    _only_one({"--due-only": due_only, "--describe": describe, "--changes": changes})
    if describe or changes:
        output.print_json(_for_watcher("review-due", describe, store))
    else:
        output.show(open_memory(store).work.review_due(due_only=due_only), as_json, _due)


@commands.command("deployments", calls="deployments.list()", page="guide/deployments.md")
def deployments(
    service: Annotated[str | None, typer.Option(metavar="NAME", help="Only this service's.")] = None,
    environment: Annotated[str | None, typer.Option(metavar="NAME", help="Only those made here.")] = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """List what was deployed and how it went, newest first.

    Example: camayoc deployments --service api --environment production
    """
    found = open_memory(store).deployments.list(service=service, environment=environment)
    output.show(found, as_json, _deployments)


@commands.command(
    "terraform",
    calls="deployments.terraform()",
    page="guide/deployments.md",
    passes_options=True,
)
def terraform(
    arguments: Annotated[
        list[str],
        typer.Argument(metavar="-- ARGS", help="Terraform's. Put tofu or a path first to run that."),
    ],
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Run Terraform or OpenTofu, and spool an event that says how the apply went.

    Set CAMAYOC_CDEVENTS_SPOOL to a folder, and likewise `_SOURCE`, `_SERVICE`, `_ENVIRONMENT` and
    `_ARTIFACT`. It needs no store, and exits as the program does.

    Example: camayoc terraform -- apply -json -auto-approve
    """
    from camayoc._knowledge.terraform import run

    applied = run(arguments, output.warn if as_json else _echo, capture=as_json)
    for warning in applied["warnings"]:
        output.warn(f"warning: {warning}")
    if as_json:
        output.print_json(applied)
    raise typer.Exit(applied["status"])


def _only_one(options: dict[str, bool]) -> None:
    if len(given := [name for name, is_given in options.items() if is_given]) > 1:
        raise UsageError(f"Give only one of {' and '.join(given)}.")


def _for_watcher(reader: str, describe: bool, store: str | None) -> object:
    """The answer to --describe, or else to --changes."""
    from camayoc._knowledge.work import work

    if describe:
        return work.describe(reader)
    request = parse_json(read_text("-"), "The request")
    return work.Request.of(request).trivial_response or open_memory(store).work.changes(reader, request)


def _blocked(records: "list[Blocked]", item: str | None) -> None:
    if not records:
        output.say(f"{item} is not open work that waits on anything." if item else "No open item waits.")
    for record in records:
        holder = f"  ({record['assignee']})" if record["assignee"] else ""
        output.say(f"{record['verdict']}  {record['item']}{holder}")
        output.fields((each["state"], f"{each['target']}: {each['why']}") for each in record["blockers"])


def _due(records: "list[Due]") -> None:
    if not records:
        output.say("Nothing is due.")
    for record in records:
        details = (record.get("work_kind"), record["due_at"], record["owner"])
        output.say("  ".join(filter(None, (record["verdict"], record["entity"], *details))))
        output.fields((each["age"], f"{each['value']}: {each['why']}") for each in record["basis"])


def _echo(text: str) -> None:
    try:
        output.say(text)
        sys.stdout.flush()
    except OSError:
        # What is still buffered would fail again at exit, and change the status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _deployments(found: list["Deployment"]) -> None:
    if not found:
        output.say("No deployment was found. `camayoc import cdevents` brings them in.")
        return
    rows = (
        (
            d["occurred_at"],
            d["service"],
            d["environment"],
            d["outcome"],
            d["artifact"],
            d["attempted_artifact"],
        )
        for d in found
    )
    output.table(["when", "service", "environment", "outcome", "serving", "attempted"], rows)
