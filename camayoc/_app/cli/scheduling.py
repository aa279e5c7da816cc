"""`tick` and `stale`."""

from typing import TYPE_CHECKING, Annotated

import typer

from camayoc._app.cli import output
from camayoc._app.cli.options import Json, StoreDir, open_memory
from camayoc._knowledge.facts.fact import as_text

if TYPE_CHECKING:
    from camayoc._knowledge.facts.scheduling.tick import Stale, Ticked

app = typer.Typer()


@app.command()
def tick(store: StoreDir = None, as_json: Json = False) -> None:
    """Check the facts whose files changed, and the most pressing of those that are due.

    Example: camayoc tick
    """
    facts = open_memory(store).facts
    with output.working("Checking"):
        ticked = facts.tick()
    output.show(ticked, as_json, _checked)


@app.command()
def stale(
    limit: Annotated[int, typer.Option(metavar="N", help="How many to list.")] = 10,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """List facts by how much a check of each is worth. It records nothing.

    Example: camayoc stale --limit 5
    """
    output.show(open_memory(store).facts.stale(limit), as_json, _ranked)


def _checked(ticked: "Ticked") -> None:
    if not ticked["checked"]:
        output.say("Nothing was due.")
        return
    rows = ((c["key"], c["reason"], c["state"], c["advice"]) for c in ticked["checked"])
    output.table(("checked", "because", "state", "advice"), rows)


def _ranked(claims: "list[Stale]") -> None:
    if not claims:
        output.say("There are no facts. Record one with `camayoc add`.")
        return
    rows = (
        (
            claim["key"],
            as_text(claim["value"]),
            f"{claim['priority']:.3g}",
            f"{claim['confidence']:.2f}",
            claim["groundedness"],
            "yes" if claim["usable"] else "NO",
            (claim["next_check"] or "never")[:16].replace("T", " "),
        )
        for claim in claims
    )
    output.table(("key", "value", "priority", "confidence", "state", "usable", "next check (UTC)"), rows)
