"""Making up a record of a class that the gate admits, whatever users' sets ask of it.

It is best effort: each attempt follows the shapes with other choices, and a dry run says whether it will do.
"""

import os
import random
import re
import string
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from importlib import import_module
from typing import Any, NamedTuple

from camayoc._base.errors import CamayocError, QueryStoppedError, RefusedError
from camayoc._governance.proof.core_faults import EXAMPLES, TAG, texts
from camayoc._model import terms
from camayoc._model.record import Draft
from camayoc._model.terms import Literal, Term, Triple
from camayoc._model.vocabulary import (
    CAM,
    DECLARED_BY,
    EVIDENCE,
    FACT,
    LANG_STRING,
    NOTE,
    PROVENANCE,
    SH,
    STRING,
    TYPE,
    URN,
    XSD,
    fact_iri,
    local_name,
)
from camayoc._store.shacl import property_paths
from camayoc._store.shacl.active_shapes import ActiveShapes
from camayoc._store.shacl.property_paths import Link, Path
from camayoc._store.shacl.shape_set import ShapeSet

# The records of one probe, while they are being made up.

Properties = dict[str, list[Term]]

Nodes = dict[str, Properties]
"""By node: the probe's own record first, then its blank nodes and the companion records that it needs."""

PROBE = f"{URN}probe:"

_KEY = CAM + "key"


def new_iri() -> str:
    return PROBE + os.urandom(8).hex()


def example(classes: list[Term], active: ActiveShapes) -> Properties:
    """A record of these classes that meets the core shapes."""
    kinds = [name for name in EXAMPLES if not set(classes).isdisjoint(active.subclasses(CAM + name))]
    examples = (TAG, *(EXAMPLES[name] for name in kinds))
    properties = {CAM + name: list(values) for each in examples for name, values in each.items()}
    if not set(classes).isdisjoint(active.subclasses(FACT)):
        properties[_KEY] = texts(f"probe-{os.urandom(8).hex()}.key")
    return {TYPE: list(classes), **properties}


def changed(nodes: Nodes, changes: Properties) -> Nodes:
    """A copy in which the first record has these values instead."""
    first = next(iter(nodes))
    return {**nodes, first: nodes[first] | changes}


def drafts(nodes: Nodes) -> list[Draft]:
    """The nodes as records, under new IRIs each time."""
    names: dict[Term, str] = {n: _iri(said) for n, said in nodes.items() if not terms.is_blank(n)}

    def triples(node: str) -> Iterator[Triple]:
        for predicate, values in nodes[node].items():
            for value in values:
                yield names.get(node, node), predicate, names.get(value, value)
                if isinstance(value, str) and terms.is_blank(value) and value in nodes:
                    yield from triples(value)

    return [Draft(names[node], triples(node), consent="private") for node in nodes if node in names]


def _iri(properties: Properties) -> str:
    if _KEY not in properties:
        return new_iri()
    key = next(iter(properties[_KEY]), None)
    return fact_iri(key.text if isinstance(key, Literal) else os.urandom(8).hex())


# A literal that is likely to meet a shape's constraints. The gate has the last word.

Facets = Mapping[str, list[Term]]
"""The parameters that bear on one value, by local name in `sh:`, with their lists spread out."""

_NUMBERS = re.compile(r"decimal|double|float|.*[iI]nteger|(unsigned)?(int|long|short|byte)", re.I)
_TEXTS = {
    "boolean": "true",
    "date": "{year}-01-02",
    "dateTime": "{year}-01-02T03:04:05Z",
    "dateTimeStamp": "{year}-01-02T03:04:05Z",
    "time": "03:04:05",
    "gYear": "{year}",
    "gYearMonth": "{year}-01",
    "duration": "P{year}D",
    "dayTimeDuration": "P{year}D",
    "anyURI": "https://example.com/{year}",
}
_BOUNDS = ("minInclusive", "minExclusive", "maxInclusive", "maxExclusive")
_ALPHABET = string.ascii_letters + string.digits + "-_. "
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


