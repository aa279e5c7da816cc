"""A file under a root, as it is on disk or at a pinned revision."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from camayoc._base import git, limits
from camayoc._base.errors import NotFoundError, UnreadableError, UsageError
from camayoc._knowledge.facts.sources import source
from camayoc._knowledge.facts.sources.roots import (
    PROJECT,
    Root,
    confine,
    find_root,
    in_checkout,
    main_project,
    real,
)
from camayoc._knowledge.facts.sources.source import FileGone, Reading, Source, spell

if TYPE_CHECKING:
    from camayoc._store.store import Store

_Ask = Callable[..., bytes]

_JJ = ("jj", "--ignore-working-copy", "--no-pager", "--color=never")


def checked_revision(rev: str) -> str:
    """The revision, trimmed, if no program could take it for an option."""
    rev = rev.strip()
    if not rev or rev.startswith("-") or not rev.isprintable():
        raise UsageError(f"{rev!r} is not a revision. Give a commit, a tag or a branch.")
    return rev


def _at_revision(root: Root, path: str, rev: str, seconds: float) -> Reading:
    """Read with git or jj. Neither changes the repository."""
    vcs = root.vcs or ("jj" if (root.folder / ".jj").is_dir() else "git")
    deadline = time.monotonic() + seconds

    def ask(*arguments: str) -> bytes:
        left = deadline - time.monotonic()
        if vcs == "jj":
            return source.output([*_JJ, *arguments], root.folder, left, git.environment())
        return source.output_of(
            "git", lambda: git.run(root.folder, *arguments, seconds=left, limit=limits.SOURCE_BYTES)
        )

    return (_from_jj if vcs == "jj" else _from_git)(ask, path, checked_revision(rev))


def _from_git(ask: _Ask, path: str, rev: str) -> Reading:
    commit = _only(ask("rev-parse", "--revs-only", f"{rev}^{{commit}}"), rev)
    entry = ask("ls-tree", "-z", commit, "--", path).split(maxsplit=3)
    if not entry:
        raise FileGone(f"{path} does not exist at {rev}.")
    if not entry[0].startswith(b"100"):
        raise UnreadableError(f"{path} is not a regular file at {rev}.")
    return Reading.of(ask("cat-file", "blob", f"{commit}:./{path}"), commit)


def _from_jj(ask: _Ask, path: str, rev: str) -> Reading:
    commit = _only(ask("log", "--no-graph", "--limit=2", f"-r={rev}", "-T", r'commit_id ++ "\n"'), rev)
    fileset = f"file:{json.dumps(path, ensure_ascii=False)}"
    kind = ask("file", "list", "-r", commit, "-T", "file_type", "--", fileset)
    if not kind:
        raise FileGone(f"{path} does not exist at {rev}.")
    if kind != b"file":
        raise UnreadableError(f"{path} is not a regular file at {rev}.")
    return Reading.of(ask("file", "show", "-r", commit, "--", fileset), commit)


def _only(printed: bytes, rev: str) -> str:
    commits = printed.decode().split()
    if len(commits) != 1 or not commits[0].isalnum():
        raise NotFoundError(f"The revision {rev} does not name one commit.")
    return commits[0]


def _is_only_in_main(file: Path, store: "Store") -> bool:
    """A worktree never had a file that git does not track, such as `.env`, so nobody deleted it there."""
    if store.checkout.is_main or not file.is_relative_to(store.project):
        return False
    path, seconds = file.relative_to(store.project).as_posix(), source.timeout(store.settings)
    return bool(git.run(main_project(store), "ls-files", "--others", "--", path, seconds=seconds).out)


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

    @property
    def at_head(self) -> bool:
        return self.rev is not None and self.rev.startswith(("HEAD", "@"))

    def fetch(self, store: "Store", claim: str) -> Reading:
        root = find_root(self.root, store)
        target = confine(root, self.path, store, follow=self.watched)
        if self.rev is None:
            try:
                return Reading.of(source.file_bytes(target, self.label, limits.SOURCE_BYTES), "working")
            except NotFoundError as error:
                if root.folder.is_dir() and not _is_only_in_main(target, store):
                    raise FileGone(error.message) from None
                raise
        path = target.relative_to(root.folder).as_posix()
        return _at_revision(root, path, self.rev, source.timeout(store.settings))


def file_source(root_name: str, path: str, rev: str | None, store: "Store") -> File:
    """The file in its one spelling. A link keeps its own name, so that it is followed at each read."""
    root = find_root(root_name, store)
    typed = Path(os.path.normpath(path))
    if typed.is_absolute() and not typed.is_relative_to(root.folder):
        # The root itself may have been reached through a link, or in the main checkout.
        typed = in_checkout(real(typed.parent), store) / typed.name
    target = confine(root, str(typed), store, follow=False)
    if rev is None:
        confine(root, str(typed), store, follow=True)
    if target == root.folder:
        raise UsageError(f"{path} is the root itself. Name a file in it.")
    return File(
        root.name, target.relative_to(root.folder).as_posix(), None if rev is None else checked_revision(rev)
    )
