"""Parting an instruction file into separate rules.

A rule must mean the same alone as in its file, so it carries every lead-in above it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from markdown_it.tree import SyntaxTreeNode

from camayoc._base import limits
from camayoc._formats import markdown
from camayoc._formats.rules import wording
from camayoc._formats.rules.imports import is_only_imports

_LISTS = ("bullet_list", "ordered_list")
_PROSE = ("paragraph", "heading")
_CODE = ("fence", "code_block")
_NOT_A_RULE = re.compile(
    r"\[!\w++\]|[\W_]*+"
    r"|(?:\[?!\[[^\]]*+\]\([^)]*+\)(?:\]\([^)]*+\))?\s*+)++"
    r"|\[[^\]]*+\]\(#[^)]*+\)"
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
    r"\b(?:do['’]?s?|always|good)\W++(?:(?:and|vs|or)\W++)?(?:don|never|do not|bad)", re.I
)
_COMMANDS = re.compile(r"(?:always|never|do not|don['’]t|use|prefer|avoid|keep|no) \S+", re.IGNORECASE)
_ALLOWS = re.compile(
    r"\W*+(?:do['’]?s?|always|good|correct|allowed|preferred|(?:do (?:this )?|use )?instead)\W*+", re.I
)
_LIMITS = re.compile(
    r"^\W*+(?:when|whenever|while|if|unless|before|after|during|in|inside|outside|on"
    r"|for(?! (?:ai|agents?|claude|llms?|more|example)\b)) |\b(?:only|except)\b"
    r"|\b(?!domain|project|repo|task|language|area)\w++-specific\b",
    re.IGNORECASE,
)
_BARE_LABEL = re.compile(
    r"\W*+(?:(?:you )?(?:must |should )?(?:never|always|not|do not|don['’]?ts?|do['’]?s?|avoid)"
    r"(?: do)?(?: this| these)?|forbidden|prohibited|(?:not )?allowed|ask first)[*_ ]*+",
    re.IGNORECASE,
)
_POINTS_AHEAD = re.compile(
    r"\b(?:the following|these|as follows)\b|\bbelow(?:[.,:;)*]|$| (?:is|are|must|should|appl))", re.I
)
_LEADS_MANY = re.compile(r"\b(?:the following|these|never|not|don['’]t|avoid)[\w ]{0,12}\W*+$", re.I)
_STANDS_ALONE = re.compile(
    r"\W*+(?:always|never|do not|don['’]t|prefer|instead|otherwise|you|we|it|the|this|when|if)\b", re.I
)
_FIELD = re.compile(r"\*\*[^*]{1,40}(?::\*\*|\*\*:) ")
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
_LIMIT_WORDS = 5

_Lead = tuple[str, ...]
# Some text and its line.
_Line = tuple[str, int]


@dataclass
class _Statement:
    lead: _Lead
    # Its prose and its blocks of code.
    parts: list[str]
    line: int
    is_row: bool = False

    @property
    def text(self) -> str:
        gaps = ("\n" if b.startswith("```") or a.endswith("```") else " " for a, b in pairwise(self.parts))
        return "".join(gap + part for gap, part in zip(["", *gaps], self.parts, strict=True))


class Rule(NamedTuple):
    """A rule in its own Markdown, the headings above it (outermost first), and its line, counted from 1."""

    text: str
    headings: tuple[str, ...]
    line: int
    # Description, such as an overview or a map of folders, is no rule.
    is_rule: bool = True


def read_statements(tree: SyntaxTreeNode) -> list[Rule]:
    """One for each list item, list of steps, paragraph, table row or free-standing line, in file order."""
    rules: list[Rule] = []
    for headings, line, nodes, is_leaf in _sections(tree):
        for found in _read(nodes, _heading_lead(headings), "".join(headings[-1:])):
            is_rule = wording.is_rule(found.text, found.lead, headings, is_row=found.is_row)
            rules.append(Rule(_led(found.lead, found.text), headings, found.line, is_rule))
        if is_leaf and not nodes and headings and _COMMANDS.match(headings[-1]):
            lead = tuple(heading for heading in headings[:-1] if _LIMITS.search(heading))
            rules.append(Rule(_led(lead, headings[-1]), headings[:-1], line))
    return rules


def _heading_lead(headings: tuple[str, ...]) -> _Lead:
    """The headings without which "Push to main" would mislead, such as "Never" and "When releasing"."""
    lead: list[str] = []
    for heading in headings:
        if _ALLOWS.fullmatch(heading):
            lead = [above for above in lead if _LIMITS.search(above)]
        elif _LIMITS.search(heading) or (_FORBIDS.search(heading) and not _BOTH_WAYS.search(heading)):
            lead.append(heading)
    return tuple(lead)


def _sections(tree: SyntaxTreeNode) -> Iterator[tuple[tuple[str, ...], int, list[SyntaxTreeNode], bool]]:
    """The headings, line and blocks of each section, and whether it has no subsection."""
    trail: dict[int, str] = {}
    line = 1
    nodes: list[SyntaxTreeNode] = []
    for node in tree.children:
        if node.type != "heading":
            # A rule across the page ends a lead-in's reach, unless it only underlines the lead-in.
            if node.type != "hr" or (
                nodes and nodes[-1].type == "paragraph" and not _ends_in_lead(nodes[-1])
            ):
                nodes.append(node)
            continue
        level = int(node.tag[1])
        yield tuple(trail.values()), line, nodes, level <= max(trail, default=0)
        trail = {above: heading for above, heading in trail.items() if above < level}
        trail[level] = _bounded(" ".join(markdown.join(markdown.lines(node)).text.split()))
        line, nodes = _line(node), []
    yield tuple(trail.values()), line, nodes, True


def _read(
    nodes: list[SyntaxTreeNode], lead: _Lead, heading: str, *, in_item: bool = False
) -> list[_Statement]:
    """The statements of sibling blocks. Within a list item, all the prose is one statement."""
    statements: list[_Statement] = []
    # What the prose so far adds to the lead of the next block.
    intro: _Lead = ()
    # The statement that code, or the rest of a sentence, would continue.
    current: _Statement | None = None
    # Whether the last block ended in a lead-in that no statement holds yet.
    is_fresh = False
    for node, following in zip(nodes, [*(node.type for node in nodes[1:]), ""], strict=False):
        if node.type in _CODE:
            pieces, intro = [_Statement((), [_fenced(node)], _line(node))], ()
        elif node.type in _PROSE:
            pieces, intro = _read_prose(node, following, intro, in_item=in_item, is_fresh=is_fresh)
        else:
            found = _read_container(node, (*lead, *intro), heading)
            statements += found
            current = found[-1] if found and not in_item else current
            # Changing the bullet's character starts a new list, under the same lead-in.
            intro = intro if following in _LISTS else ()
            is_fresh = False
            continue
        is_fresh = node.type in _PROSE and _ends_in_lead(node)
        for piece in pieces:
            text = _led(piece.lead, piece.text)
            if current and (in_item or node.type in _CODE or _runs_on(current.parts[-1], text)):
                current.parts.append(text)
            else:
                current = _Statement((*lead, *piece.lead), piece.parts, piece.line)
                statements.append(current)
    return statements


def _read_prose(
    node: SyntaxTreeNode, following: str, intro: _Lead, *, in_item: bool, is_fresh: bool
) -> tuple[list[_Statement], _Lead]:
    """A paragraph's statements, under the lead-in before it, and the lead-in for the block after it."""
    statements = _statements(node, split=not in_item)
    if not statements:
        return [], intro
    first = statements[0]
    is_new_lead = bool(first.lead) or _is_lead(first.text)
    is_contrary = _FORBIDS.search(" ".join(intro)) and _STANDS_ALONE.match(first.text)
    if (not is_fresh and (is_new_lead or is_contrary)) or _ALLOWS.fullmatch(first.text):
        intro = ()
    for statement in statements:
        statement.lead = (*intro, *statement.lead)
    leads_to_prose = following in (*_PROSE, "blockquote") and _is_lead(statements[-1].text) and not in_item
    if leads_to_prose or following in (*_LISTS, "table"):
        return _introduce(statements, in_item=in_item)
    return statements, intro if _leads_many(" ".join(intro)) else ()


