"""Reading users' RDF, with literals as written and without the network, and cutting it into drafts.

The blank nodes of a record form a tree under its subject. That lets them be labelled in a fixed order
in near-linear time, where canonicalising a general graph can take exponential time.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from sys import intern

import pyoxigraph as ox

from camayoc._base import limits
from camayoc._base.errors import LimitError, RefusedError, UnreadableError, UsageError, Violation
from camayoc._base.strict_json import refuse_deep_json
from camayoc._model.record import Draft
from camayoc._model.terms import Literal, Term, Triple, encode_term, is_blank
from camayoc._model.vocabulary import PREFIXES, STRING

# Turtle is read as TriG, its superset, so that a named graph gets a refusal that says why.
_SYNTAXES = {
    ox.RdfFormat.TRIG: ("turtle", "ttl", "trig", "n3", "ntriples", "nt"),
    ox.RdfFormat.N_QUADS: ("nquads", "nq"),
    ox.RdfFormat.JSON_LD: ("jsonld", "json"),
    ox.RdfFormat.RDF_XML: ("rdfxml", "rdf", "xml", "owl"),
}
_PLAIN = ox.NamedNode(STRING)
_BY_NAME = {name: syntax for syntax, names in _SYNTAXES.items() for name in names}
# On the first line, so that errors keep their line numbers.
_PREDECLARED = "".join(f"@prefix {prefix}: <{iri}> . " for prefix, iri in PREFIXES.items())
_ONLY_RDF_1_1 = "Remove the triple term or text direction: records are RDF 1.1."
_XML_ENTITY = re.compile(r"""<!ENTITY\s+%?\s*([^\s>]+)\s+("[^"]*"|'[^']*')""")


def syntax_of(file_name: str) -> str | None:
    """The syntax that a file's extension names, if any."""
    extension = PurePath(file_name).suffix[1:].lower()
    return extension if extension in _BY_NAME else None


def parse(text: str, syntax: str | None = None) -> Iterator[Triple]:
    """The triples of a document. Blank nodes are numbered as they appear, so a second parse is equal."""
    text = text.removeprefix("\ufeff")
    form = _named(syntax) if syntax else _told_by_opening(text)
    blanks: dict[str, str] = {}
    try:
        for quad in _quads(text, form):
            subject = _term(quad.subject, blanks)
            assert isinstance(subject, str)
            if type(quad.graph_name) is not ox.DefaultGraph:
                raise _refusal("named-graph", "Remove the named graph: the tag alone chooses the plane.")
            yield subject, intern(quad.predicate.value), _term(quad.object, blanks)
    except UnicodeEncodeError:
        raise UnreadableError("The RDF is not valid Unicode text.") from None
    except SyntaxError as error:
        name = "Turtle" if form == ox.RdfFormat.TRIG else form.name
        line = f" (line {error.lineno})" if error.lineno else ""
        cause = re.sub(r"^Parser error .*?: ", "", error.msg)
        raise UnreadableError(f"This is not valid {name}{line}: {cause}") from None


def _quads(text: str, form: ox.RdfFormat) -> Iterable[ox.Quad]:
    if form == ox.RdfFormat.JSON_LD:
        refuse_deep_json(text)
        return _json_ld(text)
    if form == ox.RdfFormat.RDF_XML:
        _refuse_entity_growth(text)
        _check_xml(text)
    else:
        text = _PREDECLARED + text if form == ox.RdfFormat.TRIG else text
        _refuse_deep_triple_terms(text, form)
    return ox.parse(text.encode(), form)


def _refuse_deep_triple_terms(text: str, form: ox.RdfFormat) -> None:
    """They overflow the parser's stack. Only in a string or a comment can `^^^` stand for their opening."""
    if text.count("<<(") > limits.NESTING_DEPTH:
        try:
            for _ in ox.parse(text.replace("<<(", "^^^").encode(), form):
                pass
        except SyntaxError:
            raise _refusal("rdf-1.2", _ONLY_RDF_1_1) from None


def _check_xml(text: str) -> None:
    """Oxigraph takes a document that is cut short for a whole one."""
    from xml.parsers import expat

    def refuse_triple_term(_: str, attributes: dict[str, str]) -> None:
        if any(name.endswith("parseType") and value == "Triple" for name, value in attributes.items()):
            raise _refusal("rdf-1.2", _ONLY_RDF_1_1)

    parser = expat.ParserCreate()
    parser.StartElementHandler = refuse_triple_term
    # XML allows nothing before its declaration, but people leave blank lines there.
    body = text.lstrip()
    try:
        parser.Parse(body, True)
    except expat.ExpatError as error:
        line = error.lineno + text.count("\n", 0, len(text) - len(body))
        cause = f"{expat.ErrorString(error.code)}. Check that it is whole and well-formed"
        raise UnreadableError(f"This is not valid RDF/XML (line {line}): {cause}.") from None


