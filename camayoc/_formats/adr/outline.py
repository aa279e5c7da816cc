"""An ADR as a flat list of sections, each with the role that its heading gives it."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple
from urllib.parse import parse_qsl, unquote

from markdown_it.tree import SyntaxTreeNode

from camayoc._formats import markdown
from camayoc._formats.adr.words import role_of
from camayoc._formats.markdown import Image, Line, Link

_LABEL = re.compile(r"([^:：]{1,40})[:：]\s*")
_DASHED = re.compile(r"([^\d:：]{1,40}?) [-–—] ")
_DIRECTIVE = re.compile(r":::|!!! |\[!\w+\]\s*$|\[\[?_?toc_?\]|\{:", re.IGNORECASE)
_PROSE_ROLES = {"decision", "proposal", "rationale", "rejection", "options", "context", "consequences"}
_HEADING_KEYS = {"status", "date", "deciders", "authors", "supersedes", "superseded by", "decision"}
# Deeper than any real heading, for a label that stands in for one.
_LABEL_LEVEL = 7


class Block(NamedTuple):
    """A paragraph or list item with its lines, or a table's head or row with its cells."""

    kind: Literal["paragraph", "item", "head", "row"]
    lines: list[Line]
    depth: int = 0

    @property
    def whole(self) -> Line:
        return markdown.join(self.lines, " | " if self.kind in ("head", "row") else " ")


class Section(NamedTuple):
    """A heading and the blocks up to the next one. What precedes every heading has level 0.

    In every markup, struck-out text is left out, a ticked item starts with `[x]`, a field is a line such
    as `Status: accepted`, and so is a badge that shows a status.
    """

    heading: str
    level: int
    role: str | None
    blocks: list[Block]
    line: int = 1


class Outline(NamedTuple):
    """What the reader of a markup gives: sections as they are headed, and doubts about the file."""

    front_matter: str
    sections: list[Section]
    warnings: tuple[str, ...] = ()


def labelled(line: Line) -> tuple[str, Line] | None:
    """The label and the value of `Label: value`."""
    found = _LABEL.match(line.text)
    if not found or line.text.startswith("//", found.end()):
        return None
    return found[1], line.part(found.end())


def read_sections(tree: SyntaxTreeNode) -> list[Section]:
    return with_labelled_parts(of_markdown(tree))


def of_markdown(tree: SyntaxTreeNode) -> list[Section]:
    return gathered(_parts(tree, 0))


def gathered(parts: Iterable[Section | Block]) -> list[Section]:
    """The sections in order, without code blocks. The first is what precedes every heading."""
    sections = [Section("", 0, None, [])]
    for part in parts:
        if isinstance(part, Section):
            sections.append(part)
        else:
            sections[-1].blocks.append(part)
    return sections


def with_labelled_parts(sections: list[Section]) -> list[Section]:
    """Where no heading marks a record's parts, labels do."""
    if any(section.role in _PROSE_ROLES for section in sections):
        return sections
    return [part for section in sections for part in _split_at_labels(section)]


def subtree(sections: list[Section], index: int) -> list[Section]:
    """A section and those nested in it."""
    end = index + 1
    while end < len(sections) and sections[end].level > sections[index].level:
        end += 1
    return sections[index:end]


def _parts(parent: SyntaxTreeNode, depth: int) -> Iterator[Section | Block]:
    for node in parent.children:
        if node.type == "heading":
            text = markdown.join(markdown.lines(node, images=True))
            yield from heading(text, int(node.tag[1]), node.map[0] + 1 if node.map else 1)
        elif node.type == "paragraph":
            # An item's later paragraphs lie under it, so that counting items gives their numbers.
            is_later = parent.type == "list_item" and node is not parent.children[0]
            yield from paragraph(markdown.lines(node, images=True), depth + is_later)
        elif node.type == "tr":
            cells = [markdown.join(markdown.lines(cell, images=True)) for cell in node.children]
            yield from row(cells, is_head=parent.type == "thead")
        else:
            yield from _parts(node, depth + (node.type == "list_item"))


def heading(text: Line, level: int, line: int) -> Iterator[Section | Block]:
    yield _section(text, level)._replace(line=line)
    yield from paragraph([Line("", (), text.images)], 0)


def row(cells: list[Line], *, is_head: bool) -> Iterator[Block]:
    cells = [_with_badge(cell, True) for cell in cells]
    if any(cell.text for cell in cells):
        yield Block("head" if is_head else "row", cells)


