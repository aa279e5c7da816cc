"""A write that its writer may not make, held whole for the owner to review."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from camayoc._gate.change import Step
from camayoc._record import Description, Draft, Literal, Record, Tag, canonical
from camayoc._record.draft import Values
from camayoc._record.vocabulary import CAM, CHALLENGE, LABEL, RDF, mint

_PROPOSAL = CAM + "proposal"


class Proposal(NamedTuple):
    """The held drafts, and the id of each record that they would end or overrule, by subject."""

    drafts: list[Draft]
    basis: dict[str, str | None]

    @classmethod
    def held_by(cls, challenge: Description) -> "Proposal":
        held = json.loads(challenge.text(_PROPOSAL) or "")
        return cls([Draft.from_json(draft) for draft in held["drafts"]], held["basis"])


def as_proposed(steps: Sequence[Step]) -> list[Step]:
    """The steps as they are validated. A lead never takes a trusted record's place, even on trial."""
    return [
        step if step.draft.trusted or not (step.live and step.live.trusted) else Step(step.draft, None)
        for step in steps
    ]


def hold(steps: Sequence[Step], contested: Sequence[Record]) -> Draft:
    """The challenge for these steps. Its IRI follows from them, so asking again adds nothing."""
    basis = {step.draft.iri: step.live.id if step.live else None for step in steps}
    basis |= {record.iri: record.id for record in contested}
    proposal = canonical.of_any({"drafts": [step.draft.as_json() for step in steps], "basis": basis})
    properties: dict[str, Values] = {
        LABEL: [Literal(steps[0].draft.headline[:200])],
        CAM + "contests": [record.iri for record in contested],
        CAM + "contestsRecord": [Literal(record.id) for record in contested],
        _PROPOSAL: [Literal(proposal, RDF + "JSON")],
    }
    return Draft.of(mint("challenge", proposal), CHALLENGE, Tag("inferred"), properties, consent="private")
