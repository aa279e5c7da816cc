"""The grammar of predicates, and what a spec alone shows about a check."""

import operator
import re
from typing import NamedTuple

from camayoc._base.errors import UsageError
from camayoc._knowledge.facts.predicates import spans
from camayoc._knowledge.facts.predicates.spans import normalise, quoted

OPERATORS = {
    **dict.fromkeys(("<", "lt"), operator.lt),
    **dict.fromkeys(("<=", "le"), operator.le),
    **dict.fromkeys((">", "gt"), operator.gt),
    **dict.fromkeys((">=", "ge"), operator.ge),
    **dict.fromkeys(("==", "=", "eq"), operator.eq),
}
_NAMES = ("exists", "equals", "contains", "matches", "num", "ptr")
_POINTER_END = rf":(?=(?:{'|'.join(_NAMES)})(?::|\Z))"


class Predicate(NamedTuple):
    """Pointers to follow in turn, then a test. The argument is a literal, a pattern or a bound."""

    pointers: tuple[str, ...]
    name: str
    argument: str | None = None
    operator: str = ""


def parse(spec: str) -> Predicate:
    pointers = []
    name, colon, rest = normalise(spec).strip().partition(":")
    while name == "ptr" and colon:
        pointer, then = _split_pointer(rest)
        pointers.append(pointer)
        name, colon, rest = then.partition(":")
    if name == "num":
        return Predicate(tuple(pointers), name, *_bound(rest))
    if name == "matches" and colon:
        spans.search(rest, "")
    elif name not in ("equals", "contains") and (name != "exists" or colon):
        raise UsageError(
            f"{quoted(spec)} is not a predicate. Use exists, equals[:TEXT], contains[:TEXT], "
            "matches:REGEX, num:OP:N or ptr:POINTER[:PREDICATE]."
        )
    return Predicate(tuple(pointers), name, rest if colon else None)


def ignores_claim(predicate: str) -> bool:
    """Whether the outcome is the same whatever the fact's value is."""
    parsed = parse(predicate)
    return parsed.name == "exists" or parsed.argument is not None


def always_passes(predicate: str) -> bool:
    """Whether the predicate asks for nothing: an empty literal, or a pattern or bound that anything meets."""
    _, name, argument, sign = parse(predicate)
    if argument is None:
        return False
    if name == "matches":
        samples = [*map(chr, range(33, 127)), "é", "字", "Any text, 42 " * 100]
        return all(spans.search(argument, sample) is not None for sample in samples)
    if name == "num":
        extremes = (-1.7e308, 1.7e308)
        return all(OPERATORS[sign](extreme, float(argument)) for extreme in extremes)
    return not argument.strip()


def _split_pointer(text: str) -> tuple[str, str]:
    """A pointer runs to the first colon that a predicate's name follows, so it may hold other colons."""
    pointer, *then = re.split(_POINTER_END, text, maxsplit=1)
    if pointer[:1] not in ("", "/") or re.search(r"~(?![012])", pointer):
        raise UsageError(
            f"{quoted(pointer)} is not a JSON Pointer. Start it with /, as in ptr:/project/name:equals, "
            "and within a key write ~ as ~0 and / as ~1."
        )
    if not then and ":" in pointer:
        _refuse_misspelling(pointer)
    return pointer, then[0] if then else "exists"


def _refuse_misspelling(pointer: str) -> None:
    """Otherwise `ptr:/owner:equal` would ask whether the key `owner:equal` exists."""
    from difflib import get_close_matches

    for word in pointer.split(":")[1:]:
        if not word or get_close_matches(word.strip().lower(), _NAMES, cutoff=0.8):
            raise UsageError(
                f"{quoted(word)} is not a predicate. Use one of {', '.join(_NAMES)}; "
                "or, if it is part of the key, add :exists."
            )


def _bound(text: str) -> tuple[str, str]:
    from camayoc._knowledge.facts.predicates.values import number

    sign, _, bound = (part.strip() for part in text.partition(":"))
    if sign not in OPERATORS or number(bound) is None:
        raise UsageError(
            f"{quoted(f'num:{text}')} is not a comparison. Write num:OP:N, as in num:>=:100, "
            f"where OP is one of {' '.join(OPERATORS)}."
        )
    return bound, sign
