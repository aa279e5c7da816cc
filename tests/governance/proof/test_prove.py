import os

import pytest

from camayoc import Memory, RefusedError, UnreachableError
from camayoc._base.errors import Violation
from camayoc._governance.proof import probes, valid_examples
from camayoc._model import terms
from camayoc._model.vocabulary import SH, XSD
from camayoc._store.gate.gate import Gate
from camayoc._store.shacl import engines
from camayoc._store.shacl.shape_set import ShapeSet

CORE = ShapeSet.shipped()
CONSTRAINTS = ("minCount", "maxCount", "in", "pattern", "nodeKind", "datatype", "node", "or", "not")
WIRING = ("property", "targetClass", "targetSubjectsOf")
RULES = [
    t for t in CORE.triples if not terms.is_blank(t[0]) and t[1].removeprefix(SH) in CONSTRAINTS + WIRING
]
# Each removal costs a whole proof. Set it to 1 after changing the core shapes.
STRIDE = int(os.environ.get("CAMAYOC_RULE_STRIDE", "3"))


def ship(monkeypatch, triples):
    monkeypatch.setattr(ShapeSet, "shipped", lambda: ShapeSet.of_triples(CORE.name, triples))


def test_the_proof_leaves_no_trace_and_can_be_repeated(memory):
    before = memory.status()
    first, second = memory.prove(), memory.prove()
    assert first == second
    assert first["verdict"] == "proven"
    assert before["state"] == "unproven"
    assert memory.status() == {**before, "state": "active", "message": "The gate is proven."}


def test_every_loaded_class_is_probed(memory):
    rules = memory._store.gate.shapes
    sent = probes.probes(rules, lambda of_class: valid_examples.valid_example(of_class, rules, len))
    probed = {of_class for probe in sent for of_class in probe.bad.classes}
    assert probed >= set(rules.classes)


def test_with_any_one_rule_removed_a_probe_is_accepted(memory, monkeypatch):
    # The second opinion has no part in this verdict, and would take most of the time.
    monkeypatch.setattr(engines, "reference", engines.fastest)
    survived = []
    for rule in RULES[::STRIDE]:
        ship(monkeypatch, [triple for triple in CORE.triples if triple != rule])
        with Memory.init() as weakened:
            if weakened.prove()["verdict"] != "accepted":
                survived.append(rule)
            assert weakened.status()["state"] == "unproven" or rule in survived
    assert len(RULES) > 100
    assert survived == []
    assert memory.status()["records"] == 0


def test_the_proof_lapses_when_the_shapes_change(memory, monkeypatch):
    memory.prove()
    ship(monkeypatch, [triple for triple in CORE.triples if triple != RULES[0]])
    Memory.init().close()
    assert memory.status()["state"] == "unproven"


def test_a_store_that_refuses_everything_proves_nothing(memory, monkeypatch):
    def refuse(self, change, dry_run=False):
        raise RefusedError(
            "No.", [Violation(None, "https://camayoc.local/ontology/provenance", "all", "No.")]
        )

    monkeypatch.setattr(Gate, "admit", refuse)
    assert {probe["outcome"] for probe in memory.prove()["probes"]} == {"no_verdict"}


def test_a_failure_is_no_refusal_and_keeps_its_message(memory, monkeypatch):
    def fail(self, change, dry_run=False):
        raise UnreachableError("The disk refused.")

    monkeypatch.setattr(Gate, "admit", fail)
    proof = memory.prove()
    assert (proof["verdict"], proof["probes"][0]["detail"]) == ("no_verdict", "The disk refused.")


def test_engines_that_disagree_give_no_verdict(memory, monkeypatch):
    monkeypatch.setattr(engines, "reference", lambda shapes: lambda data: [])
    assert memory.prove()["verdict"] == "no_verdict"


def test_new_core_shapes_are_refused_if_the_store_breaks_them(memory, monkeypatch):
    memory.decisions.decide("one", provenance="declared")
    stricter = (
        "https://camayoc.local/shapes/chose",
        SH + "minLength",
        terms.decode_term(f'"9"^^<{XSD}integer>'),
    )
    ship(monkeypatch, [*CORE.triples, stricter])
    with pytest.raises(RefusedError, match="urn:camayoc:decision"):
        Memory.init()
