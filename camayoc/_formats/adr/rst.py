"""The outline of a reStructuredText file. Nothing but its own text is read, and nothing is printed."""

import re
from collections.abc import Iterator

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser

from camayoc._base import limits
from camayoc._base.errors import LimitError, UnreadableError
from camayoc._formats import markdown
from camayoc._formats.adr import outline
from camayoc._formats.adr.outline import Block, Outline, Section
from camayoc._formats.markdown import Image, Line

_DIRECTIVE = re.compile(
    r"(?m)^(?P<start>[ \t]*+(?:[-*+] ++)?\.\. ++(?:\|[^|\n]++\| ++)?)(?P<name>[\w:-]+?)::(?= |$)"
)
# Any other becomes a comment: it holds code, reads a file, or changes the parser for the whole process.
_KEPT = {
    *("admonition", "attention", "caution", "danger", "error", "hint", "important", "note", "tip", "warning"),
    *("compound", "container", "epigraph", "highlights", "pull-quote", "rubric", "sidebar", "topic"),
    *("csv-table", "list-table", "table", "image", "replace"),
}
_SPHINX_PROSE = {"seealso", "versionadded", "versionchanged", "deprecated", "todo"}
_ROLE = re.compile(r":(?P<name>[\w:.+-]+):`(?P<text>[^`]*)`")
_WIDEST_BORDER = 500
_STRUCK = {"strike", "strikethrough", "del", "s", "line-through"}
_UNSEEN = (nodes.Invisible, nodes.literal_block, nodes.doctest_block, nodes.footnote, nodes.citation)


def read(text: str) -> Outline:
    front_matter, text = markdown.split_front_matter(text.replace("\0", " "))
    _refuse_costly(text)
    settings = frontend.get_default_settings(Parser)
    settings.file_insertion_enabled = settings.raw_enabled = settings.warning_stream = False
    settings.report_level = settings.halt_level = 5
    settings.line_length_limit = len(text) * 8 + 8
    document = utils.new_document("", settings)
    reader = _Reader(document)
    try:
        Parser().parse(_DIRECTIVE.sub(reader.tamed, text), document)
        sections = outline.gathered(reader.parts(document, 0, 0))
    except RecursionError:
        raise LimitError("It is nested too deeply. Flatten its lists and quotations.") from None
    except (AssertionError, AttributeError, LookupError, TypeError, ValueError):
        # docutils fails in these ways on some malformed tables and titles.
        raise UnreadableError("It cannot be parsed as reStructuredText. Mend its markup.") from None
    return Outline(front_matter, sections, tuple(dict.fromkeys(reader.warnings)))


def _refuse_costly(text: str) -> None:
    """For each mark that may open something, docutils searches the rest of its paragraph or table."""
    runs = re.split(r"\n[ \t]*\n", text)
    cost = sum(len(run) * sum(map(run.count, "*`|_[+:@")) for run in runs)
    # It also searches the rest of a word from most punctuation in it, and does so more slowly.
    for word in text.split():
        cost += 4 * len(word) * len(re.findall(r"[-/]\w" if len(word) <= _WIDEST_BORDER else r"\W", word))
    if len(text) > limits.RST_CHARACTERS or cost > limits.RST_SEARCHED_CHARACTERS:
        raise LimitError("It is too long for reStructuredText, or one paragraph or table is. Split it.")


