"""What the hooks remember of one conversation, in small files that git ignores. Losing them is harmless."""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from camayoc._agents.workplace import Workplace
from camayoc._base import limits
from camayoc._base.files import write_atomically
from camayoc._store.location import INDEXES

_TOLD, _TURN = ".told", ".turn"


class Turn(NamedTuple):
    """How things stood when the agent was last prompted. `known` marks the violations that are not news."""

    began: int
    commit: str | None
    has_checks: bool
    known: list[str]


def mark(*parts: object) -> str:
    """Short, and safe as a file's name, whatever the parts are."""
    return sha256(json.dumps(parts).encode()).hexdigest()[:20]


class Session:
    def __init__(self, place: Workplace, name: str) -> None:
        self._folder = place.store / INDEXES / "sessions"
        self._told = self._folder / (mark(name) + _TOLD)
        self._turn = self._folder / (mark(name, str(place.root)) + _TURN)

    def start(self) -> None:
        """The model knows nothing that it was told before. Sessions that are long over are swept away."""
        oldest = time.time() - limits.SESSION_DAYS * 86_400
        for file in self._folder.iterdir() if self._can_keep() else ():
            with suppress(OSError):
                if file == self._told or (file.suffix in (_TOLD, _TURN) and file.lstat().st_mtime < oldest):
                    file.unlink()

    def told(self) -> set[str]:
        return set(_read(self._told).split())

    def tell(self, marks: Iterable[str]) -> None:
        """It appends, since a host runs the hooks of several edits at once."""
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW
        if self._can_keep():
            with suppress(OSError), os.fdopen(os.open(self._told, flags, 0o666), "w") as file:
                file.write("".join(f"{each}\n" for each in marks))

    def turn(self) -> Turn | None:
        with suppress(ValueError, TypeError):
            turn = Turn(*json.loads(_read(self._turn)))
            # The commit is passed to git.
            if turn.commit is None or str(turn.commit).isalnum():
                return turn
        return None

    def save(self, turn: Turn) -> None:
        if self._can_keep():
            with suppress(OSError):
                write_atomically(self._turn, json.dumps(turn))

    def _can_keep(self) -> bool:
        """A hook follows no link that a repository could have planted."""
        with suppress(OSError):
            if not (self._folder.is_symlink() or self._folder.parent.is_symlink()):
                if not (ignored := self._folder / ".gitignore").exists():
                    write_atomically(ignored, "*\n")
                return True
        return False


def _read(file: Path) -> str:
    with suppress(OSError, ValueError):
        if file.is_file():
            return file.read_text()
    return ""
