"""Sending the probes, and the verdict."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal, TypedDict

from camayoc._base.errors import CamayocError, QueryStoppedError, RefusedError
from camayoc._governance.proof.probes import Probe, probes
from camayoc._governance.proof.target import Local, Target
from camayoc._governance.proof.valid_examples import PROBE, ValidExample, drafts, valid_example
from camayoc._model.record import Draft
from camayoc._model.vocabulary import shorten
from camayoc._store.ledger import Ledger
from camayoc._store.shacl import engines, linked, validation
from camayoc._store.shacl.active_shapes import ActiveShapes
from camayoc._store.status import PROOF
from camayoc._store.store import Store

ProbeOutcome = Literal["refused", "accepted", "no_verdict", "skipped"]


class ProbeResult(TypedDict):
    name: str
    outcome: ProbeOutcome
    detail: str
    headline: bool


class Proof(TypedDict):
    """`shapes` is the digest of the shape sets that were probed. The proof lapses when they change."""

    verdict: Literal["proven", "accepted", "no_verdict"]
    store: str
    shapes: str
    probes: list[ProbeResult]


def prove(store: Store) -> Proof:
    proof = _prove(Local(store), [])
    kept = proof["shapes"] if proof["verdict"] == "proven" else ""
    if (store.ledger.meta(PROOF) or "") != kept:
        store.ledger.set_meta(PROOF, kept)
    return proof


def prove_server(url: str, token: str | None) -> Proof:
    """The server keeps no note of it: a store cannot take a client's word that it was proven."""
    import requests

    from camayoc._governance.proof.remote import Remote

    with requests.Session() as session:
        server = Remote(url, token, session)
        unread: ProbeResult = {
            "name": "reading the shapes",
            "outcome": "no_verdict",
            "detail": str(server.doubt),
            "headline": False,
        }
        return _prove(server, [unread] if server.doubt else [])


def _prove(target: Target, results: list[ProbeResult]) -> Proof:
    active = target.active

    @cache
    def valid(of_class: str) -> ValidExample:
        return valid_example(of_class, active, lambda made: target.admit(made, dry_run=True))

    sent = list(probes(active, valid))
    disputed = cache(lambda: _disputed(sent, valid, active, target.ledger))
    for probe in sent:
        try:
            outcome, detail = _send(probe, valid(probe.of_class), target)
        except QueryStoppedError:
            raise
        except CamayocError as error:
            outcome, detail = "no_verdict", f"It could not be read back. {error}"
        if outcome == "refused" and probe.bad.iri in disputed():
            outcome, detail = "no_verdict", "pySHACL disagrees with the gate."
        results.append({"name": probe.name, "outcome": outcome, "detail": detail, "headline": probe.headline})
    outcomes = {result["outcome"] for result in results}
    return {
        "verdict": "accepted"
        if "accepted" in outcomes
        else "no_verdict"
        if "no_verdict" in outcomes
        else "proven",
        "store": target.name,
        "shapes": active.digest,
        "probes": results,
    }


def _send(probe: Probe, valid: ValidExample, target: Target) -> tuple[ProbeOutcome, str]:
    made, active = [probe.bad, *probe.companions], target.active
    # A fact's IRI follows from its key, which a user's set can dictate.
    if taken := [draft.iri for draft in made if not draft.iri.startswith(PROBE) and target.holds(draft.iri)]:
        return "skipped", f"It would replace <{taken[0]}>."
    if valid.failure and probe.keeper == "user":
        return _without_example(probe, valid.failure, active)
    refusal = None
    try:
        target.admit(made)
    except CamayocError as error:
        refusal = error
    if refusal is None or _landed(probe.bad.iri, refusal, target):
        return "accepted", _clean_up(made, target)
    if not isinstance(refusal, RefusedError):
        return "no_verdict", str(refusal)
    if valid.failure:
        return _without_example(probe, valid.failure, active)
    # A companion may miss the very link that was left out.
    companions = {draft.iri for draft in probe.companions}
    violations = [violation for violation in refusal.violations if violation.record not in companions]
    named = {violation.path for violation in violations}
    if named == {probe.path}:
        return "refused", violations[0].rule
    if probe.keeper == "user" and probe.path in named:
        return "skipped", f"Leaving out {shorten(probe.path)} breaks other rules too."
    return "no_verdict", f"It was not refused for {shorten(probe.path)} alone. {refusal}"


def _landed(iri: str, failure: CamayocError, target: Target) -> bool:
    """A write can land though its answer is an error. A refusal counts only once it is read back."""
    try:
        return target.holds(iri)
    except CamayocError:
        if isinstance(failure, RefusedError):
            raise
        return False


def _without_example(probe: Probe, failure: CamayocError, active: ActiveShapes) -> tuple[ProbeOutcome, str]:
    if not active.added or not isinstance(failure, RefusedError):
        return "no_verdict", f"Its valid twin was not admitted. {failure}"
    cause = " ".join(violation.message for violation in failure.violations[:1])
    detail = f"No valid twin could be made up: {cause} Give the property shape a skos:example."
    # A gate that admits no record of a core class proves nothing about it.
    return "no_verdict" if active.core and probe.of_class in active.core.classes else "skipped", detail


def _clean_up(made: Sequence[Draft], target: Target) -> str:
    iris = [draft.iri for draft in made]
    try:
        target.forget(iris)
    except CamayocError as error:
        return f"It is still in the store as <{iris[0]}>. {error}"
    return "It has been forgotten."


def _disputed(
    sent: Sequence[Probe], valid: Callable[[str], ValidExample], active: ActiveShapes, ledger: Ledger | None
) -> set[str]:
    """The second opinion: the bad records that pySHACL would admit, or whose examples it would refuse.

    Users' shapes may read other records, so without the ledger it is an opinion on the core alone.
    """
    if active.core is None:
        return set()

    def breaks_users(made: list[Draft]) -> bool:
        return (
            ledger is not None
            and bool(active.added)
            and any(linked.judge_own(made, active, ledger, engines.reference))
        )

    examples = {probe.of_class: drafts(valid(probe.of_class).nodes) for probe in sent}
    alone = [
        *(probe.bad for probe in sent if probe.keeper == "core"),
        *(made[0] for made in examples.values()),
    ]
    faulty = {violation.record for violation in validation.judge_alone(alone, active, engines.reference)}
    faulty.update(p.bad.iri for p in sent if p.keeper == "user" and breaks_users([p.bad, *p.companions]))
    refused = {of_class for of_class, made in examples.items() if made[0].iri in faulty or breaks_users(made)}
    judged = ("core",) if ledger is None else ("core", "user")
    return {
        p.bad.iri for p in sent if p.keeper in judged and (p.bad.iri not in faulty or p.of_class in refused)
    }
