"""The stances that a store has heard, and those that its own transactions amount to.

They are kept in the ledger, so that a file which is missing or older on some branch revives nothing.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from camayoc._governance.sharing.keys import Team
from camayoc._governance.sharing.send import may_sync
from camayoc._model.record import Record
from camayoc._model.stances import LAST_TURN, Stance, bridge_id, link_id
from camayoc._model.vocabulary import AMENDS, CHALLENGE, PURGED, SUPERSEDES
from camayoc._store.gate.challenge import Proposal, Shared, went_with_its_subject
from camayoc._store.ledger import Transaction
from camayoc._store.rulings import SYNCING
from camayoc._store.standing import bridge_of
from camayoc._store.store import Store

_Topic = tuple[str, str]
_HEARERS = "hearers"


class Heard:
    """Use it inside `Ledger.writing`. `own` are the stances that go into this user's file.

    `agreeing` has, by a live version's id, the others that say the same and so end with it.
    `progress` is the furthest that each file was seen to have come.
    """

    def __init__(self, store: Store, team: Team, name: str) -> None:
        self._store, self._ledger, self._team = store, store.ledger, team
        self._name, self._signer = f"heard {name}", team.own[-1]
        self._saved = self._ledger.meta(self._name)
        saved = json.loads(self._saved or "{}")
        self._tx: int = saved.get("tx", 0)
        self.agreeing: dict[str, list[str]] = saved.get("agreeing", {})
        self.progress: dict[str, int] = saved.get("progress", {})
        self.own: dict[_Topic, Stance] = {}
        self._operations: dict[int, str] = {}
        self._others: dict[tuple[bytes, _Topic], Stance] = {}
        self.adopt(_own_in(saved, self._signer))
        self.hear(_others_in(saved))
        self._hearers: dict[str, str] = json.loads(self._ledger.meta(_HEARERS) or "{}")
        for other, key in self._hearers.items():
            # People who share a ledger would undo each other's syncs, if one had heard less than another.
            if other != self._name:
                theirs = json.loads(self._ledger.meta(other) or "{}")
                self.hear([*_own_in(theirs, bytes.fromhex(key)), *_others_in(theirs)])

    @property
    def hearers(self) -> set[bytes]:
        """The key of each person who syncs this ledger."""
        return {self._signer, *map(bytes.fromhex, self._hearers.values())}

    def __iter__(self) -> Iterator[Stance]:
        return chain(self.own.values(), self._others.values())

    def save(self) -> None:
        saved = {
            "tx": self._ledger.head().tx,
            "agreeing": self.agreeing,
            "progress": self.progress,
            "own": [each.as_json() for each in self.own.values()],
            "others": [(each.signer.hex(), each.as_json()) for each in self._others.values()],
        }
        if (text := json.dumps(saved)) != self._saved:
            self._ledger.set_meta(self._name, text)
        if self._hearers.get(self._name) != self._signer.hex():
            self._ledger.set_meta(_HEARERS, json.dumps({**self._hearers, self._name: self._signer.hex()}))

    def hear(self, stances: Iterable[Stance]) -> None:
        for stance in stances:
            known = self._others.get((stance.signer, stance.topic))
            if known is None or known.precedence < stance.precedence:
                self._others[stance.signer, stance.topic] = stance

    def adopt(self, stances: Iterable[Stance]) -> None:
        for stance in (each._replace(signer=self._signer) for each in stances):
            if (known := self.own.get(stance.topic)) is None or known.precedence < stance.precedence:
                self.own[stance.topic] = stance

    def say(self, verb: str, target: str, instead: str | None = None, *, owner: bool = True) -> None:
        self._say(Stance(self._signer, verb, target, instead, owner))

    def _say(self, stance: Stance) -> None:
        """It follows all that this person is known to have said on its topic."""
        topic = stance.topic
        earlier = (self.own.get(topic), *(self._others.get((key, topic)) for key in self._team.own_person))
        turn = 1 + max((each.turn for each in earlier if each), default=0)
        self.own[topic] = stance._replace(turn=min(turn, LAST_TURN))

    # What was done here since the last time. Call this before hearing more, as it was done in ignorance.

    def catch_up(self, published: Collection[str]) -> None:
        """`published` are the ids of the records in this user's file."""
        # The versions that a ruling favours, that another person's ruling favours, and that contest one.
        self._preferred = {each.instead for each in self if each.verb == "overrules"}
        self._conceded = {
            each.instead
            for each in self._others.values()
            if each.verb == "overrules" and each.signer not in self._team.own_person
        }
        self._contesting = {each.instead for each in self if each.verb == "contests"}
        for transaction in [*self._ledger.transactions_but((*SYNCING, "verify", "tick", "hint"), self._tx)]:
            if transaction.purged:
                self._note_purge(transaction, published)
            elif transaction.ended:
                self._note(transaction)

    def _note(self, transaction: Transaction) -> None:
        added = {record.iri: record for record in self._records(transaction.added_ids)}
        changes = [(old, added[old.iri]) for old in self._records(transaction.ended) if old.iri in added]
        if transaction.operation == "undo" and all(self.was_synced(old) for old, _ in changes):
            return
        is_own = transaction.signer in self._team.own
        ruled_on = set[str]()
        for old, new in changes if is_own else ():
            if CHALLENGE in (*old.classes, *new.classes):
                ruled_on.update(self._note_ruling(new, transaction))
        for old, new in changes:
            before, after = (self._ledger.original(each) for each in (old, new))
            is_first_hand = is_own and transaction.operation != "pack import"
            if before.id not in ruled_on and (is_first_hand or before.signer in self._team.own):
                self._note_change(before, after, new, owner=transaction.actor.role == "owner")

    def _note_change(self, old: Record, new: Record, written: Record, *, owner: bool) -> None:
        """`new` is the original of what was `written`, which differs if an earlier version came back."""
        heir = new.id if may_sync(new, self._store) else None
        if heir and heir != written.id:
            for each in (heir, *self.agreeing.get(heir, ())):
                self.say("keeps", each)
        if not may_sync(old, self._store):
            return
        is_anothers = old.signer not in self._team.own_person
        if is_anothers and not heir and not new.is_tombstone:
            return  # What is kept private is no message to the team.
        is_pending = old.id in self._contesting and old.id not in self._conceded
        verb = "contests" if heir and old.trusted and (is_anothers or is_pending) else "withdraws"
        self._contesting.add(heir if verb == "contests" else None)
        for each in (old.id, *self.agreeing.get(old.id, ())):
            self._say(Stance(self._signer, verb, each, heir, owner, final=old.id in self._preferred))
        if new.is_tombstone and (bridge_of(new).holds or ("bridge", bridge_id(new.iri)) in self.own):
            self._bridge(new)

    def _note_ruling(self, record: Record, transaction: Transaction) -> Sequence[str]:
        """For a challenge that `sync` raised. Returns the versions that the ruling speaks for."""
        history = [each for each in self._ledger.history(record.iri) if each.added <= record.added]
        held = next((each for each in reversed(history) if not (each.purged or each.is_tombstone)), None)
        endings = (each for each in reversed(history) if not each.purged and each.is_tombstone)
        ending = next((each for each in endings if self._operation(each) != "undo"), None)
        verdict = self._operation(ending) if ending else None
        if not (held and self.was_synced(history[0]) and ending) or verdict in SYNCING:
            return ()
        proposal = Proposal.held_by(held)
        shared = proposal.shared or self._as_first_released(proposal)
        if not shared.claims or went_with_its_subject(proposal, ending.added, self._ledger):
            return ()
        claim, rulings = shared.claims[0], list[tuple[str, str, str | None]]()
        if verdict != "promote":
            rulings += [("overrules", each, shared.against[0]) for each in shared.claims]
        elif proposal.drafts and proposal.drafts[0].trusted:
            draft = proposal.drafts[0]
            links = (link_id(draft.iri, iri) for iri in (*draft.links(SUPERSEDES), *draft.links(AMENDS)))
            rulings += [("accepts", each, None) for each in (*shared.claims, *links)]
            rulings += [("overrules", each, claim) for each in shared.replaces]
        else:
            # A request is carried out by forgetting, and a lead is replaced by the promoter's own copy.
            for each in shared.claims if proposal.drafts else ():
                self.say("withdraws" if record.is_tombstone else "keeps", each)
            return ()
        for verb, target, instead in rulings:
            if record.is_tombstone:
                self.say(verb, target, instead)
            else:  # `undo` has put the challenge back.
                self.say("retracts", target)
            self._preferred.add(instead)
        return [*shared.claims, *shared.replaces] if verdict == "promote" else ()

    def _as_first_released(self, proposal: Proposal) -> Shared:
        """Its challenges held the signed record, and nothing more."""
        claims = [draft.signed.id for draft in proposal.drafts if draft.signed]
        contested = {iri: each for iri, each in proposal.basis.items() if each}
        replaces = [contested[draft.iri] for draft in proposal.drafts if draft.iri in contested]
        return Shared(claims, replaces, [*replaces, *contested.values()])

    def _note_purge(self, transaction: Transaction, published: Collection[str]) -> None:
        """What a purged record was is not known any more, so it is withdrawn in any case."""
        erased = [*filter(None, map(self._ledger.record, set(transaction.purged) - {*transaction.added_ids}))]
        for record in sorted(erased, key=lambda each: (each.added, each.id)):
            for each in (record.id, *self.agreeing.get(record.id, ())):
                self._say(Stance(self._signer, "withdraws", each, final=True))
        if any(each.id in published or each.signer not in self._team.own for each in erased):
            for remains in self._records(transaction.added_ids):
                if remains.iri.startswith(PURGED) and remains.links(SUPERSEDES):
                    self._bridge(remains)

    def _bridge(self, tombstone: Record) -> None:
        self._say(Stance(self._signer, "bridges", bridge_id(tombstone.iri), bridge=bridge_of(tombstone)))

    def _records(self, ids: Iterable[str]) -> Iterator[Record]:
        return (record for record in map(self._ledger.record, ids) if record and not record.purged)

    def _operation(self, record: Record) -> str:
        if record.added not in self._operations:
            self._operations[record.added] = self._ledger.operation(record.added)
        return self._operations[record.added]

    def was_synced(self, record: Record) -> bool:
        return self._operation(record) in SYNCING


def _own_in(saved: dict[str, Any], signer: bytes) -> Iterator[Stance]:
    return (Stance.from_json(signer, each) for each in saved.get("own", ()))


def _others_in(saved: dict[str, Any]) -> Iterator[Stance]:
    return (Stance.from_json(bytes.fromhex(key), each) for key, each in saved.get("others", ()))
