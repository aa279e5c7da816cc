"""Reading TOML that anyone may have written."""

import re
import tomllib
from collections.abc import Callable
from typing import Any

from camayoc._base import limits

# A string's end is optional, so that one left open is passed over once.
_TEXT = re.compile(
    r"""\#[^\n]*+
    | "{3} (?:[^"\\]++|\\.|"(?!""))*+ "{0,5} | '{3} (?:[^']++|'(?!''))*+ '{0,5}
    | " (?:[^"\\\n]++|\\.)*+ "? | ' [^'\n]*+ '?""",
    re.X | re.S,
)
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{limits.NESTING_DEPTH}}}")


def loads(text: str, parse_float: Callable[[str], Any] = float) -> dict[str, Any]:
    """As tomllib's, whose time and memory are quadratic in the parts of a dotted key."""
    if text.count(".") >= limits.NESTING_DEPTH and _DEEP_KEY.search(_TEXT.sub("_", text)):
        raise ValueError(f"a key is nested more than {limits.NESTING_DEPTH} deep")
    return tomllib.loads(text, parse_float=parse_float)
