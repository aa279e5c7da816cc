"""Finds the broken references in documents: all of them, or those that one change broke."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from camayoc._base import git
from camayoc._knowledge.checks import versions
from camayoc._knowledge.checks.changes import Change
from camayoc._knowledge.checks.results import BrokenReference
from camayoc._store.checkout.overlay import Cache

if TYPE_CHECKING:
    from camayoc._knowledge.references.verdicts import Page

_UNJUDGED = "so symbols, dependencies and most paths in ADRs could not be judged"


class Document(NamedTuple):
    """An ADR that is in force, or an instruction file. A log stops counting at every other one of `turns`."""

    source: str
    is_adr: bool
    turns: tuple[int, ...] = ()

    @classmethod
    def of(cls, source: str, is_adr: bool, *turns: int) -> "Document":
        return cls(source, is_adr, turns)

    def counted(self, text: str) -> str:
        """With blank lines for the entries that are retired."""
        lines = enumerate(text.split("\n"), 1)
        return "\n".join("" if bisect_right(self.turns, number) % 2 else line for number, line in lines)


class Scan(NamedTuple):
    """`suspected` has weaker evidence, and `unjudged` says in sentences what could not be told."""

    broken: list[BrokenReference]
    suspected: list[BrokenReference]
    unjudged: list[str]


def find_broken(
    root: Path,
    documents: Sequence[Document],
    cache: Cache,
    *,
    progress: Callable[[int, int], None] | None = None,
) -> Scan:
    """What the documents name and the working tree does not have."""
    if not documents:
        return Scan([], [], [])
    from camayoc._knowledge.references.past import Past
    from camayoc._knowledge.references.scanning import Scanner
    from camayoc._knowledge.references.verdicts import gathered

    tree, in_git = versions.of_working_tree(root), git.folders(root)
    past = Past(root, versions.head(root) if in_git else None, cache)
    texts, unjudged = _texts(tree, documents)
    if not past.commits:
        why = "This repository has no commit" if in_git else "This project is not in a git repository"
        unjudged.append(f"{why}, {_UNJUDGED}.")
    elif past.cut:
        mend = "Run `git fetch --unshallow`, or check out with `fetch-depth: 0`."
        unjudged.append(f"This clone is shallow, {_UNJUDGED}. {mend}")
    elif past.is_partial:
        lack = "This clone lacks old versions of files, so symbols and dependencies could not all be judged."
        unjudged.append(f"{lack} Clone it without --filter.")
    return Scan(*gathered(Scanner(tree, past, cache, progress).verdicts(_pages(texts))), unjudged)


def broken_by(
    root: Path, documents: Sequence[Document], change: Change, cache: Cache
) -> list[BrokenReference]:
    """What the change takes away, and the documents still name after it."""
    if not documents or not any(file.removed or file.kind in ("deleted", "renamed") for file in change.files):
        return []
    from camayoc._knowledge.references.losses import folded, losses_of

    if not (clues := (lost := losses_of(change)).clues()):
        return []
    texts = {
        document: text
        for document, text in _texts(change.after, documents)[0].items()
        if any(map(folded(text).__contains__, clues))
    }
    if not texts:
        return []
    from camayoc._knowledge.references.breaking import verdicts
    from camayoc._knowledge.references.verdicts import gathered

    return gathered(verdicts(_pages(texts), change, lost))[0]


def _texts(tree: versions.Version, documents: Sequence[Document]) -> tuple[dict[Document, str], list[str]]:
    """A file that several links lead to is read once, and one outside the project never."""
    from camayoc._formats.references.definitions import decoded

    files = dict[str, Document]()
    for document in documents:
        path = tree.way_to(document.source)[-1]
        if path in tree.files and (path not in files or path == document.source):
            files[path] = document
    read = tree.read(files)
    unread = [f"{path} could not be judged. {why}" for path, why in read.items() if isinstance(why, str)]
    return {files[path]: files[path].counted(decoded(data)) for path, data in read.items()}, unread


def _pages(texts: Mapping[Document, str]) -> "list[Page]":
    from camayoc._formats.references.mentions import read_mentions
    from camayoc._knowledge.references.verdicts import Page

    return [
        Page(each.source, each.is_adr, read_mentions(text, is_adr=each.is_adr))
        for each, text in texts.items()
    ]
