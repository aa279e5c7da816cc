"""Sharing through git. Each store writes one file of its own, and `_model/merge.py` says what all come to."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypedDict

from camayoc._base.errors import CamayocError, LimitError, RefusedError, UsageError
from camayoc._governance.sharing.applying import Applier
from camayoc._governance.sharing.arrivals import (
    as_draft,
    is_plain,
    note_withdrawal,
    was_withdrawn,
    why_refused,
)
from camayoc._governance.sharing.heard import Heard
from camayoc._governance.sharing.keys import Team, line_that_trusts
from camayoc._governance.sharing.receive import Received
from camayoc._governance.sharing.send import hint_of, is_followed, may_sync
from camayoc._governance.sharing.shared_file import Entry, SharedFile
from camayoc._model.change import Change, Operation
from camayoc._model.merge import Merge, Outcome, Owner, Version
from camayoc._model.record import SHORT_ID, Record
from camayoc._model.signing import to_base64
from camayoc._model.stances import ENDINGS, Stance
from camayoc._model.vocabulary import BOUND_TO, CHALLENGE
from camayoc._store import location, synced
from camayoc._store.checkout.overlay import is_filed
from camayoc._store.gate.challenge import Proposal
from camayoc._store.importing import Remark
from camayoc._store.rulings import SYNCING, ruling
from camayoc._store.store import Store

_SIGN_AGAIN = Operation("sign again", overrides=True, repeats=True)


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
        result = _Sync(store, folder).take_in()
    if write:
        # Only once the ledger has it for good, so that a file never holds what a crash could take back.
        with store.ledger.writing():
            result["shared"] = _Sync(store, folder).give_out(create=True)
    return result


def rewrite_own(store: Store) -> None:
    """Bring this user's file up to date, here and in the main checkout, and import nothing."""
    for folder in dict.fromkeys((store.directory / location.SHARED, synced.shared_folder(store))):
        if folder.is_dir():
            with store.ledger.writing():
                _Sync(store, folder).give_out(create=False)


def _own_name(store: Store) -> str:
    """Named by the user's first key, to outlast a rotation, and by the store, for their other clones."""
    user = hashlib.sha256(store.identity.public_keys[0]).hexdigest()[:12]
    return f"{user}-{store.ledger.store_id[:8]}.jsonl"


