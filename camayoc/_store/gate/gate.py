"""The gate. `admit` alone adds to the ledger, and nothing turns any of its steps off."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from camayoc._base.errors import RefusedError, UnreachableError
from camayoc._model.change import Change, Receipt, Status, Step, Write, refuse_any
from camayoc._model.record import Record
from camayoc._store.gate import authority, challenge, committing, planning, precheck
from camayoc._store.gate.quotas import Quotas
from camayoc._store.identity import Identity
from camayoc._store.ledger import Ledger
from camayoc._store.shacl import validation
from camayoc._store.shacl.active_shapes import Rulebook


class Gate:
    def __init__(self, ledger: Ledger, identity: Identity, settings_file: Path) -> None:
        self._ledger = ledger
        self._identity = identity
        self._quotas = Quotas(settings_file, identity, ledger)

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
        self._identity.require_writer()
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
        operation = authority.OPERATIONS[change.operation]
        in_force = self.rules
        rules = in_force.after(change) if "ShapeSet" in operation.makes else in_force
        if rules.core is None:
            raise UnreachableError("This store has no core shapes. Run `camayoc bootstrap`.")

        precheck.screen(change, rules)
        authority.authorise(change, identity, rules)
        asked = [planning.step_for(draft, ledger) for draft in change.drafts]
        steps = [step for step in asked if not planning.is_unchanged(step)]
        self._quotas.enforce(change, steps, dry_run=dry_run)
        endings = planning.endings(change, steps, identity, ledger)
        contested = [] if operation.overrides else authority.contested(change, steps, identity, ledger)
        if contested:
            refuse_any(validation.judge_change(challenge.as_proposed(steps), rules, ledger))
            return self._hold(change, asked, steps, contested, dry_run)
        if steps or endings:
            judge = validation.judge_change if rules is in_force else validation.judge_store
            refuse_any(judge([*steps, *endings], rules, ledger))

        tx, added = self._commit(change, [*steps, *endings], dry_run)
        recorded = {step.draft.iri: _write(step.draft.iri, added, "recorded") for step in steps}
        return Receipt(tx, _writes(asked, recorded), [step.draft.iri for step in endings])

    def _hold(
        self, change: Change, asked: list[Step], steps: list[Step], contested: list[Record], dry_run: bool
    ) -> Receipt:
        held = planning.step_for(challenge.hold(steps, change.forget, contested), self._ledger)
        if authority.is_import(change.operation) and challenge.was_turned_down(held, self._ledger):
            return Receipt(None, [], [])
        precheck.screen(Change(change.operation, [held.draft]), self.rules)
        tx, added = (
            (None, {held.draft.iri: held.live}) if held.live else self._commit(change, [held], dry_run)
        )
        write = _write(held.draft.iri, added, "challenge")
        return Receipt(tx, _writes(asked, {step.draft.iri: write for step in steps}), [], held.draft.iri)

    def _commit(
        self, change: Change, steps: list[Step], dry_run: bool
    ) -> tuple[int | None, dict[str, Record]]:
        if dry_run or not (steps or change.purge):
            return None, {}
        tx, added = committing.commit(change, steps, self._identity, self._ledger)
        return tx, {record.iri: record for record in added}


def _writes(asked: list[Step], changed: dict[str, Write]) -> list[Write]:
    live = {step.draft.iri: step.live for step in asked if step.draft.iri not in changed}
    return [changed.get(step.draft.iri) or _write(step.draft.iri, live, "unchanged") for step in asked]


def _write(iri: str, records: Mapping[str, Record | None], status: Status) -> Write:
    record = records.get(iri)
    record_id, tx = (record.id, record.added) if record else (None, None)
    return {"id": record_id, "iri": iri, "tx": tx, "status": status}
