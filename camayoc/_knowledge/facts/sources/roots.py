"""The folders that a ground may read, and keeping a path inside its folder."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from camayoc._base import git
from camayoc._base.errors import RefusedError, UsageError
from camayoc._store import location

if TYPE_CHECKING:
    from camayoc._store.store import Store

PROJECT, STORE = "project", "store"


class Root(NamedTuple):
    """`folder` has no links in it. Without a `vcs`, the folder itself shows which is in use."""

    name: str
    folder: Path
    vcs: str | None = None


def find_root(name: str, store: "Store") -> Root:
    """The built-in roots are found without reading the settings."""
    if name == PROJECT:
        return Root(name, store.project)
    if name == STORE:
        here = store.project / real(store.directory).name
        return Root(name, real(here if here.is_dir() else store.directory))
    settings = store.settings
    repo = settings.get("sources", name, "repo")
    if not repo or settings.get("sources", name, "handler"):
        raise UsageError(f"No root is named {name!r}. Give [sources.{name}] a repo in {location.SETTINGS}.")
    vcs = settings.get("sources", name, "vcs").lower()
    if vcs not in ("git", "jj"):
        raise settings.invalid("sources", name, "vcs", expected='"git" or "jj"')
    return Root(name, real(in_checkout(real(store.directory / Path(repo).expanduser()), store)), vcs)


def main_project(store: "Store") -> Path:
    return real(store.directory).parent


def in_checkout(path: Path, store: "Store") -> Path:
    """This worktree's counterpart of a path in the main checkout. Any other path stays as it is."""
    if store.checkout.is_main:
        return path
    here, main, holder = map(git.folders, (store.project, main_project(store), path))
    if not (here and main and path.is_relative_to(main.root)):
        return path
    # A submodule is in each worktree, but a clone or a worktree inside the main checkout is only there.
    nested = holder.root if holder and holder.root.is_relative_to(main.root) else main.root
    is_here_too = (here.root / nested.relative_to(main.root) / ".git").exists()
    return here.root / path.relative_to(main.root) if is_here_too else path


def from_project(path: Path, store: "Store") -> Path:
    """A path without links, from the project's folder if it is in it, here or in the main checkout."""
    here = in_checkout(path, store)
    return here.relative_to(store.project) if here.is_relative_to(store.project) else path


def confine(root: Root, path: str, store: "Store", *, follow: bool) -> Path:
    """Where a path leads, if a ground may read there. `follow` takes the links on disk into account."""
    target = real(root.folder / path) if follow else Path(os.path.normpath(root.folder / path))
    if not target.is_relative_to(root.folder):
        raise RefusedError(
            f"{path} is outside the root {root.name!r}. "
            f"To read another folder, name it under [sources] in {location.SETTINGS}."
        )
    # Letter case is ignored, as some file systems ignore it.
    folded = Path(str(target).casefold())
    if any(folded.is_relative_to(str(closed).casefold()) for closed in closed_paths(store)):
        raise RefusedError(f"{path} is the store's ledger or an index, which no ground may read.")
    return target


def closed_paths(store: "Store") -> list[Path]:
    """These hold private and forgotten records, and every claim would find itself in them."""
    folder = real(store.directory)
    copies = dict.fromkeys((folder, store.project / folder.name))
    return [each / name for each in copies for name in (*location.LEDGER_FILES, location.INDEXES)]


def real(path: Path) -> Path:
    """The path with every link in it resolved. It need not exist."""
    resolved = Path(os.path.realpath(path))
    # At a loop, `realpath` gives up and only tidies the rest of the path, which may then still hold links.
    if any(map(os.path.islink, (resolved, *resolved.parents))):
        raise RefusedError(f"{path} leads through a loop of symbolic links. Mend them.")
    return resolved
