"""Making up a record of a class that the gate admits, whatever users' sets ask of it.

It is best effort: each attempt follows the shapes with other choices, and a dry run says whether it will do.
"""

import random
from collections.abc import Callable, Iterable
from typing import NamedTuple

from camayoc._base.errors import CamayocError, RefusedError
from camayoc._governance.proof import samples
from camayoc._governance.proof.core_faults import texts
from camayoc._governance.proof.sketch import Sketch, drafts, example, new_iri
from camayoc._model import terms
from camayoc._model.draft import Draft
from camayoc._model.terms import Literal, Term
from camayoc._model.vocabulary import DECLARED_BY, EVIDENCE, NOTE, PROVENANCE, SH, TYPE
from camayoc._store.shacl import property_paths
from camayoc._store.shacl.active_shapes import Rulebook
from camayoc._store.shacl.property_paths import Link, Path
from camayoc._store.shacl.shape_set import ShapeSet

EXAMPLE = "http://www.w3.org/2004/02/skos/core#example"

_ATTEMPTS = 16
_NODES = 40
_DEPTH = 12

_Shape = tuple[ShapeSet, Term]


class Twin(NamedTuple):
    """`failure` is why the last attempt was not admitted, if none was."""

    sketch: Sketch
    failure: CamayocError | None


def twin_of(of_class: str, rules: Rulebook, dry_run: Callable[[list[Draft]], object]) -> Twin:
    blamed: set[str | None] = set()
    for attempt in range(_ATTEMPTS if rules.added else 1):
        sketch = _Attempt(rules, attempt, blamed).record(of_class)
        try:
            dry_run(drafts(sketch))
        except RefusedError as error:
            failure = error
            blamed.update(violation.path for violation in error.violations)
        except CamayocError as error:
            return Twin(sketch, error)
        else:
            return Twin(sketch, None)
    return Twin(sketch, failure)


class _Attempt:
    """The core's example keeps its values, except at the paths that an earlier refusal `blamed`."""

    def __init__(self, rules: Rulebook, seed: int, blamed: set[str | None]) -> None:
        self._rules = rules
        self._chance = random.Random(seed)
        self._blamed = blamed - {TYPE}
        self._sketch: Sketch = {}

    def record(self, of_class: str) -> Sketch:
        self._complete(self._new_record([of_class]), [], 0)
        return self._sketch

    def _new_record(self, classes: list[Term]) -> str:
        node = new_iri()
        self._sketch[node] = example(classes, self._rules)
        return node

    def _complete(self, node: str, also: list[_Shape], depth: int) -> None:
        """Meet the shapes that target a node, and `also` those that it was made for."""
        if depth > _DEPTH:
            return
        said = self._sketch[node]
        met: list[_Shape] = []
        # A property that one shape requires can bring the node under another.
        while due := [shape for shape in dict.fromkeys((*also, *self._targeting(node))) if shape not in met]:
            met += due
            parts = self._spread(due)
            classes = [c for c in _values(_without_path(parts), "class") if c in self._rules.classes]
            if not terms.is_blank(node) and (new := [c for c in classes if not self._is_a(node, c)]):
                said |= example([*said[TYPE], *new], self._rules) | {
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
        for shapes in self._rules.added:
            for shape in shapes.active:
                by_class = any(self._is_a(node, c) for c in shapes.target_classes(shape))
                said = self._sketch[node]
                if by_class or any(said.get(str(p)) for p in shapes.sh(shape, "targetSubjectsOf")):
                    yield shapes, shape

    def _is_a(self, node: str, of_class: Term) -> bool:
        below = self._rules.subclasses(terms.text_of(of_class))
        return any(stated in below for stated in self._sketch[node].get(TYPE, ()))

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
            values = self._sketch[node].setdefault(path.predicate, [])
            wanted = max(wanted, len(values))
            stock = all(isinstance(value, Literal) or value not in self._sketch for value in values)
            if path.predicate != TYPE and (given or (stock and path.predicate in self._blamed)):
                values.clear()
            values += [value for value in (*given[: max(wanted, 1)], *fixed) if value not in values]
        elif isinstance(path, Link):
            values = [n for n, said in self._sketch.items() if node in said.get(path.predicate, ())]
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
        taken = self._sketch[node].get(path.predicate, [])
        classes, kinds = _values(direct, "class"), _values(direct, "nodeKind")
        if allowed := [v for shapes, s in direct for v in shapes.listed(s, "in") if v not in taken]:
            self._link(node, path, self._chance.choice([*_values(direct, "hasValue"), *allowed]))
        elif fixed := [v for v in _values(direct, "hasValue") if v not in taken]:
            self._link(node, path, fixed[0])
        elif classes or nested or path.inverse:
            self._companion(node, path, classes, SH + "BlankNode" in kinds, nested, depth)
        elif kinds and "Literal" not in terms.text_of(kinds[0]):
            text = samples.literal(_facets(direct), self._chance).text
            self._link(node, path, text if terms.is_iri(text) else new_iri())
        else:
            self._link(node, path, samples.literal(_facets(direct), self._chance))

    def _companion(
        self, node: str, link: Link, classes: list[Term], blank: bool, nested: list[_Shape], depth: int
    ) -> None:
        known = (n for n in self._sketch if not terms.is_blank(n) and all(self._is_a(n, c) for c in classes))
        taken = self._sketch[node].get(link.predicate, [])
        # Classes that require each other must close a loop.
        if (depth >= 2 or len(self._sketch) >= _NODES) and (old := [n for n in known if n not in taken]):
            self._link(node, link, old[-1])
            return
        if blank:
            value = f"_:b{len(self._sketch)}"
            self._sketch[value] = {TYPE: list(classes)}
        else:
            value = self._new_record([self._declared(c) for c in classes] or [NOTE])
        self._link(node, link, value)
        if len(self._sketch) <= _NODES:
            self._complete(value, nested, depth + 1)

    def _declared(self, of_class: Term) -> Term:
        below = (c for c in self._rules.subclasses(terms.text_of(of_class)) if c in self._rules.classes)
        return next(below, of_class)

    def _link(self, node: str, link: Link, value: Term) -> str:
        subject, end = (terms.text_of(value), node) if link.inverse else (node, value)
        if subject in self._sketch:
            self._sketch[subject].setdefault(link.predicate, []).append(end)
        return terms.text_of(value)

    def _relate(self, node: str, by_path: dict[Path, list[_Shape]]) -> None:
        """Orderings are left to chance, but equality never comes by it."""
        said = self._sketch[node]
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


def _facets(among: list[_Shape]) -> samples.Facets:
    facets: dict[str, list[Term]] = {}
    for shapes, shape in among:
        for predicate, values in shapes.nodes.get(terms.text_of(shape), {}).items():
            spread = [item for value in values for item in shapes.members(value) or [value]]
            facets.setdefault(predicate.removeprefix(SH), []).extend(spread)
    return facets
