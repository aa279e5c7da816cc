"""`competency`: which questions have a stored query, and which one was asked. It needs no store."""

from collections import Counter
from contextlib import closing
from typing import Any, Literal, NotRequired, TypedDict, cast

from camayoc._base import limits
from camayoc._base.errors import LimitError, UsageError
from camayoc._base.files import StrPath
from camayoc._knowledge.jev.questions import JevAnswer, JevRequest, JevUsage
from camayoc._knowledge.questions.asking import ListedQuestion, listed
from camayoc._knowledge.questions.loading import (
    STATES,
    QuestionProblem,
    QuestionState,
    StoredQuery,
    Suite,
    load,
)
from camayoc._knowledge.questions.matching import CoverageLevel, MatchedQuestion, match
from camayoc._store import location
from camayoc._store.backends import ledger_url
from camayoc._store.identity import Identity
from camayoc._store.store import Store

# Which questions have a query. Every question counts, whatever its state.


class CoveredQuestion(TypedDict):
    name: str
    area: str
    question: str
    state: QuestionState
    needs: list[str]
    reason: str | None
    source: str


class AreaCoverage(TypedDict):
    area: str
    stored: int
    total: int
    coverage: CoverageLevel


class Coverage(TypedDict):
    stored: int
    total: int
    states: dict[QuestionState, int]
    areas: list[AreaCoverage]
    questions: list[CoveredQuestion]
    suite_watermark: str
    problems: list[QuestionProblem]


def _coverage_of(suite: Suite) -> Coverage:
    entries: list[CoveredQuestion] = [
        {
            "name": question.name,
            "area": question.area,
            "question": question.text,
            "state": (stored := suite.stored_query(question))["state"],
            "needs": suite.needs(question),
            "reason": stored["reason"],
            "source": question.source,
        }
        for question in suite.questions.values()
    ]
    states = Counter(entry["state"] for entry in entries)
    totals = Counter(entry["area"] for entry in entries)
    answered = Counter(entry["area"] for entry in entries if entry["state"] == "STORED")
    return {
        "stored": states["STORED"],
        "total": len(entries),
        "states": {state: states[state] for state in STATES},
        "areas": [_area(area, answered[area], total) for area, total in totals.items()],
        "questions": entries,
        "suite_watermark": suite.watermark,
        "problems": suite.problems,
    }


def _area(area: str, stored: int, total: int) -> AreaCoverage:
    verdict: CoverageLevel = "Full" if stored == total else "Partial" if stored else "Empty"
    return {"area": area, "stored": stored, "total": total, "coverage": verdict}


# Finding a question in the suite by one Jev choice.

FLOOR = 0.75
"""Under this confidence a person reads the pick, and nothing acts on it."""

_NONE = "none-of-these"
_NONE_TEXT = "No listed question asks for the same information."
_INSTRUCTIONS = (
    "The state is a question put to a software team's memory. Choose the listed question whose answer would "
    "answer it, once names, topics and dates are filled in. Sharing a subject is not enough."
)


class MappedQuestion(TypedDict):
    """A dry run has `sent` and `note`, and none of the members after those."""

    asked: str
    floor: float
    suite_watermark: str
    suite_size: int
    method: Literal["jev-latest-choice-v1"]
    source_kind: Literal["inferred"]
    problems: list[QuestionProblem]
    request: JevRequest
    sent: NotRequired[bool]
    note: NotRequired[str]
    outcome: NotRequired[Literal["mapped", "human_reads", "abstained"]]
    competency_id: NotRequired[str | None]
    question: NotRequired[str | None]
    candidate: NotRequired[str | None]
    probability: NotRequired[float | None]
    confidence: NotRequired[float | None]
    none_probability: NotRequired[float | None]
    abstained: NotRequired[bool]
    stored_query: NotRequired[StoredQuery | None]
    ask: NotRequired[ListedQuestion | None]
    model: NotRequired[str]
    usage: NotRequired[JevUsage]


def map_by_jev(asked: str, suite: Suite, *, dry_run: bool) -> MappedQuestion:
    """A dry run gives the request, unsent."""
    from camayoc._knowledge.jev.jev import Jev

    criteria = {name: question.text for name, question in suite.questions.items()}
    result = Jev(tool="map_question").choice(asked, _INSTRUCTIONS, criteria, _NONE_TEXT, dry_run)
    about = {
        "asked": asked,
        "floor": FLOOR,
        "suite_watermark": suite.watermark,
        "suite_size": len(criteria),
        "method": "jev-latest-choice-v1",
        "source_kind": "inferred",
        "problems": suite.problems,
    }
    if dry_run:
        return cast("MappedQuestion", {**about, **result})
    call = {"model": result["model"], "usage": result["usage"], "request": result["request"]}
    return cast("MappedQuestion", {**about, **_verdict(result["answer"], suite), **call})


def _verdict(answer: JevAnswer, suite: Suite) -> dict[str, Any]:
    pick, confidence = answer["choice"], answer.get("confidence")
    probabilities = answer.get("probabilities") or {}
    question = suite.questions.get(pick) if confidence is not None and confidence >= FLOOR else None
    outcome = "abstained" if pick == _NONE else "mapped" if question else "human_reads"
    return {
        "outcome": outcome,
        "competency_id": question.name if question else None,
        "question": question.text if question else None,
        "candidate": pick if outcome == "human_reads" else None,
        "probability": probabilities.get(pick),
        "confidence": confidence,
        "none_probability": probabilities.get(_NONE),
        "abstained": outcome == "abstained",
        "stored_query": suite.stored_query(question) if question else None,
        "ask": listed(question, suite) if question else None,
    }


def competency(
    store: Store | StrPath | None,
    question: str | None = None,
    *,
    map: bool = False,
    coverage: bool = False,
    dry_run: bool = False,
) -> Coverage | MatchedQuestion | MappedQuestion:
    """Without a question, the coverage. With one, its match in the suite: local, or with `map` Jev's."""
    if dry_run and not map:
        raise UsageError("--dry-run shows what --map would send. Give both.")
    if question is None and not map:
        return _coverage_of(_suite(store))
    if coverage:
        raise UsageError("--coverage is of the whole suite. Give it no question, and no --map.")
    if map:
        return map_question(question or "", store, dry_run)
    from camayoc._store.search.embedding import load_embedder

    return match(_checked(question or ""), _suite(store), load_embedder())


def map_question(
    question: str, store: Store | StrPath | None = None, dry_run: bool = False
) -> MappedQuestion:
    """Ask Jev which question of the suite this is: `outcome` is `mapped`, `human_reads` or `abstained`.

    `store` is by default the nearest. Where there is none, the suite is the shipped one.
    """
    return map_by_jev(_checked(question), _suite(store), dry_run=dry_run)


def _suite(store: Store | StrPath | None) -> Suite:
    if isinstance(store, Store):
        return load(store)
    location.refuse_links(folder := location.find(store))
    if not (folder / location.LEDGER).is_file() and not ledger_url(folder):
        return load(folder)
    with closing(Store(folder, Identity(agent=None, surface="python"))) as opened:
        return load(opened)


def _checked(question: str) -> str:
    if len(question) > limits.QUESTION_CHARACTERS:
        raise LimitError(f"A question has at most {limits.QUESTION_CHARACTERS:,} characters. Shorten it.")
    if not question.strip():
        raise UsageError('Give a question, such as: camayoc competency "Why did we choose PostgreSQL?"')
    return " ".join(question.encode(errors="replace").decode().split())
