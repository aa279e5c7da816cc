"""Finding a store's folder, and laying out a new one."""

import os
from contextlib import suppress
from pathlib import Path

from camayoc._base import git, links
from camayoc._base.errors import CamayocError, UnreachableError
from camayoc._base.files import StrPath, expand_home, write_atomically

FOLDER = ".camayoc"
SETTINGS = "camayoc.toml"
ADR_WORDS = f"{FOLDER}/adr-words.toml"
LEDGER = "ledger.sqlite"
LEDGER_FILES = (LEDGER, f"{LEDGER}-wal", f"{LEDGER}-shm")
SHARED = "shared"
INDEXES = "index"

_NOT_FOR_GIT = ("ledger.*", f"{INDEXES}/", f"{SHARED}/.*.jsonl.*")
_GITIGNORE = "# The ledger and its indexes stay on this machine. The rest is meant for git.\n" + "".join(
    f"/{pattern}\n" for pattern in _NOT_FOR_GIT
)
_SETTINGS = """\
# Camayoc's settings for this project. Every table is optional.
"""


def find(named: StrPath | None) -> Path:
    """The store that is named, else in CAMAYOC_STORE, else nearest upwards, else where a new one would go."""
    if named := named or os.environ.get("CAMAYOC_STORE"):
        folder = expand_home(named).absolute()
        names_project = not _is_store(folder) and _is_store(folder / FOLDER)
        return folder / FOLDER if names_project else folder
    return nearest(Path.cwd())


def nearest(here: Path) -> Path:
    """The store at or above a folder, else where a new one would go."""
    for folder in (here, *here.parents):
        # A worktree's copy of the folder holds only what git tracks, so it has no ledger.
        for candidate in (_in_main_checkout(folder) / FOLDER, folder / FOLDER):
            if candidate.is_dir():
                return candidate
    return _in_main_checkout(here) / FOLDER


def project_of(store: Path) -> Path:
    """The folder that holds a store, or the same folder in the worktree of it that this process is in."""
    project = store.resolve().parent
    with suppress(OSError, CamayocError):
        here, there = git.folders(Path.cwd()), git.folders(project)
        if here and there and here.root != there.root and here.common_dir == there.common_dir:
            return here.root / project.relative_to(there.root)
    return project


def in_worktrees(store: Path) -> list[Path]:
    """The store's folder as each linked worktree has checked it out."""
    store = store.resolve()
    if (found := git.folders(store.parent)) is None:
        return []
    copies = (root / store.relative_to(found.root) for root in git.worktrees(found))
    return [copy for copy in copies if copy != store and copy.is_dir()]


def refuse_links(store: Path) -> None:
    """A repository can commit a link in the place of the store or of any file in it, in each worktree."""
    for folder in dict.fromkeys((store, project_of(store) / FOLDER)):
        links.refuse_on_way_to(folder)
        links.refuse_in(folder, harmless=(".toml", ".rq"))


def lay_out(folder: Path) -> None:
    """Add whatever is missing, and leave what is there."""
    refuse_links(folder)
    try:
        for name, text in ((".gitignore", _GITIGNORE), (SETTINGS, _SETTINGS)):
            if not (folder / name).exists():
                write_atomically(folder / name, text, replace=False)
        if not folder.is_dir():
            raise NotADirectoryError(0, "Not a directory")
    except OSError as error:
        raise UnreachableError(f"A store cannot be made in {folder}: {error.strerror}.") from None
    keep_out_of_git(folder)


def keep_out_of_git(folder: Path) -> None:
    """The store's own .gitignore is tracked, so it is missing on a branch from before the store."""
    git.exclude(folder, _NOT_FOR_GIT)


def _is_store(folder: Path) -> bool:
    return os.path.exists(folder / SETTINGS) or os.path.exists(folder / LEDGER)  # noqa: PTH110


def _in_main_checkout(folder: Path) -> Path:
    """The same folder in the main checkout, if this one is in a linked git worktree."""
    found = git.folders(folder)
    return found.main_root / folder.relative_to(found.root) if found else folder