def literal(facets: Facets, chance: random.Random) -> Literal:
    bounds = {name: v for name in _BOUNDS for v in facets.get(name, ()) if isinstance(v, Literal)}
    stated = [*map(terms.text_of, facets.get("datatype", ())), *(v.datatype for v in bounds.values())]
    datatype = next(iter(stated), STRING)
    languages = [terms.text_of(term) for term in facets.get("languageIn", ())]
    if languages or datatype == LANG_STRING:
        return Literal(_text(facets, chance), LANG_STRING, chance.choice(languages or ["en"]).lower())
    name = local_name(datatype) if datatype.startswith(XSD) else ""
    if "pattern" not in facets and _NUMBERS.fullmatch(name):
        with suppress(InvalidOperation):
            return Literal(_number(name, {k: Decimal(v.text) for k, v in bounds.items()}, chance), datatype)
    if "pattern" not in facets and name in _TEXTS:
        edge = bounds.get("minInclusive") or bounds.get("maxInclusive")
        return edge or Literal(_TEXTS[name].format(year=chance.randint(2000, 2099)), datatype)
    return Literal(_text(facets, chance), datatype)


def _number(name: str, bounds: dict[str, Decimal], chance: random.Random) -> str:
    sign = -1 if name in ("negativeInteger", "nonPositiveInteger") else 1
    low = next((value for bound, value in bounds.items() if bound.startswith("min")), None)
    high = next((value for bound, value in bounds.items() if bound.startswith("max")), None)
    step = chance.randint(1, 99)
    if low is None:
        number = Decimal(sign * step) if high is None else high - 1
    else:
        number = low + step if high is None else low + (high - low) * step / 100
    return f"{number:f}" if name in ("decimal", "double", "float") else str(round(number))


def _text(facets: Facets, chance: random.Random) -> str:
    shortest = max((int(terms.text_of(n)) for n in facets.get("minLength", ())), default=0)
    longest = min((int(terms.text_of(n)) for n in facets.get("maxLength", ())), default=None)
    plain = "".join(chance.choices(string.ascii_lowercase, k=max(12, min(shortest, 100_000))))[:longest]
    patterns = [terms.text_of(pattern) for pattern in facets.get("pattern", ())]
    # Only Python's own parser reads a pattern as pySHACL will.
    parsed = [import_module("re._parser").parse(pattern) for pattern in patterns]
    tries = (_matching(tree, chance, extra) for extra in (0, 1, 3, 8, shortest) for tree in parsed)
    for text in (plain, *(t for made in tries for t in (made, made + plain, plain + made))):
        if shortest <= len(text) <= (longest or len(text)) and all(re.search(p, text) for p in patterns):
            return text
    return plain


