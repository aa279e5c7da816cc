"""The commands for reading, auditing and copying the ledger."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from camayoc._app.cli import differences, output
from camayoc._app.cli.declaring import Commands
from camayoc._app.cli.options import AsOf, Json, StoreDir, caller, open_memory, warn_of_files
from camayoc._base.errors import UsageError
from camayoc._memory import Memory

if TYPE_CHECKING:
    from camayoc._governance.audit.audit import Audit
    from camayoc._governance.audit.backups import Backup
    from camayoc._governance.log import LogEntry, LoggedSubject
    from camayoc._store.status import Status

commands = Commands("Audit")


_FORMATS = ["turtle", "ntriples", "jsonld", "rdfxml", "trig", "nquads"]


@commands.command(
    "log",
    calls="log(), changes()",
    page="guide/review.md",
)
def log(
    since: Annotated[str | None, typer.Option(metavar="TIME", help="Only what came after this.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Only what came up to this.")] = None,
    actor: Annotated[str | None, typer.Option(help="Only this person's or agent's.")] = None,
    ref: Annotated[str | None, typer.Option(help="Only what concerns this subject.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Only the newest N.")] = None,
    changes: Annotated[
        bool, typer.Option("--changes", help="Print the changed triples as JSON, oldest first.")
    ] = False,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """List the transactions, newest first.

    Example: camayoc log --since 2026-03-01 --actor claude
    """
    if not changes:
        entries = open_memory(store).log(since=since, until=until, actor=actor, ref=ref, limit=limit)
        output.show(entries, as_json, _entries)
    elif {until, actor, ref, limit} == {None}:
        output.print_json(open_memory(store).changes(since=since))
    else:
        raise UsageError("--changes takes only --since: a consumer must see every change.")


@commands.command("audit", calls="audit()", page="guide/audit.md")
def audit(
    checkpoint: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Also check that the chain still holds this checkpoint."),
    ] = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Check every id, signature, link of the chain, cache and shape. Exits 4 if anything is wrong.

    Example: camayoc audit --checkpoint ~/checkpoint.json
    """
    with output.working("Auditing"):
        found = open_memory(store).audit(checkpoint=checkpoint)
    output.show(found, as_json, _findings)
    raise typer.Exit(0 if found["ok"] else 4)


@commands.command("checkpoint", calls="checkpoint()")
def checkpoint(store: StoreDir = None, as_json: Json = False) -> None:
    """Print a signed note of the latest transaction. Keep it away from the store.

    Example: camayoc checkpoint > ~/checkpoint.json
    """
    output.show(open_memory(store).checkpoint(), as_json, lambda made: print(json.dumps(made, indent=2)))


@commands.command("export", calls="export()")
def export(
    format: Annotated[
        str, typer.Option(help=f"One of {', '.join(_FORMATS)}.", autocompletion=lambda: _FORMATS)
    ] = "turtle",
    as_of: AsOf = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Print the live records as RDF. Only trig and nquads hold the leads too.

    Example: camayoc export --format trig > memory.trig
    """
    to = None if as_json or sys.stdout.isatty() else sys.stdout.buffer
    memory = open_memory(store)
    exported = memory.export(format=format, as_of=as_of, to=to)
    if as_of:
        warn_of_files(memory, as_of, ledger_only=True)
    if as_json:
        output.print_json(exported)
        return
    if exported["text"]:
        output.say(exported["text"].rstrip("\n"))
    if exported["leads_omitted"]:
        leads = output.count(exported["leads_omitted"], "lead")
        output.warn(f"{leads} left out. Use --format trig or nquads to include leads.")


@commands.command("backup", calls="backup()")
def backup(
    file: Annotated[str, typer.Argument(help="A new file; - is standard output.")],
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Copy the ledger, with all its history, to one file. Writers need not stop.

    Example: camayoc backup ~/memory-2026-03-01.sqlite
    """
    if file == "-" and (as_json or sys.stdout.isatty()):
        raise UsageError("A backup is binary. Name a file, or send - to a pipe without --json.")
    with output.working("Backing up"):
        made = open_memory(store).backup(file)
    if file != "-":
        output.show(made, as_json, _backed_up)


@commands.command("restore", calls="Memory.restore()")
def restore(
    file: Annotated[str, typer.Argument(help="A backup; - is standard input.")],
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Check a backup and make a store of it, where there is none.

    Example: camayoc restore ~/memory-2026-03-01.sqlite
    """
    caller().require_owner("restore a backup")
    with output.working("Restoring"), Memory.restore(file, store=store) as memory:
        status = memory.status()
    output.show(status, as_json, _restored)


def _entries(entries: "list[LogEntry]") -> None:
    if not entries:
        output.say("No transaction matches.")
    for entry in entries:
        who = f"{entry['actor']} ({entry['role']}, {entry['surface']})"
        at = f" at commit {output.short(entry['commit'])}" if entry["commit"] else ""
        output.say(f"tx:{entry['tx']}  {entry['time'][:19]}Z  {entry['operation']} by {who}{at}")
        output.fields(
            [
                ("reason", entry["reason"]),
                *(field for subject in entry["subjects"] for field in _subject(subject, entry)),
                ("and", f"{entry['more']:,} more" if entry["more"] else None),
            ]
        )


def _subject(subject: "LoggedSubject", entry: "LogEntry") -> list[tuple[str, str | None]]:
    text = subject["text"] or subject["iri"] or "(erased)"
    if subject["relation"]:
        text += f", which {subject['relation']} it"
    writer, written = subject["writer"], ""
    if writer and (writer["name"], writer["role"]) != (entry["actor"], entry["role"]):
        written += f" by {'the agent ' * (writer['role'] == 'agent')}{writer['name']}"
    if subject["commit"] not in (None, entry["commit"]):
        written += f" at commit {output.short(subject['commit'])}"
    text += written and f" (written{written})"
    told = "\n".join([text, *differences.lines(subject["differences"])])
    return [(subject["outcome"] or subject["change"], told), ("because", subject["why"])]


def _findings(found: "Audit") -> None:
    for problem in found["problems"]:
        output.say(f"{problem['where']}\n  {problem['problem']}")
    if found["problems_omitted"]:
        output.say(f"... and {found['problems_omitted']:,} more.")
    problems = output.count(len(found["problems"]) + found["problems_omitted"], "problem")
    output.say("audit: OK" if found["ok"] else f"audit: FAILED with {problems}")
    signers = [
        f"{signer['public_key']}  {output.count(signer['records'], 'record')}  {', '.join(signer['actors'])}"
        for signer in found["signers"]
    ]
    output.fields(
        [
            ("transactions", f"{found['transactions']:,}"),
            ("records", f"{found['records']:,} ({found['live']:,} live, {found['purged']:,} purged)"),
            ("shapes", "checked by pySHACL" if found["validated"] else "not checked, because of the damage"),
            ("signed by", "\n".join(signers)),
        ]
    )


def _backed_up(made: "Backup") -> None:
    output.say(f"Backed up to {made['file']}, as of tx:{made['tx']} ({made['bytes']:,} bytes).")


def _restored(status: "Status") -> None:
    records = output.count(status["records"] or 0, "live record")
    output.say(f"Restored {records} to {status['store']}, as of tx:{status['tx']}. {status['message']}")
