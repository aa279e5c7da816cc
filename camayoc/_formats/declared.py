"""The `--declared` file: a JSON array of decisions that are kept outside the store."""

import json
import re
from typing import Any, NamedTuple

from camayoc._base.errors import UnreadableError
from camayoc._base.files import StrPath, read_text

_EXAMPLE = '[{"iri": "urn:example:d1", "text": "PostgreSQL for the job queue", "decided_by": "ryu"}]'
_NAMES = {"iri": "iri", "text": "text", "decidedby": "decided_by"}


class Declared(NamedTuple):
    iri: str
    text: str
    decided_by: str


def read_declared(file: StrPath) -> list[Declared]:
    """The file's decisions. Keys may be in any case, and others than ours are ignored."""
    from camayoc._base.strict_json import refuse_deep_json

    text = read_text(file)
    refuse_deep_json(text)
    try:
        # Objects arrive as tuples of pairs, so that a repeated key is seen.
        entries = json.loads(text, object_pairs_hook=tuple, parse_int=float)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise UnreadableError(f"{file} is not JSON ({place}: {error.msg}). Write it as {_EXAMPLE}") from None
    if not isinstance(entries, list):
        raise UnreadableError(f"{file} must hold a JSON array of decisions, such as {_EXAMPLE}")
    decisions: dict[str, Declared] = {}
    for number, entry in enumerate(entries, 1):
        place = f"Entry {number} of {file}"
        decision = _decision(entry, place)
        if decisions.setdefault(decision.iri, decision) != decision:
            raise UnreadableError(f"{place} repeats the iri {decision.iri!r}. Give each decision its own.")
    return list(decisions.values())


def _decision(entry: Any, place: str) -> Declared:
    if not isinstance(entry, tuple):
        raise UnreadableError(f"{place} is not an object. Write the file as {_EXAMPLE}")
    fields: dict[str, str] = {}
    for key, value in entry:
        name = _NAMES.get(re.sub(r"[\s_-]", "", key.lower()))
        if name is None or value is None:
            continue
        if name in fields:
            raise UnreadableError(f'{place} gives "{name}" twice. Keep one.')
        if not isinstance(value, str) or re.search("[\ud800-\udfff]", value):
            raise UnreadableError(f'{place} has a "{name}" that is not text. Make it a JSON string.')
        fields[name] = value
    for name in ("iri", "text"):
        if not fields.get(name, "").strip():
            raise UnreadableError(f'{place} has no "{name}". Write the file as {_EXAMPLE}')
    return Declared(fields["iri"].strip(), fields["text"], fields.get("decided_by", "").strip() or "unknown")
