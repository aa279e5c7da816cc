"""What all importers share: sources are mirrored, but a ruling made in Camayoc stands."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypedDict

from camayoc._errors import RefusedError
from camayoc._gate import Change
from camayoc._gate.authority import is_import
from camayoc._ledger import Ledger
from camayoc._record import Draft, Record
from camayoc._store.store import Store


class Remark(TypedDict):
    source: str
    reason: str


class Imported(TypedDict):
    tx: int | None
    recorded: int
    unchanged: int
    ended: int
    skipped: list[Remark]
    warnings: list[Remark]


class Mirror(NamedTuple):
    """The drafts that the sources give, each with where it was read, and the records whose source is gone."""

    drafts: Iterable[tuple[str, Draft]]
    gone: Iterable[Record] = ()


def import_all(
    store: Store,
    operation: str,
    mirror: Callable[[], Mirror],
    *,
    skipped: Iterable[Remark] = (),
    warnings: Iterable[Remark] = (),
) -> Imported:
    """Import in one transaction. A draft that the gate refuses is reported, and harms no other."""
    store.identity.require_owner(operation)
    refused: dict[str, str] = {}
    sources: dict[str, str] = {}
    left_out: list[Remark] = []

    def plan() -> Change:
        drafts, gone = mirror()
        kept = []
        left_out.clear()
        for source, draft in drafts:
            sources[draft.iri] = source
            if reason := refused.get(draft.iri) or ruling(store.ledger.current(draft.iri), store.ledger):
                left_out.append({"source": source, "reason": reason})
            else:
                kept.append(draft)
        return Change(operation, kept, [record.iri for record in gone if not ruling(record, store.ledger)])

    while True:
        try:
            receipt = store.gate.admit(plan)
        except RefusedError as error:
            _set_aside(error, sources, refused)
        else:
            return {
                "tx": receipt.tx,
                "recorded": receipt.tally("recorded"),
                "unchanged": receipt.tally("unchanged"),
                "ended": len(receipt.forgotten),
                "skipped": [*skipped, *left_out],
                "warnings": list(warnings),
            }


def _set_aside(error: RefusedError, sources: Mapping[str, str], refused: dict[str, str]) -> None:
    blamed = {
        v.record: v.message for v in error.violations if v.record in sources and v.record not in refused
    }
    if not blamed:
        raise error
    refused.update({iri: f"Refused: {message}" for iri, message in blamed.items() if iri})


def ruling(current: Record | None, ledger: Ledger) -> str | None:
    """Why an importer must leave a subject alone, if it must."""
    if current is None:
        return None
    if current.purged:
        return "It was purged in Camayoc, and stays so."
    operation = _operation(current, ledger)
    if operation == "undo" and not current.is_tombstone:
        first = next(
            r for r in ledger.history(current.iri) if not r.purged and r.ntriples == current.ntriples
        )
        operation = _operation(first, ledger)
    if is_import(operation) or operation == "undo":
        return None
    if current.is_tombstone:
        return "It was forgotten in Camayoc, and stays so."
    return (
        "It was corrected in Camayoc, and the correction stands." if current.writer.role == "owner" else None
    )


def _operation(record: Record, ledger: Ledger) -> str:
    transaction = ledger.transaction(record.added)
    return transaction.operation if transaction else ""
