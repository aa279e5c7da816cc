import csv
import io
import json
import random

import pytest
import rdflib
from rdflib.query import Result

from camayoc._base.errors import UsageError
from camayoc._model.terms import Literal

LABELS = "SELECT ?s ?label ?none { ?s rdfs:label ?label } ORDER BY ?s"
TRIPLES = "CONSTRUCT WHERE { ?s rdfs:label ?label }"


def test_json_is_the_standard_results_format(library):
    row = {"s": {"type": "uri", "value": "urn:a"}, "label": {"type": "literal", "value": "alpha"}}
    expected = {"head": {"vars": ["s", "label", "none"]}, "results": {"bindings": [row]}}
    assert library.index.query(f"{LABELS} LIMIT 1").as_json() == expected
    assert library.index.query(LABELS, rows=1).as_json() == {**expected, "cut": True}
    assert library.index.query("ASK { ?s a cam:Fact }").as_json() == {"head": {}, "boolean": False}
    assert library.index.query(TRIPLES).as_json()["head"] == {"vars": ["subject", "predicate", "object"]}


@pytest.mark.parametrize("query", [LABELS, TRIPLES])
@pytest.mark.parametrize(("limit", "cut"), [(0, True), (2, True), (3, False), (4, False)])
def test_an_answer_is_cut_only_when_a_row_is_left_out(library, query, limit, cut):
    results = library.index.query(query, rows=limit)
    assert (len(results.rows), results.cut) == (min(limit, 3), cut)


def test_the_row_limit_ends_an_endless_answer(library):
    results = library.index.query(
        f"SELECT * {{ {' '.join(f'?s{n} ?p{n} ?o{n} .' for n in range(9))} }}", rows=500
    )
    assert (len(results.rows), results.cut) == (500, True)


def test_awkward_text_survives_every_format(library):
    pieces = ['"', "'", "\n", "\r", "\t", " .\n", "\\", "\\u0041", "<&>", ",", "🧶", "部署", "\u2028", " "]
    choices = random.Random(3).choices
    for _ in range(15):
        text = "x" + "".join(choices(pieces, k=8))
        bindings = {"x": Literal(text)}
        table = library.index.query("SELECT ?x {}", bindings=bindings)
        graph = library.index.query("CONSTRUCT { <urn:a> rdfs:label ?x } {}", bindings=bindings)
        for name in ("json", "xml"):
            [row] = Result.parse(io.BytesIO(table.serialize(name).encode()), format=name)
            assert str(row.x) == text
        assert list(csv.reader(io.StringIO(table.serialize("csv"), newline=""))) == [["x"], [text]]
        assert json.loads(table.serialize("tsv").split("\n")[1]) == text
        assert graph.as_json()["results"]["bindings"][0]["object"]["value"] == text
        for ours, theirs in {
            "ttl": "turtle",
            "N-Triples": "nt",
            "JSON-LD": "json-ld",
            "rdfxml": "xml",
        }.items():
            assert [*map(str, rdflib.Graph().parse(data=graph.serialize(ours), format=theirs).objects())] == [
                text
            ]


@pytest.mark.parametrize("text", ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "\t=1", " =1"])
def test_a_formula_stays_text_in_csv(library, text):
    results = library.index.query("SELECT ?x (-1.5 AS ?n) {}", bindings={"x": Literal(text)})
    assert list(csv.reader(io.StringIO(results.serialize("csv"))))[1] == [f"'{text}", "-1.5"]


@pytest.mark.parametrize(
    ("query", "name", "message"),
    [
        (LABELS, "turtle", "CONSTRUCT"),
        ("ASK {}", "jsonld", "CONSTRUCT"),
        (LABELS, "yaml", "Unknown format"),
        (r'SELECT ("\u0001" AS ?x) {}', "xml", "control character"),
    ],
)
def test_a_format_that_does_not_fit_is_a_usage_error(library, query, name, message):
    with pytest.raises(UsageError, match=message):
        library.index.query(query).serialize(name)
