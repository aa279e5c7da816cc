"""An edit that an agent is about to make, as a function from a file's text to its next text."""

from collections.abc import Callable
from typing import NamedTuple

from camayoc._base import limits
from camayoc._base.errors import LimitError
from camayoc._formats.diffs import plain

_STRAIGHT = str.maketrans("‘’“”", "''\"\"")


class Edit(NamedTuple):
    """`apply` takes and gives `None` for a file that is absent, and text whose lines end in LF."""

    path: str
    apply: Callable[[str | None], str | None]
    moved_to: str | None = None


class Replacement(NamedTuple):
    old: str
    new: str
    everywhere: bool = False


def writing(path: str, text: str) -> Edit:
    return Edit(path, lambda _: plain(text))


def replacing(path: str, *steps: Replacement) -> Edit:
    def apply(before: str | None) -> str:
        text = before or ""
        for step in steps:
            text = _replaced(text, plain(step.old), plain(step.new), step.everywhere)
        return text

    return Edit(path, apply)


def inserting(path: str, after_line: int, text: str) -> Edit:
    def apply(before: str | None) -> str:
        lines = (before or "").split("\n")
        return "\n".join([*lines[:after_line], plain(text).removesuffix("\n"), *lines[after_line:]])

    return Edit(path, apply)


def _replaced(text: str, old: str, new: str, everywhere: bool) -> str:
    if not old:
        return new + text
    if old not in text and (at := text.translate(_STRAIGHT).find(old.translate(_STRAIGHT))) >= 0:
        old = text[at : at + len(old)]
    if everywhere and len(text) + text.count(old) * (len(new) - len(old)) > limits.HOOK_FILE_BYTES:
        raise LimitError(f"The edit makes a file of more than {limits.HOOK_FILE_BYTES:,} characters.")
    if old in text:
        return text.replace(old, new, -1 if everywhere else 1)
    # Hosts forgive more than this, each in its own way. Wherever the edit lands, it brings these lines.
    kept = set(old.split("\n"))
    return "\n".join([text.removesuffix("\n"), *(line for line in new.split("\n") if line not in kept), ""])
