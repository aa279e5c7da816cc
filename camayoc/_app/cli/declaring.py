"""Declaring a command beside its function, and finding that declaration without importing the others.

A module here that has `commands = Commands(heading)` adds to the command line. Under a heading, the help
lists modules by name, and the commands of each as they are declared.
"""

import os
import re
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Literal, TypeVar, get_args

import typer

F = TypeVar("F", bound=Callable[..., None])

Heading = Literal[
    "Set up",
    "Ask",
    "Decide",
    "Facts",
    "Bring in",
    "Records",
    "Govern",
    "Audit",
    "Agents",
    "Serve",
    "Share",
    "Work",
    "Jev",
]
"""In the order of the help."""


class Command:
    def __init__(self, function: Callable[..., None], calls: str, page: str, passes_options: bool) -> None:
        self.function = function
        self.calls = calls
        self.page = page
        self.passes_options = passes_options


class Commands:
    """A module's commands, or those below one name, such as `pack`."""

    def __init__(self, heading: Heading, help: str | None = None) -> None:
        self.heading = heading
        self.help = help
        self.declared: dict[str, Command | Commands] = {}

    def command(
        self, name: str, *, calls: str = "", page: str = "", passes_options: bool = False
    ) -> Callable[[F], F]:
        """Declare a function as a command. Its docstring is its help.

        scripts/reference.py makes its entry in the manual from the docstring's first sentence,
        the Python `calls` that it makes, and the `page` under docs/ that explains it. `passes_options` takes
        unknown options as arguments.
        """

        def declare(function: F) -> F:
            self.declared[name] = Command(function, calls, page, passes_options)
            return function

        return declare

    def group(self, name: str, help: str) -> "Commands":
        self.declared[name] = group = Commands(self.heading, help)
        return group

    def add_to(self, app: typer.Typer, name: str, panel: str | None = None) -> None:
        declared = self.declared[name]
        if isinstance(declared, Command):
            settings = {"ignore_unknown_options": True} if declared.passes_options else None
            app.command(name, context_settings=settings, rich_help_panel=panel)(declared.function)
            return
        group = typer.Typer(help=declared.help, no_args_is_help=True)
        for below in declared.declared:
            declared.add_to(group, below)
        app.add_typer(group, name=name, rich_help_panel=panel)


def every_command() -> dict[str, Commands]:
    """Each command's name and where it is declared, in the order of the help."""
    found = [_commands_of(module) for module, text in _sources() if b"\ncommands = " in text]
    found.sort(key=lambda commands: get_args(Heading).index(commands.heading))
    return {name: commands for commands in found for name in commands.declared}


def find_command(name: str) -> Commands | None:
    """Where a command is declared. Searching the modules' text costs far less than importing them."""
    declaration = re.compile(rb'commands\.\w+\(\s*"([^"]+)"')
    wanted = name.encode(errors="replace")
    return next(
        (_commands_of(module) for module, text in _sources() if wanted in declaration.findall(text)), None
    )


def _sources() -> Iterator[tuple[str, bytes]]:
    # Not pathlib: every run comes here, and its objects cost more than the reading.
    folder = os.path.dirname(__file__)  # noqa: PTH120
    for name in sorted(os.listdir(folder)):  # noqa: PTH208
        if name.endswith(".py") and name[0].isalpha():
            with open(f"{folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
                text = file.read()
            yield name.removesuffix(".py"), text


def _commands_of(module: str) -> Commands:
    commands: Commands = import_module(f"{__package__}.{module}").commands
    return commands
