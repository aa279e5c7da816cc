"""The outline of an AsciiDoc file, read line by line. Includes are never followed."""

import re
from collections.abc import Iterator
from itertools import pairwise

from camayoc._base import limits
from camayoc._formats import markdown
from camayoc._formats.adr import outline
from camayoc._formats.adr.outline import Block, Outline, Section
from camayoc._formats.adr.words import role_of
from camayoc._formats.markdown import Image, Line

_HEADING = re.compile(r"(={1,6}+|#{1,6}+)[ \t]++(.+)")
_UNDERLINES = "=-~^+"
_ATTRIBUTE = re.compile(r":(?P<name>!?\w[\w -]{0,60}+!?):(?:[ \t]++(?P<value>.*))?")
_FIELD_NAME = re.compile(r"^page[-_]|^(?:adr|sdd|rfc|doc)[-_]|^rev(?=date)")
_UNSEEN_BLOCK = re.compile(r"-{4,}|\.{4,}|/{4,}|\+{4,}|```(?=[^`]*$)")
_SEEN_BLOCK = re.compile(r"={4,}|\*{4,}|_{4,}|--|'{3,}|-{3}|<{3}|\+")
_TABLE = re.compile(r"[|,:]={3,}")
_STYLE = re.compile(r"\[\[[^\[\]]*+\]\]|\[(?:[\w.#%,\"][^\[\]]*+)?\]")
_CODE_STYLE = re.compile(r"\[(?:source|listing|literal|comment|plantuml|mermaid|ditaa|graphviz|stem)\b|\[,")
_MACRO_LINE = re.compile(r"(?P<name>include|ifn?def|ifeval|endif|toc|video)::[^\[]*+\[.*\]")
_ITEM = re.compile(r"[ \t]*+(?P<mark>\*{1,5}+|-|\.{1,5}+|\d{1,3}\.)[ \t]++(?P<text>.*)")
_TERM = re.compile(r"(?<=[^\s:])(?::{2,4}|;;)(?= |$)")
_ADMONITION = re.compile(r"^(?:NOTE|TIP|IMPORTANT|WARNING|CAUTION): ")
_REVISION = re.compile(r"(?:v?\d[\w.]*+, *+)?(?P<date>\d{4}-\d\d-\d\d)(?::.*)?")
_CELL = re.compile(r"(?:(?<!\S)(?:\d{0,2}(?:\.\d{1,2})?[+*])?[<^>]?(?:\.[<^>])?[adehlms]?)?(?<!\\)\|")
# Each part stops at the next mark that could open another, so that no text is searched twice.
_INLINE = re.compile(
    r"`\+?(?P<code>[^`\n]+?)\+?`"
    r"|(?P<unseen>\[\.?(?:line-through|strike|del)\](?:#++[^#]*+#++|\*++[^*]*+\*++|_++[^_]*+_++)"
    r"|\[\[[^\[\]]*+\]\]|footnote:\w{0,40}+\[[^\[\]]*+\]|\[\.?[\w-]++\](?=[#*_]))"
    r"|image::?(?P<image>[^\s\[]{1,500}+)\[(?P<alt>[^\[\],]*+)[^\[\]]*+\]"
    r"|(?:link:|xref:|(?=https?://))(?P<target>[^\s\[]{1,500}+)\[(?P<label>[^\[\]]*+)\]"
    r"|\[(?P<text>[^\[\]]++)\]\((?P<address>[^\s()]++)\)"
    r"|<<(?P<id>[^<>,]++)(?:,(?P<caption>[^<>]*+))?>>"
)
_EMPHASIS = re.compile(
    r"\*\*([^*]++)\*\*|(?<![\w\\])(?:\*(?!\s)([^*]++)\*|_(?!\s)([^_]++)_|#(?![\s\d])([^#]++)#)(?!\w)|__([^_]++)__"
)


def read(text: str) -> Outline:
    front_matter, text = markdown.split_front_matter(text)
    reader = _Reader([line.rstrip() for line in text.split("\n")])
    sections = outline.gathered(reader.parts())
    return Outline(front_matter, sections, tuple(dict.fromkeys(reader.warnings)))


