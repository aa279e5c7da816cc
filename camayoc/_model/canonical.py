"""RFC 8785 canonical JSON, the bytes that ids and hashes are taken over."""

import json
from typing import Any

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode


def of_plain(value: Any) -> str:
    """For our own structures only: with ASCII keys and no floats, `json` agrees with RFC 8785."""
    return _encode(value)


def of_any(value: Any) -> str:
    """For users' JSON. Raises `ValueError` on what canonical JSON cannot hold."""
    if _is_plain(value):
        return _encode(value).encode().decode()  # Encoding refuses half a surrogate pair.
    import rfc8785

    return rfc8785.dumps(value).decode()


def _is_plain(value: Any) -> bool:
    """Whether `of_plain` will do, which is several times as fast."""
    if type(value) is dict:
        return all(type(key) is str and key.isascii() and _is_plain(each) for key, each in value.items())
    if type(value) is list:
        return all(map(_is_plain, value))
    return value is None or type(value) in (str, bool) or (type(value) is int and abs(value) < 2**53)
