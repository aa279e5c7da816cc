"""Telling from English wording whether text instructs or describes, and whether a list is of steps.

A rule that is missed does more harm than description that is kept, so what is unsure counts as a rule.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from camayoc._formats import markdown


def _any_of(words: str) -> re.Pattern[str]:
    """A pattern for whole words, which are given with spaces between them and `_` for a space."""
    return re.compile(rf"\b(?:{'|'.join(words.split()).replace('_', ' ')})\b", re.IGNORECASE)


_VERBS = _any_of("""
    add adhere adjust aim allow annotate append apply ask assert assign assume attach avoid be begin bump
    capitali[sz]e catch choose cite clarify clone collect combine compare compile configure confirm consider
    consult convert copy cover create declare define delegate delete deploy deprecate derive describe disable
    discuss do edit emit enable enclose enforce ensure escape examine exclude execute explain expose extend
    extract favou?r fetch fill find fix follow generate get give go identify ignore implement include indent
    inherit initiali[sz]e inject insert inspect install introduce investigate invoke isolate keep leave let
    limit look maintain make mark mention migrate minimi[sz]e modify move omit open optimi[sz]e organi[sz]e
    pass pick pin place prefer prefix prepare preserve prevent prioriti[sz]e propagate propose provide publish
    push put quote raise read rebase rebuild reduce refactor refer regenerate register reject rely remember
    remove rename replace reproduce re-?run resolve respect restart restore restrict reuse revert rewrite run
    saniti[sz]e save say send separate set simplify skip specify split squash start stay stick stop strip
    submit suggest summari[sz]e surround tell think throw treat try understand update upgrade use validate
    verify wait wrap write
""")
# These open a name ("Build scripts") as often as a command ("Build the scripts").
_VERBS_OR_NOUNS = _any_of("""
    access batch branch build bundle cache call capture change check clean close comment commit debug default
    design document drop end export fail filter flag focus fork format group guard handle import label link
    lint list load lock log map match measure merge mirror mock monitor name order output parse plan print
    profile record reference release report request research reset return review scope search select show sign
    sort state store stub switch sync tag target test trace track work
""")
_OBJECT = re.compile(
    r" (?:`|(?:the|an?|all|each|every|any|your|it|them|this|that|only|with|for|to|in|on|from|if|whether"
    r"|before|after|both|new|existing|out|up|\w{3,}ly)\b)"
)
# Any other word before an article is a verb too, unless it is inflected or is one of these.
_OTHER_VERB = re.compile(
    r"(?!(?:and|but|for|from|with|without|within|into|inside|outside|over|under|after|before|when|whenever"
    r"|where|while|once|until|since|because|although|though|via|per|not|are|were|both|all|only|also|then"
    r"|like|through|between|about|what|how|why|whether|now|here|today|either|just|have|often) )"
    r"[a-z]{3,16}+(?<![^s]s)(?<!ed)(?<!ing)(?<!ly) (?:the|an?|your|every|that) ",
    re.IGNORECASE,
)
_OBLIGES = _any_of(r"""
    must(?:n't)? should(?:n't)? shall never always(?=_) don't do_not may_(?:not|only|be_used)
    prefer(?:red|ably)? please mandatory forbidden prohibited banned discouraged encouraged recommended
    (?:un)?acceptable make_sure not_(?:be_)?(?:allowed|permitted)
    (?:is|are)_(?:required|expected|ok|okay|fine|allowed) needs?_to ha(?:ve|s)_to
    we_(?:use|follow|keep|require|want|write|do) (?:belongs?|go|goes)_(?:in|into|under)
""")
_RULE_HEADING = _any_of("""
    rules? guidelines? guidance conventions? standards? style styling practices? principles? polic(?:y|ies)
    requirements? constraints? instructions checklist naming formatting boundaries guardrails preferences
    decisions stack commits? pull_requests? ^critical gotchas pitfalls do's always invariants required
    security
""")
_DESCRIPTION_HEADING = _any_of("""
    overview introduction about background summary architectur(?:e|al) structure layout map organi[sz]ation
    director(?:y|ies) folders modules packages components classes (?:key|important|core|main|related)_files
    resources references? links see_also further_reading related examples? glossary terminology concepts
    features history contents works flow lifecycle internals what_is purpose locations? benefits why rationale
