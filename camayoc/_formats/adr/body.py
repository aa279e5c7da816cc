"""What an ADR's prose says: the choice, its reason, the options passed over, and the text to search."""

import re

from camayoc._formats.adr.header import Field, Parts, is_placeholder
from camayoc._formats.adr.outline import Block, Section, labelled, subtree
from camayoc._formats.adr.verbatim import Said
from camayoc._formats.adr.words import role_of

_URL = re.compile(r"\b(?:https?|ftp)://[^\s<>]*[^\s<>.,;:)]")
_CHOSEN = re.compile(r"(?:chosen|selected) (?:option|alternative|solution)s?\b:?\s*", re.IGNORECASE)
_BECAUSE = re.compile(r"(?<![\"“'])\bbecause\b(?!\"| …)[:,]?\s*", re.IGNORECASE)
_OPTION_LABEL = re.compile(
    r"(?:(?:option|alternative) #?(\d+|[a-z])\b|(\d+|[a-z])(?:[.)]| [-–—])(?= ))[-–—:.)\s]*", re.I
)
_MARKED_CHOSEN = re.compile(r"[(\[](?:chosen|selected|accepted|preferred|recommended)\b|✅", re.IGNORECASE)
_NOT_AN_OPTION = re.compile(r"(?:pros?|cons?|advantages|disadvantages|good|bad|neutral|comparison)\b", re.I)
_DENIAL = re.compile(r"\b(?:not|no|never|against|reject\w*|stop|drop|instead)\b|n['’]t", re.IGNORECASE)
# Sections nested in a decision that are about it, not part of it.
_ASIDES = {"consequences", "rationale", "options", "links", "rejection", "context"}


def searchable(sections: list[Section]) -> str:
    """Headings as `# Heading` and paragraphs apart, without link sections or URLs."""
    parts = []
    for section in _without(sections, {"links"}):
        if section.heading and section.role != "header":
            parts.append(f"# {_tidy(section.heading)}")
        parts += (_tidy(block.whole.text).lstrip("# ") for block in section.blocks)
    return "\n\n".join(part for part in parts if part.strip("# "))


def states_decision(sections: list[Section]) -> bool:
    return bool(_decision(sections))


def said(parts: Parts, *, rejected: bool) -> Said:
    body = parts.body
    return parts.said or Said(choice(body), rationale(body, rejected=rejected), passed_over(body))


def choice(sections: list[Section]) -> str:
    """The decision's text, else a summary, else the first prose that is not background. May be blank."""
    if stated := _decision(sections) or _first(sections, "summary"):
        return stated
    own = [section for section in _without(sections[1:], _ASIDES | {"notes"}) if section.blocks]
    return _render(own[:1], headings=False) or _render(sections[:1])


def rationale(sections: list[Section], *, rejected: bool) -> str | None:
    """The reason given. A rejected record's reason for rejection comes first."""
    if reason := (rejected and _first(sections, "rejection")) or _first(sections, "rationale"):
        return reason
    decision = _decision(sections)
    because = _BECAUSE.search(decision) if _CHOSEN.match(decision) else None
    return (decision[because.end() :].strip() or None) if because else None


def passed_over(sections: list[Section]) -> tuple[str, ...]:
    """The options listed, less the one chosen. Empty if that one is among them and cannot be told."""
    for index, section in enumerate(sections):
        if section.role != "options" or not (options := _options(subtree(sections, index))):
            continue
        only_others = lists_only_others(section.heading)
        chosen = _chosen(options, _decision(sections), guess=not only_others)
        if chosen or only_others:
            return tuple(dict.fromkeys(_unlabelled(option) for option in options if option not in chosen))
    return ()


def lists_only_others(heading: str) -> bool:
    return re.search(r"alternative|other|rejected", heading, re.IGNORECASE) is not None


def people(field: Field) -> tuple[str, ...]:
    names = (
        name.strip(" .[]\"'")
        for line in field.lines
        for name in re.split(r"(?:[,;&]|\band\b)(?![^()]{0,80}\))", _tidy(line.text))
    )
    return tuple(dict.fromkeys(name for name in names if not is_placeholder(name)))


def _decision(sections: list[Section]) -> str:
    if stated := _first(sections, "decision", every=True) or _first(sections, "proposal"):
        return stated
    for section in sections:
        for number, block in enumerate(section.blocks):
            pair = block.lines[:2] if block.kind in ("head", "row") else None
            label, value = (pair[0].text, pair[-1]) if pair else labelled(block.whole) or ("", block.whole)
            if role_of(label) == "decision" and block.kind != "head":
                return _tidy(value.text) or _blocks(section.blocks[number + 1 :])
    return ""


