"""A glance at what awaits review. Agents may have it: they can read every lead, and they make challenges."""

from itertools import chain, islice
from typing import Literal, TypedDict

from camayoc._model.vocabulary import CHALLENGE, TYPE
from camayoc._store.ledger import Shelf
from camayoc._store.store import Store


class Awaiting(TypedDict):
    iri: str
    id: str
    kind: Literal["lead", "challenge"]
    text: str


def awaiting(store: Store, limit: int) -> list[Awaiting]:
    ledger = store.ledger
    leads = (record for record in ledger.shelved([Shelf.QUARANTINE]) if CHALLENGE not in record.classes)
    return [
        {"iri": r.iri, "id": r.id, "kind": "challenge" if CHALLENGE in r.classes else "lead", "text": r.claim}
        for r in islice(chain(ledger.linking_to(CHALLENGE, TYPE), leads), limit)
    ]
