"""The options that a record weighs, and which of them its decision takes."""

import re
from collections import defaultdict
from itertools import pairwise, takewhile
from typing import NamedTuple

from camayoc._formats.adr import english, words
from camayoc._formats.adr.header import is_placeholder, tidy
from camayoc._formats.adr.outline import Block, Section, subtree

_KIND = r"(?i:option|alternative|solution|proposal|approach|variant)"
_LABEL = re.compile(
    rf"\W*(?:(?i:(?:proposed|possible|suggested|considered) )?"
    rf"{_KIND} ?#?(\d\d?|(?<![a-z])[A-Za-z])(?![A-Za-z\d'])"
    r"|(\d\d?|[A-Za-z])(?:[.):]| [-–—])(?= )|([A-Z\d]) option\b)[-–—:：.)\s]*"
)
_NUMBER = r"[#(\"“]?(?:\d\d?|[A-Z])(?![A-Za-z\d]|\.\d)"
_BY_NUMBER = re.compile(rf"\b{_KIND}s?:? ?(?P<numbers>{_NUMBER}(?: ?(?:and|&|\+) ?{_NUMBER})*)")
_BARE_NUMBER = re.compile(rf"{_NUMBER}(?:$|[.):,\"”]| [-–—(]| because| and {_NUMBER})")
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_BY_PLACE = re.compile(rf"\bthe ({'|'.join(_ORDINALS)}) {_KIND}\b", re.IGNORECASE)
_MARKED = re.compile(
    r"(?:[(\[]|[-–—] ) ?(?:chosen|selected|accepted|adopted|preferred|recommended)\b(?: option)? ?"
    r"(?:$|[^\w\s])|\((?:this|current|our) (?:decision|adr|proposal|choice)\)|✅",
    re.I,
)
_QUESTION = re.compile(r"(?:what|how|where|which|can we) .*\?|(?:what|how|where) to .*", re.IGNORECASE)
_KEPT = re.compile(
    r"\W*(?:(?:verdict|decision|status|outcome): \W*)?(?:accepted|chosen|selected|adopted)"
    r"(?:$|[.,:;]| [-–—(]| (?:for|because|in part)\b)",
    re.IGNORECASE,
)
# How a paragraph ends when what follows it argues about one option.
_LEADS_TO_REASONS = re.compile(
    r"(?:\b(?:because|since|could|would)"
    r"|(?:^|\b(?:following|these|several) )(?:reasons|limitations|drawbacks|downsides|pros|cons)\b"
    r"[^.:]{0,80})[:;]$",
    re.IGNORECASE,
)
_NAMES_OPTIONS = re.compile(rf"\b{_KIND}e?s\b")
_PRO_OR_CON = re.compile(r"(?:good|bad|neutral),? because\b|(?:pros?|cons?)(?::|$)", re.IGNORECASE)
_SECTION_NUMBER = re.compile(r"(?:\d+\.)+(\d+)\.? ")
_FULL_STOP = re.compile(r"(?<=\.)(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.) ")
_NOT_AN_OPTION = re.compile(
    r"(?:pros?|cons?|advantages|disadvantages|good|bad|neutral|comparison(?: \w+)?)\b:?"
    r"|(?:pros?|cons?|finding|decision|rejected):.*",
    re.IGNORECASE,
)
STATED = re.compile(r"(?:choo?sen|selected) (?:option|alternative|solution)s?\b ?:?\s*", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.;!?](?:\s|$)|。|\n|,? (?:so|but|therefore|while|whereas) ")
_CHOOSES = re.compile(
    r"\b(?:we(?: will|['’]ll| shall)|choose|chose|chosen|select(?:ed)?|decided?|pick(?:ed)?|take"
    r"|opt(?:ed)?|adopt(?:ed|ing)?|use|using|utili[sz]e|go(?:ing)? (?:with|for)|went with|implement"
    r"|prefer(?:red)?|recommend(?:ed)?)\b",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r"\b(?:not|no|never|neither|against|reject\w*|stop|drop|avoid|remove|without|could|would|if)\b|n['’]t",
    re.I,
)
_EARLIER = re.compile(r"\b(?:previously|formerly|originally|at first)\b", re.IGNORECASE)
_TURNS_AWAY = re.compile(
    r"\b(?:over|instead of|than|beats|because|since|as(?= (?:it|this|they|option|we)\b)"
    r"|unlike|replac\w+|from)\b",
    re.I,
)
_JOINS = re.compile(r"[+&]|\b(?:and|with|plus)\b", re.IGNORECASE)
_MOST_READ = 2000


class Option(NamedTuple):
    """`label` is its number or letter, or else its place in the list.

    It `is_kept` if its own text or the decision accepts it, which may be for some purpose only.
    """

    label: str
    name: str
    is_marked: bool = False
    is_kept: bool = False


