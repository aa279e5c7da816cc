"""When one decision overrules another. The link is on the newer one, so this is worked out when reading."""

from camayoc._model.record import Record
from camayoc._model.vocabulary import SUPERSEDES
from camayoc._store.ledger import Ledger


def successor(record: Record, ledger: Ledger, as_of: int | None = None) -> Record | None:
    """The newest decision that overrules this one."""
    linking = ledger.linking_to(record.iri, SUPERSEDES, as_of)
    return max((r for r in linking if _overrules(r, record)), key=lambda r: r.added, default=None)


def _overrules(newer: Record, record: Record) -> bool:
    """The gate judged an agent's link against the record of that time, not one that the owner wrote since."""
    outranked = (newer.writer.role, record.writer.role) == ("agent", "owner") and record.time > newer.time
    return record.iri in newer.overrules and not outranked
