"""Parsing users' Markdown: CommonMark with tables and front matter, and without comments."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from camayoc._base import limits
from camayoc._base.errors import LimitError


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Short rows are filled out to the table's width, so a small text could make millions of cells."""
    is_table = table(state, start, end, silent)
    # Text that is really there makes fewer than four tokens to a character, and a cell is three.
    if len(state.tokens) > 4 * len(state.src) + 3 * limits.MARKDOWN_MISSING_CELLS:
        raise LimitError("Its tables have too many missing cells. Give each row as many as its heading.")
    return is_table


# HTML is off so that a wrapper such as <details> or <rules> does not hide the Markdown inside it.
_BLOCKS = MarkdownIt("js-default").disable("inline")
_BLOCKS.block.ruler.at("table", _table, {"alt": ["paragraph", "reference"]})
# Inline markup is parsed only on demand, and stays flat: as a tree, deep emphasis would overflow the stack.
_INLINE = MarkdownIt("js-default", {"maxNesting": 20})

_FRONT_MATTER = re.compile(
    r"\s*+(---|\+\+\+)[ \t]*\n(?P<keys>(?:[ \t]*\n|#.*\n)*+[\w\"'.-]++(?: [\w-]++)?[ \t]*+[:=].*\n(?:.*\n)*?)"
    r"(?:\1|\.\.\.)[ \t]*$",
    re.MULTILINE,
)
_ONLY_KEYS = re.compile(r"(?:(?:[a-z][\w-]*+ *+[:=].*|[ \t-].*|)\n)++")
# Code is matched too, because what looks like a comment there is text.
_CODE_OR_HIDDEN = re.compile(
    r"^[ \t>]*+(?:[-*+] ++|\d++[.)] ++)?(?P<fence>`{3,}+(?!.*`)|~{3,}+)"
    r"(?s:.*?)(?:^[ \t>]*+(?P=fence)[`~]*+ *+$|\Z)"
    r"|(?<!`)(?P<ticks>`{1,2})(?!`).+?(?P=ticks)"
    r"|(?P<struck><(?i:s|del|strike)>(?:[^<]|<(?!/?(?i:s|del|strike)>))*+</(?i:s|del|strike)>)"
    r"|(?P<hidden><!--(?s:.*?)(?:-->|\Z)|^[ \t]*+(?:</?[A-Za-z][\w-]*+(?: [^<>\n]*)?/?>[ \t]*)++$)"
    r"|^(?P<indent>[ \t]*+)[•◦▪●‣][ \t]*",
    re.MULTILINE,
)
_TAG = re.compile(
    r"</?(?:a|b|i|u|p|em|strong|span|div|img|sub|sup|kbd|code|font|mark|small|center|details|summary"
    r"|ul|ol|li|table|thead|tbody|tr|td|th|h[1-6])(?: [^<>]*)?/?>|<br ?/?>",
    re.IGNORECASE,
)


class Markdown(NamedTuple):
    """A file's raw front matter and the tree of the rest, whose line numbers are the file's."""

    front_matter: str
    tree: SyntaxTreeNode


class Link(NamedTuple):
    """Where a link's label lies in its line, and what it points at."""

    start: int
    end: int
    target: str


class Image(NamedTuple):
    alt: str
    url: str


class Line(NamedTuple):
    """One line as a reader sees it: no markup or struck-out text, and with its images apart."""

    text: str
    links: tuple[Link, ...] = ()
    images: tuple[Image, ...] = ()

    def part(self, start: int, end: int | None = None) -> "Line":
        end = len(self.text) if end is None else end
        inside = (link for link in self.links if link.end > start and link.start < end)
        links = (Link(max(a, start) - start, min(b, end) - start, target) for a, b, target in inside)
        return Line(self.text[start:end], tuple(links))


def normalised(text: str) -> str:
    """Text without the differences that come from how it was saved."""
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).replace("\xa0", " ")


