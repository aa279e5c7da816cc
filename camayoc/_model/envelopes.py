"""RememberKit v0 envelopes from outside: read strictly, and verified against pinned keys only."""

import hashlib
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from camayoc._base.errors import UsageError
from camayoc._base.strict_json import parse_json
from camayoc._model import canonical
from camayoc._model.record import CONSENTS, ENVELOPE_VERSION, Record
from camayoc._model.signing import Signer, from_base64, is_signed, to_base64

Keys = str | bytes | Iterable[str | bytes] | None

_TEXT, _TEXT_OR_NULL = (str,), (str, type(None))
_TYPES = {
    "version": _TEXT,
    "subject": _TEXT_OR_NULL,
    "agent": _TEXT_OR_NULL,
    "kind": _TEXT,
    "scope": _TEXT_OR_NULL,
    "consent": _TEXT,
    "content": (object,),
    "timestamp": _TEXT,
    "supersedes": _TEXT_OR_NULL,
    "revoked": (bool,),
}


class Invalid(Exception):
    """Why something does not verify."""


class Envelope(NamedTuple):
    """`body` is the canonical text of `members`. The id is in hex."""

    id: str
    members: dict[str, Any]
    body: str
    signer: bytes
    signature: bytes

    @classmethod
    def seal(cls, signer: Signer, **given: Any) -> "Envelope":
        members = {**dict.fromkeys(_TYPES), "version": ENVELOPE_VERSION, "revoked": False, **given}
        body = canonical.of_plain(members)
        digest = hashlib.sha256(body.encode()).digest()
        return cls(digest.hex(), members, body, signer.public_key, signer.sign(digest))

    @classmethod
    def open(cls, data: Any) -> "Envelope":
        """Check form, id and signature. Whether the signer is trusted is the caller's question."""
        if not isinstance(data, dict):
            raise Invalid("record is not an object")
        if data.get("version") != ENVELOPE_VERSION:
            raise Invalid(f"unsupported record version: only {ENVELOPE_VERSION} is read")
        members = _members(data)
        try:
            body = canonical.of_any(members)
        except (ValueError, TypeError, RecursionError):
            raise Invalid("malformed record: its content is not canonical JSON") from None
        digest = hashlib.sha256(body.encode()).digest()
        if data["id"] != to_base64(digest):
            raise Invalid("content tampered: id does not match")
        seal = data["signature"]
        if (
            not isinstance(seal, dict)
            or seal.keys() != {"alg", "public_key", "value"}
            or seal["alg"] != "Ed25519"
        ):
            raise Invalid("missing or unsupported signature")
        signer, signature = decode(seal["public_key"], 32), decode(seal["value"], 64)
        if not is_signed(digest, signature, signer):
            raise Invalid("invalid signature")
        return cls(digest.hex(), members, body, signer, signature)

    @property
    def target(self) -> str | None:
        """The id of the record that this one corrects or withdraws."""
        named = self.members["supersedes"]
        return from_base64(named).hex() if named else None

    @property
    def time(self) -> datetime:
        return datetime.fromisoformat(self.members["timestamp"])

    def as_json(self) -> dict[str, Any]:
        return Record(self.id, self.body, self.signer, self.signature).as_envelope()


def parse_signed(text: str, name: str) -> Any:
    """The JSON of a pack or an envelope. In a pack, a note's own value starts four levels down."""
    return parse_json(text, name, wrapping=4)


def pinned(keys: Keys) -> set[bytes]:
    """One public key or several, raw or in base64."""
    try:
        listed = [keys] if isinstance(keys, str | bytes) else list(keys or ())
        return {
            key if isinstance(key, bytes) and len(key) == 32 else decode(key.strip(), 32) for key in listed
        }
    except (Invalid, TypeError, AttributeError):
        raise UsageError(
            "A trusted key is 32 bytes, or the 44 characters that `camayoc key` prints."
        ) from None


def decode(text: Any, size: int) -> bytes:
    """Only the one spelling, so that no two texts stand for the same bytes."""
    try:
        data = from_base64(text)
    except (ValueError, TypeError):
        data = b""
    if len(data) != size or to_base64(data) != text:
        raise Invalid("malformed record: a key, id or signature is not plain base64 of the right length")
    return data


def _members(data: dict[Any, Any]) -> dict[str, Any]:
    if "signature" not in data:
        raise Invalid("missing or unsupported signature")
    if data.keys() != {*_TYPES, "id", "signature"}:
        raise Invalid("malformed record: it lacks a member, or has one that is not signed")
    for name, types in _TYPES.items():
        if not isinstance(data[name], types):
            raise Invalid(f"malformed record: {name} has the wrong type")
    if data["consent"] not in CONSENTS:
        raise Invalid("malformed record: unknown consent")
    if not _is_instant(data["timestamp"]):
        raise Invalid("malformed record: its timestamp is not an instant")
    if data["supersedes"] is not None:
        decode(data["supersedes"], 32)
    return {name: data[name] for name in _TYPES}


def _is_instant(text: str) -> bool:
    try:
        return bool(re.match(r"[12]\d{3}-\d\d-\d\dT", text) and datetime.fromisoformat(text).tzinfo)
    except ValueError:
        return False