def _matching(tree: Any, chance: random.Random, extra: int) -> str:
    """Text that a parsed pattern matches, with `extra` more turns of each repeat where it may."""
    text = ""
    for code, argument in tree:
        if code.name == "LITERAL":
            text += chr(argument)
        elif code.name in ("ANY", "NOT_LITERAL"):
            text += "y" if argument == ord("x") else "x"
        elif code.name == "IN":
            text += chance.choice([c for c in _ALPHABET if _is_in(c, argument)] or [_first_of(argument)])
        elif code.name == "BRANCH":
            text += _matching(chance.choice(argument[1]), chance, extra)
        elif code.name == "SUBPATTERN":
            text += _matching(argument[-1], chance, extra)
        elif code.name.endswith("_REPEAT"):
            least, most, inner = argument
            text += "".join(_matching(inner, chance, extra // 2) for _ in range(min(most, least + extra)))
    return text


def _is_in(character: str, members: Any) -> bool:
    found = negated = False
    for code, argument in members:
        if code.name == "NEGATE":
            negated = True
        elif code.name == "CATEGORY":
            matches = re.match(_CATEGORIES[argument.name.rpartition("_")[2]], character)
            found |= bool(matches) != ("NOT" in argument.name)
        else:
            low, high = argument if code.name == "RANGE" else (argument, argument)
            found |= low <= ord(character) <= high
    return found != negated


def _first_of(members: Any) -> str:
    code, argument = members[0]
    return chr(argument[0]) if code.name == "RANGE" else chr(argument) if code.name == "LITERAL" else "~"


# Trying examples until the gate admits one.

EXAMPLE = "http://www.w3.org/2004/02/skos/core#example"

_ATTEMPTS = 16
_NODES = 40
_DEPTH = 12

_Shape = tuple[ShapeSet, Term]


class ValidExample(NamedTuple):
    """`failure` is why the last attempt was not admitted, if none was."""

    nodes: Nodes
    failure: CamayocError | None


def valid_example(
    of_class: str, active: ActiveShapes, dry_run: Callable[[list[Draft]], object]
) -> ValidExample:
    blamed: set[str | None] = set()
    for attempt in range(_ATTEMPTS if active.added else 1):
        nodes = _Attempt(active, attempt, blamed).record(of_class)
        try:
            dry_run(drafts(nodes))
        except QueryStoppedError:
            raise  # Each further attempt would take the whole time limit.
        except RefusedError as error:
            failure = error
            blamed.update(violation.path for violation in error.violations)
        except CamayocError as error:
            return ValidExample(nodes, error)
        else:
            return ValidExample(nodes, None)
    return ValidExample(nodes, failure)


class _Attempt:
    """The core's example keeps its values, except at the paths that an earlier refusal `blamed`."""

    def __init__(self, active: ActiveShapes, seed: int, blamed: set[str | None]) -> None:
        self._active = active
        self._chance = random.Random(seed)
        self._blamed = blamed - {TYPE}
        self._nodes: Nodes = {}

    def record(self, of_class: str) -> Nodes:
        self._complete(self._new_record([of_class]), [], 0)
        return self._nodes

    def _new_record(self, classes: list[Term]) -> str:
        node = new_iri()
        self._nodes[node] = example(classes, self._active)
        return node

    def _complete(self, node: str, also: list[_Shape], depth: int) -> None:
        """Meet the shapes that target a node, and `also` those that it was made for."""
        if depth > _DEPTH:
            return
        said = self._nodes[node]
        met: list[_Shape] = []
        # A property that one shape requires can bring the node under another.
        while due := [shape for shape in dict.fromkeys((*also, *self._targeting(node))) if shape not in met]:
            met += due
            parts = self._spread(due)
            classes = [c for c in _values(_without_path(parts), "class") if c in self._active.classes]
            if not terms.is_blank(node) and (new := [c for c in classes if not self._is_a(node, c)]):
                said |= example([*said[TYPE], *new], self._active) | {
                    p: v for p, v in said.items() if p != TYPE
                }
            by_path: dict[Path, list[_Shape]] = {}
            for shapes, shape in parts:
                if path := property_paths.of_shape(shapes, shape):
                    by_path.setdefault(path, []).append((shapes, shape))
            for path, constraining in by_path.items():
                self._fill(node, path, constraining, depth)
            self._relate(node, by_path)
        if said.get(PROVENANCE) == texts("declared"):
            said[DECLARED_BY] = said.get(DECLARED_BY) or texts("the prover")
            if EVIDENCE in self._blamed and Link(EVIDENCE) not in (
                property_paths.of_shape(*s) for s in self._spread(met)
            ):
                said.pop(EVIDENCE, None)

    def _targeting(self, node: str) -> Iterable[_Shape]:
        for shapes in self._active.added:
            for shape in shapes.active:
                by_class = any(self._is_a(node, c) for c in shapes.target_classes(shape))
                said = self._nodes[node]
                if by_class or any(said.get(str(p)) for p in shapes.sh(shape, "targetSubjectsOf")):
                    yield shapes, shape

    def _is_a(self, node: str, of_class: Term) -> bool:
        below = self._active.subclasses(terms.text_of(of_class))
        return any(stated in below for stated in self._nodes[node].get(TYPE, ()))

    def _spread(self, start: list[_Shape], *, on_values: bool = False) -> list[_Shape]:
        """These shapes and the ones that they apply to the same node, with one branch of each choice."""
        found = list(start)
        for shapes, shape in found:
            if not shapes.sh(shape, "path") or (on_values and (shapes, shape) in start):
                nested = [
                    *shapes.sh(shape, "property"),
                    *shapes.sh(shape, "node"),
                    *shapes.listed(shape, "and"),
                ]
                choices = (shapes.members(head) for name in ("or", "xone") for head in shapes.sh(shape, name))
                nested += [self._chance.choice(branches) for branches in choices if branches]
                found += [(shapes, n) for n in nested if n in shapes.active and (shapes, n) not in found]
        return found

    def _fill(self, node: str, path: Path, constraining: list[_Shape], depth: int) -> None:
        given = [value for shapes, shape in constraining for value in shapes.objects(shape, EXAMPLE)]
        fixed = _values(constraining, "hasValue")
        wanted = _most(constraining, "minCount")
        values: list[Term] = []
        if isinstance(path, Link) and not path.inverse:
            values = self._nodes[node].setdefault(path.predicate, [])
            wanted = max(wanted, len(values))
            stock = all(isinstance(value, Literal) or value not in self._nodes for value in values)
            if path.predicate != TYPE and (given or (stock and path.predicate in self._blamed)):
                values.clear()
            values += [value for value in (*given[: max(wanted, 1)], *fixed) if value not in values]
        elif isinstance(path, Link):
            values = [n for n, said in self._nodes.items() if node in said.get(path.predicate, ())]
        owed = [
            [*constraining, (shapes, qualified)]
            for shapes, shape in constraining
            for qualified in shapes.sh(shape, "qualifiedValueShape")
            for _ in range(min(_most([(shapes, shape)], "qualifiedMinCount"), _NODES) * (not given))
        ]
        owed += [constraining] * min(wanted - len(values) - len(owed), _NODES)
        for each in owed:
            self._attach(node, path, each, depth)

    def _attach(self, node: str, path: Path, constraining: list[_Shape], depth: int) -> None:
        """Give a node one more value at the end of a path."""
        while not isinstance(path, Link):
            if path.kind == "sequence":
                for part in path.parts[:-1]:
                    while not isinstance(part, Link):
                        part = part.parts[0]
                    node = self._link(node, part, self._new_record([NOTE]))
            path = path.parts[-1 if path.kind == "sequence" else 0]
        parts = self._spread(constraining, on_values=True)
        nested = [shape for shape in parts if shape not in constraining and shape[0].sh(shape[1], "path")]
        direct = [shape for shape in parts if shape not in nested]
        taken = self._nodes[node].get(path.predicate, [])
        classes, kinds = _values(direct, "class"), _values(direct, "nodeKind")
        if allowed := [v for shapes, s in direct for v in shapes.listed(s, "in") if v not in taken]:
            self._link(node, path, self._chance.choice([*_values(direct, "hasValue"), *allowed]))
        elif fixed := [v for v in _values(direct, "hasValue") if v not in taken]:
            self._link(node, path, fixed[0])
        elif classes or nested or path.inverse:
            self._companion(node, path, classes, SH + "BlankNode" in kinds, nested, depth)
        elif kinds and "Literal" not in terms.text_of(kinds[0]):
            text = literal(_facets(direct), self._chance).text
            self._link(node, path, text if terms.is_iri(text) else new_iri())
        else:
            self._link(node, path, literal(_facets(direct), self._chance))

    def _companion(
        self, node: str, link: Link, classes: list[Term], blank: bool, nested: list[_Shape], depth: int
    ) -> None:
        known = (n for n in self._nodes if not terms.is_blank(n) and all(self._is_a(n, c) for c in classes))
        taken = self._nodes[node].get(link.predicate, [])
        # Classes that require each other must close a loop.
        if (depth >= 2 or len(self._nodes) >= _NODES) and (old := [n for n in known if n not in taken]):
            self._link(node, link, old[-1])
            return
        if blank:
            value = f"_:b{len(self._nodes)}"
            self._nodes[value] = {TYPE: list(classes)}
        else:
            value = self._new_record([self._declared(c) for c in classes] or [NOTE])
        self._link(node, link, value)
        if len(self._nodes) <= _NODES:
            self._complete(value, nested, depth + 1)

    def _declared(self, of_class: Term) -> Term:
        below = (c for c in self._active.subclasses(terms.text_of(of_class)) if c in self._active.classes)
        return next(below, of_class)

    def _link(self, node: str, link: Link, value: Term) -> str:
        subject, end = (terms.text_of(value), node) if link.inverse else (node, value)
        if subject in self._nodes:
            self._nodes[subject].setdefault(link.predicate, []).append(end)
        return terms.text_of(value)

    def _relate(self, node: str, by_path: dict[Path, list[_Shape]]) -> None:
        """Orderings are left to chance, but equality never comes by it."""
        said = self._nodes[node]
        for path, constraining in by_path.items():
            for other in map(terms.text_of, _values(constraining, "equals")):
                if isinstance(path, Link) and not path.inverse:
                    shared = said.get(other) or said[path.predicate]
                    said[other], said[path.predicate] = list(shared), list(shared)


def _values(among: Iterable[_Shape], name: str) -> list[Term]:
    return [value for shapes, shape in among for value in shapes.sh(shape, name)]


def _without_path(among: list[_Shape]) -> list[_Shape]:
    return [(shapes, shape) for shapes, shape in among if not shapes.sh(shape, "path")]


def _most(among: list[_Shape], name: str) -> int:
    return max((int(terms.text_of(value)) for value in _values(among, name)), default=0)


def _facets(among: list[_Shape]) -> Facets:
    facets: dict[str, list[Term]] = {}
    for shapes, shape in among:
        for predicate, values in shapes.nodes.get(terms.text_of(shape), {}).items():
            spread = [item for value in values for item in shapes.members(value) or [value]]
            facets.setdefault(predicate.removeprefix(SH), []).extend(spread)
    return facets
