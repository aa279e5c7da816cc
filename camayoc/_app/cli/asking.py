"""The commands for asking what was decided, searching, and the stored questions."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from camayoc._app.cli import history, output
from camayoc._app.cli.declaring import Commands
from camayoc._app.cli.options import AsOf, Json, StoreDir, open_memory, warn_of_files
from camayoc._base.errors import UsageError
from camayoc._store import location

if TYPE_CHECKING:
    from camayoc._knowledge.decisions.candidates import Match
    from camayoc._knowledge.decisions.settled import Settled
    from camayoc._knowledge.lessons import Lesson
    from camayoc._memory import Memory
    from camayoc._store.search import Found

commands = Commands("Ask")

Report = Mapping[str, Any]

_SHOWN_CHARACTERS = 600
_BROKEN_SHOWN = 3
_UNREVIEWED = "Inferred and not yet reviewed."
_WARNINGS = {
    "rejected": "REJECTED: this was turned down. Its text may argue for what was rejected.",
    "superseded": "SUPERSEDED: no longer in force.",
    "deprecated": "DEPRECATED: no longer in force.",
}
_METHODS = {"lexical": "by words", "hybrid": "by words and meaning", "jev": "judged by a hosted model"}
_PARTS = {
    "chosen": "what was chosen",
    "reason": "the reason given",
    "passed over": "an option that was PASSED OVER",
    "context": "the context, not the choice",
}


@commands.command("settled", calls="decisions.settled()", page="guide/finding.md")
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
    path: Annotated[
        list[str] | None,
        typer.Option(metavar="P", help="A file or folder. Leaves out rules for other paths."),
    ] = None,
    brief: Annotated[
        bool, typer.Option("--brief", help="Answer in at most 1,200 characters, for an agent.")
    ] = False,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Ask whether this was decided already.

    Example: camayoc settled "Use Redis for the job queue"
    """
    is_alone = declared is not None and _is_without_store(store)
    memory = None if is_alone else history.warmed(open_memory(store), dropped=True)
    with output.working("Searching"):
        if memory is None:
            from camayoc._knowledge.decisions.settled import settled as find_settled

            answer = find_settled(None, proposal, limit=limit, declared=declared, method=method)
        else:
            answer = memory.decisions.settled(
                proposal, limit=limit, declared=declared, method=method, path=path or ()
            )
    if brief:
        from camayoc._agents import brief as briefly

        short = briefly.settled(memory, answer, as_json=as_json)
        output.show(short, as_json, lambda _: output.say(briefly.text(short)))
    else:
        output.show(answer, as_json, lambda _: _answer(answer, memory))


