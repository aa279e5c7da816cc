"""The commands for writing and explaining records of any class."""

from typing import TYPE_CHECKING, Annotated

import typer

from camayoc._app.cli import output
from camayoc._app.cli.declaring import Commands
from camayoc._app.cli.options import Consent, Json, Ref, Scope, StoreDir, open_memory
from camayoc._model.standing import Standing
from camayoc._model.vocabulary import fact_iri

if TYPE_CHECKING:
    from camayoc._governance.why import Version, Why
    from camayoc._memory import Memory
    from camayoc._store.writing import Written

commands = Commands("Records")


_SAID_ELSEWHERE = (
    "rdf:type",
    "cam:provenance",
    "cam:declaredBy",
    "cam:evidence",
    "cam:text",
    "cam:prior",
    "cam:fingerprint",
)
_PLAIN_NAMES = {"cam:sourceHint": "where to look", "cam:statedConfidence": "writer's confidence"}
_PLACE = ("source", "line", "uncommitted")


@commands.command("write", calls="write(), write_file()")
def write(
    file: Annotated[str, typer.Argument(help="Turtle, N-Triples, JSON-LD or RDF/XML; - is standard input.")],
    format: Annotated[str | None, typer.Option(help="turtle, ntriples, jsonld or rdfxml.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Ask the gate, and write nothing.")] = False,
    scope: Scope = None,
    consent: Consent = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Write RDF, one record for each subject; all or nothing.

    Example: camayoc write decisions.ttl --dry-run
    """
    with output.working(f"Writing {file}"):
        written = open_memory(store).write_file(
            file, format=format, dry_run=dry_run, scope=scope, consent=consent
        )
    output.show(written, as_json, _counts)


@commands.command("why", calls="why()")
def why(ref: Ref, store: StoreDir = None, as_json: Json = False) -> None:
    """Show who wrote a record, how it is known, and its history.

    Example: camayoc why urn:example:d1
    """
    memory = open_memory(store)
    output.show(memory.why(ref), as_json, lambda told: _story(told, _standing(told, memory)))


def _counts(written: "Written") -> None:
    if written["challenge"]:
        outcome = f"{written['held']:,} held for the owner's review as challenge {written['challenge']}"
    else:
        outcome = f"{written['recorded']:,} recorded"
    lead = "Dry run, nothing written. It would be: " if written["dry_run"] else ""
    output.say(f"{lead}{outcome}, {written['unchanged']:,} unchanged.")
    output.warnings(written)


def _standing(told: "Why", memory: "Memory") -> str | None:
    """Whether a fact can be relied on, or the code keeps to a decision that was checked."""
    is_claim = (told["iri"] or "").startswith(fact_iri("")) or told["checks"]
    if not (told["iri"] and told["state"] == "live" and is_claim):
        return None
    from camayoc._knowledge.facts.plain import plainly

    return plainly(memory.facts.recall(told["iri"]))


def _story(told: "Why", standing: str | None) -> None:
    output.say(f"{told['kind'] or 'record'} {told['iri'] or told['id']} ({_state(told, told)})")
    if banner := _banner(told):
        output.say(banner)
    lead = " (a lead, not trusted)" if told["provenance"] == "inferred" else ""
    said_below = [*(_PLACE if told["line"] else ["source"]), *(["amends"] if told["amends"] else [])]
    said_below += ["status", "statusText"] if _is_retired(told) else ["status"] if told["status"] else []
    output.fields(
        [
            *(pair for pair in _content(told) if pair[0] not in said_below),
            ("standing", standing),
            ("source", output.place(told)),
            ("status", told["status"]),
            ("replaced by", told["superseded_by"]),
            ("amends", "\n".join(_named(iri, told) for iri in told["amends"])),
            ("amended by", "\n".join(_named(iri, told) for iri in told["amended_by"])),
            ("known as", told["provenance"] and told["provenance"] + lead),
            ("declared by", told["by"]),
            ("written by", output.writer(told)),
            ("at commit", told["commit"]),
            ("evidence", output.other_evidence(told)),
            ("scope", told["scope"]),
            ("consent", told["consent"]),
            ("id", told["id"]),
            ("signed by", told["signer"]),
        ]
    )
    if told["linked_from"]:
        output.say(
            "\nLinked from" + (" (the oldest; `camayoc query` finds all)" if told["links_cut"] else "")
        )
        output.fields((link["property"], f"{link['text']}  <{link['iri']}>") for link in told["linked_from"])
    if told["checks"]:
        from camayoc._knowledge.facts.plain import moment, outcome

        output.say("\nLatest checks")
        output.fields((moment(c["at"]), f"{outcome(c['outcome'])}  {c['source']}") for c in told["checks"])
    output.say("\nHistory, newest first")
    for version in told["history"]:
        if not version["tx"]:
            output.say(f"  now  {output.short(version['id'])}  read from the file; `git log` has its past")
            continue
        who = f"{version['operation']} by {version['actor']} ({version['role']})"
        when = f"tx:{version['tx']}  {version['time'][:19]}Z"
        output.say(f"  {when}  {output.short(version['id'])}  {_state(version, told)}  {who}")
        changed = [] if version["id"] == told["id"] else _content(version)
        written = ("written at commit", output.short(version["commit"]))
        output.fields([("reason", version["reason"]), written, *changed], indent="      ")


def _is_retired(told: "Why") -> bool:
    return Standing(told["status"], trusted=True).retired


def _state(version: "Version", told: "Why") -> str:
    """Of a retired decision, "live" would read as "in force"."""
    if version["outcome"]:
        return version["outcome"]
    return str(told["status"] if version["state"] == "live" and _is_retired(told) else version["state"])


def _banner(told: "Why") -> str | None:
    if not _is_retired(told):
        return None
    if newer := told["superseded_by"]:
        return f"No longer in force. Superseded by {_named(newer, told)}"
    return f"Not in force. It is {told['status']}."


def _named(iri: str, told: "Why") -> str:
    steps = (step for step in told["chain"] if step["iri"] == iri)
    return next((f"{step['ref']}: {' '.join(step['title'].split())}" for step in steps), iri)


def _content(version: "Version") -> list[tuple[str, str]]:
    shown = ((name, values) for name, values in version["properties"].items() if name not in _SAID_ELSEWHERE)
    return [_plain(name, "\n".join(values)) for name, values in shown]


def _plain(name: str, value: str) -> tuple[str, str]:
    if name == "cam:halfLife":
        from camayoc._knowledge.facts.plain import lasting

        return "a check lasts", lasting(value)
    return _PLAIN_NAMES.get(name) or name.removeprefix("cam:").removeprefix("rdfs:"), value
