"""What every kind of source is, and what reading one gives."""

import hashlib
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from camayoc._base.errors import CamayocError, UnreadableError

if TYPE_CHECKING:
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
