"""Keeping the overlay level with the files. While nothing has changed, that takes a `stat` of each."""

import json
import os
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from camayoc._base import git, limits
from camayoc._base.errors import CamayocError
from camayoc._base.files import read_bytes
from camayoc._base.head import Head
from camayoc._model.record import Draft
from camayoc._model.vocabulary import PURGED
from camayoc._store import location
from camayoc._store.checkout import following
from camayoc._store.checkout.overlay import Cache, Overlay, is_filed
from camayoc._store.ledger import GENESIS, Ledger, Position, Shelf

_BESIDE_THE_POINT = (
    "add",
    "decide",
    "doubt",
    "hint",
    "import tracker",
    "receive",
    "remember",
    "tick",
    "verify",
)
"""Operations that never write a subject from a file. Any other's records are looked at."""
_SETTLED_NANOSECONDS = 2 * 10**9
"""A file's time may not show an edit that is made this soon after another."""
_MOST_BEHIND = 200
"""The transactions that each read may have to pass over again."""
_WORKTREES = "worktrees"

_Marks = dict[str, list[Any]]
"""For each path, its `stat` if that can be relied on, and a digest of its content."""


class _State(NamedTuple):
    """`subjects` are the ledger's from files, as of `position`, and `changed` is the last write of one."""

    settings: str = ""
    position: Sequence[Any] = GENESIS
    changed: str = ""
    subjects: Sequence[str] = ()
    marks: _Marks | None = None
    overlay: str = ""


class _Look(threading.local):
    """Inside `one_look`, what this thread saw at each position of the ledger."""

    seen: dict[Position, Overlay] | None = None


class Checkout:
    """One checkout of the project that a store describes. Safe to share between threads and processes."""

    def __init__(
        self,
        store: Path,
        root: Path,
        ledger: Ledger,
        refusals: Callable[[Sequence[Draft]], Mapping[str, str]],
    ) -> None:
        self.root = root
        self.cache = Cache(store / location.INDEXES / "followed")
        self._store, self._ledger, self._refusals = store, ledger, refusals
        self._name = self.cache.name(["state", str(root)])
        self._overlay = Overlay()
        self._lock = threading.RLock()
        self._look = _Look()

    def overlay(self) -> Overlay:
        """What the files say now."""
        if (seen := self._look.seen) is None:
            return self._looked_at()
        with self._ledger.reading():
            if (head := self._ledger.head()) not in seen:
                seen[head] = self._looked_at()
            return seen[head]

    @contextmanager
    def one_look(self) -> Iterator[None]:
        """For an answer that takes several views. They share one look at the files, unless a write comes."""
        outer = self._look.seen
        self._look.seen = {} if outer is None else outer
        try:
            yield
        finally:
            self._look.seen = outer

    def _looked_at(self) -> Overlay:
        with self._lock, self._ledger.reading():
            saved = self._saved()
            state, read = self._with_ledger(saved)
            remembered = following.remembered(self._ledger, self._store)
            files = dict.fromkeys(
                each / location.SETTINGS for each in (self.root / self._store.name, self._store)
            )
            # Parsing the settings would cost more than all the rest, so their text stands for them.
            texts = {file: text for file in files if b"follow" in (text := _content(file))}
            if not (texts or any(remembered.values()) or state.subjects):
                self._save(state, saved, read)
                return Overlay()
            shapes = self._ledger.shelved_ids(Shelf.SHAPE_SETS)
            settings = [[*map(zlib.crc32, texts.values())], remembered, shapes]
            state = state._replace(settings=self.cache.name([*settings, git.head_mark(self.root)]))
            # By its hash, a commit is known again after a switch of branch.
            visit = self.cache.name([self._name, settings, state.changed, Head(self.root).commit()])
            is_same = (state.settings, state.changed) == (saved.settings, saved.changed)
            earlier = saved if is_same else self._saved(visit)
            if (marks := _still(self.root, earlier.marks)) is not None and self._load(earlier.overlay):
                state = state._replace(marks=marks, overlay=earlier.overlay)
            else:
                state = self._rebuilt(state, *_lists(remembered, texts), shapes)
                self.cache.write(visit, json.dumps(_State(marks=state.marks, overlay=state.overlay)))
                self.cache.trim()
            self._save(state, saved, read)
            return self._overlay

    def subjects(self) -> Sequence[str]:
        """The ledger's subjects that came from files, with the tombstones that purges left of such."""
        return self._with_ledger(self._saved())[0].subjects

    @property
    def indexes(self) -> Path:
        """Each worktree has search and graph indexes of its own, since each has its own files."""
        main = self._store / location.INDEXES
        return main if self.is_main else main / _WORKTREES / self.cache.name(str(self.root))

    @property
    def is_main(self) -> bool:
        return self.root == self._store.resolve().parent

    def erase(self) -> None:
        """Delete all that was made of files, for every checkout."""
        import shutil

        self._overlay = Overlay()
        self.cache.erase()
        for name in (_WORKTREES, *(() if self.is_main else ("search", "graph"))):
            with suppress(FileNotFoundError):
                shutil.rmtree(self._store / location.INDEXES / name)

    def _saved(self, name: str | None = None) -> _State:
        with suppress(ValueError, TypeError):
            return _State(*json.loads(self.cache.read(name or self._name)))
        return _State()

    def _save(self, state: _State, saved: _State, read: int) -> None:
        is_far = read > 0 or abs(state.position[0] - saved.position[0]) > _MOST_BEHIND
        if is_far or state._replace(position=saved.position) != saved:
            self.cache.write(self._name, json.dumps(state))

    def _with_ledger(self, state: _State) -> tuple[_State, int]:
        """Brought up to the ledger's head, with the number of records that this had to read."""
        ledger, since = self._ledger, Position(*state.position)
        if since != GENESIS and ledger.position(since.tx) != since:
            state, since = _State(changed=ledger.head().hash), GENESIS
        changed, subjects, read = state.changed, dict.fromkeys(state.subjects), 0
        for transaction in ledger.transactions_but(_BESIDE_THE_POINT, since.tx):
            read += len(transaction.added_ids)
            records = filter(None, map(ledger.record, transaction.added_ids))
            iris = [r.iri for r in records if not r.purged and (is_filed(r.iri) or r.iri.startswith(PURGED))]
            if iris or transaction.purged:
                changed = transaction.hash
                subjects.update(dict.fromkeys(iris))
        state = state._replace(position=ledger.head(), changed=changed)
        return state._replace(subjects=[*subjects] or state.subjects), read

    def _load(self, name: str) -> bool:
        if self._overlay.name != name and (text := self.cache.read(name)):
            self._overlay = Overlay(name, text)
        return self._overlay.name == name

    def _rebuilt(
        self, state: _State, lists: following.Lists, problem: str | None, shapes: list[str]
    ) -> _State:
        from camayoc._store.checkout.building import Builder

        began = time.time_ns()
        builder = Builder(
            self.root,
            following.Following(lists),
            self._ledger,
            self.cache,
            state.subjects,
            [state.changed, shapes, lists, problem],
        )
        reader = builder.reader
        if problem:
            reader.skipped.append((f"{self._store.name}/{location.SETTINGS}", problem))
        if not self._load(builder.name):
            text = builder.build(self._refusals)
            self.cache.write(builder.name, text)
            self._overlay = Overlay(builder.name, text.encode())
        found, (files, folders) = git.folders(self.root), builder.listing
        others = [
            *reader.missing,
            *reader.unreadable,
            *(f"{folder or '.'}/" for folder in folders),
            *(file for file in files if file.endswith(".gitignore")),
            *([".gitignore", str(found.common_dir / "info" / "exclude")] if found and folders else []),
        ]
        marks = {path: _mark(self.root, path, began) for path in others}
        marks |= {path: _mark(self.root, path, began, data) for path, data in reader.contents.items()}
        # What changed while it was read may have been missed, so the next answer looks again.
        is_sure = all(_stat(self.root, path)[0] < began for path in others)
        return state._replace(marks=marks if is_sure else None, overlay=builder.name)


