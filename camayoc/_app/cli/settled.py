"""`settled` and `search`."""

import os
from typing import Annotated

import typer

from camayoc._app.cli import output
from camayoc._app.cli.options import Json, StoreDir, open_memory
from camayoc._knowledge.decisions import settled as settling
from camayoc._knowledge.decisions.candidates import Match
from camayoc._store import location
from camayoc._store.search import Found

app = typer.Typer()

_SHOWN_CHARACTERS = 600
_WARNINGS = {
    "rejected": "REJECTED: this was turned down. Its text may argue for what was rejected.",
    "superseded": "SUPERSEDED: no longer in force.",
    "deprecated": "DEPRECATED: no longer in force.",
}
_PARTS = {
    "chosen": "what was chosen",
    "reason": "the reason given",
    "passed over": "an option that was PASSED OVER",
    "context": "the context, not the choice",
}


@app.command()
def settled(
    proposal: Annotated[str, typer.Argument(help="What you are about to decide, as a sentence.")],
    limit: Annotated[int, typer.Option(help="The most matches to show.")] = 3,
    declared: Annotated[
        str | None, typer.Option(metavar="FILE", help="A JSON array of more decisions. Needs no store.")
    ] = None,
    method: Annotated[
        str,
        typer.Option(
            help="How to compare: auto, lexical, hybrid or jev.",
            autocompletion=lambda: ["auto", "lexical", "hybrid", "jev"],
        ),
    ] = "auto",
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Ask whether this was decided already.

    Example: camayoc settled "Use Redis for the job queue"
    """
    with output.working("Searching"):
        if declared is not None and _is_without_store(store):
            answer = settling.settled(None, proposal, limit=limit, declared=declared, method=method)
        else:
            decisions = open_memory(store).decisions
            answer = decisions.settled(proposal, limit=limit, declared=declared, method=method)
    output.show(answer, as_json, _answer)


@app.command()
def search(
    text: Annotated[str | None, typer.Argument(help="Plain text. Without it, the newest are listed.")] = None,
    kind: Annotated[str | None, typer.Option(help="Only one class, such as decision or fact.")] = None,
    entity: Annotated[str | None, typer.Option(help="Only facts about this entity.")] = None,
    relation: Annotated[str | None, typer.Option(help="Only facts with this relation.")] = None,
    grounded: Annotated[str | None, typer.Option(metavar="STATE", help="Only facts in this state.")] = None,
    due: Annotated[bool, typer.Option("--due", help="Only facts that are due for a check.")] = False,
    limit: Annotated[int, typer.Option(help="The most matches to show.")] = 20,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Find live records by their words, by any part of their text, or by meaning.

    Example: camayoc search "job queue" --kind decision
    """
    found = open_memory(store).search(
        text, kind=kind, entity=entity, relation=relation, grounded=grounded, due=due, limit=limit
    )
    output.show(found, as_json, _found)
    if "note" in found and not as_json:
        output.say(found["note"])


def _is_without_store(store: str | None) -> bool:
    """A store that was named, or that is there but broken, is an error and never an empty one."""
    is_named = store is not None or os.environ.get("CAMAYOC_STORE")
    return not is_named and not location.find(None).exists()


def _answer(answer: settling.Answer) -> None:
    output.say(f"{answer['verdict']}: {answer['advice']}")
    places = {match["iri"]: f"match {place}" for place, match in enumerate(answer["matches"], 1)}
    for place, match in enumerate(answer["matches"], 1):
        output.say(f"\n{place}. {_cut(match['title'])}")
        output.fields(_details(match, places), indent="   ")
    if answer["searched"]:
        output.say(f"\nSearched {output.count(answer['searched'], 'decision')}; method: {answer['method']}.")
        if "note" in answer:
            output.say(f"Only words were compared. {answer['note']}")


def _details(match: Match, places: dict[str, str]) -> list[tuple[str, object]]:
    via, successor = match["via"], match["superseded_by"]
    is_lead = match["provenance"] == "inferred"
    said = f"{match['section']}: {match['passage']}" if match["section"] else match["passage"]
    known = (
        match["provenance"],
        match["by"] and f"by {match['by']}",
        match["date"] and f"on {match['date']}",
    )
    chose = _cut(match["chose"])
    return [
        ("lead", "Inferred and not yet reviewed." if is_lead else None),
        ("status", _WARNINGS.get(match["status"] or "", None if is_lead else match["status"])),
        ("DRIFTED", match["drift"]),
        ("replaced by", successor and places.get(successor, successor)),
        ("reached via", via and f"{places.get(via, via)}, which was overruled"),
        ("chose", None if match["chose"] == match["title"] else chose.replace("\n\n", "\n")),
        ("matched", _PARTS.get(match["part"])),
        ("passage", None if match["passage"] in chose else said),
        ("known", " ".join(filter(None, known))),
        ("source", match["source"]),
        ("ref", output.short(match["id"]) or match["iri"]),
        ("score", f"{match['score']:.2f}"),
    ]


def _found(found: Found) -> None:
    if not found["matches"]:
        output.say("Nothing matches.")
        return
    rows = [
        (
            output.short(match["id"]),
            match["kind"],
            "lead" if match["provenance"] == "inferred" else match.get("status", match.get("groundedness")),
            ("(by meaning) " if match.get("by_meaning") else "")
            + "\n… ".join(filter(None, (_cut(match["text"]), match.get("passage")))),
        )
        for match in found["matches"]
    ]
    output.table(["id", "kind", "status", "text"], rows)
    if found["omitted"]:
        output.say(f"{found['omitted']:,} more not shown. Raise --limit to see them.")


def _cut(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}… (cut; --json has it all)"
