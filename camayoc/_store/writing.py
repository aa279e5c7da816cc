"""Writing users' own RDF."""

from typing import NotRequired, TypedDict

from camayoc._base import limits
from camayoc._base.errors import LimitError, RefusedError, Violation
from camayoc._model.change import Change, Operation, WriteStatus
from camayoc._model.record import Tag
from camayoc._model.vocabulary import EVIDENCE
from camayoc._store.attribution import warned
from camayoc._store.store import Store

_WRITE = Operation("write", for_agents=True)


class Written(TypedDict):
    """Counts of records. If `status` is `challenge`, the batch is `held` whole under the IRI `challenge`."""

    tx: int | None
    status: WriteStatus
    recorded: int
    unchanged: int
    held: int
    challenge: str | None
    dry_run: bool
    warnings: NotRequired[list[str]]


def write(
    store: Store, text: str, form: str | None, *, dry_run: bool, scope: str | None, consent: str | None
) -> Written:
    from camayoc._formats import rdf

    if len(text) > limits.FILE_BYTES:
        raise LimitError(f"The RDF is larger than the limit of {limits.FILE_BYTES:,} bytes. Split it.")
    drafts = rdf.into_drafts(rdf.parse(text, form), scope=scope, consent=consent)
    if not drafts:
        advice = (
            "This holds no triples. Describe a subject; in JSON-LD, give each key a full IRI or a @context."
        )
        raise RefusedError("Refused; nothing was written.", [Violation(None, None, "empty", advice)])
    receipt = store.gate.admit(Change(_WRITE, drafts), dry_run=dry_run)
    challenge = receipt.challenge
    written: Written = {
        "tx": receipt.tx,
        "status": "challenge" if challenge else "recorded" if receipt.tally("recorded") else "unchanged",
        "recorded": receipt.tally("recorded"),
        "unchanged": receipt.tally("unchanged"),
        "held": receipt.tally("challenge"),
        "challenge": challenge,
        "dry_run": dry_run,
    }
    tags = (Tag(draft.provenance, text) for draft in drafts for text in draft.texts(EVIDENCE))
    return warned(written, tags, store)
