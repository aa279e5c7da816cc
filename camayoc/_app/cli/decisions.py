"""The commands for recording and listing decisions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from camayoc._app.cli import output
from camayoc._app.cli.declaring import Commands
from camayoc._app.cli.options import (
    AsOf,
    By,
    Consent,
    Evidence,
    Json,
    Provenance,
    Scope,
    StoreDir,
    open_memory,
)

if TYPE_CHECKING:
    from camayoc._knowledge.decisions.rows import Decision

commands = Commands("Decide")


@commands.command("decide", calls="decisions.decide()")
def decide(
    choice: Annotated[str, typer.Argument(help="What was chosen, as a sentence that stands alone.")],
    title: Annotated[str | None, typer.Option(help="A short name for it.")] = None,
    why: Annotated[str | None, typer.Option(help="The reason.")] = None,
    over: Annotated[list[str] | None, typer.Option(metavar="OPTION", help="An option passed over.")] = None,
    about: Annotated[
        list[str] | None, typer.Option(metavar="TOPIC", help="A topic that it concerns.")
    ] = None,
    supersedes: Annotated[
        str | None, typer.Option(metavar="REF", help="The decision that it overrules.")
    ] = None,
    provenance: Provenance = None,
    evidence: Evidence = None,
    by: By = None,
    scope: Scope = None,
    consent: Consent = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Record a decision, and how you know it.

    Example: camayoc decide "PostgreSQL for the job queue" --over Redis --provenance declared
    """
    write = open_memory(store).decisions.decide(
        choice,
        provenance=provenance,
        evidence=evidence,
        by=by,
        title=title,
        why=why,
        over=over or (),
        about=about or (),
        supersedes=supersedes,
        scope=scope,
        consent=consent,
    )
    output.show(write, as_json, output.written)


@commands.command("decisions", calls="decisions.list()", note="`--all` lists every live one.")
def decisions(
    every: Annotated[
        bool, typer.Option("--all", help="Add the overruled, the rejected and the leads.")
    ] = False,
    as_of: AsOf = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """List the decisions in force.

    Example: camayoc decisions --all --as-of 2026-03-01
    """
    output.show(open_memory(store).decisions.list(all=every, as_of=as_of), as_json, _table)


def _table(listed: "Sequence[Decision]") -> None:
    if not listed:
        output.say("No decisions to list. Record one with `camayoc decide`, or run `camayoc import adr DIR`.")
        return
    rows = [
        (
            output.short(d["id"]),
            d["date"],
            "lead" if d["provenance"] == "inferred" else d["status"],
            d["title"],
            output.writer(d),
            output.evidence(d),
        )
        for d in listed
    ]
    output.table(["id", "date", "status", "decision", "written by", "evidence"], rows)
