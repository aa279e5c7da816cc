"""The command line. Each command parses its arguments, makes one call on `Memory` and formats the result."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    if arguments is not None:
        _dispatch(arguments)
    # Importing makes many objects and little garbage. Searching them for it, while they are made and
    # again at exit, only slows a short command.
    gc.set_threshold(50_000)
    try:
        _fill_closed_streams()
        if _command(sys.argv[1:]) == "hook":
            _hook(sys.argv[1:])
        _dispatch(None)
    except KeyboardInterrupt:  # Before typer is there to take it.
        sys.exit(130)
    finally:
        gc.freeze()


def _fill_closed_streams() -> None:
    """Python leaves `None` for a standard stream that the caller closed."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115 (open until exit)


def _dispatch(arguments: Sequence[str] | None) -> NoReturn:
    from camayoc._app.cli import app

    app.main(arguments)


def _command(arguments: list[str]) -> str | None:
    pairs = zip(["", *arguments], arguments, strict=False)
    return next((word for before, word in pairs if before != "--store" and not word.startswith("-")), None)


def _hook(arguments: list[str]) -> NoReturn:
    """Status 2 would block the user's prompt, and anything on standard error would be shown as a failure."""
    try:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        if "--help" in arguments:
            _dispatch(["hook", "--help"])
        from camayoc._agents import hooks

        hooks.run(arguments)
    finally:
        os._exit(0)
