"""Errors speak of RDF properties and of commands. An agent has arguments and tools instead."""

import re
from collections.abc import Collection

from camayoc._base.errors import CamayocError, Violation
from camayoc._model.vocabulary import shorten

_ARGUMENTS = {
    "cam:provenance": "provenance",
    "cam:evidence": "evidence",
    "cam:declaredBy": "by",
    "cam:chose": "choice",
    "rdfs:label": "title",
    "cam:rationale": "why",
    "cam:over": "over",
    "cam:about": "about",
    "cam:supersedes": "supersedes",
    "cam:key": "key",
    "cam:value": "value",
    "cam:halfLife": "half_life",
    "cam:sourceHint": "ground",
    "cam:content": "content",
}
_PHRASES = (
    (r"`camayoc competency QUESTION`", "`ask` with `question`"),
    (r"`camayoc (search|ask)`", r"`\1`"),
    (r"--param ([\w-]+)=(\w+)", r'`param` {"\1": \2}'),
    (r", or raise the timeout", ""),
)


def reword(error: CamayocError, arguments: Collection[str]) -> None:
    """Change the error in place, so that it keeps its class and whatever else it carries."""
    names = {term: f"`{name}`" for term, name in _ARGUMENTS.items() if name in arguments}
    for pattern, replacement in _PHRASES:
        error.message = re.sub(pattern, replacement, error.message)
    if "provenance" in arguments:
        error.violations = [_in_arguments(violation, names) for violation in error.violations]


def _in_arguments(violation: Violation, names: dict[str, str]) -> Violation:
    message = re.sub(r"\b(?:cam|rdfs):\w+", lambda term: names.get(term[0], term[0]), violation.message)
    term = shorten(violation.path) if violation.path else None
    if term and term not in names:
        message += f" No argument sets {term}: send the record as RDF with `write`."
    elif term and names[term] not in message:
        message = f"{names[term]}: {message}"
    return violation._replace(message=message)