class _Reader:
    def __init__(self, lines: list[str]) -> None:
        self._lines, self._at = lines, 0
        self._attributes = {"nbsp": " ", "sp": " ", "empty": "", "plus": "+", "vbar": "|"}
        self._waiting: list[str] = []
        self._marks: list[str] = []
        self._style = ""
        self._title_line = -9
        self._heading_line = self._status_line = 0
        self._conditions = 0
        self.warnings: list[str] = []

    def parts(self) -> Iterator[Section | Block]:
        while self._at < len(self._lines):
            line = self._lines[self._at]
            self._at += 1
            if macro := _MACRO_LINE.fullmatch(line):
                self._note(macro["name"], is_whole=not line.endswith("[]"))
            elif not line.startswith("//") or line.startswith("////"):
                if self._conditions and line and not _is_a_setting(line):
                    self.warnings.append(
                        "Some of its text depends on a condition, and was read as if that held."
                    )
                if self._waiting and not _interrupts(line, in_list=bool(self._marks)):
                    self._waiting.append(line)
                else:
                    yield from self._flush()
                    yield from self._start(line)
        yield from self._flush()

    def _note(self, macro: str, *, is_whole: bool) -> None:
        if macro == "include":
            # Right after a status attribute, it is the boilerplate that shows the attributes.
            if not self._status_line or self._heading_line > self._status_line:
                self.warnings.append("It includes another file, which was not read.")
        elif macro == "endif":
            self._conditions = max(self._conditions - 1, 0)
        elif macro == "ifeval" or (macro.startswith("if") and not is_whole):
            self._conditions += 1

    def _start(self, line: str) -> Iterator[Section | Block]:
        """Read the block that this line starts."""
        if not line:
            return
        if _STYLE.fullmatch(line):
            self._style += line
            return
        if re.match(r"\.[^\s.]", line):
            # A block's title, such as `.Status`, labels what follows.
            yield from outline.paragraph(self._inline(line[1:]), 0)
            return
        style, self._style = self._style, ""
        is_code = _CODE_STYLE.search(style)
        if fence := _UNSEEN_BLOCK.fullmatch(line[:3] if line.startswith("```") else line):
            self._until(fence[0])
        elif is_code:
            self._until(line if _SEEN_BLOCK.fullmatch(line) else "")
        elif _TABLE.fullmatch(line):
            yield from self._table(self._until(line), line[0], style)
        elif attribute := _ATTRIBUTE.fullmatch(line):
            yield from self._attribute(attribute["name"].lower(), attribute["value"] or "")
        elif item := _ITEM.fullmatch(line):
            mark = "1." if item["mark"][0].isdigit() else item["mark"]
            self._marks[self._marks.index(mark) if mark in self._marks else len(self._marks) :] = [mark]
            self._waiting = [re.sub(r"^\[\*\]", "[x]", item["text"])]
        elif not _SEEN_BLOCK.fullmatch(line):
            self._marks *= self._lines[self._at - 2] == "+"
            yield from self._heading_or_prose(line)

    def _heading_or_prose(self, line: str) -> Iterator[Section | Block]:
        number, below = self._at, "".join(self._lines[self._at : self._at + 1])
        is_underlined = (
            len({*below}) == 1 and below[0] in _UNDERLINES and abs(len(below) - len(line)) < 2 < len(below)
        )
        if marked := _HEADING.fullmatch(line):
            level, text = len(marked[1]), marked[2].removesuffix(f" {marked[1]}")
        elif is_underlined:
            level, text = _UNDERLINES.index(below[0]) + 1, line
            self._at += 1
        else:
            if number <= self._title_line + 2 and (revision := _REVISION.fullmatch(line)):
                line = f"Date: {revision['date']}"
            self._waiting = [_ADMONITION.sub("", line)]
            return
        self._heading_line = number if level > 1 else self._heading_line
        self._title_line = self._at if level == 1 else self._title_line
        yield from outline.heading(markdown.join(self._inline(text)), level, number)

    def _attribute(self, name: str, value: str) -> Iterator[Section | Block]:
        if len(value) < limits.SUBSTITUTED_CHARACTERS:
            self._attributes[name] = value
        field = _FIELD_NAME.sub("", name)
        if value and role_of(field):
            self._status_line = self._at if role_of(field) == "status" else self._status_line
            yield from outline.paragraph(self._inline(f"{field}: {value}"), 0)

    def _until(self, end: str) -> list[str]:
        """Take the lines up to the one that closes a block."""
        start = self._at
        try:
            self._at = self._lines.index(end, start) + 1
        except ValueError:
            self._at = len(self._lines) + 1
            self.warnings += [f"The block at line {start} is never closed, so it hides the rest."] * bool(end)
        return self._lines[start : self._at - 1]

    def _flush(self) -> Iterator[Section | Block]:
        lines, self._waiting = self._waiting, []
        if lines:
            text = "\n".join(_TERM.sub(":", line.strip().removesuffix(" +"), count=1) for line in lines)
            yield from outline.paragraph(self._inline(text), len(self._marks))

    def _table(self, lines: list[str], separator: str, style: str) -> Iterator[Block]:
        lines = [line for line in lines if not line.startswith("//")]
        if separator != "|":
            lines = [line and "|" + line.replace(separator, "|") for line in lines]
        cells = _CELL.split("\n".join(lines))[1:]
        width = _columns(style) or len(_CELL.findall(next(filter(None, lines), ""))) or 1
        is_set_off = len(lines) > 1 and lines[0] and not lines[1] and len(_CELL.findall(lines[0])) == width
        has_head = "noheader" not in style and bool("header" in style or is_set_off)
        for start, end in pairwise(range(0, len(cells) + width, width)):
            row = [markdown.join(self._inline(" ".join(cell.split()))) for cell in cells[start:end]]
            yield from outline.row(row, is_head=has_head and not start)

    def _inline(self, text: str) -> list[Line]:
        text = re.sub(r"\{([\w-]++)\}", lambda name: self._attributes.get(name[1].lower(), name[0]), text)
        # Emphasis may hold a link, but its marks mean nothing in an address or in code.
        pieces = [*map(_piece, _INLINE.finditer(text))]
        plain = _INLINE.sub("\0", text.replace("\0", " "))
        for _ in ("outer", "inner"):
            plain = _EMPHASIS.sub(lambda found: found[found.lastindex or 0], plain)
        between = map(Line, plain.replace("\\|", "|").split("\0"))
        return outline.lines_of(p for pair in zip(between, [*pieces, Line("")], strict=False) for p in pair)


