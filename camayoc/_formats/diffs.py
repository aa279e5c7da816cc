"""How a file changed: from its two texts, or from a unified diff."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from camayoc._base.errors import UnreadableError

Kind = Literal["added", "changed", "deleted", "renamed"]

_HUNK = r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@"
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_NO_FILE = r"/dev/null(?:\s|$)|.*\t(?:1970-01-01|1969-12-31) "


class FileChange(NamedTuple):
    """Paths are from the project's root, and `old_path` is for a rename. `added` has each line's number.

    `before` and `after` give the whole text. `unread` says why a file that is there afterwards has none.
    """

    path: str
    old_path: str | None
    kind: Kind
    added: list[tuple[int, str]]
    removed: list[str]
    before: Callable[[], str | None]
    after: Callable[[], str | None]
    unread: str | None = None


class Hunk(NamedTuple):
    """Each start counts from 0. Each line begins with its sign: a space, `-` or `+`."""

    old_start: int
    new_start: int
    lines: list[str]


class Patch(NamedTuple):
    """One file's part of a diff. A path is `None` on the side where the file does not exist."""

    old_path: str | None
    path: str | None
    hunks: list[Hunk]
    is_text: bool = True
    is_gits: bool = False
    is_copy: bool = False

    def applied(self, text: str, *, backwards: bool = False) -> str | None:
        """The text with the hunks applied, if they all fit."""
        lines, made, done = lines_of(text), list[str](), 0
        taken, given = ("+", "-") if backwards else ("-", "+")
        for hunk in self.hunks:
            old = [line[1:] for line in hunk.lines if line[0] != given]
            start = hunk.new_start if backwards else hunk.old_start
            if not done <= start <= len(lines) or lines[start : start + len(old)] != old:
                return None
            made += [*lines[done:start], *(line[1:] for line in hunk.lines if line[0] != taken)]
            done = start + len(old)
        return "".join(f"{line}\n" for line in (*made, *lines[done:]))

    def signed(self, sign: str) -> Iterator[tuple[int, str]]:
        """The added or the removed lines, with their numbers."""
        for hunk in self.hunks:
            side = (line for line in hunk.lines if line[0] in (" ", sign))
            start = hunk.new_start if sign == "+" else hunk.old_start
            yield from ((number, line[1:]) for number, line in enumerate(side, start + 1) if line[0] == sign)