def split_front_matter(text: str) -> tuple[str, str]:
    """The raw front matter, and the text with blank lines in its place."""
    text = normalised(text)
    front_matter = ""
    if found := _FRONT_MATTER.match(text):
        front_matter = found["keys"]
        # A tool that syncs notes puts its own block before the file's. Of two like keys, the later counts.
        if (own := _FRONT_MATTER.match(text, found.end())) and _ONLY_KEYS.fullmatch(own["keys"]):
            front_matter, found = front_matter + own["keys"], own
        text = "\n" * text.count("\n", 0, found.end()) + text[found.end() :]
    return front_matter, text


def parse(text: str) -> Markdown:
    front_matter, text = split_front_matter(text)
    text = textwrap.dedent(_CODE_OR_HIDDEN.sub(_visible, text))
    definitions: dict[str, object] = {}
    tokens = _BLOCKS.parse(text, definitions)
    for token in tokens:
        token.meta = definitions
    return Markdown(front_matter, SyntaxTreeNode(tokens))


def parse_inline(text: str) -> Line:
    """A value from outside the tree, such as one in the front matter."""
    return join(_lines(text, {}))


def source(node: SyntaxTreeNode) -> str:
    """The Markdown of a paragraph, heading or cell, as written."""
    return node.children[0].content if node.children else ""


def without_code(text: str) -> str:
    """A paragraph's Markdown with one backtick for each code span, and with the same lines."""
    pieces = re.split(r"(`++)", text)
    last = {ticks: index for index, ticks in enumerate(pieces) if index % 2}
    kept, opening = [], ""
    for index, piece in enumerate(pieces):
        if opening:
            opening = "" if piece == opening else opening
            kept.append("\n" * piece.count("\n"))
        else:
            opening = piece if index % 2 and last[piece] > index else ""
            kept.append("`" if opening else piece)
    return "".join(kept)


def lines(node: SyntaxTreeNode, *, images: bool = False) -> list[Line]:
    """The lines of a paragraph, heading or cell that have text, or if asked for, an image."""
    return [line for line in _lines(source(node), node.meta) if images or line.text.strip()]


def inline_tokens(text: str, definitions: dict[str, object]) -> Iterator[Token]:
    start = 0
    while start < len(text):
        end = start + limits.MARKDOWN_INLINE_CHARACTERS
        if end < len(text):
            cuts = (text.rfind(gap, end - limits.MARKDOWN_INLINE_CHARACTERS // 2, end) for gap in "\n ")
            end = next((cut for cut in cuts if cut > 0), end)
        yield from _INLINE.parseInline(text[start:end], definitions)[0].children or ()
        start = end


def _lines(written: str, definitions: dict[str, object]) -> list[Line]:
    found: list[Line] = []
    text, start, target, struck = "", 0, "", False
    links: list[Link] = []
    images: list[Image] = []
    for token in inline_tokens(written, definitions):
        if token.type in ("s_open", "s_close"):
            struck = token.type == "s_open"
        elif struck:
            continue
        elif token.type == "link_open":
            start, target = len(text), str(token.attrs["href"])
        elif token.type == "link_close":
            links.append(Link(start, len(text), target))
            target = ""
        elif token.type in ("softbreak", "hardbreak") and target:
            text += " "
        elif token.type in ("softbreak", "hardbreak"):
            found.append(Line(text, tuple(links), tuple(images)))
            text, links, images = "", [], []
        elif token.type == "image":
            images.append(Image(token.content, str(token.attrs["src"])))
        elif token.type == "code_inline":
            text += token.content
        elif token.type == "text":
            text += _TAG.sub(
                lambda tag: " " * tag[0].lower().startswith(("<br", "</t", "</l")), token.content
            )
    found.append(Line(text, tuple(links), tuple(images)))
    return [line for line in found if line.text.strip() or line.images]


def join(parts: list[Line], separator: str = " ") -> Line:
    links: list[Link] = []
    offset = 0
    for part in parts:
        links += (Link(start + offset, end + offset, target) for start, end, target in part.links)
        offset += len(part.text) + len(separator)
    images = tuple(image for part in parts for image in part.images)
    return Line(separator.join(part.text for part in parts), tuple(links), images)


def _visible(found: re.Match[str]) -> str:
    if found["hidden"] or found["struck"]:
        return "\n" * found[0].count("\n")
    return found[0] if found["indent"] is None else f"{found['indent']}- "
