"""A project's files as a commit, the index or the working tree has them. Paths are from its root."""

import os
import posixpath
import stat
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from camayoc._base import git, limits
from camayoc._base.errors import LimitError, NotFoundError, UnreadableError, UsageError

FILE, LINK, SUBMODULE = "100644", "120000", "160000"


class Entry(NamedTuple):
    """A file whose bytes are `data`, else those of `blob`, else those in the working tree."""

    mode: str
    blob: str | None = None
    data: bytes | None = None


class Version:
    """`listing` gives the files, and is called only if all are needed. `differing` is laid over them.

    What is read from a version is kept under its `key`, if it has one.
    """

    def __init__(
        self,
        root: Path,
        listing: Callable[[], Mapping[str, Entry]],
        differing: Mapping[str, Entry | None] | None = None,
        key: str | None = None,
    ) -> None:
        self.root, self.key, self.differing = root, key, differing or {}
        self._listing = listing

    @cached_property
    def files(self) -> dict[str, Entry]:
        return {path: entry for path, entry in {**self._listing(), **self.differing}.items() if entry}

    def but(self, differing: Mapping[str, Entry | None]) -> "Version":
        return Version(self.root, lambda: self.files, differing)

    def read(self, paths: Iterable[str]) -> dict[str, bytes | str]:
        wanted = [(path, self.files[path]) for path in paths]
        return dict(zip((path for path, _ in wanted), contents(self.root, wanted), strict=True))

    def way_to(self, path: str) -> list[str]:
        """The path, and then each that links lead it to. One that leads out ends on no file of these."""
        way = [path]
        while len(way) <= limits.REDIRECTS:
            parts = way[-1].split("/")
            starts = ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))
            link = next((each for each in starts if self.files.get(each, Entry(FILE)).mode == LINK), None)
            if link is None or isinstance(target := self.read([link])[link], str):
                break
            whole = posixpath.join(posixpath.dirname(link), os.fsdecode(target)) + way[-1][len(link) :]
            way += [link, posixpath.normpath(whole)]
        return way


def of_commit(root: Path, commit: str | None) -> Version:
    """No commit has no files."""

    def listing() -> dict[str, Entry]:
        rows = (row.partition("\t") for row in (ask(root, "ls-tree", "-r", "-z", commit) if commit else ()))
        return {path: Entry(about[:6], about.rpartition(" ")[2]) for about, _, path in rows}

    return Version(root, listing, key=commit)


