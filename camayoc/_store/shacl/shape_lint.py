"""What a user's set must be: well-formed for both engines, offline, and harmless to the core."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from importlib.resources import files

from camayoc._base.errors import BusyError, CamayocError, QueryStoppedError, Violation
from camayoc._formats import rdf, sparql
from camayoc._model import terms
from camayoc._model.terms import Term
from camayoc._model.vocabulary import CAM, LABEL, OWL, PREFIXES, RDFS, SH, SUBCLASS_OF, TYPE, URN, shorten
from camayoc._store.shacl import engines, messages
from camayoc._store.shacl.active_shapes import ActiveShapes
from camayoc._store.shacl.focus import Focus, FocusedShapes
from camayoc._store.shacl.shape_set import ShapeSet

_MISTYPED = re.compile(r"https?://(www\.)?w3\.org/ns/shacl(?!-)")
_UNSUPPORTED = re.compile(
    r"js.*|JS.*|rule|.*Rule|target|SPARQLTarget.*|.*Function|expression|entailment|values"
)


def faults(shapes: ShapeSet, active: ActiveShapes) -> list[Violation]:
    """`rules` includes `shapes`. No engine sees the set until it is known to stay offline."""
    for check in (_against_core, _unknown_terms, _unsafe_queries, _ill_formed, _unenforced, _unusable):
        try:
            found = [Violation(None, None, rule, text) for rule, text in check(shapes, active)]
        except (BusyError, QueryStoppedError):
            raise
        except CamayocError as error:
            found = error.violations or [Violation(None, None, "ill-formed", error.message)]
        if found:
            return found
    return []


_Faults = Iterator[tuple[str, str]]


def _against_core(shapes: ShapeSet, active: ActiveShapes) -> _Faults:
    core = active.core
    assert core
    for subject, predicate, value in shapes.triples:
        if value in core.objects(subject, predicate) and not terms.is_blank(subject):
            continue
        if subject.startswith(URN) or (
            subject in core.nodes and not _may_say(subject, predicate, value, active)
        ):
            yield (
                "core",
                f"{shorten(subject)} belongs to the core, and cannot be redefined. Use your own IRI.",
            )
        used = value if predicate in (TYPE, SUBCLASS_OF, SH + "targetClass") else predicate
        if isinstance(used, str) and used in active.reserved and used in core.nodes:
            yield "reserved", f"{shorten(used)} is reserved, so a set cannot extend or constrain it."
    alone = ActiveShapes([core])
    for parent in core.classes:
        for child in set(active.subclasses(parent)).intersection(core.classes) - {*alone.subclasses(parent)}:
            yield "core", f"This would make {shorten(child)} a {shorten(parent)}. Remove the rdfs:subClassOf."


def _may_say(subject: str, predicate: str, value: Term, active: ActiveShapes) -> bool:
    """A core term may be annotated, and a core class may double as a shape."""
    if terms.is_blank(subject) or predicate in (LABEL, RDFS + "comment"):
        return True
    as_shape = predicate.startswith(SH) or (predicate == TYPE and value in (SH + "NodeShape", OWL + "Class"))
    return as_shape and subject in active.classes and subject not in active.reserved


def _unknown_terms(shapes: ShapeSet, active: ActiveShapes) -> _Faults:
    """An engine passes over what it does not know, so the rule would look enforced and not be."""
    known = [term[len(SH) :] for term in _bundled("shacl").nodes if term.startswith(SH)]
    used = {o if p == TYPE else p for _, p, o in shapes.triples}
    for name in sorted(term[len(SH) :] for term in used if isinstance(term, str) and term.startswith(SH)):
        if _UNSUPPORTED.fullmatch(name):
            yield "unsupported", f"Remove sh:{name}: only SHACL Core and SHACL-SPARQL constraints are run."
        elif name not in known:
            close = "".join(f" Did you mean sh:{term}?" for term in get_close_matches(name, known, n=1))
            yield "ill-formed", f"sh:{name} is not a term of SHACL.{close}"
    if any(isinstance(term, str) and _MISTYPED.match(term) and not term.startswith(SH) for term in used):
        yield "ill-formed", f"SHACL's namespace is <{SH}>. Mend the prefix."


def _unsafe_queries(shapes: ShapeSet, active: ActiveShapes) -> _Faults:
    prefixes = {**PREFIXES, "owl": OWL}
    for node in shapes.nodes:
        for prefix in map(terms.text_of, shapes.sh(node, "prefix")):
            for namespace in map(terms.text_of, shapes.sh(node, "namespace")):
                prefixes[prefix] = namespace
                if not (re.fullmatch(r"[\w.-]*", prefix) and terms.is_iri(namespace)):
                    yield "ill-formed", f"Make the sh:prefix {prefix!r} a name, and its sh:namespace an IRI."
                    return
    for query in shapes.queries:
        query = re.sub(r"[$?]PATH\b", f"<{CAM}path>", query)
        sparql.refuse_unsafe(query, lambda text: sparql.parse(text, prefixes))
        sparql.check_syntax(query, lambda text: sparql.parse(text, prefixes))
        engines.offline_query("".join(f"PREFIX {p}: <{iri}>\n" for p, iri in prefixes.items()) + query)


def _ill_formed(shapes: ShapeSet, active: ActiveShapes) -> _Faults:
    meta = _bundled("shacl-shacl")
    FocusedShapes(shapes)  # Refuses a path that contains itself before an engine meets it.
    if not meta.validate(shapes.ntriples, engines.fastest):
        return
    # pySHACL is slower, but says which of the blank shapes was broken.
    for finding in meta.validate(shapes.ntriples, engines.reference):
        where = "a shape" if terms.is_blank(finding.focus) else shorten(terms.text_of(finding.focus))
        said = messages.explain(finding, terms.text_of(finding.focus), meta).message
        if finding.constraint == "xone":
            said = "A shape has one sh:path, or else none and no count, sh:lessThan or sh:uniqueLang."
        yield "ill-formed", f"In {where}: {said.replace('The record', 'It')}"


def _unenforced(shapes: ShapeSet, active: ActiveShapes) -> _Faults:
    if not shapes.classes and not shapes.shapes:
        yield "empty", "This declares no class (`a rdfs:Class`) and no shape. Add one."
    for shape in shapes.shapes:
        if shape not in shapes.nodes and not terms.is_blank(shape):
            yield "ill-formed", f"The shape {shorten(shape)} is used but not defined. Define it in this file."
        for flags in map(terms.text_of, shapes.sh(shape, "flags")):
            if flags.strip("im"):
                yield "unsupported", f"sh:flags may hold i and m. Start the pattern with (?{flags}) instead."


def _unusable(shapes: ShapeSet, active: ActiveShapes) -> _Faults:
    """pySHACL reads a constraint only when it has a node to judge, so each shape gets one."""
    node = URN + "probe"
    foci = [Focus(shape, node) for shape in shapes.shapes]
    triples = [(node, terms.text_of(p), node + ":value") for s in shapes.shapes for p in shapes.sh(s, "path")]
    focused = FocusedShapes(shapes)
    try:
        for engine in (engines.fastest, engines.reference):
            focused.validate(foci, [triple for triple in triples if terms.is_iri(triple[1])], engine)
    except (BusyError, QueryStoppedError):
        raise
    except CamayocError as error:
        cause = error.violations[0].message if error.violations else error.message
        yield "ill-formed", "An engine cannot run these shapes: " + cause.partition(": ")[2]


@cache
def _bundled(name: str) -> ShapeSet:
    """SHACL's own vocabulary, or its shapes for shapes, as pySHACL ships them."""
    text = (files("pyshacl") / "assets" / f"{name}.ttl").read_text(encoding="utf-8")
    return ShapeSet.of_triples(name, rdf.parse(text, "turtle"))