class Weighed(NamedTuple):
    """`chosen` is empty if it cannot be told. With `only_others`, it need not be among the options."""

    options: list[Option]
    chosen: list[Option]
    only_others: bool = False

    @property
    def over(self) -> tuple[str, ...]:
        chosen = set(self.chosen)
        others = (option.name for option in self.options if option not in chosen and not option.is_kept)
        return tuple(dict.fromkeys(others)) if self.chosen or self.only_others else ()


def _is_option(section: Section) -> bool:
    """Whether its heading is one such as "Option 2" or "Solution B: queues"."""
    return _is_named(section.heading)


def rivals(sections: list[Section]) -> set[int]:
    """The places of the sections that put one of several options, unless it is marked as chosen.

    A verdict that follows each of them is a part of it, at whatever level.
    """
    groups: dict[int, list[int]] = defaultdict(list)
    parents: list[int] = []
    for at, section in enumerate(sections):
        while parents and sections[parents[-1]].level >= section.level:
            parents.pop()
        groups[parents[-1] if parents else -1].append(at)
        parents.append(at)
    found: set[int] = set()
    for group in groups.values():
        if (own := {at for at in group if _is_option(sections[at])}) and len(own) > 1:
            losing = {at for at in own if not _read_option(sections[at].heading, 0).is_marked}
            verdicts = {
                at for before, at in pairwise(group) if before in own and sections[at].role == "decision"
            }
            found |= losing | (verdicts if len(verdicts) > 1 else set())
    decisions = {at for at, section in enumerate(sections) if section.role == "decision"}
    refusals = {at for at in decisions if _is_refusal(sections[at])}
    return found | refusals if found and decisions - refusals else found


def _is_refusal(section: Section) -> bool:
    first = next(words.statuses_in(section.blocks[0].whole.text[:40]), None) if section.blocks else None
    return first is not None and (first.name, first.start) == ("rejected", 0)


def _read_option(text: str, place: int, description: str = "") -> Option:
    plain = english.about_choices(text)
    found = _LABEL.match(plain)
    label = next(filter(None, found.groups())) if found else ""
    # The name is cut from the text as it was written, where the label is the same letter.
    cut = re.search(rf"(?<![A-Za-z\d]){label}(?![A-Za-z\d])(?: ?案)?[-–—:：.)\s]*", text) if label else None
    name = text[cut.end() :] if cut and not text.startswith("(", cut.end()) else text
    return Option(label.lower() or str(place), name or description or text, bool(_MARKED.search(plain)))


def weigh(sections: list[Section], decision: str) -> Weighed:
    """The first list of options that tells what was passed over, else the first list."""
    lists = [
        (options, words.lists_only_others(section.heading))
        for index, section in enumerate(sections)
        if section.role == "options" and not _is_option(section)
        if (options := _listed(subtree(sections, index)))
    ]
    headed = [_of_section(section, 0) for section in sections if _is_option(section)]
    if not lists and len({option.label for option in headed}) == len(headed) > 1:
        lists = [(headed, False)]
    weighed = [_weighed(options, decision, others) for options, others in lists]
    return next((each for each in weighed if each.over), weighed[0] if weighed else Weighed([], []))


def _weighed(options: list[Option], decision: str, only_others: bool) -> Weighed:
    """If the choice cannot be told, no alternative that the decision opens with is said to have lost."""
    chosen = _chosen(options, decision, only_others)
    if only_others and not chosen:
        opening = _words(_affirmed(english.about_choices(decision[:_MOST_READ])).get(0, ""))
        options = [o._replace(is_kept=o.is_kept or _share(o.name, opening) == 1) for o in options]
    return Weighed(options, chosen, only_others)


def is_only_a_number(decision: str) -> bool:
    """Whether a decision opens by naming an option's number, and little else."""
    opening = english.about_choices(decision[:_MOST_READ].partition("\n")[0])
    opening = _TURNS_AWAY.split(_CLAUSE_END.split(opening)[0])[0]
    found = _BY_NUMBER.search(opening)
    if not found or opening[: found.start()].endswith(" ("):
        # In "Queues (option 2)", the number is only a remark.
        return False
    if not found.start() and re.match(r" (?:with|is|was)\b", opening[found.end() :]):
        # What follows is said of the option, and is not its name.
        return True
    return words.count(opening[found.end() :]) < 2 and words.count(opening) < 9


def with_names(decision: str, chosen: list[Option]) -> str:
    """A decision that takes an option by its number alone, led by that option's name."""
    opening = decision[:_MOST_READ].partition("\n\n")[0]
    named = [_FULL_STOP.split(option.name)[0] for option in chosen if not _is_named(option.name)]
    plain = english.about_choices(opening)
    is_by_number = _BY_NUMBER.search(plain) or _BY_PLACE.search(plain)
    if not (named and is_by_number) or any(_share(name, _words(opening)) >= 0.5 for name in named):
        return decision
    return f"{'; '.join(name.rstrip('.') for name in named)}. {decision}"


