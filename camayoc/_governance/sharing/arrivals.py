"""Verified envelopes as drafts for the gate. A signature vouches for the bytes, not for their form."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from camayoc._base import limits
from camayoc._base.errors import CamayocError, LimitError, RefusedError, UsageError, Violation
from camayoc._base.strict_json import compact
from camayoc._governance.sharing.record_set import RecordSet
from camayoc._knowledge.facts.belief import Belief
from camayoc._knowledge.facts.fact import Claim
from camayoc._knowledge.notes import CONTENT, json_copy, note_draft
from camayoc._model.change import Change, Operation
from camayoc._model.envelopes import Envelope
from camayoc._model.record import CONTENT_VERSION, Draft, Record, Tag
from camayoc._model.vocabulary import NOTE, mint
from camayoc._store.gate import precheck
from camayoc._store.importing import Remark
from camayoc._store.ledger import Ledger
from camayoc._store.store import Store

_HINT = Operation("hint", makes=("Belief",))
_TEXT_MEMBERS = ("version", "iri", "triples", "salt")


def is_plain(envelope: Envelope) -> bool:
    """Whether it is a RememberKit record that Camayoc did not write."""
    content = envelope.members["content"]
    return not (
        isinstance(content, dict)
        and str(content.get("version")).startswith("camayoc/")
        and "triples" in content
    )


def wrapper_iri(record_id: str, signer: bytes) -> str:
    """The signer is part of it, so one key can never reach what another signed."""
    return mint("note", record_id, signer.hex())


def as_draft(envelope: Envelope) -> Draft:
    if len(envelope.body) > 3 * limits.RECORD_BYTES:
        raise LimitError(f"Record {envelope.id} is over the limit of {limits.RECORD_BYTES:,} bytes.")
    return _wrapped(envelope) if is_plain(envelope) else _signed(envelope)


def admissible(
    filed: RecordSet, trusted: Collection[bytes], ledger: Ledger
) -> tuple[RecordSet, list[Remark]]:
    """The well-formed records that trusted keys signed, by id, and why their others are left out."""
    ids, refused = [], list[Remark]()
    for record_id in filed.signed_by(trusted):
        if filed.is_held(record_id):
            ids.append(record_id)
            continue
        record = filed[record_id]
        each = Envelope(record_id, record.members, record.body or "", record.signer, record.signature)
        try:
            if is_plain(each):
                reason = "Camayoc did not write it. `camayoc pack import` takes such records."
                refused.append({"source": each.id, "reason": reason})
            elif ledger.record(each.id) or as_draft(each):
                ids.append(each.id)
        except (RefusedError, UsageError, LimitError) as error:
            refused.append({"source": each.id, "reason": why_refused(error)})
    return filed.only(ids), refused


def _wrapped(envelope: Envelope) -> Draft:
    """It does not say how it is known, so it can only be a lead."""
    members = {name: envelope.members[name] or "" for name in ("kind", "scope", "subject", "consent")}
    iri, value = wrapper_iri(envelope.id, envelope.signer), json_copy(envelope.members["content"])
    return note_draft(iri, value, Tag("inferred"), wraps=compact(envelope.as_json()), **members)


def _signed(envelope: Envelope) -> Draft:
    from camayoc._formats import rdf

    content = envelope.members["content"]
    if content["version"] != CONTENT_VERSION:
        raise _malformed(envelope, "It was written by a newer Camayoc. Upgrade to read it.")
    if not _is_content(content) or not envelope.members["kind"]:
        raise _malformed(envelope, "Its content is not that of a Camayoc record.")
    try:
        drafts = rdf.into_drafts(rdf.parse(content["triples"], "ntriples"))
    except CamayocError as error:
        raise _malformed(envelope, str(error)) from None
    if [(draft.iri, draft.ntriples) for draft in drafts] != [(content["iri"], content["triples"])]:
        raise _malformed(envelope, "Its triples are not the canonical N-Triples of its one subject.")
    record = Record(envelope.id, envelope.body, envelope.signer, envelope.signature)
    if "value" in content and not (NOTE in record.classes and record.text(CONTENT) is not None):
        raise _malformed(envelope, "Only a note may have a value.")
    return record.as_arrival()


def _is_content(content: dict[str, Any]) -> bool:
    writer = content.get("writer")
    return (
        content.keys() - {"value"} == {*_TEXT_MEMBERS, "writer"}
        and all(isinstance(content[name], str) for name in _TEXT_MEMBERS)
        and isinstance(writer, dict)
        and writer.keys() == {"name", "role"}
        and isinstance(writer["name"], str)
        and writer["role"] in ("owner", "agent")
    )


def _malformed(envelope: Envelope, advice: str) -> RefusedError:
    return RefusedError("Refused; nothing was written.", [Violation(envelope.id, None, "envelope", advice)])


def why_refused(error: CamayocError) -> str:
    return f"Refused: {error.violations[0].message if error.violations else error.message}"


def add_hints(store: Store, record_ids: Iterable[str | None], hints: Mapping[str, str]) -> None:
    """A signed fact cannot be altered, so its hint goes into a belief that has no evidence."""
    drafts = []
    for record in (store.ledger.record(each) for each in record_ids if each and each in hints):
        if record and (claim := Claim.of(record)).key and not precheck.find_secret(hints[record.id]):
            belief = Belief.about(claim, store.ledger)._replace(hint=hints[record.id][:2000])
            drafts.append(belief.as_draft(claim, Tag("observed", evidence="a pack's manifest")))
    store.gate.admit(Change(_HINT, drafts))


def note_withdrawal(record_id: str, key: bytes, ledger: Ledger) -> None:
    """So that the record stays withdrawn if it arrives later by another way."""
    if not was_withdrawn(record_id, [key], ledger):
        ledger.set_meta(mint("withdrawn", record_id, key.hex()), "1")


def was_withdrawn(record_id: str, keys: Iterable[bytes], ledger: Ledger) -> bool:
    return any(ledger.meta(mint("withdrawn", record_id, key.hex())) for key in keys)