class _Sync:
    """It starts from this user's own file, which may hold more than a ledger that was restored or copied."""

    def __init__(self, store: Store, folder: Path) -> None:
        self._store, self._ledger, self._team = store, store.ledger, Team(store)
        self._skipped: list[Remark] = []
        self._warnings: list[Remark] = []
        self._unlisted: list[Unlisted] = []
        self._operations: dict[int, str] = {}
        self._own = SharedFile(folder / _own_name(store))
        if self._own.faults:
            reason = f"{self._own.faults[0]} It is written again from all that this store has."
            self._warnings.append({"source": self._own.path.name, "reason": reason})
        self._heard = Heard(store, self._team, self._own.path.name)
        if self._own.is_of_first_release:
            self._heard.adopt(filter(self._is_own, self._own.stances))
        self._sign_again()
        self._heard.catch_up(self._own.records)
        self._heard.adopt(filter(self._is_own, self._own.stances))
        for copy in filter(None, map(self._ledger.record, self._own.records)):
            # The first release shared what `undo` had written again, as if it were new.
            if not copy.purged and self._ledger.original(copy).id != copy.id:
                self._heard.adopt([Stance(copy.signer, "withdraws", copy.id)])

    def take_in(self) -> Synced:
        team, heard, seen = self._team, self._heard, synced.fingerprints(self._store)
        records = {each.id: each for each in self._synced_here()}
        hints = dict(self._own.hints)
        records |= self._admissible(self._own)
        for file in self._files():
            records |= self._admissible(file)
            heard.hear(each for each in file.stances if each.signer in team.trusted)
            hints |= file.hints
        self._follow_other_clones()
        records |= {each.id: each for each in self._written_here()}
        versions, named = [*map(Version.of, records.values())], {stance.target for stance in heard}
        # A pack can withdraw a record too, and so could a file of the first release.
        in_packs = [
            Stance(each.signer, "withdraws", each.id, final=True)
            for each in versions
            if each.id not in named and was_withdrawn(each.id, team.aliases(each.signer), self._ledger)
        ]
        merge = Merge(versions, [*heard, *in_packs], team.trust)
        shared, here = (
            merge.outcome(),
            merge.outcome(Owner(team.name_of(team.own[-1]), self._ledger.store_id)),
        )
        self._warn_of_lost(merge)
        listed = {each: r for each, r in records.items() if r.signer in team.trusted | team.revoked}
        applier = Applier(self._store, merge, listed, team.label)
        applier.apply(here, hints)
        self._remember(merge, here, versions)
        apart = {*applier.apart, *_differences(shared, here), *self._kept_unlisted(records), *self._ruled()}
        state = _digest(shared, applier.refused, records)
        synced.save(self._store, seen, state, len(apart))
        return {
            "tx": applier.tx,
            "recorded": len(applier.recorded),
            "unchanged": applier.unchanged,
            "ended": applier.ended,
            "challenges": applier.challenges,
            "skipped": [*self._skipped, *applier.skipped],
            "warnings": [*self._warnings, *self._advice(records)],
            "file": str(self._own.path),
            "shared": 0,
            "unlisted": self._unlisted,
            "state": state,
            "private_rulings": len(apart),
        }

    def give_out(self, *, create: bool) -> int:
        heard, own = self._heard, self._own
        records = {each.id: each for each in self._written_here()} | self._admissible(own)
        entries = {topic: Entry(stance) for topic, stance in heard.own.items()}
        for record in records.values():
            stance = Stance(self._team.own[-1], "keeps", record.id)
            stance = heard.own.get(stance.topic, stance)
            held = self._ledger.record(record.id)
            if stance.verb == "keeps" and self._travels(record) and not (held and held.purged):
                hint = hint_of(record, self._ledger) or own.hints.get(record.id, "")
                entries[stance.topic] = Entry(stance, shares=True, hint=hint)
        heard.save()
        if own.path.exists() or (create and entries):
            own.write(
                entries.values(),
                records,
                self._store.identity.signer,
                self._ledger.tip()[1],
                self._team.travels,
            )
            synced.note_written(self._store, own.path)
        return len(entries)

    def _is_own(self, stance: Stance) -> bool:
        return stance.signer in self._team.own and stance.signer not in self._team.revoked

    def _travels(self, record: Record) -> bool:
        return (
            record.signer in self._team.own
            and record.signer not in self._team.revoked
            and may_sync(record, self._store)
        )

    def _follow_other_clones(self) -> None:
        """What this person has withdrawn or restored elsewhere leaves this store's file, or returns to it."""
        heard, keys = self._heard, self._team.own_person & self._team.trusted

        def is_from_here(record_id: str) -> bool:
            record = self._ledger.record(record_id)
            return record_id in self._own.records or bool(
                record and not record.purged and self._is_written_here(record)
            )

        said = [each for each in heard if each.signer in keys and each.verb in (*ENDINGS, "keeps")]
        heard.adopt(each for each in said if is_from_here(each.target))

    def _sign_again(self) -> None:
        """What was written here under a key that is now retired and not listed, so that it still travels."""
        team = self._team
        if all(map(team.travels, team.own)):
            return
        live = ((each, self._ledger.original(each)) for each in self._ledger.shelved())
        stale = [r for r, first in live if self._is_written_here(first) and not team.travels(first.signer)]
        keep = [bound.iri for each in stale for bound in self._ledger.linking_to(each.iri, BOUND_TO)]
        self._store.gate.admit(Change(_SIGN_AGAIN, [each.as_restoration() for each in stale], keep=keep))

    def _written_here(self) -> Iterator[Record]:
        """This store's own versions that it has not withdrawn, even those that gave way to another."""
        withdrawn = {each.target for each in self._heard.own.values() if each.verb in ENDINGS}
        ended = (each for each in self._ledger.ended() if not each.purged and each.id not in withdrawn)
        for record in (*ended, *self._ledger.shelved()):
            if self._is_written_here(record) and self._ledger.original(record).id == record.id:
                yield record

    def _is_written_here(self, record: Record) -> bool:
        is_own = record.signer in self._team.own and record.members["agent"] == self._ledger.store_id
        return is_own and may_sync(record, self._store)

    def _synced_here(self) -> Iterator[Record]:
        """What earlier syncs brought, which stays even if its file is not on this branch."""
        for record in map(self._ledger.original, self._ledger.shelved()):
            if record.purged or self._operation(record) not in SYNCING:
                continue
            if CHALLENGE in record.classes:
                yield from filter(None, (draft.signed for draft in Proposal.held_by(record).drafts))
            elif record.members["consent"] != "private":
                yield record

    def _operation(self, record: Record) -> str:
        if record.added not in self._operations:
            transaction = self._ledger.transaction(record.added)
            self._operations[record.added] = transaction.operation if transaction else ""
        return self._operations[record.added]

    def _files(self) -> Iterator[SharedFile]:
        """The teammates' files that are whole. Whatever is wrong with one is reported."""
        for path in sorted(set(self._own.path.parent.glob("*.jsonl")) - {self._own.path}):
            try:
                file = SharedFile(path)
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
            reason = "An older Camayoc wrote it. Its writer must upgrade to read the team's newer files."
            self._warnings.append({"source": name, "reason": reason})

    def _admissible(self, file: SharedFile) -> dict[str, Record]:
        records = {}
        for envelope in (each for each in file.records.values() if each.signer in self._team.trusted):
            held = self._ledger.record(envelope.id)
            try:
                if is_plain(envelope):
                    self._skip(
                        envelope.id, "Camayoc did not write it. `camayoc pack import` takes such records."
                    )
                elif held or as_draft(envelope):
                    records[envelope.id] = Record(
                        envelope.id, envelope.body, envelope.signer, envelope.signature
                    )
            except (RefusedError, UsageError, LimitError) as error:
                self._skip(envelope.id, why_refused(error))
        return records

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
                self._warnings.append({"source": head.iri, "reason": reason})

    def _kept_unlisted(self, records: Mapping[str, Record]) -> list[str]:
        """A key that is merely left out may be a former teammate's, or be missing from an old branch."""
        known = self._team.trusted | self._team.revoked
        kept = [each.iri for each in records.values() if each.signer not in known]
        if kept:
            reason = f"{len(kept):,} of the records here are from keys that are no longer listed. They stay "
            self._warnings.append(
                {
                    "source": location.SETTINGS,
                    "reason": f"{reason}until the key is listed with revoked = true.",
                }
            )
        return kept

    def _ruled(self) -> Iterator[str]:
        """The followed records that were forgotten or corrected here. Only editing the file tells a team."""
        filed = filter(is_filed, self._store.checkout.subjects())
        return (iri for iri in filed if ruling(self._ledger.current(iri), self._ledger))

    def _advice(self, records: Mapping[str, Record]) -> Iterator[Remark]:
        team, key = self._team, self._team.own[-1]
        if key not in team.listed and (team.listed or records):
            line = f"{line_that_trusts(key)} to {location.SETTINGS}"
            yield {
                "source": "your key",
                "reason": f"Teammates will not import your file until you add {line}.",
            }
        elif len({team.listed[each] for each in team.own if each in team.listed}) > 1:
            reason = "Give your keys one `name`, or teammates will take them for different people."
            yield {"source": location.SETTINGS, "reason": reason}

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
    live = [side[0].id for side in shared.live.values() if not is_followed(records[side[0].id])]
    waiting = [
        (each.ids[0], each.disputed)
        for each in shared.challenges
        if not is_followed(records[(each.side or each.replaces[0])[0].id])
    ]
    bridges = [each for each in shared.bridges.values() if each.holds]
    state = (live, waiting, shared.accepted.intersection(live), bridges, refused)
    return hashlib.sha256(repr([sorted(map(repr, each)) for each in state]).encode()).hexdigest()
