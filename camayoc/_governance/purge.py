"""Erasing a subject for good. The chain covers ids and digests, never text, so it stays valid."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypedDict

from camayoc._base.errors import CamayocError, UsageError
from camayoc._governance.corrections import not_shapes
from camayoc._governance.sharing import sync
from camayoc._model import terms
from camayoc._model.change import Change, Operation
from camayoc._model.record import Description, Draft, Record
from camayoc._model.signing import to_base64
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import (
    BOUND_TO,
    CAM,
    CHALLENGE,
    LABEL,
    PURGED,
    SHAPE_SET,
    SOURCE,
    SUPERSEDES,
    nfc,
)
from camayoc._store import location
from camayoc._store.checkout.identity import known_as
from camayoc._store.checkout.overlay import Followed, is_filed
from camayoc._store.checkout.sketches import LIKENESS, sketch
from camayoc._store.gate.challenge import Proposal
from camayoc._store.ledger import Ledger, Transaction
from camayoc._store.standing import HEIR, gave_way_to, purge_tombstone
from camayoc._store.store import Store

_PURGE = Operation("purge")

_WORDING = (LABEL, *(CAM + name for name in ("chose", "rationale", "value", "content", "observedValue")))
_OWN_REASONS = ("undo", "sync", "pack import")
"""Camayoc words the reasons of these itself, so they hold none of a user's text."""
_BLOCK_BYTES = 2**22
_SHORTEST_TRACED = 8
"""In characters. Shorter text turns up elsewhere by chance."""


class Purged(TypedDict):
    """Counts of what was erased.

    `also_in` lists other subjects that hold some of the same text. They are not erased unasked.
    `unreached` lists the files that may still hold it; purging again retries them.
    `out_of_reach` says where the back end keeps copies that no purge can erase.
    """

    tx: int | None
    records: int
    reasons: int
    also_in: list[str]
    unreached: list[str]
    out_of_reach: list[str]
    dry_run: bool


class _Extent(NamedTuple):
    """`signatures` outlast a purge, and show a copy of an envelope however short its text is."""

    records: list[Record]
    reasons: list[str]
    wordings: set[str]
    signatures: list[str]


def purge(store: Store, ref: str, reason: str | None, *, dry_run: bool) -> Purged:
    store.identity.require_owner("purge")
    ledger = store.ledger
    extent = _Extent([], [], set(), [])

    def plan() -> Change:
        nonlocal extent
        record = not_shapes(store.resolve(ref))
        if isinstance(record, Followed) and not dry_run:
            store.gate.copy_followed(record.iri)
        extent = _extent(record, store.view if dry_run else ledger)
        if reason and _holds(reason, extent.wordings):
            raise UsageError("The reason repeats the text that is to be erased. Reword it.")
        live = [record.iri for record in extent.records if record.ended is None and not record.is_tombstone]
        digests = [*(record.id for record in extent.records), *extent.reasons]
        return Change(_PURGE, forget=live, reason=reason, purge=digests, remains=_sketched(record, store))

    tx = store.gate.admit(plan, dry_run=dry_run).tx
    folders, unreached = _folders(store)
    unreached += [] if dry_run else _scrub(store, folders)
    return {
        "tx": tx,
        "records": len(extent.records),
        "reasons": len(extent.reasons),
        "also_in": _also_in(extent, ledger),
        "unreached": [*unreached, *(said for each in folders for said in _other_files(each, extent))],
        "out_of_reach": [*ledger.out_of_reach],
        "dry_run": dry_run,
    }


