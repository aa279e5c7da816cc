import json

import pytest

from camayoc import RefusedError, UnreadableError
from camayoc._formats import rdf
from camayoc._model.vocabulary import CAM, RDF

GOOD = {"@id": "urn:example:d1", "@type": "cam:Decision", "cam:chose": "x", "cam:provenance": "inferred"}
XML = f"""
<?xml version="1.0" encoding="UTF-8"?>
<rdf:RDF xmlns:rdf="{RDF}" xmlns:cam="{CAM}" rdf:version="1.2"><cam:Decision rdf:about="urn:example:d1">
<cam:chose>Café</cam:chose><cam:provenance>inferred</cam:provenance>{{}}</cam:Decision></rdf:RDF>"""


def document(*nodes):
    return json.dumps({"@context": {"cam": CAM, "remark": None}, "@graph": nodes})


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ({"@id": "d2"}, "d2"),
        ({"@id": "urn:example:d 2"}, "d 2"),
        ({"rationale": "why"}, "rationale"),
        ({"cam:supersedes": {"@id": "d1"}}, "d1"),
        ({"cam:rationale": {"@value": "why", "@language": "en_GB"}}, "en_GB"),
    ],
)
def test_json_ld_loses_nothing_silently(memory, fault, named):
    with pytest.raises(RefusedError, match=named):
        memory.write(document(GOOD, {**GOOD, "@id": "urn:example:d2", **fault}))
    assert memory.status()["records"] == 0


def test_json_ld_reads_as_turtle_does_and_may_leave_a_key_out_on_purpose():
    node = {"@id": "urn:example:d1", "cam:chose": {"@value": "x", "@language": "en-GB"}, "remark": "aside"}
    assert [*rdf.parse(document(node))] == [*rdf.parse('<urn:example:d1> cam:chose "x"@en-GB .')]


def test_rdf_xml_that_is_cut_short_is_not_taken_for_whole(memory):
    whole = XML.format("<cam:rationale>Half of this</cam:rationale>")
    with pytest.raises(UnreadableError, match="line 4"):
        memory.write(whole[: whole.index(" of this")])
    assert memory.write(whole)["recorded"] == 1


def test_deeply_nested_triple_terms_are_refused_and_crash_nothing(memory, cli):
    depth, start = 50_000, '<urn:example:d1> a cam:Decision ; cam:provenance "inferred" ; cam:chose '
    nested = "<<( <a:a> <a:a> " * depth + "1" + " )>>" * depth
    opening = '<cam:about rdf:parseType="Triple"><rdf:Description rdf:about="a:a">' * depth
    xml = XML.format(opening + "<cam:about>x</cam:about>" + "</rdf:Description></cam:about>" * depth)
    for text in (f"{start}{nested} .", xml):
        run = cli("write", "-", "--json", input=text)
        assert (run.status, run.json["violations"][0]["rule"]) == (3, "rdf-1.2")
    assert memory.write(f'{start}"{nested[:9999]}" .')["recorded"] == 1
