"""Many records by id, without holding the ones that the ledger has."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from sys import intern

from camayoc._model.record import Record
from camayoc._model.signing import one_copy
from camayoc._store.ledger import Ledger


class RecordSet(Mapping[str, Record]):
    """Use it inside `Ledger.writing`, so that none is purged meanwhile. It keeps the order of a `dict`."""

    def __init__(self, ledger: Ledger | None, records: Iterable[Record] = ()) -> None:
        self._ledger = ledger
        # Of one that the ledger has, only the signer's key.
        self._kept: dict[str, Record | bytes] = {}
        self.update(records)

    def update(self, records: Iterable[Record]) -> None:
        for record in records:
            self._kept[intern(record.id)] = one_copy(record.signer) if self._is_in_ledger(record) else record

    def absorb(self, other: "RecordSet") -> None:
        self._kept |= other._kept

    def only(self, ids: Iterable[str]) -> "RecordSet":
        chosen = RecordSet(self._ledger)
        chosen._kept = {each: self._kept[each] for each in ids if each in self._kept}
        return chosen

    def signed_by(self, keys: Collection[bytes]) -> "RecordSet":
        return self.only(each for each in self if self.signer_of(each) in keys)

    def is_held(self, record_id: str) -> bool:
        """Whether the ledger has this very record."""
        return isinstance(self._kept[record_id], bytes)

    def signer_of(self, record_id: str) -> bytes:
        kept = self._kept[record_id]
        return kept if isinstance(kept, bytes) else kept.signer

    def __getitem__(self, record_id: str) -> Record:
        if isinstance(kept := self._kept[record_id], Record):
            return kept
        record = self._ledger.record(record_id) if self._ledger else None
        assert record
        return record

    def __contains__(self, record_id: object) -> bool:
        return record_id in self._kept

    def __iter__(self) -> Iterator[str]:
        return iter(self._kept)

    def __len__(self) -> int:
        return len(self._kept)

    def _is_in_ledger(self, record: Record) -> bool:
        if self._ledger is None:
            return False
        held = record if record.added else self._ledger.record(record.id)
        return bool(
            held and not held.purged and (held.signer, held.signature) == (record.signer, record.signature)
        )
