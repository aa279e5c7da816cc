"""Reading an agent's instruction file (CLAUDE.md, AGENTS.md, .cursorrules, ...) as separate rules.

A rule must mean the same alone as in its file, so it carries every lead-in above it.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from markdown_it.tree import SyntaxTreeNode

from camayoc._formats import markdown
from camayoc._formats.rules.imports import is_only_imports

_LISTS = ("bullet_list", "ordered_list")
_PROSE = ("paragraph", "heading")
_CODE = ("fence", "code_block")
_NOT_A_RULE = re.compile(
    r"\[!\w+\]|[\W_]*"
    r"|(?:\[?!\[[^\]]*\]\([^)]*\)(?:\]\([^)]*\))?\s*)+"
    r"|\[[^\]]*\]\(#[^)]*\)|@[A-Z]+"
    r"|This file (?:provides|contains) (?:guidance|instructions) (?:to|for) .{0,120}"
    r"(?:repository|project|codebase)\."
)
_FORBIDS = re.compile(
    r"\b(?:never|don['’]?ts?|not|avoid|forbidden|prohibited|banned|disallowed|anti-?patterns?|mistakes"
    r"|deprecated|off[- ]limits|ask (?:first|before)|no-?nos?|bad)\b|[❌🚫⛔]",
    re.IGNORECASE,
)
_BANS = re.compile(r"\b(?:forbidden|prohibited|banned|not allowed|off[- ]limits)\b", re.IGNORECASE)
_BOTH_WAYS = re.compile(
    r"\b(?:do['’]?s?|always|good)\W+(?:and\W+|vs\W+|or\W+)?(?:don|never|do not|bad)", re.I
)
_COMMANDS = re.compile(r"(?:always|never|do not|don['’]t|use|prefer|avoid|keep|no) \S+", re.IGNORECASE)
_POINTS_AHEAD = re.compile(r"\b(?:following|these|below|as follows)\b", re.IGNORECASE)
_UNFINISHED = re.compile(
    r"(?:[,(\\/&+—–-]|\b(?:a|an|the|and|or|but|not|never|of|to|in|on|at|by|for|from|with|as|than|that|is|are"
    r"|use|using|via|e\.g\.|i\.e\.))$"
)
_DEPENDS = re.compile(
    r"\(|(?:it|its|this|that|these|those|they|otherwise|but|and|or|except|unless|however|instead|because"
    r"|then|so|for example|e\.g)\b",
    re.IGNORECASE,
)
# No one wraps prose narrower than this.
_WRAP_WIDTH = 60
_LABEL_WORDS = 2

# Some text and its line.
_Statement = tuple[str, int]


class Rule(NamedTuple):
    """A rule in its own Markdown, the headings above it (outermost first), and its line, counted from 1."""

    text: str
    headings: tuple[str, ...]
    line: int
    # Description, such as an overview or a map of folders, is no rule.
    is_rule: bool = True


def read_statements(tree: SyntaxTreeNode) -> list[Rule]:
    """One rule for each list item, paragraph, table row or free-standing line, in file order."""
    rules: list[Rule] = []
    for headings, line, nodes, is_leaf in _sections(tree):
        # "Push to main" under the heading "Never" must not lose it.
        lead = tuple(h for h in headings if _FORBIDS.search(h) and not _BOTH_WAYS.search(h))
        rules += (rule._replace(headings=headings) for rule in _read(nodes, lead))
        if is_leaf and not nodes and headings and _COMMANDS.match(headings[-1]):
            rules.append(Rule(headings[-1], headings[:-1], line))
    return rules


def _sections(tree: SyntaxTreeNode) -> Iterator[tuple[tuple[str, ...], int, list[SyntaxTreeNode], bool]]:
    """The headings, line and blocks of each section, and whether it has no subsection."""
    trail: dict[int, str] = {}
    line = 1
    nodes: list[SyntaxTreeNode] = []
    for node in tree.children:
        if node.type != "heading":
            nodes += [node] if node.type != "hr" else []
            continue
        level = int(node.tag[1])
        yield tuple(trail.values()), line, nodes, level <= max(trail, default=0)
        trail = {above: heading for above, heading in trail.items() if above < level}
        trail[level] = " ".join(markdown.join(markdown.lines(node)).text.split())
        line, nodes = _line(node), []
    yield tuple(trail.values()), line, nodes, True


def _read(nodes: list[SyntaxTreeNode], lead: tuple[str, ...], *, in_item: bool = False) -> list[Rule]:
    """The rules of sibling blocks. Within a list item, all the prose is one rule."""
    rules: list[Rule] = []
    # What the prose so far adds to the lead of the next block.
    intro: tuple[str, ...] = ()
    # The rule that code, or the rest of a sentence, would continue.
    current: int | None = None
    # Whether the last block ended in a lead-in that no rule holds yet.
    is_fresh = False
    for node, following in zip(nodes, [*(node.type for node in nodes[1:]), ""], strict=False):
        if node.type in _CODE:
            pieces, intro = [(_fenced(node), _line(node))], ()
        elif node.type in _PROSE:
            pieces, intro = _read_prose(node, following, intro, in_item=in_item, is_fresh=is_fresh)
        else:
            found = _read_container(node, (*lead, *intro))
            rules += found
            current = len(rules) - 1 if found and not in_item else current
            # Changing the bullet's character starts a new list, under the same lead-in.
            intro = intro if following in _LISTS else ()
            is_fresh = False
            continue
        is_fresh = node.type in _PROSE and _is_lead(markdown.source(node))
        for text, line in pieces:
            if current is not None and (in_item or node.type in _CODE or _runs_on(rules[current].text, text)):
                rules[current] = _extended(rules[current], text)
            else:
                rules.append(_rule(lead, text, line))
                current = len(rules) - 1
    return rules


def _read_prose(
    node: SyntaxTreeNode, following: str, intro: tuple[str, ...], *, in_item: bool, is_fresh: bool
) -> tuple[list[_Statement], tuple[str, ...]]:
    """A paragraph's statements, under the lead-in before it, and the lead-in for the block after it."""
    statements = _statements(node, split=not in_item)
    if not statements:
        return [], intro
    if _is_lead(statements[0][0]) and not is_fresh:
        intro = ()
    statements = [(_led(intro, text), line) for text, line in statements]
    leads_to_prose = following in (*_PROSE, "blockquote") and _is_lead(statements[-1][0]) and not in_item
    if leads_to_prose or following in (*_LISTS, "table"):
        return _introduce(statements, in_item=in_item)
    # A label rules every paragraph under it, as a heading would; a sentence leads only to the next.
    return statements, intro if len(" ".join(intro).split()) <= _LABEL_WORDS else ()


