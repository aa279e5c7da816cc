"""`memory.decisions`."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import camayoc
from camayoc._base.errors import UsageError
from camayoc._base.files import StrPath
from camayoc._knowledge.decisions.rows import Decision, describe
from camayoc._model.change import Change, Operation, Write
from camayoc._model.record import Draft, Record, literal
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import CAM, DECISION, LABEL, SUPERSEDES, mint
from camayoc._store.attribution import warned
from camayoc._store.standing import Succession
from camayoc._store.store import Store

if TYPE_CHECKING:
    from camayoc._knowledge.decisions.browsing import Browsed, Group

_DECIDE = Operation("decide", for_agents=True)


class Decisions:
    """Record decisions, and find the earlier one before making another.

    `Memory` lists the errors common to all calls.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    def decide(
        self,
        choice: str,
        *,
        provenance: str | None = None,
        evidence: str | None = None,
        by: str | None = None,
        title: str | None = None,
        why: str | None = None,
        over: str | Iterable[str] = (),
        about: str | Iterable[str] = (),
        supersedes: str | None = None,
        scope: str | None = None,
        consent: str | None = None,
    ) -> Write:
        """Record a choice. The same choice, title, topics and `supersedes` again is the same decision.

        Returns its IRI and `status`, which is `challenge` if the owner must rule on it. Raises
        `RefusedError` if it breaks a shape, as it does without `provenance`. Raises `NotFoundError` or
        `UsageError` if `supersedes` names no live decision.
        """
        tag = self._store.tag(provenance, evidence, by)
        topics, options = _several(about), _several(over)

        def plan() -> Change:
            older = self._decision(supersedes).iri if supersedes else None
            properties = {
                CAM + "chose": Literal(choice),
                LABEL: literal(title),
                CAM + "rationale": literal(why),
                CAM + "over": map(Literal, options),
                CAM + "about": map(Literal, topics),
                CAM + "status": Literal("accepted"),
                SUPERSEDES: older,
            }
            iri = mint("decision", choice, title or "", older or "", *sorted(set(topics)))
            return Change(_DECIDE, [Draft.of(iri, DECISION, tag, properties, scope=scope, consent=consent)])

        return warned(self._store.gate.admit(plan).writes[0], [tag], self._store)

    def settled(
        self,
        proposal: str,
        *,
        limit: int = 3,
        declared: StrPath | None = None,
        method: str = "auto",
        impatient: bool = False,
    ) -> "camayoc.types.Settled":
        """Return a verdict on a proposal, and the earlier decisions that bear on it, best first.

        An `impatient` call, for hooks, never downloads, waits for a lock or does long work on the index. It
        compares words alone instead, and raises `BusyError` if even that would take long. Raises
        `UsageError` for a bad `method` or `limit`, and `LimitError` if the proposal is too long for the
        method.
        """
        from camayoc._knowledge.decisions.settled import settled

        return settled(
            self._store, proposal, limit=limit, declared=declared, method=method, nonblocking=impatient
        )

    def _browse(
        self, text: str = "", *, group: "Group" = "in-force", offset: int = 0, limit: int = 20
    ) -> "Browsed":
        """A page of the decisions that hold every word of `text`, newest first."""
        from camayoc._knowledge.decisions.browsing import browse

        return browse(self.list(all=True), text, group, offset, limit)

    def import_adr(
        self, folder: StrPath, *, scope: str | None = None, consent: str | None = None
    ) -> "camayoc.types.Imported":
        """Mirror a folder of architecture decision records.

        Returns the counts, and what was `skipped`. Owner only. Raises `NotFoundError` or `UnreadableError`
        if the folder cannot be read.
        """
        from camayoc._knowledge.decisions.importing import import_adr

        return import_adr(self._store, folder, scope=scope, consent=consent)

    def import_rules(
        self, *files: StrPath, scope: str | None = None, consent: str | None = None
    ) -> "camayoc.types.Imported":
        """Mirror instruction files such as CLAUDE.md, one decision for each rule.

        Returns the counts, and what was `skipped`. Owner only. Raises `NotFoundError` or `UnreadableError`
        if a file cannot be read.
        """
        from camayoc._knowledge.decisions.importing import import_rules

        return import_rules(self._store, files, scope=scope, consent=consent)

    def _decision(self, ref: str) -> Record:
        record = self._store.resolve_live(ref)
        if not self._store.is_a(record, DECISION):
            raise UsageError(f"{ref!r} is a {record.class_name}, and only a decision can be superseded.")
        return record

    def list(self, *, all: bool = False, as_of: str | None = None) -> Sequence[Decision]:
        """Return the decisions in force, oldest first. `all` adds the superseded, rejected and leads."""
        ledger, project, tx = self._store.view, self._store.project, self._store.as_of_without_files(as_of)
        with ledger.reading():
            succession = Succession(ledger, tx)
            listed = [
                (ledger.original(record).added, describe(record, succession, project))
                for record in self._store.instances(DECISION, tx, ledger)
                if all or succession.standing(record).in_force
            ]
        return [decision for _, decision in sorted(listed, key=lambda pair: pair[0])]


def _several(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else [*texts]
