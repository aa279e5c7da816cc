"""Whether the words around a name claim that it is there now."""

import re

from camayoc._base import limits


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})(?!\w)", re.IGNORECASE)


_ASIDE = _any_of(
    r"examples?|samples?|roadmap|future|planned|todo|next steps|follow.?ups?|open questions|change ?log"
    r"|history|deprecated|removed|legacy|rejected|out of scope|non.goals"
)
_ADR_ASIDE = _any_of(
    r"context|background|problem|motivation|alternatives?|options?|considered|pros and cons|prior art"
    r"|before|previous|current (?:state|situation)|migration|phase|plan|proposed|new files"
)
_GONE = _any_of(
    r"remov(?:ed|al)|deleted|dropped|renamed|moved|replac(?:ed|es)|superseded|deprecated|retired|no longer"
    r"|formerly|previous(?:ly)?|originally|used to|legacy|old|was|were|not yet|(?:not|n't) exist|obsolete"
    r"|there (?:is|are) no|if (?:it |one )?(?:exists|present|any)|git-?ignored|untracked|not committed"
    r"|would|could|might|will be (?:added|created)|planned|todo|tbd|upstream"
)
_LEADS_AWAY = _any_of(
    r"e\.g\.?|i\.e\.|examples?|for instance|such as|like|say|instead of|rather than|not|never|don't|no|avoid"
    r"|creat(?:e|es|ed|ing)|add(?:ing)?|new|introduce|generates?|writes?|written|saved?|outputs?|produces?"
    r"|remove|delete|drop|rename|replace|migrate|named?|called|your|their|optional(?:ly)?|bad|wrong"
)
_PLACEHOLDER = re.compile(
    r"(?<![a-z])(?:foo|bar|baz|qux|my|your|some|xxx+|xyz|nnn+|yyyy|example|sample|new|name|test_(?:file|mod|module))(?![a-z])|\b(?:path/|file\.)"
)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?;] ")
_SPAN = re.compile(r"`[^`]*+`|\]\([^()\s]*+\)")


def without_names(line: str) -> str:
    """Code and addresses are blanked, so that their words are not taken for the sentence's."""
    return _SPAN.sub(lambda found: " " * len(found[0]), line)


def is_aside(heading: str, *, in_adr: bool) -> bool:
    """Whether a section is about what was, what may be, or what was passed over."""
    heading = without_names(heading)
    return bool(_ASIDE.search(heading) or (in_adr and _ADR_ASIDE.search(heading)))


def is_hedged(before: str, after: str = "") -> bool:
    """Whether the sentence gives the name as an example, as history, or as something to make or avoid."""
    before = _SENTENCE_END.split(before[-limits.REFERENCE_CHARACTERS :])[-1]
    after = _SENTENCE_END.split(after[: limits.REFERENCE_CHARACTERS])[0]
    return bool(_GONE.search(f"{before} {after}") or _LEADS_AWAY.search(" ".join(before.split()[-8:])))


def is_placeholder(name: str) -> bool:
    return bool(_PLACEHOLDER.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))
