"""Mapping a team's words for a record's stage to the five statuses."""

import re
from typing import NamedTuple

from camayoc._formats.adr import dates
from camayoc._formats.adr.header import Field, is_placeholder
from camayoc._formats.markdown import Line

SUPERSEDED = r"super[sc]ee?ded|replaced|obsoleted|overridden|overruled"
IN_PART = r"part(?:ly|ially|ial)|in parts?|mostly|largely"

_WORDS = re.compile(
    rf"\b(?:(?P<partly>(?:{IN_PART})[ -](?:{SUPERSEDED}|deprecated)"
    rf"|(?:{SUPERSEDED}|deprecated)[ (,-]+(?:{IN_PART}))"
    r"|(?P<proposed>propos(?:ed|al|ing|e)|draft(?:ed|ing)?|pending|on[ -]hold|wip|rfc|open|new|idea"
    r"|(?:in|under)[ -](?:progress|development|consideration|evaluation)|review(?:ing)?"
    r"|(?:not yet|to be|yet to be|ready for|needs|for) \w+|not decided|undecided|awaiting|waiting|deferred"
    r"|postponed|paused|parked|submitted|tentative|provisional|experimental|explor(?:ing|atory)|candidate"
    r"|investigating|evaluating|considering|request for comments?|last call|suggested|planned|writing"
    r"|discuss(?:ion|ing|ed)?|ideation|refinement|incubating|preliminary)"
    r"|(?P<rejected>not (?:accepted|approved|adopted|agreed|pursued)|reject(?:ed)?|declined|denied|refused"
    r"|withdrawn|abandoned|cancell?ed|dismissed|discarded|dropped|won['’]?t (?:do|fix))"
    rf"|(?P<superseded>{SUPERSEDED})"
    r"|(?P<deprecated>deprecated|obsolete|retired|archived|outdated|revoked|reverted|reversed|inactive"
    r"|expired|historical|no longer \w+)"
    r"|(?P<accepted>accept(?:ed)?|approved|agreed|adopted|decided|(?<!not )implemented|implementing|active"
    r"|final(?:i[sz]ed)?|done|completed?|ratified|confirmed|current|published|merged|resolved|committed"
    r"|in (?:force|effect|use)|effective|signed[ -]off|endorsed|amended|shipped|live))\b",
    re.IGNORECASE,
)
_EMOJI = {"✅": "accepted", "✔": "accepted", "❌": "rejected", "🤔": "proposed", "🚧": "proposed"}
# A later line changes the status only if it is a bare entry such as "Rejected on 3 May", not prose.
_ENTRY_END = re.compile(r"\s*(?:$|[^\w\s]|\d|(?:on|by|in|as of)\b)", re.IGNORECASE)
_THEN_SUPERSEDED = re.compile(
    rf"(?:[,;.(–—-]|\b(?:and|but|now|then|later)) *(?:{SUPERSEDED})"
    rf"(?:\W*$| by\b(?!.*(?:§|\b(?:{IN_PART}|for|only|sections?|regarding)\b)))",
    re.IGNORECASE,
)
_ENDS_IN_PART = re.compile(rf"\b(?:{IN_PART})\s*(?:$|[).,;:—–])", re.IGNORECASE)
_UNTICKED = re.compile(r"\s*(?:\[ \]|☐)")


class Status(NamedTuple):
    """The status, None if its words are unknown; the words; and whether they say "partly superseded"."""

    value: str | None
    text: str | None
    partly_superseded: bool = False


def read_status(field: Field) -> Status:
    """The status that a field gives. Where it lists a history, the latest entry counts."""
    lines = [line for line in field.lines if not _UNTICKED.match(line.text)]
    entries = [(line, _read_line(line)) for line in lines]
    known = [
        status
        for number, (line, status) in enumerate(entries)
        if status.value and (not number or _is_entry(line))
    ]
    if not known:
        return Status(None, entries[0][1].text if entries else None)
    if len({status.value for status in known}) > 2 and not re.search(r"\d", field.text):
        return Status(None, field.text)
    partly = any(status.partly_superseded for status in known)
    own = [status for status in known if not _is_remark(status)] or known
    days = [written.readings[0] for status in own if (written := dates.find(status.text or ""))]
    newest_first = len(days) == len(own) and days[0] > days[-1]
    return own[0 if newest_first else -1]._replace(partly_superseded=partly)


def _is_remark(status: Status) -> bool:
    """An entry such as "Amended by ...", which leaves the status as it was."""
    found = _WORDS.search(status.text or "")
    return status.partly_superseded or (found is not None and found[0].lower() == "amended")


def _is_entry(line: Line) -> bool:
    written = dates.find(line.text)
    text = re.sub(r"^\W*(?:x\])?\W*", "", line.text.replace(written.text, "") if written else line.text)
    found = _WORDS.match(text)
    if not found or (
        found.lastgroup != "superseded" and re.match(r"\s*(?::\s*[^\W\d]|by\b)", text[found.end() :])
    ):
        return False
    return _ENTRY_END.match(text, found.end()) is not None


def _read_line(line: Line) -> Status:
    raw = " ".join(line.text.split())
    text = re.split(r"→|->|=>", raw.replace("_", " "))
    latest = next((step for step in reversed(text[1:]) if _WORDS.match(step.strip())), text[0])
    if is_placeholder(raw) or _lists_choices(raw):
        return Status(None, raw)
    words = list(_WORDS.finditer(_own_words(line) if len(text) == 1 else latest))
    if not words:
        return Status(next((value for emoji, value in _EMOJI.items() if emoji in raw), None), raw)
    first = words[0].lastgroup
    if first == "partly" or (first == "superseded" and _ENDS_IN_PART.search(raw)):
        return Status("accepted", raw, True)
    if first == "accepted" and _THEN_SUPERSEDED.search(raw):
        return Status("superseded", raw)
    return Status(first, raw, any(found.lastgroup == "partly" for found in words))


def _own_words(line: Line) -> str:
    """The text before a link to another record, whose title may hold any word."""
    start = next((link.start for link in line.links if line.text[: link.start].strip()), len(line.text))
    text = line.text[:start].replace("_", " ")
    return "" if re.match(r"\W*(?:super[sc]edes|replaces|amends|extends|relate[sd])\b", text, re.I) else text


def _lists_choices(text: str) -> bool:
    """Whether this is still a template's "proposed | accepted | rejected"."""
    choices = [_WORDS.fullmatch(choice.strip(" []{}<>()\"'….")) for choice in re.split(r"[|/,]| or ", text)]
    kinds = {found.lastgroup for found in choices if found} - {"partly"}
    return len(kinds) > 2 or ({"proposed", "accepted"} <= kinds and "," not in text)
