"""`ask` and `competency`."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import typer

from camayoc._app.cli import output
from camayoc._app.cli.options import AsOf, Json, StoreDir, open_memory
from camayoc._app.cli.query import show_results
from camayoc._base.errors import UsageError

app = typer.Typer()

Report = Mapping[str, Any]


@app.command()
def ask(
    name: Annotated[str | None, typer.Argument(help="A question's name. Leave it out to list them.")] = None,
    param: Annotated[
        list[str] | None, typer.Option("--param", "-p", metavar="K=V", help="A parameter's value.")
    ] = None,
    as_of: AsOf = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Answer a standing question with its stored query.

    Example: camayoc ask decided-on --param topic=queue
    """
    memory, params = open_memory(store), _params(param or [])
    if name is None:
        output.show(memory.ask(None, params), as_json, _questions)
        _problems(memory.competency(coverage=True))
        return
    with output.working("Querying"):
        results = memory.ask(name, params, as_of=as_of)
    if as_json:
        output.print_json(results.as_json())
    else:
        show_results(results)
    if results.cut:
        output.warn(f"The answer was cut at {output.count(len(results.rows), 'row')}. Narrow the question.")


@app.command()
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
