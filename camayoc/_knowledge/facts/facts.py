"""`memory.facts`."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

import camayoc
from camayoc._base import times
from camayoc._base.errors import NotFoundError, RefusedError, UsageError
from camayoc._base.files import StrPath
from camayoc._knowledge.facts import checking, sources
from camayoc._knowledge.facts.belief import Belief
from camayoc._knowledge.facts.confidence import DOUBTED
from camayoc._knowledge.facts.fact import Claim
from camayoc._knowledge.facts.ground import Ground, grounds_of
from camayoc._knowledge.facts.recall import Recalled, When, describe, why_retired
from camayoc._model.change import Change, Operation, Write
from camayoc._model.record import Record
from camayoc._model.vocabulary import DECISION, fact_iri
from camayoc._store.checkout.view import View
from camayoc._store.standing import Succession
from camayoc._store.store import Store

if TYPE_CHECKING:
    from camayoc._knowledge.facts.curve import Curve
    from camayoc._knowledge.facts.queries import Refuted

_VERIFY = Operation("verify", makes=("Belief",))

_DOUBT = Operation("doubt", makes=("Belief",))


VerifyOutcome = Literal["confirmed", "refuted", "failed"]


class Verified(Recalled):
    """`outcome` is the worst of this run: `refuted`, `failed` (a ground gave no verdict) or `confirmed`."""

    outcome: VerifyOutcome


class Facts:
    """Keep facts with their sources, and check whether they are still true.

    Agents may `add`, `recall` and list. A `ref` may also name a decision, which can be grounded like a
    fact. `Memory` lists the errors common to all calls.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    def add(
        self,
        key: str,
        value: Any,
        *,
        provenance: str | None = None,
        evidence: str | None = None,
        by: str | None = None,
        half_life: str | None = None,
        ground: str | None = None,
        confidence: float | None = None,
        keep_grounds: bool = False,
        scope: str | None = None,
        consent: str | None = None,
    ) -> Write:
        """Record a JSON value, where a list is a set. `ground` is only a hint, and is never read.

        Returns its IRI and `status`, which is `challenge` if the owner must rule on it. Raises `UsageError`
        for a bad argument, and `RefusedError` if it breaks a shape, as it does without `provenance`.
        """
        from camayoc._knowledge.facts.adding import add

        tag = self._store.tag(provenance, evidence, by)
        return add(
            self._store,
            key,
            value,
            tag,
            half_life=half_life,
            hint=ground,
            stated=confidence,
            keep_grounds=keep_grounds,
            scope=scope,
            consent=consent,
        )

    def recall(self, key: str, *, as_of: str | None = None) -> Recalled:
        """Return a fact, and whether it is `usable`. A future `as_of` shows how it will have aged.

        A past one is the ledger's time. Raises `NotFoundError`, which names similar keys, if there is no
        such fact.
        """
        store, view = self._store, self._store.view
        when = self._when(as_of)
        record = view.live(fact_iri(key), when.tx)
        if record is None:
            try:
                named = store.resolve(key)
                record = None if named.purged else view.live(named.iri, when.tx)
            except NotFoundError:
                pass
        if record is None:
            from camayoc._knowledge.facts.queries import similar_keys

            similar = [other for other in similar_keys(key, store.ledger) if other != key]
            raise NotFoundError(
                f"There is no fact {key!r}." + (f" Similar keys: {', '.join(similar)}." if similar else "")
            )
        return describe(store, self._claim(record).record, when, view)

    def _curve(self, ref: str) -> Curve:
        """A claim's confidence since it took its present value, with each check, and how it will age."""
        from camayoc._knowledge.facts.curve import curve

        return curve(self._store, self._claim(self._store.resolve_live(ref)))

    def ground(
        self,
        ref: str,
        *,
        predicate: str,
        source: str | None = None,
        rev: str | None = None,
        command: str | Sequence[str] | None = None,
        generator: StrPath | None = None,
        independent: bool = False,
    ) -> Recalled:
        """Bind one `source`, `command` or `generator`, and check it at once.

        Returns the claim as it then stands. Owner only. Raises `UsageError` for a bad source or predicate,
        and `RefusedError` if the ground may not be bound, or the decision is no longer in force.
        """
        from camayoc._knowledge.facts.binding import bind

        store, claim = self._store, self._in_force(ref, "ground")
        if [source, command, generator].count(None) != 2 or (rev is not None and source is None):
            raise UsageError("Give one of --source, --command and --generator. --rev goes with --source.")
        if source is not None:
            origin, locator = sources.parse_source(source, store, rev=rev)
        elif command is not None:
            origin, locator = sources.command_source(command, store), ""
        else:
            origin, locator = sources.generator_source(str(generator), store), ""
        seen = bind(store, claim, Ground(claim.iri, origin, locator, predicate.strip(), independent))
        return self._standing(claim.iri, [] if self._records_checks else [seen])

    def unground(self, ref: str, ground: str | None = None, *, all: bool = False) -> Recalled:
        """Unbind a ground, named by its source or its number from 1 unless it is the only one.

        Returns the claim as it then stands. Owner only. Raises `NotFoundError` if it has no ground, and
        `UsageError` if it is unclear which is meant.
        """
        from camayoc._knowledge.facts.binding import unbind

        claim = self._owned(ref, "unground")
        unbind(self._store, claim, ground, all)
        return self._standing(claim.iri)

    def grant(
        self, file: StrPath, *, net: Sequence[str] = (), read: Sequence[str] = (), env: Sequence[str] = ()
    ) -> list[Recalled]:
        """Replace the text and rights of every generator that has this file's name.

        Returns the claims that it grounds. Owner only. Raises `NotFoundError` if there are none.
        """
        from camayoc._knowledge.facts.binding import grant

        self._store.identity.require_owner("grant")
        claims = grant(self._store, str(file), net, read, env)
        return [self._standing(iri) for iri in filter(self._store.view.live, claims)]

    def verify(self, ref: str) -> Verified:
        """Check every ground of a claim, record the results, and return the claim with its `outcome`.

        Owner only. Raises `NotFoundError` if it has no ground, and `RefusedError` for a decision that is no
        longer in force. A source that fails is an outcome, not an error. In a linked git worktree the
        results are returned and not recorded.
        """
        claim = self._in_force(ref, "verify")
        verified = self._verify([claim.record], self._store.view)
        if not verified:
            raise NotFoundError(f"{ref!r} has no ground to check. Bind one with `camayoc ground`.")
        return verified[0]

    def verify_all(self) -> list[Verified]:
        """As `verify`, for every claim that has a ground. Returns them all. Owner only."""
        from camayoc._knowledge.facts.queries import grounded

        view = self._store.view
        return self._verify(list(grounded(view)), view)

    def _skipped_grounds(self, verified: Sequence[Verified]) -> int:
        """How many grounds `verify_all` passed over, given what it returned."""
        from camayoc._knowledge.facts.queries import skipped_grounds

        return skipped_grounds(verified, self._store.ledger)

    def tick(self) -> camayoc.types.Ticked:
        """Check the claims whose files changed, and as many due ones as `[budget]` allows.

        Returns those that were checked. Owner only. Raises `RefusedError` in a linked git worktree.
        """
        from camayoc._knowledge.facts.scheduling.tick import tick

        return tick(self._store)

    def stale(self, limit: int = 10) -> list[camayoc.types.Stale]:
        """Return facts and grounded decisions, by how much a check of each is worth."""
        from camayoc._knowledge.facts.scheduling.tick import stale

        return stale(self._store, limit)

    def doubt(self, ref: str, *, reason: str, confidence: float = DOUBTED) -> Recalled:
        """Make a claim ungrounded, at no more than 0.5, until a check brings new evidence.

        Returns the claim as it then stands. Owner only. Raises `UsageError` if the reason is blank or
        `confidence` is not from 0 to 1.
        """
        from camayoc._knowledge.facts.adding import probability

        store, iri = self._store, self._owned(ref, "doubt").iri
        if not reason.strip():
            raise UsageError("Give a reason that is not blank.")

        def plan() -> Change:
            claim = self._claim(store.resolve_live(f"<{iri}>"))
            belief = Belief.about(claim, store.view).doubted(reason, probability(confidence), times.now())
            return Change(_DOUBT, [belief.as_draft(claim, store.tag("declared", None, None))], reason=reason)

        store.gate.admit(plan)
        return self._standing(iri)

    def conflicts(self) -> camayoc.types.Conflicts:
        """Return the facts and decisions that a ground refutes, and the documents' `broken` references.

        Local files are read as they are now.
        """
        from camayoc._knowledge.facts.queries import conflicts

        return conflicts(self._store)

    def _refuted(self, *, limit: int = 5) -> Refuted:
        """The first few of `conflicts`, at a cost that does not grow with the number of facts."""
        from camayoc._knowledge.facts.queries import refuted

        return refuted(self._store, limit)

    def _mentioned(self, sentences: Sequence[str], *, nonblocking: bool = False) -> list[Recalled]:
        """The facts that these name, by key or in words. If `nonblocking`, a wait is a `BusyError`."""
        from camayoc._knowledge.facts.queries import mentioned

        return mentioned(self._store, sentences, nonblocking=nonblocking)

    def calibration(self, *, bins: int = 10) -> camayoc.types.Calibration:
        """Return how well confidence has predicted the outcomes of checks.

        Raises `UsageError` unless `bins` is from 1 to 100.
        """
        from camayoc._knowledge.facts.calibration import report

        return report(self._store.ledger, bins)

    def import_ken(
        self, folder: StrPath, *, scope: str | None = None, consent: str | None = None
    ) -> camayoc.types.Imported:
        """Bring in a ken store's facts, unproven and with their programs disabled.

        Returns the counts, and what was `skipped`. Owner only. Raises `NotFoundError` or `UnreadableError`
        if the store cannot be read.
        """
        from camayoc._knowledge.facts.ken import import_ken

        return import_ken(self._store, folder, scope=scope, consent=consent)

    @property
    def _records_checks(self) -> bool:
        """A branch in a worktree must never change what the main checkout believes."""
        return self._store.checkout.is_main

    def _verify(self, records: Sequence[Record], view: View) -> list[Verified]:
        store = self._store
        jobs = (checking.Job(Claim.of(record), grounds_of(record.iri, view)) for record in records)
        verified: list[Verified] = []
        results = checking.check(store, jobs, _VERIFY)
        view = store.view
        for iri, sightings in results.items():
            if sightings and (record := view.live(iri)):
                unsaved = [] if self._records_checks else sightings
                recalled = describe(store, record, When(times.now(), reread=False), view, unsaved)
                outcomes = {seen.check.outcome for seen in sightings}
                worst: VerifyOutcome = (
                    "refuted"
                    if "refuted" in outcomes
                    else "confirmed"
                    if outcomes == {"confirmed"}
                    else "failed"
                )
                verified.append({**recalled, "outcome": worst})
        return verified

    def _standing(self, iri: str, unsaved: Sequence[checking.Seen] = ()) -> Recalled:
        return describe(self._store, self._store.resolve_live(f"<{iri}>"), When(times.now()), unsaved=unsaved)

    def _owned(self, ref: str, action: str) -> Claim:
        self._store.identity.require_owner(action)
        return self._claim(self._store.resolve_live(ref))

    def _in_force(self, ref: str, action: str) -> Claim:
        claim = self._owned(ref, action)
        if reason := why_retired(claim.record, Succession(self._store.view)):
            raise RefusedError(f"Cannot {action} {ref!r}. {reason}")
        return claim

    def _claim(self, record: Record) -> Claim:
        claim = Claim.of(record)
        if claim.key is None and not self._store.is_a(record, DECISION):
            raise UsageError(f"<{record.iri}> is a {record.class_name}, not a fact or a decision.")
        return claim

    def _when(self, as_of: str | None) -> When:
        if as_of is None:
            return When(times.now())
        store = self._store
        tx = store.as_of(as_of)
        if not as_of.strip().lower().startswith("tx:"):
            moment = times.parse(as_of)
            ahead = moment >= times.now()
            return When(moment, tx, reread=ahead, forecast=ahead)
        transaction = store.ledger.transaction(store.tx_at(as_of))
        moment = datetime.fromisoformat(store.ledger.clock_at(transaction)) if transaction else times.now()
        return When(moment, tx, reread=False)
