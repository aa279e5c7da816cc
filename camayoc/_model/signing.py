"""Ed25519, with raw keys as RememberKit has them. Reading a store never imports `cryptography`."""

import binascii
import os
from functools import lru_cache


class Signer:
    """A private key, from its 32-byte seed."""

    def __init__(self, seed: bytes) -> None:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        self._key = Ed25519PrivateKey.from_private_bytes(seed)
        self.public_key = self._key.public_key().public_bytes_raw()

    def sign(self, digest: bytes) -> bytes:
        return self._key.sign(digest)


def new_seed() -> bytes:
    return os.urandom(32)


def is_signed(digest: bytes, signature: bytes, public_key: bytes) -> bool:
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        Ed25519PublicKey.from_public_bytes(public_key).verify(signature, digest)
    except (InvalidSignature, ValueError):
        return False
    return True


@lru_cache(maxsize=256)
def one_copy(public_key: bytes) -> bytes:
    """The same object for equal keys, where a key is kept for each of many records."""
    return public_key


def to_base64(data: bytes) -> str:
    return binascii.b2a_base64(data, newline=False).decode()


def from_base64(text: str) -> bytes:
    """Raises `ValueError` on anything but padded, standard base64."""
    return binascii.a2b_base64(text, strict_mode=True)
