"""A write that its writer may not make, held whole for the owner to review."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from camayoc._model import canonical
from camayoc._model.change import Step
from camayoc._model.record import Description, Draft, Record, Tag, Values
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import CAM, CHALLENGE, LABEL, RDF, TYPE, XSD, mint, nfc
from camayoc._store.ledger import Ledger

_PROPOSAL = CAM + "proposal"


class Shared(NamedTuple):
    """What a challenge from `sync` is about, by the ids that the team knows.

    A ruling names the `claims`. Promoting ends the versions in `replaces`, and rejecting upholds the first
    that it is `against`. `by` is the person who makes the claim, and `against_by` those whom it contests.
    """

    claims: Sequence[str] = ()
    replaces: Sequence[str] = ()
    against: Sequence[str] = ()
    disputed: bool = False
    by: str | None = None
    against_by: Sequence[str] = ()


class Proposal(NamedTuple):
    """What is held. `basis` has the id of each record that it would end or overrule, by subject."""

    drafts: list[Draft]
    forget: list[str]
    basis: dict[str, str | None]
    shared: Shared | None = None

    @classmethod
    def held_by(cls, challenge: Description) -> "Proposal":
        held = json.loads(challenge.text(_PROPOSAL) or "")
        shared = Shared(**held["shared"]) if "shared" in held else None
        return cls([_draft(saved) for saved in held["drafts"]], held["forget"], held["basis"], shared)


class Side(NamedTuple):
    """What one party says. `source` has its writer and commit. A shared request to forget has none."""

    is_contested: bool
    by: str
    says: str
    source: Record | None


def sides(challenge: Record, ledger: Ledger) -> Iterator[Side]:
    """What a challenge proposes, and then the records that it contests, as they were when it was made."""
    proposal = Proposal.held_by(challenge)
    shared = proposal.shared or Shared()
    own = None if proposal.shared else challenge
    for says, source in [(d.claim, d.signed or own) for d in proposal.drafts] or [("Forget it.", own)]:
        yield Side(False, shared.by or (source or challenge).writer.name, says, source)
    signers = dict(zip(shared.against, shared.against_by, strict=False))
    for record in map(ledger.record, signers or challenge.texts(CAM + "contestsRecord")):
        if record and not record.purged:
            yield Side(True, signers.get(record.id, record.writer.name), record.claim, record)


def as_proposed(steps: Sequence[Step]) -> list[Step]:
    """The steps as they are validated. A lead never takes a trusted record's place, even on trial."""
    return [
        step if step.draft.trusted or not (step.live and step.live.trusted) else Step(step.draft, None)
        for step in steps
    ]


def hold(
    steps: Sequence[Step], forget: Sequence[str], contested: Sequence[Record], shared: Shared | None = None
) -> Draft:
    """The challenge for these steps. Its IRI follows from them, so asking again adds nothing."""
    basis = {step.draft.iri: step.live.id if step.live else None for step in steps}
    basis |= {record.iri: record.id for record in contested}
    held = {"drafts": [_saved(step.draft) for step in steps], "forget": [*forget], "basis": basis}
    proposal = canonical.of_any({**held, "shared": shared._asdict()} if shared else held)
    properties: dict[str, Values] = {
        LABEL: [Literal(steps[0].draft.headline[:200] if steps else "A withdrawal")],
        CAM + "contests": [record.iri for record in contested],
        CAM + "contestsRecord": [Literal(record.id) for record in contested],
        CAM + "disputed": Literal("true", XSD + "boolean") if shared and shared.disputed else None,
        _PROPOSAL: [Literal(proposal, RDF + "JSON")],
    }
    return Draft.of(mint("challenge", proposal), CHALLENGE, Tag("inferred"), properties, consent="private")


def was_turned_down(held: Step, ledger: Ledger) -> bool:
    """Whether the owner has ended this very challenge before."""
    ending = ledger.heading(held.current.added) if held.current and not held.live else None
    return ending is not None and ending.operation in ("reject", "forget", "purge")


def quoting(forgotten: Sequence[Record], ledger: Ledger, *, undoing: bool) -> Iterator[Record]:
    """The waiting challenges that concern these records, and would keep their words readable.

    Undoing a subject's first write spares one that proposed it as new, which can then be promoted again.
    """
    by_iri = {record.iri: record for record in forgotten}
    for challenge in ledger.linking_to(CHALLENGE, TYPE) if forgotten else ():
        proposal = Proposal.held_by(challenge)
        concerned = (iri for iri in _resting_on(proposal) if proposal.basis[iri] or not undoing)
        if any(_quotes(proposal, by_iri[iri]) for iri in concerned if iri in by_iri):
            yield challenge


def went_with_its_subject(proposal: Proposal, tx: int, ledger: Ledger) -> bool:
    """Whether the transaction ended this challenge only for `quoting`, and so is no ruling on it."""
    subjects = (ledger.current(iri, tx) for iri in _resting_on(proposal))
    return any(each and each.added == tx and not each.purged and each.is_tombstone for each in subjects)


def _resting_on(proposal: Proposal) -> list[str]:
    return [iri for iri in proposal.basis if iri not in proposal.forget]


def _quotes(proposal: Proposal, record: Record) -> bool:
    if any(draft.iri == record.iri for draft in proposal.drafts):
        return True
    values = (value for draft in proposal.drafts for _, _, value in draft.triples)
    held = _words(" ".join(value.text for value in values if isinstance(value, Literal)))
    said = (record.headline, *record.texts(CAM + "chose"), *record.texts(CAM + "rationale"))
    return any(words in held for words in map(_words, said) if words.strip())


def _words(text: str) -> str:
    """Each between spaces, so that one text is found in another only as whole words."""
    return " ".join(["", *re.findall(r"\w+", nfc(text).casefold()), ""])


def _saved(draft: Draft) -> dict[str, Any]:
    if (record := draft.signed) is None:
        return draft.as_json()
    return {
        "id": record.id,
        "body": record.body,
        "signer": record.signer.hex(),
        "signature": record.signature.hex(),
    }


def _draft(saved: dict[str, Any]) -> Draft:
    if "body" not in saved:
        return Draft.from_json(saved)
    signer, signature = bytes.fromhex(saved["signer"]), bytes.fromhex(saved["signature"])
    return Record(saved["id"], saved["body"], signer, signature).as_arrival()
