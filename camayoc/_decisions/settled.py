"""Was this decided already? The decisions nearest to a proposal, and how near they are.

A score says that two texts share a subject. It cannot tell agreeing from contradicting, and a low one
does not show that nothing was decided, so no wording here may claim either.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NotRequired, TypedDict, cast

from camayoc import _limits
from camayoc._decisions.candidates import Band, Candidate, Candidates, Match
from camayoc._decisions.declared import read_declared
from camayoc._errors import UsageError
from camayoc._files import StrPath
from camayoc._record.vocabulary import BOUND_TO
from camayoc._search import Query, Snapshot

if TYPE_CHECKING:
    from camayoc._decisions.asking_jev import Judged
    from camayoc._store import Store

Verdict = Literal["settled", "lead", "related", "nothing_found", "empty"]

_ADVICE: dict[Verdict, str] = {
    "settled": "An earlier decision is on this subject. Read it before you decide again.",
    "lead": "An unreviewed lead is on this subject. It settles nothing until the owner promotes it.",
    "related": "These decisions may bear on this. Read them to judge.",
    "nothing_found": "No close match was found. It may still have been decided in other words.",
    "empty": "There are no decisions to search.",
}


class Answer(TypedDict):
    """`advice` is the verdict as a sentence, and `searched` counts the decisions, leads included."""

    verdict: Verdict
    advice: str
    method: str
    searched: int
    matches: list[Match]
    # From Jev only.
    model: NotRequired[str | None]
    usage: NotRequired[dict[str, int]]
    sent: NotRequired[int]
    private: NotRequired[int]


def settled(
    store: "Store | None",
    proposal: str,
    *,
    limit: int = 3,
    declared: StrPath | None = None,
    method: str = "auto",
) -> Answer:
    """Search the store's decisions and those of a `declared` file. With a file, `store` may be `None`."""
    _check(limit, method)
    if store is None and declared is None:
        raise UsageError("There is nothing to search. Give a store or a file of declared decisions.")
    query = Query(proposal)
    outside = [] if declared is None else read_declared(declared)

    def answer(snapshot: Snapshot | None) -> Answer:
        wanted = _limits.JEV_SHORTLIST if method == "jev" else limit
        return _answer(Candidates(query, snapshot, outside), wanted, "lexical")

    found = answer(None) if store is None else store.search.read(answer)
    if method == "jev":
        from camayoc._decisions.asking_jev import Judged

        judged = Judged(store, proposal, outside, nearest=found["matches"])
        found = _answer(judged, limit, method)
        found = cast(Answer, found | judged.remarks(found["advice"]))
    return found if store is None else _with_drift(found, store)


def _answer(candidates: "Candidates | Judged", limit: int, method: str) -> Answer:
    trusted, leads = _best(candidates.trusted(), limit), _best(candidates.leads(), limit)
    verdict = _verdict(trusted, leads) if candidates.searched else "empty"
    return {
        "verdict": verdict,
        "advice": _ADVICE[verdict],
        "method": method,
        "searched": candidates.searched,
        "matches": [candidates.match(found) for found in _seat(trusted, leads, verdict, limit)],
    }


def _with_drift(answer: Answer, store: "Store") -> Answer:
    for match in answer["matches"]:
        if not match["superseded_by"] and any(store.ledger.linking_to(match["iri"], BOUND_TO)):
            from camayoc._facts.listing import drift

            match["drift"] = drift(store, match["iri"])
    return answer


def _check(limit: int, method: str) -> None:
    if limit < 1:
        raise UsageError(f"The limit is {limit}. Make it 1 or more.")
    if method == "hybrid":
        raise UsageError(f"The {method} method is not available in this version. Use auto or lexical.")
    if method not in ("auto", "lexical", "jev"):
        raise UsageError(f"Unknown method {method!r}. Use auto, lexical or jev.")


def _best(candidates: Iterable[Candidate], limit: int) -> list[Candidate]:
    """The first `limit`, where a decision that lapsed with no successor comes last in its band."""
    best: list[Candidate] = []
    standing = 0
    for candidate in candidates:
        best.append(candidate)
        standing += not candidate.dead_end
        if standing == limit:
            break
    return sorted(best, key=lambda found: (-found.band, found.dead_end))[:limit]


def _verdict(trusted: list[Candidate], leads: list[Candidate]) -> Verdict:
    if any(found.decisive for found in trusted):
        return "settled"
    if any(found.decisive for found in leads):
        return "lead"
    return "related" if any(found.band > Band.LOW for found in trusted + leads) else "nothing_found"


def _seat(trusted: list[Candidate], leads: list[Candidate], verdict: Verdict, limit: int) -> list[Candidate]:
    """Leads take only the places that near trusted matches leave, save the one that gives the verdict."""
    first = [next(lead for lead in leads if lead.decisive)] if verdict == "lead" else []
    seated: dict[str, Candidate] = {}
    for found in first + sorted(trusted + leads, key=lambda found: found.band == Band.LOW):
        seated.setdefault(found.iri, found)
    return list(seated.values())[:limit]
