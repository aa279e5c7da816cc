"""Reading users' JSON strictly: no repeated key, no NaN, and no nesting past the limit."""

import json
import math
import re
from itertools import accumulate
from typing import Any

from camayoc._base import limits
from camayoc._base.errors import TooDeepError, UnreadableError

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.S)


def parse_json(text: str, name: str, *, wrapping: int = 0) -> Any:
    """`wrapping` is how many levels are a format's own, and so do not count against the limit."""
    refuse_deep_json(text, wrapping)
    try:
        return json.loads(text, object_pairs_hook=_object, parse_float=_finite, parse_constant=_finite)
    except ValueError as error:
        raise UnreadableError(f"{name} is not valid JSON: {error}.") from None


def refuse_deep_json(text: str, wrapping: int = 0) -> None:
    """Check the nesting of JSON text before a recursive parser meets it."""
    brackets = re.findall(r"[][{}]", _STRING.sub("", text))
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in brackets)
    if any(depth > limits.NESTING_DEPTH + wrapping for depth in depths):
        raise TooDeepError(f"The JSON is nested deeper than the limit of {limits.NESTING_DEPTH}. Flatten it.")


def compact(value: Any) -> str:
    """Raises `ValueError` or `TypeError` if the value is not JSON."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("an object repeats a key")
    return members


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number
