"""Who holds a handle, and the key that they sign with. The key is never kept in a store."""

import os
from functools import cached_property
from pathlib import Path

from camayoc._base import git
from camayoc._base.errors import ForbiddenError, UnreadableError, UsageError
from camayoc._base.files import expand_home, read_text, write_atomically
from camayoc._model.signing import Signer, from_base64, new_seed, to_base64
from camayoc._store.ledger import Actor


class Identity:
    """The owner, or the named `agent`. Name and key are looked up only when a write needs them.

    A `reader` is an agent that the gate lets write nothing.
    """

    def __init__(
        self,
        *,
        agent: str | None,
        surface: str,
        owner: str | None = None,
        key: bytes | None = None,
        reader: bool = False,
    ) -> None:
        if key is not None and not (isinstance(key, bytes) and len(key) == 32):
            raise UsageError("A signing key is 32 bytes, as `generate_keypair` makes it.")
        if agent is not None and not agent.isprintable():
            raise UsageError(f"The agent's name {agent!r} is not printable text. Choose another.")
        self.agent = agent
        self.surface = surface
        self.reader = reader
        self._owner = owner
        self._key = key
        self.has_own_key = key is not None

    @cached_property
    def actor(self) -> Actor:
        if self.agent is not None:
            return Actor(self.agent, "agent", self.surface)
        return Actor(self._owner or _user_name(), "owner", self.surface)

    @cached_property
    def signer(self) -> Signer:
        return Signer(self._key or _user_key())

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
        if self.agent is not None:
            who = "a reader" if self.reader else f"the agent {self.agent!r}"
            raise ForbiddenError(f"Only the owner may {action}, and this is {who}. Ask the owner.")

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
    del identity.signer


def _retired_file() -> Path:
    return Path(f"{key_file()}.retired")


def _user_key() -> bytes:
    file = key_file()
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
