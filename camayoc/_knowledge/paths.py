"""The paths that a record is for, and the paths that someone asks about."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from camayoc._base import globs
from camayoc._base.errors import UsageError
from camayoc._base.files import StrPath
from camayoc._model.record import Record
from camayoc._model.vocabulary import PATH, nfc

Particularity = tuple[int, int]
"""How many folders deep a glob or name is fixed, and how many characters it spells out."""

_WILD = re.compile(r"(?<!\\)[*?\[{]")
_DRIVE = re.compile(r"[A-Za-z]:/")


def paths_of(record: Record) -> list[str]:
    """Triples have no order, so exclusions are put last, where they count."""
    return sorted(record.texts(PATH), key=lambda glob: glob.startswith("!"))


def checked_globs(given: str | Iterable[str], root: Path) -> list[str]:
    """Globs from the project's root, fit to be stored. One that could never match is refused."""
    listed = [given] if isinstance(given, str) else given
    found = sorted({nfc(re.sub(rf"^{re.escape(str(root))}/", "/", glob)) for glob in listed})
    for glob in found:
        if not globs.is_valid(glob) or ".." in glob.split("/") or re.search(r"\\\w|\w\\\*\*", glob):
            raise UsageError(
                f"{glob!r} is not a glob from the project's root. Write it with slashes, as in src/**/*.py."
            )
    if found and all(glob.startswith("!") for glob in found):
        raise UsageError("Those globs only leave paths out. Add one that takes some in, such as **.")
    return found


class Asked:
    """Files and folders of a project, which need not exist.

    `paths` are from its root. A folder's ends in a slash, and the root's is empty.
    """

    def __init__(self, root: Path, given: Iterable[StrPath], start: Path | None = None) -> None:
        """`given` are read from `start`, by default the current folder."""
        self.root = root
        self.paths = [*dict.fromkeys(_from_root(each, root, start or Path.cwd()) for each in given)]
        self._known: dict[tuple[str, ...], Particularity | None] = {}

    def admits(self, record: Record) -> bool:
        """False only for a record that is for other paths."""
        return not (paths := paths_of(record)) or self.matched_by(paths) is not None

    def matched_by(self, patterns: Sequence[str]) -> Particularity | None:
        """That of the most particular glob to match. A folder is matched by way of anything in it."""
        if (key := tuple(patterns)) not in self._known:
            exclusions = [glob for glob in patterns if glob.startswith("!")]
            matching = (g for g in patterns if not g.startswith("!") and self._is_matched(g, exclusions))
            self._known[key] = max(map(_particularity, matching), default=None)
        return self._known[key]

    def _is_matched(self, glob: str, exclusions: Sequence[str]) -> bool:
        matches, start = globs.Globs([glob, *exclusions]).matches, _start(glob)
        return (
            any(not path or matches(path) for path in self.paths)
            or any(start.startswith(folder) for folder in self._folders)
            or any(file.startswith(start) and matches(file) for file in self._files_inside)
        )

    @cached_property
    def _folders(self) -> list[str]:
        return [path for path in self.paths if path.endswith("/")]

    @cached_property
    def _files_inside(self) -> list[str]:
        if not self._folders:
            return []
        from camayoc._store.checkout import tree

        return tree.listing(self.root, [folder[:-1] for folder in self._folders]).files


def _from_root(given: StrPath, root: Path, here: Path) -> str:
    text = os.fspath(given).replace("\\", "/")
    if not text.strip() or "\0" in text:
        raise UsageError(f"{text!r} is not a path. Name a file or folder of the project.")
    whole = Path(os.path.normpath((here if here.is_relative_to(root) else root) / text))
    # The project may be reached through a link. Inside it, a link keeps its own name.
    ways = (Path(os.path.realpath(up), whole.relative_to(up)) for up in (*reversed(whole.parents), whole))
    inside = whole if whole.is_relative_to(root) else next((w for w in ways if w.is_relative_to(root)), None)
    if inside is None or _DRIVE.match(text):
        raise UsageError(f"{os.fspath(given)} is outside the project. Name a path in {root}.")
    is_folder = text.endswith("/") or os.path.isdir(inside)  # noqa: PTH112 (it never raises)
    return "" if inside == root else nfc(inside.relative_to(root).as_posix()) + "/" * is_folder


def _start(glob: str) -> str:
    """The folders that all of a glob's matches are in, with a slash at the end, or its one path."""
    if "/" not in glob.rstrip("/"):
        return ""
    fixed, *wild = _WILD.split(glob.removeprefix("./").removeprefix("/"), maxsplit=1)
    return (fixed[: fixed.rfind("/") + 1] if wild else fixed).replace("\\", "")


def _particularity(glob: str) -> Particularity:
    return len([*filter(None, _start(glob).split("/"))]), len(re.sub(r"[*?/]|,[^{}]*+\}", "", glob))
