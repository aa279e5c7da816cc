"""Mapping a team's words for a record's stage to the five statuses."""

import re
from itertools import pairwise
from typing import NamedTuple

from camayoc._formats.adr import dates, english, words
from camayoc._formats.adr.header import Field, is_placeholder
from camayoc._formats.markdown import Line

SUPERSEDED = r"super[sc]ee?ded|replaced|obsoleted|overridden|overruled"
IN_PART = r"part(?:ly|ially|ial)|in parts?|mostly|largely"
# A remark that limits a supersession: "(retention only)", or "; the rest stands".
LIMITED = (
    r"\bonly ?(?:$|[).,;])|\( ?only\b|\bon the (?:question|point|matter|subject|topic) of\b"
    r"|\b(?:rest|remainder|otherwise|everything else|other (?:parts|points|decisions|sections))\b"
    r"[^.;]{0,60}\b(?:stands?|remains?|stays?|holds?|appl(?:y|ies)|unchanged|unaffected|valid|in force)\b"
)

_STAGE = {"proposed": 0, "accepted": 1, "rejected": 2, "deprecated": 2, "superseded": 2}
_PARTLY = re.compile(
    rf"\b(?:(?:{IN_PART})[ -](?:{SUPERSEDED}|deprecated)|(?:{SUPERSEDED}|deprecated)[ (,-]+(?:{IN_PART}))\b",
    re.IGNORECASE,
)
_ENDS_IN_PART = re.compile(rf"\b(?:{IN_PART})\s*(?:$|[).,;:—–])|{LIMITED}", re.IGNORECASE)
_EMOJI = {"✅": "accepted", "✔": "accepted", "❌": "rejected", "🤔": "proposed", "🚧": "proposed"}
_UNTICKED = r"\[ \]|[☐⬜◻□🔲]"
_BOX = re.compile(rf"({_UNTICKED})|\[[xX]\]|[✅☑☒✔■🔳]")
_NAMES_ANOTHER = re.compile(r"\b(?:super[sc]edes|replaces|amends|extends|relate[sd])\b", re.IGNORECASE)
_THE_PROPOSAL = re.compile(r"propos(?:al|ition|ta)|propuesta|vorschlag|entwurf|rfc|idea|draft|提案", re.I)
_DENIED = re.compile(r"(?:\b(?:not|never|no)|n['’]t)(?: (?:been|be|fully))?[ -]*$", re.IGNORECASE)
# A later line changes the status only if it is an entry such as "Rejected on 3 May", not prose.
_BARE_END = re.compile(r"\s*(?:$|[^\w\s:]|:\s*(?:$|\d)|\d|(?:on|in|as of)\b)", re.IGNORECASE)
_REMARK = re.compile(
    r"\s*(?::|(?:by|after|following|since|at|with|per|due|because|as|for|le|am|el|em|par|por|von|durch|nach"
    r"|après|tras|após)\b|[^\x00-\u024f])",
    re.IGNORECASE,
)
_THEN = re.compile(r"(?:[,;.(–—-]|\b(?:and|but|now|then|later|since)) *$", re.IGNORECASE)
_THEN_ENDS = re.compile(r" *(?:$|[).]|(?:(?:on|in|since|as of) |\()?\d{4}|in favou?r)", re.IGNORECASE)
_BY_A_WHOLE = re.compile(
    rf"(?: (?:on )?[\d/.-]{{6,10}})? by\b"
    rf"(?!.*(?:§|\b(?:{IN_PART}|for|only|sections?|regarding)\b|{LIMITED}))",
    re.IGNORECASE,
)
# Alone these are a status. After one they are a plan: "Accepted. Deprecate in 2030."
_PLAN = re.compile(r"(?:adopt|approve|abandon|cancel|decline|deprecate|sunset|withdraw)\b", re.IGNORECASE)
_LONGEST_LINE = 1000


class Status(NamedTuple):
    """The status, None if its words are unknown; the words; and whether they say "partly superseded"."""

    value: str | None
    text: str | None
    partly_superseded: bool = False


def read_status(field: Field) -> Status:
    """The status that a field gives. Where it lists a history, the latest entry counts."""
    lines = [line for line in field.lines if _ticked(line.text).strip()]
    entries = [(line, _read_line(line)) for line in lines]
    known = [
        status
        for number, (line, status) in enumerate(entries)
        if status.value and (not number or _is_entry(line))
    ]
    if not known:
        return Status(None, entries[0][1].text if entries else None)
    is_ticked = all(_BOX.match(line.text) for line in field.lines) and len(lines) < len(field.lines)
    if len({status.value for status in known}) > 2 and not (is_ticked or re.search(r"\d", field.text)):
        return Status(None, field.text)
    latest = _latest([status for status in known if not _is_remark(status)] or known)
    partly = any(status.partly_superseded for status in known)
    return latest._replace(partly_superseded=partly) if latest else Status(None, field.text)


def _latest(history: list[Status]) -> Status | None:
    """By date, else by how far along each is, since a history runs either way. None if that is unclear."""
    days = [written.readings for status in history if (written := dates.find(status.text or ""))]
    stages = [_STAGE[status.value or ""] for status in history]
    values = {status.value for status in history}
    if len(days) == len(history) and all(len(readings) == 1 for readings in days):
        latest = history[max(range(len(history)), key=lambda at: (days[at], stages[at], at))]
        # "Review on 3 May" may be a date in the diary.
        return None if latest.value == "proposed" and "accepted" in values else latest
    if any(pair == ("rejected", "accepted") for pair in pairwise(status.value for status in history)):
        return None
    furthest = [status for status, stage in zip(history, stages, strict=True) if stage == max(stages)]
    return furthest[0 if stages[0] > stages[-1] else -1]


