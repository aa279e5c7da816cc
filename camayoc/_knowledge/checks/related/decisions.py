"""Which decisions a change is compared with, and how those that it touches are reported."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from camayoc._formats.diffs import FileChange
from camayoc._knowledge.checks.results import RelatedDecision

from camayoc._knowledge.checks.related.ranking import Subject, touches
from camayoc._knowledge.checks.related.substance import edits
from camayoc._store.checkout.documents import Statement

if TYPE_CHECKING:
    from camayoc._store.store import Store


def related(
    store: "Store | None", root: Path, changes: Sequence[FileChange], adrs: Sequence[Statement]
) -> list[RelatedDecision]:
    sources = {adr.source for adr in adrs}
    titles = [str((adr.adr or {}).get("title", "")) for adr in adrs]
    found = touches(
        edits(change for change in changes if change.path not in sources),
        [Subject(title, adr.text) for title, adr in zip(titles, adrs, strict=True)],
    )
    return [
        {
            "iri": None,
            "title": titles[t.place],
            "source": adrs[t.place].source,
            "why": t.why.format("it") + ".",
        }
        for t in found[:3]
    ]
