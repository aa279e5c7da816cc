import pytest

from camayoc._base.errors import UsageError
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import LANG_STRING, XSD


@pytest.mark.parametrize(
    "query",
    [
        "SELECT ?s { ?s cam:about ?topic }",
        "select (count(*) as ?n) where { ?s cam:about $topic }",
        "SELECT ?s (COUNT(*) AS ?n) { ?s cam:about ?topic ; ?p ?o } GROUP BY ?s",
        "SELECT ?s { ?s cam:about ?t FILTER(?t = ?topic) }",
        "SELECT ?s { { ?s cam:about ?t FILTER(?t = ?topic) } UNION { GRAPH ?g { ?s cam:about ?topic } } }",
        "SELECT ?s ?t { ?s a cam:Note OPTIONAL { ?s cam:about ?t FILTER(?t = ?topic) } }",
        "SELECT ?s ?t { ?s a cam:Note OPTIONAL { ?s cam:about ?topic ; rdfs:label ?t } }",
        "SELECT ?s { ?s a cam:Note FILTER NOT EXISTS { ?s cam:about ?topic } }",
        "SELECT ?s { ?s a cam:Note MINUS { ?s cam:about ?topic } }",
        "SELECT ?n { { SELECT (COUNT(*) AS ?n) { ?s cam:about ?topic } } }",
        "SELECT ?n { SELECT (COUNT(*) AS ?n) { ?s cam:about ?topic } }",
        "SELECT ?s (EXISTS { ?s cam:about ?topic } AS ?is) { ?s a cam:Note }",
        "SELECT ?s { ?s ^cam:about|cam:about+ ?topic } VALUES ?s { <urn:a> <urn:c> }",
        "# SELECT {\nSELECT ?s ('''}'{''' AS ?x) { ?s cam:about ?topic FILTER(?s != <urn:x#'> && 1<2) } # }",
        "ASK { <urn:c> cam:about ?topic }",
        "CONSTRUCT { ?topic cam:has ?s } WHERE { ?s cam:about ?topic }",
        "CONSTRUCT WHERE { ?s cam:about ?topic }",
        "DESCRIBE ?s { ?s cam:about ?topic }",
    ],
)
def test_a_binding_acts_as_its_value_would(library, query):
    written_in = query.replace("?topic", "<urn:db>").replace("$topic", "<urn:db>")
    expected = sorted(library.index.query(written_in).rows, key=str)
    assert expected
    assert sorted(library.index.query(query, bindings={"topic": "urn:db"}).rows, key=str) == expected


def test_describe_needs_no_where_clause(library):
    assert set(library.column("DESCRIBE ?s # one", bindings={"?s": "urn:a"})) == {"urn:a"}


@pytest.mark.parametrize(
    "value",
    [
        Literal('" } ; DROP ALL #\n> \\u0022 C:\\new\t🧶'),
        Literal("部署", LANG_STRING, "zh"),
        Literal("7", XSD + "integer"),
        "urn:it's",
    ],
)
def test_a_value_comes_back_as_given(library, value):
    bindings = {"x": value, "unused": "urn:a"}
    assert library.index.query("SELECT * { FILTER(BOUND(?x)) }", bindings=bindings).rows == [(value,)]
    assert library.index.select("SELECT ?x ?y {}", bindings) == [(value, None)]


def test_a_bad_value_or_a_second_assignment_is_a_usage_error(library):
    with pytest.raises(UsageError, match=r"\?x"):
        library.index.query("SELECT ?x {}", bindings={"x": "urn:a> }"})
    with pytest.raises(UsageError, match="also be set"):
        library.index.query("SELECT (1 AS ?x) {}", bindings={"x": "urn:a"})