def _interrupts(line: str, *, in_list: bool) -> bool:
    """Whether a line ends the paragraph above it. People count on that more often than AsciiDoc allows."""
    starts = (_UNSEEN_BLOCK, _SEEN_BLOCK, _TABLE, _STYLE, _HEADING, _ATTRIBUTE)
    is_item = _ITEM.fullmatch(line) and (in_list or not line.lstrip()[0].isdigit())
    return not line or line.startswith("```") or bool(is_item) or any(s.fullmatch(line) for s in starts)


def _is_a_setting(line: str) -> bool:
    found = _ATTRIBUTE.fullmatch(line)
    return bool(found and not role_of(_FIELD_NAME.sub("", found["name"])))


def _columns(style: str) -> int:
    """How many `cols="1,2"`, `cols="3*"` or `cols=3` gives."""
    if not (found := re.search(r'cols=(?:"([^"]*+)"|([^,\]]*+))', style)):
        return 0
    specs = re.split("[,;]", found[1] or found[2] or "")
    repeats = (re.match(r" *(\d{1,2})\*" if specs[1:] else r"(\d{1,2})(?:\*|$)", spec) for spec in specs)
    return sum(int(repeat[1]) if repeat else 1 for repeat in repeats)


def _piece(found: re.Match[str]) -> Line:
    if found["image"]:
        return Line("", (), (Image(found["alt"], found["image"]),))
    if target := found["target"] or found["address"]:
        return outline.link((found["label"] or found["text"] or target).strip('^"*_`'), target)
    if name := found["id"]:
        return outline.link(found["caption"] or name, name if re.search("[.#]", name) else f"#{name}")
    return Line(found["code"] or "")
