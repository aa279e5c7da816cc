"""An ADR's fields, wherever it keeps them: header lines, a header table, sections or front matter."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import yaml

from camayoc._formats import bounded_yaml, markdown
from camayoc._formats.adr import dates, titles, words
from camayoc._formats.adr.outline import Block, Section, labelled, subtree
from camayoc._formats.adr.verbatim import Said
from camayoc._formats.adr.words import role_of
from camayoc._formats.markdown import Line

_DATE_ROLES = ("date", "created", "updated")
LINK_ROLES = ("supersedes", "superseded by", "amends", "amended by")
_FIELD_ROLES = {"title", "status", *_DATE_ROLES, "deciders", "authors", "tags", *LINK_ROLES}
_NEXT_KEY = re.compile(r"(?:[|·•;,—–] ?)?\b(?:Status|Date|Deciders|Authors?|Supersedes|Last [Uu]pdated):")
_BARE_KEY = re.compile(r"(status|date)(?: *[-–—=] *| +)(?=.{1,40}$)", re.IGNORECASE)
_URL = re.compile(r"\b(?:https?|ftp)://[^\s<>]*[^\s<>.,;:)]")
_BANNER = re.compile(
    r"\W*(?:(?:note|warning|important|update)\W+)?"
    r"this (?:adr|decision(?: record)?|record|document|proposal|rfc) (?:is|was|has been)(?: now)? (?=\w)",
    re.IGNORECASE,
)
_LONGEST_TAG = 40
_PLACEHOLDER = re.compile(
    r"[^\w✅✔❌🤔🚧]*+(?:(?:n/?a|none|nil|null|no|nothing|tb[acd]|todo|unknown|unset|undefined|empty|x{3,}|status|date|pending\)"
    r"|keine?|aucune?|ningun[oa]|nenhuma?|なし|无"
    r"|not (?:yet )?(?:set|applicable|specified)|to be (?:determined|defined|confirmed)"
    r"|[ymd]{2,4}\W[ymd]{2,3}\W[ymd]{2,4}\b.*)\W*)?"
    r"|\{.*\}|<.*>|[{\[<][^|\]}>]*\|[^|]*\|.*|\[(?:list|name|insert|your)\b.*\]",
    re.IGNORECASE,
)


class Field(NamedTuple):
    role: str
    lines: list[Line]

    @property
    def text(self) -> str:
        return " ".join(markdown.join(self.lines).text.split())


class Parts(NamedTuple):
    """An ADR's fields, the most visible first, and the sections that remain without them.

    `said` is there if the record asks to be read to the letter.
    """

    heading: str | None
    fields: list[Field]
    body: list[Section]
    warnings: list[str]
    topics: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    said: Said | None = None

    def named(self, *roles: str) -> list[Field]:
        """The fields of these roles that are filled in, in the order of the roles."""
        filled = [field for field in self.fields if not is_placeholder(field.text)]
        return [field for role in roles for field in filled if field.role == role]

    @property
    def dates(self) -> list[str]:
        return [field.text for field in self.named(*_DATE_ROLES)]


def is_placeholder(text: str) -> bool:
    """Whether a value only says "not set"."""
    return _PLACEHOLDER.fullmatch(text.strip()) is not None


def tidy(text: str) -> str:
    return " ".join(_URL.sub("", text).split())


def split(front_matter: str, sections: list[Section]) -> Parts:
    """Take the title and the fields out of a record."""
    keys, warnings = _read_front_matter(front_matter)
    is_titled = any(key.role == "title" and titles.clean(key.text, None, set()) for key in keys)
    if is_titled and _opens_with_a_part(sections):
        heading, top, rest = None, sections[0].blocks, sections[1:]
    else:
        heading, top, rest = _split_title(sections)
    fields, prose = _read_header(top)
    fields[:0] = filter(None, (_banner(block) for block in prose if block.kind == "paragraph"))
    body = [Section("", 0, "header", prose)]
    outermost = min((section.level for section in rest), default=0)
    for index, section in enumerate(rest):
        # Deeper down, a "Status" or "Date" heading may belong to an option or a task.
        is_own = section.level <= outermost + 1 and not any(field.role == section.role for field in fields)
        if section.role == "header":
            found, prose = _read_header(section.blocks)
            fields += found
            body.append(section._replace(blocks=prose))
        elif section.role == "tags" and not _tags([block.whole for block in section.blocks]):
            body.append(section)
        elif section.role in _FIELD_ROLES and (is_own or section.level == outermost):
            if not section.blocks and (nested := subtree(rest, index)[1:2]) and not nested[0].role:
                section.blocks.append(Block("paragraph", [Line(nested[0].heading)]))
            fields += _read_section(section)
        else:
            body.append(section)
    fields += keys
    topics = dict.fromkeys(tag for field in fields if field.role == "tags" for tag in _tags(field.lines))
    return Parts(heading, fields, body, warnings, tuple(topics))


def _tags(lines: list[Line]) -> list[str]:
    """None if this is prose. That a record is an ADR is no topic."""
    tags = [tag.strip(" #[]\"'`.") for line in lines for tag in re.split(r"[,;、，]| #| · ", line.text)]
    if any(len(tag) > _LONGEST_TAG for tag in tags):
        return []
    return [tag for tag in tags if not is_placeholder(tag) and tag.lower() != "adr"]


def _banner(block: Block) -> Field | None:
    """A status with no key, above the first section: "DEPRECATED", or "This ADR was withdrawn"."""
    line = block.lines[0]
    subject = _BANNER.match(line.text)
    line = line.part(subject.end()) if subject else line
    found = next(words.statuses_in(line.text[:80]), None)
    if not found or words.count(line.text[: found.start]):
        return None
    has_ended = found.name in ("rejected", "deprecated")
    goes_on = has_ended and (subject or re.match(r" ?[.!:—–]| - | in favou?r", line.text[found.end :]))
    return Field("status", [line]) if goes_on or not words.count(line.text[found.end :]) else None


def _opens_with_a_part(sections: list[Section]) -> bool:
    """Whether the first heading is one of several alike, as where a site puts the title on the page."""
    first, *later = sections[1:] or sections
    is_outranked = any(section.level == 1 < first.level for section in later)
    has_peers = any(section.level <= first.level for section in later)
    has_marks = titles.number_in_title(first.heading) is not None or _read_header(first.blocks)[0]
    return has_peers and not (is_outranked or has_marks) and (first.level > 1 or bool(first.blocks))


def _split_title(sections: list[Section]) -> tuple[str | None, list[Block], list[Section]]:
    """The title's heading, the blocks around it, and the later sections."""
    headed = [section for section in sections[1:] if section.heading]
    title = headed[0] if headed else None
    if title and title.level > 1:
        title = next((section for section in headed if section.level == 1 and not section.role), title)
    if title and (own := _under_masthead(headed, title)):
        sections = [sections[0]._replace(blocks=sections[0].blocks + title.blocks), *sections[1:]]
        sections, title = [section for section in sections if section is not title], own
    is_key = title and title.role == "title" and title.blocks
    if title is None or is_key or (title.role and (title.level > 1 or sum(s.level == 1 for s in headed) > 1)):
        return None, sections[0].blocks, sections[1:]
    top, rest = sections[0].blocks + title.blocks, [s for s in sections[1:] if s is not title]
    if titles.clean(title.heading, None, set()) is None and not title.blocks and rest and not rest[0].role:
        # "# ADR 7", with the title proper as the next heading.
        return f"{title.heading}: {rest[0].heading}", top + rest[0].blocks, rest[1:]
    return title.heading, top, rest


