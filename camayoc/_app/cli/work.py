"""`blocked-by` and `review-due`."""

from typing import Annotated

import typer

from camayoc._app.cli import output
from camayoc._app.cli.options import Json, StoreDir, open_memory
from camayoc._base.errors import UsageError
from camayoc._base.files import read_text
from camayoc._base.strict_json import parse_json
from camayoc._knowledge.work import work
from camayoc._knowledge.work.blocked_by import Blocked
from camayoc._knowledge.work.review_due import Due

app = typer.Typer()

Describe = Annotated[bool, typer.Option("--describe", help="Print what this watches, as JSON.")]
Changes = Annotated[bool, typer.Option("--changes", help="Answer one JSON request from standard input.")]


@app.command()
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
        output.print_json(work.describe("blocked-by") if describe else _respond("blocked-by", store))
    else:
        output.show(open_memory(store).work.blocked_by(item), as_json, lambda found: _blocked(found, item))


@app.command()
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
        output.print_json(work.describe("review-due") if describe else _respond("review-due", store))
    else:
        output.show(open_memory(store).work.review_due(due_only=due_only), as_json, _due)


def _only_one(options: dict[str, bool]) -> None:
    if len(given := [name for name, is_given in options.items() if is_given]) > 1:
        raise UsageError(f"Give only one of {' and '.join(given)}.")


def _respond(reader: str, store: str | None) -> work.Response:
    request = parse_json(read_text("-"), "The request")
    return work.Request.of(request).trivial_response or open_memory(store).work.changes(reader, request)


def _blocked(records: list[Blocked], item: str | None) -> None:
    if not records:
        output.say(f"{item} is not open work that waits on anything." if item else "No open item waits.")
    for record in records:
        holder = f"  ({record['assignee']})" if record["assignee"] else ""
        output.say(f"{record['verdict']}  {record['item']}{holder}")
        output.fields((each["state"], f"{each['target']}: {each['why']}") for each in record["blockers"])


def _due(records: list[Due]) -> None:
    if not records:
        output.say("Nothing is due.")
    for record in records:
        details = (record.get("work_kind"), record["due_at"], record["owner"])
        output.say("  ".join(filter(None, (record["verdict"], record["entity"], *details))))
        output.fields((each["age"], f"{each['value']}: {each['why']}") for each in record["basis"])
