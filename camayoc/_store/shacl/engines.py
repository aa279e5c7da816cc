"""Two independent SHACL engines behind one interface. Shapes and data arrive as our own N-Triples."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from camayoc._base.errors import RefusedError, UnreadableError, Violation, silenced
from camayoc._model import terms
from camayoc._model.terms import Term
from camayoc._model.vocabulary import PREFIXES, SH, STRING, local_name


class Finding(NamedTuple):
    """One validation result. `path` is `None` unless it is a single property."""

    focus: Term
    path: str | None
    shape: str
    constraint: str
    message: str
    value: Term | None


Validator = Callable[[str], list[Finding]]
Engine = Callable[[str], Validator]
"""Compiles shapes into a function from data to findings. Any finding, of any severity, is a refusal."""


def fastest(shapes: str) -> Validator:
    """The write path: the Rust engine where it has a wheel, else the reference."""
    try:
        return rust(shapes)
    except ImportError:
        return reference(shapes)


def rust(shapes: str) -> Validator:
    import shacl

    try:
        compiled = shacl.Shapes.from_text(shapes, "ntriples")
    except ValueError as error:
        raise UnreadableError(f"The shapes are not valid SHACL: {error}") from None

    def validate(data: str) -> list[Finding]:
        try:
            results = compiled.validate_text(data, format="ntriples").results
        except ValueError as error:
            raise _no_verdict(error) from None
        return [
            Finding(
                terms.decode_term(result.focus_node),
                result.path[1:-1] if result.path and terms.is_iri(result.path[1:-1]) else None,
                (result.source_shape or "_:").strip("<>"),
                _constraint(result.component),
                result.message or "",
                terms.decode_term(result.value) if result.value else None,
            )
            for result in results
        ]

    return validate


def reference(shapes: str) -> Validator:
    """pySHACL. Never pass it `focus_nodes`: that also filters nested shapes, and changes verdicts."""
    import logging

    import pyshacl
    import rdflib
    from pyshacl.graph_abstraction import DataGraph

    sh = rdflib.Namespace(SH)
    # pySHACL and rdflib log what we report ourselves: a constraint that cannot be loaded, a bad literal.
    unheard = logging.Logger(__name__, logging.CRITICAL + 1)

    def validate(data: str) -> list[Finding]:
        try:
            # Not `pyshacl.validate`, which replaces a logger's handlers and resets rdflib's settings.
            with silenced("rdflib.term"):
                graph, options = DataGraph.from_rdflib(_graph(data)), {"inplace": True, "logger": unheard}
                validator: Any = pyshacl.Validator(graph, shacl_graph=_graph(shapes), options=options)
                _, report, _ = validator.run()
        except RefusedError:
            raise
        except Exception as error:  # noqa: BLE001 (a bad pattern or query raises whatever its parser does)
            raise _no_verdict(error) from None
        return [
            Finding(
                _from_rdflib(report.value(result, sh.focusNode)),
                str(path) if isinstance(path := report.value(result, sh.resultPath), rdflib.URIRef) else None,
                terms.text_of(_from_rdflib(report.value(result, sh.sourceShape))),
                _constraint(str(report.value(result, sh.sourceConstraintComponent))),
                str(report.value(result, sh.resultMessage) or ""),
                None if (value := report.value(result, sh.value)) is None else _from_rdflib(value),
            )
            for result in report.objects(None, sh.result)
        ]

    return validate


@lru_cache(maxsize=256)
def offline_query(text: str) -> Any:
    """A query prepared by rdflib, which would fetch whatever SERVICE or FROM names."""
    from rdflib.plugins.sparql import algebra, parser

    def refuse_remote(node: object) -> None:
        if getattr(node, "name", None) in ("ServiceGraphPattern", "DatasetClause"):
            advice = "Remove SERVICE and FROM: a constraint reads this store and no other address."
            raise RefusedError(
                "Refused; nothing was written.", [Violation(None, None, "sparql-service", advice)]
            )

    try:
        with silenced("rdflib.term"):
            parsed = parser.parseQuery(text)
            algebra.traverse(parsed[1], visitPre=refuse_remote)
            return algebra.translateQuery(parsed, initNs=PREFIXES)
    except RefusedError:
        raise
    except Exception as error:  # noqa: BLE001 (rdflib raises a bare Exception for an unknown prefix)
        raise UnreadableError(f"This is not valid SPARQL 1.1: {error}") from None


def _graph(ntriples: str) -> Any:
    import rdflib

    class OfflineGraph(rdflib.Graph):
        """pySHACL edits the text of a query, so it is checked here, as it is about to run."""

        def query(self, query_object: Any, *arguments: Any, **options: Any) -> Any:
            return super().query(offline_query(query_object), *arguments, **options)

    def node(term: Term) -> rdflib.term.Node:
        if isinstance(term, str):
            return rdflib.BNode(term[2:]) if terms.is_blank(term) else rdflib.URIRef(term)
        if term.language or term.datatype == STRING:
            return rdflib.Literal(term.text, lang=term.language or None)
        return rdflib.Literal(term.text, datatype=term.datatype, normalize=False)

    graph = OfflineGraph(bind_namespaces="core")
    for subject, predicate, value in terms.decode(ntriples):
        graph.add((node(subject), rdflib.URIRef(predicate), node(value)))
    return graph


def _from_rdflib(node: Any) -> Term:
    import rdflib

    if not isinstance(node, rdflib.Literal):
        return f"_:{node}" if isinstance(node, rdflib.BNode) else str(node)
    if node.language:
        return terms.decode_term(f"{terms.encode_term(terms.Literal(str(node)))}@{node.language}")
    return terms.Literal(str(node), str(node.datatype or STRING))


def _constraint(component: str) -> str:
    name = local_name(component).removesuffix("ConstraintComponent")
    return name.lower() if name.isupper() else name[:1].lower() + name[1:]


def _no_verdict(cause: object) -> RefusedError:
    advice = f"The shapes could not be checked against this change: {cause}"
    return RefusedError("Refused; nothing was written.", [Violation(None, None, "no-verdict", advice)])
