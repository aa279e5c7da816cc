"""Finds the broken references in documents: all of them, or those that one change broke."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from camayoc._knowledge.checks import versions
from camayoc._knowledge.checks.changes import Change
from camayoc._knowledge.checks.results import BrokenReference
from camayoc._store.checkout.overlay import Cache


class Document(NamedTuple):
    source: str
    is_adr: bool


class Scan(NamedTuple):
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
    if not versions.git.folders(root) or not (head := versions.head(root)):  # type: ignore[attr-defined]
        return Scan([], [], ["There is no git history here, so references were not judged."])
    rows = versions.ask(
        root,
        "log",
        "-z",
        "--no-renames",
        "--relative",
        "--diff-filter=D",
        "--name-only",
        "--format=/%H",
        head,
    )
    gone, commit = dict[str, tuple[str | None, str | None]](), None
    for row in (row.lstrip("\n") for row in rows):
        if row.startswith("/"):
            commit = row[1:]
        elif not (root / row).exists():
            gone.setdefault(row, (commit, None))
    return Scan(_named(versions.of_working_tree(root), documents, gone), [], [])


def broken_by(
    root: Path, documents: Sequence[Document], change: Change, cache: Cache
) -> list[BrokenReference]:
    gone: dict[str, tuple[str | None, str | None]] = {
        f.old_path: (None, f.path) for f in change.files if f.old_path and f.old_path != f.path
    }
    gone |= {f.path: (None, None) for f in change.files if f.kind == "deleted"}
    return _named(change.after, documents, gone) if gone else []


def _named(
    tree: versions.Version, documents: Sequence[Document], gone: dict[str, tuple[str | None, str | None]]
) -> list[BrokenReference]:
    found = list[BrokenReference]()
    for source, data in tree.read(d.source for d in documents if d.source in tree.files).items():
        lines = dict[str, list[int]]()
        for number, line in enumerate(
            data.decode(errors="replace").split("\n") if isinstance(data, bytes) else (), 1
        ):
            for span in gone.keys() & line.split("`")[1::2]:
                lines.setdefault(span, []).append(number)
        for span, at in lines.items():
            found.append(
                BrokenReference(
                    source=source,
                    line=at[0],
                    lines=at,
                    reference=span,
                    kind="path",
                    commit=gone[span][0],
                    now=gone[span][1],
                )
            )
    return found
