"""What every kind of source is, what reading one gives, and the limits that a read keeps."""

import hashlib
import os
import re
import stat
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from camayoc._base import limits
from camayoc._base.errors import CamayocError, LimitError, NotFoundError, UnreadableError, UsageError

if TYPE_CHECKING:
    from camayoc._base.processes import Finished
    from camayoc._base.settings import Settings
    from camayoc._store.store import Store


class Reading(NamedTuple):
    """`text` has no BOM or CRLF. `rev` is a commit, `working` or `computed`. `digest` is of the raw bytes."""

    text: str
    rev: str
    digest: str

    @classmethod
    def of(cls, data: bytes, rev: str = "computed", charset: str = "UTF-8") -> "Reading":
        try:
            text = data.decode(charset)
        except (UnicodeError, LookupError):
            raise UnreadableError(f"The source is not {charset} text. Save or send it as UTF-8.") from None
        return cls(text.removeprefix("\ufeff").replace("\r\n", "\n"), rev, hashlib.sha256(data).hexdigest())


class ReadFailure(CamayocError):
    """A source gave no text, which says nothing about the claim. Only a timeout is `inconclusive`."""

    kind = "unreadable"

    def __init__(self, reason: str, outcome: Literal["errored", "inconclusive"] = "errored") -> None:
        super().__init__(reason)
        self.reason = reason
        self.outcome = outcome


class FileGone(ReadFailure):
    """The folder or commit could be read, and the file is not in it."""


class Source(ABC):
    """An immutable value. A kind's members are its constructor's arguments, and are what is saved."""

    kind: ClassVar[str]
    sees_claim: ClassVar[bool] = False

    def __init__(self, **members: object) -> None:
        vars(self).update(members)

    @property
    @abstractmethod
    def label(self) -> str:
        """The source as people see it, without a locator."""

    @property
    def identity(self) -> str:
        """Equal for two spellings of one source, and for two versions of one script."""
        return f"{self.kind} {self.label}"

    @property
    def name(self) -> str:
        """A file name or path to guess the text's format from. It may be empty."""
        return ""

    @property
    def noisy(self) -> bool:
        """Whether the text may come over a network, so that a reading counts for less."""
        return False

    @property
    def watched(self) -> bool:
        """Whether this is a local file, whose changes show without reading it."""
        return False

    @property
    def pinned(self) -> bool:
        return False

    @property
    def at_head(self) -> bool:
        """Whether it is pinned to a revision that each worktree has its own of."""
        return False

    def require_runnable(self, store: "Store") -> None:  # noqa: B027
        """Raise what `fetch` would for want of a permission or an extra. It is quick, and runs nothing."""

    @abstractmethod
    def fetch(self, store: "Store", claim: str) -> Reading:
        """Check that the source is still allowed, and read it. Callers use `read`."""

    def as_json(self) -> dict[str, Any]:
        members = {name: list(value) if type(value) is tuple else value for name, value in vars(self).items()}
        return {"kind": self.kind, **{name: value for name, value in members.items() if value is not None}}

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A source cannot be changed.")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(self.identity)

    def __repr__(self) -> str:
        return f"<{self.kind} {self.label}>"


def read(source: Source, store: "Store", claim: str) -> Reading:
    """The source's text now, under the settings as they are now. Thread-safe; raises only `ReadFailure`."""
    try:
        return source.fetch(store, claim)
    except ReadFailure:
        raise
    except CamayocError as error:
        raise ReadFailure(error.message) from None
    except Exception as error:  # One odd source must not stop the checks of all the others.
        cause = error.strerror if isinstance(error, OSError) and error.strerror else repr(error)
        raise ReadFailure(f"{source.label} cannot be read: {cause}.") from error


# Backslashes, which let a name hold the characters that would otherwise end it.


def escape(name: str) -> str:
    return re.sub(r"[\\#?]|(?<!/)@|@(?![^/]*/)|^\s|\s\Z", r"\\\g<0>", name)


def unescape(text: str) -> str:
    return re.sub(r"\\([\\#?@:\s])", r"\1", text)


def mask(text: str) -> str:
    """Text of the same length, in which no escaped character looks like a separator."""
    return re.sub(r"\\[\\#?@:\s]", "\0\0", text)


def spell(root: str | None, name: str, rev: str | None) -> str:
    """The text that `parse_source` takes apart into these."""
    named = f"{root}:{escape(name)}" if root else escape(name).replace(":", r"\:")
    return named if rev is None else named + " @ " + re.sub(r"[\\#?]", r"\\\g<0>", rev)


# Holding a read to its limits of time and size.

_LEAST_SECONDS, _MOST_SECONDS = 1.0, 86_400.0
_COMPLAINT_CHARACTERS = 300


def timeout(settings: "Settings") -> float:
    """The seconds that one whole read may take."""
    from camayoc._base.durations import parse_seconds

    try:
        seconds = parse_seconds(settings.get("sandbox", "timeout"))
    except UsageError:
        raise settings.invalid("sandbox", "timeout", expected='a duration such as "10s"') from None
    return min(max(seconds, _LEAST_SECONDS), _MOST_SECONDS)


def timed_out(message: str) -> ReadFailure:
    return ReadFailure(f"{message} Raise [sandbox] timeout if it needs longer.", "inconclusive")


def too_large(label: str, limit: int) -> LimitError:
    return LimitError(f"{label} is larger than the limit of {limit:,} bytes. Use a smaller source.")


def file_bytes(file: Path, label: str, limit: int) -> bytes:
    """The bytes of a regular file, at a path whose links are already resolved."""
    try:
        if not stat.S_ISREG(file.lstat().st_mode):
            raise UnreadableError(f"{label} is not a regular file.")
        # The flags hold if a link or a FIFO has taken the file's place since.
        with os.fdopen(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as stream:
            data = stream.read(limit + 1)
    except (FileNotFoundError, NotADirectoryError):
        raise NotFoundError(f"{label} does not exist.") from None
    except OSError as error:
        raise UnreadableError(f"{label} cannot be read: {error.strerror}.") from None
    if len(data) > limit:
        raise too_large(label, limit)
    return data


def output(argv: Sequence[str], cwd: Path, seconds: float, env: Mapping[str, str] | None = None) -> bytes:
    """What a program prints, if it succeeds."""
    from camayoc._base import processes

    return output_of(
        Path(argv[0]).name,
        lambda: processes.run(argv, seconds=seconds, limit=limits.SOURCE_BYTES, cwd=cwd, env=env),
    )


def output_of(program: str, run: Callable[[], "Finished"]) -> bytes:
    """As `output`, for a program that is run in a way of its own."""
    from camayoc._base.processes import TimedOutError

    try:
        done = run()
    except TimedOutError as error:
        raise timed_out(error.message) from None
    if done.status:
        how = f"exited with status {done.status}" if done.status > 0 else f"died of signal {-done.status}"
        said = _complaint(done.err)
        raise ReadFailure(f"{program} {how}" + (f": {said}" if said else "."))
    return done.out


def _complaint(err: str) -> str:
    """The line of standard error that most likely names the cause."""
    lines = err.strip().splitlines() or [""]
    line = next((line for line in lines if line.lower().startswith(("error", "fatal"))), lines[-1])
    return "".join(filter(str.isprintable, line[:_COMPLAINT_CHARACTERS])).strip()
