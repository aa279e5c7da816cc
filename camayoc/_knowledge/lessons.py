"""Lessons: the notes and usable facts that come back unasked, by their subject or by their paths."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Literal, TypedDict

from camayoc._base import times
from camayoc._base.errors import BusyError
from camayoc._knowledge.paths import Asked, paths_of
from camayoc._model.change import Provenance, provenance_of
from camayoc._model.record import Record
from camayoc._model.vocabulary import BOUND_TO, CAM, FACT, GROUND, LABEL, NOTE, PATH, TYPE, fact_iri
from camayoc._store.attribution import Writer, attribution

if TYPE_CHECKING:
    from camayoc._store.search import Query
    from camayoc._store.search.on_subject import Embedded
    from camayoc._store.store import Store

_MOST = 3
_MOST_FACTS_OF_A_FILE = 10
_GROUNDS_SCANNED = 500
_LONGEST = 1_000


class Lesson(TypedDict):
    """A note, or a fact that may be relied on. One whose `provenance` is `inferred` is a lead.

    A fact's `text` is `key = value`, and its `paths` are the project's files that ground it. A long `text`
    is cut, and `why` gives the rest. `score` is at most 1, which it is for one that was found by its paths.
    """

    iri: str
    id: str
    kind: Literal["note", "fact"]
    text: str
    key: str | None
    provenance: Provenance | None
    writer: Writer
    paths: list[str]
    score: float


def lessons_on(
    store: "Store", query: "Query", embedded: "Embedded | None", asked: Asked | None, *, nonblocking: bool
) -> list[Lesson]:
    """The few that are on a proposal's subject. Leads take only the places that the others leave."""
    with store.ledger.reading():
        if not any(any(store.ledger.linking_to(each, TYPE)) for each in (NOTE, FACT)):
            return []
    from camayoc._store.search.on_subject import on_subject

    try:
        found = on_subject(store.search, query, embedded, nonblocking=nonblocking)
    except BusyError:
        return []
    found.sort(key=lambda each: not each[1].trusted)
    admitted = ((score, record) for score, record in found if not asked or asked.admits(record))
    return list(islice(_lessons(store, admitted, query), _MOST))


def lessons_for(store: "Store", asked: Asked) -> list[Lesson]:
    """The notes whose globs match, the most particular and newest first; then facts; then leads."""
    notes = [record for record in store.ledger.linking_to(NOTE, TYPE) if PATH in record.ntriples]
    matched = [(how, record) for record in reversed(notes) if (how := asked.matched_by(paths_of(record)))]
    records = [record for _, record in sorted(matched, key=lambda each: each[0], reverse=True)]
    records += islice(_grounded_in(store, asked.paths), _MOST_FACTS_OF_A_FILE)
    records.sort(key=lambda record: not record.trusted)
    return list(_lessons(store, ((1.0, record) for record in records)))


def _grounded_in(store: "Store", paths: list[str]) -> Iterator[Record]:
    """A ground's label is its path and then its locator, so no binding needs to be parsed."""
    grounds = islice(store.ledger.linking_to(GROUND, TYPE), _GROUNDS_SCANNED)
    bound = (ground.links(BOUND_TO)[0] for ground in grounds if _file_of(ground) in paths)
    return filter(None, (store.ledger.live(iri) for iri in dict.fromkeys(bound) if _is_fact(iri)))


def _file_of(ground: Record) -> str | None:
    """A file of another root has that root's name and a colon in front."""
    named = re.match(r"((?:\\.|[^\\#?:])+)(?:[#?]|$)", ground.text(LABEL) or "")
    return re.sub(r"\\(.)", r"\1", named[1]) if named and ground.text(CAM + "reach") == "watched" else None


def _is_fact(iri: str) -> bool:
    return iri.startswith(fact_iri(""))


def _lessons(
    store: "Store", found: Iterable[tuple[float, Record]], query: "Query | None" = None
) -> Iterator[Lesson]:
    for score, record in found:
        if NOTE in record.classes:
            key, text, paths = None, record.text(CAM + "content") or record.headline, paths_of(record)
        elif _is_fact(record.iri) and (files := _files_if_usable(store, record)) is not None:
            key = record.text(CAM + "key")
            text, paths = f"{key} = {record.text(CAM + 'value')}", files
        else:
            continue
        yield {
            "iri": record.iri,
            "id": record.id,
            "kind": "note" if key is None else "fact",
            "text": text if len(text) <= _LONGEST else _excerpt(text, None if key else query),
            "key": key,
            "provenance": provenance_of(record),
            "writer": attribution(record, store.project)["writer"],
            "paths": paths,
            "score": round(score, 3),
        }


def _files_if_usable(store: "Store", fact: Record) -> list[str] | None:
    """Its files are read again, so an edit that no check has recorded counts too."""
    grounds = [each for each in store.ledger.linking_to(fact.iri, BOUND_TO) if GROUND in each.classes]
    if not grounds:
        return None
    from camayoc._knowledge.facts.recall import When, describe

    usable = describe(store, fact, When(times.now()))["usable"]
    return sorted({*filter(None, map(_file_of, grounds))}) if usable else None


def _excerpt(text: str, query: "Query | None") -> str:
    """The passage that holds most of the proposal, or else the opening."""
    from camayoc._store.search.documents import Document
    from camayoc._store.search.ranking import best_passage

    wordings = [{term: 1.0} for term in query.terms] if query else []
    passage = best_passage(Document.of_text(text), text, wordings).text
    return f"{'' if text.lstrip().startswith(passage) else '… '}{passage} …"
