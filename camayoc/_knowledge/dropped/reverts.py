"""The changes that commit messages take back, and those that they bring in again."""

import re
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

_REVERT = re.compile(
    r"(?:\w+(?:\([^)]*\))?!?: |\[[^\]]*\] |[A-Z]+-\d+:? )?revert(?:s|ed)?(?:\([^)]*\))?!?:? +", re.I
)
_AGAIN = re.compile(
    r"(?:\w+(?:\([^)]*\))?!?: )?(?:re-?(?:apply|land|introduce|add|do)|unrevert|restore):? +", re.I
)
_TRAILER = re.compile(r"^This reverts commit ([0-9a-f]{40,64})", re.M)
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


def key(subject: str) -> str:
    """Equal for subjects that differ only in punctuation, case, their type or a pull request's number."""
    plain = re.sub(r"^\w+(?:\([^)]*\))?!?: ", "", _NUMBERS.sub("", subject))
    return " ".join(re.findall(r"\w+", plain.casefold()))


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
    commit: Commit, branch: Sequence[Commit], line: Container[str]
) -> Iterator[tuple[str, str | None]]:
    """The subject of each revert that a commit brings to the main `line`, and its target if only that tells.

    What a branch tried and took back by itself never reached the project.
    """
    if undone(commit.title)[1]:
        yield commit.title, None
        return
    if not _REVERT.match(commit.title):
        yield from ((commit.title, target) for target in _TRAILER.findall(commit.body) if target in line)
    own = {each.id for each in branch}
    for each in branch:
        targets = _TRAILER.findall(each.body)
        if targets and own.isdisjoint(targets) and undone(each.subject)[1]:
            name = key(undone(each.subject)[0])
            if sum(key(undone(other.subject)[0]) == name for other in branch) == 1:
                yield each.subject, None