def _under_masthead(headed: list[Section], first: Section) -> Section | None:
    """The record's own heading, if the first only names the project: it is the one that has an id."""
    if first is not headed[0] or not headed[1:] or titles.number_in_title(first.heading) is not None:
        return None
    second, *later = headed[1:]
    number = titles.number_in_title(second.heading)
    if second.role or number is None or sum(len(block.whole.text) for block in first.blocks) > 200:
        return None
    # Numbered parts, or a log's records, have others like them.
    is_alone = all(
        section.level != second.level or titles.number_in_title(section.heading) is None for section in later
    )
    return second if is_alone and (second.level <= first.level or not second.heading[0].isdigit()) else None


def _read_section(section: Section) -> list[Field]:
    """The field that a section is, and any that it holds, such as a date under Status."""
    inner, prose = _read_header(section.blocks, keep_unknown=True)
    lines = [line for block in prose for line in _statements(block, section.role)]
    if section.role == "status":
        # "Accepted on: 3 May" is a date, and an entry of the history too.
        dated = (line for block in section.blocks for line in block.lines if _is_dated_status(line))
        kept = {line.text for line in lines}
        lines += [line for line in dated if line.text not in kept]
    return [Field(section.role or "", lines), *inner]


def _is_dated_status(line: Line) -> bool:
    label, value = labelled(line) or ("", line)
    return bool(role_of(label) and any(words.statuses_in(label)) and dates.is_date(value.text))


def _statements(block: Block, role: str | None) -> list[Line]:
    """A block's lines, with those joined again that were only wrapped."""
    if block.kind in ("head", "row"):
        return [block.whole]
    groups = [[block.lines[0]]]
    for before, line in pairwise(block.lines):
        if role == "status" and (len(before.text) > 50 or before.text.rstrip().endswith((" by", ","))):
            groups[-1].append(line)
        else:
            groups.append([line])
    return [markdown.join(group) for group in groups]


