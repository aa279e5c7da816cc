"""The patches of the `apply_patch` tool: many files in one text, with hunks that have no line numbers."""

import re
from functools import partial
from typing import NamedTuple

from camayoc._agents.edits import Edit, writing
from camayoc._formats.diffs import plain

_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.*)\n?", re.M)
_MOVE, _AT_END = "*** Move to: ", "*** End of File"


class _Hunk(NamedTuple):
    """`anchor` is a line that comes somewhere before it. Each of `lines` starts with a space, - or +."""

    anchor: str
    lines: list[str]


def read_patch(patch: str) -> list[Edit]:
    _, *parts = _FILE.split(plain(patch).rpartition("*** End Patch")[0])
    edits = []
    for action, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path, lines = name.strip(), body.rstrip("\n").split("\n")
        if action == "Add":
            edits.append(writing(path, "".join(f"{line[1:]}\n" for line in lines if line.startswith("+"))))
        elif action == "Delete":
            edits.append(Edit(path, lambda _: None))
        else:
            moved_to = lines.pop(0).removeprefix(_MOVE).strip() if lines[0].startswith(_MOVE) else None
            edits.append(Edit(path, partial(_patched, _hunks(lines)), moved_to))
    return edits


def _hunks(lines: list[str]) -> list[_Hunk]:
    hunks = [_Hunk("", [])]
    for line in lines:
        if line.startswith("@@"):
            hunks.append(_Hunk(line[2:].strip(), []))
        else:
            hunks[-1].lines.append(line or " ")
    return hunks


def _patched(hunks: list[_Hunk], before: str | None) -> str:
    lines = before.removesuffix("\n").split("\n") if before else []
    # The tool tries the lines as they are, and then without the space around them.
    texts = [_Lines(lines), _Lines([line.strip() for line in lines])]
    after: list[str] = []
    appended: list[str] = []
    done = start = 0
    for anchor, hunk in hunks:
        if anchor and (at := texts[1].find([anchor], start)) is not None:
            start = at + 1
        old = [line[1:] for line in hunk if line[0] in " -"]
        start = max(start, len(lines) - len(old)) if _AT_END in hunk else start
        at = texts[0].find(old, start)
        at = texts[1].find([line.strip() for line in old], start) if at is None else at
        if at is None:
            # A hunk without context goes at the end. So does one that only the tool can place.
            appended += [line[1:] for line in hunk if line[0] == "+"]
            continue
        after += lines[done:at]
        for line in hunk:
            after += [line[1:]] if line[0] == "+" else [lines[at]] if line[0] == " " else []
            at += line[0] in " -"
        done = start = at
    return "".join(f"{line}\n" for line in (*after, *lines[done:], *appended))


class _Lines:
    """Lines as one text, in which a run of them is found in linear time."""

    def __init__(self, lines: list[str]) -> None:
        self._text = "\n".join(["", *lines, ""])
        self._starts = [found.start() for found in re.finditer("\n", self._text)]

    def find(self, run: list[str], start: int) -> int | None:
        at = self._text.find("\n".join(["", *run, ""]), self._starts[start]) if run else -1
        return None if at < 0 else start + self._text.count("\n", self._starts[start], at)
