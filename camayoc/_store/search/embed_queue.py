"""Embedding the records that are waiting. The model runs outside the locks, but for a last few."""

import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from camayoc._base import limits
from camayoc._base.errors import BusyError
from camayoc._model.record import Record
from camayoc._store.search import vectors
from camayoc._store.search.documents import Document
from camayoc._store.search.embedding import Embedder, load_embedder
from camayoc._store.search.snapshot import Readable, Snapshot
from camayoc._store.search.vectors import Packed, Shelf

T = TypeVar("T")

Progress = Callable[[int, int], None]
"""Told how many records are done, and how many there are."""

_BATCH = 32
_ROUNDS = 4
"""Writers may add more than a batch while others are embedded, but not hold a reader up for ever."""
_READ_AHEAD = 3
"""In chunks, and in records: fewer than the model keeps."""


def work_off(
    index: Readable,
    embedder: Embedder,
    through: Shelf,
    progress: Progress | None = None,
    most: int | None = None,
) -> int:
    """Embed what is waiting now on the shelves up to `through`, and count it. Each batch is kept at once."""
    if not index.read(lambda snapshot: vectors.is_for(snapshot.db, embedder.fingerprint)):
        index.write(lambda snapshot: _keep(snapshot, embedder, {}))
    total = index.read(lambda snapshot: vectors.count_waiting(snapshot.db, through))
    total, done = min(total, most or total), 0

    def next_batch(snapshot: Snapshot) -> list[Record]:
        return _waiting(snapshot, through, min(_BATCH, total - done))

    while done < total and (batch := index.read(next_batch)):
        if progress:
            progress(done, total)
        embed_records(index, embedder, batch)
        done += len(batch)
    return done


def read_embedded(
    index: Readable, embedder: Embedder, answer: Callable[[Snapshot], T], nonblocking: bool
) -> T:
    """As `SearchIndex.read`, once every decision has its vectors. If `nonblocking`, few are made first."""

    def if_ready(snapshot: Snapshot) -> list[T]:
        db = snapshot.db
        is_ready = vectors.is_for(db, embedder.fingerprint) and not vectors.waiting(db, Shelf.LEADS, 1)
        return [answer(snapshot)] if is_ready else []

    def once_kept(snapshot: Snapshot, packed: dict[str, Packed]) -> list[T]:
        _keep(snapshot, embedder, packed)
        return if_ready(snapshot)

    def with_latecomers(snapshot: Snapshot) -> list[T]:
        """Nothing is added to the index meanwhile, so a steady writer cannot starve the reader."""
        return once_kept(snapshot, _packed(embedder, _waiting(snapshot, Shelf.LEADS, _BATCH)))

    def or_handful(snapshot: Snapshot) -> tuple[list[T], list[Record]]:
        answered = if_ready(snapshot)
        return answered, _handful(snapshot) if nonblocking and not answered else []

    def put_recalled(snapshot: Snapshot) -> None:
        waiting = _waiting(snapshot, Shelf.LEADS, _READ_AHEAD)
        if known := [each for each in waiting if all(map(embedder.recall, _chunks(each)))]:
            _put(snapshot, embedder, _packed(embedder, known))

    answered, handful = index.read(or_handful, nonblocking=nonblocking, along=put_recalled)
    if answered:
        return answered[0]
    if nonblocking:
        made = _packed(embedder, handful)
        if answered := index.write(lambda snapshot: once_kept(snapshot, made), nonblocking=True):
            return answered[0]
    else:
        for _ in range(_ROUNDS):
            work_off(index, embedder, Shelf.LEADS)
            if answered := index.read(if_ready) or index.write(with_latecomers):
                return answered[0]
    raise BusyError("Some decisions are not embedded yet. Run `camayoc bootstrap`.")


def read_ahead(record: Record) -> None:
    """Have the model read a short new record on another thread, so that the next search need not wait."""

    def read() -> None:
        if len(chunks := _chunks(record)) <= _READ_AHEAD and (embedder := load_embedder(download=False)):
            for chunk in (chunk for chunk in chunks if not embedder.recall(chunk)):
                embedder.read(chunk, keep=True)

    threading.Thread(target=read, name="read ahead", daemon=False).start()


def _chunks(record: Record) -> list[str]:
    return Document.of_record(record).chunks()


def _waiting(snapshot: Snapshot, through: Shelf, most: int) -> list[Record]:
    return [snapshot.record(key) for key in vectors.waiting(snapshot.db, through, most)]


def _handful(snapshot: Snapshot) -> list[Record]:
    handful, room = [], limits.NONBLOCKING_CHUNKS
    for record in _waiting(snapshot, Shelf.LEADS, room):
        if (chunks := len(_chunks(record))) <= room:
            handful.append(record)
            room -= chunks
    return handful


def embed_records(
    index: Readable, embedder: Embedder, records: Sequence[Record], *, nonblocking: bool = False
) -> None:
    packed = _packed(embedder, records)
    index.write(lambda snapshot: _keep(snapshot, embedder, packed), nonblocking=nonblocking)


def _packed(embedder: Embedder, records: Sequence[Record]) -> dict[str, Packed]:
    from camayoc._store.search.meaning import Meaning

    return {record.id: Meaning.of_record(record, embedder).pack() for record in records}


def _keep(snapshot: Snapshot, embedder: Embedder, packed: dict[str, Packed]) -> None:
    snapshot.db.execute("BEGIN")
    _put(snapshot, embedder, packed)
    snapshot.db.commit()


def _put(snapshot: Snapshot, embedder: Embedder, packed: dict[str, Packed]) -> None:
    vectors.adopt(snapshot.db, embedder.fingerprint)
    for record_id, meaning in packed.items():
        vectors.put(snapshot.db, bytes.fromhex(record_id), meaning)
