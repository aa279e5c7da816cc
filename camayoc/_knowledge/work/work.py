"""`memory.work`, and the protocol by which a consumer follows changes."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, NotRequired, TypedDict

import camayoc
from camayoc._base import times
from camayoc._base.errors import NotFoundError, UsageError
from camayoc._base.files import StrPath
from camayoc._knowledge.work.blocked_by import Blocked, BlockedBy
from camayoc._knowledge.work.review_due import Due, ReviewDue
from camayoc._knowledge.work.view import Changed, Judged, Reader, V, key_of
from camayoc._model.record import Record
from camayoc._model.terms import is_iri
from camayoc._model.vocabulary import CAM
from camayoc._store.store import Store

if TYPE_CHECKING:
    pass

# Version 1 of the protocol by which a consumer follows changes, and judges only what they touch.

VERSION = 1

_READERS: dict[str, type[Reader[Any]]] = {"blocked-by": BlockedBy, "review-due": ReviewDue}
_YEAR_10000 = 253_402_300_800


class Watched(TypedDict):
    """The changes that can alter a reader's verdicts."""

    version: int
    attributes: list[str]
    graphs: list[str]
    types: list[str]


class WorkResponse(TypedDict):
    """A request to discover or route gets `items`. Any other gets `scope`, `records` and `next_checks`."""

    version: int
    items: NotRequired[list[str]]
    scope: NotRequired[list[str] | None]
    records: NotRequired[list[Blocked | Due]]
    next_checks: NotRequired[dict[str, float | None]]


class Request(NamedTuple):
    """`action` is discover, route, full or judge. `changes` is by entity."""

    now: float
    action: str
    items: list[str]
    changes: dict[str, Changed]

    @classmethod
    def of(cls, request: object) -> "Request":
        if not isinstance(request, Mapping):
            raise UsageError('Send one JSON object, such as {"now": 1772357400, "full": true}.')
        if request.get("version", VERSION) != VERSION:
            raise UsageError(f"Only version {VERSION} of the protocol is known.")
        now = request.get("now")
        if isinstance(now, bool) or not isinstance(now, int | float) or not 0 <= now < _YEAR_10000:
            raise UsageError('Give "now" in seconds since 1970, such as 1772357400.')
        if _flag(request, "discover"):
            return cls(now, "discover", [], {})
        if request.get("route") is not None:
            return cls(now, "route", [], _by_entity(_list(request, "route")))
        if _flag(request, "full"):
            return cls(now, "full", [], {})
        items = _list(request, "items")
        if not all(_is_text(item) for item in items):
            raise UsageError('Make each of "items" a key: an identifier or an IRI.')
        return cls(now, "judge", items, _by_entity(_list(request, "changes")))

    @property
    def trivial_response(self) -> WorkResponse | None:
        """The response, if the request names nothing and so needs no store."""
        if self.items or self.changes or self.action in ("discover", "full"):
            return None
        return _items([]) if self.action == "route" else _verdicts([], [], [])


def describe(name: str) -> Watched:
    reader = _reader(name)
    return {
        "version": VERSION,
        "attributes": sorted(CAM + attribute for attribute in reader.attributes.split()),
        "graphs": ["ROOT"],
        "types": [CAM + of_class for of_class in reader.types.split()],
    }


def respond(store: Store, name: str, request: Request) -> WorkResponse:
    kind = _reader(name)
    if trivial := request.trivial_response:
        return trivial
    with store.ledger.reading():
        reader = kind(store, request.now)
        if request.action in ("discover", "full"):
            subjects = list(reader.discover())
            keys = sorted(set(map(key_of, subjects)))
        else:
            keys = _scope(reader, request)
            # Subjects that share a key share a consumer's entry, so they are judged together.
            subjects = [
                subject for key in keys for subject in reader.view.named(key) if key_of(subject) == key
            ]
        if request.action in ("discover", "route"):
            return _items(keys)
        pending = reader.prepare_all(subjects)
    return _verdicts(None if request.action == "full" else keys, keys, [judge() for judge in pending])