def text_of(data: bytes) -> str | None:
    """Nothing for a binary file. A stray zero byte does not make one, nor does an old encoding."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None if b"\0" in data else data.decode(errors="replace")


def plain(text: str) -> str:
    """Without a byte order mark, and with one kind of line ending."""
    return text.removeprefix("\ufeff").replace("\r\n" if "\n" in text else "\r", "\n")


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def between(path: str, before: str | None, after: str | None, old_path: str | None = None) -> FileChange:
    """`None` stands for a file that is not there. A line that only moved within the file is not added."""
    old, new = (None if text is None else plain(text) for text in (before, after))
    old_lines, new_lines = lines_of(old or ""), lines_of(new or "")
    old_path = None if old_path == path else old_path
    kind: Kind = (
        "deleted" if new is None else "renamed" if old_path else "added" if old is None else "changed"
    )
    removed = [line for _, line in _beyond(old_lines, new_lines)]
    return FileChange(path, old_path, kind, _beyond(new_lines, old_lines), removed, lambda: old, lambda: new)


def _beyond(lines: Sequence[str], others: Sequence[str]) -> list[tuple[int, str]]:
    """The lines that the others do not account for. Of equal ones, those with the same neighbours are old."""
    left = [*enumerate(lines, 1)]
    if not others or not lines:
        return left
    spare, ours, theirs = Counter(others), ["", *lines, ""], ["", *others, ""]
    for above, below in ((1, 1), (1, 0), (0, 0)):
        waiting, left = left, []
        wanted = {line for _, line in waiting if spare[line]}
        holders = (at for at, line in enumerate(others, 1) if line in wanted) if wanted else ()
        places = Counter([tuple(theirs[at - above : at + below + 1]) for at in holders])
        for at, line in waiting:
            if spare[line] and places[place := tuple(ours[at - above : at + below + 1])]:
                spare[line] -= 1
                places[place] -= 1
            else:
                left.append((at, line))
    return left


def read_diff(data: bytes, name: str) -> list[Patch]:
    """A diff from git or from `diff -u`. Raises `UnreadableError` for anything else but an empty file."""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16", "replace") if is_wide else data.decode("utf-8-sig", "surrogateescape")
    lines = [line.removesuffix("\r") for line in lines_of(text)]
    patches, at = list[Patch](), 0
    while at < len(lines):
        start, line = at, lines[at]
        try:
            if line.startswith("diff --git ") or _has_names(lines, at):
                patch, at = _patch(lines, at)
                patches.append(patch)
                continue
            if line.startswith(("diff --cc ", "diff --combined ", "@@ -", "@@@ -")):
                raise ValueError
            if binary := re.fullmatch(r"Binary files (.{1,4096}) and (.{1,4096}) differ", line):
                patches.append(Patch(*_unprefixed(binary[1], binary[2], is_gits=False), [], is_text=False))
        except ValueError:
            raise UnreadableError(
                f"{name} is cut short, or is no unified diff, from line {start + 1}. Make it with `git diff`."
            ) from None
        at += 1
    if not patches and text.strip():
        raise UnreadableError(
            f"{name} holds no unified diff. Make it with `git diff --no-color` or `diff -u`."
        )
    return patches


def _has_names(lines: Sequence[str], at: int) -> bool:
    return at + 1 < len(lines) and lines[at].startswith("--- ") and lines[at + 1].startswith("+++ ")


def _patch(lines: Sequence[str], at: int) -> tuple[Patch, int]:
    first, said = lines[at], dict[str, str]()
    is_gits = first.startswith("diff --git ")
    header = r"(rename \w+|copy \w+|\w+ file|\w+ mode|(?:dis)?similarity|index|Binary|GIT) (.*)"
    at += is_gits
    while is_gits and at < len(lines) and (found := re.match(header, lines[at])):
        said[found[1]] = found[2]
        at += 1
    old: str | None
    new: str | None
    if _has_names(lines, at):
        old, new = (None if re.match(_NO_FILE, line[4:]) else _name(line[4:]) for line in lines[at : at + 2])
        at += 2
        if at == len(lines) or not re.match(_HUNK, lines[at]) or not (old or new):
            raise ValueError
    else:
        old, new = _both_names(first.removeprefix("diff --git "))
    if move := next((word for word in ("rename", "copy") if {f"{word} from", f"{word} to"} <= {*said}), None):
        old, new = _name(said[f"{move} from"]), _name(said[f"{move} to"])
    else:
        is_bare = is_gits and len({*_both_names(first.removeprefix("diff --git "))}) == 1
        old, new = (old or new, new or old) if is_bare and old and new else (old, new)
        old, new = (old, new) if is_bare else _unprefixed(old, new, is_gits=is_gits)
    hunks = []
    while at < len(lines) and (found := re.match(_HUNK, lines[at])):
        hunk, at = _hunk(found, lines, at + 1)
        hunks.append(hunk)
    is_special = any(value.endswith((" 120000", " 160000")) for value in said.values())
    is_text = not (is_special or "Binary" in said or "GIT" in said)
    old, new = None if "new file" in said else old, None if "deleted file" in said else new
    return Patch(old, new, hunks, is_text, is_gits, move == "copy"), at


def _hunk(header: re.Match[str], lines: Sequence[str], at: int) -> tuple[Hunk, int]:
    old, new = int(header[2] or 1), int(header[4] or 1)
    hunk = Hunk(int(header[1]) - bool(old), int(header[3]) - bool(new), [])
    while old or new:
        # Editors and mail strip the space from an empty line of context.
        if at == len(lines) or (line := lines[at] or " ")[0] not in " +-\\" or min(old, new) < 0:
            raise ValueError
        at += 1
        if line[0] != "\\":
            old, new = old - (line[0] != "+"), new - (line[0] != "-")
            text = line[1:].removeprefix("\ufeff").encode(errors="surrogateescape").decode(errors="replace")
            hunk.lines.append(line[0] + text)
    at += at < len(lines) and lines[at].startswith("\\")
    # Lines beyond the header's count would otherwise go unchecked.
    if at < len(lines) and lines[at].startswith("+"):
        raise ValueError
    return hunk, at


def _both_names(names: str) -> tuple[str, str]:
    """Unless the file is renamed, which other lines then say, its two names are equally long."""
    return _name(names[: len(names) // 2]), _name(names[len(names) // 2 + 1 :])


def _name(written: str) -> str:
    if not (quoted := re.match(_QUOTED, written)):
        return written.partition("\t")[0]
    escaped = quoted[0][1:-1].encode(errors="surrogateescape")
    return os.fsdecode(escaped.decode("unicode_escape").encode("latin-1"))


def _unprefixed(old: str | None, new: str | None, *, is_gits: bool) -> tuple[str | None, str | None]:
    """Without `a/` and `b/`, or the two folders that were compared. `x.orig` against `x` changes `x`."""
    path = (new or old or "").removeprefix("./")
    if old and new and old != new and not (old.startswith("/") and not new.startswith("/")):
        ours, theirs = path.split("/"), old.split("/")
        same = len([*takewhile(bool, map(str.__eq__, ours[::-1], theirs[::-1]))])
        path = "/".join(ours[-same:]) if same else path.removeprefix("b/")
    elif is_gits or (path.startswith(("a/", "b/")) and not (old and new)):
        path = path.partition("/")[2] or path
    return old and path, new and path
