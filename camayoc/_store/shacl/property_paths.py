"""SHACL property paths, with every inversion pushed down to a single property."""

from collections.abc import Iterator
from typing import NamedTuple

from camayoc._base import limits
from camayoc._base.errors import UnreadableError
from camayoc._model import terms
from camayoc._model.terms import Term, Triple
from camayoc._model.vocabulary import RDF, SH, shorten
from camayoc._store.shacl.shape_set import ShapeSet

REPEATS = {"zeroOrMorePath": "*", "oneOrMorePath": "+", "zeroOrOnePath": "?"}


class Link(NamedTuple):
    """One property, followed forwards or backwards."""

    predicate: str
    inverse: bool = False


class Compound(NamedTuple):
    """`kind` is `sequence`, `alternativePath` or one of `REPEATS`."""

    kind: str
    parts: tuple["Path", ...]


Path = Link | Compound


def of_shape(shapes: ShapeSet, shape: Term) -> Path | None:
    """The path of a property shape. A node shape has none."""
    return next((_parse(shapes, node, False, 0) for node in shapes.sh(shape, "path")), None)


def _parse(shapes: ShapeSet, node: Term, inverse: bool, depth: int) -> Path:
    if isinstance(node, str) and not terms.is_blank(node):
        return Link(node, inverse)

    def each(nodes: list[Term]) -> tuple[Path, ...]:
        return tuple(_parse(shapes, part, inverse, depth + 1) for part in nodes)

    if depth < limits.NESTING_DEPTH:
        if members := shapes.members(node):
            return Compound("sequence", each(members[::-1] if inverse else members))
        if inner := shapes.sh(node, "inversePath"):
            return _parse(shapes, inner[0], not inverse, depth + 1)
        if members := shapes.listed(node, "alternativePath"):
            return Compound("alternativePath", each(members))
        for kind in REPEATS:
            if inner := shapes.sh(node, kind):
                return Compound(kind, each(inner[:1]))
    raise UnreadableError("An sh:path must be a property's IRI, or a finite SHACL path made of such.")


def spell(path: Path) -> str:
    """The path as SPARQL writes it."""
    if isinstance(path, Link):
        return "^" * path.inverse + shorten(path.predicate)
    parts = [spell(part) if isinstance(part, Link) else f"({spell(part)})" for part in path.parts]
    return ("/" if path.kind == "sequence" else "|").join(parts) + REPEATS.get(path.kind, "")


def write(path: Path, blanks: Iterator[str], triples: list[Triple]) -> str:
    """Add the path's RDF to `triples`, and return its node."""
    if isinstance(path, Link):
        if not path.inverse:
            return path.predicate
        kind, inner = "inversePath", path.predicate
    elif path.kind in REPEATS:
        kind, inner = path.kind, write(path.parts[0], blanks, triples)
    else:
        kind, inner = path.kind, RDF + "nil"
        for part in reversed(path.parts):
            cell = next(blanks)
            triples += [(cell, RDF + "first", write(part, blanks, triples)), (cell, RDF + "rest", inner)]
            inner = cell
        if kind == "sequence":
            return inner
    node = next(blanks)
    triples.append((node, SH + kind, inner))
    return node
