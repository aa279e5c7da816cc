"""The user's own key, and those that a store's settings list."""

from collections.abc import Collection
from typing import TypedDict

from camayoc._model.envelopes import Invalid, decode
from camayoc._model.signing import to_base64
from camayoc._model.stances import Trust
from camayoc._store.identity import Identity, key_file, rotate_key
from camayoc._store.store import Store


class Team:
    """Whose keys a store's settings list. Keys with one name are one person, as after a rotation."""

    def __init__(self, store: Store) -> None:
        settings = store.settings
        self.own = store.identity.public_keys
        self.revoked: set[bytes] = set()
        self.listed: dict[bytes, str] = {}
        self._own_name = store.identity.actor.name
        maintainers = set()
        for text, table in settings.table("trust").items():
            try:
                key = decode(text, 32)
            except Invalid:
                raise settings.invalid("trust", text, expected="a key as `camayoc key` prints it") from None
            self.listed[key] = settings.get("trust", text, "name") or text
            # A misspelt `revoked` must not leave the key trusted.
            if table.keys() - {"name", "revoked", "maintainer"}:
                expected = "a table of only `name`, `revoked` and `maintainer`"
                raise settings.invalid("trust", text, expected=expected)
            if settings.get("trust", text, "revoked"):
                self.revoked.add(key)
            if settings.get("trust", text, "maintainer"):
                maintainers.add(key)
        self.trusted = {*self.listed, *self.own} - self.revoked
        names = {self.listed[key] for key in self.own if key in self.listed}
        self.own_person = {*self.own, *(key for key, name in self.listed.items() if name in names)}
        self.trust = Trust({key: self.name_of(key) for key in self.trusted}, maintainers)

    def name_of(self, key: bytes) -> str:
        """The same for all of one person's keys."""
        keys = self.own_person if key in self.own_person else [key]
        return min((self.listed[each] for each in keys if each in self.listed), default=to_base64(min(keys)))

    def label(self, key: bytes, *, alone: bool = True) -> str:
        """What to call its holder. Unless the user is `alone` on the ledger, it is what anyone would."""
        if (name := self.listed.get(key, to_base64(key))) != to_base64(key):
            return name
        return self._own_name if alone and key in self.own else f"the key {name[:8]}"

    def travels(self, key: bytes) -> bool:
        """Whether teammates would take what this key of the user's signed, as far as they take anything."""
        current = self.own[-1]
        is_listed = key in self.listed or current not in self.listed
        return key == current or (key not in self.revoked and is_listed)

    def aliases(self, key: bytes) -> Collection[bytes]:
        """For packs. Whatever the settings say, another key never stands for this user's own there."""
        if key in self.own:
            return self.own
        named = (other for other, name in self.listed.items() if name == self.listed.get(key))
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
