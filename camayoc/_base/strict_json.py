"""Users' JSON, strictly: no repeated key, no NaN, no nesting past the limit, and no digit lost."""

import json
import math
import os
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from camayoc._base import limits
from camayoc._base.errors import TooDeepError, UnreadableError

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.S)


class LongDecimal(float):
    """A number with more digits than a float holds. It computes as a float, and `dumps` writes it whole."""

    digits: str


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
    return dumps(value, separators=(",", ":"), allow_nan=False)


def dumps(value: Any, **options: Any) -> str:
    """As `json.dumps`, with every script and every digit as it was written."""
    text = json.dumps(value, ensure_ascii=False, **options)
    if not any(isinstance(number, LongDecimal) for number in _numbers(value)):
        return text
    # `json` has no hook for writing a number, so each goes through as a string that no other can be.
    mark = os.urandom(16).hex()
    text = json.dumps(_marked(value, mark), ensure_ascii=False, **options)
    return re.sub(f'"{mark}(.*?)"', r"\1", text)


def outgrows_doubles(value: Any) -> bool:
    """Whether a reader that takes every number for a double, as JavaScript does, would round one."""
    return any(
        isinstance(number, LongDecimal) or (isinstance(number, int) and abs(number) > 2**53)
        for number in _numbers(value)
    )


def _numbers(value: Any) -> Iterator[int | float]:
    waiting = [value]
    while waiting:
        if isinstance(each := waiting.pop(), dict):
            waiting += each.values()
        elif isinstance(each, (list, tuple)):
            waiting += each
        elif isinstance(each, (int, float)):
            yield each


def _marked(value: Any, mark: str) -> Any:
    if isinstance(value, dict):
        return {key: _marked(member, mark) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_marked(item, mark) for item in value]
    return mark + value.digits if isinstance(value, LongDecimal) else value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("an object repeats a key")
    return members


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    if repr(number) == text or _is_same_number(repr(number), text):
        return number
    kept = LongDecimal(number)
    kept.digits = text
    return kept


def _is_same_number(one: str, other: str) -> bool:
    from decimal import Decimal, InvalidOperation

    try:
        return Decimal(one) == Decimal(other)
    except InvalidOperation:
        return False
