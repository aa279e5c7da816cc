"""A decision or a lesson on one line, for a model to read. It gives what was said, and judges nothing.

A line is its name, its standing in brackets, and labelled quotations, none of which repeats another.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from camayoc._agents.quoting import one_line, quoted
from camayoc._base import limits

Row = Mapping[str, Any]

_LEAD = "an unreviewed lead"
_STATUSES = {
    "proposed": "only proposed",
    "rejected": "REJECTED",
    "deprecated": "DEPRECATED",
    "superseded": "SUPERSEDED",
}
_PLAIN_NAME = re.compile(r"ADR-\d{1,9}|[0-9a-f]{1,64}")
_FORMULA = re.compile(r"\AChosen option:\s*", re.I)
_WORD = re.compile(r"\w+")
_LEAST_QUOTED = 30
_LEAST_REPEATED = 16
_REFERENCES_SHOWN = 3


class _Part(NamedTuple):
    """`share` is its claim on the room, where the line cannot hold all."""

    label: str
    text: str | None
    share: int = 1


def decision_line(row: Row, limit: int = limits.LINE_CHARACTERS) -> str:
    """`row` is a `Decision`, `Match` or `Rule`. Its texts are cut to `limit`, but no name or warning is."""
    title, chose = row["title"], _FORMULA.sub("", row["chose"])
    is_rule = row["origin"] == "rule"
    # A title that was not given is the choice, or the start of it.
    is_titled = not (is_rule or _words(chose).startswith(_words(title)))
    parts = [
        _Part("", title, 4) if is_titled else _Part("", chose, 8),
        _Part("chose", chose if is_titled else None, 4),
        _Part("over", "; ".join(row.get("over") or ()), 2),
        _Part("why", row.get("why"), 2),
        _Part("it says", None if is_rule else row.get("passage"), 3),
        _Part("under", row.get("section") if is_rule else None),
        _Part("only for", ", ".join(row["paths"]), 4),
        _Part("the code departs from it:", row.get("drift"), 3),
    ]
    name = row["ref"] if _PLAIN_NAME.fullmatch(row["ref"]) else quoted(row["ref"])
    source = row["source"]
    ending = f"; in {quoted(source)}" if source and not row["ref"].startswith(source) else ""
    if (row.get("writer") or {}).get("role") == "agent" or row.get("evidence_absent"):
        ending += attributed(row)
    opening, ending = f"- {name} [{', '.join(_standing(row))}]", ending + _broken(row)
    line = _line(opening, parts, ending, limit)
    if row.get("part") == "context" and quoted(row["passage"], limit) not in line:
        # Half a sentence of background is not worth its room.
        return _line(opening, [part for part in parts if part.label != "it says"], ending, limit)
    return line


def lesson_line(lesson: Row, limit: int = limits.LINE_CHARACTERS) -> str:
    """`lesson` is a `Lesson`: a note or a usable fact."""
    tags = [lesson["provenance"] or "untagged", *[_LEAD] * (lesson["provenance"] == "inferred")]
    parts = [
        _Part("", lesson["text"], 8),
        _Part("in" if lesson["key"] else "for", ", ".join(lesson["paths"])),
    ]
    return _line(f"- {lesson['kind']} [{', '.join(tags)}]", parts, attributed(lesson), limit)


def attributed(row: Row) -> str:
    """Who wrote a record, and on what evidence."""
    writer, evidence = row.get("writer"), row.get("evidence")
    said = f"; written by {quoted(writer['name'], 60)} ({one_line(writer['role'])})" if writer else ""
    if evidence and evidence not in (row.get("source"), f"{row.get('source')}:{row.get('line')}"):
        said += f"; evidence {quoted(evidence, 120)}" + ", which DOES NOT EXIST" * row["evidence_absent"]
    elif row.get("evidence_absent"):
        said += "; that source DOES NOT EXIST"
    return said


def _standing(row: Row) -> list[str]:
    by = f" by {quoted(row['by'], 40)}" if row["by"] and row["origin"] == "recorded" else ""
    tags = [
        (row["provenance"] or "untagged") + by,
        row["provenance"] == "inferred" and _LEAD,
        _STATUSES.get("superseded" if row["superseded_by"] else row["status"]),
        row.get("amended_by") and "AMENDED in part",
        row.get("amends") and "an amendment",
        row["uncommitted"] and "uncommitted",
    ]
    return [tag for tag in tags if tag]


def _broken(row: Row) -> str:
    named = [
        quoted(each["reference"], 80) + (f" (now {quoted(each['now'], 80)})" if each["now"] else "")
        for each in row["broken"][:_REFERENCES_SHOWN]
    ]
    more = f" and {len(row['broken']) - len(named):,} more" * (len(row["broken"]) > len(named))
    return f"; it stands, but the repository lacks {', '.join(named)}{more}" if named else ""


def _line(opening: str, parts: Sequence[_Part], ending: str, limit: int) -> str:
    """The short texts are whole, and the long ones divide the rest of the room by their shares."""
    most = 4 * limit
    parts = [part._replace(text=part.text[:most]) for part in parts if part.text]
    openings = [_opening(part) for part in parts]
    unit = limit
    while True:
        said, whole, shown = "", "", list[str]()
        for (label, text, share), start in zip(parts, openings, strict=True):
            room = max(unit * share, _LEAST_QUOTED)
            # A choice that holds its own reason may be cut in the middle of it.
            if text and not (start and start in whole and start[:_LEAST_REPEATED] in said):
                shown.append(f"{label} {quoted(text, room)}".lstrip())
                said, whole = said + _words(one_line(text)[:room]), whole + _words(text)
        line = f"{opening} {'; '.join(shown)}{ending}"
        if len(line) <= limit or unit <= 1:
            return line
        unit = unit * 9 // 10


def _opening(part: _Part) -> str:
    """The words by which a part is known to repeat another. An option or a path is news all the same."""
    if part.label in ("", "over", "only for", "for", "in"):
        return ""
    words = _words(_FORMULA.sub("", part.text or ""))[: 3 * _LEAST_QUOTED]
    return words if words.strip() else ""


def _words(text: str) -> str:
    """Without markup, case or spacing, in which two copies of a text may differ."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "
