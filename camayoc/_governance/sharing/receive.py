"""Admitting a verified pack: what its keys may end is applied, and any other change is a challenge."""

from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from camayoc._base.errors import Violation
from camayoc._governance.sharing.arrivals import (
    add_hints,
    as_draft,
    note_withdrawal,
    was_withdrawn,
    wrapper_iri,
)
from camayoc._model.change import Change, Operation, refuse_any
from camayoc._model.envelopes import Envelope
from camayoc._model.packs import NO_MANIFEST, Manifest, Pack
from camayoc._model.record import Draft, Record
from camayoc._model.signing import to_base64
from camayoc._model.vocabulary import BOUND_TO, CHALLENGE, GROUND, TYPE, mint
from camayoc._store.gate import authority, gate
from camayoc._store.importing import Imported, Remark
from camayoc._store.rulings import is_import
from camayoc._store.store import Store

_PACK_IMPORT = Operation("pack import")

# What another's key may end here, and what it has said before. Authority comes from keys, never names.

Aliases = Callable[[bytes], Collection[bytes]]
"""All the keys of the person who holds this one."""


class SenderAuthority:
    """Use it inside `Ledger.writing`."""

    def __init__(self, store: Store, aliases: Aliases) -> None:
        self._ledger = store.ledger
        self._reserved = store.gate.shapes.reserved
        self._aliases = aliases

    def refuse_rollback(self, manifest: Manifest) -> None:
        name = mint("sequence", manifest.sender.hex(), manifest.store, manifest.selection)
        seen = int(self._ledger.meta(name) or 0)
        if manifest.sequence < seen:
            advice = f"This is a rollback: it is number {manifest.sequence}, and {seen} was imported already."
            refuse_any([Violation(None, None, "rollback", advice)])
        if manifest.sequence > seen:
            self._ledger.set_meta(name, str(manifest.sequence))

    def withdraw(self, envelopes: Iterable[Envelope]) -> tuple[dict[str, Record], list[Record]]:
        """The live records that these withdraw with authority, by id, and those that they only contest."""
        withdrawn, contested = {}, []
        for envelope in envelopes:
            if envelope.target is None:
                continue
            note_withdrawal(envelope.target, envelope.signer, self._ledger)
            wrappers = (wrapper_iri(envelope.target, key) for key in self._aliases(envelope.signer))
            for wrapper in filter(None, map(self._ledger.live, wrappers)):
                if wrapper.trusted:
                    contested.append(wrapper)
                else:
                    withdrawn[wrapper.id] = wrapper
            record = self._ledger.record(envelope.target)
            if not record or record.ended or record.purged or not self._reserved.isdisjoint(record.classes):
                continue
            if self.is_theirs(record, envelope.signer):
                withdrawn[record.id] = record
            elif envelope.members["revoked"]:
                contested.append(record)
        return withdrawn, contested

    def is_withdrawn(self, envelope: Envelope) -> bool:
        return was_withdrawn(envelope.id, self._aliases(envelope.signer), self._ledger)

    def is_outdated(self, envelope: Envelope, live: Record) -> bool:
        """A third party can still be passing on what its signer has since corrected.

        If the signer has withdrawn the live one, its later time only shows that a clock was wrong.
        """
        if was_withdrawn(live.id, [envelope.signer], self._ledger):
            return False
        is_older = envelope.time < datetime.fromisoformat(live.time)
        return is_older and live.signer in self._aliases(envelope.signer)

    def is_theirs(self, record: Record, key: bytes) -> bool:
        """Whether the holder of this key signed the record, or delivered it here."""
        keys, transaction = self._aliases(key), self._ledger.heading(record.added)
        note = transaction.reason if transaction and is_import(transaction.operation) else None
        return record.signer in keys or (note or "").startswith(tuple(map(_delivered_by, keys)))


def delivery_note(manifest: Manifest) -> str:
    """The reason of an import's transaction. Being under the chain's hash, it can show who delivered what."""
    return f"{_delivered_by(manifest.sender)} from store {manifest.store[:32]}"


def _delivered_by(key: bytes) -> str:
    return f"Delivered by {to_base64(key)}"


# Admitting a verified pack: what its keys may end is applied, and any other collision is a challenge.


class Received(Imported):
    """`challenges` counts the collisions that await review."""

    challenges: int


class _Arrival(NamedTuple):
    envelope: Envelope
    draft: Draft


