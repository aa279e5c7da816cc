"""The commands for binding grounds and verifying facts, apart so that `recall` does not load them."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from camayoc._app.cli import output
from camayoc._app.cli.declaring import Commands
from camayoc._app.cli.facts import show_claim
from camayoc._app.cli.options import Json, Ref, StoreDir, open_memory
from camayoc._base.errors import UsageError
from camayoc._knowledge.facts.confidence import DOUBTED
from camayoc._knowledge.facts.fact import as_text
from camayoc._knowledge.facts.plain import briefly, moment, opening

if TYPE_CHECKING:
    from camayoc._knowledge.facts.facts import Verified
    from camayoc._knowledge.facts.recall import Recalled, Stale, Ticked

commands = Commands("Facts")

_HOLDS = "It still holds."
_UNRECORDED = "This is a worktree, so what was read here is not recorded."


@commands.command("ground", calls="facts.ground()", page="reference/sources.md")
def ground(
    ref: Ref,
    predicate: Annotated[str, typer.Option(help="equals, contains, ptr:/owner:equals, and so on.")],
    source: Annotated[str | None, typer.Option(help="A file or URL, such as docs/Release.md#owner.")] = None,
    rev: Annotated[str | None, typer.Option(help="Read the file at this git or jj revision.")] = None,
    command: Annotated[str | None, typer.Option(help="A command that the settings allow.")] = None,
    generator: Annotated[str | None, typer.Option(metavar="FILE", help="A Deno script.")] = None,
    independent: Annotated[
        bool, typer.Option("--independent", help="Accept a predicate that passes whatever the value is.")
    ] = False,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Bind a source to a fact or a decision, and verify it at once.

    Example: camayoc ground release.owner --source 'Release.md#owner' --predicate contains
    """
    origin = {"source": source, "rev": rev, "command": command, "generator": generator}
    facts = open_memory(store).facts
    grounded = facts.ground(ref, predicate=predicate, independent=independent, **origin)
    output.show(grounded, as_json, show_claim)
    if not (as_json or facts._records_checks):
        output.say(f"The ground is bound for every checkout. {_UNRECORDED}")


