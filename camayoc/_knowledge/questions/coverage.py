"""Which questions have a query. Every question counts, whatever its state."""

from collections import Counter
from typing import TypedDict

from camayoc._knowledge.questions.loading import STATES, Problem, Suite


class Entry(TypedDict):
    name: str
    area: str
    question: str
    state: str
    needs: list[str]
    reason: str | None
    source: str


class Area(TypedDict):
    area: str
    stored: int
    total: int
    coverage: str


class Coverage(TypedDict):
    stored: int
    total: int
    states: dict[str, int]
    areas: list[Area]
    questions: list[Entry]
    suite_watermark: str
    problems: list[Problem]


def coverage(suite: Suite) -> Coverage:
    entries: list[Entry] = [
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


def _area(area: str, stored: int, total: int) -> Area:
    verdict = "Full" if stored == total else "Partial" if stored else "Empty"
    return {"area": area, "stored": stored, "total": total, "coverage": verdict}