def _scope(reader: Reader[Any], request: Request) -> list[str]:
    iris = {iri for entity, changed in request.changes.items() for iri in reader.route(entity, changed)}
    for name in request.items:
        iris.update([subject.iri for subject in reader.view.named(name)] or [name])
    return sorted({key for iri in iris for key in reader.view.keys_ever(iri)})


def _items(keys: list[str]) -> WorkResponse:
    return {"version": VERSION, "items": keys}


def _verdicts(scope: list[str] | None, keys: Iterable[str], judged: list[Judged[Any]]) -> WorkResponse:
    next_checks: dict[str, float | None] = dict.fromkeys(keys)
    for key, _, at in judged:
        next_checks[key] = min((each for each in (at, next_checks[key]) if each is not None), default=None)
    records = [each.record for each in judged]
    return {"version": VERSION, "scope": scope, "records": records, "next_checks": next_checks}


def _reader(name: str) -> type[Reader[Any]]:
    if name not in _READERS:
        raise UsageError(f"Unknown reader {name!r}. Use {' or '.join(_READERS)}.")
    return _READERS[name]


def _flag(request: Mapping[str, Any], name: str) -> bool:
    if not isinstance(request.get(name), bool | None):
        raise UsageError(f'Make "{name}" true or false.')
    return bool(request.get(name))


def _list(request: Mapping[str, Any], name: str) -> list[Any]:
    if not isinstance(request.get(name), list | None):
        raise UsageError(f'Make "{name}" a list.')
    return request.get(name) or []


def _by_entity(changes: list[Any]) -> dict[str, Changed]:
    grouped: dict[str, dict[str, set[str]]] = {}
    for number, change in enumerate(changes, 1):
        if not isinstance(change, Mapping):
            raise UsageError(f'Make change {number} an object with an "entity" and an "attribute".')
        entity, attribute = (_iri(change.get(name), name, number) for name in ("entity", "attribute"))
        values = (change.get("value"), change.get("old_value"))
        refs = [_iri(v["ref"], "ref", number) for v in values if isinstance(v, Mapping) and "ref" in v]
        grouped.setdefault(entity, {}).setdefault(attribute, set()).update(refs)
    return dict(grouped)


def _iri(value: Any, name: str, number: int) -> str:
    if not _is_text(value) or not is_iri(value):
        raise UsageError(f'Make the "{name}" of change {number} an absolute IRI, with no unsafe character.')
    return str(value)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value != "" and not any("\ud800" <= c <= "\udfff" for c in value)


class Work:
    """Verdicts are worked out from the trusted records each time, and never stored."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def import_tracker(
        self, file: StrPath, *, scope: str | None = None, consent: str | None = None
    ) -> "camayoc.types.Imported":
        """Record a beads export, or standard input (`-`). Exports may come in any order.

        Returns the counts, and what was `skipped`. Owner only. Raises `NotFoundError` or `UnreadableError`
        if the file cannot be read.
        """
        from camayoc._knowledge.work.importing import import_tracker

        return import_tracker(self._store, file, scope=scope, consent=consent)

    def blocked_by(self, item: str | None = None) -> list[Blocked]:
        """Return a verdict on each open item that waits on something, or only on the one with this key.

        Raises `NotFoundError` if nothing has that key.
        """
        return self._judge(BlockedBy, item)

    def review_due(self, *, due_only: bool = False) -> list[Due]:
        """Return a verdict on each record that carries an age, or with `due_only` on those that are due."""
        return [
            record for record in self._judge(ReviewDue, None) if record["verdict"] == "DUE" or not due_only
        ]

    @staticmethod
    def describe(reader: str) -> Watched:
        """Return what "blocked-by" or "review-due" watches. Raises `UsageError` for another reader."""
        return describe(reader)

    def changes(self, reader: str, request: Mapping[str, Any]) -> WorkResponse:
        """Return the response of "blocked-by" or "review-due" to one request of the protocol.

        Raises `UsageError` for another reader, or a malformed request.
        """
        return respond(self._store, reader, Request.of(request))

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
