"""Tokens. Only their hashes are kept, in the ledger's `meta`: a shared ledger shares them, and git does not.

A token is 256 random bits, so a slow or salted hash would add nothing.
"""

import hashlib
import json
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, TypedDict

from camayoc._base import times
from camayoc._base.errors import NotFoundError, UsageError
from camayoc._store.store import Store

TokenRole = Literal["reader", "agent", "owner"]
ROLES: tuple[TokenRole, ...] = ("reader", "agent", "owner")
"""Each may do all that those before it may."""

_META = "tokens"
_PREFIX = "camayoc_"
_NAME = re.compile(r"\w([\w .@+'-]{0,62}\w)?")


class Token(TypedDict):
    name: str
    role: TokenRole
    created: str


class NewToken(Token):
    """`token` is the secret. It is shown this once."""

    token: str


class Tokens:
    """The owner's alone. Nothing is cached, so a revoked token fails at its next request."""

    def __init__(self, store: Store) -> None:
        store.identity.require_owner("manage tokens")
        self._ledger = store.ledger

    def add(self, name: str, *, role: str = "reader") -> NewToken:
        """Make a token, and return it with its secret. What it writes is logged under `name`.

        Raises `UsageError` if the name is taken or malformed, or the role is not reader, agent or owner.
        """
        name = name.strip()
        if not _NAME.fullmatch(name):
            raise UsageError(
                "A token's name has up to 64 letters and digits, with any of . @ + ' - or a space between."
            )
        token: Token = {"name": name, "role": _role(role), "created": times.stamp(times.now())}
        secret = _PREFIX + secrets.token_hex(32)
        with self._changing() as tokens:
            if _named(name, tokens):
                raise UsageError(f"There is a token named {name!r}. Revoke it first, or use another name.")
            tokens[_hash(secret)] = token
        return {**token, "token": secret}

    def list(self) -> list[Token]:
        """Return the tokens, oldest first, without their secrets."""
        return [*self._load().values()]

    def revoke(self, name: str) -> Token:
        """End a token, and return it. Raises `NotFoundError` if none has that name."""
        with self._changing() as tokens:
            if not (found := _named(name.strip(), tokens)):
                raise NotFoundError("No token has that name. See `camayoc token list`.")
            return tokens.pop(found)

    def _find(self, secret: str) -> Token | None:
        """The token with this secret, unless there is none or it was revoked."""
        return self._load().get(_hash(secret))

    def _load(self) -> dict[str, Token]:
        tokens: dict[str, Token] = json.loads(self._ledger.meta(_META) or "{}")
        return tokens

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Token]]:
        with self._ledger.writing():
            tokens = self._load()
            yield tokens
            self._ledger.set_meta(_META, json.dumps(tokens))


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _role(given: str) -> TokenRole:
    for role in ROLES:
        if role == given.strip().lower():
            return role
    raise UsageError(f"There is no role {given!r}. Use reader, agent or owner.")


def _named(name: str, tokens: dict[str, Token]) -> str | None:
    """Names that differ only in case would pass for each other in the log."""
    return next((key for key, token in tokens.items() if token["name"].casefold() == name.casefold()), None)
