"""`review`, `promote`, `reject`, `forget`, `undo` and `purge`."""

from typing import TYPE_CHECKING, Annotated

import typer

from camayoc._app.cli import output
from camayoc._app.cli.options import Json, Ref, StoreDir, open_memory
from camayoc._base.errors import UsageError

if TYPE_CHECKING:
    from camayoc._governance.corrections import Ended, Undone
    from camayoc._governance.purge import Purged
    from camayoc._governance.review import Pending, Promoted, Summary

app = typer.Typer()

Refs = Annotated[list[str], typer.Argument(metavar="REF...", help="Leads or challenges, by IRI or id.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why. It is kept in the log.")]
OptionalReason = Annotated[str | None, typer.Option(metavar="TEXT", help="Why. It is kept in the log.")]


@app.command()
def review(
    limit: Annotated[int | None, typer.Option(metavar="N", help="Only the first N.")] = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """List challenges and leads, each beside the trusted record that it contests or resembles.

    Example: camayoc review
    """
    output.show(open_memory(store).review(limit=limit), as_json, _queue)


@app.command()
def promote(refs: Refs, reason: Reason, store: StoreDir = None, as_json: Json = False) -> None:
    """Vouch for leads, or carry out challenges.

    Example: camayoc promote 3fa85f64a1b2 --reason "Checked with the platform team"
    """
    output.show(open_memory(store).promote(*refs, reason=reason), as_json, _promoted)


@app.command()
def reject(refs: Refs, reason: Reason, store: StoreDir = None, as_json: Json = False) -> None:
    """Turn down leads or challenges.

    Example: camayoc reject 3fa85f64a1b2 --reason "That was a prototype"
    """
    output.show(open_memory(store).reject(*refs, reason=reason), as_json, _ended)


@app.command()
def forget(ref: Ref, reason: OptionalReason = None, store: StoreDir = None, as_json: Json = False) -> None:
    """End a record. It stays in history, and undo brings it back.

    Example: camayoc forget urn:example:d1 --reason "The service is gone"
    """
    output.show(open_memory(store).forget(ref, reason=reason), as_json, _ended)


@app.command()
def undo(
    tx: Annotated[
        str | None, typer.Argument(metavar="[tx:N]", help="By default, your own latest change.")
    ] = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Take back a change, by writing what it replaced again.

    Example: camayoc undo tx:12
    """
    output.show(open_memory(store).undo(tx), as_json, _undone)


@app.command()
def purge(
    ref: Ref,
    yes: Annotated[bool, typer.Option("--yes", help="Do it. There is no undo.")] = False,
    reason: OptionalReason = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Erase a subject and all its history from the store's files. Exits 1 if a file could not be reached.

    Example: camayoc purge urn:example:d1 --yes
    """
    with output.working("Purging"):
        purged = open_memory(store).purge(ref, reason=reason, dry_run=not yes)
    if not yes:
        raise UsageError(f"This would erase {_amount(purged)} for good. Add --yes to go ahead.")
    output.show(purged, as_json, _purged)
    raise typer.Exit(1 if purged["unreached"] else 0)


def _queue(waiting: "list[Pending]") -> None:
    for item in waiting:
        output.say(f"{item['kind']}  {output.short(item['id'])}  by {item['writer']}, {item['time'][:10]}")
        output.fields(
            [
                *([("proposes", _line(found)) for found in item["proposes"]] or [("says", item["text"])]),
                *(("contests", _line(found)) for found in item["contests"]),
                ("resembles", item["resembles"] and _line(item["resembles"])),
                (
                    "stale",
                    "What it contests has changed, so it can only be rejected." if item["stale"] else None,
                ),
            ]
        )
        output.say()
    output.say(
        "Rule with `camayoc promote|reject ID --reason TEXT`." if waiting else "Nothing awaits review."
    )


def _line(summary: "Summary") -> str:
    return f"{summary['text']}  ({summary['provenance']} {summary['kind']})"


def _promoted(promoted: "Promoted") -> None:
    for write in promoted["promoted"]:
        output.written(write)


def _ended(ended: "Ended") -> None:
    output.fields((("forgotten", iri) for iri in ended["forgotten"]), indent="")


def _undone(undone: "Undone") -> None:
    restored, forgotten = len(undone["restored"]), len(undone["forgotten"])
    output.say(
        f"Undid tx:{undone['undone']} ({undone['operation']}): {restored:,} restored, {forgotten:,} ended."
    )


def _amount(purged: "Purged") -> str:
    return f"{output.count(purged['records'], 'record')} and {output.count(purged['reasons'], 'reason')}"


def _purged(purged: "Purged") -> None:
    output.say(f"Erased {_amount(purged)}. Backups, exports and shared copies are out of reach.")
    output.fields(
        [
            *(("also in", iri) for iri in purged["also_in"]),
            *(("out of reach", place) for place in purged["out_of_reach"]),
            *(("NOT REACHED", u) for u in purged["unreached"]),
        ]
    )
