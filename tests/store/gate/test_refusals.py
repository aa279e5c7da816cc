import pytest
import rdflib

from camayoc import ForbiddenError, LimitError, RefusedError, UsageError
from camayoc._model.vocabulary import CAM, PREFIXES, TYPE
from camayoc._store.shacl import engines

HEAD = "".join(f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in PREFIXES.items())
GOOD = '<urn:example:good> a cam:Decision ; cam:chose "x" ; cam:provenance "inferred" .\n'
DECISION = '<urn:example:d> a cam:Decision ; cam:chose "x" ; '
TAG = CAM + "provenance"

DODGES = {
    "no tag": (DECISION, TAG),
    "wrong case": (DECISION + 'cam:provenance "Inferred"', TAG),
    "padded": (DECISION + 'cam:provenance "inferred "', TAG),
    "an IRI": (DECISION + "cam:provenance cam:inferred", TAG),
    "a language": (DECISION + 'cam:provenance "inferred"@en', TAG),
    "another datatype": (DECISION + 'cam:provenance "inferred"^^xsd:token', TAG),
    "empty": (DECISION + 'cam:provenance ""', TAG),
    "doubled": (DECISION + 'cam:provenance "inferred", "observed" ; cam:evidence "f"', TAG),
    "a foreign property": (DECISION + '<https://camayoc.local/provenance> "inferred"', TAG),
    "a tag on a blank node": (DECISION + 'cam:about [ cam:provenance "inferred" ]', TAG),
    "observed nowhere": (DECISION + 'cam:provenance "observed"', CAM + "evidence"),
    "declared by nobody": (DECISION + 'cam:provenance "declared" ; cam:declaredBy " "', CAM + "declaredBy"),
    "a blank choice": (
        '<urn:example:d> a cam:Decision ; cam:chose " " ; cam:provenance "inferred"',
        CAM + "chose",
    ),
    "no class": ('<urn:example:d> cam:chose "x"', TYPE),
    "links only": ("<urn:example:d> cam:supersedes <urn:example:good>", TYPE),
    "a misspelt class": ('<urn:example:d> a cam:Decison ; cam:chose "x"', TYPE),
    "a lower-case class": ('<urn:example:d> a cam:decision ; cam:chose "x"', TYPE),
    "a foreign class": ('<urn:example:d> a <http://example.org/Decision> ; cam:chose "x"', TYPE),
    "a class with no shape": ("<urn:example:d> a cam:Service", TAG),
    "a nested decision": (DECISION + 'cam:provenance "inferred" ; cam:about [ a cam:Decision ]', TYPE),
}


@pytest.fixture(params=["rust", "reference"])
def either_engine(request, monkeypatch):
    if request.param == "rust":
        pytest.importorskip("shacl")
    monkeypatch.setattr(engines, "fastest", getattr(engines, request.param))


@pytest.mark.parametrize("syntax", ["turtle", "nt", "json-ld", "xml"])
def test_every_dodge_is_refused_and_nothing_is_written(memory, syntax, either_engine):
    before = memory.status()
    for name, (turtle, path) in DODGES.items():
        text = rdflib.Graph().parse(data=HEAD + GOOD + turtle + " .").serialize(format=syntax)
        with pytest.raises(RefusedError) as refusal:
            memory.write(text)
        [violation] = [found for found in refusal.value.violations if found.path == path][:1]
        assert violation.record == "urn:example:d", name
        assert len(violation.message) > 30, name
    assert memory.status() == {**before, "refusals": len(DODGES)}


def test_a_null_tag_in_json_ld_is_no_tag(memory):
    text = f'{{"@id": "urn:example:d", "@type": "{CAM}Decision", "{CAM}chose": "x", "{TAG}": null}}'
    with pytest.raises(RefusedError, match="exactly one cam:provenance"):
        memory.write(text)


def test_a_record_cannot_choose_its_plane(memory):
    with pytest.raises(RefusedError, match="named graph"):
        memory.write(f"plane:inferred {{ {GOOD} }}")


