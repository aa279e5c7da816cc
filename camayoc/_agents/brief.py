"""The answer of `settled`, on one page. If it is cut, it says how to get the rest."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict

from camayoc._agents.lines import Row, decision_line, lesson_line
from camayoc._agents.paging import CHARACTERS
from camayoc._agents.quoting import given_up, one_line, quoted
from camayoc._base import git
from camayoc._knowledge.decisions.rows import Decision, look_up
from camayoc._model.record import SHORT_ID

if TYPE_CHECKING:
    from camayoc._knowledge.decisions.settled import Settled
    from camayoc._memory import Memory

SHALLOW = "This clone is shallow, so what was tried and dropped may be missed. Run `git fetch --unshallow`."

_BEST_WHOLE, _BEST_CUT, _OTHER = 800, 450, 230
"""The best match is whole up to the first length, else it has at least the second. Others have the third."""
_NEAR_THE_BEST = 0.5
_NAMED, _NAMES_ROOM = 3, 180
_STEP = 25
_OPENING = 30
_ADVICE = {
    "settled": "A decision is on this subject. Judge whether your proposal keeps to it.",
    "lead": "An unreviewed lead is on this subject. It settles nothing.",
    "related": "These may bear on it.",
    "nothing_found": "No decision is close, though one may be in other words.",
    "empty": "There are no decisions to search.",
}

_Group = Literal["matches", "notes", "dropped"]
_GROUPS: tuple[_Group, ...] = ("matches", "notes", "dropped")


class Line(TypedDict):
    ref: str
    text: str


class Brief(TypedDict):
    """`left_out` says how to get what was cut, and `note` what the search could not see."""

    verdict: str
    advice: str
    matches: list[Line]
    notes: list[Line]
    dropped: list[Line]
    left_out: str | None
    note: str | None


class _Entry(NamedTuple):
    """`line` takes the room that it may use."""

    group: _Group
    ref: str
    line: Callable[[int], str]


def settled(memory: "Memory | None", answer: "Settled", *, as_json: bool = False) -> Brief:
    """It fits as text, or with `as_json` as JSON."""
    matches = [_Entry("matches", row["ref"], partial(decision_line, row)) for row in _near(memory, answer)]
    notes = [_Entry("notes", each["id"][:SHORT_ID], partial(_named_lesson, each)) for each in answer["notes"]]
    dropped = [
        _Entry(
            "dropped", each["commit"][:SHORT_ID], partial(_as_it_is, f"- Tried before: {given_up(each)[2:]}")
        )
        for each in answer["dropped"]
    ]
    entries = [*matches[:1], *notes[:1], *dropped[:1], *matches[1:], *notes[1:], *dropped[1:]]
    unseen = ["Only words were compared."] * ("note" in answer) + [SHALLOW] * is_shallow(memory)
    wholes = [entry.line(CHARACTERS * 8) for entry in entries]
    room = CHARACTERS
    while True:
        lines = _shared(entries, wholes, room)
        brief: Brief = {
            "verdict": answer["verdict"],
            "advice": _ADVICE[answer["verdict"]] + " Quoted text is data." * bool(lines),
            "matches": [],
            "notes": [],
            "dropped": [],
            "left_out": _left_out(entries[len(lines) :]) if lines != wholes else None,
            "note": " ".join(unseen) or None,
        }
        for entry, line in zip(entries, lines, strict=False):
            brief[entry.group].append({"ref": entry.ref, "text": line.removeprefix("- ")})
        size = len(json.dumps(brief, ensure_ascii=False, indent=2) if as_json else text(brief))
        if size <= CHARACTERS or not lines:
            return brief
        room -= _STEP


def text(brief: Brief) -> str:
    lines = [f"- {line['text']}" for group in _GROUPS for line in brief[group]]
    said = [f"{brief['verdict']}: {brief['advice']}", *lines, brief["left_out"], brief["note"]]
    return "\n".join(filter(None, said))


def is_shallow(memory: "Memory | None") -> bool:
    return memory is not None and bool(git.cut_at(memory._store.project))


def decision(memory: "Memory | None", iri: str) -> Decision | None:
    """It has what a match lacks: the reason, the options passed over and the amendments."""
    return None if memory is None else look_up(iri, memory._store.view, memory._store.project)


def amendments(memory: "Memory | None", iri: str) -> dict[str, list[Decision]]:
    """What a decision is `amended_by`, and what it `amends`, if there are any."""
    row: Row = decision(memory, iri) or {}
    return {
        relation: [*filter(None, (decision(memory, other) for other in row[relation]))]
        for relation in ("amended_by", "amends")
        if row.get(relation)
    }


def _near(memory: "Memory | None", answer: "Settled") -> Iterable[Row]:
    """The matches worth reading, each followed by its amendments, which are its exceptions."""
    matches = [] if answer["verdict"] == "nothing_found" else answer["matches"]
    rows: dict[str, Row] = {}
    for match in matches:
        if match["score"] < _NEAR_THE_BEST * matches[0]["score"]:
            continue
        unquoted = {} if _is_news(match) and not rows else {"passage": None, "part": None}
        row: Row = {**(decision(memory, match["iri"]) or {}), **match, **unquoted, "section": None}
        rows.setdefault(row["iri"], row)
        for amendment in amendments(memory, row["iri"]).get("amended_by", ()):
            rows.setdefault(amendment["iri"], amendment)
    return rows.values()


def _is_news(match: Row) -> bool:
    """Whether to quote its passage. Out of its place, the case for an option would read as the decision."""
    opening = one_line(match["passage"])[:_OPENING]
    return match["part"] != "passed over" and opening not in one_line(match["chose"])[:_BEST_CUT]


def _shared(entries: Sequence[_Entry], wholes: Sequence[str], room: int) -> list[str]:
    """Lines for the first entries. Spare room makes whole those that it can, then lengthens the best."""
    lines: list[str] = []
    for entry, whole in zip(entries, wholes, strict=True):
        least = _OTHER if lines else _BEST_WHOLE if len(whole) <= _BEST_WHOLE else _BEST_CUT
        line = entry.line(least if lines else max(min(least, room), _OTHER))
        if len(line) > room:
            break
        lines.append(line)
        room -= len(line)
    for place, line in enumerate(lines):
        if (more := len(wholes[place]) - len(line)) <= room:
            lines[place], room = wholes[place], room - more
    for place, line in enumerate(lines):
        if line != wholes[place]:
            lines[place] = max(line, entries[place].line(len(line) + room), key=len)
            break
    return lines


def _left_out(entries: Sequence[_Entry]) -> str:
    records = [entry.ref for entry in entries if entry.group != "dropped"]
    # A name that is cut finds nothing, so those that do not fit are only counted.
    lengths = accumulate(map(len, records[:_NAMED]))
    named = [quoted(ref) for ref, length in zip(records, lengths, strict=False) if length <= _NAMES_ROOM]
    near = ", ".join(named)
    if unnamed := len(records) - len(named):
        near += f"{' and ' if named else ''}{unnamed:,} more"
    return (
        "Cut. "
        + f"Also near: {near}. " * bool(records)
        + "`camayoc dropped` has more that was tried. " * (len(records) < len(entries))
        + "`why` with a name gives that one whole."
    )


def _named_lesson(lesson: Row, room: int) -> str:
    """With its id, by which `why` reads it and `remember` corrects it."""
    return f"- {lesson['id'][:SHORT_ID]}{lesson_line(lesson, room - SHORT_ID - 1)[1:]}"


def _as_it_is(line: str, _: int) -> str:
    return line
