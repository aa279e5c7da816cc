"""A ground: a source, a locator and a predicate, bound to a claim."""

import hashlib
import json
from typing import NamedTuple

from camayoc._base.errors import CamayocError
from camayoc._base.strict_json import compact
from camayoc._knowledge.facts.sources import Source, source_from_json
from camayoc._model.record import Draft, Record, Tag, Values
from camayoc._model.signing import is_signed
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import BOUND_TO, CAM, GROUND, LABEL, RDF, mint
from camayoc._store.identity import Identity
from camayoc._store.ledger import Ledger
from camayoc._store.store import Store

_BINDING = CAM + "binding"

UNTRUSTED = (
    "It was bound with a key that you do not trust, so it was not read. Bind it again, or trust the key."
)


class Ground(NamedTuple):
    """One that is `independent` would pass whatever the value. One that is not `enabled` is never read.

    `order` keeps the order of binding when a record is written again.
    """

    claim: str
    source: Source
    locator: str
    predicate: str
    independent: bool = False
    enabled: bool = True
    order: int = 0
    record: Record | None = None

    @classmethod
    def of(cls, record: Record) -> "Ground":
        binding = json.loads(record.text(_BINDING) or "")
        source = source_from_json(binding.pop("source"))
        return cls(record.links(BOUND_TO)[0], source, **binding, record=record)

    @property
    def iri(self) -> str:
        return mint("ground", self.claim, self.source.identity, self.locator, self.predicate)

    @property
    def label(self) -> str:
        place, at, revision = self.source.label.rpartition(" @ ")
        return (
            f"{place}{self.locator}{at}{revision}" if self.source.pinned else self.source.label + self.locator
        )

    def as_draft(self, tag: Tag) -> Draft:
        binding = {
            name: getattr(self, name) for name in ("locator", "predicate", "independent", "enabled", "order")
        }
        properties: dict[str, Values] = {
            BOUND_TO: self.claim,
            LABEL: Literal(self.label),
            _BINDING: Literal(compact({"source": self.source.as_json(), **binding}), RDF + "JSON"),
        }
        if self.enabled:
            reach = "watched" if self.source.watched else "pinned" if self.source.pinned else "polled"
            properties |= {CAM + "reads": Literal(self.source.identity), CAM + "reach": Literal(reach)}
        return Draft.of(self.iri, GROUND, tag, properties, consent="private")

    def may_run(self, identity: Identity) -> bool:
        """Reading files and running programs needs a true signature, by a key that this user trusts."""
        record = self.record
        if record is None or record.body is None or not self.enabled or not identity.trusts(record.signer):
            return False
        digest = hashlib.sha256(record.body.encode()).digest()
        return is_signed(digest, record.signature, record.signer)

    def obstacle(self, store: Store) -> str | None:
        """Why this user cannot run it, as far as that shows without reading the source."""
        if not self.may_run(store.identity):
            return UNTRUSTED
        try:
            self.source.require_runnable(store)
            if self.locator.startswith("#ts:"):
                from camayoc._knowledge.facts.predicates import locators

                locators.require_extra(self.locator, self.source.name)
        except CamayocError as error:
            return error.message
        return None


def grounds_of(iri: str, ledger: Ledger, as_of: int | None = None) -> list[Ground]:
    bound = (record for record in ledger.linking_to(iri, BOUND_TO, as_of) if GROUND in record.classes)
    return sorted(map(Ground.of, bound), key=lambda ground: ground.order)
