"""The standard output of a program that the owner has allowed."""

import json
import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from camayoc._base.errors import RefusedError, UsageError
from camayoc._knowledge.facts.sources import source
from camayoc._knowledge.facts.sources.source import Reading, Source

if TYPE_CHECKING:
    from camayoc._base.settings import Settings
    from camayoc._store.store import Store

_SHELL_WORDS = ("|", "||", "&&", ";", "<", ">", ">>", "2>&1")


class Command(Source):
    kind = "command"
    argv: tuple[str, ...]

    def __init__(self, argv: Sequence[str]) -> None:
        super().__init__(argv=tuple(argv))

    @property
    def label(self) -> str:
        return f"$ {shlex.join(self.argv)}"

    @property
    def noisy(self) -> bool:
        return True

    def require_runnable(self, store: "Store") -> None:
        _require_allowed(self.argv, store.settings)

    def fetch(self, store: "Store", claim: str) -> Reading:
        settings = store.settings
        _require_allowed(self.argv, settings)
        return Reading.of(source.output(self.argv, store.project, source.timeout(settings)))


def command_source(command: str | Sequence[str], store: "Store") -> Source:
    """A command from its words, or from a line quoted as for a shell. It must be in `[command] allow`."""
    argv = _words(command) if isinstance(command, str) else list(command)
    if not argv or not argv[0] or any("\0" in word for word in argv):
        raise UsageError("A command must start with a program, and cannot hold a NUL character.")
    _require_allowed(argv, store.settings)
    return Command(argv)


def _words(line: str) -> list[str]:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise UsageError(f"The command cannot be split into words: {str(error).lower()}.") from None
    for word in _SHELL_WORDS:
        if word in words and word in line.split():
            raise UsageError(
                f"A command runs without a shell, so {word} does nothing. Quote it, or use a script."
            )
    return words


def _require_allowed(argv: Sequence[str], settings: "Settings") -> None:
    entries: list[object] = settings.get("command", "allow")
    try:
        patterns = [shlex.split(entry) if isinstance(entry, str) else [] for entry in entries]
    except ValueError:
        patterns = [[]]
    if not all(patterns):
        raise settings.invalid("command", "allow", expected="a list of programs or command lines")
    if not any(_fits(argv, pattern) for pattern in patterns):
        line = json.dumps(shlex.join(argv), ensure_ascii=False)
        raise RefusedError(
            f"This command is not allowed. Add {line} to [command] allow in {settings.file.name}."
        )


def _fits(argv: Sequence[str], pattern: Sequence[str]) -> bool:
    """A program alone allows any arguments. Otherwise each word must match, and `*` matches any one."""
    if argv[0] != pattern[0]:
        return False
    if len(pattern) == 1:
        return True
    return len(argv) == len(pattern) and all(
        wanted in ("*", word) for word, wanted in zip(argv, pattern, strict=True)
    )
