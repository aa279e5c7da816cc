"""The user's own key."""

from typing import TypedDict

from camayoc._governance.sharing.team import line_that_trusts
from camayoc._model.signing import to_base64
from camayoc._store.identity import Identity, key_file, rotate_key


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
