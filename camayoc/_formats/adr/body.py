"""What an ADR's prose says: the choice, its reason, the options passed over, and the text to search."""

import re
from collections.abc import Iterator

from camayoc._formats.adr import options, y_statement
from camayoc._formats.adr.header import Field, Parts, is_placeholder, tidy
from camayoc._formats.adr.outline import Block, Section, labelled, subtree
from camayoc._formats.adr.verbatim import Said
from camayoc._formats.adr.words import role_of, statuses_in

_BECAUSE = re.compile(r"(?<![\"“'])\bbecause\b(?!\"| …)[:,]?\s*", re.IGNORECASE)
# Sections nested in a decision that are about it, not part of it.
_ASIDES = {"consequences", "rationale", "options", "links", "rejection", "context"}
_VERDICTS = ("accepted", "rejected")
# What a template leaves in a section for the writer to replace.
_INSTRUCTION = re.compile(
    r"\W*(?:this section (?:describes|should|must|states|explains) (?:our response|the decision|what)"
    r"|what(?: is|['’]s| was) (?:the|our) (?:change|decision)\b[^.?]*\?$"
    r"|what (?:did|have) (?:we|you) decided?[^.?]*\?$"
    r"|the change that we(?:['’]re| are) proposing or"
    r"|(?:(?:briefly|clearly|please) )?(?:describe|explain|state|summari[sz]e|write|insert) (?:here )?"
    r"(?:(?:the|your|our) (?:\w+ )?(?:decision|choice|response)|what (?:was|you|we) (?:have )?decided)\b"
    r"|chosen option: \W?[{\[](?:title of |name of )?option\b)",
    re.IGNORECASE,
)
# How a decision opens when it puts off deciding.
_STILL_OPEN = re.compile(
    r"\W*(?:tb[cd]|to be (?:decided|determined)|undecided|no decision (?:yet|has been))\b"
    r"|\W*we(?: are|['’]re) (?:still )?(?:evaluating|considering|weighing)"
    r" (?:\w+ ){0,3}(?:options|alternatives)\b"
    r"|\W*we (?:will |still )?(?:need|have)(?: yet)? to decide\b"
    r"|[^.\n]{0,120}\bwe will [^.\n]{0,80}\bmake a decision\b",
    re.IGNORECASE,
)
_ABOUT_ITSELF = re.compile(
    r"\bthis (?:adr|(?:decision )?(?:document|record)|proposal) "
    r"(?:addresses|describes|outlines|defines|discusses|presents|covers|focuses|is about)\b",
    re.IGNORECASE,
)
_COMMITS = re.compile(
    r"\bwe(?: will|['’]ll| shall| (?:have )?(?:decided?|chosen?|agreed?)| propose| are going to)\b",
    re.IGNORECASE,
)


def searchable(sections: list[Section]) -> str:
    """Headings as `# Heading` and paragraphs apart, without link sections or URLs."""
    parts = []
    for section in _without(sections, {"links"}):
        if section.heading and section.role != "header":
            parts.append(f"# {tidy(section.heading)}")
        parts += (tidy(block.whole.text).lstrip("# ") for block in section.blocks)
    return "\n\n".join(part for part in parts if part.strip("# "))


def states_decision(sections: list[Section]) -> bool:
    return bool(_decision(sections) or y_statement.find(sections))


def doubts(parts: Parts, *, in_log: bool = False) -> list[str]:
    """Why the choice may not be what the record means."""
    sections = parts.body
    decision = _decision(sections)
    is_open = _STILL_OPEN.match(decision)
    if decision and (parts.said or not (is_open or options.is_only_a_number(decision))):
        return []
    if options.weigh(sections, decision).chosen:
        return []
    if is_open:
        return ["Its decision seems to be still open, so the text taken may state no choice."]
    if decision:
        return ["Its decision gives an option's number, and no option was found under it. Name the option."]
    if y_statement.find(sections):
        return []
    if any(section.role == "decision" for section in _without_options(sections)):
        return ["Its Decision section is not filled in, so other text stands in for the choice."]
    if _answers_with_a_design(sections) or _opens_with_its_choice(sections, in_log=in_log):
        return []
    return ["It has no Decision section, so other text stands in for the choice."]


def _answers_with_a_design(sections: list[Section]) -> bool:
    """As an RFC does: it puts a problem, and one way to solve it."""
    roles = [section.role for section in _without_options(sections)]
    before = roles[: roles.index("design")] if _first(_without_options(sections), "design") else []
    return "context" in before and "options" not in before


def _opens_with_its_choice(sections: list[Section], *, in_log: bool) -> bool:
    """Whether all that follows its opening prose is about a choice. A log's entry needs nothing to follow."""
    opening, *later = sections
    rest = _without(later, _ASIDES - {"context"} | {"notes"})
    is_argued = any(section.role == "rationale" for section in later)
    return bool(opening.blocks) and not rest and (in_log or is_argued)


