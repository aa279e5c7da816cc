"""The changes that commit messages take back, and those that they bring in again."""

import re
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple
from zlib import crc32

_REVERT = re.compile(
    r"(?:\w+(?:\([^)]*\))?!?: |\[[^\]]*\] |[A-Z]+-\d+:? )?revert(?:s|ed)?(?:\([^)]*\))?!?:? +", re.I
)
_AGAIN = re.compile(
    r"(?:\w+(?:\([^)]*\))?!?: )?(?:re-?(?:apply|land|introduce|add|do)|unrevert|restore):? +", re.I
)
_TRAILER = re.compile(r"^This reverts commit ([0-9a-f]{40,64})", re.M)
_TYPE = re.compile(r"^\w+(?:\([^)]*\))?!?: ")
_WORD = re.compile(r"\w+")
_NUMBERS = re.compile(r"\s?\([#!]\d+\)")


class Commit(NamedTuple):
    id: str
    parents: list[str]
    date: str
    subject: str
    body: str

    @property
    def title(self) -> str:
        """A forge puts a pull request's title below the subject of its merge."""
        is_stock = self.subject.startswith(("Merge pull request ", "Merge branch "))
        first = self.body.strip().partition("\n")[0]
        return first if is_stock and first and not first.startswith(("#", "Conflicts")) else self.subject


def checksum(subject: str) -> int:
    """Equal for subjects that differ only in punctuation, case, their type or a pull request's number."""
    return crc32(" ".join(_WORD.findall(_TYPE.sub("", subject).casefold())).encode())


def undone(subject: str) -> tuple[str, bool]:
    """The change that a subject is about, and whether it takes that back. Two reverts cancel out."""
    subject, is_undone = _NUMBERS.sub("", subject).strip(), False
    while found := _REVERT.match(subject) or _AGAIN.match(subject):
        is_undone ^= found.re is _REVERT
        subject = subject[found.end() :]
        if subject.startswith('"'):
            subject = subject[1:].rpartition('"')[0] or subject[1:]
    return subject, is_undone


def reverted(
    commit: Commit, branch: Sequence[Commit], line: Container[str], said: Container[int]
) -> Iterator[tuple[str, str | None]]:
    """The subject of each revert that a commit brings to the main `line`, and its target if only that tells.

    `said` has the subjects that reached the line earlier. What a branch, squashed or not, tried and took back
    by itself never reached the project.
    """
    if undone(commit.title)[1]:
        yield commit.title, None
        return
    if "This reverts" in commit.body and not _REVERT.match(commit.title) and "* Revert" not in commit.body:
        yield from ((commit.title, target) for target in _TRAILER.findall(commit.body) if target in line)
    subjects = [(each.subject, *undone(each.subject)) for each in branch]
    if any(is_undone for _, _, is_undone in subjects):
        kept = {checksum(name) for _, name, is_undone in subjects if not is_undone}
        for subject, name, is_undone in subjects:
            if is_undone and checksum(name) in said and checksum(name) not in kept:
                yield subject, None