class Receiver:
    """One pack on its way in, all or nothing."""

    def __init__(self, store: Store, pack: Pack, aliases: Aliases) -> None:
        self._store, self._ledger = store, store.ledger
        self._pack = pack
        self._authority = SenderAuthority(store, aliases)
        self._reason = delivery_note(pack.manifest) if pack.manifest else None
        self._skipped: list[Remark] = []
        self._held: set[str] = set()
        self._unchanged = 0

    def admit(self) -> Received:
        with self._ledger.writing():
            if self._pack.manifest:
                self._authority.refuse_rollback(self._pack.manifest)
            withdrawn, contested = self._authority.withdraw(self._pack.envelopes)
            contested += [withdrawn.pop(r.id) for r in [*withdrawn.values()] if not self._may_end(r)]
            fresh = list(self._fresh())
            arriving = {arrival.draft.iri for arrival in fresh}
            demoted = self._end_demoted(fresh, withdrawn)
            withdrawn = {each: record for each, record in withdrawn.items() if each not in demoted}
            endable = {*withdrawn, *self._endable(fresh)}
            clean = [a.draft for a in fresh if all(t.id in endable for t in self._targets(a.draft))]
            replaced = {draft.iri for draft in clean}
            forget = [record.iri for record in withdrawn.values() if record.iri not in replaced]
            tx, recorded, ended = self._admit_clean(clean, forget, endable)
            self._hold([a.draft for a in fresh if a.draft.iri not in replaced], contested, arriving)
            if self._store.identity.agent is None:
                self._end_moot_challenges()
        return {
            "tx": tx,
            "recorded": recorded,
            "unchanged": self._unchanged,
            "ended": ended + len(demoted),
            "challenges": len(self._held),
            "skipped": self._skipped,
            "warnings": []
            if self._pack.manifest
            else [{"source": "the pack", "reason": f"{NO_MANIFEST.capitalize()}."}],
        }

    def _fresh(self) -> Iterator[_Arrival]:
        """The records that are news here, and of several for one subject the newest."""
        newest: dict[str, _Arrival] = {}
        for envelope in sorted(self._pack.envelopes, key=lambda each: each.time):
            if envelope.members["revoked"]:
                continue
            if self._ledger.record(envelope.id):
                self._unchanged += 1
            elif self._authority.is_withdrawn(envelope):
                self._skip(envelope.id, "Its signer has withdrawn it.")
            else:
                draft = as_draft(envelope)
                if draft.iri in newest:
                    self._skip(newest[draft.iri].envelope.id, "The pack has a newer record of its subject.")
                newest[draft.iri] = _Arrival(envelope, draft)
        return filter(self._is_wanted, newest.values())

    def _is_wanted(self, arrival: _Arrival) -> bool:
        envelope, draft = arrival
        step = gate.step_for(draft, self._ledger)
        if step.current and not step.live and self._was_forgotten_here(step.current, draft):
            self._skip(envelope.id, "It was forgotten here, and stays so.")
        elif step.live and not draft.signed:
            self._unchanged += 1
        elif step.live and self._authority.is_outdated(envelope, step.live):
            self._skip(envelope.id, "Its signer has written a newer record of its subject.")
        else:
            return True
        return False

    def _was_forgotten_here(self, ending: Record, draft: Draft) -> bool:
        """Rejecting a guess bars only that version, which is in the ledger unless it was wrapped."""
        transaction = self._ledger.heading(ending.added)
        barring = ("forget",) if draft.signed else ("forget", "reject")
        return ending.purged or transaction is None or transaction.operation in barring

    def _targets(self, draft: Draft) -> list[Record]:
        step = gate.step_for(draft, self._ledger)
        return [] if gate.is_unchanged(step) else list(authority.targets(step, self._ledger))

    def _end_demoted(self, arrivals: list[_Arrival], withdrawn: dict[str, Record]) -> set[str]:
        """A lead may end nothing trusted, so what was withdrawn to make way for one is ended beforehand."""
        targets = (t for _, draft in arrivals if not draft.trusted for t in self._targets(draft))
        demoted = {target.id: target.iri for target in targets if target.trusted and target.id in withdrawn}
        if demoted:
            self._store.gate.admit(Change(_PACK_IMPORT, forget=[*demoted.values()], reason=self._reason))
        return set(demoted)

    def _endable(self, arrivals: list[_Arrival]) -> Iterator[str]:
        for envelope, draft in arrivals:
            for target in self._targets(draft):
                is_theirs = self._authority.is_theirs(target, envelope.signer)
                if (draft.trusted or not target.trusted) and is_theirs and self._may_end(target):
                    yield target.id

    def _may_end(self, record: Record) -> bool:
        """A sender can do no more here than whoever imports its pack."""
        return authority.may_forget(record, self._store.identity, self._ledger)

    def _admit_clean(
        self, drafts: list[Draft], forget: list[str], endable: set[str]
    ) -> tuple[int | None, int, int]:
        ledger = self._ledger
        # Grounds that were bound here outlast a correction from elsewhere.
        keep = [
            b.iri for draft in drafts for b in ledger.linking_to(draft.iri, BOUND_TO) if GROUND in b.classes
        ]
        change = Change(_PACK_IMPORT, drafts, forget, self._reason, keep, endable=endable)
        receipt = self._store.gate.admit(change)
        self._unchanged += receipt.tally("unchanged")
        self._held.update(write["iri"] for write in receipt.writes if write["status"] == "challenge")
        recorded = [write["id"] for write in receipt.writes if write["status"] == "recorded"]
        add_hints(self._store, recorded, self._pack.manifest.hints if self._pack.manifest else {})
        return receipt.tx, receipt.tally("recorded"), len(set(receipt.forgotten).intersection(forget))

    def _hold(self, drafts: list[Draft], contested: list[Record], arriving: set[str]) -> None:
        """One challenge for each collision. A withdrawal that comes with a successor is part of that."""
        changes = [Change(_PACK_IMPORT, [draft], reason=self._reason, endable=()) for draft in drafts]
        alone = dict.fromkeys(record.iri for record in contested if record.iri not in arriving)
        changes += [Change(_PACK_IMPORT, forget=[iri], reason=self._reason, endable=()) for iri in alone]
        for change in changes:
            self._held.update(filter(None, [self._store.gate.admit(change).challenge]))

    def _end_moot_challenges(self) -> None:
        """A sender's whole state no longer asks for these."""
        if self._pack.manifest and not self._pack.manifest.selection:
            waiting = (c for c in self._ledger.linking_to(CHALLENGE, TYPE) if c.iri not in self._held)
            moot = [
                c.iri for c in waiting if (t := self._ledger.heading(c.added)) and t.reason == self._reason
            ]
            self._store.gate.admit(Change(_PACK_IMPORT, forget=moot, reason=self._reason))

    def _skip(self, source: str, reason: str) -> None:
        self._skipped.append({"source": source, "reason": reason})
