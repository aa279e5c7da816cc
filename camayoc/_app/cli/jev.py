"""The commands for asking Jev. None of them needs a store."""

import json
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from camayoc._app.cli import output
from camayoc._app.cli.declaring import Commands
from camayoc._app.cli.options import Json, StoreDir
from camayoc._base.errors import UnreadableError, UsageError
from camayoc._base.strict_json import parse_json
from camayoc._knowledge.jev.jev import Jev

commands = Commands("Jev")

State = Annotated[str, typer.Option(metavar="TEXT", help="What to judge.")]
Instructions = Annotated[str, typer.Option(metavar="TEXT", help="The question to answer about the state.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the request and send nothing. Needs no key.")]

_MEASURES = {"exact": "exact", "within one": "within_one", "MAE": "mae", "kappa": "quadratic_weighted_kappa"}


jev = commands.group(
    "jev", "Ask TypeSafe's Jev model for a typed decision.\n\nExample: camayoc jev bench rubrics.jsonl"
)


@jev.command("noul", calls="Jev().noul()", page="guide/jev.md")
def noul(
    state: State,
    instructions: Instructions,
    true: Annotated[str | None, typer.Option(metavar="TEXT", help="What yes means.")] = None,
    false: Annotated[str | None, typer.Option(metavar="TEXT", help="What no means.")] = None,
    dry_run: DryRun = False,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Answer yes or no, as the probability of yes.

    Example: camayoc jev noul --state "Drop the users table" --instructions "Can this lose data?"
    """
    with output.working("Asking Jev"):
        result = Jev().noul(state, instructions, true, false, dry_run)
    output.show(result, as_json, _result)


@jev.command("choice", calls="Jev().choice()")
def choice(
    state: State,
    instructions: Instructions,
    criteria: Annotated[str, typer.Option(metavar="JSON", help="An object of each option's id and text.")],
    none_text: Annotated[
        str | None, typer.Option(metavar="TEXT", help='The text of none-of-these. "" removes that option.')
    ] = None,
    dry_run: DryRun = False,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Choose one option, or none of them.

    Example: camayoc jev choice --state "Login fails" --instructions "Which team?"
    --criteria '{"auth": "Accounts", "pay": "Billing"}'
    """
    with output.working("Asking Jev"):
        result = Jev().choice(state, instructions, _parsed(criteria, "--criteria"), none_text, dry_run)
    output.show(result, as_json, _result)


@jev.command("score", calls="Jev().score()")
def score(
    state: State,
    instructions: Instructions,
    levels: Annotated[str, typer.Option(metavar="JSON", help="An array of 2 to 10 levels, lowest first.")],
    dry_run: DryRun = False,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Rate on ordered levels, counted from 0.

    Example: camayoc jev score --state "Login fails" --instructions "How urgent?" --levels '["low", "high"]'
    """
    with output.working("Asking Jev"):
        result = Jev().score(state, instructions, _parsed(levels, "--levels"), dry_run)
    output.show(result, as_json, _result)


@jev.command("bench", calls="Jev().bench()")
def bench(
    file: Annotated[str, typer.Argument(help="JSON Lines of items, rubrics and labels, or - for stdin.")],
    live: Annotated[bool, typer.Option("--live", help="Call Jev, once for each item.")] = False,
    max_calls: Annotated[int | None, typer.Option(metavar="N", help="The most calls to pay for.")] = None,
    rows: Annotated[
        str | None, typer.Option("--output", metavar="NEW", help="A new file for the responses.")
    ] = None,
    responses: Annotated[str | None, typer.Option(metavar="FILE", help="Replay these, offline.")] = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Compare Jev's scores with your labels. By default a preview, which sends nothing.

    Exits 1 if any item has no response.

    Example: camayoc jev bench rubrics.jsonl --live --max-calls 30 --output pilot.jsonl
    """
    with output.working("Scoring"):
        report = Jev().bench(file, live=live, max_calls=max_calls, output=rows, responses=responses)
    output.show(report, as_json, _report if "groups" in report else _preview)
    if report.get("unavailable"):
        raise typer.Exit(1)


@jev.command("mcp")
def mcp(store: StoreDir = None, as_json: Json = False) -> None:
    """Serve Jev's tools to an agent, over MCP on stdio.

    Example: claude mcp add jev -- camayoc jev mcp
    """
    from camayoc._agents.mcp.jev import server

    server(store).run()


def _parsed(text: str, option: str) -> Any:
    try:
        return parse_json(text, option)
    except UnreadableError as error:
        raise UsageError(f"{error} Put it in single quotes, with double quotes inside.") from None


def _result(result: Mapping[str, Any]) -> None:
    if "answer" not in result:
        output.say(json.dumps(result["request"], ensure_ascii=False, indent=2))
        output.warn(result["note"])
        return
    answer, names = result["answer"], {str(n): level for n, level in enumerate(result.get("levels", []))}
    headline = {"noul": "probability of yes: {:.2f}", "choice": "choice: {}", "score": "score: {:.2f}"}
    output.say(headline[answer["type"]].format(answer[answer["type"]]))
    chances = [
        f"{chance:.2f}  {id}  {names.get(id, '')}".rstrip()
        for id, chance in answer.get("probabilities", {}).items()
    ]
    output.fields(
        [
            ("confidence", _figure(answer.get("confidence"), missing="")),
            ("probabilities", "\n".join(chances)),
            ("model", result["model"]),
            *((name.replace("_", " "), tokens) for name, tokens in result["usage"].items()),
        ]
    )


def _preview(preview: Mapping[str, Any]) -> None:
    calls = preview["calls"]
    output.say(f"DRY RUN: nothing was sent. A pilot makes {output.count(calls, 'call')}; --json shows each.")
    output.say(f"To run it, add: --live --max-calls {calls} --output NEW")


def _report(report: Mapping[str, Any]) -> None:
    output.say(
        f"{report['status']}: {report['observed']:,} of {output.count(report['n'], 'item')} answered, "
        f"for {output.count(report['input_tokens'], 'input token')}. Scores are inferred, not trusted."
    )
    rows = [
        (
            group["rubric"]["instructions"],
            group["channel"],
            group["n"],
            *(_figure(group[name]) for name in _MEASURES.values()),
        )
        for group in report["groups"]
        if group["labelled"]
    ]
    if rows:
        output.table(["rubric", "labels", "pairs", *_MEASURES], rows)
    else:
        output.say("No item has a label, so there is nothing to measure.")
    if report["unavailable"]:
        output.warn(f"error: {report['failure'] or 'Some items have no response.'}")


def _figure(value: float | None, missing: str = "-") -> str:
    return missing if value is None else f"{value:.2f}"