""")
_CLAUSE = re.compile(r"[.!?:;] | [-–>]{1,2} |[—→(]|, (?:then|and|but|so) ")
_OPENER = re.compile(
    r"(?:(?:then|first|next|finally|also|only|just|instead|otherwise|now|\w{3,16}ly),? ){0,2}", re.IGNORECASE
)
_CONDITION = _any_of("when whenever if before after for to in on once while unless where during as")
_ENTRY = re.compile(r"(?:`|[\w.-]*+/[\w./*-]*+)(?:,? `)*+(?: \([^()]*+\))?(?::| [-–—→=#]| ?—|$)")
_COMMAND = re.compile(
    r"`(?:\./|\$ |(?:make|just|npm|npx|pnpm|yarn|bun|uv|pip|poetry|python3?|pytest|ruff|tox|cargo|go|mvn"
    r"|gradle|bundle|rake|dotnet|docker|mix|composer|swift|bazel|cmake) )"
)
_SUBJECT = re.compile(
    r"(?:`|(?:the|this|these|that|it|they|there|an?|see|more|note|provides|contains|handles|returns"
    r"|supports|includes|creates|defines|enables|allows|ensures|requires)\b)",
    re.IGNORECASE,
)
_SHELL = re.compile(r"`{3,}+(?:sh|bash|zsh|shell|console|powershell|pwsh)\b")
_DRAWING = re.compile(r"[├└│┌▼]|-->")
_RESTRICTS = re.compile(
    r"[❌🚫⛔]|\b(?:don['’]?ts|ask first|off[- ]limits|anti-?patterns?|mistakes)\b"
    r"|\b(?:only|always|avoid|do|use)\W*+$",
    re.IGNORECASE,
)
_POINTER = _any_of("see read consult refer")
_ENGLISH = _any_of("the is are of and with for to that it by from on")
_SHORT_WORDS = 14

_ORDER = _any_of("steps? in_order this_order sequence procedure step-by-step")
_TASK = _any_of("workflow process flow how set-?up install(?:ation)? releas(?:e|es|ing) adding creating")
_NEXT = re.compile(r"(?:first|then|next|finally|lastly|after that|afterwards|once done|repeat)\b", re.I)
_STANDING = _any_of("always never don't do_not no avoid prefer use keep follow must should be all every")


def is_rule(text: str, lead: Sequence[str], headings: Sequence[str], *, is_row: bool) -> bool:
    """Whether a statement tells the reader what to do, given the lead-ins and headings above it."""
    prose = _plain(text)
    is_entry = bool(_ENTRY.match(prose))
    is_name = is_entry or is_row
    # A list of what to read is a map, though its lead-in is a command.
    is_map = (is_name or text.startswith("[")) and any(map(_POINTER.search, lead))
    if _instructs(prose, is_name=is_name) or (not is_map and any(map(_lead_instructs, lead))):
        return True
    if is_row and re.search(r"(?i)(?:^|; )(?:convention|rule|requirement|use|do|instead|good)s?: ", text):
        return True
    if _DRAWING.search(text):
        return False
    is_short = len(prose.split()) <= _SHORT_WORDS
    if _SHELL.search(text) or (is_short and _COMMAND.search(text)):
        return True
    # The file's title says little about a section.
    titles = [*(headings[1:] or headings), *lead]
    section = next((kind for kind in map(_section, reversed(titles)) if kind), None)
    is_plain = is_short and not is_name and not _SUBJECT.match(prose)
    if is_map or "://" in prose or prose.lower().startswith("see "):
        return False
    if section == "description":
        # "PostgreSQL for jobs" is a choice that was made.
        return is_plain and titles[-1].lower() == "architecture" and not re.search("[:`—]| - ", prose)
    if any(_section(title) == "rules" for title in [*headings[-1:], *lead]):
        return True
    # The items of a sentence that describes are description too.
    if lead and _SUBJECT.match(_plain(lead[-1])):
        return False
    if is_name or not _ENGLISH.search(prose):
        return not is_name
    return is_plain or bool(section and len(prose.split()) <= 2 * _SHORT_WORDS)


def are_steps(items: Sequence[str], title: str) -> bool:
    """Whether a numbered list's order matters. `title` is its lead-in or heading."""
    prose = [_plain(item) for item in items]
    if len(prose) < 2:
        return False
    if _ORDER.search(title) or any(_NEXT.match(item) for item in prose[1:]):
        return True
    standing = sum(any(map(_STANDING.match, _CLAUSE.split(item)[:2])) for item in prose)
    if standing * 2 >= len(prose):
        return False
    if _TASK.search(title) or _CONDITION.match(_plain(title)):
        return True
    orders = sum(any(map(_is_order, _CLAUSE.split(item)[:2])) for item in prose)
    return not _section(title) and orders * 2 > len(prose)


def _plain(text: str) -> str:
    """Prose without its markup, in which one backtick stands for each piece of code."""
    prose = re.sub(r"(?<=\])\([^()\s]*+\)|[*\[\]]|__", "", markdown.without_code(text.replace("’", "'")))
    return re.sub(r"^[^\w`./]++", "", " ".join(prose.split()))


def _instructs(prose: str, *, is_name: bool = False) -> bool:
    if _OBLIGES.search(prose) or re.match(r"(?:No|Only|Every|All) |[❌✅🚫⛔]", prose):
        return True
    for clause in _CLAUSE.split(prose):
        parts = clause.split(", ") if _CONDITION.match(clause) else [clause]
        if any(_is_order(part, is_name=is_name) for part in parts):
            return True
    return False


def _is_order(clause: str, *, is_name: bool = False) -> bool:
    """Whether a clause opens with a verb in the imperative."""
    clause = _OPENER.sub("", clause.lstrip(), count=1) if not _VERBS.match(clause) else clause
    if verb := _VERBS.match(clause):
        return clause[verb.end() : verb.end() + 1] in (" ", ",", "/")
    verb = _VERBS_OR_NOUNS.match(clause)
    return not is_name and bool(_OBJECT.match(clause, verb.end()) if verb else _OTHER_VERB.match(clause))


@lru_cache(maxsize=256)
def _lead_instructs(lead: str) -> bool:
    return _instructs(_plain(lead), is_name=len(lead.split()) < 3) or bool(_RESTRICTS.search(lead))


@lru_cache(maxsize=256)
def _section(title: str) -> str | None:
    """What a heading or a lead-in promises."""
    if title.lstrip("*_").lower().startswith("why "):
        return "description"
    if _RULE_HEADING.search(title) or _OBLIGES.search(title):
        return "rules"
    return "description" if _DESCRIPTION_HEADING.search(title) else None
