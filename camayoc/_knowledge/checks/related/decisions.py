"""Which decisions a change is compared with, and how those that it touches are reported."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from camayoc._base import limits
from camayoc._base.errors import CamayocError
from camayoc._base.files import decode_text, read_bytes
from camayoc._formats.adr_files import file_of
from camayoc._formats.diffs import FileChange
from camayoc._knowledge.checks.related.ranking import Subject, Touch, touches
from camayoc._knowledge.checks.related.substance import edits, is_prose
from camayoc._knowledge.checks.results import RelatedDecision
from camayoc._model.vocabulary import DECISION, mint
from camayoc._store.checkout import tree
from camayoc._store.checkout.documents import Statement
from camayoc._store.checkout.naming import adr_number
from camayoc._store.checkout.view import View

if TYPE_CHECKING:
    from camayoc._store.store import Store

_MOST = 3


class _Decision(NamedTuple):
    """`ref` is what a sentence calls it."""

    iri: str
    title: str
    source: str
    ref: str
    subject: Subject
    is_left_alone: bool


def related(
    store: "Store | None", root: Path, changes: Sequence[FileChange], adrs: Sequence[Statement]
) -> list[RelatedDecision]:
    """At most three of these ADRs and of the store's recorded decisions, best first."""
    sources = {adr.source for adr in adrs}
    folders = set(map(posixpath.dirname, sources))
    # Prose beside the ADRs is an index of them, or more of them.
    found = edits(c for c in changes if not (is_prose(c.path) and posixpath.dirname(c.path) in folders))
    if not found or not (adrs or store):
        return []
    changed = {path: change for change in changes for path in (change.old_path, change.path) if path}
    decisions = [*_filed(store, root, adrs, changed), *(_recorded(store, sources) if store else ())]
    best = touches(found, [decision.subject for decision in decisions])[:_MOST]
    return [_report(decisions[touch.place], touch) for touch in best]


def _report(decision: _Decision, touch: Touch) -> RelatedDecision:
    ending = ", and does not change the ADR." if decision.is_left_alone else "."
    why = f"{touch.deed} {decision.ref}{touch.link}{ending}"
    return {"iri": decision.iri, "title": decision.title, "source": file_of(decision.source), "why": why}


def _filed(
    store: "Store | None", root: Path, adrs: Sequence[Statement], changed: Mapping[str, FileChange]
) -> Iterator[_Decision]:
    iris = {row.source: row.iri for row in store.view.overlay.followed()} if store else {}
    numbers = Counter(adr_number(adr.source) for adr in adrs)
    for adr in adrs:
        title, change = adr.adr["title"] if adr.adr else adr.source, changed.get(adr.files[0])
        number = adr_number(adr.source)
        number = number if numbers[number] == 1 else None
        whole = _whole_text(root, adr.source, change) if adr.source in adr.files else None
        text = (whole or adr.text)[: limits.RELATED_DECISION_CHARACTERS]
        yield _Decision(
            iris.get(adr.source) or mint("adr", adr.source),
            title,
            adr.source,
            posixpath.basename(adr.source) if number is None else f"ADR-{number}",
            _subject(title, text, number, adr.paths),
            change is None,
        )


def _whole_text(root: Path, source: str, change: FileChange | None) -> str | None:
    """With its code blocks, and as it was: an ADR that drops a name along with the code is still found."""
    if change:
        return change.before() or change.after()
    with suppress(CamayocError):
        if tree.inside(root.resolve(), source):
            return decode_text(read_bytes(root / source, limits.RECORD_BYTES, regular=True), source)
    return None


def _recorded(store: "Store", sources: set[str]) -> Iterator[_Decision]:
    from camayoc._knowledge.decisions.rows import describe
    from camayoc._store.standing import Succession

    view = store.view
    with view.reading():
        succession = Succession(view)
        records = store.instances(DECISION, view=View(view.ledger))
        in_force = (record for record in records if succession.standing(record).in_force)
        rows = [
            describe(r, succession, store.project)
            for r in islice(in_force, limits.RELATED_RECORDED_DECISIONS)
        ]
    for row in rows:
        if row["source"] not in sources:
            text = "\n".join((row["title"], row["chose"], row["why"] or "", *row["over"], *row["about"]))
            subject = _subject(
                row["title"], text[: limits.RELATED_DECISION_CHARACTERS], None, (*row["paths"],)
            )
            yield _Decision(
                row["iri"], row["title"], row["source"] or "", f"decision {row['ref']}", subject, False
            )


_subject = lru_cache(maxsize=256)(Subject)
"""A server is asked about the same decisions again and again."""
