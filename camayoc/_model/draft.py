"""A record before the gate has admitted and signed it."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from camayoc._model import terms
from camayoc._model.description import Description
from camayoc._model.terms import Literal, Term, Triple
from camayoc._model.vocabulary import DECLARED_BY, EVIDENCE, PROVENANCE, TYPE

if TYPE_CHECKING:
    from camayoc._model.record import Record

CONSENTS = ("private", "shareable", "public")
"""From the least permissive to the most."""

NO_VALUE: Final[Any] = object()
"""A record has no JSON value. `None` is a value: JSON's null."""

Values = Term | Iterable[Term] | None


class Tag(NamedTuple):
    """How something is known. Nothing is checked here; that is the gate's work."""

    provenance: str | None
    evidence: str | None = None
    by: str | None = None

    def triples(self, iri: str) -> list[Triple]:
        pairs = zip((PROVENANCE, EVIDENCE, DECLARED_BY), self, strict=True)
        return [(iri, predicate, Literal(text)) for predicate, text in pairs if text is not None]


class Draft(Description):
    """Triples, and the members of the envelope that a writer chooses. Those left `None` are inherited.

    An empty `scope` or `subject` (whom the record concerns) means none. `value` is a note's JSON.
    A draft that arrived from another store is `signed` already, and goes into the ledger as that record.
    """

    __slots__ = ("_iri", "_ntriples", "_triples", "consent", "kind", "scope", "signed", "subject", "value")

    def __init__(
        self,
        iri: str,
        triples: Iterable[Triple],
        *,
        scope: str | None = None,
        consent: str | None = None,
        kind: str | None = None,
        subject: str | None = None,
        value: Any = NO_VALUE,
    ) -> None:
        self._iri = iri
        self._classes = None
        self._triples = list(dict.fromkeys(triples))
        self._ntriples = terms.encode(self._triples) if self._triples else ""
        self.scope = scope
        self.consent = consent
        self.kind = kind
        self.subject = subject
        self.value = value
        self.signed: Record | None = None

    @classmethod
    def of(
        cls, iri: str, of_class: str, tag: Tag, properties: Mapping[str, Values], **members: Any
    ) -> "Draft":
        """A draft from its properties, each with one term, several, or `None`."""
        triples: list[Triple] = [(iri, TYPE, of_class), *tag.triples(iri)]
        for predicate, values in properties.items():
            several = [values] if isinstance(values, str | Literal) else values or ()
            triples += [(iri, predicate, term) for term in several]
        return cls(iri, triples, **members)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Draft":
        members = dict(data)
        return cls(members.pop("iri"), terms.decode(members.pop("triples")), **members)

    def as_json(self) -> dict[str, Any]:
        return {"iri": self.iri, "triples": self.ntriples, **self._members()}

    def with_triples(self, triples: Iterable[Triple]) -> "Draft":
        return Draft(self.iri, triples, **self._members())

    def with_members(self, *, scope: str | None, consent: str, kind: str, subject: str | None) -> "Draft":
        draft = Draft(
            self.iri, (), scope=scope, consent=consent, kind=kind, subject=subject, value=self.value
        )
        draft._triples, draft._ntriples, draft._classes = self._triples, self._ntriples, self._classes
        draft.signed = self.signed
        return draft

    def _members(self) -> dict[str, Any]:
        members = {"scope": self.scope, "consent": self.consent, "kind": self.kind, "subject": self.subject}
        return members if self.value is NO_VALUE else {**members, "value": self.value}

    @property
    def iri(self) -> str:
        return self._iri

    @property
    def triples(self) -> list[Triple]:
        return self._triples

    @property
    def ntriples(self) -> str:
        return self._ntriples


def literal(text: str | None) -> Literal | None:
    return None if text is None else Literal(text)
