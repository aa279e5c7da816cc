"""The process in which users' queries run, because nothing else can stop Oxigraph.

It is started as a script and imports nothing of Camayoc, to start fast. Requests and replies are
marshalled on standard input and output. It exits, even in mid-query, when its input closes.
"""

import io
import marshal
import os
import resource
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from queue import SimpleQueue
from typing import Any

import pyoxigraph as ox

ARGUMENT = "urn:camayoc:argument:"
"""Followed by a variable's name, the function that gives that variable's value."""

_BULK_CHARACTERS = 200_000

Answer = ox.QuerySolutions | ox.QueryBoolean | ox.QueryTriples
Node = ox.NamedNode | ox.BlankNode | ox.Literal
PlainTerm = str | tuple[str, str, str]


class _Full(Exception):
    """Stops a serializer, and with it the evaluation that feeds it."""


class _Lines(io.BytesIO):
    """Takes text until it has more than `lines` lines or `size` bytes."""

    def __init__(self, lines: int, size: int) -> None:
        super().__init__()
        self.room = lines
        self.size = size

    def write(self, data: Any) -> int:
        if self.room < 0 or self.tell() > self.size:
            raise _Full
        self.room -= data.count(b"\n")
        return super().write(data)


def to_node(term: PlainTerm) -> Node:
    if isinstance(term, str):
        return ox.BlankNode(term[2:]) if term.startswith("_:") else ox.NamedNode(term)
    text, datatype, language = term
    return (
        ox.Literal(text, language=language) if language else ox.Literal(text, datatype=ox.NamedNode(datatype))
    )


def evaluate(
    store: ox.Store, query: str, prefixes: dict[str, str], arguments: Mapping[str, PlainTerm], **options: Any
) -> Answer:
    functions = {ox.NamedNode(ARGUMENT + name): partial(to_node, term) for name, term in arguments.items()}
    return store.query(query, prefixes=prefixes, custom_functions={**functions}, **options)


def edit(
    store: ox.Store,
    removed: Iterable[str],
    added: Iterable[str],
    restated: Iterable[tuple[str, str]],
    dropped: Iterable[str],
    standings: str,
) -> bool:
    """Apply the parts of a `datasets.Change`, without flushing. Returns whether any was loaded in bulk."""
    # Not `load` or `update`, which rename blank nodes. A quad is rewritten alike coming and going.
    for batch in removed:
        for quad in _quads(batch):
            store.remove(quad)
    nodes: list[ox.NamedNode | ox.BlankNode] = [*map(ox.NamedNode, dropped)]
    for node in nodes:
        for quad in [*store.quads_for_pattern(node, None, None)]:
            store.remove(quad)
            nodes += [quad.object] if isinstance(quad.object, ox.BlankNode) else []
    in_bulk = False
    for batch in added:
        in_bulk |= len(batch) > _BULK_CHARACTERS
        (store.bulk_extend if in_bulk else store.extend)(_quads(batch))
    for iri, standing in restated:
        for quad in [*store.quads_for_pattern(ox.NamedNode(iri), None, None, ox.NamedNode(standings))]:
            store.remove(quad)
        store.extend(_quads(standing))
    return in_bulk


def _quads(text: str) -> Iterator[ox.Quad]:
    return ox.parse(text, ox.RdfFormat.N_QUADS, lenient=True)


def _run(
    directory: str | None,
    keep_open: bool,
    rows: int,
    size: int,
    graphs: Sequence[list[str]] = (),
    **query: Any,
) -> tuple[str, bytes, bool]:
    """The form, the answer with a row to a line, and whether it was cut. Python never touches a row."""
    if any(graphs):
        query["default_graph"], query["named_graphs"] = ([*map(ox.NamedNode, iris)] for iris in graphs)
    store = (_open if keep_open else ox.Store.read_only)(directory) if directory else _loaded[0]
    answer = evaluate(store, **query)
    if isinstance(answer, ox.QueryBoolean):
        return "ask", b"true" if answer else b"false", False
    form, lines = ("graph", rows) if isinstance(answer, ox.QueryTriples) else ("select", rows + 1)
    output = _Lines(lines, size)
    with suppress(_Full):
        if isinstance(answer, ox.QueryTriples):
            answer.serialize(output, ox.RdfFormat.N_TRIPLES)
        else:
            answer.serialize(output, ox.QueryResultsFormat.TSV)
    text, cut = output.getvalue(), output.room < 0
    if cut:
        text = text.rsplit(b"\n", 1 - output.room)[0] + b"\n" if lines else b""
    if len(text) > size:
        raise MemoryError
    return form, text, cut


def _parse(query: str, prefixes: dict[str, str]) -> None:
    # An unknown variable is rejected after parsing and before evaluating.
    unknown = {ox.Variable("x" * (len(query) + 1)): ox.Literal("")}
    with suppress(RuntimeError):
        ox.Store().query(query, prefixes=prefixes, substitutions={**unknown})


def _load(quads: bytes) -> None:
    """Keep a store in memory, for queries that name no directory."""
    _loaded[:] = [ox.Store()]
    _loaded[0].bulk_extend(ox.parse(quads, ox.RdfFormat.N_QUADS, lenient=True))


def _follow(copy: str | None, edits: Sequence[tuple[Any, ...]]) -> None:
    """Edit a store of this worker's own, for queries that name no directory. `copy` is a new one's folder."""
    if copy:
        _loaded[:] = [ox.Store(copy)]
    for each in edits:
        edit(_loaded[0], *each)


_loaded: list[ox.Store] = []
_open = lru_cache(maxsize=1)(ox.Store.read_only)
_ACTIONS: dict[str, Callable[..., Any]] = {"run": _run, "parse": _parse, "load": _load, "follow": _follow}


def _listen(requests: SimpleQueue[Any]) -> None:
    try:
        while True:
            requests.put(marshal.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def serve(actions: Mapping[str, Callable[..., Any]], memory_bytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # The system's own limit is lower.
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    while True:
        action, request = requests.get()
        reply: tuple[str | None, Any]
        try:
            reply = None, actions[action](**request)
        except (SyntaxError, OSError, RuntimeError, ValueError, MemoryError) as error:
            reply = "OSError" if isinstance(error, OSError) else type(error).__name__, str(error)
        marshal.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve(_ACTIONS, int(sys.argv[1]))
