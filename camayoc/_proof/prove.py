"""Sending the probes, and the verdict."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from camayoc._errors import CamayocError, RefusedError
from camayoc._gate import Change, Rulebook, engines, validation
from camayoc._proof.probes import Probe, probes
from camayoc._record.vocabulary import shorten
from camayoc._store import Store
from camayoc._store.status import PROOF

Outcome = Literal["refused", "accepted", "no_verdict", "skipped"]


class Result(TypedDict):
    name: str
    outcome: Outcome
    detail: str
    headline: bool


class Proof(TypedDict):
    """`shapes` is the digest of the shape sets that were probed. The proof lapses when they change."""

    verdict: Literal["proven", "accepted", "no_verdict"]
    store: str
    shapes: str
    probes: list[Result]


def prove(store: Store) -> Proof:
    rules = store.gate.rules
    sent = list(probes(rules))
    results: list[Result] = []
    disputed = _disputed(sent, rules)
    for probe in sent:
        outcome, detail = _send(probe, store)
        if outcome == "refused" and probe.name in disputed:
            outcome, detail = "no_verdict", "pySHACL disagrees with the gate."
        results.append({"name": probe.name, "outcome": outcome, "detail": detail, "headline": probe.headline})
    outcomes = {result["outcome"] for result in results}
    proof: Proof = {
        "verdict": "accepted"
        if "accepted" in outcomes
        else "no_verdict"
        if "no_verdict" in outcomes
        else "proven",
        "store": str(store.directory),
        "shapes": rules.digest,
        "probes": results,
    }
    kept = rules.digest if proof["verdict"] == "proven" else ""
    if (store.ledger.meta(PROOF) or "") != kept:
        store.ledger.set_meta(PROOF, kept)
    return proof


def _send(probe: Probe, store: Store) -> tuple[Outcome, str]:
    refusal = None
    try:
        store.gate.admit(Change("prove", [probe.bad]))
    except CamayocError as error:
        refusal = error
    if refusal is None or store.ledger.live(probe.bad.iri):
        return "accepted", _clean_up(probe, store)
    if not isinstance(refusal, RefusedError):
        return "no_verdict", str(refusal)
    try:
        store.gate.admit(Change("prove", [probe.twin]), dry_run=True)
    except CamayocError as error:
        return "no_verdict", f"Its valid twin was not admitted. {error}"
    if {violation.path for violation in refusal.violations} != {probe.path}:
        return "no_verdict", f"It was not refused for {shorten(probe.path)} alone. {refusal}"
    return "refused", refusal.violations[0].rule


def _clean_up(probe: Probe, store: Store) -> str:
    try:
        store.gate.admit(Change("forget", forget=[probe.bad.iri], reason="A probe that the gate let in."))
    except CamayocError as error:
        return f"It is still in the store as <{probe.bad.iri}>. {error}"
    return "It has been forgotten."


def _disputed(sent: Sequence[Probe], rules: Rulebook) -> set[str]:
    """The second opinion: the probes that pySHACL would admit, or whose twins it would refuse."""
    if rules.core is None:
        return set()
    shaped = [probe for probe in sent if probe.by_shapes]
    drafts = [draft for probe in shaped for draft in (probe.bad, probe.twin)]
    faulty = {violation.record for violation in validation.judge_alone(drafts, rules, engines.reference)}
    return {probe.name for probe in shaped if probe.bad.iri not in faulty or probe.twin.iri in faulty}