def _is_named(text: str) -> bool:
    found = _LABEL.match(english.about_choices(text[:80]))
    return bool(found and not found[2])


def _listed(tree: list[Section]) -> list[Option]:
    """A section's headings, else its list, else its table's first column."""
    level = min((section.level for section in tree[1:]), default=0)
    headed = _unnumbered([section for section in tree[1:] if section.level == level])
    headed = [s for s in headed if not s.role or _is_option(s)]
    is_argued = _opens_with_reasons(tree[0].blocks)
    headed = [s for s in headed if _is_option(s)] or [
        s for s in headed if _may_be_option(s.heading) and not is_argued
    ]
    if headed:
        return [
            _of_section(s, place) for place, s in enumerate(headed, 1) if not _QUESTION.fullmatch(s.heading)
        ]
    pairs = list(pairwise([*tree[0].blocks, Block("paragraph", [])]))
    for kind in (
        [pair for pair in pairs if pair[0].kind == "paragraph" and _is_named(pair[0].whole.text)],
        [pair for pair in pairs if pair[0].depth == 1 and not is_argued],
        [pair for pair in pairs if pair[0].kind == "row"],
    ):
        found = [(*_name_and_next(*pair), _accepts(pair[0])) for pair in kind]
        if found := [each for each in found if _may_be_option(each[0])]:
            # Where the section has several lists, an item's place is not its number.
            is_one_list = sum(not this.depth and after.depth > 0 for this, after in pairs) <= (
                not pairs[0][0].depth
            )
            found = [each for each in found if _is_named(each[0])] or found
            return [
                _read_option(text, at * is_one_list, more)._replace(is_kept=is_kept)
                for at, (text, more, is_kept) in enumerate(found, 1)
            ]
    return []


def _opens_with_reasons(blocks: list[Block]) -> bool:
    """Whether prose names the option, so that the list or the headings after it only argue about it."""
    prose = [*takewhile(lambda block: block.kind == "paragraph", blocks)]
    lead = _FULL_STOP.split(tidy(prose[-1].whole.text))[-1] if prose else ""
    return bool(_LEADS_TO_REASONS.search(lead)) and not _NAMES_OPTIONS.search(lead)


def _accepts(block: Block) -> bool:
    """Whether a cell or a sentence after an option's name is a verdict in its favour."""
    if block.kind == "row":
        parts = [cell.text.strip() for cell in block.lines]
    else:
        parts = re.split(r"[.:] | [-–—] ", block.whole.text)
    return any(map(_KEPT.match, parts[1:]))


def _unnumbered(sections: list[Section]) -> list[Section]:
    """Without "3.1", "3.2" and so on. Numbers that do not count up from one may be versions."""
    cut = []
    for place, section in enumerate(sections, 1):
        found = _SECTION_NUMBER.match(section.heading)
        if not found or found[1] != str(place):
            return sections
        cut.append(section._replace(heading=section.heading[found.end() :]))
    return cut


def _name_and_next(block: Block, following: Block) -> tuple[str, str]:
    """An option's words, and those that describe it in case it has only a label."""
    if block.kind == "row":
        first, second, *_ = (*(tidy(cell.text) for cell in block.lines), "")
        return (f"{first}: {second}" if re.fullmatch(r"[A-Z]|\d\d?", first) else first), second
    return tidy(block.whole.text), _opening(following) if following.depth > block.depth else ""


def _of_section(section: Section, place: int) -> Option:
    opening = _opening(section.blocks[0]) if section.blocks else ""
    is_kept = any(_KEPT.match(block.whole.text) for block in section.blocks)
    return _read_option(tidy(section.heading), place, opening)._replace(is_kept=is_kept)


def _opening(block: Block) -> str:
    """Its first sentence, unless that weighs an option rather than describes it."""
    sentence = _FULL_STOP.split(tidy(block.whole.text))[0]
    return "" if _PRO_OR_CON.match(sentence) else sentence


def _may_be_option(text: str) -> bool:
    return bool(text) and not is_placeholder(text) and not _NOT_AN_OPTION.fullmatch(text)


