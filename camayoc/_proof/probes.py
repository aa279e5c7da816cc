"""Bad records, each with a valid twin that differs from it only in the one fault."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from camayoc._gate import Rulebook
from camayoc._proof.core_faults import EXAMPLES, FAULTS, TAG, texts
from camayoc._record import Draft, Literal, Term
from camayoc._record.vocabulary import CAM, DECISION, FACT, PROVENANCE, TYPE, URN, fact_iri, local_name

Properties = dict[str, list[Term]]

_KEY = CAM + "key"
_HEADLINES = {("Verification", "no falsifier"), ("Blocker", "no blockerEvidence")}


class Probe(NamedTuple):
    """The refusal of `bad` must name `path` alone. `by_shapes` is false for a rule kept in code."""

    name: str
    path: str
    bad: Draft
    twin: Draft
    headline: bool = False
    by_shapes: bool = True


def probes(rules: Rulebook) -> Iterator[Probe]:
    """An untagged record of every loaded class, then the faults that the core and the code must catch."""
    for of_class in rules.classes:
        if of_class not in rules.reserved:
            name = "an untagged Decision" if of_class == DECISION else _name(local_name(of_class), "no tag")
            yield _probe(name, of_class, PROVENANCE, {PROVENANCE: []}, rules)._replace(headline=True)
    for fault in FAULTS:
        changes = {CAM + path: values for path, values in fault.changes.items()}
        probe = _probe(
            _name(fault.of_class, fault.flaw), CAM + fault.of_class, CAM + fault.path, changes, rules
        )
        yield probe._replace(headline=(fault.of_class, fault.flaw) in _HEADLINES)
    for name, path, values in _faults_of_code(rules):
        yield _probe(name, DECISION, path, {path: values}, rules)._replace(by_shapes=False)


def _faults_of_code(rules: Rulebook) -> Iterator[tuple[str, str, list[Term]]]:
    yield "a record with no class", TYPE, []
    yield "a record with a misspelt class", TYPE, [CAM + "Decison"]
    yield (
        "a Decision with a password in a URL",
        CAM + "rationale",
        texts("https://user:" + "probe@example.com"),
    )
    for term in sorted(rules.reserved):
        if term in rules.classes:
            yield f"a forged {local_name(term)}", TYPE, [DECISION, term]
        else:
            yield f"a Decision with a forged {local_name(term)}", term, texts("a probe")


def _probe(name: str, of_class: str, path: str, changes: Properties, rules: Rulebook) -> Probe:
    bad = _example(of_class, rules) | changes
    return Probe(name, path, _draft(bad), _draft(_example(of_class, rules)))


def _example(of_class: str, rules: Rulebook) -> Properties:
    examples = [example for name, example in EXAMPLES.items() if of_class in rules.subclasses(CAM + name)]
    properties = {CAM + name: values for example in (TAG, *examples) for name, values in example.items()}
    if of_class in rules.subclasses(FACT):
        properties[_KEY] = texts(f"probe-{os.urandom(8).hex()}.key")
    return {TYPE: [of_class], **properties}


def _draft(properties: Properties) -> Draft:
    key = next(iter(properties.get(_KEY, ())), None)
    if isinstance(key, Literal) or _KEY in properties:
        iri = fact_iri(key.text if isinstance(key, Literal) else os.urandom(8).hex())
    else:
        iri = f"{URN}probe:{os.urandom(8).hex()}"
    triples = [(iri, path, value) for path, values in properties.items() for value in values]
    return Draft(iri, triples, consent="private")


def _name(class_name: str, flaw: str) -> str:
    return f"{'an' if class_name[:1] in 'AEIOU' else 'a'} {class_name} with {flaw}"
