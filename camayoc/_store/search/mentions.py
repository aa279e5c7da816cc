"""A short list of the facts that a text may be about."""

from collections.abc import Iterable

from camayoc._model.record import Record
from camayoc._model.vocabulary import FACT
from camayoc._store.search.snapshot import Snapshot

_SHARING = """
    SELECT key FROM terms JOIN records ON key = terms.rowid
    WHERE terms MATCH ? AND instr(classes, ?) ORDER BY bm25(terms, 2, 1) LIMIT ?"""


def facts_sharing(snapshot: Snapshot, keywords: Iterable[str], limit: int) -> list[Record]:
    """The facts that hold most of these terms, rare ones first."""
    any_of = " OR ".join(f'"{term}"' for term in sorted(keywords)) or '""'
    keys = snapshot.db.execute(_SHARING, (any_of, f" {FACT} ", limit)).fetchall()
    return [snapshot.record(key) for (key,) in keys]
