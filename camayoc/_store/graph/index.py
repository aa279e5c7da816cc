"""The graph index as the rest of Camayoc uses it. Oxigraph is not loaded until the first query."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from camayoc._base import limits
from camayoc._base.errors import UnreachableError, UnreadableError, UsageError
from camayoc._formats.sparql import check_syntax, refuse_unsafe
from camayoc._model.terms import Term
from camayoc._model.vocabulary import PREFIXES
from camayoc._store.checkout.overlay import Overlay
from camayoc._store.checkout.view import View
from camayoc._store.graph.request_limits import REQUEST_LIMITS
from camayoc._store.graph.results import Results, Row, rows_of
from camayoc._store.ledger import Ledger

if TYPE_CHECKING:
    import pyoxigraph as ox
    import rdflib

    from camayoc._store.graph.pool import Pool
    from camayoc._store.graph.snapshots import Snapshot, Snapshots

T = TypeVar("T")

Graphs = tuple[Sequence[str], Sequence[str]]
"""The graphs to merge as the default one, and the named ones. With neither, the query chooses."""

_ATTEMPTS = 4


class GraphIndex:
    """Every answer reflects the ledger's head. Safe to share between threads and processes.

    `axioms` gives the N-Triples of the subclass axioms that the live shape sets declare.
    """

    def __init__(
        self,
        directory: Path,
        ledger: Ledger,
        axioms: Callable[[], str],
        overlay: Callable[[], Overlay] = Overlay,
    ) -> None:
        self._overlay = overlay
        self._directory = directory
        self._ledger = ledger
        self._axioms = axioms
        self._opened: tuple[Snapshot, ox.Store] | None = None

    def query(
        self,
        sparql: str,
        *,
        as_of: int | None = None,
        history: bool = False,
        bindings: Mapping[str, object] | None = None,
        seconds: float | None = None,
        rows: int | None = None,
        graphs: Graphs = ((), ()),
    ) -> Results:
        """Answer a user's query within the limits. `seconds` does not count catching up."""
        if allowed := REQUEST_LIMITS.get():
            seconds = allowed.seconds if seconds is None else min(seconds, allowed.seconds)
            rows = allowed.rows if rows is None else min(rows, allowed.rows)
        seconds = limits.QUERY_SECONDS if seconds is None else seconds
        rows = limits.QUERY_ROWS if rows is None else rows
        if not seconds > 0 or rows < 0:
            raise UsageError("The timeout must be more than 0 seconds, and the row limit at least 0.")
        sparql = _checked_text(sparql)
        self._pool.warm()
        past = None if as_of is None or as_of > self._ledger.head().tx else as_of
        dataset = self._history if history else self._live
        return self._mending(
            lambda: self._query(sparql, dataset, past, bindings or {}, seconds, rows, graphs)
        )

    def select(self, sparql: str, bindings: Mapping[str, Term] | None = None) -> list[Row]:
        """The rows of one of our own SELECT queries. It runs in this process, unchecked and unlimited."""
        import pyoxigraph as ox

        from camayoc._store.graph.bindings import bind
        from camayoc._store.graph.worker import evaluate

        bound, arguments = bind(sparql, bindings or {})

        def select() -> list[Row]:
            with self._live.current() as snapshot:
                solutions = evaluate(self._open(snapshot), bound, PREFIXES, arguments)
                assert isinstance(solutions, ox.QuerySolutions), "only SELECT gives rows"
                return rows_of(solutions)

        return self._mending(select)

    def rdflib_graph(self) -> "rdflib.Graph":
        """A read-only graph of the trusted records as they are now. Its queries also see the leads' graph."""
        from camayoc._store.graph.rdflib_view import open_graph

        return self._mending(lambda: open_graph(self._live.current()))

    def erase(self) -> None:
        """Delete both datasets now, and every as-of copy. After a purge each otherwise stays until used."""
        self.close()
        self._live.erase()
        self._history.erase()

    def close(self) -> None:
        self._opened = None
        if "_pool" in vars(self):
            self._pool.close()

    def _query(
        self,
        sparql: str,
        dataset: "Snapshots",
        past: int | None,
        bindings: Mapping[str, object],
        seconds: float,
        rows: int,
        graphs: Graphs,
    ) -> Results:
        from camayoc._store.graph.bindings import bind

        is_served = REQUEST_LIMITS.get() is not None and dataset is self._live
        current = dataset.current_or_tail if is_served else dataset.current
        snapshots = current() if past is None else dataset.past(past)
        with snapshots as snapshot, self._pool.worker(seconds, snapshot) as call:

            def parse(query: str) -> None:
                call("parse", query=query, prefixes=PREFIXES)

            refuse_unsafe(sparql, parse)
            bound, arguments = bind(sparql, bindings)
            directory = str(snapshot) if isinstance(snapshot, Path) else None
            where = {"directory": directory, "keep_open": past is None, "graphs": [*map(list, graphs)]}
            most = {"rows": rows, "size": limits.ANSWER_BYTES}
            try:
                answer = call("run", query=bound, prefixes=PREFIXES, arguments=arguments, **where, **most)
            except SyntaxError:
                check_syntax(sparql, parse)
                raise UsageError(
                    "A variable that is given a value cannot also be set by the query."
                ) from None
        return Results(*answer)

    def _mending(self, read: Callable[[], T]) -> T:
        """Read, rebuilding if the files turn out to be damaged or vanish under us."""
        from camayoc._store.graph.snapshots import is_damage

        for _ in range(_ATTEMPTS):
            try:
                return read()
            except (OSError, RuntimeError) as error:
                if not is_damage(error):
                    raise UnreadableError(f"The query cannot be run: {error}.") from None
                cause = str(error)
        raise UnreachableError(f"The graph index in {self._directory} could not be built: {cause}.")

    def _open(self, snapshot: "Snapshot") -> "ox.Store":
        from camayoc._store.graph.snapshots import open_snapshot

        opened = self._opened
        if opened is None or opened[0] != snapshot:
            opened = self._opened = snapshot, open_snapshot(snapshot)
        return opened[1]

    @cached_property
    def _live(self) -> "Snapshots":
        from camayoc._store.graph.datasets import Live
        from camayoc._store.graph.snapshots import Snapshots

        return Snapshots(
            self._directory / "live",
            self._ledger,
            lambda: Live(View(self._ledger, self._overlay), self._axioms),
        )

    @cached_property
    def _history(self) -> "Snapshots":
        from camayoc._store.graph.datasets import History
        from camayoc._store.graph.snapshots import Snapshots

        return Snapshots(self._directory / "history", self._ledger, lambda: History(self._ledger))

    @cached_property
    def _pool(self) -> "Pool":
        from camayoc._store.graph.pool import Pool

        return Pool()


def _checked_text(sparql: str) -> str:
    if re.search("[\ud800-\udfff]", sparql):
        raise UnreadableError("The query is not valid Unicode text. Save it as UTF-8.")
    if not sparql.strip():
        raise UnreadableError("The query is empty. Try: SELECT * { ?s ?p ?o } LIMIT 10")
    return sparql.removeprefix("\ufeff")
