"""Finding a question in the suite from other words, on this machine.

The nearest wording follows a question's subject (Kafka, login) more than what is asked about it. So a ridge
regression over all the wordings learns what tells the questions apart. It is solved afresh for each call,
which lets a team's own questions take part.
"""

import math
import tomllib
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict

from camayoc._base.files import read_text
from camayoc._knowledge.questions.asking import ListedQuestion, listed
from camayoc._knowledge.questions.loading import QuestionProblem, StoredQuery, Suite
from camayoc._store.search.words import terms

if TYPE_CHECKING:
    from camayoc._store.search.embedding import Embedder, Floats


CoverageLevel = Literal["Full", "Partial", "Empty"]
MatchMethod = Literal["hybrid-cosine-v1", "lexical-cosine-v1"]


class Method(NamedTuple):
    """A best score from `floor` is Partial, and from `full` Full. `ridge` smooths the regression.

    To be mapped, the best must lead the next question, and the unanswerable examples, by `margin`.
    """

    name: MatchMethod
    floor: float
    full: float
    margin: float
    ridge: float


_HYBRID = Method("hybrid-cosine-v1", floor=0.12, full=0.20, margin=0.03, ridge=0.15)
_LEXICAL = Method("lexical-cosine-v1", floor=0.15, full=0.25, margin=0.07, ridge=1.0)

_WORDS_SHARE = 0.3
_MOST_WORDINGS = 1_000
"""The regression's cost grows fast, so of a larger suite it takes those that share most words."""
_EXACT_ENOUGH = 1e-10
_NONE = "none-of-these"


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
    scores = _scores(asked, suite, embedder, method.ridge)
    unanswerable = scores.pop(_NONE, 0.0)
    nearest = sorted(suite.questions.values(), key=lambda q: -scores.get(q.name, 0.0))[:3]
    matches: list[QuestionMatch] = [
        {"id": q.name, "score": scores.get(q.name, 0.0), "text": q.text, "source": q.source} for q in nearest
    ]
    best, second = matches[0]["score"], max(matches[1]["score"], unanswerable)
    is_clear = best >= method.full and (best - second >= method.margin or best == 1 > second)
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


def _scores(asked: str, suite: Suite, embedder: "Embedder | None", ridge: float) -> dict[str, float]:
    """From 0 to 1, by name. One of a question's own wordings scores 1."""
    import numpy as np

    wordings = [(q.name, text) for q in suite.questions.values() for text in (q.text, *q.also)]
    wordings += [(name, text) for name, texts in _examples().items() for text in texts]
    wanted = _words(asked)
    wordings = sorted(wordings, key=lambda wording: -len(wanted & _words(wording[1])))[:_MOST_WORDINGS]
    texts = [asked, *(text for _, text in wordings)]
    alike = _by_words(texts)
    if embedder:
        vectors = np.array([_vector(text, embedder) for text in texts])
        # Squared, so that a close wording counts for much more than several that are far.
        alike = _WORDS_SHARE * alike + (1 - _WORDS_SHARE) * np.vecdot(vectors[:, None], vectors) ** 2
    weights = _solve(alike[1:, 1:] + ridge * np.eye(len(wordings), dtype=np.float32), alike[0, 1:])
    sums: dict[str, float] = {}
    for (name, _), weight in zip(wordings, weights.tolist(), strict=True):
        sums[name] = sums.get(name, 0.0) + weight
    exact = {name: 1.0 for name, text in wordings if wanted and _words(text) == wanted}
    return {name: round(min(max(total, 0.0), 0.99), 3) for name, total in sums.items()} | exact


def _solve(matrix: "Floats", target: "Floats") -> "Floats":
    """By conjugate gradients: on a busy machine, the threads of `linalg.solve` make it many times slower."""
    import numpy as np

    solution, rest, step = np.zeros_like(target), target, target
    for _ in target:
        if (error := rest @ rest) < _EXACT_ENOUGH:
            break
        moved = np.vecdot(matrix, step)
        length = error / (step @ moved)
        solution, rest = solution + length * step, rest - length * moved
        step = rest + (rest @ rest) / error * step
    return solution


def _by_words(texts: Sequence[str]) -> "Floats":
    """The cosine of each two, where rare words weigh most. "Who", "why" and "no" tell questions apart."""
    import numpy as np

    sets = [*map(_words, texts)]
    frequency = Counter(word for words in sets for word in words)
    columns = {word: at for at, word in enumerate(w for w, count in frequency.items() if count > 1)}
    rows = np.zeros((len(sets), len(columns)), np.float32)
    for row, words in zip(rows, sets, strict=True):
        weights = {word: math.log(1 + len(sets) / frequency[word]) for word in words}
        total = sum(weights.values())
        for word in words & columns.keys():
            row[columns[word]] = math.sqrt(weights[word] / total)
    cosines: Floats = np.vecdot(rows[:, None], rows)
    np.fill_diagonal(cosines, 1)
    return cosines


@cache
def _examples() -> dict[str, list[str]]:
    return tomllib.loads(read_text(Path(__file__).with_name("examples.toml")))


@lru_cache(maxsize=2 * _MOST_WORDINGS)
def _words(text: str) -> frozenset[str]:
    return frozenset(terms(text))


@lru_cache(maxsize=2 * _MOST_WORDINGS)
def _vector(text: str, embedder: "Embedder") -> "Floats":
    vector: Floats = embedder.embed([text])[0]
    return vector
