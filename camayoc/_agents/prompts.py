"""What a prompt is about. A score falls with every other subject, so a prompt is asked about in pieces."""

import re
from collections.abc import Callable, Sequence
from threading import Thread
from typing import TYPE_CHECKING, NamedTuple

from camayoc._base import limits
from camayoc._base.errors import UsageError
from camayoc._knowledge.decisions.candidates import HYBRID
from camayoc._knowledge.decisions.rows import standing_of
from camayoc._memory import Memory
from camayoc._store.search.embedding import load_embedder
from camayoc._store.search.words import keywords

if TYPE_CHECKING:
    from camayoc._knowledge.decisions.candidates import Match
    from camayoc._knowledge.decisions.settled import Settled
    from camayoc._knowledge.lessons import Lesson

_PASTED = re.compile(r"^[ \t]*```.*?(?:^[ \t]*```|\Z)", re.M | re.S)
_BREAK = re.compile(r"(?<=[.?!;])\s+|[\n。？！]")
_NUMBER = re.compile(r"v?\d+")
_END_CHARACTERS = 2_000
_END_SENTENCES = 8
_SENTENCE_CHARACTERS = 500
_ASKED = 6
"""More than are shown, since the host may have loaded some."""
_LEAST_SCORES = (0.62, 0.6, 0.58)
"""For a decision whose title and choice share no word with the sentence, one word, and more."""
_LEAST_FOR_RULE = 0.65
"""Rules are many and short, so chance brings one near more often than a decision."""
_LEAST_LEAD = 0.12
"""Over the last match that was asked for. A project's jargon brings all its decisions about equally near."""
_NEAR_BEST = {"lexical": 0.8, "hybrid": 0.93}
_FEW_TERMS = 4
_ACTIONS = "adopt create delete drop keep merge move remove rename replace split update upgrade"
"""They open many titles, and name no subject."""

# What people say to an agent about any subject.
_CHATTER = """
    actually add again ahead anything back better bit carry change check code continue current currently day
    do done else error everything explain fail file find fine fix get give go going good great happen hello
    help hey hi idea keep know last like line look lot make many maybe mean morning much need new next nice
    nothing off ok okay one out perfect problem put quick really right run say see seem show something sorry
    sound start step still stop sure switch take tell thank thing time today try up wait way well work wrong
    yes yet
"""


class Relevant(NamedTuple):
    """What may bear on a prompt, best first. `by_words` says that some of it was not put to the model."""

    decisions: list["Match"]
    lessons: list["Lesson"]
    by_words: bool


def sentences(prompt: str) -> list[str]:
    """Those that can carry a request. In a long prompt it stands before or after what was pasted."""
    own = _PASTED.sub("\n", prompt)
    if len(own) > 2 * _END_CHARACTERS:
        own = f"{own[:_END_CHARACTERS]}\n{own[-_END_CHARACTERS:]}"
    pieces = (piece.strip()[:_SENTENCE_CHARACTERS] for piece in _BREAK.split(own))
    found = [piece for piece in pieces if keywords(piece)]
    return list(dict.fromkeys(found[:_END_SENTENCES] + found[-_END_SENTENCES:]))


def bearing_on(memory: Memory, said: Sequence[str], is_known: Callable[["Match"], bool]) -> Relevant:
    """Its decisions are trusted and have not lapsed, and none `is_known` to the agent."""
    chatter = set(keywords(_CHATTER))
    decisions, lessons, by_words = list["Match"](), list["Lesson"](), False
    has_model = None
    for sentence in said:
        subject = " ".join(word for word in sentence.split() if not chatter.issuperset(keywords(word)))
        if not (terms := {term for term in keywords(subject) if not _NUMBER.fullmatch(term)}):
            continue
        has_model = _model_is_ready() if has_model is None else has_model
        try:
            # The model reads a whole sentence best. Compared by words, small talk only lowers the score.
            answer = _ask(memory, sentence, "auto") if has_model else None
            if answer is None or answer["method"] == "lexical":
                answer, by_words = _ask(memory, subject, "lexical"), True
        except UsageError:
            continue
        decisions += _near_enough(answer, terms, is_known)
        lessons += answer["notes"] if len(terms) > 1 else []
    decisions.sort(key=lambda match: -match["score"])
    lessons.sort(key=lambda lesson: (lesson["provenance"] == "inferred", -lesson["score"]))
    return Relevant(decisions, lessons, by_words)


def _model_is_ready() -> bool:
    """On a slow machine, an answer by words is better than none in time."""
    loaded = []
    loading = Thread(target=lambda: loaded.append(load_embedder(download=False)), daemon=True)
    loading.start()
    loading.join(limits.HOOK_MODEL_SECONDS)
    return any(loaded)


def _ask(memory: Memory, proposal: str, method: str) -> "Settled":
    return memory.decisions.settled(proposal, limit=_ASKED, method=method, impatient=True)


def _near_enough(answer: "Settled", terms: set[str], is_known: Callable[["Match"], bool]) -> list["Match"]:
    standing = [m for m in answer["matches"] if standing_of(m["status"], m["provenance"]).settles]
    fresh = [match for match in standing if not is_known(match)]
    if answer["method"] == "hybrid":
        scores = [match["score"] for match in answer["matches"]]
        crowd = min(scores) if len(scores) == _ASKED else 0
        near = [match for match in fresh if _by_meaning(match, terms, crowd)]
    else:
        settles = answer["verdict"] == "settled" and len(terms) > 1
        # A long record holds many words in passing, so its title or choice must share one too.
        near = [m for m in fresh if settles and (m["via"] or not terms.isdisjoint(keywords(_headline(m))))]
        fresh = standing
    return [match for match in near if match["score"] >= _NEAR_BEST[answer["method"]] * fresh[0]["score"]]


def _by_meaning(match: "Match", terms: set[str], crowd: float) -> bool:
    # By `via` it was the superseded decision that matched, whose words this one need not share.
    shared = len(terms if match["via"] else terms.intersection(keywords(_headline(match))))
    if match["score"] < (_LEAST_FOR_RULE if match["origin"] == "rule" else _LEAST_SCORES[min(shared, 2)]):
        return False
    names = [set(keywords(name or "")) for name in (match["passage"], match["section"])]
    names_option = match["part"] == "passed over" and terms in names
    in_title = terms.intersection(keywords(match["title"]))
    stands_out = match["via"] is not None or len(in_title) > 1 or match["score"] - crowd >= _LEAST_LEAD
    # A few words are near to something in every store, so two must be there as they are, or one in the title.
    is_titled = bool(in_title.difference(keywords(_ACTIONS))) and match["score"] > HYBRID.settled_above
    return names_option or (stands_out and (len(terms) > _FEW_TERMS or shared > 1 or is_titled))


def _headline(match: "Match") -> str:
    passed_over = match["passage"] if match["part"] == "passed over" else ""
    return f"{match['title']} {match['chose'][:_SENTENCE_CHARACTERS]} {passed_over}"
