"""One file that holds a log of decisions, cut into its entries."""

import re
from collections import Counter
from typing import NamedTuple

from camayoc._formats.adr import dates, outline, titles
from camayoc._formats.adr.outline import Block, Section
from camayoc._formats.adr.words import role_of
from camayoc._formats.adr_files import is_named_as_a_log
from camayoc._formats.markdown import Line

_ID = re.compile(
    r"\W{0,3}(?:(?i:[a-z]?adr|decision|dec|[a-z]?dr)[-_ #]{0,2}|D|(?:[A-Z]{1,6}-){1,2}(?=0)|[A-Z]?D-)"
    r"(?P<number>\d{1,6})(?![^\W_]|[.-]\d)[\])]?[-–—:.|\s]*"
)
_BARE_NUMBER = re.compile(r"#?(?P<number>\d{1,4})[.):]\s+")
_DAY = re.compile(r"[\[(]?(\d{4}-\d\d-\d\d)[\])]?")
_BLANK = re.compile(r"(?i)\W*(?:\w+[- ])?(?:[nx]{3,4}|yyyy)\b|\W*(?:\w+ )?template\W*$")
_LONGEST_ANCHOR = 60


class Entry(NamedTuple):
    """`anchor` names it in its file: by its number, else by its heading.

    `sections` are as they would be in a file of its own.
    """

    anchor: str
    number: int | None
    line: int
    sections: list[Section]


class Log(NamedTuple):
    entries: list[Entry]
    warnings: list[str]


def read(name: str, sections: list[Section]) -> Log:
    """It has no entries if the file is one record, as any is that has a number or a decision of its own."""
    headed = [_rejoined(section) for section in sections[1:]]
    if not headed or titles.number_in_name(name) is not None or dates.in_name(name):
        return Log([], [])
    is_outermost = all(section.level > headed[0].level for section in headed[1:])
    has_title = is_outermost and (headed[0].level == 1 or not _is_marked(headed[0].heading))
    if has_title and _ID.match(headed[0].heading):
        return Log([], [])
    is_named = is_named_as_a_log(name) or (has_title and is_named_as_a_log(headed[0].heading))
    found, others, at = list[list[Section]](), list[Section](), int(has_title)
    while at < len(headed):
        tree = outline.subtree(headed, at)
        if _BLANK.match(tree[0].heading):
            at += len(tree)
        elif _is_entry(tree, is_named=is_named):
            found.append(tree)
            at += len(tree)
        else:
            others.append(tree[0])
            at += 1
    if any(
        s.role in ("decision", "status") and s.blocks and not is_named_as_a_log(s.heading) for s in others
    ):
        found = found if is_named and all(_ID.match(tree[0].heading) for tree in found) else []
    if len(found) < 2 and not (found and is_named and _is_marked(found[0][0].heading)):
        return Log([], [])
    levels = {tree[0].level for tree in found}
    left = (s for s in others if s.level in levels and s.line > found[0][0].line and s.blocks and not s.role)
    warnings = [
        f"The section at line {s.line} has no number, status or decision, so it was left out." for s in left
    ]
    return Log(_entries(found), warnings)


def _rejoined(section: Section) -> Section:
    """In a log, `Decision 3: Use queues` is a title."""
    if section.role != "decision" or not _ID.fullmatch(section.heading) or not section.blocks:
        return section
    title, *blocks = section.blocks
    return section._replace(heading=f"{section.heading}: {title.whole.text}", role=None, blocks=blocks)


def _is_marked(heading: str) -> bool:
    return bool(_ID.match(heading) or (_DAY.search(heading) and re.search(r"[^\W\d]", heading)))


def _is_entry(tree: list[Section], *, is_named: bool) -> bool:
    first = tree[0]
    has_id = _ID.match(first.heading)
    if first.role or (not has_id and any(_ID.match(section.heading) for section in tree[1:])):
        return False
    below = min((section.level for section in tree[1:]), default=0)
    labels = (outline.labelled(line) for block in first.blocks for line in block.lines)
    roles = {role_of(pair[0]) for pair in labels if pair} | {s.role for s in tree[1:] if s.level == below}
    has_parts = not roles.isdisjoint(("status", "decision"))
    if is_named:
        return has_parts or (_is_marked(first.heading) and bool(first.blocks or tree[1:]))
    return has_parts and bool(has_id) and not first.heading.lower().startswith("decision")


def _entries(trees: list[list[Section]]) -> list[Entry]:
    ids = [_ID.match(tree[0].heading) or _BARE_NUMBER.match(tree[0].heading) for tree in trees]
    entries, seen = [], Counter[str]()
    for (first, *rest), found in zip(trees, ids, strict=True):
        number = int(found["number"]) if found else None
        title, blocks = first.heading[found.end() if found else 0 :], first.blocks
        slug = "-".join(re.findall(r"[^\W_]+", title.casefold()))[:_LONGEST_ANCHOR] or "entry"
        if day := _DAY.search(title):
            title = f"{title[: day.start()]} {title[day.end() :]}".strip(" -–—:,|")
            blocks = [Block("paragraph", [Line(f"Created: {day[1]}")]), *blocks]
        # The first to have a number keeps it, so that a repeat takes no one's identity.
        anchor = slug if number is None or seen[f"adr-{number}"] else f"adr-{number}"
        seen[anchor] += 1
        sections = [
            Section("", 0, None, []),
            Section(title if number is None else f"ADR-{number}: {title}", 1, None, blocks, first.line),
            *(section._replace(level=section.level - first.level + 1) for section in rest),
        ]
        anchor += f"_{seen[anchor]}" * (seen[anchor] > 1)
        entries.append(Entry(anchor, number, first.line, sections))
    return entries
