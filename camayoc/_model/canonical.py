"""RFC 8785 canonical JSON, the bytes that ids and hashes are taken over."""

import json
from typing import Any

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode


def of_plain(value: Any) -> str:
    """For our own structures only: with ASCII keys and no floats, `json` agrees with RFC 8785."""
    return _encode(value)


def of_any(value: Any) -> str:
    """For users' JSON. Raises `ValueError` on what canonical JSON cannot hold."""
    import rfc8785

    return rfc8785.dumps(value).decode()
