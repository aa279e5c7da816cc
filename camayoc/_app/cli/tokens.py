"""`token add`, `token list` and `token revoke`."""

from typing import TYPE_CHECKING, Annotated

import typer

from camayoc._app.cli import output
from camayoc._app.cli.options import Json, StoreDir, open_memory

if TYPE_CHECKING:
    from camayoc._governance.tokens import NewToken, Token

app = typer.Typer()
token = typer.Typer(
    help="Let others use this memory over HTTP.\n\nExample: camayoc token add ci --role agent",
    no_args_is_help=True,
)
app.add_typer(token, name="token")

Name = Annotated[str, typer.Argument(help="Who holds it. Their writes are logged under this name.")]


@token.command()
def add(
    name: Name,
    role: Annotated[
        str,
        typer.Option(
            metavar="reader|agent|owner",
            help="A reader asks, an agent also records, and an owner also governs and reads history.",
            autocompletion=lambda: ["reader", "agent", "owner"],
        ),
    ] = "reader",
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Make a token, and print it this once.

    Example: camayoc token add ci --role agent
    """
    output.show(open_memory(store).tokens.add(name, role=role), as_json, _added)


@token.command("list")
def list_tokens(store: StoreDir = None, as_json: Json = False) -> None:
    """Show the tokens' names and roles.

    Example: camayoc token list
    """
    output.show(open_memory(store).tokens.list(), as_json, _listed)


@token.command()
def revoke(name: Name, store: StoreDir = None, as_json: Json = False) -> None:
    """End a token at once, in running servers too.

    Example: camayoc token revoke ci
    """
    revoked = open_memory(store).tokens.revoke(name)
    output.show(revoked, as_json, lambda _: output.say(f"Revoked the token {revoked['name']!r}."))


def _added(new: "NewToken") -> None:
    # Standard output holds the secret alone, for `$(camayoc token add ...)`.
    output.say(new["token"])
    output.warn(f"This is the {new['role']} token {new['name']!r}. Keep it now: it is not shown again.")


def _listed(tokens: "list[Token]") -> None:
    if not tokens:
        output.say("There are no tokens. Make one with `camayoc token add NAME --role agent`.")
        return
    output.table(["name", "role", "created"], [(t["name"], t["role"], t["created"]) for t in tokens])
