"""Wrong values, with which to show that a check can fail."""

import re
from typing import Any

_OFFSETS = (7919, 104_729, -15_485_863)
_WORDS = ("qzvex", "xulmoq", "vyrjat")


def wrong_values(claim: Any) -> list[Any]:
    """A few values of the claim's shape that differ from it and that no source is likely to hold.

    A set always gains a wrong member, since `contains` rightly passes one that only lost some.
    """
    if isinstance(claim, bool):
        return [not claim]
    if isinstance(claim, int | float):
        # A large float absorbs any offset.
        return [claim + offset if claim + offset != claim else claim / offset for offset in _OFFSETS]
    if isinstance(claim, list):
        sample = claim[-1] if claim and not isinstance(claim[-1], bool) else ""
        new = [value for value in wrong_values(sample) if value not in claim] or wrong_values(str(claim))
        return [[*claim, new[0]], [*claim[:-1], new[-1]]]
    if isinstance(claim, dict):
        key = next(iter(claim), _WORDS[0])
        return [{**claim, key: value} for value in wrong_values(claim.get(key))]
    text = claim.strip() if isinstance(claim, str) else ""
    if digits := re.search(r"(?<![0-9])[0-9]{1,15}(?=[^0-9]*+\Z)", text):
        before, after = text[: digits.start()], text[digits.end() :]
        return [f"{before}{int(digits[0]) + abs(offset)}{after}" for offset in _OFFSETS]
    return [text + _WORDS[0], _WORDS[1] + text, _WORDS[2] * (1 + (text == _WORDS[2]))]
