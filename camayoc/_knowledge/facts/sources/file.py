"""A file under a root, as it is on disk or at a pinned revision."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from camayoc._base import limits
from camayoc._base.errors import UsageError
from camayoc._knowledge.facts.sources import bounds, revisions
from camayoc._knowledge.facts.sources.roots import PROJECT, confine, find_root, real
from camayoc._knowledge.facts.sources.source import Reading, Source
from camayoc._knowledge.facts.sources.spelling import spell

if TYPE_CHECKING:
    from camayoc._store.store import Store


class File(Source):
    kind = "file"
    root: str
    path: str
    rev: str | None

    def __init__(self, root: str, path: str, rev: str | None = None) -> None:
        super().__init__(root=root, path=path, rev=rev)

    @property
    def label(self) -> str:
        return spell(None if self.root == PROJECT else self.root, self.path, self.rev)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def watched(self) -> bool:
        return self.rev is None

    @property
    def pinned(self) -> bool:
        return self.rev is not None

    def fetch(self, store: "Store", claim: str) -> Reading:
        root = find_root(self.root, store)
        target = confine(root, self.path, store, follow=self.watched)
        if self.rev is None:
            return Reading.of(bounds.file_bytes(target, self.label, limits.SOURCE_BYTES), "working")
        path = target.relative_to(root.folder).as_posix()
        return revisions.read_pin(root, path, self.rev, bounds.timeout(store.settings))


def file_source(root_name: str, path: str, rev: str | None, store: "Store") -> File:
    """The file in its one spelling. A link keeps its own name, so that it is followed at each read."""
    root = find_root(root_name, store)
    typed = Path(os.path.normpath(path))
    if typed.is_absolute() and not typed.is_relative_to(root.folder):
        typed = real(typed.parent) / typed.name  # The root itself may have been reached through a link.
    target = confine(root, str(typed), store, follow=False)
    if rev is None:
        confine(root, str(typed), store, follow=True)
    if target == root.folder:
        raise UsageError(f"{path} is the root itself. Name a file in it.")
    return File(
        root.name, target.relative_to(root.folder).as_posix(), None if rev is None else revisions.vet(rev)
    )
