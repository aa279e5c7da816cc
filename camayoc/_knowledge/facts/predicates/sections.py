"""Markdown as a source: finding a section by its heading, and reading it as it is rendered."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it.tree import SyntaxTreeNode

from camayoc._base.errors import NotFoundError
from camayoc._formats import markdown
from camayoc._knowledge.facts.predicates.spans import Document, Span, listed, normalise, quoted
from camayoc._knowledge.facts.predicates.values import span_of

_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|(?<!~)~~(?!~)(?:(?!\n\n)[^~])++~~", re.DOTALL)
_ANCHOR = re.compile(r"\{#([\w-]++)\}$")


class Heading(NamedTuple):
    """Lines count from 0, and the heading's own are `start` to just before `end`."""

    title: str
    written: str
    level: int
    start: int
    end: int


def section(text: str, fragment: str) -> Span:
    """What stands under a heading, subsections included, without the heading itself."""
    headings = [_heading(node) for node in markdown.parse(text).tree.children if node.type == "heading"]
    chosen = _choose(headings, fragment)
    ends = (other.start for other in headings if other.start > chosen.start and other.level <= chosen.level)
    return read("\n".join(text.split("\n")[chosen.end : next(ends, None)]).strip("\n").rstrip())


def read(text: str) -> Span:
    """Markdown as rendered and then as written. Neither reading has comments or struck-out text."""
    front_matter, tree = markdown.parse(text)
    rendered = normalise("\n\n".join(filter(None, [front_matter, *_blocks(tree)])).strip())
    span = span_of(text, rendered, _HIDDEN.sub(" ", text))
    fences = [node for node in tree.children if node.type == "fence"]
    if front_matter:
        span = span._replace(document=Document(front_matter))
    elif len(fences) == 1:
        span = span._replace(document=Document(fences[0].content, fences[0].info.strip().lower()))
    items = [item for node in tree.children if node.type.endswith("_list") for item in node.children]
    texts = (normalise(" ".join(" ".join(_blocks(item)).split())) for item in items)
    return span._replace(items=list(filter(None, texts)) or None)


def _blocks(node: SyntaxTreeNode) -> Iterator[str]:
    if node.type in ("fence", "code_block"):
        yield node.content.rstrip("\n")
    elif node.type == "tr":
        yield " | ".join(_text(cell) for cell in node.children)
    elif node.type in ("paragraph", "heading"):
        yield _text(node)
    else:
        for child in node.children:
            yield from _blocks(child)


def _text(node: SyntaxTreeNode) -> str:
    return "\n".join(line.text.strip() for line in markdown.lines(node))


def _heading(node: SyntaxTreeNode) -> Heading:
    start, end = node.map or (0, 0)
    title = " ".join(_ANCHOR.sub("", _text(node)).split())
    return Heading(normalise(title), markdown.source(node), int(node.tag[1]), start, end)


def _choose(headings: list[Heading], fragment: str) -> Heading:
    wanted = {_fold(fragment), _fold(normalise(unquote(fragment)))}
    for names in _names(headings):
        found = [heading for heading, own in zip(headings, names, strict=True) if wanted & own]
        if len(found) == 1:
            return found[0]
        if found:
            lines = ", ".join(str(heading.start + 1) for heading in found[:8])
            raise NotFoundError(
                f"The heading {quoted(fragment)} is ambiguous: it matches at lines {lines}. "
                "Name the heading above it too, as in #Parent/Child."
            )
    known = f" There are {listed([heading.title for heading in headings])}." if headings else ""
    raise NotFoundError(f"There is no heading {quoted(fragment)}.{known}")


def _names(headings: list[Heading]) -> Iterator[list[set[str]]]:
    """What each heading may be called, closest match first: title, slug, numbered slug, path."""
    titles = [{_fold(h.title), _fold(h.written), *_ANCHOR.findall(_fold(h.written))} for h in headings]
    yield titles
    slugs = [_slug(heading.title) for heading in headings]
    tidy = [re.sub("-+", "-", slug).strip("-") for slug in slugs]
    loose = [{slug, short, short.replace("-", " ")} for slug, short in zip(slugs, tidy, strict=True)]
    yield loose
    seen: Counter[str] = Counter()
    numbered = []
    for slug in slugs:
        numbered.append({f"{slug}-{seen[slug]}"} if seen[slug] else set())
        seen[slug] += 1
    yield numbered
    above: dict[int, set[str]] = {}
    paths = []
    for heading, title, slugged in zip(headings, titles, loose, strict=True):
        above = {level: names for level, names in above.items() if level < heading.level}
        own = title | slugged
        paths.append({f"{parent}/{name}" for names in above.values() for parent in names for name in own})
        above[heading.level] = own
    yield paths


def _fold(text: str) -> str:
    return " ".join(text.casefold().split())


def _slug(title: str) -> str:
    """The anchor that GitHub gives a heading, less the selector that follows some emoji."""
    kept = (c for c in _fold(title) if c in " -_" or unicodedata.category(c)[0] in "LMN")
    return "".join(kept).replace(" ", "-").replace("\ufe0f", "")
