"""Who holds a handle, and the key that they sign with. The key is never kept in a store."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from camayoc._base import git
from camayoc._base.errors import ForbiddenError, UnreadableError, UsageError
from camayoc._base.files import expand_home, read_text, write_atomically
from camayoc._model.signing import Signer, from_base64, new_seed, to_base64
from camayoc._store.ledger import Actor

MARKERS = {
    # Not CLAUDECODE, which a person's terminal in an IDE has too.
    "CLAUDE_CODE_CHILD_SESSION": "claude",
    "CODEX_THREAD_ID": "codex",
    "GEMINI_CLI": "gemini",
    "COPILOT_CLI": "copilot",
    "OPENCODE": "opencode",
    "CURSOR_AGENT": "cursor",
}
"""The variable that each host sets in its agent's shell, and that agent's name."""

# What is closed to a named agent, and left open to one that only a marker shows. So is every import.
_OPEN_DESPITE_A_MARKER = ("read the past", "query the history", "ask about the history", "share", "hint")


class _Loaded(NamedTuple):
    file: Path
    version: tuple[int, int] | None
    signer: Signer


class _Transaction(threading.local):
    is_open = False
    signer: Signer | None = None


class Identity:
    """The owner, or the named `agent`. Name and key are looked up only when a write needs them.

    A `reader` is an agent that the gate lets write nothing. `marker` is the variable that showed this to
    be an agent, if nobody said so.
    """

    def __init__(
        self,
        *,
        agent: str | None,
        surface: str,
        owner: str | None = None,
        key: bytes | None = None,
        reader: bool = False,
        marker: str | None = None,
    ) -> None:
        if key is not None and not (isinstance(key, bytes) and len(key) == 32):
            raise UsageError("A signing key is 32 bytes, as `generate_keypair` makes it.")
        if agent is not None and not agent.isprintable():
            raise UsageError(f"The agent's name {agent!r} is not printable text. Choose another.")
        self.agent = agent
        self.surface = surface
        self.reader = reader
        self.marker = marker
        self._owner = owner
        self._key = key
        self.has_own_key = key is not None
        self._loaded: _Loaded | None = None
        self._transaction = _Transaction()

    @cached_property
    def actor(self) -> Actor:
        if self.agent is not None:
            return Actor(self.agent, "agent", self.surface)
        return Actor(self._owner or _user_name(), "owner", self.surface)

    @property
    def signer(self) -> Signer:
        """The key as it is now, since another process may have rotated it."""
        transaction = self._transaction
        signer = transaction.signer or (self._given_signer if self._key else self._user_signer())
        if transaction.is_open:
            transaction.signer = signer
        return signer

    @contextmanager
    def one_signer(self) -> Iterator[None]:
        """Have this thread look at the key file once, so that one key signs a whole transaction."""
        transaction = self._transaction
        before = transaction.is_open, transaction.signer
        transaction.is_open = True
        try:
            yield
        finally:
            transaction.is_open, transaction.signer = before

    @cached_property
    def _given_signer(self) -> Signer:
        assert self._key
        return Signer(self._key)

    def _user_signer(self) -> Signer:
        loaded = self._loaded
        file = loaded.file if loaded else key_file()
        version = _version(file)
        # A file that has gone is no reason to make a new key behind the user's back.
        if loaded is None or version not in (loaded.version, None):
            loaded = self._loaded = _Loaded(file, version, Signer(_user_key(file)))
        return loaded.signer

    @property
    def public_keys(self) -> list[bytes]:
        """The user's retired keys, oldest first, and then the one that signs."""
        retired = [] if self._key or not _retired_file().exists() else read_text(_retired_file()).split()
        try:
            return [*map(from_base64, retired), self.signer.public_key]
        except ValueError:
            raise UnreadableError(f"{_retired_file()} must hold one public key on each line.") from None

    def trusts(self, public_key: bytes) -> bool:
        """Whether grounds signed with this key may run. No project's settings have a say in it."""
        if (self._key or key_file().exists()) and public_key in self.public_keys:
            return True
        from camayoc._base.settings import Settings

        listed: list[object] = Settings(config_folder() / "config.toml").get("grounds", "trust")
        return to_base64(public_key) in listed

    def require_owner(self, action: str) -> None:
        if self.agent is None:
            return
        if self.marker and (action in _OPEN_DESPITE_A_MARKER or "import" in action.split()):
            return
        who = "a reader" if self.reader else f"the agent {self.agent!r}"
        refusal = f"Only the owner may {action}, and this is {who}. Ask the owner."
        raise ForbiddenError(f"{refusal} {self.marker_advice}" if self.marker else refusal)

    @property
    def marker_advice(self) -> str:
        """A marker can be stale, as in a tmux that an agent started."""
        return (
            f"{self.marker} is set, so this is taken for an agent's shell. "
            "If you are a person, put `CAMAYOC_AGENT=` before the command."
        )

    def require_writer(self) -> None:
        if self.reader:
            raise ForbiddenError("A reader may not write. Ask the owner for an agent's token.")

    def lend(self, name: str, role: str, surface: str) -> "Identity":
        """Another name and role, which signs with this one's key."""
        self.require_owner("act as another")
        if role == "owner":
            return Identity(agent=None, owner=name, surface=surface, key=self._key)
        return Identity(agent=name, surface=surface, key=self._key, reader=role != "agent")


def named_agent() -> str | None:
    """The agent that this process acts as, or `None` for the owner."""
    return os.environ.get("CAMAYOC_AGENT") or None


def shell_identity(surface: str) -> Identity:
    """Who is at the command line. CAMAYOC_AGENT has the last word, and says "the owner" by being empty."""
    markers = () if "CAMAYOC_AGENT" in os.environ else MARKERS
    marker = next(filter(os.environ.get, markers), None)
    return Identity(agent=MARKERS[marker] if marker else named_agent(), surface=surface, marker=marker)


def config_folder() -> Path:
    import platformdirs

    try:
        return platformdirs.user_config_path("camayoc")
    except RuntimeError:
        raise UnreadableError("This user has no home folder. Set HOME or XDG_CONFIG_HOME.") from None


def key_file() -> Path:
    named = os.environ.get("CAMAYOC_KEY_FILE")
    return expand_home(named) if named else config_folder() / "signing.key"


def rotate_key(identity: Identity) -> None:
    """Replace the user's key. Its public half is kept, so that what it signed is still the user's own."""
    if identity.has_own_key:
        raise UsageError("This handle was given its key, so there is no key file to rotate.")
    write_atomically(_retired_file(), "".join(f"{to_base64(key)}\n" for key in identity.public_keys))
    write_atomically(key_file(), to_base64(new_seed()) + "\n", mode=0o600)


def _retired_file() -> Path:
    return Path(f"{key_file()}.retired")


def _version(file: Path) -> tuple[int, int] | None:
    try:
        found = file.stat()
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns


def _user_key(file: Path) -> bytes:
    try:
        if not file.exists():
            write_atomically(file, to_base64(new_seed()) + "\n", mode=0o600, replace=False)
        seed = from_base64(read_text(file).strip())
    except OSError as error:
        raise UnreadableError(
            f"The signing key {file} cannot be made: {error.strerror}. Set CAMAYOC_KEY_FILE."
        ) from None
    except ValueError:
        seed = b""
    if len(seed) != 32:
        raise UnreadableError(
            f"{file} is not a signing key (32 bytes in base64). Restore it or move it away."
        )
    return seed


def _user_name() -> str:
    import getpass
    from contextlib import suppress

    if name := git.user_name():
        return name
    with suppress(OSError, KeyError):
        return getpass.getuser()
    return f"user {os.getuid()}"
