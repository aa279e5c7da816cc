"""The records of one probe, while they are being made up."""

import os
from collections.abc import Iterator

from camayoc._governance.proof.core_faults import EXAMPLES, TAG, texts
from camayoc._model import terms
from camayoc._model.draft import Draft
from camayoc._model.terms import Literal, Term, Triple
from camayoc._model.vocabulary import CAM, FACT, TYPE, URN, fact_iri
from camayoc._store.shacl.active_shapes import Rulebook

Properties = dict[str, list[Term]]

Sketch = dict[str, Properties]
"""By node: the probe's own record first, then its blank nodes and the companion records that it needs."""

PROBE = f"{URN}probe:"

_KEY = CAM + "key"


def new_iri() -> str:
    return PROBE + os.urandom(8).hex()


def example(classes: list[Term], rules: Rulebook) -> Properties:
    """A record of these classes that meets the core shapes."""
    kinds = [name for name in EXAMPLES if not set(classes).isdisjoint(rules.subclasses(CAM + name))]
    examples = (TAG, *(EXAMPLES[name] for name in kinds))
    properties = {CAM + name: list(values) for each in examples for name, values in each.items()}
    if not set(classes).isdisjoint(rules.subclasses(FACT)):
        properties[_KEY] = texts(f"probe-{os.urandom(8).hex()}.key")
    return {TYPE: list(classes), **properties}


def changed(sketch: Sketch, changes: Properties) -> Sketch:
    """A copy in which the first record has these values instead."""
    first = next(iter(sketch))
    return {**sketch, first: sketch[first] | changes}


def drafts(sketch: Sketch) -> list[Draft]:
    """The sketch's records, under new IRIs each time."""
    names: dict[Term, str] = {n: _iri(said) for n, said in sketch.items() if not terms.is_blank(n)}

    def triples(node: str) -> Iterator[Triple]:
        for predicate, values in sketch[node].items():
            for value in values:
                yield names.get(node, node), predicate, names.get(value, value)
                if isinstance(value, str) and terms.is_blank(value) and value in sketch:
                    yield from triples(value)

    return [Draft(names[node], triples(node), consent="private") for node in sketch if node in names]


def _iri(properties: Properties) -> str:
    if _KEY not in properties:
        return new_iri()
    key = next(iter(properties[_KEY]), None)
    return fact_iri(key.text if isinstance(key, Literal) else os.urandom(8).hex())
