"""A named graph of classes and shapes, kept in the ledger as a record like any other."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from camayoc._files import read_text
from camayoc._gate import engines
from camayoc._record import Description, Draft, Literal, Tag, Term, Triple, terms
from camayoc._record.vocabulary import CAM, LABEL, OWL, RDF, RDFS, SHAPE_SET, TYPE, URN

CORE = "camayoc-core"

_DEFINITION = CAM + "definition"


class ShapeSet:
    """Each set is validated on its own, so that none can deactivate another's shapes."""

    def __init__(self, name: str, ntriples: str) -> None:
        self.name = name
        self.ntriples = ntriples
        self._validators: dict[engines.Engine, engines.Validator] = {}

    @classmethod
    def of_triples(cls, name: str, triples: Iterable[Triple]) -> "ShapeSet":
        return cls(name, terms.encode(triples))

    @classmethod
    def of_record(cls, record: Description) -> "ShapeSet":
        return cls(record.text(LABEL) or "", record.text(_DEFINITION) or "")

    @classmethod
    def shipped(cls) -> "ShapeSet":
        """The core ontology and shapes of this installation."""
        from camayoc._record import syntax

        package = Path(__file__).parents[1]
        # A wheel carries the two folders inside the package; a checkout has them beside it.
        root = package if (package / "shapes").is_dir() else package.parent
        files = (root / folder / "core.ttl" for folder in ("ontology", "shapes"))
        return cls.of_triples(CORE, syntax.parse("\n".join(map(read_text, files)), "turtle"))

    @staticmethod
    def iri_of(name: str) -> str:
        from urllib.parse import quote

        return f"{URN}shapes:{quote(name, safe='')}"

    def as_draft(self, tag: Tag) -> Draft:
        properties = {LABEL: Literal(self.name), _DEFINITION: Literal(self.ntriples)}
        return Draft.of(self.iri_of(self.name), SHAPE_SET, tag, properties, consent="private")

    @cached_property
    def triples(self) -> list[Triple]:
        return terms.decode(self.ntriples)

    @cached_property
    def nodes(self) -> dict[str, dict[str, list[Term]]]:
        """The graph by subject, then by predicate."""
        nodes: dict[str, dict[str, list[Term]]] = {}
        for subject, predicate, value in self.triples:
            nodes.setdefault(subject, {}).setdefault(predicate, []).append(value)
        return nodes

    def objects(self, node: Term, predicate: str) -> list[Term]:
        return self.nodes.get(node, {}).get(predicate, []) if isinstance(node, str) else []

    def members(self, head: Term) -> list[Term]:
        """The items of an RDF list."""
        cells: dict[Term, Term] = {}
        while head not in cells and (first := self.objects(head, RDF + "first")):
            cells[head] = first[0]
            head = next(iter(self.objects(head, RDF + "rest")), head)
        return list(cells.values())

    @cached_property
    def classes(self) -> list[str]:
        declared = (s for s, p, o in self.triples if p == TYPE and o in (RDFS + "Class", OWL + "Class"))
        return [iri for iri in dict.fromkeys(declared) if not terms.is_blank(iri)]

    @property
    def version(self) -> int:
        return max((int(terms.text_of(term)) for term in self.objects(CAM, OWL + "versionInfo")), default=0)

    def validate(self, data: str, engine: engines.Engine) -> list[engines.Finding]:
        if engine not in self._validators:
            self._validators[engine] = engine(self.ntriples)
        return self._validators[engine](data)