def _leads_many(intro: str) -> bool:
    """Whether a lead-in rules every paragraph under it, as a heading would, and not only the next."""
    words = len(intro.split())
    if words <= _LABEL_WORDS or (words <= _LIMIT_WORDS and _LIMITS.search(intro)):
        return True
    return bool(_FORBIDS.search(intro) and _LEADS_MANY.search(intro))


def _read_container(node: SyntaxTreeNode, lead: _Lead, heading: str) -> list[_Statement]:
    if node.type == "table":
        return _read_table(node, lead)
    if node.type == "ordered_list" and _are_steps(node, lead, heading):
        return [_Statement(lead, _steps(node), _line(node))]
    if node.type in _LISTS:
        return _read_list(node, lead, heading)
    return _read(node.children, lead, heading)


def _are_steps(node: SyntaxTreeNode, lead: _Lead, heading: str) -> bool:
    # Each item under "Never" is forbidden by itself.
    if lead and _FORBIDS.search(lead[-1]) and _leads_many(lead[-1]):
        return False
    items = [markdown.source(item.children[0]) for item in node.children if item.children]
    return wording.are_steps(items, " ".join([*lead[-1:], heading]))


def _steps(node: SyntaxTreeNode) -> list[str]:
    """All that is in a block, in order, with each item's number or bullet."""
    if node.type in _CODE:
        return [_fenced(node)]
    if node.type in _PROSE:
        return [statement.text for statement in _statements(node, split=False)]
    if node.type == "table":
        return [row.text for row in _read_table(node, ())]
    parts = []
    for number, child in enumerate(node.children, int(node.attrs.get("start", 1))):
        parts += {"ordered_list": [f"{number}."], "bullet_list": ["-"]}.get(node.type, []) + _steps(child)
    return parts


