"""A valid example of each core class, and one fault for each core rule.

These are written apart from the shapes on purpose. Probes derived from the shapes alone would vanish
along with a rule that someone removed, and the proof would still pass.
"""

from typing import NamedTuple

from camayoc._model.terms import Literal, Term
from camayoc._model.vocabulary import LANG_STRING, XSD

Properties = dict[str, list[Term]]
"""By local name in `cam:`. An empty list removes the property."""

_LINK = "urn:example:elsewhere"
_TIME = "2026-01-02T03:04:05Z"


def texts(*values: str) -> list[Term]:
    return [Literal(value) for value in values]


TAG: Properties = {"provenance": texts("observed"), "evidence": texts("camayoc prove")}

EXAMPLES: dict[str, Properties] = {
    "Decision": {"chose": texts("a probe")},
    "Fact": {"value": texts("a probe")},
    "Note": {"content": texts("a probe")},
    "Observation": {"about": [_LINK], "observedAt": texts(_TIME), "observedValue": texts("a probe")},
    "Verification": {"falsifier": texts("a probe")},
    "Blocker": {"blockerEvidence": texts("stated")},
    "DeploymentEvent": {
        "deployedService": [_LINK],
        "environment": texts("probe"),
        "deploymentOutcome": texts("succeeded"),
        "occurredAt": texts(_TIME),
        "cdeventsType": texts("dev.cdevents.service.deployed.0.2.0"),
        "cloudEventSource": texts("probe"),
        "cloudEventId": texts("1"),
        "artifactId": texts("pkg:generic/probe"),
    },
}


class Fault(NamedTuple):
    """`path` is the property that the refusal must name. `changes` spoil the class's example."""

    of_class: str
    path: str
    flaw: str
    changes: Properties


def _missing(of_class: str, *paths: str) -> list[Fault]:
    return [Fault(of_class, path, f"no {path}", {path: []}) for path in paths]


def _doubled(of_class: str, **values: tuple[str, str]) -> list[Fault]:
    return [Fault(of_class, path, f"two of {path}", {path: texts(*two)}) for path, two in values.items()]


def _wrong(of_class: str, **values: str) -> list[Fault]:
    return [Fault(of_class, path, f'{path} "{text}"', {path: texts(text)}) for path, text in values.items()]


def _odd(of_class: str, path: str, flaw: str, *values: Term) -> Fault:
    return Fault(of_class, path, flaw, {path: list(values)})


def _bare_kind(kind: str, path: str, **others: list[Term]) -> Fault:
    return Fault("Blocker", path, f"{kind} and no {path}", {"blockerKind": texts(kind), path: [], **others})


_TWO = ("one", "two")
_TIMES = (_TIME, "2026-02-03T04:05:06Z")
_PACKAGES = ("pkg:generic/one", "pkg:generic/two")
_DECLARED: Properties = {"provenance": texts("declared"), "declaredBy": texts("the prover")}
_TWO_KINDS: Properties = {
    "blockerKind": texts("pr-merged", "ci-green"),
    "prRef": texts("a/b#1"),
    "repoRef": texts("a/b@main"),
}
_NUMBER = Literal("1", XSD + "integer")

FAULTS = [
    *_wrong("Decision", provenance="Observed", chose=" ", evidence=" "),
    *_wrong("Decision", provenance="", reviewAfter="soon", maxAge="P1M", idleLimit="PT5S", workKind="Chore"),
    *_doubled("Decision", provenance=("observed", "inferred"), reviewAfter=_TIMES, maxAge=("P1D", "P2D")),
    *_missing("Decision", "chose", "evidence"),
    _odd("Decision", "provenance", "an IRI for a tag", "urn:example:observed"),
    _odd("Decision", "provenance", "a language on its tag", Literal("observed", LANG_STRING, "en")),
    _odd("Decision", "chose", "a number for chose", _NUMBER),
    Fault("Decision", "declaredBy", "no declaredBy", {**_DECLARED, "declaredBy": []}),
    Fault("Decision", "declaredBy", "a blank declaredBy", {**_DECLARED, "declaredBy": texts(" ")}),
    *_missing("Fact", "key", "value"),
    *_doubled("Fact", key=("camayoc-probe.one", "camayoc-probe.two"), value=_TWO, halfLife=("P1D", "P2D")),
    *_wrong("Fact", key="nodot", halfLife="soon"),
    _odd("Fact", "value", "an IRI for a value", _LINK),
    *_missing("Note", "content"),
    *_doubled("Note", content=_TWO),
    *_wrong("WorkItem", outcome="finished", blockedOn="text"),
    *_doubled("WorkItem", outcome=("done", "failed")),
    *_missing("Observation", "about", "observedAt", "observedValue"),
    *_doubled(
        "Observation", observedAt=_TIMES, observedValue=_TWO, observedStatus=_TWO, observedClosedAt=_TIMES
    ),
    *_wrong("Observation", observedBlockedOn="text", provenance="inferred"),
    Fault("Observation", "provenance", 'provenance "declared"', _DECLARED),
    *_missing("Verification", "falsifier"),
    *_doubled("Verification", falsifier=_TWO),
    *_wrong("Verification", falsifier=" ", adversariallyProvenBy="text"),
    _odd("Verification", "falsifier", "a number for falsifier", _NUMBER),
    *_missing("Blocker", "blockerEvidence"),
    *_doubled("Blocker", blockerEvidence=("stated", "built"), resolutionQuery=_TWO, tool=_TWO),
    *_doubled("Blocker", prRef=("a/b#1", "a/b#2"), repoRef=("a/b@one", "a/b@two"), minVersion=("1", "2")),
    *_wrong("Blocker", blockerKind="weather", prRef="#1", repoRef="main", minVersion="latest"),
    Fault("Blocker", "blockerKind", "two of blockerKind", _TWO_KINDS),
    _bare_kind("date", "resolvesOn"),
    _bare_kind("human-action", "resolutionQuery"),
    _bare_kind("pr-merged", "prRef"),
    _bare_kind("ci-green", "repoRef"),
    _bare_kind("release-installed", "tool", minVersion=texts("1")),
    _bare_kind("release-installed", "minVersion", tool=texts("probe")),
    *_wrong("Blocker", blockerEvidence="rumoured", demonstratedBy="text", resolvesOn="2026-01-02"),
    _odd("Blocker", "resolutionQuery", "a number for resolutionQuery", _NUMBER),
    _odd(
        "Blocker", "resolvesOn", "two of resolvesOn", *(Literal(time[:10], XSD + "date") for time in _TIMES)
    ),
    *_missing("DeploymentEvent", *EXAMPLES["DeploymentEvent"]),
    *_doubled(
        "DeploymentEvent",
        environment=_TWO,
        deploymentOutcome=("succeeded", "rolledback"),
        occurredAt=_TIMES,
        cdeventsType=("dev.cdevents.one", "dev.cdevents.two"),
        cloudEventSource=_TWO,
        cloudEventId=_TWO,
        artifactId=_PACKAGES,
        attemptedArtifactId=_PACKAGES,
    ),
    *_wrong(
        "DeploymentEvent",
        provenance="inferred",
        deployedService="text",
        deploymentOutcome="green",
        occurredAt="yesterday",
        cdeventsType="deployed",
        artifactId="v1",
        attemptedArtifactId="v1",
    ),
    _odd("DeploymentEvent", "deployedService", "two of deployedService", _LINK, _LINK + "2"),
    Fault(
        "DeploymentEvent",
        "attemptedArtifactId",
        "a failure and no attempt",
        {"deploymentOutcome": texts("failed"), "attemptedArtifactId": []},
    ),
]
