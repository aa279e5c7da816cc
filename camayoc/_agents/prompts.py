"""What a prompt is about. A score falls with every unknown word, so a prompt is asked about in pieces."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from camayoc._base.errors import UsageError
from camayoc._knowledge.decisions.rows import standing_of
from camayoc._memory import Memory
from camayoc._store.search.words import keywords

if TYPE_CHECKING:
    from camayoc._knowledge.decisions.candidates import Match

_PASTED = re.compile(r"^[ \t]*```.*?(?:^[ \t]*```|\Z)", re.M | re.S)
_BREAK = re.compile(r"(?<=[.?!;])\s+|[\n。？！]")
_END_CHARACTERS = 2_000
_END_SENTENCES = 8
_SENTENCE_CHARACTERS = 500
_NEAR_BEST = 0.8

# What people say to an agent about any subject.
_CHATTER = """
    actually add again ahead anything back better bit carry change check code continue current currently day
    do done else error everything explain fail file find fine fix get give go going good great happen hello
    help hey hi idea keep know last like line look lot make many maybe mean morning much need new next nice
    nothing off ok okay one out perfect problem put quick really right run say see seem show something sorry
    sound start step still stop sure switch take tell thank thing time today try up wait way well work wrong
    yes yet
"""


def sentences(prompt: str) -> list[str]:
    """Those that can carry a request. In a long prompt it stands before or after what was pasted."""
    own = _PASTED.sub("\n", prompt)
    if len(own) > 2 * _END_CHARACTERS:
        own = f"{own[:_END_CHARACTERS]}\n{own[-_END_CHARACTERS:]}"
    pieces = (piece.strip()[:_SENTENCE_CHARACTERS] for piece in _BREAK.split(own))
    found = [piece for piece in pieces if keywords(piece)]
    return list(dict.fromkeys(found[:_END_SENTENCES] + found[-_END_SENTENCES:]))


def decisions_on(memory: Memory, said: Sequence[str]) -> list["Match"]:
    """The trusted decisions that settle a sentence and have not lapsed, best first."""
    chatter = set(keywords(_CHATTER))
    found = []
    for sentence in said:
        subject = [word for word in sentence.split() if not chatter.issuperset(keywords(word))]
        terms = set(keywords(" ".join(subject)))
        found += [match for match in _settled_matches(memory, " ".join(subject)) if _is_about(match, terms)]
    best: dict[str, Match] = {}
    for match in sorted(found, key=lambda match: -match["score"]):
        best.setdefault(match["iri"], match)
    return list(best.values())


def _settled_matches(memory: Memory, proposal: str) -> list["Match"]:
    try:
        # Loading the model would slow every prompt, and it finds no more of the right decisions here.
        answer = memory.decisions.settled(proposal, method="lexical", impatient=True)
    except UsageError:
        return []
    standing = [
        match for match in answer["matches"] if standing_of(match["status"], match["provenance"]).settles
    ]
    if answer["verdict"] != "settled":
        return []
    return [match for match in standing if match["score"] >= _NEAR_BEST * standing[0]["score"]]


def _is_about(match: "Match", terms: set[str]) -> bool:
    """A long record holds many words in passing, so its title or choice must share one too."""
    headline = keywords(f"{match['title']} {match['chose'][:_SENTENCE_CHARACTERS]}")
    return len(terms) > 1 and (bool(match["via"]) or not terms.isdisjoint(headline))
