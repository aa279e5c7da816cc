"""What is left of a change without its typos, version bumps, formatting, comments and generated files."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from camayoc._base import limits
from camayoc._base.errors import UnreadableError
from camayoc._formats import manifests
from camayoc._formats.diffs import FileChange
from camayoc._knowledge.checks.related.terms import CITATION, HUMP

_INCIDENTAL = re.compile(
    r"(?:^|/)(?:(?:vendor|node_modules|third_party|__snapshots__|\.changeset|\.changelog|\.camayoc)/"
    r"|(?:change_?log|changes|history|news|release[-_]notes|licen[cs]e|notice|authors)(?:\.(?:md|rst|txt))?$"
    r"|(?:go(?:\.work)?\.sum|npm-shrinkwrap\.json|\.secrets\.baseline)$)"
    r"|(?:[-.]lock\.(?:json|ya?ml)|\.(?:lockb?|lockfile|min\.js|min\.css|map|snap|pb\.go|pb\.gw\.go|po))$"
    r"|\.(?:svg|png|jpe?g|gif|ico|pdf)$",
    re.I,
)
_PROSE = (".md", ".mdx", ".mdc", ".markdown", ".rst", ".adoc")
_VERSION = re.compile(
    r"(?<![\w.])(?:v?\d+\.\d+\.\d+(?!\.?\d)[\w.+-]*|(?:(?<=[=~>]=)|(?<=[@^]))v?\d[\w.+-]*|[0-9a-f]{12,}\b)"
)
_NUMBER = re.compile(r"(?<!\w)v?\d[\w.+-]*|\b[0-9a-f]{12,}\b")
_SAYS_VERSION = re.compile(r"version|\bimage\b|^FROM |\brev\b|copyright", re.I)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_ATOM = re.compile(r"[^\W_]+|[-+*/%<>=!&|]")
_COMMENT = re.compile(r"\s*(?:(?:#+|\*|--)(?:\s|$)|//|/\*|\*/|<!--|\"\"\"|$)")
_SENTENCE = re.compile(r"(?:[\"'`]|#\s|//\s)[^\"'`\n]*\w \w[^\"'`\n]*|(?:\b[^\W\d_]+,? ){4}.*")
_MOST_TYPOS, _MOST_REMARKS = 8, 8

_Atoms = tuple[str, ...]


class Edit(NamedTuple):
    """The lines of a file that say something new, and those whose content is gone.

    `dependencies` are those that a manifest gained (true) or lost (false).
    """

    change: FileChange
    added: list[str]
    removed: list[str]
    dependencies: dict[str, bool]


def is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE)


def edits(changes: Iterable[FileChange]) -> list[Edit]:
    """There are none if only prose changes.

    A huge change is sampled: some files, and the first lines of each.
    """
    files = [change for change in changes if not _INCIDENTAL.search(change.path)]
    files.sort(key=lambda change: is_prose(change.path))
    files = files[:: len(files) // limits.RELATED_FILES + 1]
    most = _share([len(side) for change in files for side in (change.added, change.removed)])
    while most > 1 and _vocabulary(files, most) > limits.RELATED_WORDS:
        most //= 2
    found = [edit for change in files if (edit := _edit(change, most))]
    return [] if all(is_prose(edit.change.path) for edit in found) else found


def _share(sizes: Sequence[int]) -> int:
    """How many lines each may have, once the small ones have all of theirs."""
    left = limits.RELATED_LINES
    for done, size in enumerate(sorted(sizes)):
        if size > (share := left // (len(sizes) - done)):
            return share
        left -= size
    return limits.RELATED_LINES


def _sample(change: FileChange, most: int) -> tuple[list[str], list[str]]:
    width = limits.RELATED_LINE_CHARACTERS
    return [line[:width] for _, line in change.added[:most]], [line[:width] for line in change.removed[:most]]


def _vocabulary(files: Sequence[FileChange], most: int) -> int:
    """How many different words a sample has. Stemming each is what takes the time."""
    sides = (side for change in files for side in _sample(change, most))
    return len({word for side in sides for word in _WORD.findall("\n".join(side))})


def _edit(change: FileChange, most: int) -> Edit | None:
    added, removed = _sample(change, most)
    is_manifest = manifests.is_manifest(change.path)
    dependencies = _dependencies(change) if is_manifest else {}
    if change.kind in ("changed", "renamed"):
        # Two samples of a reformatted file end at different places, which would look like a difference.
        if max(len(change.added), len(change.removed)) > most and _is_reformatted(change):
            return None
        added, removed = _differing(added, removed, is_manifest)
        if _is_remark([*added, *removed]):
            added, removed = [], []
    is_something = added or removed or dependencies or change.kind != "changed"
    return Edit(change, added, removed, dependencies) if is_something else None


def _is_remark(lines: Sequence[str]) -> bool:
    """A comment or two, that cite no ADR."""
    said = [line for line in lines if not line.endswith("// indirect")]
    return len(said) <= _MOST_REMARKS and all(_COMMENT.match(x) and not CITATION.search(x) for x in said)


def _is_reformatted(change: FileChange) -> bool:
    layout = dict.fromkeys(map(ord, " \t\r\"'`,;(){}\\"))
    added = "".join(line for _, line in change.added)
    return added.translate(layout) == "".join(change.removed).translate(layout)


def _differing(added: list[str], removed: list[str], is_manifest: bool) -> tuple[list[str], list[str]]:
    new, old = ([_atoms(line, is_manifest) for line in lines] for lines in (added, removed))
    now, then = (Counter(atom for line in lines for atom in line) for lines in (new, old))
    gained, lost = set(now - then), set(then - now)
    if len(gained) <= _MOST_TYPOS and len(lost) <= _MOST_TYPOS:
        lines = [line for line, held in zip(removed, old, strict=True) if not lost.isdisjoint(held)]
        sentences = _SENTENCE.findall("\n".join(lines[:_MOST_TYPOS]))
        said = {atom for sentence in sentences for atom in _atoms(sentence, False)}
        typos = {atom for a in lost for b in gained if _is_typo(a, b, a in said) for atom in (a, b)}
        gained, lost = gained - typos, lost - typos
    altered, kept = gained | lost, set(new) & set(old)

    def holding(lines: list[str], atoms: list[_Atoms]) -> list[str]:
        pairs = zip(lines, atoms, strict=True)
        return [line for line, held in pairs if held not in kept and not altered.isdisjoint(held)]

    return holding(added, new), holding(removed, old)


def _atoms(line: str, is_manifest: bool) -> _Atoms:
    """A line's words and operators, without its layout, quotes, brackets and versions."""
    line = (_NUMBER if is_manifest or _SAYS_VERSION.search(line) else _VERSION).sub("", line)
    atoms = _ATOM.findall(HUMP.sub(" ", line).lower())
    return tuple(filter(str.isalnum, atoms) if is_manifest or _COMMENT.match(line) else atoms)


def _is_typo(wrong: str, right: str, is_in_sentence: bool) -> bool:
    """In code one letter can mean much, as in `http` and `https`, or `sync` and `async`."""
    if not (wrong + right).isalpha() or wrong[2:] == right or right[2:] == wrong:
        return False
    if sorted(wrong) == sorted(right):
        return True
    likeness = SequenceMatcher(None, wrong, right).ratio()
    return likeness > 0.6 if is_in_sentence else likeness > 0.8 and len(right) > 5 and wrong[0] == right[0]


def _dependencies(change: FileChange) -> dict[str, bool]:
    try:
        before, after = (
            set(manifests.read_manifest(change.path, text).dependencies if text else ())
            for text in (change.before(), change.after())
        )
    except UnreadableError:
        return {}
    return {name: name in after for name in sorted(before ^ after)[: limits.RELATED_FILES]}
