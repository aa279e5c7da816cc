"""The commands for the owner's rulings, corrections and shapes."""

from typing import TYPE_CHECKING, Annotated

import typer

from camayoc._app.cli import differences, output
from camayoc._app.cli.decisions import written
from camayoc._app.cli.declaring import Commands
from camayoc._app.cli.options import Json, Ref, StoreDir, open_memory
from camayoc._base.errors import UsageError
from camayoc._model.vocabulary import local_name

if TYPE_CHECKING:
    from camayoc._governance.corrections import Ended, Undone
    from camayoc._governance.purge import Purged
    from camayoc._governance.review import Effect, Pending, Promoted, Said, Summary
    from camayoc._governance.shapes import ChangedShapes, ListedShapes

commands = Commands("Govern")

Refs = Annotated[list[str], typer.Argument(metavar="REF...", help="Leads or challenges, by IRI or id.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why. It is kept in the log.")]
OptionalReason = Annotated[str | None, typer.Option(metavar="TEXT", help="Why. It is kept in the log.")]


@commands.command("review", calls="review()", page="guide/review.md")
def review(
    limit: Annotated[int | None, typer.Option(metavar="N", help="Only the first N.")] = None,
    text: Annotated[str | None, typer.Option(metavar="WORDS", help="Only those with these words.")] = None,
    kind: Annotated[str | None, typer.Option(help="Only one kind: lead or challenge.")] = None,
    writer: Annotated[str | None, typer.Option(metavar="NAME", help="Only this writer's.")] = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """List challenges and leads, with what each contests or resembles, and what promoting would change.

    Example: camayoc review
    """
    waiting = open_memory(store).review(limit=limit, text=text, kind=kind, writer=writer)
    output.show(waiting, as_json, lambda found: _queue(found, is_filtered=bool(text or kind or writer)))


@commands.command("promote", calls="promote()")
def promote(
    refs: Refs,
    reason: Reason,
    as_adr: Annotated[
        bool, typer.Option("--as-adr", help="Write each decision, a trusted one too, as the next ADR.")
    ] = False,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Vouch for leads, or carry out challenges.

    Example: camayoc promote 3fa85f64a1b2 --reason "Checked with the platform team"
    """
    output.show(open_memory(store).promote(*refs, reason=reason, as_adr=as_adr), as_json, _promoted)


@commands.command("reject", calls="reject()")
def reject(refs: Refs, reason: Reason, store: StoreDir = None, as_json: Json = False) -> None:
    """Turn down leads or challenges.

    Example: camayoc reject 3fa85f64a1b2 --reason "That was a prototype"
    """
    output.show(open_memory(store).reject(*refs, reason=reason), as_json, _rejected)


@commands.command("forget", calls="forget()", page="guide/review.md")
def forget(ref: Ref, reason: OptionalReason = None, store: StoreDir = None, as_json: Json = False) -> None:
    """Remove a record. It stays in history, and undo brings it back.

    Example: camayoc forget urn:example:d1 --reason "The service is gone"
    """
    output.show(open_memory(store).forget(ref, reason=reason), as_json, _ended)


@commands.command("undo", calls="undo()")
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


@commands.command("purge", calls="purge()")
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


shapes = commands.group(
    "shapes", "Add your own classes and SHACL shapes to the gate.\n\nExample: camayoc shapes add team.ttl"
)


@shapes.command("add", calls="shapes.add()", page="guide/shapes.md")
def add_shapes(
    file: Annotated[str, typer.Argument(help="Classes and shapes in any RDF syntax, or - for stdin.")],
    name: Annotated[str | None, typer.Option(help="The set's name. By default, the file's stem.")] = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Enforce a file's classes and shapes, in place of any set of the same name.

    Refused if existing records break them.

    Example: camayoc shapes add team.ttl
    """
    with output.working("Validating the store"):
        changed = open_memory(store).shapes.add(file, name)
    output.show(changed, as_json, _shapes_changed)


@shapes.command("list", calls="shapes.list()")
def list_shapes(store: StoreDir = None, as_json: Json = False) -> None:
    """Show the shape sets in force.

    Example: camayoc shapes list
    """
    output.show(open_memory(store).shapes.list(), as_json, _shape_sets)


@shapes.command("remove", calls="shapes.remove()")
def remove_shapes(
    name: Annotated[str, typer.Argument(help="The set's name, as `shapes list` shows it.")],
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Stop enforcing a set. Refused while live records use its classes.

    Example: camayoc shapes remove team
    """
    with output.working("Validating the store"):
        changed = open_memory(store).shapes.remove(name)
    output.show(changed, as_json, _shapes_changed)


def _queue(waiting: "list[Pending]", *, is_filtered: bool) -> None:
    for item in waiting:
        kind = f"{item['kind']} (disputed)" if item["disputed"] else item["kind"]
        who = f"{item['writer']} ({item['role']})" if item["role"] else item["writer"]
        output.say(f"{kind}  {output.short(item['id'])}  by {who}, {item['time'][:10]}")
        widens = item["widens"] and f"Promoting makes it {item['widens']}, and its later versions too."
        output.fields(
            [
                *(("proposes", _line(found)) for found in item["proposes"]),
                *(("contests", _line(found)) for found in item["contests"]),
                *(_effect(each, item["kind"]) for each in item["effects"]),
                ("who", "\n".join(map(_said, item["said"]))),
                ("consent", widens),
                ("resembles", item["resembles"] and _line(item["resembles"])),
                (
                    "stale",
                    "What it contests has changed, so it can only be rejected." if item["stale"] else None,
                ),
            ]
        )
        output.say()
    nothing = "Nothing that awaits review matches." if is_filtered else "Nothing awaits review."
    output.say("Rule with `camayoc promote|reject ID... --reason TEXT`." if waiting else nothing)


def _effect(effect: "Effect", kind: str) -> tuple[str, str]:
    name = "says" if kind == "lead" else f"would {effect['action'].removesuffix('s')}"
    return name, "\n".join([effect["text"], *differences.lines(effect["differences"])])


def _said(said: "Said") -> str:
    writer = said["writer"]
    who = f"{said['by']}'s agent {writer['name']}" if writer and writer["role"] == "agent" else said["by"]
    return f"{who} said: {said['text']}" + " (what this store answers now)" * said["live"]


def _line(summary: "Summary") -> str:
    return f"{summary['text']}  ({summary['provenance']} {summary['kind']})"


def _promoted(promoted: "Promoted") -> None:
    for write in promoted["promoted"]:
        written(write)


def _ended(ended: "Ended") -> None:
    output.fields((("forgotten", iri) for iri in ended["forgotten"]), indent="")


def _rejected(ended: "Ended") -> None:
    output.fields((("rejected", iri) for iri in ended["forgotten"]), indent="")


def _undone(undone: "Undone") -> None:
    restored, forgotten = len(undone["restored"]), len(undone["forgotten"])
    output.say(
        f"Undid tx:{undone['undone']} ({undone['operation']}): {restored:,} restored, {forgotten:,} ended."
    )
    if undone["operation"] == "file as adr":
        output.say("No file was changed. Delete the ADR's file, or the decision is in force twice.")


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


def _shapes_changed(changed: "ChangedShapes") -> None:
    output.say(f"{changed['status']}  {changed['name']}")
    if changed["status"] != "removed":
        output.fields([("classes", _classes(changed)), ("shapes", changed["shapes"])])
    for note in changed["notes"]:
        output.say(f"note: {note}")
    if changed["status"] != "unchanged":
        output.say("The rules have changed, so the gate needs a new proof. Run `camayoc prove`.")


def _shape_sets(sets: "list[ListedShapes]") -> None:
    rows = [(each["name"], each["shapes"], each["validation"], _classes(each)) for each in sets]
    output.table(["name", "shapes", "validation", "classes"], rows)
    for each in sets:
        for note in each["notes"]:
            output.say(f"{each['name']}: {note}")


def _classes(listed: "ListedShapes") -> str:
    return ", ".join(map(local_name, listed["classes"]))
