"""The files of a checkout: which there are, and what its last commit has of them. Paths are from its root."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from camayoc._base import git, limits
from camayoc._base.errors import CamayocError, LimitError
from camayoc._base.links import inside as inside

_FOREIGN = frozenset(
    (
        ".git",
        ".hg",
        ".jj",
        ".svn",
        ".camayoc",
        ".venv",
        ".tox",
        "__pycache__",
        "node_modules",
        "site-packages",
    )
)
"""Folders that hold none of a project's own documents, whether or not git is there to say so."""


class Listing(NamedTuple):
    """The files that git does not ignore, and each folder in which one could appear."""

    files: list[str]
    folders: list[str]


def listing(root: Path, starts: Iterable[str] = ("",), *, ask_git: bool = True) -> Listing:
    """All that is under these folders, but for links to folders and for other repositories."""
    ignored = {os.path.normpath(name) for name in _ask(root, "ls-files", *_IGNORED)} if ask_git else ()
    found, waiting = Listing([], []), [start for start in starts if inside(root, start) is not None]
    seen = set(waiting)
    for folder in waiting:
        found.folders.append(folder)
        if len(found.folders) > limits.FOLLOWED_FOLDERS:
            raise LimitError(
                f"{root} has more than {limits.FOLLOWED_FOLDERS:,} folders to look in. "
                "Let git ignore some, or name the folders under [follow]."
            )
        # Git also calls a folder ignored if all that it holds is, and that can change.
        entries = {} if folder in ignored else entries_of(root / folder)
        if folder and ".git" in entries:
            continue
        for name, is_folder in sorted(entries.items()):
            path = f"{folder}/{name}" if folder else name
            if not is_folder and path not in ignored:
                found.files.append(path)
            elif is_folder and name not in _FOREIGN and path not in seen:
                seen.add(path)
                waiting.append(path)
    found.files.sort()
    return found


_IGNORED = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")


def entries_of(folder: Path) -> dict[str, bool]:
    """Each name in a folder, and whether it is a folder. One that cannot be listed has none."""
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}
    except OSError:
        return {}


def spelt(path: str) -> str:
    """A file's name as text, whatever bytes it has."""
    return os.fsencode(path).decode(errors="backslashreplace")


def changed_since_commit(root: Path, contents: dict[str, bytes]) -> dict[str, str | None]:
    """The files that differ from the last commit, each with its blob there. Outside git, none does."""
    if not contents or not git.folders(root):
        return {}
    named = [*contents] if len(contents) <= limits.GIT_PATHS else []
    entries = (entry.partition("\t") for entry in _ask(root, "ls-tree", "-r", "-z", "HEAD", "--", *named))
    blobs = {path: about.split()[2] for about, _, path in entries}
    return {path: blobs.get(path) for path, data in contents.items() if not _is_blob(data, blobs.get(path))}


def blob(root: Path, name: str) -> bytes:
    return _output(root, "cat-file", "blob", name)


def ever_committed(root: Path, paths: Sequence[str]) -> set[str]:
    """Those of the paths that some branch has, or once had."""
    asked = ("--all", "--full-history", "--format=", "--name-only", "--no-renames", "--relative", "-z", "--")
    return {*_ask(root, "log", *asked, *paths[: limits.GIT_PATHS])} if paths else set()


def _is_blob(data: bytes, name: str | None) -> bool:
    """Git may have written the file with other line endings than it keeps."""
    algorithm = "sha256" if name and len(name) == 64 else "sha1"
    forms = (data, data.replace(b"\r\n", b"\n"))
    return any(hashlib.new(algorithm, b"blob %d\0%s" % (len(f), f)).hexdigest() == name for f in forms)


def _ask(root: Path, command: str, *arguments: str) -> list[str]:
    return [name for name in os.fsdecode(_output(root, command, *arguments)).split("\0") if name]


def _output(root: Path, command: str, *arguments: str) -> bytes:
    """Nothing where git is missing or has no answer, as before the first commit."""
    try:
        done = git.run(root, command, *arguments, seconds=limits.GIT_SECONDS) if git.folders(root) else None
    except CamayocError:
        return b""
    return done.out if done and done.status == 0 else b""
