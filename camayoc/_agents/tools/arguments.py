"""Arguments as clients really send them, and the schema of one that may be any JSON."""

import re
from contextlib import suppress
from typing import Any

from camayoc._base.errors import CamayocError
from camayoc._base.strict_json import parse_json

_LIST_OF_TEXTS = re.compile(r"""\[\s*(["'].*)?\]""", re.S)
_MEMBERS = [{"type": name} for name in ("string", "number", "boolean", "object", "null")]

# Some clients drop a tool if any part of its schema has no type, or an array no `items`.
ARRAY: dict[str, Any] = {"type": "array", "items": {"anyOf": _MEMBERS}}
ANY_JSON: dict[str, Any] = {"anyOf": [*_MEMBERS, ARRAY]}


def as_list(given: object) -> object:
    """A text is a list of one, unless it is a list of texts in JSON. So `[id].tsx` and `[1]` stay text."""
    if not isinstance(given, str):
        return given
    if not _LIST_OF_TEXTS.fullmatch(given.strip()):
        return [given]
    try:
        return parse_json(given, "It")
    except CamayocError:
        raise ValueError("it looks like a list but is not JSON. Send a list, even for one text") from None


def as_object(given: object) -> object:
    if isinstance(given, str):
        with suppress(CamayocError):
            return parse_json(given, "It")
    return given
