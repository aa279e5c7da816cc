"""The arguments that many commands share, and the handle that they open."""

from contextlib import ExitStack
from contextvars import ContextVar
from typing import Annotated

import typer

from camayoc._app.cli import output
from camayoc._memory import Memory
from camayoc._store.identity import Identity, named_agent, shell_identity

StoreDir = Annotated[str | None, typer.Option("--store", metavar="DIR", help="The store's folder.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
Ref = Annotated[str, typer.Argument(metavar="REF", help="A subject's IRI, a fact's key, or a record's id.")]
AsOf = Annotated[
    str | None,
    typer.Option(
        metavar="TIME",
        help="Answer as the ledger stood at a date, an instant or tx:N. This is the ledger's time, "
        "not an ADR's date, and followed files are not in it.",
    ),
]

# No default and no choice list: a missing or unknown tag is the gate's to refuse.
Provenance = Annotated[
    str | None,
    typer.Option(
        metavar="TAG",
        help="How it is known: observed (you read it), declared (a person said it) or inferred.",
        autocompletion=lambda: ["observed", "declared", "inferred"],
    ),
]
Evidence = Annotated[str | None, typer.Option(metavar="WHERE", help="Where it was observed.")]
By = Annotated[
    str | None, typer.Option(metavar="WHO", help="Who declared it. For the owner, you by default.")
]
Scope = Annotated[str | None, typer.Option(metavar="S", help="A topic, for choosing what to share.")]
Consent = Annotated[
    str | None,
    typer.Option(
        metavar="LEVEL",
        help="How far it may travel: private, shareable or public.",
        autocompletion=lambda: ["private", "shareable", "public"],
    ),
]

handles = ExitStack()
"""What the running command has opened. The dispatcher closes it."""

running: ContextVar[str | None] = ContextVar("running", default=None)
"""The command's name, which the dispatcher sets."""

# These write nothing that the caller says, and a git hook may call them in anyone's shell.
_READS = ("review", "log", "why", "audit", "checkpoint", "export", "backup")
_IGNORE_MARKERS = (*_READS, "verify", "tick", "sync", "serve")


def caller() -> Identity:
    """Whom the running command acts for."""
    if running.get() in _IGNORE_MARKERS:
        return Identity(agent=named_agent(), surface="cli")
    return shell_identity("cli")


def open_memory(store: str | None, *, create: bool = False) -> Memory:
    """A handle that closes when the command ends."""
    identity = caller()
    memory = handles.enter_context(Memory._of(identity, store, create=create))

    def explain_challenge() -> None:
        if identity.marker and memory._challenged:
            output.warn(identity.marker_advice)

    handles.callback(explain_challenge)
    return memory


def warn_of_files(memory: Memory, as_of: str | None, *, ledger_only: bool = False) -> None:
    """Say so if an answer about the past lacks records that the followed files have today."""
    if memory._leaves_out_files(as_of, ledger_only=ledger_only):
        output.warn(
            "Followed files are left out: this answer is the ledger's, and goes by when a record was written "
            "there, not by an ADR's date. `git log` has the files' past."
        )
