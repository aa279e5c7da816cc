"""What a script's `read` right opens. Deno judges a path by its spelling, then follows the links in it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from camayoc._base.errors import LimitError, RefusedError
from camayoc._knowledge.facts.sources.roots import real

_LONGEST_LIST = 100_000
"""Linux allows 128 KB in one argument."""


def granted(paths: Iterable[str], base: Path, project: Path) -> list[Path]:
    """A path in the project stays in it, even if a pull has since put a link in its place."""
    found = []
    for path in paths:
        spelt = Path(os.path.normpath(real(base) / Path(path).expanduser()))
        target = real(spelt)
        if spelt.is_relative_to(project) and not target.is_relative_to(project):
            raise RefusedError(f"{path} is a link that leaves the project. Grant {target} if you mean it.")
        found.append(target)
    return found


def escapes(opened: Sequence[Path], closed: Sequence[Path]) -> list[Path]:
    """The links under `opened` that lead out of it, to something `closed`, or on to another link."""
    links = [link for folder in opened for link in _links_under(str(folder))]
    above = {parent for path in (*links, *closed) for parent in path.parents}

    def is_harmless(link: Path) -> bool:
        target = Path(os.path.realpath(link))
        within = any(map(target.is_relative_to, opened)) and not any(map(target.is_relative_to, closed))
        return within and target not in above and link.exists()

    found = [link for link in links if not is_harmless(link)]
    if sum(len(os.fsencode(link)) + 1 for link in found) > _LONGEST_LIST:
        raise LimitError(f"The script's folders hold {len(found):,} links that lead on. Grant smaller ones.")
    return found


def _links_under(folder: str) -> Iterator[Path]:
    waiting = [folder]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if entry.is_symlink():
                    yield Path(entry.path)
                elif entry.is_dir():
                    waiting.append(entry.path)
