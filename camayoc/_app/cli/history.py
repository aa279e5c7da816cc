"""Showing what the repository's history says, and the wait for it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

    from camayoc._knowledge.checks.results import BrokenReference
    from camayoc._knowledge.dropped import Dropped
    from camayoc._memory import Memory


@contextmanager
def reading() -> Iterator[Callable[[int, int], None] | None]:
    """A bar on a terminal, which appears only once there is something to read."""
    with ExitStack() as stack:
        bars: list[Progress] = []

        def show(done: int, total: int) -> None:
            if not bars:
                from rich.console import Console
                from rich.progress import Progress

                bars.append(stack.enter_context(Progress(console=Console(stderr=True), transient=True)))
                bars[0].add_task("Reading the history")
            bars[0].update(bars[0].task_ids[0], completed=done, total=total)

        yield show if sys.stderr.isatty() else None


def warmed(memory: "Memory", *, dropped: bool = False) -> "Memory":
    """On a terminal, do with a bar what the answer would otherwise do in silence."""
    with reading() as progress:
        if progress:
            memory._warm(progress, dropped=dropped)
    return memory


def broken(found: "BrokenReference") -> str:
    since = f" since {found['commit'][:12]}" if found["commit"] else ""
    now = f"; it is now {found['now']}" if found["now"] else ""
    return f"the {found['kind']} {found['reference']} is missing{since}{now}".replace("\n", "\\n")


def placed(found: "BrokenReference") -> str:
    return f"{found['source']}:{found['line']}: {broken(found)}".replace("\n", "\\n")


def gone(found: "Dropped") -> str:
    how = "removed" if found["kind"] == "dependency" else "reverted"
    instead = f", for {found['replaced_by']}" if found["replaced_by"] else ""
    when = f"on {found['date'][:10]}{instead}, in {found['commit'][:12]}"
    return f"{found['name']} was {how} {when}: {found['subject']}"
