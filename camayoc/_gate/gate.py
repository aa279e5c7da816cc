"""The gate. `admit` alone adds to the ledger, and nothing turns any of its steps off."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from camayoc import _clock
from camayoc._errors import RefusedError, UnreachableError
from camayoc._gate import authority, challenge, planning, screening, validation
from camayoc._gate.change import Change, Receipt, Status, Step, Write, refuse_any
from camayoc._gate.rulebook import Rulebook
from camayoc._identity import Identity
from camayoc._ledger import Ledger, Transaction
from camayoc._ledger.appending import append
from camayoc._record import Record, Writer


class Gate:
    def __init__(self, ledger: Ledger, identity: Identity) -> None:
        self._ledger = ledger
        self._identity = identity

    @property
    def rules(self) -> Rulebook:
        return Rulebook.of(self._ledger)

    @property
    def refusals(self) -> int:
        """How many writes were refused. Their content is never kept."""
        return int(self._ledger.meta("refusals") or 0)

    def admit(self, change: Change | Callable[[], Change], *, dry_run: bool = False) -> Receipt:
        """Commit a change whole, or raise `RefusedError` and write nothing.

        Pass a function if the change depends on what is in the ledger: it runs inside the write lock.
        """
        with self._ledger.writing():
            asked = change() if callable(change) else change
            try:
                return self._admit(asked, dry_run)
            except RefusedError as error:
                refusal = error
                if not dry_run and asked.operation != "prove":
                    with suppress(UnreachableError):
                        self._ledger.set_meta("refusals", str(self.refusals + 1))
        raise refusal

    def _admit(self, change: Change, dry_run: bool) -> Receipt:
        ledger, identity = self._ledger, self._identity
        in_force = self.rules
        licensed = "ShapeSet" in authority.OPERATIONS[change.operation].makes
        rules = in_force.after(change) if licensed else in_force
        if rules.core is None:
            raise UnreachableError(
                "This store has no core shapes, so it admits nothing. Run `camayoc bootstrap`."
            )

        screening.screen(change, rules)
        authority.authorise(change, identity, rules)
        asked = [planning.step_for(draft, ledger) for draft in change.drafts]
        steps = [step for step in asked if not planning.is_unchanged(step)]
        endings = planning.endings(change, steps, identity, ledger)
        contested = [] if licensed else authority.contested(steps, identity, ledger)
        judge = (
            validation.judge_change if rules is in_force or not (steps or endings) else validation.judge_store
        )
        refuse_any(judge([*steps, *endings], rules, ledger))

        if contested:
            return self._hold(change, asked, steps, contested, dry_run)
        tx, added = (None, {}) if dry_run else self._commit(change, [*steps, *endings])
        changed = {step.draft.iri for step in steps}
        writes = [
            _write(iri, added.get(iri), "recorded") if iri in changed else _write(iri, step.live, "unchanged")
            for step in asked
            for iri in [step.draft.iri]
        ]
        return Receipt(tx, writes, [step.draft.iri for step in endings])

    def _hold(
        self, change: Change, asked: list[Step], steps: list[Step], contested: list[Record], dry_run: bool
    ) -> Receipt:
        held = planning.step_for(challenge.hold(steps, contested), self._ledger)
        screening.screen(Change(change.operation, [held.draft]), self.rules)
        tx, added = (None, {}) if dry_run or held.live else self._commit(change, [held])
        write = _write(held.draft.iri, held.live or added.get(held.draft.iri), "challenge")
        changed = {step.draft.iri for step in steps}
        writes = [
            write if s.draft.iri in changed else _write(s.draft.iri, s.live, "unchanged") for s in asked
        ]
        return Receipt(tx, writes, [])

    def _commit(self, change: Change, steps: Sequence[Step]) -> tuple[int | None, dict[str, Record]]:
        if not steps:
            return None, {}
        ledger, actor, signer = self._ledger, self._identity.actor, self._identity.signer
        head, last_time = ledger.tip()
        time = max(_clock.stamp(_clock.now()), last_time)
        writer = Writer(actor.name, actor.role)
        added = [
            Record.sign(
                draft,
                signer=signer,
                writer=writer,
                agent=ledger.store_id,
                time=time,
                previous=current.id if current else None,
            )
            for draft, current in steps
        ]
        ended = [step.current for step in steps if step.current]
        transaction = Transaction.sign(
            store_id=ledger.store_id,
            after=head,
            time=time,
            actor=actor,
            operation=change.operation,
            reason=change.reason,
            added=added,
            ended=[record.id for record in ended],
            purged=[],
            signer=signer,
        )
        append(ledger, transaction, added, ended)
        for record in added:
            record.added = transaction.tx
        return transaction.tx, {record.iri: record for record in added}


def _write(iri: str, record: Record | None, status: Status) -> Write:
    return {
        "id": record.id if record else None,
        "iri": iri,
        "tx": record.added if record else None,
        "status": status,
    }
