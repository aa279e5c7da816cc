"""The commands for recording and listing decisions."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from camayoc._app.cli import history, output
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
    warn_of_files,
)

if TYPE_CHECKING:
    from camayoc._knowledge.decisions.applying import Rule
    from camayoc._knowledge.decisions.rows import Decision
    from camayoc._model.change import Write

_ON_A_TERMINAL = 1_000

commands = Commands("Decide")

_LINE = 120
_MOST_GLOBS = 4
_WIDEST_REF = 24
_LEAST_TEXT = 40


@commands.command("decide", calls="decisions.decide()")
def decide(
    choice: Annotated[str, typer.Argument(help="What was chosen, as a sentence that stands alone.")],
    title: Annotated[str | None, typer.Option(help="A short name for it.")] = None,
    why: Annotated[str | None, typer.Option(help="The reason.")] = None,
    over: Annotated[list[str] | None, typer.Option(metavar="OPTION", help="An option passed over.")] = None,
    about: Annotated[
        list[str] | None, typer.Option(metavar="TOPIC", help="A topic that it concerns.")
    ] = None,
    path: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="The files that it is for, from the project's root."),
    ] = None,
    supersedes: Annotated[
        str | None, typer.Option(metavar="REF", help="The decision that it supersedes.")
    ] = None,
    amends: Annotated[
        str | None, typer.Option(metavar="REF", help="The decision of which it changes one point.")
    ] = None,
    as_adr: Annotated[
        bool, typer.Option("--as-adr", help="Write it as the repository's next ADR, to be the one record.")
    ] = False,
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
        path=path or (),
        supersedes=supersedes,
        amends=amends,
        scope=scope,
        consent=consent,
        as_adr=as_adr,
    )
    output.show(write, as_json, written)


def written(write: "Write") -> None:
    """A write, which may have made an ADR."""
    if "source" not in write:
        return output.written(write)
    output.say(f"{write['status']}  {write['source']}")
    if write["status"] == "recorded":
        output.say("This file is now the record. Fill in what it lacks, and commit it.")
    return output.warnings(write)


@commands.command("decisions", calls="decisions.list()")
def decisions(
    every: Annotated[
        bool, typer.Option("--all", help="Add the superseded, the rejected and the leads.")
    ] = False,
    path: Annotated[
        list[str] | None, typer.Option(metavar="P", help="Only those that bear on this file or folder.")
    ] = None,
    about: Annotated[
        str | None, typer.Option(metavar="T", help="Only those with this in a topic, heading or title.")
    ] = None,
    status: Annotated[
        str | None,
        typer.Option(metavar="S", help="Only proposed, accepted, rejected, deprecated or superseded."),
    ] = None,
    origin: Annotated[str | None, typer.Option(metavar="O", help="Only adr, rule or recorded.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Only the first N.")] = None,
    as_of: AsOf = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """List the decisions in force.

    Example: camayoc decisions --origin adr --status superseded
    """
    memory = history.warmed(open_memory(store))
    # Nobody reads more than this on a screen, and a large store takes seconds to list.
    most = _ON_A_TERMINAL if limit is None and not as_json and sys.stdout.isatty() else None
    limit = most + 1 if most else limit
    listed = memory.decisions.list(
        all=every, as_of=as_of, path=path or (), about=about, status=status, origin=origin, limit=limit
    )
    warn_of_files(memory, as_of)
    if listed or as_json:
        output.show(listed[:most], as_json, _lines)
        if most and len(listed) > most:
            output.warn(f"These are the first {most:,}. For more, give --limit, or send the list to a pipe.")
    elif path or about or status or origin:
        output.say("No decisions match.")
    elif as_of:
        output.say("The ledger had no decisions to list at that time.")
    else:
        output.say("No decisions to list. Record one with `camayoc decide`, or run `camayoc bootstrap`.")


@commands.command("rules", calls="decisions.rules()", page="guide/finding.md")
def rules(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Files or folders. They need not exist.")
    ],
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """List what is in force for these paths, the most particular first.

    Example: camayoc rules src/billing/invoice.py
    """
    output.show(history.warmed(open_memory(store)).decisions.rules(*paths), as_json, _groups)


def _groups(found: "Sequence[Rule]") -> None:
    if not found:
        output.say("Nothing in force is for these paths, or names them.")
    for place, (heading, group) in enumerate(groupby(found, _heading)):
        output.say("\n" * bool(place) + heading)
        # Half of a rule can say the opposite of the whole.
        _lines([*group], cut=False, among=found)


def _heading(rule: "Rule") -> str:
    if rule["applies"] == "paths" and not rule["paths"]:
        return "Amending a decision for the path"
    if rule["applies"] == "paths":
        more = len(rule["paths"]) - _MOST_GLOBS
        return f"For {', '.join(rule['paths'][:_MOST_GLOBS])}" + f" and {more:,} more" * (more > 0)
    if rule["applies"] == "check":
        return "Checked by `camayoc check`"
    return "Naming the path" if rule["applies"] == "names" else "For every path"


def _lines(listed: "Sequence[Decision]", *, cut: bool = True, among: "Sequence[Decision]" = ()) -> None:
    names = {decision["iri"]: decision["ref"] for decision in among or listed}
    room, width = _LINE, min(max(len(decision["ref"]) for decision in listed), _WIDEST_REF)
    with suppress(OSError, ValueError):
        room = os.get_terminal_size(sys.stdout.fileno()).columns or _LINE
    lines = []
    for decision in listed:
        marks = ", ".join(_marks(decision, names))
        start = f"{decision['ref']:<{width}}  {marks and f'[{marks}] '}"
        text, most = " ".join(decision["title"].split()), max(room - len(start), _LEAST_TEXT)
        lines.append(
            start.replace("\n", " ") + (f"{text[: most - 1]}…" if cut and len(text) > most else text)
        )
        if broken := decision["broken"]:
            more = f" (and {len(broken) - 1:,} more: see `camayoc conflicts`)" * (len(broken) > 1)
            lines.append(f"{'':<{width}}  warning: {history.broken(broken[0])}{more}")
    output.say("\n".join(lines))


def _marks(decision: "Decision", names: Mapping[str, str]) -> list[str]:
    """Whatever sets it apart from an accepted decision of the owner's."""
    status = "lead" if decision["provenance"] == "inferred" else decision["status"]
    is_agents = decision["writer"] and decision["writer"]["role"] == "agent"
    marks = (
        status != "accepted" and status,
        *(f"amends {names.get(iri, iri)}" for iri in decision["amends"]),
        *(f"amended by {names.get(iri, iri)}" for iri in decision["amended_by"]),
        decision["uncommitted"] and "uncommitted",
        is_agents and f"written by {output.writer(decision)}",
        decision["evidence_absent"] and f"cites {output.evidence(decision)}",
    )
    return [mark for mark in marks if isinstance(mark, str)]