class _Reader:
    def __init__(self, document: nodes.document) -> None:
        self._document = document
        self.warnings: list[str] = []

    def tamed(self, directive: re.Match[str]) -> str:
        name = directive["name"].lower()
        if name == "include":
            self.warnings.append("It includes another file, which was not read.")
        if name in _SPHINX_PROSE:
            return f"{directive['start']}note::"
        return directive[0] if name in _KEPT else f"{directive['start']}unread"

    def parts(self, parent: nodes.Element, level: int, depth: int) -> Iterator[Section | Block]:
        for node in parent.children:
            if isinstance(node, _UNSEEN) or not isinstance(node, nodes.Element):
                continue
            if isinstance(node, nodes.system_message):
                yield from self._salvaged(node, level)
            elif isinstance(node, nodes.title) and isinstance(parent, nodes.section):
                # A title's line is that of its underline.
                yield from outline.heading(self._whole(node), level, max((node.line or 0) - 1, 1))
            elif isinstance(node, nodes.rubric):
                yield from outline.heading(self._whole(node), level + 1, node.line or 1)
            elif isinstance(node, nodes.field | nodes.definition_list_item):
                yield from self._pair(node, level, depth)
            elif isinstance(node, nodes.row):
                cells = [self._whole(cell) for cell in node.children]
                yield from outline.row(cells, is_head=isinstance(parent, nodes.thead))
            elif isinstance(node, nodes.TextElement | nodes.image):
                yield from outline.paragraph(outline.lines_of(self._pieces(node)), depth)
            else:
                is_section, is_item = isinstance(node, nodes.section), isinstance(node, nodes.list_item)
                yield from self.parts(node, level + is_section, depth + is_item)

    def _pair(self, node: nodes.Element, level: int, depth: int) -> Iterator[Section | Block]:
        """A field or a defined term, as `Name: value`."""
        name, value = self._whole(node.children[0]), node.children[-1]
        assert isinstance(value, nodes.Element)
        lines = [Line(name.text.rstrip(": ") + ": ", name.links)]
        if value.children and isinstance(value.children[0], nodes.paragraph):
            first = markdown.join(outline.lines_of(self._pieces(value.children.pop(0))))
            lines.append(first)
        yield from outline.paragraph([markdown.join(lines, "")], depth)
        yield from self.parts(value, level, depth)

    def _salvaged(self, message: nodes.system_message, level: int) -> Iterator[Section | Block]:
        """A heading that docutils refuses still ends the section before it. Other lost text is reported."""
        lost = next(message.findall(nodes.literal_block), None)
        if message["level"] < 3 or lost is None:
            return
        line, words = message.get("line") or 1, [t for t in lost.astext().split("\n") if re.search(r"\w", t)]
        if len(words) == 1 and re.search(r"(?i)title|overline", message.children[0].astext()):
            yield from outline.heading(Line(words[0].strip()), max(level, 2), line)
        else:
            self.warnings.append(f"The markup near line {line} is not valid, so that part was not read.")

    def _whole(self, node: nodes.Node) -> Line:
        lines = outline.lines_of(self._pieces(node))
        return markdown.join([line for line in lines if line.text.strip() or line.images])

    def _pieces(self, node: nodes.Node, *, substitute: bool = True) -> Iterator[Line]:
        if isinstance(node, nodes.Text):
            yield Line(node.astext())
        elif isinstance(node, nodes.image):
            yield Line("", (), (Image(node.get("alt", ""), node["uri"]),))
        elif isinstance(node, nodes.problematic):
            yield _role(node.astext())
        elif isinstance(node, nodes.substitution_reference):
            meant = self._document.substitution_defs.get(node["refname"]) if substitute else None
            is_short = meant and len(meant.rawsource) < limits.SUBSTITUTED_CHARACTERS
            for child in (meant if meant and is_short else node).children:
                yield from self._pieces(child, substitute=False)
        elif isinstance(node, nodes.reference) and not node.next_node(nodes.image):
            yield outline.link(node.astext(), self._target(node))
        elif not isinstance(node, (*_UNSEEN, nodes.system_message, nodes.footnote_reference)):
            for child in node.children:
                yield from self._pieces(child, substitute=substitute)
                if isinstance(child, nodes.paragraph):
                    yield Line("\n")

    def _target(self, reference: nodes.reference) -> str:
        name = reference.get("refname", "")
        named = self._document.ids.get(self._document.nameids.get(name) or "")
        return str(reference.get("refuri") or (named and named.get("refuri")) or f"#{name}")


def _role(written: str) -> Line:
    """One that only Sphinx or the project knows, such as :doc:`Queues <0007-queues>`."""
    if not (role := _ROLE.fullmatch(written)):
        return Line(written)
    label, bracket, target = role["text"].removesuffix(">").rpartition("<")
    if role["name"] in ("doc", "ref", "any", "download"):
        return outline.link(label or target, target)
    return Line(
        "" if role["name"] in _STRUCK else label.strip() if bracket and label else role["text"].lstrip("~!")
    )
