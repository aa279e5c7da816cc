"""From scored texts to the decisions worth showing: an overruled one leads to the one in force."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple, TypedDict

from camayoc._decisions.declared import Declared
from camayoc._decisions.standing import Decision, Standing
from camayoc._record import Record
from camayoc._search import Document, Query, Ranking, Snapshot, is_decision

_SETTLED_ABOVE = 0.45
_RELATED_FROM = 0.229
_LAPSED = ("superseded", "deprecated")


class Band(IntEnum):
    LOW = 0
    MIDDLE = 1
    TOP = 2


class Match(TypedDict):
    """`passage` is quoted from under the heading `section`.

    `via` is the overruled decision whose words matched and led to this one, which takes its score.
    `drift` says how a source that the decision is grounded on now departs from it.
    """

    iri: str
    id: str | None
    title: str
    chose: str
    score: float
    status: str | None
    provenance: str | None
    by: str | None
    date: str | None
    passage: str
    section: str | None
    source: str | None
    superseded_by: str | None
    via: str | None
    drift: str | None


class Candidate(NamedTuple):
    """A `dead_end` has lapsed, and no decision in force took its place."""

    found: Record | Declared
    score: float
    may_decide: bool = True
    dead_end: bool = False
    via: str | None = None

    @property
    def iri(self) -> str:
        return self.found.iri

    @property
    def band(self) -> Band:
        return Band((self.score >= _RELATED_FROM) + (self.score > _SETTLED_ABOVE))

    @property
    def decisive(self) -> bool:
        """Whether it can give the verdict `settled` or, for a lead, `lead`."""
        return self.may_decide and self.band == Band.TOP


class Candidates:
    """One proposal against the store's decisions, if there is a store, and those declared outside it."""

    def __init__(self, query: Query, snapshot: Snapshot | None, outside: Sequence[Declared]) -> None:
        self._snapshot = snapshot
        self._outside = outside
        self._ends: dict[str, Record] = {}
        # The index's keys are positive, which leaves these for the file.
        trusted = query.corpus((-place, Document.of_text(entry.text)) for place, entry in enumerate(outside))
        leads = query.corpus(())
        if snapshot:
            self._standing = Standing(snapshot.ledger)
            trusted = snapshot.decisions(query, trusted=True).plus(trusted)
            leads = snapshot.decisions(query, trusted=False)
        self.searched = trusted.size + leads.size
        # Leads are ranked apart, so that no number of them can lower a trusted decision's score.
        self._trusted, self._leads = Ranking(trusted), Ranking(leads, beside=trusted)

    def trusted(self) -> Iterator[Candidate]:
        return self._following(self._trusted, trusted=True)

    def leads(self) -> Iterator[Candidate]:
        return self._following(self._leads, trusted=False)

    def match(self, candidate: Candidate) -> Match:
        found = candidate.found
        if isinstance(found, Declared):
            decision, document = _as_decision(found), Document.of_text(found.text)
        else:
            decision, document = self._standing.describe(found), Document.of_decision(found)
        passage = self._trusted.passage(document, default=decision["chose"])
        return {
            "iri": found.iri,
            "id": decision["id"] or None,
            "title": decision["title"],
            "chose": decision["chose"],
            "score": round(candidate.score, 4),
            "status": decision["status"],
            "provenance": decision["provenance"],
            "by": decision["by"],
            "date": decision["date"],
            "passage": passage.text,
            "section": passage.heading or None,
            "source": decision["source"],
            "superseded_by": decision["superseded_by"],
            "via": candidate.via,
            "drift": None,
        }

    def _following(self, ranking: Ranking, *, trusted: bool) -> Iterator[Candidate]:
        """Best first and each once, with at most one overruled decision for each that is in force."""
        shown: dict[str, Candidate] = {}
        explained: set[str] = set()
        for key, score, lone in ranking.hits():
            found = self._found(key)
            latest = self._latest(found) if isinstance(found, Record) else found
            overruled = latest.iri != found.iri
            if latest.iri not in shown:
                lapsed = isinstance(latest, Record) and self._standing.describe(latest)["status"] in _LAPSED
                # One shared word is often chance, and a lead must not settle by way of its successor.
                may_decide = not (lapsed or lone) and (trusted or not overruled)
                via = found.iri if overruled else None
                shown[latest.iri] = Candidate(latest, score, may_decide, lapsed, via)
                yield shown[latest.iri]
            if overruled and latest.iri not in explained:
                explained.add(latest.iri)
                yield Candidate(found, score, may_decide=False, dead_end=shown[latest.iri].dead_end)

    def _found(self, key: int) -> Record | Declared:
        """Where the file names a decision of the store, the store knows whether it still stands."""
        if key > 0:
            assert self._snapshot
            return self._snapshot.record(key)
        entry = self._outside[-key]
        record = self._snapshot.ledger.live(entry.iri) if self._snapshot else None
        return record if record and record.trusted and is_decision(record) else entry

    def _latest(self, record: Record) -> Record:
        """`Standing.latest`, with each link followed once however many of a chain's decisions match."""
        walked: set[str] = set()
        while record.iri not in self._ends and record.iri not in walked:
            walked.add(record.iri)
            record = self._standing.successor(record) or record
        end = self._ends.get(record.iri) or self._standing.latest(record)
        self._ends.update(dict.fromkeys(walked, end))
        return end


def _as_decision(entry: Declared) -> Decision:
    return {
        "iri": entry.iri,
        "id": "",
        "title": entry.text,
        "chose": entry.text,
        "why": None,
        "over": [],
        "about": [],
        "status": None,
        "date": None,
        "source": None,
        "provenance": "declared",
        "by": entry.decided_by,
        "superseded_by": None,
    }