def said(parts: Parts, *, rejected: bool) -> Said:
    """The choice may be blank. A rejected record's reason for rejection comes before any other."""
    if parts.said:
        return parts.said
    sections = parts.body
    decision, statement = _decision(sections), y_statement.find(sections)
    weighed = options.weigh(sections, decision or (statement.chose if statement else ""))
    chose = options.with_names(decision, weighed.chosen)
    reason = (
        (rejected and _first(sections, "rejection")) or _first(sections, "rationale") or _because(decision)
    )
    if statement:
        return Said(chose or statement.chose, reason or statement.rationale, weighed.over or statement.over)
    marked = "; ".join(option.name for option in weighed.chosen)
    return Said(chose or marked or _stand_in(sections), reason or None, weighed.over)


def _stand_in(sections: list[Section]) -> str:
    """A summary or a design, else prose that is neither background nor an option: a "we will" if any."""
    sections = _without_options(sections)
    if summary := _first(sections, "summary") or _first(sections, "design"):
        return summary
    own = _without(sections[1:], _ASIDES | {"notes", "decision"})
    texts = [_blocks(section.blocks) for section in own if section.blocks]
    return next(filter(_COMMITS.search, texts), texts[0] if texts else _blocks(sections[0].blocks))


def _because(decision: str) -> str:
    because = _BECAUSE.search(decision) if options.STATED.match(decision) else None
    return decision[because.end() :].strip() if because else ""


def people(field: Field) -> tuple[str, ...]:
    names = (
        name.strip(" .[]\"'")
        for line in field.lines
        for name in re.split(r"(?:[,;&]|\band\b)(?![^()]{0,80}\))", tidy(line.text))
    )
    return tuple(dict.fromkeys(name for name in names if not is_placeholder(name)))


def _decision(sections: list[Section]) -> str:
    sections = _without_options(sections)
    if stated := _first(sections, "decision", every=True) or _proposal(sections):
        return stated
    return "\n\n".join(dict.fromkeys(text for section in sections for text in _labelled_decisions(section)))


def _labelled_decisions(section: Section) -> Iterator[str]:
    """What follows each `Decision:` in its prose or tables."""
    for number, block in enumerate(section.blocks):
        pair = block.lines[:2] if block.kind in ("head", "row") else None
        label, value = (pair[0].text, pair[-1]) if pair else labelled(block.whole) or ("", block.whole)
        if role_of(label) != "decision" or block.kind == "head" or _is_only_a_status(value.text):
            continue
        if _INSTRUCTION.match(block.whole.text) or _INSTRUCTION.match(value.text):
            continue
        if text := tidy(value.text):
            yield text
            continue
        # A label that stands alone heads the rest of its section.
        if rest := _blocks(section.blocks[number + 1 :]):
            yield rest
        return


def _proposal(sections: list[Section]) -> str:
    """One that only gives the record's subject, as a "What" often does, goes on with the "How"."""
    proposal = _first(sections, "proposal")
    design = _first(sections, "design") if _ABOUT_ITSELF.search(proposal) else ""
    return proposal if design in proposal else f"{proposal}\n\n{design}"


def _is_only_a_status(text: str) -> bool:
    """A bare "Approved" is a verdict on a choice that is stated elsewhere."""
    text = text.strip(" .!")
    found = next(statuses_in(text), None) if len(text) < 30 else None
    return found is not None and found.end - found.start == len(text) and found.name in _VERDICTS


def _without_options(sections: list[Section]) -> list[Section]:
    rivals = options.rivals(sections)
    return _without(
        [s._replace(role="rival") if at in rivals else s for at, s in enumerate(sections)], {"rival"}
    )


def _first(sections: list[Section], role: str, *, every: bool = False) -> str:
    """The text of the outermost section with a role or, with `every`, of all at that level."""
    texts = [
        (section.level, text)
        for index, section in enumerate(sections)
        if section.role == role
        if not (is_placeholder(text := _text(subtree(sections, index))) or _is_only_a_status(text))
    ]
    level = min((level for level, _ in texts), default=0)
    return "\n\n".join([text for at, text in texts if at == level][: None if every else 1])


def _text(tree: list[Section]) -> str:
    blocks = [block for block in tree[0].blocks if not _INSTRUCTION.match(block.whole.text)]
    return _render([tree[0]._replace(heading="", blocks=blocks), *_without(tree[1:], _ASIDES)])


def _without(sections: list[Section], roles: set[str]) -> list[Section]:
    kept = []
    dropped_level = None
    for section in sections:
        if dropped_level is None or section.level <= dropped_level:
            dropped_level = section.level if section.role in roles else None
            kept += [section] if dropped_level is None else []
    return kept


def _render(sections: list[Section]) -> str:
    parts = (part for section in sections for part in (section.heading, _blocks(section.blocks)))
    return "\n\n".join(filter(None, parts))


def _blocks(blocks: list[Block]) -> str:
    parts = []
    for number, block in enumerate(blocks):
        is_tight = number and "paragraph" not in (block.kind, blocks[number - 1].kind)
        marker = "  " * (block.depth - 1) + "- " if block.depth else ""
        parts += ["\n" if is_tight else "\n\n", marker, " ".join(block.whole.text.split())]
    return "".join(parts).strip()
