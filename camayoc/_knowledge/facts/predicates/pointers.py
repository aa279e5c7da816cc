"""Following a JSON Pointer (RFC 6901) into JSON, TOML or YAML."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from camayoc._base.errors import UnreadableError
from camayoc._knowledge.facts.predicates import values
from camayoc._knowledge.facts.predicates.spans import Document, Span, quoted

_FORMATS = {"json": "JSON", "toml": "TOML", "yaml": "YAML", "yml": "YAML"}
_INDEX = re.compile(r"0|[1-9][0-9]{0,14}")


class Absent(NamedTuple):
    """A well-formed document lacks the value. `nearest` is what it has in the place."""

    reason: str
    nearest: str


def follow(span: Span, pointer: str) -> Span | Absent:
    """The value under the pointer. Raises UnreadableError if the span is not a document."""
    keys = [key.replace("~2", ":").replace("~1", "/").replace("~0", "~") for key in pointer.split("/")[1:]]
    value = _parse(span.document, keys[0] if keys else None)
    for key in keys:
        if isinstance(value, dict) and key in value:
            value = values.member(value, key)
        elif isinstance(value, list) and _INDEX.fullmatch(key) and int(key) < len(value):
            value = value[int(key)]
        else:
            return Absent(f"The document has nothing at {quoted(pointer)}.", _outline(value))
    value = values.clean(value)
    text = values.spell(value)
    return Span(text, (text,), Document(text), value)


def _outline(value: Any) -> str:
    """Keys and not values, since a neighbour that nobody asked about may be a secret."""
    if isinstance(value, dict):
        return f"keys: {', '.join(value)}" if value else "{}"
    return f"an array of {len(value):,}" if isinstance(value, list) else values.spell(values.clean(value))


def _parse(document: Document, first_key: str | None) -> Any:
    text = document.text
    if not text.strip():
        raise UnreadableError("The text is empty, so it is not JSON, TOML or YAML.")
    if re.match(r"\s*<[!?A-Za-z]", text):
        raise UnreadableError("The text is HTML or XML, perhaps an error page, and not JSON, TOML or YAML.")
    if format := _FORMATS.get(document.format):
        try:
            value = _load(text, format, first_key)
        except ValueError as error:
            raise UnreadableError(f"The text is not valid {format}: {str(error)[:200]}.") from None
        if first_key is None or isinstance(value, dict | list):
            return value
        raise UnreadableError(f"The text is not a {format} object or array.")
    for format in ("JSON", "TOML", "YAML"):
        with suppress(ValueError):
            value = _load(text, format, first_key)
            if _is_plausible(value, format, first_key):
                return value
    raise UnreadableError("The text is not a JSON, TOML or YAML document.")


def _load(text: str, format: str, first_key: str | None) -> Any:
    if format == "JSON":
        return values.load(text)
    if format == "TOML":
        from camayoc._base import toml

        return toml.loads(text, parse_float=lambda written: values.scalar(written.replace("_", "")))
    from camayoc._knowledge.facts.predicates import yaml_values

    documents = yaml_values.load(text)
    if len(documents) > 1 and first_key is not None and not _INDEX.fullmatch(first_key):
        raise UnreadableError(
            f"The text holds {len(documents):,} YAML documents. Start the pointer with an index, such as /0."
        )
    return documents[0] if len(documents) == 1 else documents or None


def _is_plausible(value: Any, format: str, first_key: str | None) -> bool:
    """Whether a guessed format is right. A comment is valid TOML, and "Error: try later" is valid YAML."""
    if format == "JSON":
        return first_key is None or isinstance(value, dict | list)
    if not value or not isinstance(value, dict | list):
        return False
    if format == "TOML" or isinstance(value, list) or first_key in value:
        return True
    if any(isinstance(item, dict | list) for item in value.values()):
        return True
    sentences = all(isinstance(item, str) and " " in item for item in value.values())
    return not sentences and not any(" " in key or key.istitle() or key == "error" for key in value)
