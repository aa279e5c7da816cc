"""`deployments` and `terraform`."""

import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from camayoc._app.cli import output
from camayoc._app.cli.options import Json, StoreDir, open_memory

if TYPE_CHECKING:
    from camayoc._knowledge.deployments import Deployment

app = typer.Typer()


@app.command()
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


@app.command(context_settings={"ignore_unknown_options": True})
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
