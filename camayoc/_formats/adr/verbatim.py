"""The parts of an ADR that are read to the letter, so that a record can hold whatever a user said."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from markdown_it.tree import SyntaxTreeNode

from camayoc._formats import markdown
from camayoc._formats.adr.words import role_of

MARK = "<!-- camayoc: read the decision, its rationale and its options as plain text -->"
"""On a line of its own. Without it, markup is dropped, and "This replaces 3" is taken at its word."""
CHOSEN = " (chosen)"
ROLES = ("decision", "proposal", "rationale", "options")

_CODE = r"(?P<code>(?<!`)`[^`\n]+`(?!`))"
_MARKUP = re.compile(
    rf"{_CODE}|[\\`*\[\]<|]|(?<![^\W_])_|_(?![^\W_])|(?<=<)!|~(?=~)|(?<=~)~|&(?=#?\w+;)"
    r"|^[-+#>=:~]|(?<= )#(?=#*$)"
)
_ESCAPED = re.compile(rf"{_CODE}|\\(?P<mark>[!-/:-@\[-`{{-~])")
_SPAN = r"(?:`[^`\n]+`|`` (?:(?!``).)+ ``)"
_LIST = re.compile(
    rf"^(?:[-*+] +)?[*_]*(?P<key>topics|paths)[*_]*:[*_]* +(?P<values>{_SPAN}(?:, *{_SPAN})*)[ \t]*(?:\n|\Z)",
    re.IGNORECASE | re.MULTILINE,
)


class Said(NamedTuple):
    chose: str
    rationale: str | None
    over: tuple[str, ...]


def tidy(text: str) -> str:
    """Without the spacing that Markdown cannot keep."""
    lines = "\n".join(" ".join(line.split()) for line in text.splitlines())
    return re.sub(r"\n{3,}", "\n\n", lines).strip()


def escape(text: str) -> str:
    """Markdown that shows this text. Code spans are left as they are."""
    lines = (_MARKUP.sub(lambda m: m["code"] or f"\\{m[0]}", line) for line in tidy(text).split("\n"))
    return "\n".join(re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", line) for line in lines)


def is_marked(text: str) -> bool:
    return MARK in text and MARK in map(str.strip, text.splitlines())


def read(tree: SyntaxTreeNode) -> Said:
    """What stands right under the topmost of the decision, its rationale and its options."""
    found: dict[str | None, list[str]] = {}
    paragraphs: list[str] = []
    topmost = [node for node in tree.children if node.tag == "h1"]
    # A title is the user's words, which may be those of a section.
    title = topmost[0] if len(topmost) == 1 else None
    for node in tree.walk():
        if node.type == "heading" and node is not title:
            found.setdefault(role_of(markdown.source(node)), paragraphs := [])
        elif node.type == "paragraph":
            paragraphs.append(_ESCAPED.sub(lambda m: m["code"] or m["mark"], markdown.source(node)))
    return Said(
        "\n\n".join(found.get("decision") or found.get("proposal", ())),
        "\n\n".join(found.get("rationale", ())) or None,
        tuple(option for option in found.get("options", ()) if not option.endswith(CHOSEN)),
    )


def spans(values: Iterable[str]) -> str:
    return ", ".join(f"`` {value} ``" if "`" in value else f"`{value}`" for value in values)


def take_lists(text: str) -> tuple[str, dict[str, tuple[str, ...]]]:
    """The text without its `Topics:` and `Paths:` lines, and their values.

    They count above the first section, with each value in a code span, so that prose is never taken for one.
    """
    end = found.start() if (found := re.search(r"(?m)^(?:##|```|~~~|<!--(?!.*-->))", text)) else len(text)
    lists = {
        line["key"].lower(): tuple(span.strip("`").strip() for span in re.findall(_SPAN, line["values"]))
        for line in _LIST.finditer(text, 0, end)
    }
    return _LIST.sub("", text[:end]) + text[end:], lists
