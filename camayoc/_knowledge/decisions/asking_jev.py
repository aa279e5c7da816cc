"""`settled --method jev`: Jev says of each decision whether it settles the proposal's question.

Decisions leave this machine here, so a private one is dropped before any question is written.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, cast

from camayoc._base import limits
from camayoc._formats.declared import Declared
from camayoc._knowledge.decisions.candidates import (
    Band,
    Candidate,
    Match,
    as_decision,
    following,
    matched_part,
)
from camayoc._knowledge.decisions.rows import Decision, describe
from camayoc._knowledge.jev.service import ask_nouls
from camayoc._knowledge.paths import Asked
from camayoc._model.record import Record
from camayoc._model.vocabulary import DECISION
from camayoc._store.checkout.view import View
from camayoc._store.search import Passage, Query
from camayoc._store.standing import Succession

if TYPE_CHECKING:
    from camayoc._store.store import Store

Found = Record | Declared

_RELATED_FROM = 0.50
_SETTLED_FROM = 0.80
_QUESTION = (
    "The state is a proposal. Do it and the earlier decision below settle the same question, whether or "
    "not they give the same answer? If that is unclear, answer no.\n\n"
)


class _ByProbability(Candidate):
    @property
    def band(self) -> Band:
        return Band((self.score >= _RELATED_FROM) + (self.score >= _SETTLED_FROM))


class Judged:
    """Candidates scored by Jev. `nearest` are a local search's matches, which are the first to be sent."""

    def __init__(
        self,
        store: "Store | None",
        proposal: str,
        outside: Sequence[Declared],
        nearest: Sequence[Match],
        paths: Asked | None,
    ) -> None:
        view = store.view if store else None
        self._succession = Succession(view) if view else None
        self._paths = paths
        self._project = store.project if store else None
        self._query = Query(proposal)
        self._nearest = {match["iri"]: match for match in nearest}
        decisions, private = _decisions(store, view, outside)
        if paths:
            decisions = [found for found in decisions if isinstance(found, Declared) or paths.admits(found)]
        places = {iri: place for place, iri in enumerate(self._nearest)}
        decisions.sort(key=lambda found: (places.get(found.iri, len(places)), _is_lead(found)))
        sent = decisions[: limits.JEV_SHORTLIST]
        self.searched = len(decisions) + private
        self._counts = {"sent": len(sent), "private": private}
        self._asked = ask_nouls(proposal, [_QUESTION + self._text(found) for found in sent], tool="settled")
        self._scored = sorted(zip(sent, self._asked.probabilities, strict=True), key=lambda pair: -pair[1])

    def trusted(self) -> Iterator[Candidate]:
        return self._following(trusted=True)

    def leads(self) -> Iterator[Candidate]:
        return self._following(trusted=False)

    def match(self, candidate: Candidate) -> Match:
        unquoted = self._unquoted(candidate.found)
        near = self._nearest.get(candidate.iri, unquoted)
        # An entry of the file and a lead can share an IRI.
        found = near if near["id"] == unquoted["id"] else unquoted
        return {**found, "score": round(candidate.score, 4), "via": candidate.via}

    def remarks(self, advice: str) -> dict[str, Any]:
        """What this method adds to an answer. The advice says what Jev was not shown."""
        sent, private = self._counts.values()
        if sent + private < self.searched:
            advice += f" Jev judged {sent:,} of {self.searched:,} decisions, shortlisted by a local search."
        if private:
            advice += f" Private decisions were not sent or judged ({private:,}); a local method finds those."
        return {"advice": advice, "model": self._asked.model, "usage": self._asked.usage, **self._counts}

    def _following(self, *, trusted: bool) -> Iterator[Candidate]:
        hits = (_ByProbability(found, score) for found, score in self._scored if _is_lead(found) != trusted)
        return following(hits, self._succession, self._paths, trusted=trusted)

    def _text(self, found: Found) -> str:
        said = self._describe(found)
        parts = {
            "Title": said["title"] != said["chose"] and said["title"],
            "Decision": said["chose"],
            "Passed over": "; ".join(said["over"]),
            "Why": said["why"],
        }
        text = "\n".join(f"{name}: {part}" for name, part in parts.items() if part)
        return text[: limits.JEV_DECISION_CHARACTERS]

    def _unquoted(self, found: Found) -> Match:
        """A decision that the local search missed, so that no passage is nearer than its choice."""
        said = self._describe(found)
        part, passage = matched_part(said, Passage("", said["chose"]), self._query)
        known = {**said, "id": said["id"] or None, "passage": passage.text, "part": part}
        return cast(Match, {name: known.get(name) for name in Match.__annotations__})

    def _describe(self, found: Found) -> Decision:
        if isinstance(found, Declared):
            return as_decision(found)
        assert self._succession and self._project
        return describe(found, self._succession, self._project)


def _decisions(
    store: "Store | None", view: View | None, outside: Sequence[Declared]
) -> tuple[list[Found], int]:
    """Those that may be sent, and how many are private. Naming one in the file does not let it out."""
    records: dict[str, Record] = {}
    if store and view:
        with view.reading():
            records = {record.iri: record for record in store.instances(DECISION, view=view)}
    private = {iri for iri, record in records.items() if record.members["consent"] == "private"}
    known = private | {iri for iri, record in records.items() if record.trusted}
    stored = (record for iri, record in records.items() if iri not in private)
    return [*stored, *(entry for entry in outside if entry.iri not in known)], len(private)


def _is_lead(found: Found) -> bool:
    return isinstance(found, Record) and not found.trusted
