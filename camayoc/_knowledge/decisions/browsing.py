"""The decisions a page at a time, each with the titles of what it overruled and what overruled it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict, get_args

from camayoc._base.errors import UsageError
from camayoc._knowledge.decisions.rows import Decision, describe, title_of
from camayoc._knowledge.decisions.whole import as_written
from camayoc._model.record import Record
from camayoc._model.vocabulary import CAM, LABEL, nfc
from camayoc._store.search import listing
from camayoc._store.search.listing import Group
from camayoc._store.search.snapshot import Snapshot
from camayoc._store.standing import Succession
from camayoc._store.store import Store

_SAID = (LABEL, *(CAM + name for name in ("chose", "rationale", "over", "about", "text")))
_FARTHEST = 2**62


class Named(TypedDict):
    iri: str
    title: str


class Related(Decision):
    overruled_by: Named | None
    overrules: list[Named]


class Browsed(TypedDict):
    """`counts` has the number of decisions that hold the text, for each group."""

    decisions: list[Related]
    counts: dict[Group, int]


def browse(store: Store, text: str, group: Group, offset: int, limit: int) -> Browsed:
    if group not in get_args(Group) or offset < 0 or limit < 1:
        groups = ", ".join(get_args(Group))
        raise UsageError(f"Give a group ({groups}), an offset of 0 or more, and a limit of 1 or more.")
    words = nfc(text).casefold().split()

    def read(snapshot: Snapshot) -> Browsed:
        if words:
            candidates = listing.perhaps_holding(snapshot.db, words)
            found = [pair for pair in candidates if _holds(snapshot.record(pair[0]), words, store.project)]
            counts = Counter(kind for _, kind in found)
            keys = [key for key, kind in found if group in ("all", kind)][offset : offset + limit]
        else:
            counts = Counter(listing.tallies(snapshot.db))
            keys = listing.page(snapshot.db, group, min(offset, _FARTHEST), min(limit, _FARTHEST))
        counts["all"] = counts.total()
        succession = Succession(snapshot.ledger)
        return {
            "decisions": [_related(snapshot.record(key), succession, store.project) for key in keys],
            "counts": {name: counts[name] for name in get_args(Group)},
        }

    return store.search.read(read)


def _holds(record: Record, words: Sequence[str], project: Path) -> bool:
    said = nfc("\n".join(text for name in _SAID for text in record.texts(name))).casefold()
    if missing := [word for word in words if word not in said]:
        said = nfc(as_written(record, project) or "").casefold()
    return all(word in said for word in missing)


def _related(record: Record, succession: Succession, project: Path) -> Related:
    newer = succession.successor(record)
    return {
        **describe(record, succession, project),
        "overruled_by": _named(newer) if newer else None,
        "overrules": [*map(_named, succession.predecessors(record))],
    }


def _named(record: Record) -> Named:
    return {"iri": record.iri, "title": title_of(record)}