def of_working_tree(root: Path, key: str | None = None) -> Version:
    """All that git does not ignore."""

    def listing() -> dict[str, Entry]:
        if git.folders(root):
            paths = ask(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        else:
            from camayoc._store.checkout import tree

            paths = [
                *tree.listing(root).files,
                *(f".camayoc/{n}" for n in tree.entries_of(root / ".camayoc")),
            ]
        return on_disk(root, paths)

    return Version(root, listing, key=key)


def on_disk(root: Path, paths: Iterable[str]) -> dict[str, Entry]:
    """Those that are there, and not by way of a link to a folder."""
    real, found = os.path.realpath(root), {}
    is_plain = lru_cache(None)(lambda folder: os.path.realpath(folder) == folder)
    for path in paths:
        whole = posixpath.join(real, path := path.removesuffix("/"))
        if is_plain(posixpath.dirname(whole)) and os.path.lexists(whole):
            mode = os.lstat(whole).st_mode
            if kind := {stat.S_IFREG: FILE, stat.S_IFLNK: LINK}.get(stat.S_IFMT(mode)):
                found[path] = Entry(kind)
            elif os.path.lexists(f"{whole}/.git") or _is_empty(whole):
                found[path] = Entry(SUBMODULE)
    return found


def _is_empty(folder: str) -> bool:
    """A clone leaves an empty folder for each submodule that it does not check out."""
    try:
        return not any(Path(folder).iterdir())
    except OSError:
        return False


def head(root: Path) -> str | None:
    """Nothing before the first commit."""
    if not git.folders(root):
        raise UsageError(f"{root} is not in a git repository, so it has no change. Use --all or --diff.")
    return _answer(root, "rev-parse", "--verify", "--quiet", "HEAD^{commit}")


def merging(root: Path) -> str | None:
    """The commit that is being merged in, if one is."""
    found = git.folders(root)
    if found and (found.git_dir / "MERGE_HEAD").exists():
        return _answer(root, "rev-parse", "--verify", "--quiet", "MERGE_HEAD^{commit}")
    return None


def built_on(root: Path, start: str | None, began: int) -> list[str]:
    """The older commits, other than `start`, on which those made since the time `began` rest."""
    made = (f"--since=@{began} +0000", "HEAD", *([f"^{start}"] if start else []))
    rows = (_answer(root, "log", "--boundary", "--format=%m%H", *made, "--") or "-HEAD").split()
    return [row[1:] for row in rows if row[0] == "-" and row[1:] != start]


def merge_base(root: Path, revision: str) -> str:
    now = head(root)
    if not revision.strip() or revision.startswith(("-", "^")) or not revision.isprintable():
        raise UsageError(f"The base {revision!r} is not a revision. Name a branch, a tag or a commit.")
    is_shallow = git.cut_at(root)
    deepen = "This clone is shallow: run `git fetch --unshallow`, or check out with `fetch-depth: 0`."
    if not (commit := _answer(root, "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")):
        mend = deepen if is_shallow else "Check its spelling, or fetch it."
        raise NotFoundError(f"The base {revision} is no commit of this repository. {mend}")
    if not (common := now and _answer(root, "merge-base", commit, now)):
        mend = deepen if is_shallow else "Name the branch that this one started from."
        raise NotFoundError(f"The base {revision} has no commit in common with HEAD. {mend}")
    return common


def contents(root: Path, files: Iterable[tuple[str, Entry]]) -> list[bytes | str]:
    """Each file's bytes, or a sentence on why it is not read. A link's are its target's name."""
    files = [*files]
    blobs = _blobs(
        root, {entry.blob: path for path, entry in files if entry.blob and entry.mode != SUBMODULE}
    )
    found, room = list[bytes | str](), limits.CHECKED_CHANGE_BYTES
    for path, entry in files:
        if entry.mode == SUBMODULE:
            found.append("It is a submodule.")
        elif entry.data is not None:
            found.append(entry.data)
        else:
            found.append(blobs[entry.blob] if entry.blob else _from_disk(root / path, entry))
        if (room := room - len(found[-1])) < 0:
            raise LimitError(
                f"The changed files hold more than {limits.CHECKED_CHANGE_BYTES:,} bytes. "
                "Let git ignore some, or check a smaller change."
            )
    return found


def ask(root: Path, command: str, *arguments: str, index: Path | None = None) -> list[str]:
    """What git lists with `-z`."""
    return os.fsdecode(_output(root, command, *arguments, index=index)).split("\0")[:-1]


def _too_large() -> str:
    return f"It is larger than {limits.CHECKED_FILE_BYTES:,} bytes."


def _from_disk(file: Path, entry: Entry) -> bytes | str:
    try:
        if entry.mode == LINK:
            return os.fsencode(file.readlink())
        return _too_large() if file.stat().st_size > limits.CHECKED_FILE_BYTES else file.read_bytes()
    except OSError as error:
        return f"It cannot be read: {error.strerror}."


def _blobs(root: Path, paths: Mapping[str, str]) -> dict[str, bytes | str]:
    if not paths:
        return {}
    found, small = dict[str, bytes | str](), list[str]()
    for row in _output(root, "cat-file", "--batch-check", feed=paths).decode().splitlines():
        blob, *_, size = row.split()
        if not size.isdigit():
            raise NotFoundError(f"This clone lacks a version of {paths[blob]}. Clone it without --filter.")
        if int(size) > limits.CHECKED_FILE_BYTES:
            found[blob] = _too_large()
        else:
            small.append(blob)
    if small:
        found.update(git.blobs_in(_output(root, "cat-file", "--batch", feed=small)))
    return found


def _answer(root: Path, command: str, *arguments: str) -> str | None:
    return _output(root, command, *arguments, fine=(0, 1)).decode().strip() or None


def _output(
    root: Path,
    command: str,
    *arguments: str,
    feed: Iterable[str] = (),
    index: Path | None = None,
    fine: tuple[int, ...] = (0,),
) -> bytes:
    """A failure is never taken for an empty answer, which would pass every check."""
    lines = "".join(f"{line}\n" for line in feed).encode()
    seconds, limit = limits.GIT_SECONDS, limits.CHECKED_CHANGE_BYTES
    done = git.run(root, command, *arguments, seconds=seconds, limit=limit, feed=lines, index=index)
    if done.status not in fine:
        raise UnreadableError(f"git {command} failed in {root}: {done.err.strip()}")
    return done.out