def _chosen(options: list[Option], decision: str, only_others: bool) -> list[Option]:
    """Those that are marked, or that the decision takes by number or name. Naming one is not taking it."""
    marked = [option for option in options if option.is_marked]
    if marked and len(marked) < max(2, len(options)):
        return marked
    text = english.about_choices(decision[:_MOST_READ])
    if stated := STATED.search(text):
        said = re.split(r"[\"”'],? because|, because(?![,\"])|\n\n", text[stated.end() :].lstrip())[0]
        by_number = _BY_NUMBER.match(f"option {said}" if _BARE_NUMBER.match(said) else said.lstrip("\"“'"))
        numbered = _numbered(by_number, options) if by_number else []
        return numbered or _together(said, options) or _by_name(said, options)
    affirmed = _affirmed(text)
    for place, clause in affirmed.items():
        # The opening words need no verb if they are only the option: "Option 2: queues".
        lead = None if place else re.split(r"[:,(]| [-–—] ", clause)[0].strip("- ")
        if lead and (found := _BY_NUMBER.fullmatch(lead)):
            return _numbered(found, options)
        is_bare = lead and any(_words(lead) == _words(_short(option.name)) for option in options)
        if (is_bare or _CHOOSES.search(clause)) and (
            named := _named(clause, options, only_others)
        ) is not None:
            return [] if _may_be_combined(named, options, " ".join(affirmed.values())) else named
    return []


def _affirmed(text: str) -> dict[int, str]:
    """By their places, the clauses that neither deny nor look back, each cut where it turns to a rival."""
    clauses = (_TURNS_AWAY.split(clause)[0] for clause in _CLAUSE_END.split(text))
    return {
        at: each for at, each in enumerate(clauses) if not (_DENIAL.search(each) or _EARLIER.search(each))
    }


def _may_be_combined(named: list[Option], options: list[Option], said: str) -> bool:
    """Whether "queues + cron" is an option too, and a decision that takes queues also speaks of cron."""

    def stems(text: str) -> set[str]:
        return {word.removesuffix("s") for word in _words(text)}

    if len(named) != 1 or _BY_NUMBER.search(said) or _BY_PLACE.search(said):
        return False
    own, spoken = stems(_short(named[0].name)), stems(said)
    return any(
        own < stems(name) <= spoken for option in options if _JOINS.search(name := _short(option.name))
    )


def _named(clause: str, options: list[Option], only_others: bool) -> list[Option] | None:
    """None if the clause names no option, and nothing if it is unclear which it takes."""
    if numbers := [*_BY_NUMBER.finditer(clause)]:
        return [] if numbers[1:] else _numbered(numbers[0], options)
    if ordinal := _BY_PLACE.search(clause):
        return [] if only_others else options[_ORDINALS.index(ordinal[1].lower()) :][:1]
    said = _words(clause)
    named = [option for option in options if _share(option.name, said) >= (1 if only_others else 0.75)]
    return None if not named else named * (len(named) == 1)


def _numbered(found: re.Match[str], options: list[Option]) -> list[Option]:
    labels = {label.lower() for label in re.findall(r"\d+|[A-Z]", found["numbers"])}
    return [option for option in options if option.label in labels]


def _together(said: str, options: list[Option]) -> list[Option]:
    """The options of "queues and cron", unless that is itself the name of one."""
    said = _TURNS_AWAY.split(_CLAUSE_END.split(said)[0])[0]
    if _DENIAL.search(said) or not _JOINS.search(said):
        return []
    spoken = _words(said)
    named = {option: _words(_short(option.name)) for option in options if _share(option.name, spoken) == 1}
    widest = {frozenset(name) for name in named.values()}
    widest = {name for name in widest if not any(name < other for other in widest)}
    found = [option for option, name in named.items() if name in widest]
    is_one_name = any(spoken <= _words(option.name) for option in options)
    return found if len(found) == len(widest) > 1 and not is_one_name else []


def _by_name(said: str, options: list[Option]) -> list[Option]:
    """The option that is clearly nearest. One that is denied is no match for one that is not."""
    spoken = _words(said)
    if exact := [option for option in options if _words(english.about_choices(option.name)) == spoken]:
        return exact[:1]
    names = [_words(english.about_choices(_short(option.name))) for option in options]
    is_denied = bool(_DENIAL.search(said[:20]))
    scores = [
        (
            len(name & spoken) / max(1, min(len(name), len(spoken))),
            len(name & spoken) - len(name - spoken) / 100,
        )
        if not is_denied or _DENIAL.search(english.about_choices(option.name))
        else (0, 0)
        for option, name in zip(options, names, strict=True)
    ]
    best = max(scores)
    return [options[scores.index(best)]] if best[0] >= 0.5 and scores.count(best) == 1 else []


def _share(name: str, said: set[str]) -> float:
    own = _words(_short(name))
    return len(own & said) / max(1, len(own))


def _short(name: str) -> str:
    return re.split(r" [-–—·] |: |：| \(|（", name)[0]


def _words(text: str) -> set[str]:
    found = re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text.casefold())
    return set(found) - {"a", "an", "the", "use", "to", "of", "and", "with", "we"}
