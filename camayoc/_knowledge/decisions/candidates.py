"""From scored texts to the decisions worth showing, each with the part that a proposal touches."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict

from camayoc._formats.declared import Declared
from camayoc._knowledge.checks.results import BrokenReference
from camayoc._knowledge.decisions.rows import Decision, Origin, describe
from camayoc._knowledge.paths import Asked
from camayoc._model.change import Provenance
from camayoc._model.record import Record
from camayoc._model.standing import DecisionStatus, is_decision
from camayoc._store.attribution import Writer
from camayoc._store.search import Document, Passage, Query, Ranking, Snapshot
from camayoc._store.search.words import keywords
from camayoc._store.standing import Succession

if TYPE_CHECKING:
    from camayoc._store.search.hybrid import HybridRanking, Proposal

# Which part of a decision a proposal touches. That is where its words are, not whether it agrees.

MatchPart = Literal["chosen", "reason", "passed over", "context", "rejected", "overruled"]

_BY_STATUS: dict[str | None, MatchPart] = {
    "rejected": "rejected",
    "superseded": "overruled",
    "deprecated": "overruled",
}
_OPTION_NAME = re.compile(r"[:(\n]|\s[-–—]\s|[.,;]\s")


def matched_part(decision: Decision, passage: Passage, query: Query) -> tuple[MatchPart, Passage]:
    """The part, and its quotation: `passage`, unless that leaves out an option that the proposal names."""
    if part := _BY_STATUS.get(decision["status"]):
        return part, passage
    if option := _named_option(decision, set(query.terms)):
        is_quoted = _holds(f"{passage.heading} {passage.text}", _name(option))
        return "passed over", passage if is_quoted else Passage("Passed over", option)
    if passage.text in decision["over"] or passage.heading in decision["over"]:
        return "passed over", passage
    if _holds(decision["chose"], passage.text):
        return "chosen", passage
    return "reason" if _holds(decision["why"] or "", passage.text) else "context", passage


def _named_option(decision: Decision, proposed: set[str]) -> str | None:
    """An option is named by most of the words that tell it from the choice, unless the choice is too."""
    chosen = set(keywords(decision["title"]))
    if not decision["source"]:
        # An imported choice is a whole section, which often names the other options.
        chosen.update(keywords(decision["chose"]))
    if decision["over"] and not proposed.issuperset(keywords(decision["chose"])):
        for option in decision["over"]:
            own = set(keywords(_name(option))) - chosen
            if own and 2 * len(own & proposed) > len(own):
                return option
    return None


def _name(option: str) -> str:
    return _OPTION_NAME.split(option, maxsplit=1)[0]


def _holds(text: str, quotation: str) -> bool:
    """By words, since a quotation keeps the list marks and spacing that the record's fields lose."""
    wanted = " ".join(keywords(quotation))
    return quotation in text or (bool(wanted) and f" {wanted} " in f" {' '.join(keywords(text))} ")


# From scored texts to the decisions worth showing: an overruled one leads to the one in force.


class Band(IntEnum):
    LOW = 0
    MIDDLE = 1
    TOP = 2


class Thresholds(NamedTuple):
    related_from: float
    settled_above: float


LEXICAL = Thresholds(0.229, 0.45)
HYBRID = Thresholds(0.5, 0.68)


class Match(TypedDict):
    """`passage` is quoted from under the heading `section`, and `part` is what that is to the decision.

    `via` is the superseded decision whose words matched and led to this one, which takes its score.
    `drift` says how a source that the decision is grounded on now departs from it.
    """

    iri: str
    id: str | None
    title: str
    chose: str
    score: float
    status: DecisionStatus | None
    provenance: Provenance | None
    by: str | None
    date: str | None
    passage: str
    section: str | None
    part: MatchPart
    source: str | None
    superseded_by: str | None
    via: str | None
    drift: str | None
    writer: Writer | None
    evidence: str | None
    evidence_absent: bool
    ref: str
    about: list[str]
    origin: Origin
    line: int | None
    paths: list[str]
    uncommitted: bool
    broken: list[BrokenReference]
    amends: list[str]
    amended_by: list[str]


class Candidate(NamedTuple):
    """A `dead_end` has lapsed, and no decision in force took its place. `key` is its own hit's."""

    found: Record | Declared
    score: float
    may_decide: bool = True
    dead_end: bool = False
    via: str | None = None
    key: int | None = None
    thresholds: Thresholds = LEXICAL

    @property
    def iri(self) -> str:
        return self.found.iri

    @property
    def band(self) -> Band:
        return Band(
            (self.score >= self.thresholds.related_from) + (self.score > self.thresholds.settled_above)
        )

    @property
    def decisive(self) -> bool:
        """Whether it can give the verdict `settled` or, for a lead, `lead`."""
        return self.may_decide and self.band == Band.TOP


