"""The commit that a checkout is at, read from git's files, since every write asks and a process is slow."""

import os
import re
import stat
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from camayoc._base import git
from camayoc._base.errors import CamayocError
from camayoc._base.files import read_bytes

_HASH = re.compile(r"(?!0+$)(?:[0-9a-f]{40}|[0-9a-f]{64})")
_REF_BYTES = 4096
_MOST_HOPS = 5
"""As in git itself."""
_IN_REFTABLE = "refs/heads/.invalid"
"""What the file HEAD names if the real one is in a reftable, which only git reads."""


class Head:
    """HEAD of the checkout that holds a folder. Each call reads it afresh."""

    def __init__(self, within: Path) -> None:
        self._within = within
        self._folders: git.Folders | None = None

    def commit(self) -> str | None:
        """None outside git, before the first commit, and if git's files make no sense. It never raises."""
        with suppress(OSError, ValueError, RuntimeError, CamayocError):
            folders = self._folders or git.folders(self._within)
            if folders and _HASH.fullmatch(found := _resolve(folders).lower()):
                # Any other folders can change under a server: by `git init`, or as a worktree is made anew.
                if not self._folders and folders.git_dir == self._within / ".git":
                    self._folders = folders
                return found
        return None


def _resolve(folders: git.Folders) -> str:
    said = _loose(f"{folders.git_dir}/HEAD") or ""
    for _ in range(_MOST_HOPS):
        if not said.startswith("ref:"):
            break
        name = said.removeprefix("ref:").strip()
        if name == _IN_REFTABLE:
            return _asked(folders.root, repr(git.head_mark(folders.root)))
        if not name.startswith("refs/") or ".." in name:
            return ""
        # Loose first: git packs a ref before it deletes the file.
        loose = _loose(f"{folders.common_dir}/{name}")
        said = _packed(f"{folders.common_dir}/packed-refs", name) if loose is None else loose
    return said


def _loose(file: str) -> str | None:
    """A link is never followed, since what is read here is published with the record."""
    try:
        mode = os.lstat(file).st_mode
        if stat.S_ISLNK(mode):
            return f"ref: {Path(file).readlink()}"
        if not stat.S_ISREG(mode):
            return None
        descriptor = os.open(file, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        return os.fsdecode(os.read(descriptor, _REF_BYTES)).strip()
    finally:
        os.close(descriptor)


def _packed(file: str, name: str) -> str:
    found = os.stat(file)  # noqa: PTH116
    return _packed_in(file, name, (found.st_ino, found.st_ctime_ns, found.st_size))


@lru_cache(maxsize=16)
def _packed_in(file: str, name: str, _version: object) -> str:
    before, found, _ = read_bytes(file, regular=True).partition(os.fsencode(f" {name}\n"))
    return os.fsdecode(before[before.rfind(b"\n") + 1 :]) if found else ""


@lru_cache(maxsize=16)
def _asked(root: Path, _version: object) -> str:
    return git.head_commit(root)
