"""Was this decided already? The decisions nearest to a proposal, and how near they are.

A score says that two texts share a subject. It cannot tell agreeing from contradicting, and a low one
does not show that nothing was decided, so no wording here may claim either.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, NotRequired, TypedDict, cast

from camayoc._base import limits
from camayoc._base.errors import BusyError, CamayocError, LimitError, UsageError, check_limit
from camayoc._base.files import StrPath
from camayoc._formats.declared import Declared, read_declared
from camayoc._knowledge.decisions.candidates import Band, Candidate, Candidates, Match
from camayoc._knowledge.dropped import Dropped
from camayoc._knowledge.lessons import Lesson, lessons_on
from camayoc._knowledge.paths import Asked
from camayoc._knowledge.references.serving import dropped_in, mark_broken
from camayoc._model.vocabulary import BOUND_TO
from camayoc._store.search import Query, Snapshot
from camayoc._store.search.embed_queue import read_embedded
from camayoc._store.search.embedding import Embedder, require_embedder
from camayoc._store.search.on_subject import Embedded
from camayoc._store.search.words import is_latin

if TYPE_CHECKING:
    from camayoc._knowledge.decisions.asking_jev import Judged
    from camayoc._store.search.hybrid import Proposal
    from camayoc._store.store import Store

SettledMethod = Literal["lexical", "hybrid", "jev"]
SettledVerdict = Literal["settled", "lead", "related", "nothing_found", "empty"]

_ADVICE: dict[SettledVerdict, str] = {
    "settled": "An earlier decision is on this subject. Read it before you decide again.",
    "lead": "An unreviewed lead is on this subject. It settles nothing until the owner promotes it.",
    "related": "These decisions may bear on this. Read them to judge.",
    "nothing_found": "No close match was found. It may still have been decided in other words.",
    "empty": "There are no decisions to search.",
}
_NOT_ENGLISH = "The model reads only English, which this does not seem to be."


class Settled(TypedDict):
    """`advice` is the verdict as a sentence, and `searched` counts the decisions, leads included.

    `note` says why the method is lexical, when that was not asked for. `dropped` is what the proposal
    names and git shows was given up. `notes` are the notes and usable facts on its subject. Neither has a
    part in the verdict.
    """

    verdict: SettledVerdict
    advice: str
    method: SettledMethod
    searched: int
    matches: list[Match]
    dropped: list[Dropped]
    notes: list[Lesson]
    note: NotRequired[str]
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
    nonblocking: bool = False,
    asked: Asked | None = None,
) -> Settled:
    """As `Decisions.settled`. With a `declared` file, `store` may be `None`."""
    _check(limit, method)
    if store is None and declared is None:
        raise UsageError("There is nothing to search. Give a store or a file of declared decisions.")
    query = Query(proposal)
    outside = [] if declared is None else read_declared(declared)
    wanted = limits.JEV_SHORTLIST if method == "jev" else limit
    found = _Question(store, query, outside, wanted, nonblocking, asked).ask(method)
    if method == "jev":
        from camayoc._knowledge.decisions.asking_jev import Judged

        judged = Judged(store, proposal, outside, found["matches"], asked)
        found = {**_answer(judged, limit, "jev"), "notes": found["notes"]}
        found = cast(Settled, found | judged.remarks(found["advice"]))
    if store is None:
        return found
    mark_broken(store, found["matches"], wait=not nonblocking)
    found["dropped"] = dropped_in(store, proposal, wait=not nonblocking)
    return _with_drift(found, store)


class _Question(NamedTuple):
    store: "Store | None"
    query: Query
    outside: Sequence[Declared]
    limit: int
    nonblocking: bool
    asked: Asked | None

    def ask(self, method: str) -> Settled:
        """By meaning if that can be done, else by words. `hybrid` and `lexical` insist on one."""
        if method == "lexical":
            return self._by_words()
        if method == "hybrid":
            return self._by_meaning(self._embedder(insist=True))
        try:
            embedder = self._embedder(insist=False)
        except CamayocError as error:
            return {**self._by_words(), "note": error.message}
        try:
            return self._by_meaning(embedder)
        except BusyError as error:
            return {**self._by_words(), "note": error.message}

    def _by_words(self) -> Settled:
        def answer(snapshot: Snapshot | None) -> Settled:
            return _answer(self._candidates(snapshot), self.limit, "lexical")

        if not self.store:
            return answer(None)
        found = self.store.search.read(answer, nonblocking=self.nonblocking)
        return {**found, "notes": self._lessons(self.store, None)}

    def _by_meaning(self, embedder: Embedder) -> Settled:
        from camayoc._store.search.hybrid import Proposal

        proposal = Proposal(self.query, embedder)

        def answer(snapshot: Snapshot | None) -> Settled:
            return _answer(self._candidates(snapshot, proposal), self.limit, "hybrid")

        if not self.store:
            return answer(None)
        found = read_embedded(self.store.search, embedder, answer, self.nonblocking)
        return {**found, "notes": self._lessons(self.store, Embedded(proposal.vector, embedder))}

    def _lessons(self, store: "Store", embedded: Embedded | None) -> list[Lesson]:
        return lessons_on(store, self.query, embedded, self.asked, nonblocking=self.nonblocking)

    def _candidates(self, snapshot: Snapshot | None, proposal: "Proposal | None" = None) -> Candidates:
        project = self.store.project if self.store else None
        return Candidates(self.query, snapshot, project, self.outside, proposal, self.asked)

    def _embedder(self, *, insist: bool) -> Embedder:
        """The model, or an error that says why this question cannot be put to it."""
        if not is_latin(self.query.terms):
            raise UsageError(_NOT_ENGLISH)
        if len(self.query.terms) > (most := limits.EMBEDDED_KEYWORDS):
            raise LimitError(f"The model reads at most {most} keywords. Shorten the proposal.")
        most = limits.NONBLOCKING_CHUNKS if self.nonblocking else limits.EMBEDDED_DECLARED
        if len(self.outside) > most:
            raise LimitError(
                f"The model reads at most {most:,} decisions from a file. Put them in the store."
            )
        embedder = require_embedder(download=not self.nonblocking, retry=insist)
        if not insist and embedder.is_foreign(self.query.text):
            raise UsageError(_NOT_ENGLISH)
        return embedder


def _answer(candidates: "Candidates | Judged", limit: int, method: SettledMethod) -> Settled:
    trusted, leads = _best(candidates.trusted(), limit), _best(candidates.leads(), limit)
    verdict = _verdict(trusted, leads) if candidates.searched else "empty"
    return {
        "verdict": verdict,
        "advice": _ADVICE[verdict],
        "method": method,
        "searched": candidates.searched,
        "matches": [candidates.match(found) for found in _seat(trusted, leads, verdict, limit)],
        "dropped": [],
        "notes": [],
    }


def _with_drift(answer: Settled, store: "Store") -> Settled:
    view = store.view
    for match in answer["matches"]:
        if not match["superseded_by"] and any(view.linking_to(match["iri"], BOUND_TO)):
            from camayoc._knowledge.facts.queries import drift

            match["drift"] = drift(store, match["iri"])
    return answer


def _check(limit: int, method: str) -> None:
    check_limit(limit)
    if method not in ("auto", "lexical", "hybrid", "jev"):
        raise UsageError(f"Unknown method {method!r}. Use auto, lexical, hybrid or jev.")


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


def _verdict(trusted: list[Candidate], leads: list[Candidate]) -> SettledVerdict:
    if any(found.decisive for found in trusted):
        return "settled"
    if any(found.decisive for found in leads):
        return "lead"
    return "related" if any(found.band > Band.LOW for found in trusted + leads) else "nothing_found"


def _seat(
    trusted: list[Candidate], leads: list[Candidate], verdict: SettledVerdict, limit: int
) -> list[Candidate]:
    """Leads take only the places that near trusted matches leave, save the one that gives the verdict."""
    first = [next(lead for lead in leads if lead.decisive)] if verdict == "lead" else []
    seated: dict[str, Candidate] = {}
    for found in first + sorted(trusted + leads, key=lambda found: found.band == Band.LOW):
        seated.setdefault(found.iri, found)
    return list(seated.values())[:limit]
