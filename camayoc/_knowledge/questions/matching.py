"""Finding a question in the suite from other words, on this machine."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict

from camayoc._knowledge.questions.asking import ListedQuestion, listed
from camayoc._knowledge.questions.loading import QuestionProblem, StoredQuery, Suite
from camayoc._store.search.words import terms

if TYPE_CHECKING:
    from camayoc._store.search.embedding import Embedder


CoverageLevel = Literal["Full", "Partial", "Empty"]
MatchMethod = Literal["hybrid-cosine-v1", "lexical-cosine-v1"]


class Method(NamedTuple):
    """A best score from `floor` is Partial, and from `full` Full."""

    name: MatchMethod
    floor: float
    full: float


_HYBRID = Method("hybrid-cosine-v1", floor=0.30, full=0.50)
_LEXICAL = Method("lexical-cosine-v1", floor=0.30, full=0.55)

_MARGIN = 0.05
"""How far the best question must lead the next, to be mapped."""

_WORDS_SHARE = 0.4
"""The model alone follows a question's subject (Kafka, login) more than what is asked about it."""


class QuestionMatch(TypedDict):
    id: str
    score: float
    text: str
    source: str


class MatchedQuestion(TypedDict):
    """`outcome` is `mapped` or `abstained`. `gap` says that no stored query was found for it."""

    asked: str
    coverage: CoverageLevel
    best_score: float
    method: MatchMethod
    semantic: bool
    floor: float
    full: float
    suite_size: int
    corpus_watermark: str
    gap: bool
    matches: list[QuestionMatch]
    outcome: Literal["mapped", "abstained"]
    competency_id: str | None
    stored_query: StoredQuery | None
    ask: ListedQuestion | None
    source_kind: Literal["inferred"]
    problems: list[QuestionProblem]


def match(asked: str, suite: Suite, embedder: "Embedder | None") -> MatchedQuestion:
    method = _HYBRID if embedder else _LEXICAL
    matches = _ranked(asked, suite, embedder)[:3]
    best, second = matches[0]["score"], matches[1]["score"]
    is_clear = best >= method.full and (best - second >= _MARGIN or best >= 0.99 > second)
    question = suite.questions[matches[0]["id"]] if is_clear else None
    stored = suite.stored_query(question) if question else None
    return {
        "asked": asked,
        "coverage": "Full" if best >= method.full else "Partial" if best >= method.floor else "Empty",
        "best_score": best,
        "method": method.name,
        "semantic": embedder is not None,
        "floor": method.floor,
        "full": method.full,
        "suite_size": len(suite.questions),
        "corpus_watermark": suite.watermark,
        "gap": not (stored and stored["query"]),
        "matches": [found for found in matches if found["score"] > 0],
        "outcome": "mapped" if question else "abstained",
        "competency_id": question.name if question else None,
        "stored_query": stored,
        "ask": listed(question, suite) if question else None,
        "source_kind": "inferred",
        "problems": suite.problems,
    }


def _ranked(asked: str, suite: Suite, embedder: "Embedder | None") -> list[QuestionMatch]:
    """A question scores as its closest wording does."""
    wordings = [(q, text) for q in suite.questions.values() for text in (q.text, *q.also)]
    texts = [text for _, text in wordings]
    scores = _by_words(asked, texts)
    if embedder:
        both = zip(scores, _by_meaning(asked, texts, embedder), strict=True)
        scores = [_WORDS_SHARE * words + (1 - _WORDS_SHARE) * meaning for words, meaning in both]
    best: dict[str, QuestionMatch] = {}
    for score, (q, _) in sorted(zip(scores, wordings, strict=True), key=lambda pair: -pair[0]):
        best.setdefault(q.name, {"id": q.name, "score": round(score, 3), "text": q.text, "source": q.source})
    return list(best.values())


def _by_meaning(asked: str, texts: Sequence[str], embedder: "Embedder") -> list[float]:
    vectors = embedder.embed([asked, *texts])
    return [float(score) for score in vectors[1:] @ vectors[0]]


def _by_words(asked: str, texts: Sequence[str]) -> list[float]:
    """The cosine of sets of words, weighted by rarity. "Who", "why" and "no" tell questions apart."""
    wanted, *sets = (set(terms(text)) for text in (asked, *texts))
    frequency = Counter(word for words in sets for word in words)

    def weight(words: set[str]) -> float:
        return sum(math.log(1 + len(sets) / max(frequency[word], 1)) for word in words)

    own = weight(wanted)
    return [
        weight(both) / math.sqrt(own * weight(words)) if (both := wanted & words) else 0.0 for words in sets
    ]
