"""Embedding what a command has just written, so that the next question does not wait for it."""

import sys

from camayoc._base.errors import CamayocError
from camayoc._memory import Memory


def embed(memory: Memory, *, retry: bool = False) -> str | None:
    """Shows a bar on a terminal. The command has done its work, so a failure is only returned."""
    try:
        if sys.stderr.isatty():
            _with_bar(memory, retry)
        else:
            memory.embed(retry=retry)
    except CamayocError as error:
        return error.message
    return None


def _with_bar(memory: Memory, retry: bool) -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True)
    task = bar.add_task("Indexing")

    def show(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        bar.start()  # Not before, or it would draw over the download's own bar.

    try:
        memory.embed(progress=show, retry=retry)
    finally:
        bar.stop()
