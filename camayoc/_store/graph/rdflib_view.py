"""A snapshot as an rdflib graph that can only be read."""

import weakref
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from typing import Any, NoReturn

import pyoxigraph as ox
import rdflib
from oxrdflib import OxigraphStore
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID
from rdflib.query import Result

from camayoc._base.errors import RefusedError, UsageError
from camayoc._formats.sparql import parse, refuse_unsafe, unreadable
from camayoc._model.vocabulary import PREFIXES
from camayoc._store.graph.bindings import bind
from camayoc._store.graph.results import rows_of
from camayoc._store.graph.snapshots import Snapshot, open_snapshot
from camayoc._store.graph.worker import Answer, evaluate

_DEFAULT_GRAPH = ox.NamedNode(DATASET_DEFAULT_GRAPH_ID)


def open_graph(snapshot: AbstractContextManager[Snapshot]) -> rdflib.Graph:
    """The snapshot's default graph. It stays pinned until the graph is closed or collected."""
    graph = rdflib.Graph(_ReadOnlyStore(snapshot), DATASET_DEFAULT_GRAPH_ID)
    for prefix, namespace in PREFIXES.items():
        graph.bind(prefix, namespace)
    return graph


class _Reader:
    """The calls that oxrdflib makes on a store in order to read."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._store = open_snapshot(snapshot)
        self.named_graphs = self._store.named_graphs

    def quads_for_pattern(self, subject: Any, predicate: Any, value: Any, graph: Any) -> Iterator[ox.Quad]:
        # In a pattern, oxrdflib takes rdflib's name for the default graph as that of a named graph.
        graph = ox.DefaultGraph() if graph == _DEFAULT_GRAPH else graph
        return self._store.quads_for_pattern(subject, predicate, value, graph)

    def query(
        self,
        query: str,
        prefixes: dict[str, str] = PREFIXES,
        substitutions: Mapping[ox.Variable, Any] = {},
        **options: Any,
    ) -> Answer:
        refuse_unsafe(query, partial(parse, prefixes=prefixes))
        values = zip(substitutions, *rows_of([substitutions.values()]), strict=True)
        bound, arguments = bind(query, {name.value: term for name, term in values if term})
        try:
            return evaluate(self._store, bound, prefixes, arguments, **options)
        except SyntaxError as error:
            raise unreadable(bound, error) from None


class _ReadOnlyStore(OxigraphStore):
    def __init__(self, snapshot: AbstractContextManager[Snapshot]) -> None:
        with ExitStack() as pin:
            super().__init__(store=_Reader(pin.enter_context(snapshot)))  # type: ignore[arg-type]
            self._unpin = weakref.finalize(self, pin.pop_all().close)

    def triples(self, triple_pattern: Any, context: rdflib.Graph | None = None) -> Iterator[Any]:
        return ((_plain(triple), graphs) for triple, graphs in super().triples(triple_pattern, context))

    def query(self, query: Any, initNs: Any, initBindings: Any, queryGraph: str, **_: object) -> Result:
        """Never raises `NotImplementedError`: rdflib would then use its own engine, which follows SERVICE."""
        if not isinstance(query, str):
            raise UsageError("Give the query as text, not prepared.")
        result = super().query(query, initNs, initBindings, queryGraph)
        if result.type == "SELECT":
            result.bindings = [dict(zip(row, _plain(row.values()), strict=True)) for row in result.bindings]
        elif result.graph is not None:
            result.graph = rdflib.Graph().__iadd__(map(_plain, result.graph))
        return result

    def add_graph(self, graph: rdflib.Graph) -> None:
        """An `rdflib.Dataset` calls this whenever it hands out a graph, even to be read."""

    def close(self, commit_pending_transaction: bool = False) -> None:
        self._unpin()

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise RefusedError("This graph is read-only: every change must pass the gate. Use Memory.write.")

    add = addN = remove = update = remove_graph = destroy = _refuse


def _plain(nodes: Any) -> Any:
    """oxrdflib types every string `xsd:string`, which in rdflib differs from `Literal("text")`."""
    return tuple(
        rdflib.Literal(str(node)) if getattr(node, "datatype", None) == rdflib.XSD.string else node
        for node in nodes
    )
