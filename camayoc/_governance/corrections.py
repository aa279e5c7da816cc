"""Forgetting and undoing. Both add to history, and neither takes anything out of it."""

import re
from collections.abc import Iterator
from typing import TypedDict

from camayoc._base.errors import NotFoundError, RefusedError, UsageError, Violation
from camayoc._model.change import Change, Operation, Receipt, Write, refuse_any
from camayoc._model.record import Record
from camayoc._model.vocabulary import BELIEF, BOUND_TO, GROUND, SHAPE_SET
from camayoc._store.checkout.following import forget_import
from camayoc._store.ledger import Actor, Ledger, Transaction
from camayoc._store.rulings import COPY, SYNCING
from camayoc._store.store import Store

_FORGET = Operation("forget")
_UNDO = Operation("undo", makes=("ShapeSet", "Challenge", "Ground", "Belief"), overrides=True)

_UNDOES = "Undoes tx:{}."


class Ended(Write):
    """The first tombstone, and every subject that was `forgotten`, grounds and beliefs among them."""

    forgotten: list[str]


class Undone(TypedDict):
    tx: int | None
    undone: int
    operation: str
    restored: list[str]
    forgotten: list[str]


def forget(store: Store, ref: str, reason: str | None) -> Ended:
    store.identity.require_owner("forget")

    def plan() -> Change:
        record = not_shapes(store.resolve_live(ref))
        if record.links(BOUND_TO):
            raise UsageError("This is a claim's ground or belief. Use `camayoc unground` or `camayoc doubt`.")
        return Change(_FORGET, forget=[record.iri], reason=reason)

    return ended(store.gate.admit(plan), store.ledger)


def ended(receipt: Receipt, ledger: Ledger) -> Ended:
    iri = receipt.forgotten[0]
    tombstone = ledger.current(iri, receipt.tx)
    assert tombstone
    return {
        "id": tombstone.id,
        "iri": iri,
        "tx": receipt.tx,
        "status": "recorded",
        "forgotten": receipt.forgotten,
    }


def not_shapes(record: Record) -> Record:
    if not record.purged and SHAPE_SET in record.classes:
        advice = "This is a shape set. `camayoc shapes remove` takes away any but the core."
        refuse_any([Violation(record.iri, None, "reserved", advice)])
    return record


def undo(store: Store, tx: int | str | None) -> Undone:
    store.identity.require_owner("undo")
    target: Transaction | None = None
    change = Change(_UNDO)

    def plan() -> Change:
        nonlocal target, change
        target = _latest_own(store) if tx is None else _numbered(store.ledger, tx)
        change = _reverse(target, store)
        return change

    receipt = store.gate.admit(plan)
    assert target
    forget_import(store.ledger, store.directory, target.tx)
    return {
        "tx": receipt.tx,
        "undone": target.tx,
        "operation": target.operation,
        "restored": [draft.iri for draft in change.drafts],
        "forgotten": receipt.forgotten,
    }


def _latest_own(store: Store) -> Transaction:
    keys = store.identity.public_keys
    for transaction in _standing(store.ledger):
        if transaction.signer in keys and _is_mine(transaction.actor, store) and not _is_routine(transaction):
            return transaction
    raise NotFoundError("You have no change left to undo. To undo another's, name it: `camayoc undo tx:N`.")


def _standing(ledger: Ledger, after: int = 0) -> Iterator[Transaction]:
    """Newest first, without undos and what they undid, so that undoing again goes further back."""
    undone: set[int] = set()
    for transaction in ledger.transactions(after, newest_first=True):
        if transaction.tx in undone:
            continue
        if transaction.operation == "undo":
            undone.update(map(int, re.findall(r"\d+", transaction.reason or "")))
        else:
            yield transaction


def _is_mine(actor: Actor, store: Store) -> bool:
    """A name tells apart only those who share a server's key through tokens. Git's varies by folder."""
    me = store.identity.actor
    return actor.role == "owner" and (actor.name == me.name or "http" not in (actor.surface, me.surface))


def _is_routine(transaction: Transaction) -> bool:
    """Whether it is upkeep, and no change of anyone's choosing."""
    return transaction.operation in (
        "init",
        "prove",
        "verify",
        "tick",
        "hint",
        "sign again",
        COPY.name,
        *SYNCING,
    )


def _numbered(ledger: Ledger, tx: int | str) -> Transaction:
    number = re.fullmatch(r"(?:tx:)?(\d{1,18})", str(tx).strip(), re.I)
    if not number:
        raise UsageError(f"{tx!r} is not a transaction. Name one as tx:12; `camayoc log` lists them.")
    if transaction := ledger.transaction(int(number[1])):
        return transaction
    raise NotFoundError(f"There is no tx:{number[1]}. The latest is tx:{ledger.head().tx}.")


def _reverse(transaction: Transaction, store: Store) -> Change:
    tx, ledger = transaction.tx, store.ledger
    written = list(filter(None, map(ledger.record, transaction.added_ids)))
    if transaction.purged or any(record.purged for record in written):
        raise RefusedError(
            f"tx:{tx} cannot be undone: what it concerns was purged. Name another, as in `undo tx:N`."
        )
    if _is_routine(transaction) and transaction.operation not in SYNCING:
        raise RefusedError(
            f"tx:{tx} cannot be undone: `{transaction.operation}` makes no change of anyone's choosing."
        )
    drafts, forgotten, tombstones, violations = [], [], [], []
    for record in written:
        now = ledger.current(record.iri)
        assert now
        if not (_only_verified_since(record, ledger) or _says_the_same(record, now, ledger)):
            advice = f"It has changed since, in tx:{now.added}. Undo that first, or write the correction."
            violations.append(Violation(record.iri, None, "changed-since", advice))
        elif before := ledger.live(record.iri, tx - 1):
            # Signing another's ground afresh would let it run here.
            if GROUND in before.classes and not store.identity.trusts(before.signer):
                advice = "This ground was bound with a key that you do not trust. Let its owner undo this."
                violations.append(Violation(record.iri, None, "untrusted-ground", advice))
            drafts.append(before.as_restoration())
        elif ledger.live(record.iri):
            forgotten.append(record.iri)
            if (earlier := ledger.current(record.iri, tx - 1)) and not earlier.purged:
                tombstones.append(earlier)
    refuse_any(violations)
    restored = {record.iri for record in written}
    keep = [bound.iri for iri in restored for bound in ledger.linking_to(iri, BOUND_TO, tx - 1)]
    return Change(_UNDO, drafts, forgotten, _UNDOES.format(tx), keep=keep, tombstones=tombstones)


def _only_verified_since(record: Record, ledger: Ledger) -> bool:
    """Every verification replaces a belief, and a verification is nobody's change."""
    if BELIEF not in record.classes:
        return False
    later = {each.added for each in ledger.history(record.iri) if each.added > record.added}
    return not any(each.tx in later and not _is_routine(each) for each in _standing(ledger, record.added))


def _says_the_same(record: Record, now: Record, ledger: Ledger) -> bool:
    """By content, since undoing a later change leaves an equal record with another id."""
    if now.purged or record.is_tombstone or now.is_tombstone:
        return not now.purged and record.is_tombstone == now.is_tombstone
    return record.says_the_same_as(now) and ledger.original(record).writer == ledger.original(now).writer
