"""YAML as JSON values, with scalars kept as written.

PyYAML's loaders read `no` as false and `1.10` as 1.1, let aliases multiply without bound, and overflow the C
stack on deep nesting. So values are built from its parser's events. Tags are ignored.
"""

from collections.abc import Iterator
from typing import Any

import yaml

from camayoc._base import limits
from camayoc._base.errors import UnreadableError
from camayoc._knowledge.facts.predicates import values


def load(text: str) -> list[Any]:
    """The documents that are not empty. Raises ValueError for bad syntax, UnreadableError past a limit."""
    events = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    builder = _Builder(events)
    try:
        documents = [builder.value(next(events)) for e in events if isinstance(e, yaml.DocumentStartEvent)]
    except yaml.MarkedYAMLError as error:
        line = f" (line {error.problem_mark.line + 1})" if error.problem_mark else ""
        raise ValueError(f"{error.problem}{line}") from None
    except yaml.YAMLError:
        raise ValueError("it holds a control character") from None
    return [document for document in documents if document != ""]


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0
        self._aliased = 0

    def value(self, event: Any, depth: int = 0) -> Any:
        values.check_depth(depth)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor))
        before = self._size
        self._size += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value)
            value = event.value if event.style or event.tag else values.scalar(event.value)
        else:
            value = []
            while not isinstance(child := next(self._events), yaml.CollectionEndEvent):
                value.append(self.value(child, depth + 1))
            if isinstance(event, yaml.MappingStartEvent):
                value = _mapping(list(zip(value[::2], value[1::2], strict=True)))
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _alias(self, anchor: str) -> Any:
        if anchor not in self._anchors:
            raise ValueError(f"the alias *{anchor} is undefined or refers to itself")
        value, size = self._anchors[anchor]
        self._size += size
        self._aliased += size
        if self._aliased > limits.YAML_ALIAS_CHARACTERS:
            raise UnreadableError(
                f"The YAML's aliases expand to more than {limits.YAML_ALIAS_CHARACTERS:,} characters."
            )
        return value


def _mapping(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    """A mapping's own keys win over those merged with `<<`, and an earlier merge over a later."""
    if any(isinstance(key, dict | list) for key, _ in pairs):
        raise ValueError("a key is not a scalar")
    found = values.mapping((values.spell(key), value) for key, value in pairs if key != "<<")
    for merged in (value for key, value in pairs if key == "<<"):
        for parent in merged if isinstance(merged, list) else [merged]:
            if not isinstance(parent, dict):
                raise ValueError("<< merges something that is not a mapping")
            for key, value in parent.items():
                found.setdefault(key, value)
    return found
