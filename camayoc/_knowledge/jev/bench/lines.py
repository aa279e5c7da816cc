"""JSON Lines files whose rows have ids, and the hashes that tie a response to its request."""

import hashlib
import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

from camayoc._base.errors import CamayocError, LimitError, UnreadableError
from camayoc._base.files import StrPath, read_text
from camayoc._base.strict_json import parse_json

T = TypeVar("T")
Id = str | int


def read_rows(file: StrPath, read: Callable[[dict[str, Any]], T]) -> dict[Id, T]:
    """What `read` makes of each row, by id. Any error names its line."""
    rows: dict[Id, T] = {}
    # Not splitlines(), which also splits at separators that JSON allows inside a string.
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(file)), 1):
        if not line.strip():
            continue
        try:
            row = parse_json(line, "It")
            if not isinstance(row, dict) or type(row.get("id")) not in (str, int) or row["id"] == "":
                raise UnreadableError("Each line must be one JSON object with an `id`.")
            if row["id"] in rows:
                raise UnreadableError(f"The id {row['id']!r} is repeated. Keep one row for each id.")
            rows[row["id"]] = read(row)
        except CamayocError as error:
            kind = LimitError if isinstance(error, LimitError) else UnreadableError
            raise kind(f"{file}, line {number}: {error}") from None
    return rows


def digest(value: object) -> str:
    """SHA-256 of a JSON value, whatever its spacing and the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
