"""The graph that users' shapes are judged on, read from the ledger one record at a time."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from camayoc._model import terms
from camayoc._model.record import Description
from camayoc._model.terms import Literal, Term, Triple
from camayoc._store.ledger import Ledger, Shelf
from camayoc._store.ledger.rows import shelf_of
from camayoc._store.shacl.property_paths import Link

_Index = dict[tuple[str, Term], list[str]]

# The ledger does not index literals. A few are cheaper to search for than it is to decode every record.
_SEARCHES = 8


def triples_of(record: Description) -> list[Triple]:
    """A record's triples, with its IRI in each blank node's label."""
    return (
        record.scoped_triples(record.iri.encode().hex() + "_") if "_:" in record.ntriples else record.triples
    )


def subject_of(node: str) -> str:
    """The IRI of the record that describes a node."""
    return bytes.fromhex(node[3 : node.index("_", 3)]).decode() if node.startswith("_:r") else node


class DataGraph:
    """The subclass axioms and the live trusted records, after `changes` replace or (`None`) remove some."""

    def __init__(
        self, ledger: Ledger, axioms: list[Triple], changes: Mapping[str, Description | None]
    ) -> None:
        self.axioms = axioms
        self._ledger = ledger
        self._changes = changes
        self._outgoing: dict[str, dict[str, list[Triple]]] = {}
        self._searches = 0
        self._by_literal: dict[str, _Index] = {}

    def records(self) -> Iterator[Description]:
        yield from filter(None, self._changes.values())
        yield from self._unchanged(self._ledger.shelved([Shelf.TRUSTED]))

    def record(self, iri: str) -> Description | None:
        if iri in self._changes:
            return self._changes[iri]
        live = self._ledger.live(iri)
        return live if live and shelf_of(live) == Shelf.TRUSTED else None

    def about(self, node: Term) -> list[Triple]:
        """The triples whose subject is `node`."""
        if not isinstance(node, str):
            return []
        iri = subject_of(node)
        if iri not in self._outgoing:
            self._hold(iri, self.record(iri))
        return self._outgoing[iri].get(node, [])

    def follow(self, node: Term, link: Link) -> Iterable[Term]:
        """The nodes one link away."""
        if link.inverse:
            return self._subjects(link.predicate, node)
        return [o for _, p, o in self.about(node) if p == link.predicate]

    def hold_only(self, records: Iterable[Description]) -> None:
        """Let go of the records read so far, so that a pass over the store stays small."""
        self._outgoing.clear()
        for record in records:
            self._hold(record.iri, record)

    def _hold(self, iri: str, record: Description | None) -> None:
        nodes = self._outgoing[iri] = {}
        for triple in (*(triples_of(record) if record else ()), *self._axioms_about.get(iri, ())):
            nodes.setdefault(triple[0], []).append(triple)

    def _subjects(self, predicate: str, value: Term) -> Iterator[str]:
        if isinstance(value, str) and terms.is_blank(value):
            self.about(value)
            held = self._outgoing[subject_of(value)].values()
            yield from (s for triples in held for s, p, o in triples if (p, o) == (predicate, value))
            return
        yield from self._outside_ledger.get((predicate, value), ())
        if isinstance(value, str):
            records = self._ledger.linking_to(value, predicate)
        elif self._searches < _SEARCHES:
            self._searches += 1
            records = self._ledger.mentioning(f"<{predicate}> {terms.encode_term(value)}", Shelf.TRUSTED)
        else:
            yield from self._literals(predicate).get((predicate, value), ())
            return
        for record in self._unchanged(record for record in records if shelf_of(record) == Shelf.TRUSTED):
            yield from (s for s, p, o in triples_of(record) if (p, o) == (predicate, value))

    def _literals(self, predicate: str) -> _Index:
        if predicate not in self._by_literal:
            records = self._unchanged(self._ledger.mentioning(f"<{predicate}> ", Shelf.TRUSTED))
            triples = (triple for record in records for triple in triples_of(record))
            self._by_literal[predicate] = _index(
                triple for triple in triples if triple[1] == predicate and isinstance(triple[2], Literal)
            )
        return self._by_literal[predicate]

    def _unchanged(self, records: Iterable[Description]) -> Iterator[Description]:
        return (record for record in records if record.iri not in self._changes)

    @cached_property
    def _outside_ledger(self) -> _Index:
        written = (triple for record in self._changes.values() if record for triple in triples_of(record))
        return _index((*self.axioms, *written))

    @cached_property
    def _axioms_about(self) -> dict[str, list[Triple]]:
        about: dict[str, list[Triple]] = {}
        for axiom in self.axioms:
            about.setdefault(axiom[0], []).append(axiom)
        return about


def _index(triples: Iterable[Triple]) -> _Index:
    index: _Index = {}
    for subject, predicate, value in triples:
        index.setdefault((predicate, value), []).append(subject)
    return index
