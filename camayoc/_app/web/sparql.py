"""The query half of the SPARQL 1.1 Protocol, on the live and the history dataset."""

import math
from functools import partial
from urllib.parse import parse_qs

from starlette.responses import Response
from werkzeug.datastructures import MIMEAccept
from werkzeug.http import parse_accept_header

from camayoc._app.web import openapi
from camayoc._app.web.endpoints import Call, Endpoint, is_as_of
from camayoc._app.web.errors import NotAcceptableError
from camayoc._base.errors import RefusedError, UnreadableError, UsageError
from camayoc._governance.tokens import TokenRole
from camayoc._model.terms import is_iri
from camayoc._store.graph import Results

CUT = "Camayoc-Cut"
"""The header that says, whatever the format, that the row limit left rows out."""

Parameters = dict[str, list[str]]

_FORM, _QUERY, _UPDATE = (
    f"application/{t}" for t in ("x-www-form-urlencoded", "sparql-query", "sparql-update")
)
_FIELDS = 1_000
_RDFLIB_DEFAULT = "urn:x-rdflib:default"
_TABLE_TYPES = {
    "application/sparql-results+json": "json",
    "application/sparql-results+xml": "xml",
    "text/csv": "csv",
    "text/tab-separated-values": "tsv",
    "application/json": "json",
    "application/xml": "xml",
}
_GRAPH_TYPES = {
    "text/turtle": "turtle",
    "application/n-triples": "ntriples",
    "application/ld+json": "jsonld",
    "application/rdf+xml": "rdfxml",
    "application/json": "jsonld",
    "application/xml": "rdfxml",
}
_IRIS = {"type": "array", "items": openapi.TEXT}
_OPTIONS = {
    "default-graph-uri": _IRIS,
    "named-graph-uri": _IRIS,
    "as_of": openapi.TEXT
    | {
        "description": "A date, an instant or tx:N, in the ledger's time and not an ADR's. "
        "The past is for owners, and leaves out followed files."
    },
    "timeout": {"type": "number", "description": "Seconds, if fewer than the server allows."},
}
_SPARQL = openapi.TEXT | {"examples": ["SELECT * { ?s ?p ?o } LIMIT 10"]}


def endpoints() -> list[Endpoint]:
    asked = {"type": "object", "required": ["query"], "properties": {"query": _SPARQL, **_OPTIONS}}
    datasets: list[tuple[str, TokenRole, str]] = [
        ("/sparql", "reader", "Query the live records. Leads are in GRAPH plane:inferred."),
        ("/history/sparql", "owner", "Query every transaction and version, as PROV-O."),
    ]
    found = []
    for path, role, description in datasets:
        answer = partial(_answer, history=path != "/sparql")
        described = partial(openapi.operation, description, answers=_TABLE_TYPES | _GRAPH_TYPES)
        post = described(query={"properties": _OPTIONS}, body={_FORM: asked, _QUERY: _SPARQL})
        found += [
            Endpoint("GET", path, role, answer, described(query=asked), queries=True),
            Endpoint("POST", path, role, answer, post, queries=True),
        ]
    return found


def _answer(call: Call, *, history: bool) -> Response:
    given = _parameters(call)
    if (query := _one(given, "query")) is None:
        raise UsageError("Give a `query`, such as ?query=ASK{}.")
    try:
        results = call.memory.query(
            query,
            history=history,
            as_of=_one(given, *dict.fromkeys(["as_of", *filter(is_as_of, given)])),
            seconds=_timeout(given),
            default_graphs=_graphs(given, "default-graph-uri"),
            named_graphs=_graphs(given, "named-graph-uri"),
        )
    except RefusedError as error:
        # The protocol's status for a query that will never run is 400.
        raise UsageError(error.message, error.violations) if error.violations else error from None
    return _negotiated(results, call.request.headers.get("accept") or "*/*")


def _parameters(call: Call) -> Parameters:
    """Those of the URL and of the body together. Unknown ones are ignored, as clients add their own."""
    given = _parsed(call.request.scope["query_string"])
    if call.request.method == "POST":
        media_type = call.media_type((_FORM, _QUERY, _UPDATE))
        name = "query" if media_type == _QUERY else "update"
        for key, values in (_parsed(call.body) if media_type == _FORM else {name: [call.text]}).items():
            given.setdefault(key, []).extend(values)
    if "update" in given:
        raise UsageError("SPARQL Update would skip the gate. POST the records to /records instead.")
    return given


def _parsed(encoded: bytes) -> Parameters:
    try:
        return parse_qs(encoded.decode(), errors="strict", max_num_fields=_FIELDS)
    except ValueError:
        raise UnreadableError(f"The parameters must be UTF-8, and at most {_FIELDS:,}.") from None


def _one(given: Parameters, *spellings: str) -> str | None:
    values = [value for name in spellings for value in given.get(name, ())]
    if len(values) > 1:
        raise UsageError(f"Give `{spellings[0]}` only once.")
    return values[0] if values else None


def _timeout(given: Parameters) -> float:
    try:
        return float(_one(given, "timeout") or math.inf)
    except ValueError:
        raise UsageError("`timeout` must be a number of seconds.") from None


def _graphs(given: Parameters, name: str) -> list[str]:
    iris = [iri for iri in dict.fromkeys(given.get(name, ())) if iri != _RDFLIB_DEFAULT]
    if not all(map(is_iri, iris)):
        raise UsageError(f"Each `{name}` must be an absolute IRI.")
    return iris


def _negotiated(results: Results, accept: str) -> Response:
    types = _GRAPH_TYPES if results.form == "graph" else _TABLE_TYPES
    accepted = parse_accept_header(accept, MIMEAccept)
    # We write only UTF-8, and a type's parameters should not keep it from matching.
    bare = MIMEAccept([(value.partition(";")[0], quality) for value, quality in accepted])
    if (chosen := bare.best_match(types)) is None:
        raise NotAcceptableError(f"For this form of query, accept one of: {', '.join(types)}.")
    headers = {"Vary": "Accept"} | ({CUT: "true"} if results.cut else {})
    return Response(results.serialize(types[chosen], for_spreadsheets=False), 200, headers, chosen)