def _is_remark(status: Status) -> bool:
    """An entry such as "Amended by ...", which leaves the status as it was."""
    return status.partly_superseded or re.match(r"(?i)[\W\d]*amended", status.text or "") is not None


def _is_entry(line: Line) -> bool:
    text = _ticked(english.about_links(line.part(0, _LONGEST_LINE)).text)
    written = dates.find(text)
    text = re.sub(
        r"(?i)^(?:[\W_]|v?\d|is\b|update[d:]?|now\b)*+",
        "",
        text.replace(written.text, "") if written else text,
    )
    found = next(words.statuses_in(text), None)
    if _PARTLY.match(text):
        return True
    if not found or words.count(text[: found.start].removeprefix("已")) or _PLAN.match(text, found.start):
        return False
    if _BARE_END.match(text, found.end):
        return True
    # "Rejected: Kafka" is about an option, and "Approved by Ann" may be about a rejection.
    is_plain = _STAGE[found.name] == 2 and not text[found.end :].startswith(":")
    return bool((written or is_plain or found.name == "superseded") and _REMARK.match(text, found.end))


def _read_line(line: Line) -> Status:
    raw = " ".join(line.text.split())
    line = english.about_links(line.part(0, _LONGEST_LINE))
    said = " ".join(_ticked(line.text).split())
    if is_placeholder(raw) or _lists_choices(said):
        return Status(None, raw)
    text = _own_words(line)
    found = _stated(text)
    if not found:
        has_words = next(words.statuses_in(text), None) is not None
        return Status(next((v for emoji, v in _EMOJI.items() if emoji in raw and not has_words), None), raw)
    first, partly = found[0], _PARTLY.search(text)
    if (partly and partly.start() <= first.start) or (
        first.name == "superseded" and _ENDS_IN_PART.search(said)
    ):
        return Status("accepted", raw, True)
    value = first.name
    for later in found[1:]:
        if _STAGE[later.name] > _STAGE[value] and _is_next_stage(text, later, said):
            value = later.name
    in_sentence = {each.name for each in found if not re.search(r"[.;(]", text[first.end : each.start])}
    if value == first.name and words.count(text[: first.start]) > 2 and len(in_sentence) > 1 and not partly:
        return Status(None, raw)
    return Status(value, raw, partly is not None)


def _stated(text: str) -> list[words.Found]:
    """The statuses in a text, less those that it denies, and less the subject of "Proposal rejected"."""
    found = [
        each
        for each in words.statuses_in(text)
        if not _DENIED.search(english.about_choices(text[max(0, each.start - 20) : each.start]))
        and not text.startswith(("しない", "せず", "されず", "されない"), each.end)
    ]
    if found[1:] and _THE_PROPOSAL.fullmatch(text, found[0].start, found[0].end):
        between = text[found[0].end : found[1].start]
        if re.fullmatch(r" *(?:(?:is|was|has been|を|は) *)?", between):
            return found[1:]
    return found


def _is_next_stage(text: str, later: words.Found, whole: str) -> bool:
    """Whether words go on as in "Accepted, later withdrawn". `whole` has the links too."""
    if not _THEN.search(text, max(0, later.start - 10), later.start) or _PLAN.match(text, later.start):
        return False
    if later.name == "accepted":
        return dates.find(text[later.end : later.end + 25]) is not None
    if later.name == "superseded" and (by := _BY_A_WHOLE.match(text, later.end)):
        return _BY_A_WHOLE.search(whole, max(0, whole.find(text[later.start : by.end()]))) is not None
    return bool(_THEN_ENDS.match(text, later.end)) and " by" not in text[later.end : later.end + 15]


def _ticked(text: str) -> str:
    """Without the choices whose boxes are empty."""
    boxes = [*_BOX.finditer(text), None]
    if not any(box and box[1] for box in boxes):
        return re.sub(r"^\s*\[[xX]\]", "", text)
    ticked = (text[box.end() : end and end.start()] for box, end in pairwise(boxes) if box and not box[1])
    return ", ".join(ticked)


def _own_words(line: Line) -> str:
    """The last step of "Proposed → Accepted", up to any other record, whose title may hold any word."""
    start = next((link.start for link in line.links if words.count(line.text[: link.start])), len(line.text))
    text = re.sub(r"(?<!\w):[a-z_]+:", "", _ticked(line.text[:start])).replace("_", " ")
    first, *steps = (" ".join(step.split()) for step in re.split(r"→|->|=>", text))
    text = next((step for step in reversed(steps) if _starts_with_status(step)), first)
    return _NAMES_ANOTHER.split(text)[0]


def _starts_with_status(text: str) -> bool:
    found = next(words.statuses_in(text), None)
    return bool(_PARTLY.match(text) or (found and not words.count(text[: found.start])))


def _lists_choices(text: str) -> bool:
    """Whether this is still a template's "proposed | accepted | rejected"."""
    choices = [choice for choice in re.split(r"[|/,]| or ", text) if not re.search(r"\d", choice)]
    kinds = {
        found.name
        for choice in choices
        for found in words.statuses_in(choice)
        if words.count(choice[: found.start] + choice[found.end :]) <= (not choice.isascii()) * 2
    }
    return len(kinds) > 2 or ({"proposed", "accepted"} <= kinds and bool(choices[1:]) and "," not in text)
