"""Users' Markdown as a tree of harmless elements. It holds no HTML, loads nothing, and runs nothing."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NotRequired, TypedDict
from urllib.parse import unquote

from markdown_it.token import Token

from camayoc._formats import markdown

_DEEPEST = 40
_WEB = re.compile(r"https?://|mailto:", re.IGNORECASE)
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)


class Element(TypedDict):
    """`tag` is one that Markdown has syntax for. A link has the `url` of a site or the `iri` of a record.

    An `img` has only its description, and a link that leads to neither has only the `target` as written.
    """

    tag: str
    children: "list[Element | str]"
    url: NotRequired[str]
    iri: NotRequired[str]
    target: NotRequired[str]
    start: NotRequired[int]


RecordAt = Callable[[str], str | None]
"""The IRI of the record that a link's target names, if it names one."""


def verbatim(text: str) -> Element:
    return {"tag": "pre", "children": [text.strip("\n")]}


def render(text: str, record_at: RecordAt) -> list[Element | str]:
    parsed = markdown.parse(text)
    top: list[Element | str] = [verbatim(parsed.front_matter)] if parsed.front_matter else []
    open_ = [top]
    for token in _flat(parsed.tree.to_tokens()):
        if token.nesting == 0:
            open_[-1].extend(_leaves(token))
        elif token.nesting < 0:
            open_.pop()
        elif token.hidden or len(open_) > _DEEPEST:
            open_.append(open_[-1])
        else:
            open_[-1].append(element := _opened(token, record_at))
            open_.append(element["children"])
    return top


def _flat(blocks: Iterable[Token]) -> Iterator[Token]:
    for block in blocks:
        yield from markdown.inline_tokens(block.content, block.meta) if block.type == "inline" else [block]


def _opened(token: Token, record_at: RecordAt) -> Element:
    element: Element = {"tag": token.tag, "children": []}
    if "start" in token.attrs:
        element["start"] = int(token.attrs["start"])
    if token.tag == "a":
        if _WEB.match(target := str(token.attrs["href"])):
            element["url"] = target
        elif iri := record_at(unquote(target)):
            element["iri"] = iri
        else:
            element["target"] = unquote(target)
    return element


def _leaves(token: Token) -> Iterator[Element | str]:
    if token.type in ("fence", "code_block"):
        yield verbatim(token.content)
    elif token.type in ("code_inline", "image"):
        yield {"tag": token.tag, "children": [token.content]}
    elif token.type in ("hr", "hardbreak", "softbreak"):
        yield "\n" if token.type == "softbreak" else {"tag": token.tag, "children": []}
    else:
        for place, line in enumerate(_BREAK.split(token.content)):
            if place:
                yield {"tag": "br", "children": []}
            yield line
