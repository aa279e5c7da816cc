"""`query`, apart from the other record commands because naming its formats loads the graph index."""

import sys
from typing import Annotated

import typer

from camayoc._app.cli import output
from camayoc._app.cli.declaring import Commands
from camayoc._app.cli.options import AsOf, Json, StoreDir, open_memory, warn_of_files
from camayoc._base import limits
from camayoc._base.errors import UsageError
from camayoc._base.files import read_text
from camayoc._model.terms import Term
from camayoc._model.vocabulary import shorten
from camayoc._store.graph.results import GRAPH_FORMATS, TABLE_FORMATS, Results, format_named

commands = Commands("Records")


_FORMATS = ["table", *TABLE_FORMATS, *GRAPH_FORMATS]


@commands.command("query", calls="query()", page="reference/sparql.md")
def query(
    sparql: Annotated[str | None, typer.Argument(help="A SELECT, ASK, CONSTRUCT or DESCRIBE query.")] = None,
    file: Annotated[
        str | None, typer.Option(metavar="F", help="Read the query from a file; - is standard input.")
    ] = None,
    as_of: AsOf = None,
    history: Annotated[
        bool, typer.Option("--history", help="Query every transaction and version, as PROV-O.")
    ] = False,
    format: Annotated[
        str, typer.Option(help=f"One of {', '.join(_FORMATS)}.", autocompletion=lambda: _FORMATS)
    ] = "table",
    timeout: Annotated[
        float, typer.Option(metavar="S", help="Stop after this many seconds.")
    ] = limits.QUERY_SECONDS,
    limit: Annotated[int, typer.Option(metavar="N", help="Give at most this many rows.")] = limits.QUERY_ROWS,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Query the trusted records with SPARQL. Leads are in GRAPH plane:inferred.

    Example: camayoc query 'SELECT ?choice { ?d a cam:Decision ; cam:chose ?choice }'
    """
    if (sparql is None) == (file is None):
        raise UsageError("Give either a query or --file.")
    name = "table" if format.lower() == "table" else format_named(format)
    text = read_text(file) if file is not None else sparql or ""
    memory = open_memory(store)
    with output.working("Querying"):
        results = memory.query(text, as_of=as_of, history=history, seconds=timeout, rows=limit)
    warn_of_files(memory, as_of, ledger_only=history)
    tell = output.warn
    if as_json or name == "json":
        output.print_json(results.as_json())
    elif name == "table":
        show_results(results)
        tell = output.say
    elif sys.stdout.isatty():
        output.say(results.serialize(name).rstrip("\r\n"))
    else:
        sys.stdout.write(results.serialize(name))
    if results.cut:
        tell(f"The answer was cut at {output.count(limit, 'row')}. Raise --limit to see more.")


def show_results(results: Results) -> None:
    if results.form == "ask":
        output.say("true" if results else "false")
    elif results.rows:
        output.table(results.variables, ([_cell(term) for term in row] for row in results.rows))
    elif not results.cut:
        output.say("No rows.")


def _cell(term: Term | None) -> str | None:
    if isinstance(term, str):
        return shorten(term).removeprefix("<").removesuffix(">")
    return None if term is None else term.text
