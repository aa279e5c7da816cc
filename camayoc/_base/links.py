"""Links that came with a repository. Whoever committed one chose where it leads, so it is not trusted.

A link that git does not track was made on this machine, and is followed. Git is run only if there is a link.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from camayoc._base import git, limits
from camayoc._base.errors import UnreachableError


def inside(root: Path, path: str | Path) -> str | None:
    """Where a path leads, links followed, unless that is out of the checkout or into git's own files."""
    top, real = root.parts, Path(os.path.realpath(root / path)).parts
    # Not `relative_to`, which costs more than following the links.
    within = real[len(top) :]
    return "/".join(within) if top and real[: len(top)] == top and ".git" not in within else None


def leads_out(path: Path) -> bool:
    """Whether this is a committed link to something outside its checkout."""
    return _is_planted(path, may_stay_inside=True)


def refuse_on_way_to(path: Path) -> None:
    """Raises if a committed link takes this path out of its checkout."""
    for link in filter(leads_out, (*reversed(path.parents), path)):
        raise _refusal(link)


def refuse_in(folder: Path, *, harmless: tuple[str, ...]) -> None:
    """For a folder in which files are made and deleted, where even a link within the checkout does harm.

    A link whose name has a `harmless` ending may lead to another file of the checkout.
    """
    for link in _links_under(folder):
        if _is_planted(link, may_stay_inside=link.name.endswith(harmless) and not link.is_dir()):
            raise _refusal(link)


def is_tracked(path: Path) -> bool:
    """Whether git tracks this, or anything in it. If git cannot say, it is taken to."""
    folder = Path(os.path.realpath(path.parent))
    if (found := git.folders(folder)) is None:
        return False
    listed = git.run(found.root, "ls-files", "-z", seconds=limits.GIT_SECONDS)
    # In any letter case, since the file system may ignore it.
    name, names = os.fsencode((folder / path.name).relative_to(found.root)).lower(), listed.out.lower()
    return bool(listed.status) or any(b"\0" + name + end in b"\0" + names for end in (b"\0", b"/"))


def _links_under(folder: Path) -> Iterator[Path]:
    waiting = [os.fspath(folder)]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if entry.is_symlink():
                    yield Path(entry)
                elif entry.is_dir():
                    waiting.append(entry.path)


def _is_planted(link: Path, *, may_stay_inside: bool) -> bool:
    if not os.path.islink(link):  # noqa: PTH114 (Path.is_symlink raises where it may not look)
        return False
    found = git.folders(Path(os.path.realpath(link.parent)))
    if found is None or (may_stay_inside and inside(found.root, link) is not None):
        return False
    return is_tracked(link)


def _refusal(link: Path) -> UnreachableError:
    return UnreachableError(
        f"{link} is a link that came with the repository, so it is not followed. "
        "Delete it, or if you trust where it leads, make it your own with `git rm --cached`."
    )