@commands.command("unground", calls="facts.unground()")
def unground(
    ref: Ref,
    which: Annotated[str | None, typer.Argument(metavar="[GROUND]", help="Its number or its source.")] = None,
    source: Annotated[str | None, typer.Option(help="The same as GROUND.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Unbind every ground.")] = False,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Unbind a ground.

    Example: camayoc unground release.owner 2
    """
    output.show(open_memory(store).facts.unground(ref, which or source, all=every), as_json, show_claim)


@commands.command("verify", calls="facts.verify(), facts.verify_all()")
def verify(
    ref: Annotated[str | None, typer.Argument(metavar="[REF]", help="A fact or a decision.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Everything that has a ground.")] = False,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Verify grounds now. Exits 4 if one refutes its claim, else 1 if one could not be checked.

    Example: camayoc verify --all
    """
    if every == (ref is not None):
        raise UsageError("Name a fact or a decision, or use --all.")
    facts = open_memory(store).facts
    with output.working("Checking"):
        verified = facts.verify_all() if ref is None else [facts.verify(ref)]
    if every:
        output.show(verified, as_json, _tally)
        _warn_of_gaps(len(verified), facts._skipped_grounds(verified))
    else:
        output.show(verified[0], as_json, show_claim)
    if not (as_json or facts._records_checks):
        output.say(_UNRECORDED)
    outcomes = {claim["outcome"] for claim in verified}
    raise typer.Exit(4 if "refuted" in outcomes else 1 if "failed" in outcomes else 0)


@commands.command("doubt", calls="facts.doubt()")
def doubt(
    ref: Ref,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why.")],
    confidence: Annotated[
        float, typer.Option(metavar="P", help="What is left; at most 0.5 counts.")
    ] = DOUBTED,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Make a fact unusable until verifying it brings new evidence.

    Example: camayoc doubt release.owner --reason "The runbook is out of date"
    """
    output.show(
        open_memory(store).facts.doubt(ref, reason=reason, confidence=confidence), as_json, show_claim
    )


@commands.command("grant", calls="facts.grant()")
def grant(
    file: Annotated[str, typer.Argument(help="A generator that is bound already.")],
    net: Annotated[list[str] | None, typer.Option(metavar="HOST", help="A host that it may reach.")] = None,
    read: Annotated[list[str] | None, typer.Option(metavar="PATH", help="A path that it may read.")] = None,
    env: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A variable that it may see.")] = None,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """Replace a generator's text and rights, wherever it is bound.

    Example: camayoc grant owner.ts --net api.internal --read config
    """
    granted = open_memory(store).facts.grant(file, net=net or (), read=read or (), env=env or ())
    output.show(granted, as_json, _claims)


@commands.command("tick", calls="facts.tick()", page="design/scheduling.md")
def tick(store: StoreDir = None, as_json: Json = False) -> None:
    """Verify the facts whose files changed, and the most pressing of those that are due.

    Example: camayoc tick
    """
    facts = open_memory(store).facts
    with output.working("Checking"):
        ticked = facts.tick()
    output.show(ticked, as_json, _checked)


@commands.command("stale", calls="facts.stale()")
def stale(
    limit: Annotated[int, typer.Option(metavar="N", help="How many to list.")] = 10,
    store: StoreDir = None,
    as_json: Json = False,
) -> None:
    """List facts by how much verifying each is worth. It records nothing.

    Example: camayoc stale --limit 5
    """
    memory = open_memory(store)
    claims, view = memory.facts.stale(limit), memory._store.view
    # A decision's key is its IRI.
    decisions = {claim["key"] for claim in claims if view.live(claim["key"])}
    output.show(claims, as_json, lambda listed: _ranked(listed, decisions))


def _claims(claims: "Sequence[Recalled]") -> None:
    for claim in claims:
        show_claim(claim)


def _tally(verified: "list[Verified]") -> None:
    _claims([claim for claim in verified if claim["outcome"] != "confirmed"])
    confirmed, refuted, failed = (
        sum(c["outcome"] == o for c in verified) for o in ("confirmed", "refuted", "failed")
    )
    output.say(f"{confirmed:,} confirmed, {refuted:,} refuted, {failed:,} could not be checked.")


def _warn_of_gaps(claims: int, skipped: int) -> None:
    """An exit status of 0 must not pass for a check that was never made."""
    if skipped:
        output.warn(
            f"warning: Skipped {output.count(skipped, 'ground')}: disabled, or bound to a decision that is "
            "no longer in force or is not in this checkout."
        )
    if not claims:
        output.warn(
            "warning: Nothing was checked. Grounds stay in the ledger where they were bound, so a fresh "
            "clone has none. In CI, use `camayoc check`, whose checks are committed."
        )


def _checked(ticked: "Ticked") -> None:
    if not ticked["checked"]:
        output.say("Nothing was due.")
        return
    rows = (
        (c["key"], "spot check" if c["reason"] == "audit" else c["reason"], c["state"], c["advice"] or _HOLDS)
        for c in ticked["checked"]
    )
    output.table(("checked", "because", "found", "what it means"), rows)


def _ranked(claims: "list[Stale]", decisions: Collection[str]) -> None:
    if not claims:
        output.say("There are no facts. Record one with `camayoc add`.")
        return
    rows = (
        (
            claim["key"],
            opening(as_text(claim["value"])),
            briefly(claim["groundedness"], claim["usable"], is_decision=claim["key"] in decisions),
            moment(claim["next_check"]) if claim["next_check"] else "none planned",
        )
        for claim in claims
    )
    output.table(("key", "value", "standing", "next check"), rows)
    output.say("\nThe one most worth checking is first. `camayoc recall KEY` says what to do about one.")
