"""Sharing through git. Each store writes one file of its own, and `_model/merge.py` says what all come to."""

import hashlib
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TypedDict

from camayoc._base.errors import CamayocError
from camayoc._governance.sharing.applying import Applier
from camayoc._governance.sharing.arrivals import (
    admissible,
    note_withdrawal,
    was_withdrawn,
)
from camayoc._governance.sharing.keys import line_that_trusts
from camayoc._governance.sharing.own_share import OwnShare
from camayoc._governance.sharing.receive import Received
from camayoc._governance.sharing.record_set import RecordSet
from camayoc._governance.sharing.send import is_followed
from camayoc._governance.sharing.shared_file import SharedFile
from camayoc._model.merge import Merge, Outcome, Owners, Version
from camayoc._model.record import SHORT_ID, Record
from camayoc._model.signing import to_base64
from camayoc._model.stances import Stance
from camayoc._model.vocabulary import CHALLENGE
from camayoc._store import location, synced
from camayoc._store.checkout.overlay import is_filed
from camayoc._store.gate.challenge import Proposal
from camayoc._store.importing import Remark
from camayoc._store.rulings import ruling
from camayoc._store.store import Store


class Unlisted(TypedDict):
    """`line` is what to add to the settings to trust `key`."""

    file: str
    key: str
    line: str


class Synced(Received):
    """`file` is this user's own, which holds `shared` records, withdrawals and rulings.

    `state` is a digest that is equal on stores that agree on the shared records. `private_rulings` counts
    the subjects on which this store's owner has ruled otherwise than the team.
    """

    file: str
    shared: int
    unlisted: list[Unlisted]
    state: str
    private_rulings: int


def sync(store: Store, *, write: bool = True) -> Synced:
    store.identity.require_owner("sync")
    folder = synced.shared_folder(store)
    with store.ledger.writing():
        own = OwnShare(store, folder)
        result, head = _Intake(store, own).take_in(), store.ledger.head()
    if write:
        # Only once the ledger has it for good, so that a file never holds what a crash could take back.
        with store.ledger.writing():
            is_still = own.file.is_as_read and store.ledger.head() == head
            result["shared"] = OwnShare(store, folder, own.file if is_still else None).write(create=True)
    return result


def rewrite_own(store: Store, folder: Path) -> None:
    """Bring this user's file up to date in one checkout's copy of the store's folder, and import nothing."""
    if (folder / location.SHARED).is_dir():
        with store.ledger.writing():
            OwnShare(store, folder / location.SHARED).write(create=False)


