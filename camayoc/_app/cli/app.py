"""Dispatch, and the one translation of errors into exit statuses."""

import io
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import typer
from typer.core import TyperGroup

import camayoc
from camayoc._app.cli import contents, output
from camayoc._app.cli.declaring import every_command, find_command
from camayoc._app.cli.options import caller, handles, running
from camayoc._base.errors import CamayocError, LimitError, RefusedError, UnreachableError, UsageError

_ParseError: Any = typer.BadParameter.__base__
"""Every mistake in the arguments. Typer exports no name for it, and its module differs by version."""


class _Program(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        """Printed, as typer's own help is, so that it goes to standard output with no arguments too."""
        print(*contents.lines(every_command()), sep="\n")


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
    found = find_command(name) if name else None
    wanted = {name: found} if name and found else every_command()
    root = typer.Typer(cls=_Program, help=contents.ABOUT, no_args_is_help=True, rich_markup_mode="markdown")
    if not found:
        root.callback()(_root)
    for each, commands in wanted.items():
        commands.add_to(root, each, commands.heading)
    # `get_command` adds the completion options, but would make a lone command the whole program.
    command = typer.main.get_group(root) if found else typer.main.get_command(root)
    assert isinstance(command, TyperGroup)
    # Typer lists groups after commands, which would put the help's headings out of order.
    command.commands = {each: command.commands[each] for each in wanted}
    return command


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"camayoc {camayoc.__version__}")
        raise typer.Exit


def _describe_all(context: typer.Context, wanted: bool) -> None:
    if wanted:
        assert isinstance(context.command, TyperGroup)
        TyperGroup.format_help(context.command, context, context.make_formatter())
        raise typer.Exit


def _root(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version."),
    help_all: bool = typer.Option(False, "--help-all", callback=_describe_all, help="Show this list."),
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
    running.set(arguments[0] if arguments else None)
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
        from camayoc._app.cli.messages import in_terms_of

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
    if isinstance(error, RefusedError) and (who := caller()).marker and who.marker not in error.message:
        output.warn(who.marker_advice)
    return 3 if isinstance(error, RefusedError) else 2 if isinstance(error, UsageError) else 1