def _read_container(node: SyntaxTreeNode, lead: tuple[str, ...]) -> list[Rule]:
    if node.type == "table":
        return _read_table(node, lead)
    if node.type in _LISTS:
        return _read_list(node, lead)
    return _read(node.children, lead)


def _read_list(node: SyntaxTreeNode, lead: tuple[str, ...]) -> list[Rule]:
    rules: list[Rule] = []
    label: tuple[str, ...] = ()
    for item, following in zip(node.children, [*node.children[1:], None], strict=True):
        own = markdown.source(item.children[0]) if len(item.children) == 1 else ""
        label = () if item.children and _is_lead(markdown.source(item.children[0])) else label
        # A lead-in whose items were left at its own level.
        if own.rstrip("*_").endswith(":") and _has_content(following):
            label = (" ".join(own.split()),)
        else:
            rules += _read(item.children, (*lead, *label), in_item=True)
    return rules


def _has_content(item: SyntaxTreeNode | None) -> bool:
    """Whether a list item is one that a lead-in could be for, and not another lead-in."""
    if not item or len(item.children) != 1:
        return False
    return not _is_lead(markdown.source(item.children[0]) or ":")


def _read_table(table: SyntaxTreeNode, lead: tuple[str, ...]) -> list[Rule]:
    """Each cell goes with its column's name, which may be "Don't"."""
    head, *rows = (row for part in table.children for row in part.children)
    names = [markdown.source(cell) for cell in head.children]
    rules = []
    for row in rows:
        cells = zip(names, map(markdown.source, row.children), strict=False)
        if text := "; ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell):
            rules.append(_rule(lead, text, _line(row)))
    return rules


