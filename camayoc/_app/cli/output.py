"""Printing. Stored text is never read as markup, and cannot send escape sequences to a terminal."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from camayoc._base.strict_json import dumps
from camayoc._model.change import Write
from camayoc._model.record import SHORT_ID

if TYPE_CHECKING:
    from camayoc._store.importing import Imported

T = TypeVar("T")

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(result: T, as_json: bool, for_people: Callable[[T], None]) -> None:
    if as_json:
        print_json(result)
    else:
        for_people(result)


def print_json(value: object) -> None:
    print(dumps(value, indent=2 if sys.stdout.isatty() else None))


def say(text: str = "") -> None:
    print(_printable(text))


def warn(text: str) -> None:
    print(_printable(text), file=sys.stderr)


def fields(pairs: Iterable[tuple[str, object]], indent: str = "  ") -> None:
    """Names and values in two columns, leaving out what is empty."""
    filled = [(name, str(value)) for name, value in pairs if value not in (None, "")]
    width = max((len(name) for name, _ in filled), default=0)
    for name, value in filled:
        say(f"{indent}{name:<{width}}  " + value.replace("\n", f"\n{indent}{'':<{width}}  "))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A table that wraps to fit a terminal. Into a pipe or file, no cell is wrapped or cut."""
    cells = [[_printable("" if cell is None else str(cell)) for cell in row] for row in rows]
    if sys.stdout.isatty():
        _terminal_table(headings, cells)
        return
    lines = [list(headings), *([cell.replace("\n", " ") for cell in row] for row in cells)]
    widths = [min(60, max(map(len, column))) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


@contextmanager
def working(message: str) -> Iterator[None]:
    """A spinner on a terminal's standard error, for work that can take a while."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(_printable(message))):
        yield


def short(record_id: str | None) -> str:
    return (record_id or "")[:SHORT_ID]


def one_line(text: str, most: int = 240) -> str:
    """A file's name could otherwise pass for a line of ours."""
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[:most]}…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def written(write: Write) -> None:
    say(f"{write['status']}  {short(write['id'])}  {write['iri']}")
    if write["status"] == "challenge":
        say("This would end or overrule a record that you may not. It awaits the owner's `camayoc review`.")
    warnings(write)


def warnings(result: Mapping[str, Any]) -> None:
    for warning in result.get("warnings", ()):
        warn(f"warning: {warning}")


def writer(row: Mapping[str, Any]) -> str | None:
    who = row.get("writer")
    return f"{who['name']} ({who['role']})" if who else None


def evidence(row: Mapping[str, Any]) -> str | None:
    cited: str | None = row.get("evidence")
    return f"{cited}, which does not exist" if row.get("evidence_absent") else cited


def place(row: Mapping[str, Any]) -> str | None:
    """The file that a record is from, with its line."""
    if not row["source"]:
        return None
    line, mark = f":{row['line']}" if row["line"] else "", " (uncommitted)" if row["uncommitted"] else ""
    return f"{row['source']}{line}{mark}"


def other_evidence(row: Mapping[str, Any]) -> str | None:
    """What a record cites, unless `place` says it."""
    cited = evidence(row)
    return None if cited in (row["source"], f"{row['source']}:{row['line']}") else cited


def imported(result: "Imported") -> None:
    for label, remarks in (("skipped", result["skipped"]), ("warning", result["warnings"])):
        for remark in remarks:
            say(f"{label}  {remark['source']}: {remark['reason']}")
    say(
        f"{result['recorded']:,} recorded, {result['unchanged']:,} unchanged, "
        f"{result['ended']:,} ended, {len(result['skipped']):,} skipped."
    )


def _terminal_table(headings: Sequence[str], cells: list[list[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        narrow = all(len(row[index]) <= 20 for row in cells)
        grid.add_column(Text(heading), overflow="fold", no_wrap=narrow)
    for row in cells:
        grid.add_row(*map(Text, row))
    Console().print(grid)


def _printable(text: str) -> str:
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text.replace("\r\n", "\n"))