@commands.command("search", calls="search()")
def search(
    text: Annotated[str | None, typer.Argument(help="Plain text. Without it, the newest are listed.")] = None,
    kind: Annotated[str | None, typer.Option(help="Only one class, such as decision or fact.")] = None,
    entity: Annotated[str | None, typer.Option(help="Only facts about this entity.")] = None,
    relation: Annotated[str | None, typer.Option(help="Only facts with this relation.")] = None,
    grounded: Annotated[str | None, typer.Option(metavar="STATE", help="Only facts in this state.")] = None,
    due: Annotated[bool, typer.Option("--due", help="Only facts that are due to be verified.")] = False,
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


@commands.command("ask", calls="ask()", page="reference/questions.md")
def ask(
    name: Annotated[str | None, typer.Argument(help="A question's name. Leave it out to list them.")] = None,
    param: Annotated[
        list[str] | None, typer.Option("--param", "-p", metavar="K=V", help="A parameter's value.")
    ] = None,
    as_of: AsOf = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Answer a named question with its stored query.

    Example: camayoc ask decided-on --param topic=queue
    """
    from camayoc._app.cli.sparql import show_results

    memory, params = open_memory(store), _params(param or [])
    if name is None:
        output.show(memory.ask(None, params), as_json, _questions)
        _problems(memory.competency(coverage=True))
        return
    with output.working("Querying"):
        results = memory.ask(name, params, as_of=as_of)
    on_history = any(each["history"] for each in memory.ask() if each["name"] == name.strip().lower())
    warn_of_files(memory, as_of, ledger_only=on_history)
    if as_json:
        output.print_json(results.as_json())
    else:
        show_results(results)
    if results.cut:
        output.warn(f"The answer was cut at {output.count(len(results.rows), 'row')}. Narrow the question.")


@commands.command("competency", calls="competency()")
def competency(
    question: Annotated[str | None, typer.Argument(help="A question in your own words.")] = None,
    map: Annotated[bool, typer.Option("--map", help="Have Jev choose. This sends it the question.")] = False,
    coverage: Annotated[bool, typer.Option("--coverage", help="Say which questions have a query.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what --map would send.")] = False,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Find the stored query for a question, or say what the suite covers. It needs no store.

    Example: camayoc competency "How often do we deploy?"
    """
    from camayoc._knowledge.questions import competency as suite

    report = suite.competency(store, question, map=map, coverage=coverage, dry_run=dry_run)
    output.show(report, as_json or dry_run, _mapped if map else _coverage if question is None else _matched)
    _problems(report)


def _is_without_store(store: str | None) -> bool:
    """A store that was named, or that is there but broken, is an error and never an empty one."""
    is_named = store is not None or os.environ.get("CAMAYOC_STORE")
    return not is_named and not location.find(None).exists()


def _answer(answer: "Settled", memory: "Memory | None") -> None:
    from camayoc._agents import brief

    output.say(f"{answer['verdict']}: {answer['advice']}")
    places = {match["iri"]: f"match {place}" for place, match in enumerate(answer["matches"], 1)}
    for place, match in enumerate(answer["matches"], 1):
        output.say(f"\n{place}. {_cut(match['title'])}")
        amendments = [
            (relation.replace("_", " "), places.get(row["iri"]) or f"{row['ref']}: {_cut(row['title'])}")
            for relation, rows in brief.amendments(memory, match["iri"]).items()
            for row in rows
        ]
        output.fields([*amendments, *_details(match, places)], indent="   ")
    for lesson in answer["notes"]:
        output.say(f"\n{lesson['kind'].capitalize()}: {_cut(lesson['text'])}")
        output.fields(_lesson(lesson), indent="   ")
    for place, each in enumerate(answer["dropped"]):
        output.say("\n" * (not place) + f"Tried before: {history.gone(each)}")
    if answer["searched"]:
        how = f"method: {answer['method']} ({_METHODS[answer['method']]})"
        output.say(f"\nSearched {output.count(answer['searched'], 'decision')}; {how}.")
        if "note" in answer:
            output.say(f"Only words were compared. {answer['note']}")
    if brief.is_shallow(memory):
        output.say(brief.SHALLOW)


def _lesson(lesson: "Lesson") -> list[tuple[str, object]]:
    return [
        ("lead", _UNREVIEWED if lesson["provenance"] == "inferred" else None),
        ("known", lesson["provenance"]),
        ("written by", output.writer(lesson)),
        ("only for", ", ".join(lesson["paths"])),
        ("ref", lesson["key"] or output.short(lesson["id"])),
    ]


def _details(match: "Match", places: dict[str, str]) -> list[tuple[str, object]]:
    via, successor = match["via"], match["superseded_by"]
    is_lead = match["provenance"] == "inferred"
    said = f"{match['section']}: {match['passage']}" if match["section"] else match["passage"]
    known = (
        match["provenance"],
        match["by"] and f"by {match['by']}",
        match["date"] and f"on {match['date']}",
    )
    chose = _cut(match["chose"])
    broken = [*map(history.broken, match["broken"][:_BROKEN_SHOWN])]
    if (more := len(match["broken"]) - len(broken)) > 0:
        broken.append(f"and {more:,} more: see `camayoc conflicts`")
    return [
        ("lead", _UNREVIEWED if is_lead else None),
        ("status", _WARNINGS.get(match["status"] or "", None if is_lead else match["status"])),
        ("DRIFTED", match["drift"]),
        ("warning", "\n".join(broken)),
        ("replaced by", successor and places.get(successor, successor)),
        ("reached via", via and f"{places.get(via, via)}, which was superseded"),
        ("chose", None if match["chose"] == match["title"] else chose.replace("\n\n", "\n")),
        ("matched", _PARTS.get(match["part"])),
        ("passage", None if match["passage"] in chose else said),
        ("known", " ".join(filter(None, known))),
        ("written by", output.writer(match)),
        ("only for", ", ".join(match["paths"])),
        ("headings" if match["origin"] == "rule" else "about", "; ".join(match["about"])),
        ("source", output.place(match)),
        ("evidence", output.other_evidence(match)),
        ("ref", match["ref"]),
        ("score", f"{match['score']:.2f}"),
    ]


def _found(found: "Found") -> None:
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
            output.writer(match),
            output.evidence(match),
        )
        for match in found["matches"]
    ]
    output.table(["id", "kind", "status", "text", "written by", "evidence"], rows)
    if found["omitted"]:
        output.say(f"{found['omitted']:,} more not shown. Raise --limit to see them.")


