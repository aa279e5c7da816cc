"""What is left of a change without its typos, version bumps, formatting and generated files."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from camayoc._formats.diffs import FileChange

from camayoc._base import limits

_INCIDENTAL = re.compile(
    r"(?:^|/)(?:(?:vendor|node_modules|third_party|__snapshots__|\.changeset|\.changelog)/"
    r"|(?:change_?log|changes|history|news|release[-_]notes|licen[cs]e|notice|authors)(?:\.(?:md|rst|txt))?$"
    r"|(?:go(?:\.work)?\.sum|npm-shrinkwrap\.json|\.secrets\.baseline)$)"
    r"|(?:[-.]lock\.(?:json|ya?ml)|\.(?:lockb?|lockfile|min\.js|min\.css|map|svg|snap|pb\.go|pb\.gw\.go|po))$",
    re.I,
)
_PROSE = (".md", ".mdx", ".mdc", ".markdown", ".rst", ".adoc", ".txt")
_VERSION = re.compile(
    r"(?<![\w.])(?:v?\d+\.\d+\.\d+(?!\.\d)[\w.+-]*|v\d+[\d.]*\b|[0-9a-f]{12,}\b|20\d\d(?:-\d\d-\d\d)?(?=[ ,]|$))"
    r"|(?:(?<=[=~^@])|(?<=[=~^@]\"))\d+\.\d+[\w.+-]*"
)
_NUMBER = re.compile(r"\d[\w.+-]*")
_SAYS_VERSION = re.compile(r"version|\bimage\b|^FROM |\brev\b", re.I)
_ATOM = re.compile(r"\w+|[-+*/%<>=!&|]")
_COMMENT = re.compile(r"\s*(?:#|//|/?\*|--|<!--|\"\"\")")
_MOST_TYPOS = 8


class Edit(NamedTuple):
    """The lines of a file that say something new, and those whose content is gone."""

    path: str
    old_path: str | None
    kind: str
    added: list[str]
    removed: list[str]
    dependencies: dict[str, bool]
    """Each with whether it was gained."""

    @property
    def is_prose(self) -> bool:
        return self.path.lower().endswith(_PROSE) and not self.dependencies


def edits(changes: Iterable[FileChange]) -> list[Edit]:
    """A huge change is sampled: some of its files, and the first lines of each."""
    files = [change for change in changes if not _INCIDENTAL.search(change.path)]
    files = files[:: -(-len(files) // limits.RELATED_FILES) or 1]
    most = _share([len(side) for change in files for side in (change.added, change.removed)])
    return [edit for change in files if (edit := _edit(change, most))]


def _share(sizes: Sequence[int]) -> int:
    """How many lines each may have, once the small ones have all of theirs."""
    left = limits.RELATED_LINES
    for done, size in enumerate(sorted(sizes)):
        if size > (share := left // (len(sizes) - done)):
            return share
        left -= size
    return limits.RELATED_LINES


def _edit(change: FileChange, most: int) -> Edit | None:
    from camayoc._formats.manifests import is_manifest

    added = [line[: limits.RELATED_LINE_CHARACTERS] for _, line in change.added[:most]]
    removed = [line[: limits.RELATED_LINE_CHARACTERS] for line in change.removed[:most]]
    manifest = is_manifest(change.path)
    edit = Edit(change.path, change.old_path, change.kind, added, removed, {})
    if change.kind in ("changed", "renamed"):
        new, old = ([_atoms(line, manifest) for line in lines] for lines in (added, removed))
        gained, lost = (Counter(atom for line in lines for atom in line) for lines in (new, old))
        gained, lost = gained - lost, lost - gained
        if len(change.added) > most < len(change.removed) and not (gained and lost):
            gained, lost = Counter(), Counter()
        for wrong, right in _typos(lost, gained):
            del lost[wrong], gained[right]
        edit = edit._replace(
            added=_holding(gained, added, new, old), removed=_holding(lost, removed, old, new)
        )
        if change.kind == "changed" and not (edit.added or edit.removed):
            return None
    return edit._replace(dependencies=_dependencies(change)) if manifest else edit


def _atoms(line: str, manifest: bool) -> tuple[str, ...]:
    """A line without its layout, quotes, brackets and versions."""
    line = _NUMBER.sub("", line) if manifest or _SAYS_VERSION.search(line) else _VERSION.sub("", line)
    atoms = _ATOM.findall(line)
    return tuple(filter(str.isidentifier, atoms) if manifest or _COMMENT.match(line) else atoms)


def _holding(
    atoms: Counter[str], lines: list[str], own: list[tuple[str, ...]], other: list[tuple[str, ...]]
) -> list[str]:
    moved = set(other)
    return [
        line
        for line, held in zip(lines, own, strict=True)
        if held not in moved and any(atom in atoms for atom in held)
    ]


def _typos(lost: Counter[str], gained: Counter[str]) -> list[tuple[str, str]]:
    """Plain words that were respelt, if that is nearly all there is."""
    if len(lost) > _MOST_TYPOS or len(gained) > _MOST_TYPOS:
        return []
    return [(wrong, right) for wrong in lost for right in gained if _is_respelling(wrong, right)]


def _is_respelling(wrong: str, right: str) -> bool:
    if not all(word.isalpha() and (word[1:].islower() or len(word) == 1) for word in (wrong, right)):
        return False
    wrong, right = wrong.lower(), right.lower()
    if right.endswith(wrong) or wrong.endswith(right):  # As in "secure" and "insecure".
        return abs(len(wrong) - len(right)) < 2
    return sorted(wrong) == sorted(right) or SequenceMatcher(None, wrong, right).ratio() >= 0.75


def _dependencies(change: FileChange) -> dict[str, bool]:
    from camayoc._base.errors import UnreadableError
    from camayoc._formats.manifests import read_manifest

    try:
        before, after = (
            set(read_manifest(change.path, text).dependencies if text else ())
            for text in (change.before(), change.after())
        )
    except UnreadableError:
        return {}
    return {name: name in after for name in sorted(before ^ after)}