def _json_ld(text: str) -> Iterator[ox.Quad]:
    """JSON-LD drops, without a word, whatever does not expand to RDF. A lenient parser shows what that is."""
    for quad in ox.parse(text.encode(), ox.RdfFormat.JSON_LD, lenient=True):
        for term in (quad.subject, quad.predicate, quad.object):
            _refuse_ill_formed(term)
        yield quad


def _refuse_ill_formed(term: object) -> None:
    if type(term) is ox.Literal and term.language:
        try:
            ox.Literal("", language=term.language)
        except ValueError:
            raise _refusal(
                "language", f"{term.language[:80]!r} is not a language tag, as en-GB is."
            ) from None
    elif type(term) is ox.Literal:
        _refuse_ill_formed(term.datatype)
    elif type(term) is ox.NamedNode:
        try:
            ox.NamedNode(term.value)
        except ValueError:
            advice = f"{term.value[:80]!r} is not an absolute IRI. Write one, or map it in the @context."
            raise _refusal("iri", advice) from None


def _named(syntax: str) -> ox.RdfFormat:
    try:
        return _BY_NAME[re.sub(r"[-/]", "", syntax.lower())]
    except KeyError:
        raise UsageError(f"Unknown syntax {syntax!r}. Use turtle, ntriples, jsonld or rdfxml.") from None


def _told_by_opening(text: str) -> ox.RdfFormat:
    if re.match(r'\s*(\[\s*)?\{\s*["}]', text):
        return ox.RdfFormat.JSON_LD
    if re.match(r"\s*<([?!]|[\w:]+\s)", text):
        return ox.RdfFormat.RDF_XML
    return ox.RdfFormat.TRIG


def _refuse_entity_growth(text: str) -> None:
    """Entities may abbreviate namespaces, but not multiply the document."""
    values = [value for _, value in _XML_ENTITY.findall(text)]
    nested = any(re.search(r"&(?!#|amp;)", value) for value in values)
    if nested or max(map(len, values), default=0) * text.count("&") > limits.FILE_BYTES:
        raise LimitError("The XML entities are nested or too large. Write their text out.")


def _term(term: object, blanks: dict[str, str]) -> Term:
    if type(term) is ox.NamedNode:
        return intern(term.value)
    if type(term) is ox.BlankNode:
        return blanks.setdefault(term.value, f"_:b{len(blanks)}")
    if type(term) is ox.Literal and term.datatype == _PLAIN:
        return Literal(term.value)
    if type(term) is ox.Literal and term.direction is None:
        return Literal(term.value, intern(term.datatype.value), (term.language or "").lower())
    raise _refusal("rdf-1.2", _ONLY_RDF_1_1)


def _refusal(rule: str, advice: str) -> RefusedError:
    return RefusedError("Refused; nothing was written.", [Violation(None, None, rule, advice)])


# Cutting a graph into drafts, one for each named subject.

_Edges = dict[str, dict[tuple[str, Term], None]]


def into_drafts(
    triples: Iterable[Triple], *, scope: str | None = None, consent: str | None = None
) -> list[Draft]:
    edges: _Edges = {}
    for subject, predicate, term in triples:
        edges.setdefault(subject, {})[predicate, term] = None
    parents = Counter(o for pairs in edges.values() for _, o in pairs if isinstance(o, str) and is_blank(o))
    if any(count > 1 for count in parents.values()):
        raise _stray("A blank node is used twice. Give it an IRI and a record of its own.")
    subjects = [subject for subject in edges if not is_blank(subject)]
    drafts = [Draft(iri, _take_tree(iri, edges), scope=scope, consent=consent) for iri in subjects]
    if edges:
        raise _stray("A blank node belongs to no record. Give the subject an IRI, such as <urn:example:d1>.")
    return drafts


def _take_tree(iri: str, edges: _Edges) -> list[Triple]:
    """Remove a subject's tree from `edges`, and label its blank nodes by their content."""
    nodes, tree = [iri], {}
    for node in nodes:
        tree[node] = list(edges.pop(node, ()))
        nodes += [o for _, o in tree[node] if isinstance(o, str) and is_blank(o)]
    if len(nodes) == 1:
        return [(iri, p, o) for p, o in tree[iri]]

    digests: dict[Term, str] = {}

    def spelling(edge: tuple[str, Term]) -> str:
        return f"{edge[0]} {digests.get(edge[1]) or encode_term(edge[1])}\n"

    for node in reversed(nodes[1:]):
        digests[node] = hashlib.sha256("".join(sorted(map(spelling, tree[node]))).encode()).hexdigest()

    labels, order = {iri: iri}, [iri]
    triples: list[Triple] = []
    for node in order:
        for predicate, term in sorted(tree[node], key=spelling):
            if isinstance(term, str) and is_blank(term):
                order.append(term)
                labels[term] = f"_:b{len(labels) - 1}"
                term = labels[term]
            triples.append((labels[node], predicate, term))
    return triples


def _stray(advice: str) -> RefusedError:
    return RefusedError("Refused; nothing was written.", [Violation(None, None, "blank-node", advice)])
