"""`shapes add`, `shapes list` and `shapes remove`."""

from typing import TYPE_CHECKING, Annotated

import typer

from camayoc._app.cli import output
from camayoc._app.cli.options import Json, StoreDir, open_memory
from camayoc._model.vocabulary import local_name

if TYPE_CHECKING:
    from camayoc._governance.shapes import Changed, Listed

app = typer.Typer()
shapes = typer.Typer(
    help="Add your own classes and SHACL rules to the gate.\n\nExample: camayoc shapes add team.ttl",
    no_args_is_help=True,
)
app.add_typer(shapes, name="shapes")


@shapes.command()
def add(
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
    output.show(changed, as_json, _changed)


@shapes.command("list")
def list_sets(store: StoreDir = None, as_json: Json = False) -> None:
    """Show the shape sets in force.

    Example: camayoc shapes list
    """
    output.show(open_memory(store).shapes.list(), as_json, _listed)


@shapes.command()
def remove(
    name: Annotated[str, typer.Argument(help="The set's name, as `shapes list` shows it.")],
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Stop enforcing a set. Refused while live records use its classes.

    Example: camayoc shapes remove team
    """
    with output.working("Validating the store"):
        changed = open_memory(store).shapes.remove(name)
    output.show(changed, as_json, _changed)


def _changed(changed: "Changed") -> None:
    output.say(f"{changed['status']}  {changed['name']}")
    if changed["status"] != "removed":
        output.fields([("classes", _classes(changed)), ("shapes", changed["shapes"])])
    for note in changed["notes"]:
        output.say(f"note: {note}")
    if changed["status"] != "unchanged":
        output.say("The rules have changed, so the gate needs a new proof. Run `camayoc prove`.")


def _listed(sets: "list[Listed]") -> None:
    rows = [(each["name"], each["shapes"], each["validation"], _classes(each)) for each in sets]
    output.table(["name", "shapes", "validation", "classes"], rows)
    for each in sets:
        for note in each["notes"]:
            output.say(f"{each['name']}: {note}")


def _classes(listed: "Listed") -> str:
    return ", ".join(map(local_name, listed["classes"]))