class Candidates:
    """One proposal against the store's decisions, if there is a store, and those declared outside it."""

    def __init__(
        self,
        query: Query,
        snapshot: Snapshot | None,
        project: Path | None,
        outside: Sequence[Declared],
        proposal: "Proposal | None" = None,
        asked: Asked | None = None,
    ) -> None:
        """With the model's reading of the `proposal`, they are compared by meaning too."""
        self._asked = asked
        self._query = query
        self._snapshot = snapshot
        self._project = project
        self._outside = outside
        self._described: dict[str, Decision] = {}
        self._succession = Succession(snapshot.ledger) if snapshot else None
        # The index's keys are positive, which leaves these for the file.
        documents = [(-place, Document.of_text(entry.text)) for place, entry in enumerate(outside)]
        rankings: Sequence[Ranking | HybridRanking] = (proposal or query).rankings(snapshot, documents)
        self._trusted, self._leads = rankings
        self._thresholds = HYBRID if proposal else _lexical(self._trusted.size)
        self.searched = self._trusted.size + self._leads.size

    def trusted(self) -> Iterator[Candidate]:
        return self._following(self._trusted, trusted=True)

    def leads(self) -> Iterator[Candidate]:
        return self._following(self._leads, trusted=False)

    def match(self, candidate: Candidate) -> Match:
        found = candidate.found
        if isinstance(found, Declared):
            decision, document = as_decision(found), Document.of_text(found.text)
        else:
            decision, document = self._describe(found), Document.of_decision(found)
        ranking = self._leads if isinstance(found, Record) and not found.trusted else self._trusted
        passage = ranking.passage(document, decision["chose"], candidate.key)
        part, passage = matched_part(decision, passage, self._query)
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
            "part": part,
            "source": decision["source"],
            "superseded_by": decision["superseded_by"],
            "via": candidate.via,
            "drift": None,
            "writer": decision["writer"],
            "evidence": decision["evidence"],
            "evidence_absent": decision["evidence_absent"],
            "ref": decision["ref"],
            "about": decision["about"],
            "origin": decision["origin"],
            "line": decision["line"],
            "paths": decision["paths"],
            "uncommitted": decision["uncommitted"],
            "broken": [],
            "amends": decision["amends"],
            "amended_by": decision["amended_by"],
        }

    def _following(self, ranking: "Ranking | HybridRanking", *, trusted: bool) -> Iterator[Candidate]:
        # One shared word is often chance, so a lone hit decides nothing.
        hits = (
            Candidate(self._found(key), score, may_decide=not lone, key=key, thresholds=self._thresholds)
            for key, score, lone in ranking.hits()
        )
        return following(hits, self._succession, self._asked, trusted=trusted)

    def _describe(self, record: Record) -> Decision:
        if record.id not in self._described:
            assert self._succession and self._project
            self._described[record.id] = describe(record, self._succession, self._project)
        return self._described[record.id]

    def _found(self, key: int) -> Record | Declared:
        """Where the file names a decision of the store, the store knows whether it still stands."""
        if key > 0:
            assert self._snapshot
            return self._snapshot.record(key)
        entry = self._outside[-key]
        record = self._snapshot.ledger.live(entry.iri) if self._snapshot else None
        return record if record and record.trusted and is_decision(record) else entry


def following(
    hits: Iterable[Candidate],
    succession: Succession | None,
    asked: Asked | None,
    *,
    trusted: bool,
) -> Iterator[Candidate]:
    """Each hit gives its score to the decision in force. Best first and each once, like the hits.

    At most one overruled decision is shown for each that is in force. Those for other paths than the
    `asked` ones take no place and give no score.
    """

    def is_elsewhere(found: Record | Declared) -> bool:
        return asked is not None and isinstance(found, Record) and not asked.admits(found)

    shown: dict[str, Candidate] = {}
    explained: set[str] = set()
    for hit in hits:
        latest, lapsed = hit.found, False
        if succession and isinstance(latest, Record):
            latest = succession.end_of_chain(latest)
            lapsed = succession.standing(latest).lapsed
        if is_elsewhere(hit.found) or is_elsewhere(latest):
            continue
        overruled = latest.iri != hit.iri
        if latest.iri not in shown:
            # A lead must not settle by way of its successor.
            may_decide = hit.may_decide and not lapsed and (trusted or not overruled)
            key, via = (None, hit.iri) if overruled else (hit.key, None)
            shown[latest.iri] = hit._replace(
                found=latest, may_decide=may_decide, dead_end=lapsed, via=via, key=key
            )
            yield shown[latest.iri]
        if overruled and latest.iri not in explained:
            explained.add(latest.iri)
            yield hit._replace(may_decide=False, dead_end=shown[latest.iri].dead_end)


def _lexical(size: int) -> Thresholds:
    """In a larger store every word is rarer and some decision holds it by chance, so settling takes more."""
    return LEXICAL._replace(settled_above=LEXICAL.settled_above + 0.06 * math.log(max(size / 50, 1)))


def as_decision(entry: Declared) -> Decision:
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
        "writer": None,
        "evidence": None,
        "evidence_absent": False,
        "ref": entry.iri,
        "origin": "recorded",
        "line": None,
        "paths": [],
        "uncommitted": False,
        "broken": [],
        "amends": [],
        "amended_by": [],
    }
