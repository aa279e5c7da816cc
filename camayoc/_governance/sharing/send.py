"""Choosing what leaves a store. Nothing private does, and nothing reserved."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from camayoc._base.strict_json import compact, dumps
from camayoc._knowledge.facts.ground import grounds_of
from camayoc._knowledge.notes import consents_from
from camayoc._model.envelopes import Envelope
from camayoc._model.packs import Manifest
from camayoc._model.record import ENVELOPE_VERSION, Record
from camayoc._model.signing import to_base64
from camayoc._model.vocabulary import FACT, SOURCE
from camayoc._store.checkout.overlay import is_filed
from camayoc._store.ledger import Ledger, Transaction
from camayoc._store.store import Store


class Selection(NamedTuple):
    scope: str | None = None
    subject: str | None = None
    min_consent: str = "shareable"

    def takes(self, record: Record) -> bool:
        members = record.members
        is_cleared = members["consent"] != "private" and members["consent"] in consents_from(self.min_consent)
        return (
            is_cleared
            and self.scope in (None, members["scope"])
            and self.subject in (None, members["subject"])
        )

    @property
    def name(self) -> str:
        everything = self._replace(min_consent="shareable") == Selection() and self.min_consent != "public"
        return "" if everything else compact(self)


def may_sync(record: Record, store: Store) -> bool:
    """Whether a record belongs in `shared/`."""
    is_reserved = not store.gate.shapes.reserved.isdisjoint(record.classes)
    return Selection().takes(record) and not is_reserved and not is_followed(record)


def is_followed(record: Record) -> bool:
    """Whether its subject is a file of the repository, which git shares already."""
    return is_filed(record.iri) and not (record.text(SOURCE) or "").startswith(("/", "../", "-"))


class Parcel:
    """A pack, a record at a time. Its `manifest` lists those that were taken so far."""

    def __init__(self, store: Store, selection: Selection) -> None:
        store.identity.require_owner("share")
        consents_from(selection.min_consent)
        self._store, self._selection = store, selection
        self._ids: dict[str, None] = {}
        self._hints: dict[str, str] = {}

    @property
    def heading(self) -> dict[str, Any]:
        agent = self._store.ledger.store_id
        return {"version": ENVELOPE_VERSION, "agent": agent, "subject": self._selection.subject}

    def records(self) -> Iterator[dict[str, Any]]:
        """The live records, and a withdrawal of each ended one that could have left."""
        store, ledger, reserved = self._store, self._store.ledger, self._store.gate.shapes.reserved

        def may_leave(record: Record) -> bool:
            return self._selection.takes(record) and reserved.isdisjoint(record.classes)

        with ledger.reading():
            self._tip = ledger.tip()
            for record in (_as_signed(each, store) for each in ledger.shelved() if may_leave(each)):
                self._ids[record.id] = None
                if hint := hint_of(record, ledger):
                    self._hints[record.id] = hint
                yield record.as_envelope()
            # What a purged record was is not known any more, so it is withdrawn in any case.
            ended = (record for record in ledger.ended() if record.purged or may_leave(record))
            for withdrawal in _withdrawals((each for each in ended if each.id not in self._ids), store):
                self._ids[withdrawal.id] = None
                yield withdrawal.as_json()

    def manifest(self) -> dict[str, Any]:
        (head, time), signer, selection = self._tip, self._store.identity.signer, self._selection
        sender = signer.public_key, self._store.ledger.store_id
        return Manifest(*sender, selection.subject, head.tx, selection.name, [*self._ids], self._hints).seal(
            signer, time
        )

    def as_text(self) -> Iterator[str]:
        """The pack's JSON in pieces, so that none need be held."""
        yield dumps(self.heading).removesuffix("}") + ', "records": ['
        for number, record in enumerate(self.records()):
            yield ", " * bool(number) + dumps(record)
        yield f'], "manifest": {dumps(self.manifest())}}}\n'


def _as_signed(live: Record, store: Store) -> Record:
    """Another's record that came back here is still theirs. One's own travels as the new version."""
    original = store.ledger.original(live)
    return original if live.restores or original.signer != live.signer else live


def _withdrawals(ended: Iterator[Record], store: Store) -> Iterator[Envelope]:
    """Tombstones that name an id and nothing else. They are the same each time."""
    endings: dict[int, Transaction | None] = {}
    for record in ended:
        assert record.ended
        if record.ended not in endings:
            endings[record.ended] = store.ledger.transaction(record.ended)
        ending = endings[record.ended]
        if ending is None:
            continue
        target = to_base64(bytes.fromhex(record.id))
        yield Envelope.seal(
            store.identity.signer,
            kind="tombstone",
            revoked=True,
            supersedes=target,
            content={"forgets": target},
            consent="shareable" if record.purged else record.members["consent"],
            # RememberKit lets a tombstone hide only a record with the same `agent`.
            agent=store.ledger.store_id if record.purged else record.members["agent"],
            timestamp=ending.time,
        )


def hint_of(record: Record, ledger: Ledger) -> str:
    """Where a fact is checked here."""
    grounds = grounds_of(record.iri, ledger) if FACT in record.classes else ()
    return "; ".join(f"{ground.label} ({ground.predicate})" for ground in grounds)