def _cut(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}… (cut; --json has it all)"


def _params(pairs: Iterable[str]) -> dict[str, str]:
    params: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or key.strip() in params:
            raise UsageError(f"Give each parameter once, as --param KEY=VALUE, and not {pair!r}.")
        params[key.strip()] = value
    return params


def _questions(questions: Iterable[Report]) -> None:
    output.table(
        ["name", "question", "parameters"],
        ([q["name"], q["question"] + _note(q), " ".join(map(_usage, q["params"]))] for q in questions),
    )


def _note(question: Report) -> str:
    if question["state"] != "STORED":
        return f" ({question['state']})"
    return " (owner)" if question["history"] else ""


def _usage(parameter: Report) -> str:
    text = f"{parameter['name']}={'|'.join(parameter['choices']) or parameter['type'].upper()}"
    return text if parameter["required"] else f"[{text}]"


def _coverage(report: Report) -> None:
    output.say(f"{report['stored']} of {report['total']} questions have a stored query.\n")
    rows = (
        [area["area"], f"{area['stored']} of {area['total']}", area["coverage"]] for area in report["areas"]
    )
    output.table(["area", "stored", "coverage"], rows)
    for entry in report["questions"]:
        if entry["reason"]:
            output.say(f"\n{entry['state']}  {entry['name']}: {entry['question']}\n  {entry['reason']}")


def _matched(report: Report) -> None:
    how = "by meaning" if report["semantic"] else "by words alone, since there is no embedding model"
    output.say(f"{report['outcome']}  (coverage {report['coverage']}, {report['best_score']:.2f} {how})")
    if report["ask"]:
        _next_step(report)
    elif report["coverage"] == "Empty":
        output.say("No question in the suite is like it. Try `camayoc search` or `camayoc query`.")
    else:
        output.say("No question in the suite is clearly the same. The nearest:")
        output.table(
            ["score", "name", "question"],
            ([f"{m['score']:.2f}", m["id"], m["text"]] for m in report["matches"]),
        )


def _mapped(report: Report) -> None:
    confidence = "none given" if report["confidence"] is None else f"{report['confidence']:.2f}"
    output.say(f"{report['outcome']}  (inferred by {report['model']}, confidence {confidence})")
    if report["ask"]:
        _next_step(report)
    elif report["candidate"]:
        output.say(f"Jev leans to {report['candidate']}, but is not sure. Read it before you act on it.")
    else:
        output.say("Jev found no question in the suite that asks the same.")


def _next_step(report: Report) -> None:
    question, reason = report["ask"], report["stored_query"]["reason"]
    command = ["camayoc ask", question["name"]]
    command += [
        f"--param {_usage(p)}" if p["required"] else f"[--param {_usage(p)[1:]}" for p in question["params"]
    ]
    last = (question["state"], reason) if reason else ("run", " ".join(command))
    output.fields([("question", question["question"]), last])


def _problems(report: Report) -> None:
    for problem in report["problems"]:
        where = f"[{problem['name']}] in {problem['source']}" if problem["name"] else problem["source"]
        output.warn(f"warning: {where} was left out. {problem['reason']}")
