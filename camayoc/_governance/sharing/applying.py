"""Bringing a ledger into line with what the shared records come to."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from camayoc._base.errors import LimitError, QueryStoppedError, RefusedError
from camayoc._governance.sharing.arrivals import add_hints, why_refused
from camayoc._governance.sharing.send import is_followed
from camayoc._model.change import Change, Operation, Receipt
from camayoc._model.merge import Challenge, Merge, Outcome, Side, Version
from camayoc._model.record import Draft, Record, Tag
from camayoc._model.stances import Bridge
from camayoc._model.vocabulary import BOUND_TO, CHALLENGE, GROUND, TYPE
from camayoc._store.gate import challenge
from camayoc._store.gate.challenge import Shared
from camayoc._store.gate.gate import step_for
from camayoc._store.importing import Remark, refusals
from camayoc._store.rulings import SYNC, SYNC_RULING, SYNCING
from camayoc._store.standing import bridge_of, bridging, rank_of
from camayoc._store.store import Store

_HOLD = Operation(SYNC.name, makes=("Challenge",), overrides=True)


class Applier:
    """Use it once, inside `Ledger.writing`. A record that the gate refuses is reported and harms no other.

    `records` has every version in the merge. `apart` are the subjects on which this store keeps to its own.
    """

    def __init__(
        self, store: Store, merge: Merge, records: Mapping[str, Record], name_of: Callable[[bytes], str]
    ) -> None:
        self._store, self._ledger = store, store.ledger
        self._merge, self._records, self._name_of = merge, records, name_of
        self.tx: int | None = None
        self.recorded: list[str] = []
        self.unchanged = self.ended = self.challenges = 0
        self.skipped: list[Remark] = []
        self.refused: list[str] = []
        self.apart: set[str] = set()
        self._in_the_way: list[tuple[Version, list[Record]]] = []
        self._bridges: Mapping[str, Bridge] = {}

    def apply(self, outcome: Outcome, hints: Mapping[str, str]) -> None:
        arriving: dict[Operation, list[Draft]] = {SYNC: [], SYNC_RULING: []}
        forget, self._bridges = [], outcome.bridges
        for iri in dict.fromkeys(record.iri for record in self._records.values()):
            side, current = outcome.live.get(iri), self._ledger.current(iri)
            wanted = side[0] if side else None
            live = None if current is None or current.purged or current.is_tombstone else current
            is_lifted = bool(wanted and wanted.id in outcome.accepted and not wanted.rank.owner)
            if self._shows(live, wanted, is_lifted):
                self.unchanged += bool(wanted)
            elif current and self._stays(current, wanted):
                continue
            elif wanted is None:
                forget += [iri] if live and not self._is_outside(live) else []
            elif blocking := self._blocking(wanted, live):
                self._in_the_way.append((wanted, blocking))
            else:
                arriving[SYNC_RULING if is_lifted else SYNC].append(self._records[wanted.id].as_arrival())
        self._admit(SYNC, arriving[SYNC], forget)
        self._admit(SYNC_RULING, arriving[SYNC_RULING], [])
        self._bridge([*self._missing_bridges()])
        add_hints(self._store, self.recorded, hints)
        self._hold(outcome.challenges)

    def _shows(self, live: Record | None, wanted: Version | None, is_lifted: bool) -> bool:
        if live is None or wanted is None:
            return live is None and wanted is None
        is_same = live.id == wanted.id or self._ledger.original(live).id == wanted.id
        return is_same and (not is_lifted or rank_of(live, self._ledger).owner)

    def _stays(self, current: Record, wanted: Version | None) -> bool:
        """Whether something done in this ledger, which no stance speaks for, has the last word."""
        if current.purged:
            if wanted and not self._ledger.record(wanted.id):
                self.skipped.append({"source": wanted.id, "reason": "It was purged here, and stays so."})
            self.apart.update([wanted.iri] if wanted else [])
            return True
        heading = self._ledger.heading(current.added)
        if heading is None or heading.operation in SYNCING:
            return False
        if is_followed(self._records[wanted.id] if wanted else current):
            return True
        if wanted and not self._ledger.record(wanted.id):
            return False
        undone = self._ledger.record(current.previous or "") if heading.operation == "undo" else None
        if undone and self._ledger.operation(undone.added) in SYNCING:
            self.apart.add(current.iri)
            return True
        # Whoever else writes to this ledger has yet to sync.
        transaction = self._ledger.transaction(current.added) if wanted else None
        return transaction is not None and transaction.signer not in self._store.identity.public_keys

    def _is_outside(self, live: Record) -> bool:
        """Whether the team knows nothing of it, as of a private record or one from a pack."""
        original = self._ledger.original(live)
        return original.id not in self._records and not self._merge.is_ended(Version.of(original))

    def _blocking(self, wanted: Version, live: Record | None) -> list[Record]:
        linked = (self._ledger.live(iri) for iri in (*wanted.supersedes, *wanted.amends))
        touched = [each for each in linked if each and each.trusted and not is_followed(each)]
        return [each for each in (live, *touched) if each and self._is_outside(each)]

    def _admit(self, operation: Operation, drafts: list[Draft], forget: list[str]) -> None:
        ledger = self._ledger
        # Grounds that were bound here outlast a correction from elsewhere.
        keep = [b.iri for d in drafts for b in ledger.linking_to(d.iri, BOUND_TO) if GROUND in b.classes]
        tombstones = [bridging(self._bridges.get(iri) or Bridge(iri), self._tag) for iri in forget]
        try:
            receipt = self._store.gate.admit(
                Change(operation, drafts, forget, keep=keep, tombstones=tombstones)
            )
        except QueryStoppedError:
            raise  # Trying each record alone would take the whole time limit for each.
        except RefusedError as error:
            self._admit_the_rest(error, operation, drafts, forget)
        else:
            self._note(receipt)
            self.recorded += [write["id"] for write in receipt.writes if write["id"]]
            self.ended += len(forget)

    def _admit_the_rest(
        self, error: RefusedError, operation: Operation, drafts: list[Draft], forget: list[str]
    ) -> None:
        if blamed := refusals(reversed(error.violations), drafts):
            for draft in (draft for draft in drafts if draft.iri in blamed):
                self._refuse(draft, blamed[draft.iri])
            gone = (live for live in map(self._ledger.live, blamed) if live)
            ended = [each.iri for each in gone if self._ledger.original(each).id not in self._merge.heads]
            self._admit(operation, [d for d in drafts if d.iri not in blamed], [*forget, *ended])
        elif len(drafts) + len(forget) > 1:
            for draft in drafts:
                self._admit(operation, [draft], [])
            for iri in forget:
                self._admit(operation, [], [iri])
        elif drafts:
            self._refuse(drafts[0], why_refused(error))
        else:
            self._refuse_ending(forget[0], why_refused(error))

    def _bridge(self, tombstones: Sequence[Draft]) -> None:
        try:
            self._note(self._store.gate.admit(Change(SYNC, remains=tombstones)))
        except (RefusedError, LimitError) as error:
            if len(tombstones) == 1:
                self._refuse_ending(tombstones[0].iri, why_refused(error))
            else:
                self._bridge(tombstones[::2])
                self._bridge(tombstones[1::2])

    def _missing_bridges(self) -> Iterator[Draft]:
        """The tombstones that a chain needs, of decisions that were forgotten before they got here."""
        for iri, bridge in self._bridges.items():
            current = self._ledger.current(iri)
            is_gone = current is None or (not current.purged and current.is_tombstone)
            known = bridge_of(current) if current and is_gone else Bridge(iri)
            if is_gone and (known.holds or bridge.holds) and known != bridge:
                yield bridging(bridge, self._tag)

    def _hold(self, challenges: Sequence[Challenge]) -> None:
        """Have `review` list these, and no longer what an earlier sync raised."""
        ledger = self._ledger
        drafts = [*filter(None, (*map(self._challenge, challenges), *self._collisions()))]
        wanted = {draft.iri: draft for draft in drafts}
        waiting = (each for each in ledger.linking_to(CHALLENGE, TYPE) if each.iri not in wanted)
        moot = [each.iri for each in [*waiting] if ledger.operation(ledger.original(each).added) in SYNCING]
        fresh = [draft for iri, draft in wanted.items() if not ledger.live(iri)]
        self._note(self._store.gate.admit(Change(_HOLD, fresh, moot)))
        self.challenges = len(wanted)

    def _challenge(self, held: Challenge) -> Draft | None:
        sides = [*held.replaces, *held.touches]
        contested = [*filter(None, map(self._live, sides))]
        if len(contested) < len(sides) or (held.side and is_followed(self._records[held.side[0].id])):
            return None
        claimant = held.request or held.side[0]
        shared = Shared(
            held.ids,
            [version.id for side in held.replaces for version in side],
            [side[0].id for side in sides],
            held.disputed,
            self._name_of(claimant.signer),
            [self._name_of(side[0].signer) for side in sides],
        )
        others = [side[0].iri for side in held.replaces if not held.side or side[0].iri != held.side[0].iri]
        return self._held(held.side[0] if held.side else None, others, contested, shared)

    def _collisions(self) -> Iterator[Draft | None]:
        """What would replace a record that the team knows nothing of. A ruling on it stays here."""
        for wanted, blocking in self._in_the_way:
            self.apart.add(wanted.iri)
            is_news = not self._ledger.record(wanted.id) and all(
                each.iri != wanted.iri or each.claim != self._records[wanted.id].claim for each in blocking
            )
            draft = (
                self._held(wanted, [], blocking, Shared(by=self._name_of(wanted.signer))) if is_news else None
            )
            if draft and not challenge.was_turned_down(step_for(draft, self._ledger), self._ledger):
                yield draft

    def _held(
        self, version: Version | None, forget: list[str], contested: list[Record], shared: Shared
    ) -> Draft | None:
        ledger = self._ledger
        if version and any(
            each and each.purged for each in (ledger.record(version.id), ledger.current(version.iri))
        ):
            return None
        drafts = [self._records[version.id].as_arrival()] if version else []
        held = challenge.hold([step_for(draft, ledger) for draft in drafts], forget, contested, shared)
        try:
            if drafts and not ledger.live(held.iri):
                self._store.gate.admit(Change(SYNC, drafts), dry_run=True)
                self._store.gate.admit(Change(_HOLD, [held]), dry_run=True)
        except RefusedError as error:
            self._refuse(drafts[0], why_refused(error))
            return None
        return held

    def _live(self, side: Side) -> Record | None:
        live = self._ledger.live(side[0].iri)
        return live if live and self._ledger.original(live).id == side[0].id else None

    def _refuse(self, draft: Draft, reason: str) -> None:
        assert draft.signed
        self.skipped.append({"source": draft.iri, "reason": reason})
        self.refused.append(draft.signed.id)

    def _refuse_ending(self, iri: str, reason: str) -> None:
        self.skipped.append({"source": iri, "reason": reason})
        self.refused.append(iri)

    def _note(self, receipt: Receipt) -> None:
        self.tx = receipt.tx or self.tx

    @property
    def _tag(self) -> Tag:
        return self._store.tag("declared", None, None)
