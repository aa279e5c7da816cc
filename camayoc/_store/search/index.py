"""Keeping the index level with the ledger.

Each read opens the file under a lock and closes it again. So no process holds the file while another
deletes it, which is what lets a purge erase it and lets any process replace a damaged one.
A process that may not write the file reads it while it is level, and from then on keeps a copy in memory.
"""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from camayoc._base import limits
from camayoc._base.errors import BusyError, CamayocError, LimitError, UnreachableError, check_limit
from camayoc._base.files import is_read_only, locked
from camayoc._model.record import Record
from camayoc._store.checkout.overlay import Overlay
from camayoc._store.checkout.view import Difference, View
from camayoc._store.ledger import GENESIS, Delta, Ledger
from camayoc._store.search import embed_queue, tables, vectors
from camayoc._store.search.embedding import require_embedder
from camayoc._store.search.lookups import Found, find, nearest_trusted, with_similar
from camayoc._store.search.model import is_turned_off
from camayoc._store.search.snapshot import Along, Snapshot
from camayoc._store.search.vectors import Shelf
from camayoc._store.search.words import is_prose
from camayoc._store.standing import Restatement

if TYPE_CHECKING:
    from camayoc._store.search.vector_cache import VectorCache

T = TypeVar("T")

_ATTEMPTS = 3


class SearchIndex:
    """Safe to share between threads and processes. It touches no file until it is first read."""

    def __init__(
        self,
        directory: Path,
        ledger: Ledger,
        overlay: Callable[[], Overlay] = Overlay,
        like: Path | None = None,
    ) -> None:
        """A new index starts as a copy of the one in the folder `like`, so that little is embedded again."""
        self._overlay = overlay
        self._like = like if like != directory else None
        self._file = directory / "search.sqlite"
        self._lock_file = directory / "search.lock"
        self._ledger = ledger
        self._vector_caches: dict[Shelf, VectorCache] = {}
        self._copy: _Copy | None = None

    def search(self, text: str | None, *, of_class: str | None = None, limit: int = 20) -> Found:
        """The live records that hold all the words of `text`, or hold it as a substring; else the newest.

        Places that are left go to records that are close in meaning.
        `of_class` is a class's IRI, or its name in any case.
        """
        check_limit(limit)
        if text and len(text) > limits.QUERY_CHARACTERS:
            raise LimitError(f"The text is over {limits.QUERY_CHARACTERS:,} characters. Shorten it.")
        if of_class:
            of_class = (of_class if ":" in of_class else of_class.lower()).encode(errors="replace").decode()
        found = self.read(lambda snapshot: find(snapshot, text or "", of_class, limit))
        if not text or found["total"] >= limit or not is_prose(text):
            return found
        try:
            embedder = require_embedder()
        except CamayocError as error:
            return found if is_turned_off() else {**found, "note": f"Only words were compared. {error}"}
        if embedder.is_foreign(text):
            return found
        embed_queue.work_off(self, embedder, Shelf.OTHERS, most=limits.SEARCH_EMBEDS_RECORDS)
        return self.read(lambda snapshot: with_similar(snapshot, embedder, text, of_class, limit))

    def embed(self, progress: embed_queue.Progress | None = None, *, retry: bool = False) -> int:
        """Embed the records that are waiting, decisions first, and count them."""
        if is_turned_off():
            return 0
        return embed_queue.work_off(self, require_embedder(retry=retry), Shelf.OTHERS, progress)

    def nearest_trusted(self, leads: Sequence[Record]) -> dict[str, Record | None]:
        """The trusted record that each lead resembles, by the lead's id."""
        return self.read(lambda snapshot: {lead.id: nearest_trusted(snapshot, lead) for lead in leads})

    def catch_up(self) -> None:
        """Apply what is new in the ledger. After a purge, this is what erases the index's copy."""
        self.read(lambda _: None)

    def read(self, answer: Callable[[Snapshot], T], *, nonblocking: bool = False, along: Along = None) -> T:
        """Catch up and call `answer`, which is called again if the index proves to be damaged.

        Call it outside `Ledger.reading`: an index that is ahead of an old view would be rebuilt.
        If `nonblocking`, a lock that is held or a long way to catch up is a `BusyError`.
        """
        return self._mending(lambda index, damaged: index._read(answer, damaged, nonblocking, along))

    def write(self, change: Callable[[Snapshot], T], *, nonblocking: bool = False) -> T:
        """As `read`, with the index to itself, so that `change` may commit to it."""
        return self._mending(lambda index, damaged: index._alone(change, damaged, nonblocking))

    def close(self) -> None:
        """No file stays open between reads."""
        self._copy = None
        self._vector_caches.clear()

    def _mending(self, attempt: Callable[["SearchIndex", bool], T]) -> T:
        failure: Exception | None = None
        for _ in range(_ATTEMPTS):
            try:
                if not self._copy:
                    self._file.parent.mkdir(parents=True, exist_ok=True)
                return attempt(self._copy or self, failure is not None)
            except (sqlite3.DatabaseError, OSError) as error:
                if not self._copy and is_read_only(self._lock_file):
                    self._copy = _Copy(self._file.parent, self._ledger, self._overlay, self._like)
                else:
                    failure = error
        raise UnreachableError(
            f"The search index {self._file} could not be rebuilt: {failure}. "
            "Check that its folder can be written and that the disk has room."
        )

    def _read(self, answer: Callable[[Snapshot], T], damaged: bool, nonblocking: bool, along: Along) -> T:
        if not damaged:
            with self._locked(nonblocking, shared=True), self._ledger.reading(), self._open() as db:
                db.execute("BEGIN")  # Or SQLite would lock and check the file for every statement.
                if tables.is_level(db, view := View(self._ledger, self._overlay)):
                    return answer(Snapshot(db, view, self._vector_caches))
        return self._alone(answer, damaged, nonblocking, along)

    def _alone(
        self, answer: Callable[[Snapshot], T], damaged: bool, nonblocking: bool, along: Along = None
    ) -> T:
        with self._locked(nonblocking), self._ledger.reading():
            view = View(self._ledger, self._overlay)
            if not damaged:
                self._start_as_copy()
                with self._open() as db:
                    if _advance(snapshot := Snapshot(db, view, self._vector_caches), nonblocking, along):
                        return answer(snapshot)
            self._rebuild(view, damaged, nonblocking)
            with self._open() as db:
                return answer(Snapshot(db, view, self._vector_caches))

    def _start_as_copy(self) -> None:
        if self._like and not (self._file.exists() and self._file.stat().st_size):
            import shutil

            with suppress(OSError, BusyError), locked(self._like / self._lock_file.name, shared=True, wait=0):
                shutil.copyfile(self._like / self._file.name, draft := self._file.with_suffix(".new"))
                draft.replace(self._file)

    def _rebuild(self, view: View, damaged: bool, nonblocking: bool) -> None:
        delta = view.delta(GENESIS)
        assert delta is not None
        delta, files = _short(delta, view.difference({})) if nonblocking else (delta, view.difference({}))
        self._vector_caches.clear()
        if damaged:
            self._delete()
        with self._open() as old:
            kept = vectors.salvaged(old, tables.FORMAT)
            self._delete()
            with self._open() as db:
                db.execute("PRAGMA cache_size = -65536")  # KiB
                db.execute("BEGIN")
                tables.create(db)
                tables.apply(db, delta, files, view, Restatement(view, from_nothing=True))
                vectors.restore(db, kept)
                db.commit()

    def _delete(self) -> None:
        for suffix in ("-journal", ""):
            Path(f"{self._file}{suffix}").unlink(missing_ok=True)

    def _locked(self, nonblocking: bool, *, shared: bool = False) -> AbstractContextManager[None]:
        return locked(self._lock_file, shared=shared, wait=0 if nonblocking else None)

    def _open(self) -> AbstractContextManager[sqlite3.Connection]:
        return closing(sqlite3.connect(self._file, isolation_level=None))


