"""The program's own help: the commands of daily use, and then only the names of the rest."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from camayoc._app.cli.declaring import Commands

DAILY = {
    "bootstrap": "Set up here, and report what is followed, broken and dropped.",
    "settled": "Ask whether something was decided already.",
    "rules": "List what is in force for a file, before you edit it.",
    "decisions": "List the decisions in force.",
    "dropped": "List the removed dependencies and the reverted changes.",
    "decide": "Record a decision, and how you know it.",
    "remember": "Keep a lesson, which comes back when it is needed.",
    "check": "Stop a change that breaks a decision.",
    "review": "See the leads and challenges that await your ruling.",
    "sync": "Share memory with your team, through git.",
}

ABOUT = "Memory for AI coding agents that can be trusted. Start with `camayoc bootstrap`."

_END = """
Every command takes --store DIR and --json, and its --help has an example.
For a team's PostgreSQL ledger, set CAMAYOC_LEDGER to its URL.
Options: --help-all (describe every command), --version, --install-completion,
--show-completion"""
_WIDTH = 80


def lines(declared: Mapping[str, Commands]) -> Iterator[str]:
    yield f"Usage: camayoc [OPTIONS] COMMAND [ARGS]...\n\n{ABOUT}\n\nEvery day:"
    yield from (_row(name, does) for name, does in DAILY.items())
    yield "\nMore commands:"
    rest = defaultdict[str, list[str]](list)
    for name, commands in declared.items():
        if name not in DAILY:
            rest[commands.heading].append(name)
    yield from (_row(heading, ", ".join(names)) for heading, names in rest.items())
    yield _END


def _row(name: str, text: str) -> str:
    import textwrap

    start = f"  {name:<11}"
    return textwrap.fill(
        text, _WIDTH, initial_indent=start, subsequent_indent=" " * len(start), break_on_hyphens=False
    )