def _statements(paragraph: SyntaxTreeNode, *, split: bool) -> list[_Statement]:
    """A paragraph unwrapped or, if its lines stand alone, each line. Each comes with its line number."""
    numbered = enumerate(markdown.source(paragraph).split("\n"), _line(paragraph))
    lines = [(text.strip(), line) for line, text in numbered if not _says_nothing(text.strip())]
    if not lines:
        return []
    if not split or any(_is_wrapped(a, b) and len(a) >= _WRAP_WIDTH for (a, _), (b, _) in pairwise(lines)):
        return [(re.sub(r"^\[[ xX]\] ", "", " ".join(text for text, _ in lines)), lines[0][1])]
    groups = [[lines[0]]]
    for (before, _), (text, line) in pairwise(lines):
        if (
            not _is_lead(text)
            and not _is_lead(before)
            and (_is_wrapped(before, text) or _DEPENDS.match(text))
        ):
            groups[-1].append((text, line))
        else:
            groups.append([(text, line)])
    return _under_labels(groups)


def _says_nothing(line: str) -> bool:
    return bool(_NOT_A_RULE.fullmatch(line)) or is_only_imports(line)


def _under_labels(groups: list[list[_Statement]]) -> list[_Statement]:
    """Each group of lines as one statement, led by the nearest line above that is a lead-in."""
    statements = []
    label: tuple[str, ...] = ()
    is_fresh = False
    for group in groups:
        text = " ".join(text for text, _ in group)
        if _is_lead(text) and group is not groups[-1]:
            label = (*label, text) if is_fresh else (text,)
            is_fresh = True
        else:
            statements.append((_led(label if is_fresh or not _is_lead(text) else (), text), group[0][1]))
            is_fresh = False
    return statements


def _is_wrapped(before: str, text: str) -> bool:
    """Whether a line break falls inside a sentence."""
    if _UNFINISHED.search(before[-12:]) or before.count("`") % 2:
        return True
    if before.endswith((".", "!", "?")):
        return False
    return text[0].islower() and (len(before) >= _WRAP_WIDTH or not before[0].islower())


def _introduce(statements: list[_Statement], *, in_item: bool) -> tuple[list[_Statement], tuple[str, ...]]:
    """Part the prose before a list into rules of its own and the lead-in for the items."""
    *earlier, (text, line) = statements
    is_sentence = text.rstrip("*_").endswith((".", "!", "?"))
    if _is_lead(text) or (not is_sentence and len(text.split()) < 4) or _POINTS_AHEAD.search(text):
        *sentences, last = re.split(r"(?<=[a-z`)]{2}[.!?]) (?=[A-Z])", text)
        if sentences and (_is_lead(last) or _POINTS_AHEAD.search(last)) and not _DEPENDS.match(last):
            return [*earlier, (" ".join(sentences), line)], (last,)
        return earlier, (text,)
    return statements, (text,) if in_item or not is_sentence or _BANS.search(text) else ()


def _is_lead(text: str) -> bool:
    """Whether text only introduces what follows: it ends in a colon, or is a short label in bold."""
    is_label = re.fullmatch(r"\W{0,3}(\*\*|__)[^*.!]{1,40}\1", text) and not _COMMANDS.match(text.strip("*_"))
    return text.rstrip("*_").endswith((":", "：")) or bool(is_label)


def _runs_on(rule: str, text: str) -> bool:
    """Whether a paragraph completes the rule before it, as "rather than" does after some code."""
    return rule.endswith("```") and text[0].islower()


def _rule(lead: tuple[str, ...], text: str, line: int) -> Rule:
    return Rule(_led(lead, text), (), line)


def _led(lead: tuple[str, ...], text: str) -> str:
    labels = (
        label if label.rstrip("*_").endswith((":", "：")) else f"{label.rstrip('.')}:" for label in lead
    )
    intro = " ".join(labels)
    return f"{intro}\n{text}" if intro and text.startswith("```") else f"{intro} {text}".lstrip()


def _extended(rule: Rule, text: str) -> Rule:
    gap = "\n" if text.startswith("```") or rule.text.endswith("```") else " "
    return rule._replace(text=f"{rule.text}{gap}{text}".rstrip())


def _fenced(node: SyntaxTreeNode) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", node.content))])
    return f"{fence}{node.info.strip()}\n{node.content.rstrip()}\n{fence}"


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 1
