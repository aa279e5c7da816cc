"""`memory.work`."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from camayoc._base import times
from camayoc._base.errors import NotFoundError
from camayoc._base.files import StrPath
from camayoc._knowledge.work import protocol
from camayoc._knowledge.work.blocked_by import Blocked, BlockedBy
from camayoc._knowledge.work.reader import Reader, V
from camayoc._knowledge.work.review_due import Due, ReviewDue
from camayoc._model.record import Record
from camayoc._store.store import Store

if TYPE_CHECKING:
    from camayoc._store.importing import Imported


class Work:
    """Verdicts are worked out from the trusted records each time, and never stored."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def import_tracker(
        self, file: StrPath, *, scope: str | None = None, consent: str | None = None
    ) -> "Imported":
        """Record a beads export, or standard input (`-`). Exports may come in any order."""
        from camayoc._knowledge.work.importing import import_tracker

        return import_tracker(self._store, file, scope=scope, consent=consent)

    def blocked_by(self, item: str | None = None) -> list[Blocked]:
        """A verdict on each open item that waits on something, or only on the one with this key."""
        return self._judge(BlockedBy, item)

    def review_due(self, *, due_only: bool = False) -> list[Due]:
        """A verdict on each record that carries an age."""
        return [
            record for record in self._judge(ReviewDue, None) if record["verdict"] == "DUE" or not due_only
        ]

    @staticmethod
    def describe(reader: str) -> protocol.Response:
        """What "blocked-by" or "review-due" watches."""
        return protocol.describe(reader)

    def changes(self, reader: str, request: Mapping[str, Any]) -> protocol.Response:
        """The response of "blocked-by" or "review-due" to one request of the protocol."""
        return protocol.respond(self._store, reader, protocol.Request.of(request))

    def _judge(self, kind: type[Reader[V]], key: str | None) -> list[V]:
        with self._store.ledger.reading():
            reader = kind(self._store, times.now().timestamp())
            pending = reader.prepare_all(reader.discover() if key is None else self._named(reader, key))
        return [judge().record for judge in pending]

    def _named(self, reader: Reader[V], key: str) -> Iterable[Record]:
        """A mistyped key must not read as an item that waits on nothing."""
        name, ledger = key.strip().removeprefix("<").removesuffix(">"), self._store.ledger
        if not ledger.current(name) and not ledger.identified_by(name):
            raise NotFoundError(f"Nothing has the identifier or IRI {key!r}. Try `camayoc search`.")
        return reader.view.named(name)