def _extent(record: Record, ledger: Ledger) -> _Extent:
    """Every version of the subject, of its grounds and beliefs, and of the challenges that concern it."""
    history = ledger.history_of(record) if record.purged else ledger.history(record.iri)
    signatures = [to_base64(version.signature) for version in history]
    own = [version for version in history if not version.purged]
    if not own:
        return _Extent([], [], set(), signatures)
    iri = own[0].iri
    challenges = (held for held in ledger.ever_of_class(CHALLENGE) if iri in Proposal.held_by(held).basis)
    naming = (found for each in (SUPERSEDES, HEIR) for found in ledger.ever_linking_to(iri, each))
    remains = (found for found in naming if found.iri.startswith(PURGED) or gave_way_to(found) == iri)
    attached = dict.fromkeys(
        each.iri for each in (*ledger.ever_linking_to(iri, BOUND_TO), *challenges, *remains)
    )
    records = own + [version for other in attached for version in ledger.history(other) if not version.purged]
    wordings = {text for version in own for text in _wordings(version)}
    touched, erased = {version.added for version in records}, {version.id for version in records}
    brief = {text for version in own for text in _wordings(version, shortest=1)}

    def is_about_it(transaction: Transaction, reason: str) -> bool:
        """A reason that other records share is theirs too, unless it quotes this one."""
        if transaction.tx not in touched:
            return _holds(reason, wordings)
        return erased.issuperset(transaction.added_ids) or _holds(reason, brief)

    reasons = [
        transaction.reason_digest
        for transaction in ledger.transactions()
        if transaction.reason and transaction.reason_digest and transaction.operation not in _OWN_REASONS
        if is_about_it(transaction, transaction.reason)
    ]
    return _Extent(records, reasons, wordings, signatures)


def _sketched(record: Record, store: Store) -> list[Draft]:
    """What keeps a rule or ADR purged when its file is reworded or moved."""
    known = known_as(record.iri, store.ledger) if not record.purged and is_filed(record.iri) else None
    if known is None:
        return []
    kept = {LIKENESS: sketch(known.text), CAM + "about": known.iri, SOURCE: known.source}
    return [
        purge_tombstone(store.tag("declared", None, None), {p: Literal(text) for p, text in kept.items()})
    ]


def _wordings(record: Record, shortest: int = _SHORTEST_TRACED) -> Iterator[str]:
    described: list[Description] = [record]
    if CHALLENGE in record.classes:
        described += Proposal.held_by(record).drafts
    texts = (text for each in described for predicate in _WORDING for text in each.texts(predicate))
    return (nfc(text) for text in texts if len(text) >= shortest)


def _holds(text: str, wordings: Iterable[str]) -> bool:
    normal = nfc(text)
    return any(wording in normal for wording in wordings)


def _also_in(extent: _Extent, ledger: Ledger) -> list[str]:
    if not extent.records:
        return []
    erased = {record.id for record in extent.records}
    spellings = _spellings(extent.wordings)
    others = (record for record in ledger.all_records() if record.body and record.id not in erased)
    holding = (record for record in others if _holds(record.body or "", spellings))
    return list(dict.fromkeys(record.iri for record in holding if SHAPE_SET not in record.classes))


def _spellings(wordings: set[str]) -> set[str]:
    """The text as it is, and as it is escaped in N-Triples, in a body and in a challenge's body."""
    found, latest = set(wordings), wordings
    for _ in range(4):
        latest = {terms.encode_term(Literal(text))[1:-1] for text in latest}
        found |= latest
    return found


def _folders(store: Store) -> tuple[list[Path], list[str]]:
    """The store's folder and its copies in worktrees, and why any of those is left alone."""
    folders, refusals = [store.directory], []
    for copy in location.in_worktrees(store.directory):
        try:
            location.refuse_links(copy)
            folders.append(copy)
        except CamayocError as error:
            refusals.append(error.message)
    return folders, refusals


def _scrub(store: Store, folders: list[Path]) -> list[str]:
    erasers = {"followed": store.checkout.erase, "graph": store.graph.erase, "search": store.search.catch_up}
    unreached = []
    for name, erase in erasers.items():
        try:
            erase()
        except (CamayocError, OSError) as error:
            unreached.append(f"The {name} index in {store.directory / location.INDEXES}: {error}")
    for folder in folders:
        sync.rewrite_own(store, folder)
    return unreached + store.ledger.scrub()


def _other_files(directory: Path, extent: _Extent) -> Iterator[str]:
    """Files in the store's folder that are the user's and not ours to change, such as a backup."""
    spellings = [text.encode() for text in (*_spellings(extent.wordings), *extent.signatures)]
    for file in directory.rglob("*"):
        ours = file.relative_to(directory).parts[0] == location.INDEXES or file.name in location.LEDGER_FILES
        if not ours and file.is_file() and _has_any(file, spellings):
            yield f"{file} holds the text, and is not Camayoc's to change."


def _has_any(file: Path, spellings: list[bytes]) -> bool:
    window, overlap = b"", max(map(len, spellings), default=1)
    with file.open("rb") as stream:
        while block := stream.read(_BLOCK_BYTES):
            window = window[-overlap:] + block
            if any(spelling in window for spelling in spellings):
                return True
    return False