class _Intake:
    """One reading of the team's files, and what there is to report of it."""

    def __init__(self, store: Store, own: OwnShare) -> None:
        self._store, self._ledger = store, store.ledger
        self._own, self._team, self._heard = own, own.team, own.heard
        self._skipped: list[Remark] = []
        self._warnings: list[Remark] = []
        self._unlisted: list[Unlisted] = []
        if own.file.faults:
            self._warn(own.file.path.name, f"{own.file.faults[0]} It is written again from this store.")

    def take_in(self) -> Synced:
        team, seen = self._team, synced.fingerprints(self._store)
        records, hints = self._gather()
        versions = [*map(Version.of, records.values())]
        merge = Merge(versions, [*self._heard, *self._withdrawn_in_packs(versions)], team.trust)
        shared = merge.outcome()
        owners = Owners({*map(team.name_of, self._heard.hearers)}, self._ledger.store_id)
        here = merge.outcome(owners)
        self._warn_of_lost(merge)
        listed = records.signed_by(team.trusted | team.revoked)
        applier = Applier(self._store, merge, listed, partial(team.label, alone=len(owners.people) == 1))
        applier.apply(here, hints)
        self._remember(merge, here, versions)
        apart = {*applier.apart, *_differences(shared, here), *self._kept_unlisted(records), *self._ruled()}
        self._warn_of_own_key(records)
        state = _digest(shared, applier.refused, records)
        synced.save(self._store, seen, state, len(apart))
        return {
            "tx": applier.tx,
            "recorded": len(applier.recorded),
            "unchanged": applier.unchanged,
            "ended": applier.ended,
            "challenges": applier.challenges,
            "skipped": [*self._skipped, *applier.skipped],
            "warnings": self._warnings,
            "file": str(self._own.file.path),
            "shared": 0,
            "unlisted": self._unlisted,
            "state": state,
            "private_rulings": len(apart),
        }

    def _gather(self) -> tuple[RecordSet, dict[str, str]]:
        """Every shared record and its hint, by id. The stances in the files are heard on the way."""
        records = RecordSet(self._ledger, self._synced_here())
        hints = dict(self._own.file.hints)
        records.absorb(self._admissible(self._own.file))
        for file in self._files():
            records.absorb(self._admissible(file))
            self._heard.hear(each for each in file.stances if each.signer in self._team.trusted)
            hints |= file.hints
        self._own.follow_other_clones()
        records.update(self._own.written_here())
        return records, hints

    def _admissible(self, file: SharedFile) -> RecordSet:
        records, refused = admissible(file.records, self._team.trusted, self._ledger)
        self._skipped += refused
        return records

    def _withdrawn_in_packs(self, versions: list[Version]) -> Iterator[Stance]:
        """A pack can withdraw a record too, and so could a file of the first release."""
        named = {stance.target for stance in self._heard}
        for each in versions:
            if each.id not in named and was_withdrawn(each.id, self._team.aliases(each.signer), self._ledger):
                yield Stance(each.signer, "withdraws", each.id, final=True)

    def _synced_here(self) -> Iterator[Record]:
        """What earlier syncs brought, which stays even if its file is not on this branch."""
        for record in map(self._ledger.original, self._ledger.shelved()):
            if record.purged or not self._heard.was_synced(record):
                continue
            if CHALLENGE in record.classes:
                yield from filter(None, (draft.signed for draft in Proposal.held_by(record).drafts))
            elif record.members["consent"] != "private":
                yield record

    def _files(self) -> Iterator[SharedFile]:
        """The teammates' files that are whole. Whatever is wrong with one is reported."""
        for path in sorted(set(self._own.file.path.parent.glob("*.jsonl")) - {self._own.file.path}):
            try:
                file = SharedFile(path, self._ledger)
            except CamayocError as error:
                self._skip(path.name, str(error))
                continue
            if file.faults:
                self._skip(path.name, file.faults[0])
                continue
            for key in (key for key in file.signers if key not in self._team.trusted):
                self._skip(path.name, self._why_not(key, path.name))
            if not self._team.trusted.isdisjoint(file.signers):
                self._note_progress(file)
                yield file

    def _why_not(self, key: bytes, file: str) -> str:
        if key in self._team.revoked:
            return f"The key {to_base64(key)} is revoked, so what it signed does not count."
        line = line_that_trusts(key)
        self._unlisted.append({"file": file, "key": to_base64(key), "line": line})
        return f"Its key is not listed. If it is a teammate's, add to {location.SETTINGS}: {line}"

    def _note_progress(self, file: SharedFile) -> None:
        name, progress = file.path.name, self._heard.progress
        layout = f"{name} {1 if file.is_of_first_release else 2}"
        if file.progress < progress.get(layout, 0):
            self._skip(
                name, "This is a rollback: a later version was read before, and that one still counts."
            )
        progress[layout] = max(file.progress, progress.get(layout, 0))
        if file.is_of_first_release:
            self._warn(
                name, "An older Camayoc wrote it. Its writer must upgrade to read the team's newer files."
            )

    def _remember(self, merge: Merge, here: Outcome, versions: list[Version]) -> None:
        heard = self._heard
        heard.agreeing = {
            side[0].id: [each.id for each in side[1:]] for side in here.live.values() if side[1:]
        }
        for version in (each for each in versions if each.id not in merge.heads and merge.is_ended(each)):
            note_withdrawal(version.id, version.signer, self._ledger)
        for loser, ruled in merge.overruled.items():
            # A version that gave way is kept for as long as the other could give way too.
            gave_way = heard.own.get(ruled.topic) == ruled and merge.heads[loser].signer in self._team.own
            if gave_way and ruled.instead not in merge.heads:
                heard.say("withdraws", loser, ruled.instead)
        heard.save()

    def _warn_of_lost(self, merge: Merge) -> None:
        for loser, ruled in merge.overruled.items():
            head, live = merge.heads[loser], self._ledger.live(merge.heads[loser].iri)
            is_own = head.signer in self._team.own and ruled.signer not in self._team.own_person
            if is_own and live and self._ledger.original(live).id == loser:
                reason = f"{self._team.label(ruled.signer)} ruled against your record {loser[:SHORT_ID]}."
                self._warn(head.iri, reason)

    def _kept_unlisted(self, records: RecordSet) -> list[str]:
        """A key that is merely left out may be a former teammate's, or be missing from an old branch."""
        known = self._team.trusted | self._team.revoked
        kept = [records[each].iri for each in records if records.signer_of(each) not in known]
        if kept:
            reason = f"{len(kept):,} of the records here are from keys that are no longer listed. They stay "
            self._warn(location.SETTINGS, f"{reason}until the key is listed with revoked = true.")
        return kept

    def _ruled(self) -> Iterator[str]:
        """The followed records that were forgotten or corrected here. Only editing the file tells a team."""
        filed = filter(is_filed, self._store.checkout.subjects())
        return (iri for iri in filed if ruling(self._ledger.current(iri), self._ledger))

    def _warn_of_own_key(self, records: Mapping[str, Record]) -> None:
        team, key = self._team, self._team.own[-1]
        if key not in team.listed and (team.listed or records):
            line = f"{line_that_trusts(key)} to {location.SETTINGS}"
            self._warn("your key", f"Teammates will not import your file until you add {line}.")
        elif len({team.listed[each] for each in team.own if each in team.listed}) > 1:
            reason = "Give your keys one `name`, or teammates will take them for different people."
            self._warn(location.SETTINGS, reason)

    def _warn(self, source: str, reason: str) -> None:
        self._warnings.append({"source": source, "reason": reason})

    def _skip(self, source: str, reason: str) -> None:
        self._skipped.append({"source": source, "reason": reason})


def _differences(shared: Outcome, here: Outcome) -> Iterator[str]:
    for iri in {*shared.live, *here.live}:
        theirs, ours = (each.live.get(iri) for each in (shared, here))
        if (theirs and theirs[0]) != (ours and ours[0]):
            yield iri
    listed = {each for challenge in here.challenges for each in challenge.ids}
    for challenge in shared.challenges:
        if listed.isdisjoint(challenge.ids):
            yield (challenge.side or challenge.replaces[0])[0].iri


def _digest(shared: Outcome, refused: list[str], records: Mapping[str, Record]) -> str:
    """Copies of followed files are left out, as only stores of the first release share them."""

    def counts(version: Version) -> bool:
        return not (is_filed(version.iri) and is_followed(records[version.id]))

    live = [side[0].id for side in shared.live.values() if counts(side[0])]
    waiting = [
        (each.ids[0], each.disputed)
        for each in shared.challenges
        if counts((each.side or each.replaces[0])[0])
    ]
    bridges = [each for each in shared.bridges.values() if each.holds]
    state = (live, waiting, shared.accepted.intersection(live), bridges, refused)
    return hashlib.sha256(repr([sorted(map(repr, each)) for each in state]).encode()).hexdigest()
