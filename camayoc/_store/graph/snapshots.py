"""A dataset on disk, as Oxigraph stores that never change once they are published.

Oxigraph admits one writer and no reader beside it. So a catch-up copies the current snapshot (its tables
are hard links), changes the copy and publishes that. Readers hold only a shared lock on their own snapshot,
its *pin*: no query delays a catch-up, and a crash leaves nothing but a folder to sweep away.
A process that may not write the folder uses a level snapshot in place, and else builds one in memory.

Publishing takes a tenth of a second, which is too long for a server whose every query follows a write.
So a server keeps the *tail* of edits since the snapshot, and each worker applies them to a copy of its own.
"""

import json
import os
import re
import shutil
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyoxigraph as ox

from camayoc._base.errors import BusyError
from camayoc._base.files import is_read_only, locked, write_atomically
from camayoc._store.checkout.view import Manifest
from camayoc._store.graph.datasets import Change, Dataset, Edit
from camayoc._store.ledger import Ledger, Position

Snapshot = Path | ox.Store
"""A store's folder, or one in memory."""

_PIN = "pin"
_TAIL_RECORDS = 2_000
_TAIL_CHARACTERS = 16_000_000
_DAMAGE = re.compile("corrupt|checksum|string store|IO error", re.I)


class Tail(NamedTuple):
    """The `edits` that take the `base` snapshot to `position`, and how much they hold.

    Tails with one `name` differ only in how far they go. `copy` makes a folder that a worker may edit.
    """

    name: object
    base: Path
    copy: Callable[[], tuple[Path, ExitStack]]
    position: Position
    edits: tuple[Edit, ...] = ()
    records: int = 0
    characters: int = 0


