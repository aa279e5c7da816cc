"""What drafts and records share: one subject, and ways to read its triples."""

from camayoc._model import terms
from camayoc._model.terms import Literal, Term, Triple
from camayoc._model.vocabulary import CAM, LABEL, PROVENANCE, SUPERSEDES, TOMBSTONE, TYPE, local_name

_TRUSTED_TAGS = ([Literal("declared")], [Literal("observed")])
_HEADLINES = (LABEL, CAM + "chose", CAM + "key", CAM + "content", CAM + "identifier", CAM + "falsifier")


class Description:
    """One named subject with its triples. `ntriples` is their signed spelling."""

    __slots__ = ("_classes",)
    _classes: list[str] | None

    @property
    def iri(self) -> str:
        raise NotImplementedError

    @property
    def triples(self) -> list[Triple]:
        raise NotImplementedError

    @property
    def ntriples(self) -> str:
        raise NotImplementedError

    def objects(self, predicate: str) -> list[Term]:
        iri = self.iri
        return [o for s, p, o in self.triples if p == predicate and s == iri]

    def texts(self, predicate: str) -> list[str]:
        """The values of a property as text, whether literals or IRIs."""
        return [terms.text_of(term) for term in self.objects(predicate)]

    def text(self, predicate: str) -> str | None:
        return next(iter(self.texts(predicate)), None)

    def links(self, predicate: str) -> list[str]:
        """The IRIs among the values of a property."""
        return [o for o in self.objects(predicate) if isinstance(o, str) and not terms.is_blank(o)]

    @property
    def classes(self) -> list[str]:
        if self._classes is None:
            self._classes = self.links(TYPE)
        return self._classes

    @property
    def class_name(self) -> str:
        return local_name(min(self.classes, default="Record"))

    @property
    def provenance(self) -> str | None:
        return self.text(PROVENANCE)

    @property
    def trusted(self) -> bool:
        """Fails closed: anything but exactly one trusted tag belongs in quarantine."""
        return self.objects(PROVENANCE) in _TRUSTED_TAGS

    @property
    def is_tombstone(self) -> bool:
        return TOMBSTONE in self.classes

    @property
    def overrules(self) -> list[str]:
        """What this supersedes. The link counts only from a trusted record that was not rejected."""
        if not self.trusted or (self.text(CAM + "status") or "").strip().lower() == "rejected":
            return []
        return [iri for iri in self.links(SUPERSEDES) if iri != self.iri]

    @property
    def headline(self) -> str:
        """The text that best stands for the subject in a list."""
        return next(filter(None, map(self.text, _HEADLINES)), self.iri)

    @property
    def claim(self) -> str:
        """The headline with what it asserts, for setting one record beside another."""
        headline = self.headline
        asserted = self.text(CAM + "value") or self.text(CAM + "chose")
        return f"{headline}: {asserted}" if asserted and asserted != headline else headline

    def scoped_triples(self, scope: str) -> list[Triple]:
        """The triples with `scope` in each blank node's label, so that records can share a graph."""
        if "_:" not in self.ntriples:
            return self.triples
        return [
            (_scoped(s, scope), p, _scoped(o, scope) if isinstance(o, str) else o) for s, p, o in self.triples
        ]

    def scoped_ntriples(self, scope: str) -> str:
        return terms.encode(self.scoped_triples(scope)) if "_:" in self.ntriples else self.ntriples


def _scoped(node: str, scope: str) -> str:
    return f"_:r{scope}{node[2:]}" if node.startswith("_:") else node
