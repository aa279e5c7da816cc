"""The OpenAPI description, derived from the routes' declarations."""

from collections.abc import Iterable, Mapping
from typing import Any

import camayoc
from camayoc._app.web.endpoints import Endpoint

JSON = "application/json"
TEXT = {"type": "string"}

Schema = dict[str, Any]

_FAILURES = {
    400: "The request makes no sense, cannot be parsed, or is nested too deeply.",
    401: "A token is needed, or this one is unknown.",
    403: "The role is too low, or the Host or Origin is not allowed.",
    404: "There is no such record, transaction or question.",
    406: "The answer has no form that is accepted.",
    413: "The request, a record or the answer is too large.",
    415: "The body has another type or encoding.",
    422: "The gate refused it and wrote nothing. `violations` says how to mend it.",
    429: "There were too many requests. Wait for Retry-After.",
    503: "The store is busy or unreachable, or the query was stopped at its time limit.",
}
_VIOLATION = {
    "type": "object",
    "properties": {
        "record": {"type": ["string", "null"]},
        "path": {"type": ["string", "null"]},
        "rule": TEXT,
        "message": TEXT,
    },
}
_ERROR = {
    "type": "object",
    "required": ["error", "message", "violations"],
    "properties": {"error": TEXT, "message": TEXT, "violations": {"type": "array", "items": _VIOLATION}},
}


def operation(
    description: str,
    *,
    query: Schema | None = None,
    body: Mapping[str, Schema] | None = None,
    answers: Iterable[str] = (JSON,),
) -> Schema:
    """`query` is the schema of an object of parameters. `body` has a schema for each media type."""
    described: Schema = {
        "summary": description.partition("\n")[0],
        "description": description,
        "responses": {"200": {"description": "Done.", "content": {each: {} for each in answers}}},
    }
    if query:
        described["parameters"] = [
            {"name": name, "in": "query", "required": name in query.get("required", ()), "schema": schema}
            for name, schema in query["properties"].items()
        ]
    if body:
        content = {media_type: {"schema": schema} for media_type, schema in body.items()}
        described["requestBody"] = {"required": True, "content": content}
    return described


def describe(endpoints: Iterable[Endpoint]) -> Schema:
    failures = {str(status): {"$ref": f"#/components/responses/{status}"} for status in _FAILURES}
    health = operation("Whether the store can be read. It needs no token.")
    paths: Schema = {"/health": {"get": health | {"responses": health["responses"] | failures}}}
    for each in endpoints:
        paths.setdefault(each.path, {})[each.method.lower()] = each.operation | {
            "operationId": each.method.lower() + each.path.replace("/", "_"),
            "tags": [each.role],
            "security": [{"token": []}, *([{}] if each.role == "reader" else [])],
            "responses": each.operation["responses"] | failures,
        }
    error = {JSON: {"schema": {"$ref": "#/components/schemas/Error"}}, "text/plain": {}}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Camayoc",
            "version": camayoc.__version__,
            "description": "An operation's tag is the least role that may call it. MCP is at /mcp.",
        },
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": {"Error": _ERROR},
            "responses": {
                str(status): {"description": text, "content": error} for status, text in _FAILURES.items()
            },
        },
    }