def link(text: str, target: str) -> Line:
    text = " ".join(text.split())
    return Line(text, (Link(0, len(text), target),))


def lines_of(pieces: Iterable[Line]) -> list[Line]:
    """The lines that these pieces of a paragraph make. Only plain text may hold a line's end."""
    lines: list[list[Line]] = [[]]
    for piece in pieces:
        first, *later = piece.text.split("\n")
        lines[-1].append(piece._replace(text=first))
        lines += ([Line(text)] for text in later)
    return [markdown.join(line, "") for line in lines]


def paragraph(lines: list[Line], depth: int) -> Iterator[Section | Block]:
    """Also reads what was meant as a heading (`##Status`) or a table (rows with no rule under the first)."""
    rest: list[Line] = []
    for line in (line for line in map(_with_badge, lines) if line.text.strip()):
        marks = re.match(r"(#{1,6})(?=[A-Za-z])", line.text)
        if marks and role_of(line.text.partition(":")[0]) and not depth:
            if rest:
                yield Block("paragraph", rest)
            rest = []
            yield _section(line.part(marks.end()), len(marks[1]))
        elif line.text.startswith("|"):
            if re.search(r"\w", line.text):
                yield Block(
                    "row", [line.part(*cell.span(1)) for cell in re.finditer(r"\| *([^|]+)", line.text)]
                )
        elif not _DIRECTIVE.match(line.text) and not (depth and _is_contents_entry(line)):
            rest.append(line)
    if rest:
        yield Block("item" if depth else "paragraph", rest, depth)


def _with_badge(line: Line, is_value: bool = False) -> Line:
    """A line that has no words but a label's gains those of its status badge."""
    label, value = labelled(line) or ("", line)
    if not line.images or value.text.strip():
        return line
    is_value = is_value or role_of(label) == "status"
    for image in line.images:
        key, shown = _badge(image)
        if shown and (role_of(key) == "status" or key.upper() == "ADR" or (is_value and not key)):
            return Line(shown if is_value and not label else f"{label or 'Status'}: {shown}")
    return line


def _badge(image: Image) -> tuple[str, str]:
    """Its label and message. The address has what is shown, and the alt text is often left stale."""
    path, _, query = image.url.partition("?")
    asked = dict(parse_qsl(query))
    if "message" in asked:
        return asked.get("label", ""), asked["message"]
    if "/badge/" in path:
        words = unquote(path.partition("/badge/")[2]).replace("--", " ").replace("_", " ")
        if len(parts := re.split(r"[-/]", words)) > 1:
            return (parts[0], parts[1]) if len(parts) > 2 or role_of(parts[0]) else ("", parts[0])
    label, value = labelled(Line(image.alt)) or ("", Line(image.alt))
    return label, value.text


def _is_contents_entry(line: Line) -> bool:
    """A link within the page to a standard section. One to an option's section names that option."""
    return any(each.target.startswith("#") for each in line.links) and role_of(line.text) is not None


def _section(written: Line, level: int) -> Section:
    """A heading such as `Status: Accepted` holds its section's first line."""
    text = " ".join(re.sub(r"\{#[^{}]*\}", "", written.text).split())
    label, value = labelled(written) or ("", written)
    if (dashed := _DASHED.match(written.text)) and role_of(dashed[1]) in ("decision", "status"):
        label, value = dashed[1], written.part(dashed.end())
    role = role_of(label)
    # "# Status: how we report it" is a title.
    if role in _HEADING_KEYS and value.text and (level > 1 or (role == "status" and " " not in value.text)):
        return Section(label, level, role, [Block("paragraph", [value])])
    return Section(text, level, role_of(text), [])


def _split_at_labels(section: Section) -> list[Section]:
    """Sections for a record that marks its parts with `**Decision**` or `Decision: ...`."""
    parts = [section._replace(blocks=[])]
    for block in section.blocks:
        if block.kind in ("head", "row") or block.depth > 1:
            parts[-1].blocks.append(block)
            continue
        rest: list[Line] = []
        for line in block.lines:
            label, value = labelled(line) or (line.text, Line(""))
            role = role_of(label)
            if role in _PROSE_ROLES or (role in ("status", "links") and len(parts) > 1):
                parts[-1].blocks.extend([block._replace(lines=rest)] if rest else [])
                parts.append(Section(label.strip(), _LABEL_LEVEL, role, []))
                block, rest = Block("paragraph", []), [value] if value.text else []
            else:
                rest.append(line)
        parts[-1].blocks.extend([block._replace(lines=rest)] if rest else [])
    return parts
