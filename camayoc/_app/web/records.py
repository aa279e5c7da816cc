"""The routes that take a document: RDF, or a CDEvent."""

from starlette.responses import Response

from camayoc._app.web import openapi
from camayoc._app.web.endpoints import Call, Endpoint
from camayoc._app.web.errors import as_json
from camayoc._base.errors import RefusedError, UsageError, Violation
from camayoc._base.strict_json import parse_json
from camayoc._model.record import CONSENTS

_SYNTAXES = {
    "text/turtle": "turtle",
    "application/n-triples": "ntriples",
    "application/ld+json": "jsonld",
    "application/rdf+xml": "rdfxml",
}
# Read as the others are, so that a named graph gets the gate's refusal.
_OTHER_SYNTAXES = {"application/x-turtle": "turtle", "application/trig": "trig", "application/n-quads": "nq"}
_EVENT_TYPES = (
    openapi.JSON,
    "application/cdevents+json",
    "application/cloudevents+json",
    "application/cloudevents-batch+json",
)
_OPTIONS = {"dry_run": {"type": "boolean"}, "scope": openapi.TEXT, "consent": {"enum": [*CONSENTS]}}
_FLAGS = {"true": True, "1": True, "yes": True, "": True, "false": False, "0": False, "no": False}


def write(call: Call) -> Response:
    """Write RDF, one record for each subject; all or nothing. Content-Type names its syntax."""
    given, syntaxes = call.request.query_params, _SYNTAXES | _OTHER_SYNTAXES
    # A misspelt `dry_run` must not write.
    if given.keys() - _OPTIONS.keys() or len(given.multi_items()) > len(given):
        raise UsageError(f"/records takes only {', '.join(_OPTIONS)}, each at most once.")
    if (dry_run := _FLAGS.get(given.get("dry_run", "false").lower())) is None:
        raise UsageError("dry_run must be true or false.")
    syntax, scope, consent = syntaxes[call.media_type(syntaxes)], given.get("scope"), given.get("consent")
    return as_json(call.memory.write(call.text, format=syntax, dry_run=dry_run, scope=scope, consent=consent))


def receive(call: Call) -> Response:
    """Record a CDEvent about a deployment, bare or in a CloudEvent. Sending it again changes nothing."""
    call.media_type(_EVENT_TYPES)
    if call.request.query_params:
        raise UsageError("/cdevents takes no parameters.")
    received = call.memory.deployments.receive(parse_json(call.text, "The event"))
    if not received["skipped"]:
        return as_json(received)
    reasons = [Violation(None, None, "cdevents", each["reason"]) for each in received["skipped"]]
    refusal = RefusedError(f"An event was skipped: {reasons[0].message}", reasons)
    return as_json({**refusal.as_json(), **received}, 422)


ENDPOINTS = [
    Endpoint(
        "POST",
        "/records",
        "agent",
        write,
        openapi.operation(
            write.__doc__ or "",
            query={"properties": _OPTIONS},
            body=dict.fromkeys(_SYNTAXES, openapi.TEXT) | {"application/ld+json": {"type": "object"}},
        ),
    ),
    Endpoint(
        "POST",
        "/cdevents",
        "agent",
        receive,
        openapi.operation(receive.__doc__ or "", body={openapi.JSON: {"type": ["object", "array"]}}),
    ),
]
