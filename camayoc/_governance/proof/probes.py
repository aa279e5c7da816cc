"""Bad records, each with a valid example that differs from it in the one fault."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from camayoc._governance.proof.core_faults import FAULTS, texts
from camayoc._governance.proof.valid_examples import Properties, ValidExample, changed, drafts, example
from camayoc._model import terms
from camayoc._model.record import Draft
from camayoc._model.terms import Term
from camayoc._model.vocabulary import CAM, DECISION, PROVENANCE, TYPE, local_name
from camayoc._store.shacl import property_paths
from camayoc._store.shacl.active_shapes import ActiveShapes
from camayoc._store.shacl.shape_set import ShapeSet

_HEADLINES = {("Verification", "no falsifier"), ("Blocker", "no blockerEvidence")}

Keeper = Literal["core", "code", "user"]
"""What enforces a rule: the core shapes, the gate's own code, or a user's set."""


class Probe(NamedTuple):
    """The refusal of `bad` must name `path` alone. `companions` are the records that its example needs."""

    name: str
    of_class: str
    path: str
    bad: Draft
    companions: list[Draft]
    keeper: Keeper
    headline: bool = False


def probes(active: ActiveShapes, valid_example: Callable[[str], ValidExample]) -> Iterator[Probe]:
    """An untagged record of every loaded class; the faults that the core and the code must catch; and a
    record without each property that a user's set requires."""

    def probe(name: str, of_class: str, path: str, changes: Properties, keeper: Keeper) -> Probe:
        # A core fault is a fault of the core's own example, whatever a user's set made of that.
        base = {} if keeper == "user" else example([of_class], active)
        bad, *companions = drafts(changed(valid_example(of_class).nodes, base | changes))
        return Probe(name, of_class, path, bad, companions, keeper)

    for of_class in active.classes:
        if of_class not in active.reserved:
            name = "an untagged Decision" if of_class == DECISION else _name(of_class, "no tag")
            yield probe(name, of_class, PROVENANCE, {PROVENANCE: []}, "core")._replace(headline=True)
    for fault in FAULTS:
        of_class, changes = CAM + fault.of_class, {CAM + path: v for path, v in fault.changes.items()}
        made = probe(_name(of_class, fault.flaw), of_class, CAM + fault.path, changes, "core")
        yield made._replace(headline=(fault.of_class, fault.flaw) in _HEADLINES)
    for name, path, values in _faults_of_code(active):
        yield probe(name, DECISION, path, {path: values}, "code")
    for of_class, path in dict.fromkeys(
        each for shapes in active.added for each in _required(shapes, active)
    ):
        name = _name(of_class, f"no {local_name(path)}")
        yield probe(name, of_class, path, {path: []}, "user")._replace(headline=True)


def _faults_of_code(active: ActiveShapes) -> Iterator[tuple[str, str, list[Term]]]:
    yield "a record with no class", TYPE, []
    yield "a record with a misspelt class", TYPE, [CAM + "Decison"]
    yield (
        "a Decision with a password in a URL",
        CAM + "rationale",
        texts("https://user:" + "probe@example.com"),
    )
    for term in sorted(active.reserved):
        if term in active.classes:
            yield f"a forged {local_name(term)}", TYPE, [DECISION, term]
        else:
            yield f"a Decision with a forged {local_name(term)}", term, texts("a probe")


def _required(shapes: ShapeSet, active: ActiveShapes) -> Iterator[tuple[str, str]]:
    """Each class with each property that the set always requires of it, and the core does not."""
    for shape in shapes.active:
        needed = list(_required_paths(shapes, shape))
        for target in shapes.target_classes(shape):
            below = active.subclasses(terms.text_of(target))
            for of_class in [c for c in below if c in active.classes and c not in active.reserved][:1]:
                yield from ((of_class, path) for path in needed if path not in example([of_class], active))


def _required_paths(shapes: ShapeSet, shape: str) -> Iterator[str]:
    applied: list[Term] = [shape]
    for each in applied:
        if each not in shapes.active:
            continue
        if (path := property_paths.of_shape(shapes, each)) is None:
            nested = (*shapes.sh(each, "property"), *shapes.sh(each, "node"), *shapes.listed(each, "and"))
            applied += [one for one in nested if one not in applied]
        elif isinstance(path, property_paths.Link) and not path.inverse:
            counts = (int(terms.text_of(count)) for count in shapes.sh(each, "minCount"))
            if any(counts) or shapes.sh(each, "hasValue"):
                yield path.predicate


def _name(of_class: str, flaw: str) -> str:
    name = local_name(of_class)
    return f"{'an' if name[:1] in 'AEIOU' else 'a'} {name} with {flaw}"
