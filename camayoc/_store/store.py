"""What every feature works with: one ledger, with its gate, indexes and settings."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from camayoc._base import times
from camayoc._base.errors import NotFoundError, UnreachableError, UsageError
from camayoc._model.change import Change, Operation, Receipt
from camayoc._model.record import Record, Tag
from camayoc._model.vocabulary import SOURCE, TYPE, fact_iri
from camayoc._store import location
from camayoc._store.backends import OpenLedger, create_ledger, join_ledger
from camayoc._store.checkout.freshness import Checkout
from camayoc._store.checkout.overlay import is_filed
from camayoc._store.checkout.view import View
from camayoc._store.gate.gate import Gate
from camayoc._store.identity import Identity
from camayoc._store.rulings import outcome
from camayoc._store.shacl.shape_set import ShapeSet
from camayoc._store.standing import gave_way_to

if TYPE_CHECKING:
    from camayoc._base.settings import Settings
    from camayoc._store.graph import GraphIndex
    from camayoc._store.search import SearchIndex

# An agent may set a store up, since this can only load the shipped core.
_INIT = Operation("init", for_agents=True, makes=("ShapeSet",), overrides=True)


class _StoreGate(Gate):
    """The gate of a handle that may outlive its key and its ledger. `challenged` says if it held a write."""

    def __init__(
        self, opened: OpenLedger, identity: Identity, view: Callable[[], View], project: Path
    ) -> None:
        super().__init__(opened.ledger, identity, opened.directory / location.SETTINGS, view, project)
        self._opened = opened
        self._has_written = self.challenged = False

    def admit(self, change: Change | Callable[[], Change], *, dry_run: bool = False) -> Receipt:
        def plan() -> Change:
            self._refuse_if(self._opened.replaced)
            return change() if callable(change) else change

        self._refuse_if(self._opened.moved)
        with self._identity.one_signer():
            receipt = super().admit(plan, dry_run=dry_run)
        # Whoever moves a file takes no lock.
        self._refuse_if(self._opened.moved)
        if not (dry_run or self._has_written):
            self._has_written = True
            location.keep_out_of_git(self._opened.directory)
        self.challenged |= receipt.challenge is not None
        return receipt

    def _refuse_if(self, replaced: bool) -> None:
        if replaced:
            raise UnreachableError(
                f"The ledger of {self._opened.directory} was removed or replaced, and this write is not "
                "in it. Open the store anew, and try again."
            )


class Store:
    def __init__(self, directory: Path, identity: Identity) -> None:
        self.directory = directory
        self.identity = identity
        self._opened = OpenLedger(directory)
        self.ledger = self._opened.ledger
        root = location.project_of(directory)
        self.gate = _StoreGate(self._opened, identity, lambda: self.view, root)
        self.checkout = Checkout(directory, root, self.ledger, self.gate.would_refuse)

    @classmethod
    def init(cls, directory: Path, identity: Identity) -> "Store":
        """Make a store, or bring an existing one's core shapes up to this installation's."""
        shipped = ShapeSet.shipped()
        location.lay_out(directory)
        join_ledger(directory, identity)
        create_ledger(directory)
        store = cls(directory, identity)

        def load_core() -> Change:
            loaded = store.gate.shapes.core
            newer = loaded is not None and loaded.version > shipped.version
            tag = Tag("observed", "ontology/core.ttl and shapes/core.ttl")
            return Change(_INIT, [] if newer else [shipped.as_draft(tag)])

        store.gate.admit(load_core)
        return store

    def retire_if_replaced(self) -> bool:
        """Whether the ledger was removed or replaced since it was opened. If so, open the store anew."""
        return self._opened.retire_if_replaced()

    @property
    def project(self) -> Path:
        """The folder that the store is in, in this worktree. Sources and files are named relative to it."""
        return self.checkout.root

    @property
    def view(self) -> View:
        """The ledger with this checkout's files as they are now. Take one for each answer."""
        return View(self.ledger, self.checkout.overlay)

    @property
    def settings(self) -> "Settings":
        """Read afresh each time, so that a long-running process obeys an edit at once."""
        from camayoc._base.settings import Settings

        return Settings(self.directory / location.SETTINGS)

    @cached_property
    def graph(self) -> "GraphIndex":
        from camayoc._store.graph import GraphIndex

        return GraphIndex(
            self.checkout.indexes / "graph",
            self.ledger,
            lambda: self.gate.shapes.added_axioms,
            self.checkout.overlay,
        )

    @cached_property
    def search(self) -> "SearchIndex":
        from camayoc._store.search import SearchIndex

        return SearchIndex(
            self.checkout.indexes / "search",
            self.ledger,
            self.checkout.overlay,
            like=self.directory / location.INDEXES / "search",
        )

    def shared_with(self, identity: Identity) -> "Store":
        """Another identity's view of this very ledger and these indexes. Closing either closes both."""
        other = object.__new__(Store)
        vars(other).update(vars(self), graph=self.graph, search=self.search, identity=identity)
        other.gate = _StoreGate(self._opened, identity, lambda: self.view, self.project)
        return other

    def close(self) -> None:
        for index in ("graph", "search"):
            if index in vars(self):
                vars(self).pop(index).close()
        self._opened.close()

    def tag(self, provenance: str | None, evidence: str | None, by: str | None) -> Tag:
        """The owner speaks for themselves unless they name someone. An agent must say who spoke."""
        if provenance == "declared" and by is None and self.identity.agent is None:
            by = self.identity.actor.name
        return Tag(provenance, evidence, by)

    def resolve(self, ref: str) -> Record:
        """The record that a REF names: a subject's or fact's current one, or any by its id or file."""
        bare, view = ref.strip(), self.view
        iri = bare[1:-1] if bare.startswith("<") and bare.endswith(">") else bare
        subject = view.current(iri)
        fact = self.ledger.current(fact_iri(ref)) if iri == bare else None
        if subject and fact:
            raise UsageError(f"{ref!r} is both an IRI and a key. Say <{iri}> or <{fact_iri(ref)}>.")
        if record := subject or fact or self.ledger.current(fact_iri(ref)):
            return record
        if re.fullmatch(r"[0-9a-fA-F]{6,64}", bare):
            found = view.starting_with(bare.lower(), 2)
            if len(found) > 1:
                raise UsageError(f"More than one record's id starts with {bare}. Give more digits.")
            if found:
                return found[0]
        from camayoc._store.checkout.naming import named

        if record := named(bare, view, self.project) or self.ledger.current(iri):
            return record
        raise NotFoundError(f"No subject, fact or record is named {ref!r}. Try `camayoc search`.")

    def forwarded(self, record: Record) -> Record:
        """The ADR that a recorded decision has become, if this checkout has it, or else the record."""
        adr = None if record.purged else gave_way_to(self.ledger.current(record.iri))
        return (adr and self.view.live(adr)) or record

    def resolve_live(self, ref: str) -> Record:
        """As `resolve`, for acting on a record. An ended id does not stand for its successor."""
        record = self.forwarded(self.resolve(ref))
        if record.purged or record.is_tombstone:
            raise NotFoundError(f"{ref!r} was {outcome(record, self.ledger) or 'forgotten'}.")
        if record.ended is not None:
            raise NotFoundError(
                f"Record {ref} was ended in tx:{record.ended}. Its subject is <{record.iri}>."
            )
        if is_filed(record.iri) and getattr(self.view.live(record.iri), "id", None) != record.id:
            raise NotFoundError(
                f"{ref!r} names a version of {record.text(SOURCE)} that this checkout does not have."
            )
        return record

    def is_a(self, record: Record, of_class: str) -> bool:
        """Whether a record has this class, or one below it."""
        return not set(record.classes).isdisjoint(self.gate.shapes.subclasses(of_class))

    def instances(
        self, of_class: str, as_of: int | None = None, view: View | None = None
    ) -> Iterator[Record]:
        """The live records of a class and those below it, leads included. Use them up inside `reading`."""
        classes, view = self.gate.shapes.subclasses(of_class), view or self.view
        for place, each in enumerate(classes):
            earlier = set(classes[:place])
            yield from (r for r in view.linking_to(each, TYPE, as_of) if earlier.isdisjoint(r.classes))

    def tx_at(self, time: str) -> int:
        """The last transaction at or before a TIME."""
        numbered = re.fullmatch(r"tx:(\d{1,18})", time.strip(), re.I)
        if not numbered:
            return self.ledger.tx_at(times.stamp(times.parse(time)))
        if int(numbered[1]) > (head := self.ledger.head().tx):
            raise NotFoundError(f"There is no tx:{numbered[1]}. The latest is tx:{head}.")
        return int(numbered[1])

    def as_of(self, time: str | None) -> int | None:
        """The transaction to read as of, or `None` if that is the present state."""
        if time is None:
            return None
        with self.ledger.reading():
            tx = self.tx_at(time)
            if tx == self.ledger.head().tx:
                return None
        # The past holds what was forgotten since.
        self.identity.require_owner("read the past")
        return tx

    def as_of_without_files(self, time: str | None) -> int | None:
        """As `as_of`, for answers with followed records: today's files say nothing of an earlier time."""
        tx = self.as_of(time)
        if time is None or tx is not None or not self.checkout.overlay().rows:
            return tx
        is_past = time.strip().lower().startswith("tx:") or times.parse(time) < times.now()
        return self.ledger.head().tx if is_past else None

    def leaves_out_files(self, time: str | None, *, ledger_only: bool) -> bool:
        """Whether an answer lacks a followed record. The history and an export are always `ledger_only`."""
        tx = self.as_of_without_files(time)
        if tx is None and not ledger_only:
            return False
        last = self.ledger.head().tx if tx is None else tx
        rows = self.checkout.overlay().rows.values()
        return any(row.place is not None and not 0 < row.added <= last for row in rows)