def _content(file: Path) -> bytes:
    try:
        return read_bytes(file, regular=True)
    except CamayocError:
        return b""


def _lists(remembered: following.Lists, settings: Iterable[Path]) -> tuple[following.Lists, str | None]:
    """Settings that cannot be read are reported, and those of the last bootstrap stand in."""
    try:
        return remembered | (following.configured(settings) or {}), None
    except CamayocError:
        # Not the parser's words: they can quote the file, and this goes into an agent's context.
        return remembered, "Its [follow] cannot be read. It takes adr, rules and except, as lists of globs."


def _still(root: Path, marks: _Marks | None) -> _Marks | None:
    """The marks, with newer times where only those differ, or `None` if any content does."""
    if marks is None:
        return None
    now, prefix = time.time_ns(), str(root)
    moved = {path: _mark(root, path, now) for path, mark in marks.items() if mark[0] != _stat(prefix, path)}
    return marks | moved if all(mark[1] == marks[path][1] for path, mark in moved.items()) else None


def _stat(root: Path | str, path: str) -> list[int]:
    """Its time of last change first. No program can set that back."""
    try:
        found = os.lstat(
            path if path.startswith("/") else f"{root}/{path}"
        )  # A thousand paths are slow to join.
    except OSError:
        return [0]
    return [found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino]


def _mark(root: Path, path: str, now: int, data: bytes | None = None) -> list[Any]:
    """A path that ends in a slash is a folder, whose content is the names that could matter."""
    stat, file = _stat(root, path), root / path
    if data is None:
        try:
            if path.endswith("/"):
                data = _names(os.scandir(file))
            elif file.is_symlink():
                data = os.fsencode(file.readlink())
            elif file.is_file():
                data = file.read_bytes() if stat[2] <= limits.RECORD_BYTES else b"too large"
        except OSError:
            data = None
    is_settled = stat[0] < now - _SETTLED_NANOSECONDS
    return [stat if is_settled else None, None if data is None else [len(data), zlib.crc32(data)]]


def _names(entries: Iterable[os.DirEntry[str]]) -> bytes:
    return os.fsencode("/".join(sorted(entry.name for entry in entries)))
