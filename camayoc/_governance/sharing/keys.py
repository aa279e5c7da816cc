"""The user's own key, and those that a store's settings list."""

from collections.abc import Collection
from typing import TypedDict

from camayoc._model.envelopes import Invalid, decode
from camayoc._model.signing import to_base64
from camayoc._store.identity import Identity, key_file, rotate_key
from camayoc._store.store import Store

# Whose keys a store's settings list. Keys with one name are one person, which is how a key is rotated.


class Team:
    def __init__(self, store: Store) -> None:
        settings = store.settings
        self.own = store.identity.public_keys
        self.revoked: set[bytes] = set()
        self._names: dict[bytes, str] = {}
        listed = settings.table("trust")
        for text in listed:
            try:
                key = decode(text, 32)
            except Invalid:
                raise settings.invalid("trust", text, expected="a key as `camayoc key` prints it") from None
            self._names[key] = settings.get("trust", text, "name") or text
            # A misspelt `revoked` must not leave the key trusted.
            if listed[text].keys() - {"name", "revoked"}:
                raise settings.invalid("trust", text, expected="a table of only `name` and `revoked`")
            if settings.get("trust", text, "revoked"):
                self.revoked.add(key)

    @property
    def trusted(self) -> set[bytes]:
        return {*self._names, *self.own} - self.revoked

    def aliases(self, key: bytes) -> Collection[bytes]:
        """The settings come through git, so they can never make another key stand for this user's own."""
        if key in self.own:
            return self.own
        named = (other for other, name in self._names.items() if name == self._names.get(key))
        return {key, *named}.difference(self.own)


def line_that_trusts(key: bytes) -> str:
    """A table's header, so that it can be added at the end of any settings."""
    return f'[trust."{to_base64(key)}"]'


class Key(TypedDict):
    """`line` makes a store trust it. `retired` are the user's earlier keys."""

    public_key: str
    file: str
    line: str
    retired: list[str]


def describe_key(identity: Identity, *, rotate: bool = False) -> Key:
    if rotate:
        identity.require_owner("rotate the key")
        rotate_key(identity)
    *retired, current = identity.public_keys
    line = line_that_trusts(current)
    return {
        "public_key": to_base64(current),
        "file": str(key_file()),
        "line": line,
        "retired": [*map(to_base64, retired)],
    }
