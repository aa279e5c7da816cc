"""This store's part in a team's memory: what was written and ruled here, and the file that holds it."""

import hashlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from sys import intern

from camayoc._governance.sharing.arrivals import admissible
from camayoc._governance.sharing.heard import Heard
from camayoc._governance.sharing.keys import Team
from camayoc._governance.sharing.record_set import RecordSet
from camayoc._governance.sharing.send import hint_of, may_sync
from camayoc._governance.sharing.shared_file import Entry, SharedFile
from camayoc._model.change import Change, Operation
from camayoc._model.record import Record
from camayoc._model.stances import ENDINGS, Stance
from camayoc._model.vocabulary import BOUND_TO
from camayoc._store import synced
from camayoc._store.store import Store

_SIGN_AGAIN = Operation("sign again", overrides=True, repeats=True)


class OwnShare:
    """Use it inside `Ledger.writing`.

    It starts from the file, which may hold more than a ledger that was restored or copied.
    That is not `read` again, if it is given.
    """

    def __init__(self, store: Store, folder: Path, read: SharedFile | None = None) -> None:
        self._store, self._ledger = store, store.ledger
        self.team = Team(store)
        self.file = read or SharedFile(folder / _file_name(store), self._ledger)
        self.heard = Heard(store, self.team, self.file.path.name)
        self._keys = set(self.team.own) - self.team.revoked
        self._sign_again()
        self._catch_up()

    def write(self, *, create: bool) -> int:
        """Returns how many entries the file has."""
        heard, file, team = self.heard, self.file, self.team
        filed, _ = admissible(file.records, team.trusted, self._ledger)
        records = RecordSet(self._ledger, self.written_here())
        records.absorb(filed)
        entries = {topic: Entry(stance) for topic, stance in heard.own.items()}
        for record in filter(self._may_leave, records.values()):
            stance = Stance(team.own[-1], "keeps", intern(record.id))
            stance = heard.own.get(stance.topic, stance)
            if stance.verb == "keeps":
                hint = hint_of(record, self._ledger) or file.hints.get(record.id, "")
                entries[stance.topic] = Entry(stance, shares=True, hint=hint)
        heard.save()
        if file.path.exists() or (create and entries):
            _, time = self._ledger.tip()
            file.write(entries.values(), records, self._store.identity.signer, time, team.travels)
            synced.note_written(self._store, file.path)
        return len(entries)

    def written_here(self) -> Iterator[Record]:
        """This store's own versions that it has not withdrawn, even those that gave way to another."""
        withdrawn = {each.target for each in self.heard.own.values() if each.verb in ENDINGS}
        ended = (each for each in self._ledger.ended() if not each.purged and each.id not in withdrawn)
        for record in chain(ended, self._ledger.shelved()):
            if self._is_written_here(record) and self._ledger.original(record).id == record.id:
                yield record

    def follow_other_clones(self) -> None:
        """What this person has withdrawn or restored elsewhere leaves this store's file, or returns to it."""
        keys = self.team.own_person & self.team.trusted

        def is_from_here(record_id: str) -> bool:
            record = self._ledger.record(record_id)
            return record_id in self.file.records or bool(
                record and not record.purged and self._is_written_here(record)
            )

        said = [each for each in self.heard if each.signer in keys and each.verb in (*ENDINGS, "keeps")]
        self.heard.adopt(each for each in said if is_from_here(each.target))

    def _sign_again(self) -> None:
        """What was written here under a key that is now retired and not listed, so that it still travels."""
        team = self.team
        if all(map(team.travels, team.own)):
            return
        live = ((each, self._ledger.original(each)) for each in self._ledger.shelved())
        stale = [r for r, first in live if self._is_written_here(first) and not team.travels(first.signer)]
        keep = [bound.iri for each in stale for bound in self._ledger.linking_to(each.iri, BOUND_TO)]
        self._store.gate.admit(Change(_SIGN_AGAIN, [each.as_restoration() for each in stale], keep=keep))

    def _catch_up(self) -> None:
        heard, filed = self.heard, [each for each in self.file.stances if each.signer in self._keys]
        if self.file.is_of_first_release:
            # Its withdrawals have no turns, so all that this ledger did must come after them.
            heard.adopt(filed)
        heard.catch_up(self.file.records)
        heard.adopt(filed)
        for copy in filter(None, map(self._ledger.record, self.file.records)):
            # The first release shared what `undo` had written again, as if it were new.
            if not copy.purged and self._ledger.original(copy).id != copy.id:
                heard.adopt([Stance(copy.signer, "withdraws", copy.id)])

    def _is_written_here(self, record: Record) -> bool:
        is_own = record.signer in self.team.own and record.members["agent"] == self._ledger.store_id
        return is_own and may_sync(record, self._store)

    def _may_leave(self, record: Record) -> bool:
        held = self._ledger.record(record.id)
        return record.signer in self._keys and may_sync(record, self._store) and not (held and held.purged)


def _file_name(store: Store) -> str:
    """By the user's first key, to outlast a rotation, and by the store, for their other clones."""
    user = hashlib.sha256(store.identity.public_keys[0]).hexdigest()[:12]
    return f"{user}-{store.ledger.store_id[:8]}.jsonl"
