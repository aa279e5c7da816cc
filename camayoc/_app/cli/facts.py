"""The commands for keeping and recalling facts."""

from typing import TYPE_CHECKING, Annotated

import typer

from camayoc._app.cli import history, output
from camayoc._app.cli.declaring import Commands
from camayoc._app.cli.options import (
    AsOf,
    By,
    Consent,
    Evidence,
    Json,
    Provenance,
    Scope,
    StoreDir,
    open_memory,
)
from camayoc._base.errors import UsageError
from camayoc._base.files import read_text
from camayoc._base.strict_json import parse_json
from camayoc._knowledge.facts.fact import as_text
from camayoc._knowledge.facts.plain import has_drifted, moment, opening, outcome, plainly, recheck

if TYPE_CHECKING:
    from camayoc._knowledge.facts.calibration import Calibration
    from camayoc._knowledge.facts.queries import Conflicts
    from camayoc._knowledge.facts.recall import BoundGround, Recalled

commands = Commands("Facts")

Key = Annotated[str, typer.Argument(help="An entity and a relation, such as release.owner.")]

_CHART_WIDTH = 40
_MEND = "Mend the code, or supersede the decision if it no longer holds."
_KNOWN_AS: dict[str | None, str] = {
    "declared": "as a person declared it",
    "observed": "as it was observed",
    "inferred": "as a guess: it is a lead until the owner promotes it",
}


@commands.command("add", calls="facts.add()", page="guide/facts.md")
def add(
    key: Key,
    value: Annotated[str | None, typer.Argument(help="The value, as text.")] = None,
    value_file: Annotated[
        str | None, typer.Option(metavar="FILE", help="A JSON value; an array is a set.")
    ] = None,
    half_life: Annotated[
        str | None, typer.Option(metavar="D", help="Such as P3D, 12h, P1M or never.")
    ] = None,
    ground: Annotated[str | None, typer.Option(metavar="HINT", help="Where it could be verified.")] = None,
    confidence: Annotated[
        float | None, typer.Option(metavar="P", help="How sure you are, from 0 to 1.")
    ] = None,
    keep_grounds: Annotated[
        bool, typer.Option("--keep-grounds", help="Keep the old value's grounds.")
    ] = False,
    provenance: Provenance = None,
    evidence: Evidence = None,
    by: By = None,
    scope: Scope = None,
    consent: Consent = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Record a fact, or its new version. It is not usable until a ground confirms it.

    Example: camayoc add release.owner ryu --half-life P3D --provenance declared
    """
    if (value is None) == (value_file is None):
        raise UsageError("Give either a VALUE or --value-file.")
    write = open_memory(store).facts.add(
        key,
        value if value_file is None else parse_json(read_text(value_file), value_file),
        provenance=provenance,
        evidence=evidence,
        by=by,
        half_life=half_life,
        ground=ground,
        confidence=confidence,
        keep_grounds=keep_grounds,
        scope=scope,
        consent=consent,
    )
    output.show(write, as_json, output.written)


@commands.command("recall", calls="facts.recall()")
def recall(key: Key, as_of: AsOf = None, store: StoreDir = None, as_json: Json = False) -> None:
    """Show a fact, and whether it may be relied on. A future --as-of shows how it will have aged.

    Example: camayoc recall release.owner
    """
    output.show(open_memory(store).facts.recall(key, as_of=as_of), as_json, show_claim)


@commands.command("conflicts", calls="facts.conflicts()")
def conflicts(store: StoreDir = None, as_json: Json = False) -> None:
    """List refuted facts, decisions that the code has drifted from, and broken references.

    Example: camayoc conflicts
    """
    from camayoc._base import git

    memory = history.warmed(open_memory(store))
    output.show(memory.facts.conflicts(), as_json, _conflicts)
    if git.cut_at(memory._store.project):
        output.warn(
            "This clone is shallow, so some references cannot be judged. Run `git fetch --unshallow`."
        )


@commands.command("calibration", calls="facts.calibration()")
def calibration(
    bins: Annotated[int, typer.Option(metavar="N", help="How many bands of confidence.")] = 10,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Chart how well confidence has predicted the outcomes of verifying.

    Example: camayoc calibration --bins 5
    """
    output.show(open_memory(store).facts.calibration(bins=bins), as_json, _chart)


def show_claim(claim: "Recalled") -> None:
    output.say(
        f"{claim['key']} = {as_text(claim['value'])}"
        if claim["key"]
        else opening(claim["value"] or claim["iri"])
    )
    output.say(f"  {plainly(claim)}")
    output.fields(
        [
            ("to do", _MEND if has_drifted(claim) and claim["provenance"] != "inferred" else None),
            ("to accept", claim["accept"]),
            *((f"ground {n}", _ground(ground, claim["key"])) for n, ground in enumerate(claim["grounds"], 1)),
            ("where to look", None if claim["grounds"] else claim["source_hint"]),
            ("next check", recheck(claim)),
            ("written by", f"{output.writer(claim)}, {_KNOWN_AS.get(claim['provenance'], 'with no tag')}"),
            ("evidence", output.evidence(claim)),
        ]
    )


def _ground(ground: "BoundGround", key: str | None) -> str:
    last = ground["last"]
    unread = "not checked yet" if ground["enabled"] else "turned off"
    notes = [f"{outcome(last['outcome'])} on {moment(last['at'])}" if last else unread]
    notes += [f"{output.count(ground['failures'], 'failure')} in a row"] if ground["failures"] else []
    notes += ["does not test the value"] if key and ground["independent"] else []
    return f"{ground['source']}  {ground['predicate']}  ({', '.join(notes)})"


def _conflicts(found: "Conflicts") -> None:
    groups = (
        ("Grounds disagree", found["conflicts"]),
        ("Refuted", found["distrusted"]),
        ("Drifted", found["drifted"]),
    )
    for heading, claims in groups:
        for claim in claims:
            print(f"{heading}: ", end="")
            show_claim(claim)
    for each in found["broken"]:
        output.say(f"Broken: {history.placed(each)}")
    if not (found["broken"] or any(claims for _, claims in groups)):
        output.say("No ground refutes a fact or a decision.")


def _chart(report: "Calibration") -> None:
    output.say(
        f"{output.count(report['sampleCount'], 'check')}; Brier score {report['brierScore']:.3f} (0 is best)."
    )
    if report["reliabilityBins"]:
        output.say(f"\npredicted  confirmed  {'0':<{_CHART_WIDTH}}1  checks")
    for band in report["reliabilityBins"]:
        bar = list(("█" * round(band["meanObserved"] * _CHART_WIDTH)).ljust(_CHART_WIDTH + 1, "·"))
        bar[round(band["meanPredicted"] * _CHART_WIDTH)] = "│"
        output.say(
            f"{band['meanPredicted']:9.2f}  {band['meanObserved']:9.2f}  {''.join(bar)}  {band['count']:,}"
        )
    if report["reliabilityBins"]:
        output.say("\nWhere confidence is well calibrated, the bar (confirmed) ends at the mark (predicted).")
    a, b = report["recalibrator"]["a"], report["recalibrator"]["b"]
    output.say(
        f"Stated confidence: {output.count(report['statedCount'], 'first check')}; a = {a:.2f}, b = {b:.2f}."
    )
