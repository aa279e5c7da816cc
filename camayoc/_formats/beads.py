"""Reading a beads export: one issue a line, or what `show --json` prints."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from camayoc._base import times
from camayoc._base.errors import CamayocError, UnreadableError
from camayoc._base.strict_json import parse_json
from camayoc._model.vocabulary import nfc

_NEVER = "0001-01-01T00:00:00Z"
"""Go's zero time."""


class Issue(NamedTuple):
    """Times are RFC 3339. `status`, `issue_type` and `labels` are in lower case."""

    id: str
    title: str
    status: str | None
    assignee: str | None
    issue_type: str | None
    labels: frozenset[str]
    created_at: str
    updated_at: str | None
    closed_at: str | None
    blocked_on: list[str]
    child_of: list[str]
    waits_for_all: list[str]
    waits_for_any: list[str]


DEPENDENCIES = ("blocked_on", "child_of", "waits_for_all", "waits_for_any")
"""The fields of an `Issue` that name others. The last two wait for the children of those that they name."""


def read_issues(text: str) -> Iterator[tuple[str, Issue | CamayocError]]:
    """Each issue, or why it cannot be read, with its place: `:LINE`, and `[N]` in an array."""
    for line, value in _values(text):
        for number, row in enumerate(value if isinstance(value, list) else [value], 1):
            place = f":{line}[{number}]" if isinstance(value, list) else f":{line}"
            try:
                yield place, row if isinstance(row, CamayocError) else _issue(row)
            except UnreadableError as error:
                yield place, error


def _values(text: str) -> Iterator[tuple[int, Any]]:
    # Not `splitlines`: a title may hold U+2028. Files that were joined have a byte order mark each.
    stripped = (line.removeprefix("\ufeff").strip() for line in re.split(r"\r\n?|\n", text))
    lines = [(number, line) for number, line in enumerate(stripped, 1) if line]
    if lines and not lines[0][1].endswith(("}", "]")):
        with suppress(CamayocError):
            yield lines[0][0], parse_json(text, "The file")
            return
    for number, line in lines:
        try:
            yield number, parse_json(line, "It")
        except CamayocError as error:
            yield number, UnreadableError(error.message.replace("line 1 column", "column"))


def _issue(value: object) -> Issue:
    row = _members(value, "It is not an issue, which is a JSON object.")
    if (kind := _word(row, "_type")) not in (None, "issue"):
        raise UnreadableError(f"It is not an issue: its _type is {kind!r}.")
    name, title, created_at = _id(row, "id"), _text(row, "title"), _time(row, "created_at")
    if not name or not title or not created_at:
        missing = "id" if not name else "title" if not title else "created_at"
        raise UnreadableError(f"It has no {missing}. An issue needs id, title and created_at.")
    status = _word(row, "status")
    return Issue(
        id=name,
        title=title,
        status=status and re.sub(r"[ -]", "_", status),
        assignee=_text(row, "assignee"),
        issue_type=_word(row, "issue_type"),
        labels=_labels(row),
        created_at=created_at,
        updated_at=_time(row, "updated_at"),
        closed_at=_time(row, "closed_at"),
        **_dependencies(row, name),
    )


def _dependencies(row: dict[str, Any], name: str) -> dict[str, list[str]]:
    try:
        links = sorted(set(_links(row, name)))
        return {field: [target for kind, target in links if kind == field] for field in DEPENDENCIES}
    except UnreadableError as error:
        raise UnreadableError(
            f"Its dependencies cannot be read, so it would seem unblocked. {error}"
        ) from None


def _links(row: dict[str, Any], name: str) -> Iterator[tuple[str, str]]:
    listed, count = row.get("dependencies"), row.get("dependency_count")
    if not isinstance(listed, list | None):
        raise UnreadableError("They are not a list.")
    if re.fullmatch(r"[0-9]{1,9}", str(count)) and int(str(count)) > len(listed or []):
        raise UnreadableError(f"It counts {count} and lists {len(listed or [])}. Use a full export.")
    for value in listed or []:
        link = _members(value, "One is not a JSON object.")
        # `show --json` lists the other issue itself, and an export lists the link.
        shown = "dependency_type" in link and "depends_on_id" not in link
        target = _id(link, "id" if shown else "depends_on_id")
        kind = _word(link, "type") or _word(link, "dependency_type")
        if not target or not kind:
            raise UnreadableError("One lacks depends_on_id or type.")
        if _id(link, "issue_id") not in (None, name):
            raise UnreadableError("One has the issue_id of another issue.")
        kind = re.sub("[ _]", "-", kind)
        if kind in ("blocks", "conditional-blocks"):
            yield "blocked_on", target
        elif kind == "parent-child":
            yield "child_of", target
        elif kind == "waits-for":
            metadata = _metadata(link)
            yield "waits_for_any" if metadata.get("gate") == "any-children" else "waits_for_all", target
            if metadata.get("also_blocks") is True:
                yield "blocked_on", target


def _metadata(link: dict[str, Any]) -> dict[str, Any]:
    """An export holds it as JSON text."""
    value = link.get("metadata") or {}
    if isinstance(value, str):
        with suppress(CamayocError):
            value = parse_json(value, "It") or {}
    return _members(value, "The metadata of one is not a JSON object.")


def _members(value: object, complaint: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UnreadableError(complaint)
    members = {key.strip().lower(): member for key, member in value.items()}
    if len(members) < len(value):
        raise UnreadableError("Two of its fields have the same name but for case.")
    return members


def _text(row: dict[str, Any], field: str) -> str | None:
    value = row.get(field)
    if not isinstance(value, str | None):
        raise UnreadableError(f"Its {field} is not a string.")
    if value and re.search("[\ud800-\udfff]", value):
        raise UnreadableError(f"Its {field} is not valid Unicode.")
    return nfc(value or "").strip() or None


def _word(row: dict[str, Any], field: str) -> str | None:
    return (_text(row, field) or "").lower() or None


def _id(row: dict[str, Any], field: str) -> str | None:
    return str(row[field]) if type(row.get(field)) is int else _text(row, field)


def _time(row: dict[str, Any], field: str) -> str | None:
    if (text := _text(row, field)) in (None, _NEVER):
        return None
    if not text or times.nanoseconds(text) is None:
        raise UnreadableError(
            f"Its {field}, {text!r:.60}, is not a time with an offset, such as 2026-03-01T09:30:00Z."
        )
    return times.rfc3339(text)


def _labels(row: dict[str, Any]) -> frozenset[str]:
    labels = row.get("labels") or []
    if not isinstance(labels, list) or not all(isinstance(label, str) for label in labels):
        raise UnreadableError("Its labels are not a list of strings.")
    return frozenset(nfc(label).strip().lower() for label in labels)
