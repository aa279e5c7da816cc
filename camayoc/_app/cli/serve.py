"""The commands for the service and its tokens."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from camayoc._app.cli import output
from camayoc._app.cli.declaring import Commands
from camayoc._app.cli.options import Json, StoreDir, open_memory
from camayoc._base import times
from camayoc._base.errors import UsageError
from camayoc._store import location

if TYPE_CHECKING:
    from camayoc._app.service.launch_agent import Installed, Uninstalled
    from camayoc._governance.tokens import NewToken, Token

commands = Commands("Serve")

Name = Annotated[str, typer.Argument(help="Who holds it. Their writes are logged under this name.")]

_HOST, _PORT = "127.0.0.1", 3030


@commands.command(
    "serve",
    calls="facts.tick()",
    page="reference/server.md",
)
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = _PORT,
    host: Annotated[str, typer.Option(help="Beyond loopback, reading needs a token too.")] = _HOST,
    interval: Annotated[
        str | None, typer.Option(metavar="D", help="The wait after each tick, such as 5m. By default 1m.")
    ] = None,
    once: Annotated[bool, typer.Option("--once", help="Tick once, and stop.")] = False,
    no_checks: Annotated[bool, typer.Option("--no-checks", help="Do not verify facts.")] = False,
    no_http: Annotated[bool, typer.Option("--no-http", help="Do not listen for HTTP.")] = False,
    install: Annotated[
        bool, typer.Option("--install-launch-agent", help="Run this command now and at every login.")
    ] = False,
    uninstall: Annotated[
        bool, typer.Option("--uninstall-launch-agent", help="Stop and remove this store's launch agent.")
    ] = False,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Serve SPARQL, the API and the web page, and keep facts verified, until Ctrl-C or SIGTERM.

    Example: camayoc serve --port 3030 --interval 5m
    """
    from camayoc._app.service import launch_agent
    from camayoc._app.service.running import Scheduler, run_until_signalled, summary

    if once + install + uninstall > 1:
        raise UsageError("Give only one of --once, --install-launch-agent and --uninstall-launch-agent.")
    if no_checks and (no_http or once):
        raise UsageError(f"--no-checks with {'--once' if once else '--no-http'} leaves nothing to do.")
    if uninstall:
        output.show(launch_agent.uninstall(location.find(store)), as_json, _uninstalled)
        return

    memory = open_memory(store)
    memory._require_owner("serve")
    scheduler = Scheduler(memory, _log, interval)
    if install:
        options = ["--interval", interval.strip()] if interval else []
        options += ["--no-checks"] * no_checks + ["--no-http"] * no_http
        options += ["--host", host] * (host != _HOST) + ["--port", str(port)] * (port != _PORT)
        output.show(launch_agent.install(memory.path, options), as_json, _installed)
    elif once:
        output.show(memory.facts.tick(), as_json, lambda ticked: output.say(summary(ticked)))
    else:
        is_checking = not no_checks and memory.facts._records_checks
        checks = "without checks" if not is_checking else f"verifying facts every {scheduler.seconds:g} s"
        jobs, where = [] if no_checks else [scheduler.run], ""
        if not no_http:
            from camayoc._app.web.app import Server

            server = Server(memory, host, port)
            jobs, where = [*jobs, server.run], f" at {server.url}"
        run_until_signalled(jobs, started=lambda: _log(f"Serving {memory.path}{where} ({checks})"))
        _log("Stopped.")
        if as_json:
            output.print_json({"ticks": scheduler.ticks, "failures": scheduler.failures})


token = commands.group(
    "token", "Let others use this memory over HTTP.\n\nExample: camayoc token add ci --role agent"
)


@token.command("add", calls="tokens.add()", page="reference/server.md#tokens")
def add_token(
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
    output.show(open_memory(store).tokens.add(name, role=role), as_json, _new_token)


@token.command("list", calls="tokens.list()")
def list_tokens(store: StoreDir = None, as_json: Json = False) -> None:
    """Show the tokens' names and roles.

    Example: camayoc token list
    """
    output.show(open_memory(store).tokens.list(), as_json, _tokens)


@token.command("revoke", calls="tokens.revoke()")
def revoke_token(name: Name, store: StoreDir = None, as_json: Json = False) -> None:
    """End a token at once, in running servers too.

    Example: camayoc token revoke ci
    """
    revoked = open_memory(store).tokens.revoke(name)
    output.show(revoked, as_json, lambda _: output.say(f"Revoked the token {revoked['name']!r}."))


def _log(line: str) -> None:
    # A full disk or a closed pipe under the log is no reason to stop checking.
    with suppress(OSError):
        output.warn(f"{times.now():%Y-%m-%dT%H:%M:%SZ}  {line}")


def _installed(agent: "Installed") -> None:
    output.say(f"Wrote {agent['file']}")
    if agent["loaded"]:
        output.say(f"It is loaded, and starts at every login. Its log: {agent['log']}")
    else:
        output.warn(f"warning: It could not be loaded, so it is not running. {agent['problem']}")
        output.warn(f"To load it: {agent['load']}")


def _uninstalled(agent: "Uninstalled") -> None:
    output.say(f"Removed {agent['file']}" if agent["removed"] else "This store has no launch agent.")
    if agent["problem"]:
        output.warn(f"warning: If it was running, it could not be stopped. {agent['problem']}")


def _new_token(new: "NewToken") -> None:
    # Standard output holds the secret alone, for `$(camayoc token add ...)`.
    output.say(new["token"])
    output.warn(f"This is the {new['role']} token {new['name']!r}. Keep it now: it is not shown again.")


def _tokens(tokens: "list[Token]") -> None:
    if not tokens:
        output.say("There are no tokens. Make one with `camayoc token add NAME --role agent`.")
        return
    output.table(["name", "role", "created"], [(t["name"], t["role"], t["created"]) for t in tokens])