def _read_list(node: SyntaxTreeNode, lead: _Lead, heading: str) -> list[_Statement]:
    statements: list[_Statement] = []
    label: _Lead = ()
    for item, following in zip(node.children, [*node.children[1:], None], strict=True):
        own = markdown.source(item.children[0]) if len(item.children) == 1 else ""
        label = () if item.children and _is_lead(markdown.source(item.children[0])) else label
        # A lead-in whose items were left at its own level.
        if (
            own.rstrip("*_").endswith(":")
            and len(own) <= limits.RULE_LEAD_CHARACTERS
            and _has_content(following)
        ):
            label = (" ".join(own.split()),)
        else:
            statements += _read(item.children, (*lead, *label), heading, in_item=True)
    return statements


def _has_content(item: SyntaxTreeNode | None) -> bool:
    """Whether a list item is one that a lead-in could be for, and not another lead-in."""
    if not item or len(item.children) != 1:
        return False
    return not _is_lead(markdown.source(item.children[0]) or ":")


def _read_table(table: SyntaxTreeNode, lead: _Lead) -> list[_Statement]:
    """Each cell goes with its column's name, which may be "Don't"."""
    head, *rows = (row for part in table.children for row in part.children)
    names = [_bounded(markdown.source(cell)) for cell in head.children]
    statements = []
    for row in rows:
        cells = zip(names, map(markdown.source, row.children), strict=False)
        if text := "; ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell):
            statements.append(_Statement(lead, [text], _line(row), is_row=True))
    return statements


def _statements(paragraph: SyntaxTreeNode, *, split: bool) -> list[_Statement]:
    """A paragraph unwrapped or, if its lines stand alone, each line."""
    numbered = enumerate(markdown.source(paragraph).split("\n"), _line(paragraph))
    lines = [(text.strip(), line) for line, text in numbered if not _says_nothing(text.strip())]
    if not lines:
        return []
    if not split or any(_is_wrapped(a, b) and len(a) >= _WRAP_WIDTH for (a, _), (b, _) in pairwise(lines)):
        whole = re.sub(r"^\[[ xX]\] ", "", " ".join(text for text, _ in lines))
        return [_Statement((), [whole], lines[0][1])]
    groups = [[lines[0]]]
    for (before, _), (text, line) in pairwise(lines):
        is_one = _is_wrapped(before, text) or _DEPENDS.match(text)
        # "Never" alone on a line may be a label, or the start of a sentence.
        is_label = _is_lead(before) and not (_BARE_LABEL.fullmatch(before) and text[0].islower())
        if is_one and not is_label and not _is_lead(text):
            groups[-1].append((text, line))
        else:
            groups.append([(text, line)])
    return _under_labels(groups)


