"""The resources under `camayoc://`, and completion of the names in them."""

from urllib.parse import unquote

from mcp import types

from camayoc._agents.tools import TOOLS, Reply
from camayoc._agents.tools.replies import bounded, quoted
from camayoc._base.errors import NotFoundError
from camayoc._base.strict_json import compact
from camayoc._memory import Memory

_ROOT = "camayoc://"
_JSON = "application/json"
_STALE_SHOWN = 20
_COMPLETIONS = 100  # The protocol's own limit.
_BY_KEY = {"fact": ("recall", "key"), "why": ("why", "ref")}

_KEYS = """SELECT DISTINCT ?key {
    { ?fact a cam:Fact ; cam:key ?key } UNION { GRAPH plane:inferred { ?fact a cam:Fact ; cam:key ?key } }
    FILTER CONTAINS(LCASE(?key), LCASE(?typed))
} ORDER BY ?key"""

FIXED = [
    types.Resource(name=name, uri=_ROOT + name, description=description, mime_type=_JSON)
    for name, description in (
        ("conflicts", "Facts that a source refutes, and decisions that the code has drifted from."),
        ("stale", f"The {_STALE_SHOWN} facts most worth checking."),
    )
]
KEYED = [
    types.ResourceTemplate(
        name=name, uri_template=f"{_ROOT}{name}/{{key}}", description=text, mime_type=_JSON
    )
    for name, text in (
        ("fact", "A fact, and whether it may be relied on."),
        ("why", "Who wrote a fact, its checks and its earlier values."),
    )
]


def read(memory: Memory, uri: str) -> types.ReadResourceResult:
    text = compact(_reply(memory, uri))
    return types.ReadResourceResult(
        contents=[types.TextResourceContents(uri=uri, mime_type=_JSON, text=text)]
    )


def complete(memory: Memory, argument: types.CompletionArgument) -> types.Completion:
    """The keys, entities or relations that hold what was typed, in any case. A topic is any of them."""
    from rdflib import Literal

    if argument.name not in ("key", "entity", "relation", "topic"):
        return types.Completion(values=[])
    found = memory.query(_KEYS, bindings={"typed": Literal(argument.value)})
    names: set[str] = set()
    for row in found.as_json()["results"]["bindings"]:
        key = row["key"]["value"]
        entity, _, relation = key.rpartition(".")
        parts = {"key": key, "entity": entity, "relation": relation}
        names.update(parts.values() if argument.name == "topic" else [parts[argument.name]])
    values = sorted(name for name in names if argument.value.lower() in name.lower())
    shown = bounded({"values": values[:_COMPLETIONS]})["values"]
    whole = [name for name in shown if name in names]
    return types.Completion(values=whole, total=len(values), has_more=found.cut or len(whole) < len(values))


def _reply(memory: Memory, uri: str) -> Reply:
    if uri == _ROOT + "conflicts":
        return TOOLS["conflicts"].call(memory, {})
    if uri == _ROOT + "stale":
        return bounded(quoted({"stale": memory.facts.stale(_STALE_SHOWN)}))
    name, _, key = uri.removeprefix(_ROOT).partition("/")
    if not (uri.startswith(_ROOT) and name in _BY_KEY and key):
        known = ", ".join([*(each.uri_template for each in KEYED), *(each.uri for each in FIXED)])
        raise NotFoundError(f"There is no such resource. There are {known}.")
    tool, argument = _BY_KEY[name]
    # A client that fills in the template encodes the key, and a person who types the URI does not.
    try:
        return TOOLS[tool].call(memory, {argument: unquote(key)})
    except NotFoundError:
        if unquote(key) == key:
            raise
        return TOOLS[tool].call(memory, {argument: key})
