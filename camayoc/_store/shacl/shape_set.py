"""A named graph of classes and shapes, kept in the ledger as a record like any other."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from camayoc._base.files import read_text
from camayoc._model import terms
from camayoc._model.record import Description, Draft, Tag
from camayoc._model.terms import Literal, Term, Triple
from camayoc._model.vocabulary import CAM, LABEL, OWL, RDF, RDFS, SH, SHAPE_SET, SUBCLASS_OF, TYPE, URN, XSD
from camayoc._store.shacl import engines

CORE = "camayoc-core"

TARGETS = ("targetClass", "targetNode", "targetSubjectsOf", "targetObjectsOf")
PAIRS = ("equals", "disjoint", "lessThan", "lessThanOrEquals")

_NESTING = ("property", "node", "not", "qualifiedValueShape")
_NESTING_LISTS = ("and", "or", "xone")
_CLASSES = (RDFS + "Class", OWL + "Class")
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
        from camayoc._formats import rdf

        package = Path(__file__).parents[2]
        # A wheel carries the two folders inside the package; a checkout has them beside it.
        root = package if (package / "shapes").is_dir() else package.parent
        files = (root / folder / "core.ttl" for folder in ("ontology", "shapes"))
        return cls.of_triples(CORE, rdf.parse("\n".join(map(read_text, files)), "turtle"))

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

    def sh(self, node: Term, name: str) -> list[Term]:
        """The values of a SHACL parameter."""
        return self.objects(node, SH + name)

    def listed(self, node: Term, name: str) -> list[Term]:
        """The items of a SHACL parameter that takes a list."""
        return [item for head in self.sh(node, name) for item in self.members(head)]

    @cached_property
    def classes(self) -> list[str]:
        declared = (s for s, p, o in self.triples if p == TYPE and o in _CLASSES)
        return [iri for iri in dict.fromkeys(declared) if not terms.is_blank(iri)]

    @cached_property
    def shapes(self) -> list[str]:
        """The nodes that have a target, or that are nested in another shape."""
        targeted = (n for n in self.nodes if self.target_classes(n) or any(self.sh(n, t) for t in TARGETS))
        typed = (s for s, p, o in self.triples if p == TYPE and o in (SH + "NodeShape", SH + "PropertyShape"))
        nesting = (n for node in self.nodes if (nested := self.nested(node)) for n in (node, *nested))
        return list(dict.fromkeys((*targeted, *typed, *nesting)))

    @cached_property
    def active(self) -> list[str]:
        true = Literal("true", XSD + "boolean")
        return [shape for shape in self.shapes if true not in self.sh(shape, "deactivated")]

    def target_classes(self, shape: str) -> list[Term]:
        """A shape that is itself a class, here or in the core, targets that class."""
        types = self.objects(shape, TYPE)
        kinds = [*types, *(above for kind in types for above in self.objects(kind, SUBCLASS_OF))]
        is_class = any(kind in _CLASSES for kind in kinds) or shape.startswith(CAM)
        is_shape = SH + "NodeShape" in types or any(p.startswith(SH) for p in self.nodes.get(shape, ()))
        return [*self.sh(shape, "targetClass"), *([shape] if is_class and is_shape else [])]

    def nested(self, shape: Term) -> list[str]:
        """The shapes by which this one judges its values."""
        found = [value for name in _NESTING for value in self.sh(shape, name)]
        found += [value for name in _NESTING_LISTS for value in self.listed(shape, name)]
        if self.sh(shape, "qualifiedValueShapesDisjoint"):
            families = (family for node in self.nodes if shape in (family := self.sh(node, "property")))
            found += [q for family in families for one in family for q in self.sh(one, "qualifiedValueShape")]
        return [value for value in found if isinstance(value, str)]

    @cached_property
    def queries(self) -> list[str]:
        return [terms.text_of(o) for _, p, o in self.triples if p in (SH + "select", SH + "ask")]

    @cached_property
    def unbounded(self) -> str | None:
        """Why the shapes do not say how far a change can reach, if they do not."""
        from graphlib import CycleError, TopologicalSorter

        if self.queries:
            return "SHACL-SPARQL"
        try:
            TopologicalSorter({shape: self.nested(shape) for shape in self.active}).prepare()
        except CycleError:
            return "recursive shapes"
        return None

    @property
    def version(self) -> int:
        return max((int(terms.text_of(term)) for term in self.objects(CAM, OWL + "versionInfo")), default=0)

    def validate(self, data: str, engine: engines.Engine) -> list[engines.Finding]:
        if engine not in self._validators:
            self._validators[engine] = engine(self._enforced())
        return self._validators[engine](data)

    def _enforced(self) -> str:
        """The core less its ontology, which holds no shape: an engine's cost grows with its graph."""
        return (
            re.sub(f"(?m)^<{re.escape(CAM)}.*\n", "", self.ntriples) if self.name == CORE else self.ntriples
        )