class _Copy(SearchIndex):
    """An index in memory, which starts as a copy of the file if that can be read."""

    def __init__(
        self, directory: Path, ledger: Ledger, overlay: Callable[[], Overlay], like: Path | None
    ) -> None:
        super().__init__(directory, ledger, overlay, like)
        self._sources = [directory, like] if like else [directory]
        self._mutex = threading.Lock()
        self._delete()

    def _start_as_copy(self) -> None:
        while self._sources and tables.position(self._db) is None:
            folder = self._sources.pop(0)
            with (
                suppress(OSError, sqlite3.DatabaseError),
                locked(folder / self._lock_file.name, shared=True),
                closing(
                    sqlite3.connect(f"{(folder / self._file.name).absolute().as_uri()}?mode=ro", uri=True)
                ) as source,
            ):
                source.backup(self._db)

    def _delete(self) -> None:
        self._db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        self._db.execute("PRAGMA temp_store = MEMORY")

    @contextmanager
    def _locked(self, nonblocking: bool, *, shared: bool = False) -> Iterator[None]:
        if not self._mutex.acquire(timeout=0 if nonblocking else limits.LOCK_SECONDS):
            raise BusyError("Another thread is using the search index. Try again.")
        try:
            yield
        finally:
            self._mutex.release()

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        db = self._db
        try:
            yield db
        finally:
            db.rollback()


def _advance(snapshot: Snapshot, nonblocking: bool, along: Along) -> bool:
    """Bring the file level with the view, unless it has to be rebuilt."""
    db, view = snapshot.db, snapshot.ledger
    position = tables.position(db)
    delta = view.delta(position) if position else None
    if delta and not tables.is_level(db, view):
        db.execute("BEGIN")
        changes = delta, tables.difference(db, view)
        restatement = Restatement(view, from_nothing=False)
        tables.apply(db, *(_short(*changes) if nonblocking else changes), view, restatement)
        if along:
            along(snapshot)
        db.commit()
    return delta is not None


def _short(delta: Delta, files: Difference) -> tuple[Delta, Difference]:
    removed, added, followed = (
        list(islice(each, limits.NONBLOCKING_RECORDS + 1))
        for each in (delta.removed, delta.added, files.added)
    )
    if len(removed) + len(added) + len(followed) > limits.NONBLOCKING_RECORDS:
        raise BusyError("The search index is too far behind for a quick answer. Run `camayoc search` once.")
    return delta._replace(removed=iter(removed), added=iter(added)), files._replace(added=iter(followed))