class Snapshots:
    """Safe to share between threads and processes. Raises Oxigraph's errors and `OSError` as they come."""

    def __init__(self, directory: Path, ledger: Ledger, dataset: Callable[[], Dataset]) -> None:
        self._directory = directory.absolute()
        self._manifest = self._directory / "current.json"
        self._ledger = ledger
        self._dataset = dataset
        self._lock_file = self._directory / "lock"
        self._in_memory: tuple[object, ox.Store] | None = None
        self._damaged: Path | None = None
        self._tail: Tail | None = None
        self._one_thread = threading.Lock()

    @contextmanager
    def current(self) -> Iterator[Snapshot]:
        """A store with all that was written before this call. While open, only a purge or damage deletes it.

        If it proves damaged, it is deleted before the error goes on, so that another try rebuilds it.
        """
        if is_read_only(self._lock_file):
            yield from self._without_writing()
            return
        asked_at = self._ledger.head().tx
        with ExitStack() as pins:
            with self._locked(), self._ledger.reading(), _on_damage(self._erase):
                snapshot = self._catch_up(asked_at)
                pins.enter_context(locked(snapshot / _PIN, shared=True))
            with _on_damage(lambda: self._discard(snapshot)):
                yield snapshot

    @contextmanager
    def current_or_tail(self) -> Iterator[Snapshot | Tail]:
        """As `current`, but a few writes are handed over as a tail, and nothing is published for them."""
        with ExitStack() as pins:
            if is_read_only(self._lock_file) or not (tail := self._pinned_tail(pins)):
                yield pins.enter_context(self.current())
                return
            with _on_damage(lambda: self._discard(tail.base)):
                yield tail if tail.edits else tail.base

    @contextmanager
    def past(self, tx: int) -> Iterator[Snapshot]:
        """A temporary store of the dataset as it was after a transaction."""
        if is_read_only(self._lock_file):
            with self._ledger.reading():
                store = _in_memory(self._dataset().whole(tx))
            yield store
            return
        with ExitStack() as stack:
            with self._locked():
                self._sweep(keep=self._published()[0])
                snapshot = self._new_folder()
                stack.callback(shutil.rmtree, snapshot, ignore_errors=True)
                stack.enter_context(locked(snapshot / _PIN, shared=True))
            with self._ledger.reading():
                _apply(self._dataset().whole(tx), snapshot)
            yield snapshot

    def erase(self) -> None:
        """Delete every snapshot, pinned or not."""
        with self._locked():
            self._erase()

    def _pinned_tail(self, pins: ExitStack) -> Tail | None:
        # Threads queue here, where they wake at once, and not at the file lock, which they would poll.
        with self._one_thread, self._locked(), self._ledger.reading():
            self._tail = self._longer_tail()
            if self._tail:
                pins.enter_context(locked(self._tail.base / _PIN, shared=True))
            return self._tail

    def _longer_tail(self) -> Tail | None:
        """The tail up to the head, or `None` if it is time for another snapshot."""
        dataset, tail = self._dataset(), self._tail
        base, position, edition, (overlay, had) = self._published()
        head, *wanted = _state(dataset, self._ledger)
        if base is None or [edition, overlay] != wanted:
            return None
        if tail is None or tail.base != base:
            tail = Tail(object(), base, partial(self._pinned_copy, base), position)
        if tail.position == head:
            return tail
        if tail.characters > _TAIL_CHARACTERS:
            return None
        records = tail.records
        for transaction in self._ledger.transactions(tail.position.tx):
            records += 1 + len(transaction.ended) + len(transaction.added)
            if records > _TAIL_RECORDS:
                return None
        if (change := dataset.since(tail.position, had)) is None:
            return None
        edit = change.as_edit()
        characters = tail.characters + sum(map(len, edit.removed + edit.added))
        return tail._replace(edits=(*tail.edits, edit), position=head, records=records, characters=characters)

    def _pinned_copy(self, base: Path) -> tuple[Path, ExitStack]:
        with self._one_thread, self._locked(), ExitStack() as pin:
            self._sweep(keep=self._published()[0])
            folder = self._new_folder(base)
            pin.enter_context(locked(folder / _PIN, shared=True))
            return folder, pin.pop_all()

    def _without_writing(self) -> Iterator[Snapshot]:
        with ExitStack() as pins:
            with locked(self._lock_file, shared=True), self._ledger.reading():
                state = _state(self._dataset(), self._ledger)
                base, position, edition, (overlay, _) = self._published()
                if base != self._damaged and base and (position, edition, overlay) == state:
                    pins.enter_context(locked(base / _PIN, shared=True))
                else:
                    base = None
            with _on_damage(lambda: setattr(self, "_damaged", base)):
                yield base or self._built(state)

    def _built(self, state: object) -> ox.Store:
        if (built := self._in_memory) is None or built[0] != state:
            with self._ledger.reading():
                dataset = self._dataset()
                built = self._in_memory = _state(dataset, self._ledger), _in_memory(dataset.whole())
        return built[1]

    def _catch_up(self, asked_at: int) -> Path:
        dataset = self._dataset()
        edition, (overlay, followed) = dataset.edition(), dataset.followed()
        base, position, base_edition, (base_overlay, had) = self._published()
        # Under a stream of writes, one catch-up serves every query that waited for it.
        recent = position.tx >= asked_at and self._ledger.position(position.tx) == position
        if base and recent and (base_edition, base_overlay) == (edition, overlay):
            return base
        head = self._ledger.head()
        change = dataset.since(position, had) if base else None
        if change is None:
            self._erase()
        if change is None or base_edition != edition:
            base, change = None, dataset.whole()
        snapshot = self._new_folder(base)
        _apply(change, snapshot)
        manifest = {"folder": snapshot.name, "position": head, "edition": edition, "seal": _seal(snapshot)}
        write_atomically(self._manifest, json.dumps({**manifest, "followed": [overlay, followed()]}))
        self._sweep(keep=snapshot)
        return snapshot

    def _published(self) -> tuple[Path | None, Position, str, tuple[str, Manifest]]:
        """The current snapshot with its position, edition and overlay, if its files are as they were left."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            manifest = json.loads(self._manifest.read_bytes())
            snapshot = self._directory / Path(manifest["folder"]).name
            if isinstance(manifest["position"][0], int) and manifest["seal"] == _seal(snapshot):
                return snapshot, Position(*manifest["position"]), manifest["edition"], manifest["followed"]
        return None, Position(0, ""), "", ("", {})

    def _new_folder(self, base: Path | None = None) -> Path:
        """No name is used twice, so a process may keep a store open under its path."""
        folder = self._directory / os.urandom(8).hex()
        folder.mkdir()
        for file in _store_files(base) if base else ():
            (_link if file.suffix == ".sst" else shutil.copyfile)(file, folder / file.name)
        return folder

    def _sweep(self, keep: Path | None) -> None:
        for folder in self._folders():
            if folder != keep:
                with suppress(BusyError, FileNotFoundError), locked(folder / _PIN, wait=0):
                    shutil.rmtree(folder)

    def _discard(self, snapshot: Path) -> None:
        with self._locked():
            # Otherwise another process has replaced it, and to erase its work would make it erase ours.
            if self._published()[0] == snapshot:
                self._erase()

    def _erase(self) -> None:
        self._tail = None
        self._manifest.unlink(missing_ok=True)
        for folder in self._folders():
            # Moved first, so that a process still loading it can add no file.
            with suppress(FileNotFoundError):
                shutil.rmtree(folder.rename(self._directory / os.urandom(8).hex()))

    def _folders(self) -> list[Path]:
        return [entry for entry in self._directory.iterdir() if entry.is_dir()]

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self._directory.mkdir(parents=True, exist_ok=True)
        with locked(self._lock_file):
            yield


def open_snapshot(snapshot: Snapshot) -> ox.Store:
    return ox.Store.read_only(str(snapshot)) if isinstance(snapshot, Path) else snapshot


def is_damage(error: Exception) -> bool:
    """Whether an error of Oxigraph's is about the files, and not about the query."""
    return isinstance(error, OSError) or _DAMAGE.search(str(error)) is not None


@contextmanager
def _on_damage(mend: Callable[[], None]) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:
        if is_damage(error):
            mend()
        raise


def _state(dataset: Dataset, ledger: Ledger) -> tuple[Position, str, str]:
    return ledger.head(), dataset.edition(), dataset.followed()[0]


def _in_memory(change: Change) -> ox.Store:
    change.apply(store := ox.Store())
    return store


def _apply(change: Change, snapshot: Path) -> None:
    change.apply(ox.Store(snapshot))  # The store closes as its last reference goes.
    (snapshot / "LOG").unlink(missing_ok=True)


def _link(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # Some file systems have no hard links.
        shutil.copyfile(source, target)


def _store_files(snapshot: Path) -> list[Path]:
    return [file for file in snapshot.iterdir() if file.name not in (_PIN, "LOCK", "LOG")]


def _seal(snapshot: Path) -> dict[str, int]:
    """Tables check themselves as they are read. A damaged list of tables could just lose data."""
    return {
        file.name: file.stat().st_size if file.suffix == ".sst" else zlib.crc32(file.read_bytes())
        for file in _store_files(snapshot)
    }
