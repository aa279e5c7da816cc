"""The commands for notes, and sharing records with other stores."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from camayoc._app.cli import output
from camayoc._app.cli.declaring import Commands
from camayoc._app.cli.options import (
    By,
    Consent,
    Evidence,
    Json,
    Provenance,
    Scope,
    StoreDir,
    caller,
    open_memory,
)
from camayoc._base.errors import LimitError, UnreadableError
from camayoc._base.files import read_text
from camayoc._base.strict_json import compact, parse_json

if TYPE_CHECKING:
    from camayoc._governance.sharing.keys import Key
    from camayoc._governance.sharing.receive import Received
    from camayoc._governance.sharing.sync import Synced
    from camayoc._knowledge.notes import Note

commands = Commands("Share")

Kind = Annotated[str | None, typer.Option(metavar="K", help="Any word, such as preference.")]
Subject = Annotated[str | None, typer.Option(metavar="S", help="Whom it concerns.")]
PackFile = Annotated[str, typer.Argument(metavar="FILE", help="A pack or one record; - is standard input.")]
Trust = Annotated[list[str], typer.Option(metavar="KEY", help="A public key to accept. Repeat it for more.")]
MoreKeys = Annotated[list[str] | None, typer.Argument(metavar="[KEY]...", help="More keys, after --trust.")]

_STAYS_PRIVATE = (
    "This note is private: it comes back to whoever uses this store, and no pack or `camayoc sync` takes it "
    "to others. To share it, run the same command with --consent shareable."
)


@commands.command("remember", calls="notes.remember()", page="guide/sharing.md")
def remember(
    content: Annotated[str, typer.Argument(help="Text, or JSON.")],
    kind: Kind = None,
    subject: Subject = None,
    path: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="The files that it concerns, from the project's root."),
    ] = None,
    supersedes: Annotated[
        str | None, typer.Option(metavar="REF", help="The note that it supersedes.")
    ] = None,
    provenance: Provenance = None,
    evidence: Evidence = None,
    by: By = None,
    scope: Scope = None,
    consent: Consent = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Keep a note. It is private unless you give --consent.

    Example: camayoc remember '{"seat": "aisle"}' --kind preference --provenance declared
    """
    tag = {"provenance": provenance, "evidence": evidence, "by": by}
    memory = open_memory(store)
    write = memory.notes.remember(
        _as_typed(content),
        kind=kind,
        subject=subject,
        path=path or (),
        supersedes=supersedes,
        scope=scope,
        consent=consent,
        **tag,
    )
    output.show(write, as_json, output.written)
    kept = (
        None
        if as_json or consent or write["status"] == "challenge"
        else memory._store.view.live(write["iri"])
    )
    if kept and kept.members["consent"] == "private":
        output.warn(_STAYS_PRIVATE)