def _read_header(blocks: list[Block], *, keep_unknown: bool = False) -> tuple[list[Field], list[Block]]:
    """The fields among some blocks, and the blocks that are prose."""
    fields: list[Field] = []
    prose: list[Block] = []
    columns: list[str | None] = []
    # A key with no value yet, which the next line or a list under it fills.
    waiting: Field | None = None
    waiting_depth = 0
    for block in _with_histories(blocks):
        if block.kind in ("head", "row"):
            found, columns = _read_row(block, columns)
            fields += found
            prose += [] if found or (columns and block.kind == "head") else [block]
            continue
        keyed = [_read_line(line, bare_dates=not keep_unknown) for line in block.lines]
        is_header = any(keyed) or (block.kind == "item" and bool(fields))
        rest = []
        for number, (line, found) in enumerate(zip(block.lines, keyed, strict=True)):
            is_value = waiting and (block.depth > waiting_depth or not (waiting.lines or block.depth))
            if waiting and is_value and not labelled(line) and not role_of(line.text):
                waiting.lines.append(line)
            elif found:
                fields += found
                waiting, waiting_depth = None if found[-1].lines else found[-1], block.depth
            elif number and keyed[number - 1] and block.depth and not labelled(line):
                fields[-1].lines[-1:] = [markdown.join([*fields[-1].lines[-1:], line])]
            else:
                waiting = None
                if keep_unknown or not (is_header and labelled(line) and len(line.text) < 200):
                    rest.append(line)
        prose += [block._replace(lines=rest)] if rest else []
    if fields and not keep_unknown:
        prose = [block for block in prose if block.kind not in ("head", "row") or _is_wordy(block)]
    return fields, prose


def _with_histories(blocks: list[Block]) -> Iterator[Block]:
    """A table of dated statuses becomes a `Status:` key with a list under it."""
    starts = [at for at, block in enumerate(blocks) if block.kind != "row" or not at]
    for start, end in pairwise([*starts, len(blocks)]):
        head, *rows = blocks[start:end]
        roles = [role_of(cell.text) for cell in head.lines] if head.kind == "head" else []
        days = [written for row in rows if (written := dates.find(row.whole.text))]
        if "status" not in roles or len(days) < max(2, len(rows)) or any(words.statuses_in(head.whole.text)):
            yield from blocks[start:end]
            continue
        yield Block("paragraph", [Line("Status:")])
        for row, written in zip(rows, days, strict=True):
            status = row.lines[roles.index("status") :][:1]
            yield Block("item", [markdown.join([*status, Line(f"({written.text})")])], 1)
        yield Block("paragraph", [Line(f"Created: {min(days, key=lambda day: day.readings).text}")])


def _is_wordy(row: Block) -> bool:
    return role_of(row.lines[0].text) in ("decision", "rationale", "context", "summary")


def _read_line(line: Line, *, bare_dates: bool) -> list[Field]:
    """The fields of `Status: accepted`, of `Status: accepted | Date: ...`, or of a date on its own."""
    if pair := labelled(line):
        starts = [0, *(key.start() for key in _NEXT_KEY.finditer(line.text, len(pair[0]))), len(line.text)]
        pairs = [labelled(line.part(start, end)) for start, end in pairwise(starts)]
        found = [(_role_of_key(label, value), value) for label, value in filter(None, pairs)]
        return [
            Field(role, [value] * bool(value.text)) for role, value in found if role and role in _FIELD_ROLES
        ]
    if (role := role_of(line.text)) in ("status", "date", "deciders") and re.fullmatch(r"\D*", line.text):
        return [Field(role, [])]
    if key := _BARE_KEY.match(line.text):
        is_field = key[1].lower() == "date" or len(line.text.split()) < 4
        return [Field(key[1].lower(), [line.part(key.end())])] if is_field else []
    return [Field("created", [line])] if bare_dates and dates.is_date(line.text) else []


def _role_of_key(key: str, value: Line) -> str | None:
    """Only its value tells the Portuguese for "date" from the English word."""
    return "date" if key.strip().lower() == "data" and dates.is_date(value.text) else role_of(key)


def _read_row(row: Block, columns: list[str | None]) -> tuple[list[Field], list[str | None]]:
    """The fields of a row, and the roles of the columns if the table has its keys along the top."""
    roles = [role_of(cell.text) for cell in row.lines]
    if row.kind == "head":
        is_across = any(role in _FIELD_ROLES for role in roles[1::2]) or roles[::2][1:] == ["status"]
        columns = roles if is_across else []
        if columns:
            return [], columns
    pairs = (
        zip(columns, row.lines, strict=False) if columns else zip(roles[::2], row.lines[1::2], strict=False)
    )
    return [Field(role, [cell]) for role, cell in pairs if role and role in _FIELD_ROLES], columns


def _read_front_matter(text: str) -> tuple[list[Field], list[str]]:
    try:
        keys = yaml.load(text, bounded_yaml.Loader)
    except (yaml.YAMLError, RecursionError):
        keys = None
    warnings = []
    if not isinstance(keys, dict):
        # A colon in a title is enough to spoil YAML, and TOML is read this way too.
        pairs = re.findall(r"(?m)^([\w -]++)[:=](.*)$", text)
        keys = {key.rstrip(" "): value.strip(" \"'") for key, value in pairs}
        if text and not re.match(r"\s*[\w-]+ *=", text):
            warnings.append("The front matter is not valid YAML, so only its one-line values were read.")
    fields = [Field(role_of(key) or "", list(_values(value))) for key, value in keys.items()]
    return [field for field in fields if field.role in _FIELD_ROLES], warnings


def _values(value: object) -> Iterator[Line]:
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, str):
            yield markdown.parse_inline(item)