def test_a_second_write_is_judged_as_the_store_would_be(memory):
    memory.write(GOOD)
    with pytest.raises(RefusedError):
        memory.write('<urn:example:good> cam:provenance "observed" ; cam:evidence "f" .')
    with pytest.raises(RefusedError):
        memory.write('<urn:example:good> a cam:Decision ; cam:chose "x" .')
    assert memory.why("urn:example:good")["provenance"] == "inferred"


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "turtle",
    [
        'cam:Decision a cam:Service ; cam:provenance "inferred" .',
        '<urn:example:s> a cam:Service ; cam:provenance "inferred" ; rdfs:subClassOf cam:Decision .',
        '<urn:example:f> a cam:Fact ; cam:key "a.b" ; cam:value "c" ; cam:provenance "inferred" .',
        '<urn:camayoc:fact:a.b> a cam:Service ; cam:provenance "inferred" .',
        "",
    ],
)
def test_a_record_in_the_wrong_place_is_refused(memory, turtle):
    with pytest.raises(RefusedError):
        memory.write(turtle)


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "turtle",
    [
        '<urn:example:t> a cam:Tombstone ; cam:provenance "inferred" .',
        '<urn:example:s> a cam:ShapeSet ; cam:provenance "inferred" .',
        '<urn:camayoc:shapes:camayoc-core> a cam:Service ; cam:provenance "inferred" .',
        DECISION + 'cam:provenance "inferred" ; cam:about [ cam:boundTo <urn:example:f> ] .',
    ],
)
def test_even_the_owner_cannot_write_what_is_reserved(memory, turtle):
    with pytest.raises(ForbiddenError):
        memory.write(turtle)


@pytest.mark.parametrize(
    "secret",
    [
        "-----BEGIN OPENSSH " + "PRIVATE KEY-----",
        "AKIA" + "Q7" * 8,
        "ghp_" + "a1" * 18,
        "sk-ant-" + "a1" * 18,
        "line\nsk-" + "a1" * 24,
        "xoxb-" + "12" * 8,
        "postgres://app:" + "hunter2@db/app",
    ],
)
def test_a_secret_is_refused_and_never_repeated_or_kept(memory, secret):
    with pytest.raises(RefusedError) as refusal:
        memory.decisions.decide("x", why=f"use {secret}", provenance="inferred")
    assert refusal.value.violations[0].path == CAM + "rationale"
    assert secret not in str(refusal.value)
    assert not any(secret.encode() in file.read_bytes() for file in memory.path.glob("ledger*"))


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "text", ["postgres://app:$PASSWORD@db", "https://host:8080/a@b", "git@github.com:a/b", "task-" + "a" * 40]
)
def test_what_only_resembles_a_secret_is_admitted(memory, text):
    assert memory.decisions.decide(text, provenance="inferred")["status"] == "recorded"


def test_limits_and_bad_arguments(memory):
    with pytest.raises(LimitError):
        memory.decisions.decide("é" * 500_001, provenance="inferred")
    with pytest.raises(UsageError):
        memory.decisions.decide("x", provenance="inferred", consent="secret")
    with pytest.raises(UsageError):
        memory.decisions.decide("\ud800", provenance="inferred")
    assert memory.decisions.decide("é" * 499_000, provenance="inferred")["status"] == "recorded"


def test_a_dry_run_writes_and_counts_nothing(memory):
    before = memory.status()
    assert memory.write(GOOD, dry_run=True)["recorded"] == 1
    with pytest.raises(RefusedError):
        memory.write(DECISION + ".", dry_run=True)
    assert memory.status() == before


def test_literals_are_kept_as_written(memory, either_engine):
    values = ['"0.90"^^xsd:decimal', '"+1"^^xsd:int', '"PT72H"^^xsd:duration', '"300"^^xsd:byte']
    memory.write(
        DECISION + f'cam:provenance "inferred" ; cam:about [ a prov:Agent ] ; cam:over {", ".join(values)} .'
    )
    assert sorted(memory.why("urn:example:d")["properties"]["cam:over"]) == ["+1", "0.90", "300", "PT72H"]