@commands.command("notes", calls="notes.list()")
def notes(
    scope: Scope = None,
    kind: Kind = None,
    subject: Subject = None,
    min_consent: Annotated[str | None, typer.Option(metavar="LEVEL", help="This level and above.")] = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """List the live notes, leads included.

    Example: camayoc notes --scope travel
    """
    listed = open_memory(store).notes.list(scope=scope, kind=kind, subject=subject, min_consent=min_consent)
    output.show(listed, as_json, _notes)


@commands.command("key", calls="key()")
def key(
    rotate: Annotated[bool, typer.Option("--rotate", help="Retire this key, and make a new one.")] = False,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Show your public key, which is made on first use. It needs no store.

    Example: camayoc key
    """
    from camayoc._governance.sharing.keys import describe_key

    output.show(describe_key(caller(), rotate=rotate), as_json, _key)


pack = commands.group("pack", "Send and receive signed records.")


@pack.command("share", calls="packs.share()", page="guide/sharing.md")
def share(
    scope: Scope = None,
    subject: Subject = None,
    min_consent: Annotated[str, typer.Option(metavar="LEVEL", help="shareable or public.")] = "shareable",
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Print a pack of the records that may leave. Nothing private does.

    Example: camayoc pack share --scope travel > travel.json
    """
    packs = open_memory(store).packs
    if sys.stdout.isatty():
        output.print_json(packs.share(scope=scope, subject=subject, min_consent=min_consent))
    else:
        sys.stdout.writelines(packs._share_as_text(scope, subject, min_consent))


@pack.command("verify", calls="verify_pack()")
def verify(
    file: PackFile, trust: Trust, more: MoreKeys = None, store: StoreDir = None, as_json: Json = False
) -> None:
    """Check a pack or one record against the keys that you name. Exits 4 if it fails. It needs no store.

    Example: camayoc pack verify travel.json --trust "$KEY"
    """
    from camayoc._model.envelopes import parse_signed, pinned
    from camayoc._model.packs import as_pack, verify_pack, verify_record

    keys, text = pinned([*trust, *(more or ())]), read_text(file)
    try:
        data = parse_signed(text, file)
        verdict = verify_pack(data, keys) if as_pack(data) is data else verify_record(data, keys)
    except (UnreadableError, LimitError) as error:
        verdict = {"valid": False, "reason": f"malformed: {error}"}
    output.show(
        verdict, as_json, lambda v: output.say(f"{'valid' if v['valid'] else 'INVALID'}: {v['reason']}")
    )
    raise typer.Exit(0 if verdict["valid"] else 4)


@pack.command("import", calls="packs.receive()")
def receive(
    file: PackFile, trust: Trust, more: MoreKeys = None, store: StoreDir = None, as_json: Json = False
) -> None:
    """Verify a pack, then pass it through the gate.

    Example: camayoc pack import travel.json --trust "$KEY"
    """
    from camayoc._model.envelopes import parse_signed

    with output.working(f"Importing {file}"):
        received = open_memory(store).packs.receive(
            parse_signed(read_text(file), file), trusted_keys=[*trust, *(more or ())]
        )
    output.show(received, as_json, _received)


@commands.command("sync", calls="packs.sync()", page="guide/sync.md")
def sync(store: StoreDir = None, as_json: Json = False) -> None:
    """Import listed teammates' files from .camayoc/shared, and write your own there for git.

    Example: git pull && camayoc sync
    """
    with output.working("Syncing"):
        synced = open_memory(store).packs.sync()
    output.show(synced, as_json, show_synced)


def _as_typed(content: str) -> Any:
    """JSON if it reads as JSON, but never a number that would be spelt back differently, such as 1.10."""
    if re.match(r'\s*(\{\s*["}]|\[\s*["{\[])', content):
        return parse_json(content, "The content")
    with suppress(UnreadableError):
        value = parse_json(content, "The content")
        if isinstance(value, str | list) or compact(value) == content:
            return value
    return content


def _notes(listed: "Sequence[Note]") -> None:
    rows = [
        (
            output.short(note["id"]),
            " in ".join(filter(None, (note["provenance"], output.evidence(note)))),
            f"{note['writer']} ({note['writer_role']})",
            *(note["kind"], note["scope"], note["consent"]),
            note["content"] if isinstance(note["content"], str) else compact(note["content"]),
        )
        for note in listed
    ]
    if rows:
        output.table(["id", "known as", "writer", "kind", "scope", "consent", "note"], rows)
    else:
        output.say("No notes.")


def _key(described: "Key") -> None:
    output.say(described["public_key"])
    output.warn(f"Teammates trust it with this line in .camayoc/camayoc.toml: {described['line']}")


def _received(received: "Received") -> None:
    output.imported(received)
    if received["challenges"]:
        output.say(f"{output.count(received['challenges'], 'challenge')} to rule on with `camayoc review`.")


def show_synced(synced: "Synced") -> None:
    _received(synced)
    if synced["shared"]:
        output.say(f"{synced['shared']:,} shared in {synced['file']}. Commit it.")
    if private := synced["private_rulings"]:
        subjects = output.count(private, "subject")
        output.say(f"On {subjects} this store keeps what you wrote or ruled, and the team's answer differs.")
    output.say(f"state: {synced['state'][:16]} (the same on every store that has the same shared records)")
    for line in dict.fromkeys(unlisted["line"] for unlisted in synced["unlisted"]):
        output.say(line)