def _first(sections: list[Section], role: str, *, every: bool = False) -> str:
    """The text of the outermost section with a role or, with `every`, of all at that level."""
    texts = [
        (section.level, text)
        for index, section in enumerate(sections)
        if section.role == role and not is_placeholder(text := _text(subtree(sections, index)))
    ]
    level = min((level for level, _ in texts), default=0)
    return "\n\n".join([text for at, text in texts if at == level][: None if every else 1])


def _text(tree: list[Section]) -> str:
    return _render([tree[0]._replace(heading=""), *_without(tree[1:], _ASIDES)])


def _without(sections: list[Section], roles: set[str]) -> list[Section]:
    kept = []
    dropped_level = None
    for section in sections:
        if dropped_level is None or section.level <= dropped_level:
            dropped_level = section.level if section.role in roles else None
            kept += [section] if dropped_level is None else []
    return kept


def _render(sections: list[Section], *, headings: bool = True) -> str:
    parts = (part for section in sections for part in (section.heading * headings, _blocks(section.blocks)))
    return "\n\n".join(filter(None, parts))


def _blocks(blocks: list[Block]) -> str:
    parts = []
    for number, block in enumerate(blocks):
        is_tight = number and "paragraph" not in (block.kind, blocks[number - 1].kind)
        marker = "  " * (block.depth - 1) + "- " if block.depth else ""
        parts += ["\n" if is_tight else "\n\n", marker, " ".join(block.whole.text.split())]
    return "".join(parts).strip()


def _options(tree: list[Section]) -> list[str]:
    """The names of the options: a section's headings, else its list, else its table's first column."""
    level = min((section.level for section in tree[1:]), default=0)
    blocks = tree[0].blocks
    candidates = (
        [s.heading for s in tree[1:] if s.level == level and (not s.role or _OPTION_LABEL.match(s.heading))],
        [block.whole.text for block in blocks if block.kind == "paragraph" and _is_named(block)],
        [block.whole.text for block in blocks if block.depth == 1],
        [block.lines[0].text for block in blocks if block.kind == "row"],
    )
    for names in candidates:
        options = [_tidy(name) for name in names if not is_placeholder(name)]
        if options := [name for name in options if name and not _NOT_AN_OPTION.fullmatch(name.rstrip(":"))]:
            return options
    return []


def _is_named(block: Block) -> bool:
    return bool(re.match(r"(?:option|alternative) \w\b", block.whole.text, re.IGNORECASE))


def _chosen(options: list[str], decision: str, *, guess: bool) -> list[str]:
    """The options that the decision names: by a mark, name or number, or (to `guess`) in its prose."""
    if marked := [option for option in options if _MARKED_CHOSEN.search(option)]:
        return marked
    opening = decision.partition("\n\n")[0]
    stated = _CHOSEN.match(opening)
    if stated:
        opening = re.split(r"[\"”'],? because|, because(?![,\"])", opening[stated.end() :])[0]
    if numbers := re.findall(r"\b(?i:option|alternative) #?(\d+|[A-Z])\b", opening):
        labels = [_label(option) or str(place) for place, option in enumerate(options, 1)]
        if numbers[0].lower() in labels:
            return [options[labels.index(numbers[0].lower())]]
    if not stated and (not guess or _DENIAL.search(re.split(r"\.\s", opening)[0])):
        return []
    said = _words(opening)
    names = [_words(re.split(r" [-–—] |: ", _unlabelled(option))[0]) for option in options]
    scores = [
        (len(name & said) / max(1, min(len(name), len(said))), len(name & said) - len(name - said) / 100)
        for name in names
    ]
    best = max(scores)
    is_clear = best[0] >= (0.5 if stated else 0.75) and scores.count(best) == 1
    # Prose that names two options in full may be turning one of them down.
    is_clear &= bool(stated) or sum(score[0] >= 0.75 for score in scores) == 1
    return [options[scores.index(best)]] if is_clear else []


def _label(option: str) -> str | None:
    found = _OPTION_LABEL.match(option)
    return (found[1] or found[2]).lower() if found else None


def _unlabelled(option: str) -> str:
    found = _OPTION_LABEL.match(option)
    return option[found.end() :] or option if found else option


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold())) - {"a", "an", "the", "use", "to", "of", "and", "we"}


def _tidy(text: str) -> str:
    return " ".join(_URL.sub("", text).split())
