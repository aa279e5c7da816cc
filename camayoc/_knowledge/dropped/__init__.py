"""What a project tried and gave up, as git tells it. It is an observation, and never a decision.

Hooks import this, so it holds only what is cheap. `journal` reads the commits, with `parsing` and `declared`
for their manifests, `replacements` for what took a package's place, and `reverts` for what they take back.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypedDict

from camayoc._base import git
from camayoc._base.errors import UnreadableError
from camayoc._base.head import Head

if TYPE_CHECKING:
    from camayoc._formats.diffs import FileChange
    from camayoc._store.checkout.overlay import Cache

EDITION = 4
"""Raise it when the same history would give other results."""

_NOT_THE_PROJECTS = re.compile(
    r"(?:^|/)(?:_*(?:test[-_]?)?fixtures?_*|test[-_]?data|templates?|vendor|third[-_]?party|\.?venv"
    r"|site-packages|archetype-resources|tests?/resources)/|\{\{|\{%",
    re.I,
)


class Dropped(TypedDict):
    """A direct dependency that was removed, or a change that was reverted, which `name` then describes.

    `commit` is on the first-parent line. For a merge, `subject` is that of the commit on its branch.
    """

    kind: Literal["dependency", "revert"]
    name: str
    manifest: str | None
    commit: str
    date: str
    subject: str
    replaced_by: str | None


def history(
    root: Path, cache: "Cache", *, at: str = "HEAD", progress: Callable[[int, int], None] | None = None
) -> list[Dropped]:
    """Newest first, as of `at` (HEAD or a hash) and as far as this clone can tell: see `unjudged`."""
    if git.folders(root) is None:
        return []
    # The name is taken first, so that a commit made meanwhile is not thought to be read.
    if (found := _kept(cache, name := _name(root, cache, at))) is None:
        import json

        if at == "HEAD" and (commit := Head(root).commit()):
            # By its hash, a commit is known again after a switch of branch.
            found = history(root, cache, at=commit, progress=progress)
            cache.write(_latest(root, cache), json.dumps(found))
        else:
            from camayoc._knowledge.dropped.journal import read

            found = read(root, at, cache, progress)
            cache.trim()
        cache.write(name, json.dumps(found))
    return found


def cached(root: Path, cache: "Cache") -> list[Dropped] | None:
    """As of this commit, else of the last one read on this branch, else nothing. Git is not run."""
    if not git.folders(root):
        return []
    found = _kept(cache, _name(root, cache))
    return _kept(cache, _latest(root, cache)) if found is None else found


def _latest(root: Path, cache: "Cache") -> str:
    return cache.name(["dropped latest", EDITION, str(root), git.head_mark(root)[:1]])


def unjudged(root: Path) -> str | None:
    """A sentence on why the history is not all there."""
    if git.folders(root) is None:
        return f"{root} is not in a git repository, so it has no history to read."
    if git.cut_at(root):
        return "This clone is shallow, so what was dropped earlier is not seen. Run `git fetch --unshallow`."
    if len(git.head_mark(root)) < 2:
        return "This branch has no commits yet, so it has no history to read."
    return None


def called(name: str, dropped: Sequence[Dropped]) -> list[Dropped]:
    """Those with this in their name, whatever its case and punctuation."""
    wanted = _folded(name.strip())
    return [each for each in dropped if wanted in _folded(each["name"])]


def named_in(text: str, dropped: Sequence[Dropped]) -> list[Dropped]:
    """Those that a proposal or a prompt names."""
    if not dropped:
        return []
    from camayoc._knowledge.dropped.mentions import Mentions

    return [*filter(Mentions(text).has, dropped)]


def is_followed(path: str) -> bool:
    """Whether this is a manifest of the project's own, and no template, fixture or copy of another's."""
    from camayoc._formats.manifests import is_manifest

    return is_manifest(path) and not _NOT_THE_PROJECTS.search(path)


@lru_cache(maxsize=4096)
def ecosystem_of(path: str) -> str:
    from camayoc._formats.manifests import reader_of

    return (reader_of(path) or ("",))[0]


def may_bring_back(changes: Sequence["FileChange"]) -> bool:
    return any(change.added and is_followed(change.path) for change in changes)


def brought_back(
    changes: Sequence["FileChange"], dropped: Sequence[Dropped]
) -> list[tuple["FileChange", int | None, Dropped]]:
    """Each line of a manifest that declares a dropped dependency again."""
    from camayoc._formats.manifests import is_called, read_manifest

    found: list[tuple[FileChange, int | None, Dropped]] = []
    for change in changes:
        if not (dropped and may_bring_back([change])):
            continue
        try:
            now = read_manifest(change.path, change.after() or "")
        except UnreadableError:
            continue
        new = now.dependencies
        try:
            earlier = read_manifest(change.path, change.before() or "").dependencies
            new = {name: line for name, line in new.items() if name not in earlier}
        except UnreadableError:
            added = {line for line, _ in change.added}
            new = {name: line for name, line in new.items() if line in added}
        alike = [each for each in dropped if ecosystem_of(each["manifest"] or "") == now.ecosystem]
        found += (
            (change, line, each)
            for name, line in new.items()
            for each in alike
            if is_called(now.ecosystem, name, each["name"])
        )
    return found


def _name(root: Path, cache: "Cache", at: str = "HEAD") -> str:
    mark = git.head_mark(root) if at == "HEAD" else at
    return cache.name(["dropped", EDITION, str(root), mark, git.cut_at(root)])


def _kept(cache: "Cache", name: str) -> list[Dropped] | None:
    import json

    found: list[Dropped] | None = json.loads(cache.read(name) or "null")
    return found


def _folded(name: str) -> str:
    return re.sub(r"[-_.\s]+", "-", name.casefold())