def _says_nothing(line: str) -> bool:
    return bool(_NOT_A_RULE.fullmatch(line)) or is_only_imports(line)


def _under_labels(groups: list[list[_Line]]) -> list[_Statement]:
    """Each group of lines as one statement, led by the nearest line above that is a lead-in."""
    statements = []
    label: _Lead = ()
    is_fresh = False
    for group in groups:
        text = " ".join(text for text, _ in group)
        if _is_lead(text) and group is not groups[-1] and _fits((*label, text) if is_fresh else (text,)):
            label = (*label, text) if is_fresh else (text,)
            is_fresh = True
        else:
            statements.append(
                _Statement(label if is_fresh or not _is_lead(text) else (), [text], group[0][1])
            )
            is_fresh = False
    return statements


def _is_wrapped(before: str, text: str) -> bool:
    """Whether a line break falls inside a sentence."""
    if _UNFINISHED.search(before[-12:]) or before.count("`") % 2:
        return True
    if before.endswith((".", "!", "?")):
        return False
    return text[0].islower() and (len(before) >= _WRAP_WIDTH or not before[0].islower())


def _introduce(statements: list[_Statement], *, in_item: bool) -> tuple[list[_Statement], _Lead]:
    """Part the prose before a list into statements of its own and the lead-in for the items."""
    *earlier, final = statements
    text = _led(final.lead, final.text)
    is_sentence = text.rstrip("*_").endswith((".", "!", "?"))
    *sentences, last = re.split(r"(?<=[a-z`)]{2}[.!?]) (?=[A-Z])", final.text)
    leads = _is_lead(last) or _POINTS_AHEAD.search(last)
    if leads and sentences and not _DEPENDS.match(last) and _fits((*final.lead, last)):
        return [*earlier, _Statement(final.lead, [" ".join(sentences)], final.line)], (*final.lead, last)
    if (leads or (not is_sentence and len(text.split()) < 4)) and _fits((text,)):
        return earlier, (*final.lead, final.text)
    is_complete = is_sentence or (_FIELD.match(text) and not _FORBIDS.search(text) and text[-1] != "`")
    return statements, (_bounded(text),) if leads or in_item or not is_complete or _BANS.search(text) else ()


def _ends_in_lead(paragraph: SyntaxTreeNode) -> bool:
    text = markdown.source(paragraph)
    return _is_lead(text) or _is_lead(text.rpartition("\n")[2])


def _is_lead(text: str) -> bool:
    """Whether text only introduces what follows: it ends in a colon, or is a short label."""
    is_label = re.fullmatch(r"\W{0,3}(\*\*|__)[^*.!]{1,40}\1", text) and not _COMMANDS.match(text.strip("*_"))
    return text.rstrip("*_").endswith((":", "：")) or bool(is_label or _BARE_LABEL.fullmatch(text))


def _runs_on(rule: str, text: str) -> bool:
    """Whether a paragraph completes the rule before it, as "rather than" does after some code."""
    return rule.endswith("```") and text[0].islower()


def _fits(lead: _Lead) -> bool:
    return sum(map(len, lead)) <= limits.RULE_LEAD_CHARACTERS


def _bounded(text: str) -> str:
    half = limits.RULE_LEAD_CHARACTERS // 2
    return text if _fits((text,)) else f"{text[:half]} … {text[-half:]}"


def _led(lead: _Lead, text: str) -> str:
    labels = (
        label if label.rstrip("*_").endswith((":", "：")) else f"{label.rstrip('.')}:" for label in lead
    )
    intro = " ".join(labels)
    return f"{intro}\n{text}" if intro and text.startswith("```") else f"{intro} {text}".lstrip()


def _fenced(node: SyntaxTreeNode) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", node.content))])
    return f"{fence}{node.info.strip()}\n{node.content.rstrip()}\n{fence}"


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 1
