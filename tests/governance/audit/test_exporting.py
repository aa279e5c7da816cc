import io
import json
import subprocess
import sys

import pytest
import rdflib

from camayoc import Memory, UsageError
from camayoc._model.vocabulary import PLANE

AWKWARD = r"""
<urn:odd> a cam:Note ; cam:provenance "declared" ; cam:declaredBy "ryu" ;
    cam:content "→ 🧶 \"q\" <b>&amp; \\ .\n\r\n\ttab " ;
    <urn:p:typed> 0.90, "+1"^^xsd:int, +01, 1E0, "1"^^xsd:boolean, "PT72H"^^xsd:duration,
        "2026-03-01T09:30:00+00:00"^^xsd:dateTime, "{ \"b\": 1.0 }"^^rdf:JSON, "<i>x</i>"^^rdf:XMLLiteral ;
    <urn:p:text> "", " ", "chat"@fr ;
    <urn:p:link> <plane:x>, <https://camayoc.local/ontology/a.b/c>, <http://example.com/é?a=1&b=2> ;
    <urn:p:tree> [ <urn:p:list> (1 2) ] .
<urn:other> a cam:Note ; cam:provenance "observed" ; cam:evidence "a.md" ; cam:content "x" ;
    <urn:p:tree> [ <urn:p:list> (3) ] .
"""


@pytest.mark.parametrize("form", ["turtle", "ntriples", "nquads", "trig", "JSON-LD", "rdfxml"])
def test_another_store_takes_an_export_with_every_literal_as_written(memory, form):
    """https://github.com/oxigraph/oxigraph/issues/526"""
    memory.write(AWKWARD)
    with Memory.init("other") as other:
        assert other.write(memory.export(form)["text"])["recorded"] == 2
        for iri in ("urn:odd", "urn:other"):
            assert other.why(iri)["triples"] == memory.why(iri)["triples"]


@pytest.mark.parametrize("form", ["turtle", "json-ld", "xml"])
def test_another_parser_reads_the_same_text(memory, form):
    memory.write(AWKWARD)
    graph = rdflib.Graph().parse(data=memory.export(form)["text"], format=form)
    content = graph.value(rdflib.URIRef("urn:odd"), rdflib.URIRef("https://camayoc.local/ontology/content"))
    assert str(content) == '→ 🧶 "q" <b>&amp; \\ .\n\r\n\ttab '


def test_only_quad_formats_hold_the_leads(lived, cli):
    triples, quads = cli("export"), cli("export", "--format", "nquads")
    assert "second of a" in triples.out
    assert not any(text in triples.out for text in ("first of", "wild guess", "Tombstone", "ShapeSet"))
    assert triples.err.startswith("1 lead left out")
    assert f'"a wild guess" <{PLANE}inferred> .\n' in quads.out
    assert quads.err == ""
    as_json = cli("export", "--json").json
    assert as_json == {"format": "turtle", "records": 2, "leads_omitted": 1, "text": triples.out}


def test_an_export_of_the_past(lived):
    stream = io.BytesIO()
    assert lived.export("nt", as_of="tx:2", to=stream)["records"] == 2
    assert b"first of a" in stream.getvalue()
    assert b"second of a" not in stream.getvalue()
    assert "combination" not in lived.export(as_of="tx:7")["text"]


def test_an_empty_store_and_an_unknown_format(memory):
    assert json.loads(memory.export("jsonld")["text"]) == []
    with pytest.raises(UsageError, match="Use turtle"):
        memory.export("csv")


@pytest.mark.parametrize("more", [r'rdfs:label "\u0007"', '<urn:p:12> "x"', 'rdf:li "x"'])
def test_what_xml_cannot_hold_is_refused_before_any_output(memory, more):
    memory.write(
        f'<urn:n> a cam:Note ; cam:content "x" ; cam:provenance "observed" ; cam:evidence "a" ; {more} .'
    )
    stream = io.BytesIO()
    with pytest.raises(UsageError, match="<urn:n> has"):
        memory.export("rdfxml", to=stream)
    assert stream.getvalue() == b""


def test_a_reader_that_stops_early_causes_no_traceback(memory):
    memory.decisions.decide("Tabs", why="because " * 50_000, provenance="declared")
    command = [sys.executable, "-m", "camayoc", "export"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as export:
        export.stdout.read(10)
        export.stdout.close()
        assert export.stderr.read() == b""
