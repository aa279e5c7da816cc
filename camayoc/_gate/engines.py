"""Two independent SHACL engines behind one interface. Shapes and data arrive as our own N-Triples."""

from collections.abc import Callable
from typing import Any, NamedTuple

from camayoc._errors import RefusedError, UnreadableError, Violation
from camayoc._record import terms
from camayoc._record.terms import Term
from camayoc._record.vocabulary import SH, STRING, local_name


class Finding(NamedTuple):
    """One validation result. `path` is `None` unless it is a single property."""

    focus: Term
    path: str | None
    shape: str
    constraint: str
    message: str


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
            )
            for result in results
        ]

    return validate


def reference(shapes: str) -> Validator:
    """pySHACL. Never pass it `focus_nodes`: that also filters nested shapes, and changes verdicts."""
    import pyshacl
    import rdflib
    from pyshacl.errors import ReportableRuntimeError

    sh = rdflib.Namespace(SH)

    def validate(data: str) -> list[Finding]:
        try:
            _, report, _ = pyshacl.validate(_graph(data), shacl_graph=_graph(shapes), inplace=True)
        except ReportableRuntimeError as error:
            raise _no_verdict(error) from None
        if not isinstance(report, rdflib.Graph):
            raise _no_verdict(report)
        return [
            Finding(
                _from_rdflib(report.value(result, sh.focusNode)),
                str(path) if isinstance(path := report.value(result, sh.resultPath), rdflib.URIRef) else None,
                terms.text_of(_from_rdflib(report.value(result, sh.sourceShape))),
                _constraint(str(report.value(result, sh.sourceConstraintComponent))),
                str(report.value(result, sh.resultMessage) or ""),
            )
            for result in report.objects(None, sh.result)
        ]

    return validate


def _graph(ntriples: str) -> Any:
    import logging

    import rdflib

    # rdflib logs a traceback for each ill-typed literal, which here is an ordinary finding.
    logging.getLogger("rdflib.term").setLevel(logging.ERROR)

    def node(term: Term) -> rdflib.term.Node:
        if isinstance(term, str):
            return rdflib.BNode(term[2:]) if terms.is_blank(term) else rdflib.URIRef(term)
        if term.language or term.datatype == STRING:
            return rdflib.Literal(term.text, lang=term.language or None)
        return rdflib.Literal(term.text, datatype=term.datatype, normalize=False)

    graph = rdflib.Graph(bind_namespaces="core")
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
