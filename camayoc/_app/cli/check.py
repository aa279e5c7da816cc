"""The command that holds a change to the decisions."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from camayoc._app.cli import history, output
from camayoc._app.cli.declaring import Commands
from camayoc._app.cli.options import Json, StoreDir
from camayoc._base import git
from camayoc._base.files import StrPath
from camayoc._memory import Memory
from camayoc._store import location

if TYPE_CHECKING:
    from camayoc._knowledge.checks.results import CheckReport

commands = Commands("Decide")


@commands.command("check", calls="Memory.check()", page="guide/checks.md")
def check(
    base: Annotated[
        str | None, typer.Option(metavar="REV", help="Check all since the merge base with this revision.")
    ] = None,
    staged: Annotated[bool, typer.Option("--staged", help="Check what is staged for a commit.")] = False,
    diff: Annotated[
        str | None, typer.Option(metavar="FILE", help="Check a unified diff, or - for standard input.")
    ] = None,
    whole: Annotated[bool, typer.Option("--all", help="Check every file, example and reference.")] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also fail on a broken reference or a dropped dependency.")
    ] = False,
    suspected: Annotated[
        bool, typer.Option("--suspected", help="With --all, also list references that may be broken.")
    ] = False,
    related: Annotated[bool, typer.Option(help="List the decisions that the change touches.")] = True,
    format: Annotated[
        Literal["text", "github", "sarif", "markdown"], typer.Option(help="How to print the report.")
    ] = "text",
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Check a change against the decisions' checks, and exit with 4 if it violates one.

    With no option it looks at what is uncommitted. It needs no ledger.

    Example: camayoc check --base origin/main
    """
    with history.reading() as progress:
        report = Memory.check(
            store,
            base=base,
            staged=staged,
            diff=diff,
            all=whole,
            strict=strict,
            related=related,
            suspected=suspected,
            progress=progress,
        )
    if as_json or format == "text":
        output.show(report, as_json, _for_people)
    else:
        from camayoc._app.cli.reports import render

        print(render(report, format, _folder(store)).removesuffix("\n"))
    if not report["ok"]:
        raise typer.Exit(4)


def _folder(store: StrPath | None) -> str:
    """Annotations name files from the repository's root, which may be above the project's."""
    root = location.project_of(location.find(store))
    found = git.folders(root)
    return f"{root.relative_to(found.root).as_posix()}/" if found and found.root != root else ""


def _for_people(report: "CheckReport") -> None:
    for violation in report["violations"]:
        _say(f"{_place(violation['file'], violation['line'])}{violation['title']} ({violation['source']})")
        for line in filter(None, (violation["text"] and f"> {violation['text']}", violation["message"])):
            _say(f"  {line}")
    for warning in report["warnings"]:
        _say(f"{warning['kind']}  {_place(warning['file'], warning['line'])}{warning['message']}")
    for label, listed in (("broken", report["broken"]), ("suspected", report.get("suspected", []))):
        for each in listed:
            _say(f"{label}  {history.placed(each)}")
    for decision in report["related"]:
        _say(f"related  {decision['title']} ({decision['source'] or 'recorded'}): {decision['why']}")
    counts = [output.count(report["checks"], "check"), output.count(len(report["violations"]), "violation")]
    counts += [output.count(len(report["broken"]), "broken reference")] if report["broken"] else []
    _say(f"{', '.join(counts)}.")


def _place(file: str | None, line: int | None) -> str:
    return f"{file}{f':{line}' if line else ''}: " if file else ""


def _say(line: str) -> None:
    """A name or an example may hold a line break, and must not pass for a line of the report."""
    output.say(line.replace("\n", "\\n"))
