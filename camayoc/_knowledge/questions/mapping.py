"""Finding a question in the suite by one Jev choice."""

from typing import Any

from camayoc._knowledge.questions.asking import listed
from camayoc._knowledge.questions.loading import Suite

FLOOR = 0.75
"""Under this confidence a person reads the pick, and nothing acts on it."""

_NONE = "none-of-these"
_NONE_TEXT = "No listed question asks for the same information."
_INSTRUCTIONS = (
    "The state is a question put to a software team's memory. Choose the listed question whose answer would "
    "answer it, once names, topics and dates are filled in. Sharing a subject is not enough."
)


def map_by_jev(asked: str, suite: Suite, *, dry_run: bool) -> dict[str, Any]:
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
        return {**about, **result}
    return {
        **about,
        **_verdict(result["answer"], suite),
        **{k: result[k] for k in ("model", "usage", "request")},
    }


def _verdict(answer: dict[str, Any], suite: Suite) -> dict[str, Any]:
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
