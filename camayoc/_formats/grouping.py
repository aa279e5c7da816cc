"""Cutting a graph into drafts, one for each named subject.

The blank nodes of a record form a tree under its subject. That lets them be labelled in a fixed order
in near-linear time, where canonicalising a general graph can take exponential time.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable

from camayoc._base.errors import RefusedError, Violation
from camayoc._model.draft import Draft
from camayoc._model.terms import Term, Triple, encode_term, is_blank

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
