"""Dispatch, and the one translation of errors into exit statuses."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

import typer
from typer.core import TyperGroup

import camayoc
from camayoc._app.cli import output
from camayoc._app.cli.messages import in_terms_of
from camayoc._app.cli.options import handles
from camayoc._base.errors import CamayocError, LimitError, RefusedError, UnreachableError, UsageError

_MODULES = {
    "setup": ("Set up", ["bootstrap", "init", "prove", "status", "planes"]),
    "settled": ("Ask", ["settled", "search"]),
    "competency": ("Ask", ["ask", "competency"]),
    "jev": ("Ask", ["jev"]),
    "decisions": ("Decide", ["decide", "decisions"]),
    "facts": ("Facts", ["add", "recall", "conflicts", "calibration"]),
    "grounds": ("Facts", ["ground", "unground", "verify", "doubt", "grant"]),
    "scheduling": ("Facts", ["tick", "stale"]),
    "importing": ("Bring in", ["import"]),
    "records": ("Records", ["write", "why"]),
    "query": ("Records", ["query"]),
    "sharing": ("Share", ["remember", "notes", "key", "pack", "sync"]),
    "governance": ("Govern", ["review", "promote", "reject", "forget", "undo", "purge"]),
    "shapes": ("Govern", ["shapes"]),
    "log": ("Audit", ["log"]),
    "audit": ("Audit", ["audit", "checkpoint", "export", "backup", "restore"]),
    "work": ("Work", ["blocked-by", "review-due"]),
    "deployments": ("Work", ["deployments", "terraform"]),
    "mcp": ("Agents", ["mcp"]),
    "hook": ("Agents", ["hook"]),
    "serve": ("Serve", ["serve"]),
    "tokens": ("Serve", ["token"]),
}
"""Each module here, with its heading in the help and the commands of its `app`. A run loads only one."""

_ParseError: Any = typer.BadParameter.__base__
"""Every mistake in the arguments. Typer exports no name for it, and its module differs by version."""

_HELP = """Memory for AI coding agents that can be trusted.

Start with `camayoc bootstrap`. Every command takes --store DIR and --json, and its --help has an example.
"""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    if arguments is None:
        # Whatever the locale, text is UTF-8.
        arguments = [os.fsencode(argument).decode(errors="surrogateescape") for argument in sys.argv[1:]]
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = _run(_with_command_first(list(arguments)))
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            output.warn(f"error: The output could not be written: {error.strerror}.")
        status = 1
    sys.exit(status)


def command_for(name: str | None) -> TyperGroup:
    """The command line with the named command, or with all of them if that is not one."""
    wanted = [module for module, (_, names) in _MODULES.items() if name in names]
    root = typer.Typer(
        help=_HELP, no_args_is_help=True, add_completion=not wanted, rich_markup_mode="markdown"
    )
    root.callback()(_root)
    for module in wanted or _MODULES:
        app = import_module(f"{__package__}.{module}").app
        for info in (*app.registered_commands, *app.registered_groups):
            info.rich_help_panel = _MODULES[module][0]
        root.registered_commands += [c for c in app.registered_commands if not wanted or _name(c) == name]
        root.registered_groups += app.registered_groups
    command = typer.main.get_command(root)
    assert isinstance(command, TyperGroup)
    # Typer lists groups after commands, which would put the help's headings out of order.
    listed = (each for _, names in _MODULES.values() for each in names)
    command.commands = {each: command.commands[each] for each in listed if each in command.commands}
    return command


def _name(info: typer.models.CommandInfo) -> str:
    return info.name or typer.main.get_command_name(getattr(info.callback, "__name__", ""))


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"camayoc {camayoc.__version__}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version."),
) -> None:
    pass


def _with_command_first(arguments: list[str]) -> list[str]:
    """Let --store and --json come before the command too."""
    leading = 0
    while leading < len(arguments) and arguments[leading].split("=")[0] in ("--json", "--store"):
        leading += 2 if arguments[leading] == "--store" else 1
    rest = arguments[leading:]
    end = rest.index("--") if "--" in rest else len(rest)
    return [*rest[:end], *arguments[:leading], *rest[end:]]


def _run(arguments: list[str]) -> int:
    as_json = "--json" in arguments[: arguments.index("--") if "--" in arguments else None]
    command = None
    try:
        command = command_for(arguments[0] if arguments else None)
        with handles:
            status = command.main(arguments, "camayoc", standalone_mode=False, windows_expand_args=False)
    except _ParseError as error:
        if as_json:
            return _report(UsageError(error.format_message()), as_json)
        if error.format_message():
            error.show()
        return int(error.exit_code)
    except typer.Abort:
        return 130
    except CamayocError as error:
        named = command.commands.get(arguments[0]) if command and arguments else None
        flags = {flag for parameter in named.params for flag in parameter.opts} if named else set()
        return _report(in_terms_of(flags, error), as_json)
    except MemoryError:
        return _report(LimitError("There is not enough memory for this. Split the input."), as_json)
    except BrokenPipeError:
        raise
    except OSError as error:
        return _report(UnreachableError(f"{error.filename or 'Failed'}: {error.strerror or error}."), as_json)
    return status if isinstance(status, int) else 0


def _report(error: CamayocError, as_json: bool) -> int:
    if as_json:
        output.print_json(error.as_json())
    else:
        output.warn(f"error: {error}")
    return 3 if isinstance(error, RefusedError) else 2 if isinstance(error, UsageError) else 1
