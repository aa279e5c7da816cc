"""The gate. `admit` alone adds to the ledger, and nothing turns any of its steps off."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from camayoc._base import times
from camayoc._base.errors import NotFoundError, RefusedError, UnreachableError
from camayoc._base.head import Head
from camayoc._model import canonical
from camayoc._model.change import Change, Receipt, Step, Write, WriteStatus, refuse_any
from camayoc._model.record import NO_VALUE, Draft, Record, Tag, Writer
from camayoc._model.vocabulary import AMENDS, BOUND_TO, CAM, DESCRIPTION, NOTE, PURGED, SUPERSEDES, nfc
from camayoc._store.checkout.overlay import is_filed
from camayoc._store.checkout.view import View
from camayoc._store.gate import authority, challenge, precheck
from camayoc._store.gate.quotas import Quotas
from camayoc._store.identity import Identity
from camayoc._store.ledger import Ledger, Transaction, appending
from camayoc._store.rulings import COPY, is_import
from camayoc._store.shacl import validation
from camayoc._store.shacl.active_shapes import ActiveShapes
from camayoc._store.standing import Succession, rank_of, repeated

# Turning a change into steps: what each draft would end, what is unchanged, and what ends with it.

_CLAIMS = (CAM + "value", CAM + "chose")


def step_for(draft: Draft, ledger: Ledger) -> Step:
    """The draft with its envelope completed, from the live record or else by default."""
    step = Step(draft, ledger.current(draft.iri))
    if step.current is None and isinstance(ledger, View) and is_filed(draft.iri):
        # A copy that this checkout hides is still there to be ended, and still takes authority.
        step = Step(draft, ledger.ledger.current(draft.iri))
    inherited = step.live.members if step.live else {}
    is_note = NOTE in draft.classes
    completed = draft.with_members(
        scope=inherited.get("scope") if draft.scope is None else draft.scope or None,
        consent=draft.consent or inherited.get("consent") or ("private" if is_note else "shareable"),
        kind=draft.kind or (is_note and inherited.get("kind")) or draft.class_name.lower(),
        subject=inherited.get("subject") if draft.subject is None else draft.subject or None,
    )
    return Step(completed, step.current)


def is_unchanged(step: Step) -> bool:
    return step.live is not None and _essence(step.draft) == _essence(step.live.as_draft())


def _endings(change: Change, steps: Sequence[Step], identity: Identity, ledger: Ledger) -> list[Step]:
    """Tombstones for what is forgotten, for challenges that quote it, and for what a claim has bound."""
    forgotten = [_live(iri, ledger) for iri in change.forget]
    claims = [*forgotten, *(step.live for step in steps if step.live and _claim_changes(step))]
    if not (claims or change.purge or change.remains):
        return []
    spared = {*change.keep, *change.forget, *(draft.iri for draft in change.drafts)}
    quoting = challenge.quoting(forgotten, ledger, undoing=change.operation.name == "undo")
    bound = [record for record in (*_bound_to(claims, ledger), *quoting) if record.iri not in spared]
    tag, succession = Tag("declared", by=identity.actor.name), Succession(ledger)
    earlier = {tombstone.iri: repeated(tombstone, tag) for tombstone in change.tombstones}
    erased = {r.iri: r for r in map(ledger.record, change.purge) if r and not r.purged and r.ended is None}
    remains = filter(None, (succession.remains(record, tag, erased) for record in erased.values()))
    return [
        *(Step(earlier.get(r.iri) or succession.tombstone(r, tag), r) for r in (*forgotten, *bound)),
        *(Step(draft, ledger.current(draft.iri)) for draft in (*remains, *change.remains)),
    ]


def _takes_over(step: Step, change: Change, identity: Identity, ledger: Ledger) -> bool:
    """Whether the same words come with other authority: the owner says what an agent said, or undoes that."""
    draft, live = step.draft, step.live
    if live is None or draft.signed or change.operation.repeats:
        return change.operation.repeats
    if change.operation.overrides:
        return draft.writer not in (None, live.writer)
    return draft.trusted and identity.agent is None and not rank_of(live, ledger).owner


def _essence(draft: Draft) -> tuple[object, ...]:
    """What makes two records the same. Text is compared in NFC, and stored as first written."""
    value = None if draft.value is NO_VALUE else nfc(canonical.of_any(draft.value))
    members = (draft.scope or None, draft.consent, draft.kind, draft.subject or None)
    return set(nfc(draft.ntriples).split("\n")), members, value


def _live(iri: str, ledger: Ledger) -> Record:
    if record := ledger.live(iri):
        return record
    raise NotFoundError(f"<{iri}> has no live record.")


def _claim_changes(step: Step) -> bool:
    assert step.live
    return any(set(map(nfc, step.draft.texts(p))) != set(map(nfc, step.live.texts(p))) for p in _CLAIMS)


def _bound_to(claims: Sequence[Record], ledger: Ledger) -> Iterator[Record]:
    for claim in claims:
        yield from ledger.linking_to(claim.iri, BOUND_TO)


# Step 4: sign what was admitted, and add it to the ledger.


def commit(
    change: Change, steps: Sequence[Step], identity: Identity, ledger: Ledger, at: str | None
) -> tuple[int, list[Record]]:
    """The transaction's number, and a record for each step. `at` is the checkout's git commit."""
    head, last_time = ledger.tip()
    # Only the chain's times never decrease. A record has the clock's, so a wrong one dates no later record.
    time = times.stamp(times.now())
    added = [_arrived(step, ledger) or _sign(step, identity, ledger.store_id, time, at) for step in steps]
    ended = [step.current for step in steps if step.current]
    # A tombstone names its subject, and a name can be what is to be erased.
    purged = [*change.purge, *(r.id for r in added if not r.iri.startswith(PURGED))] if change.purge else []
    transaction = Transaction.sign(
        store_id=ledger.store_id,
        after=head,
        time=max(time, last_time),
        actor=identity.actor,
        operation=change.operation.name,
        reason=change.reason,
        added=added,
        ended=[record.id for record in ended],
        purged=purged,
        signer=identity.signer,
    )
    appending.append(ledger, transaction, added, ended)
    for record in added:
        record.added = transaction.tx
    return transaction.tx, added


def _arrived(step: Step, ledger: Ledger) -> Record | None:
    """A record keeps its signer's signature, unless it was here before: ending is final."""
    signed = step.draft.signed
    return signed if signed and not ledger.record(signed.id) else None


def _sign(step: Step, identity: Identity, store_id: str, time: str, at: str | None) -> Record:
    """What is written again keeps its writer, and with them their commit, even if they had none."""
    first = step.draft.signed or step.draft
    return Record.sign(
        step.draft,
        signer=identity.signer,
        writer=first.writer or Writer(identity.actor.name, identity.actor.role),
        commit=first.commit if first.writer else at,
        agent=store_id,
        time=time,
        previous=step.current.id if step.current else None,
    )


# The gate. `admit` alone adds to the ledger, and nothing turns any of its steps off.


class Gate:
    def __init__(
        self, ledger: Ledger, identity: Identity, settings_file: Path, view: Callable[[], View], project: Path
    ) -> None:
        self._ledger = ledger
        self._view = view
        self._head = Head(project)
        self._identity = identity
        self._quotas = Quotas(settings_file, identity, ledger)

    @property
    def shapes(self) -> ActiveShapes:
        return ActiveShapes.of(self._ledger)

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
                if not dry_run and asked.operation.name != "prove":
                    with suppress(UnreachableError):
                        self._ledger.set_meta("refusals", str(self.refusals + 1))
        raise refusal

    def _admit(self, change: Change, dry_run: bool) -> Receipt:
        operation, identity = change.operation, self._identity
        # An import or an undo is about the ledger's own copies. Any other change is about what is shown.
        ledger = self._ledger if operation.overrides or is_import(operation.name) else self._view()
        in_force = self.shapes
        active = in_force.after(change) if "ShapeSet" in operation.makes else in_force
        if active.core is None:
            raise UnreachableError("This store has no core shapes. Run `camayoc bootstrap`.")

        precheck.screen(change, active)
        authority.authorise(change, identity, active)
        asked = [step_for(draft, ledger) for draft in change.drafts]
        steps = [
            step for step in asked if not is_unchanged(step) or _takes_over(step, change, identity, ledger)
        ]
        self._quotas.enforce(change, steps, dry_run=dry_run)
        endings = _endings(change, steps, identity, ledger)
        contested = [] if operation.overrides else authority.contested(change, steps, identity, ledger)
        if contested:
            refuse_any(
                validation.judge_change(challenge.as_proposed(self._on_ledger(steps)), active, self._ledger)
            )
            return self._hold(change, asked, steps, contested, dry_run)
        written = [*steps, *endings]
        copies = self._copies(written, ledger) if isinstance(ledger, View) else []
        if written:
            judge = validation.judge_change if active is in_force else validation.judge_store
            subjects = {step.draft.iri for step in written}
            beside = [step for step in copies if step.draft.iri not in subjects]
            refuse_any(judge([*self._on_ledger(written), *beside], active, self._ledger))

        self._commit(Change(COPY), copies, dry_run)
        tx, added = self._commit(change, self._on_ledger(written), dry_run)
        recorded = {step.draft.iri: _write(step.draft.iri, added, "recorded") for step in steps}
        return Receipt(tx, _writes(asked, recorded), [step.draft.iri for step in endings if step.current])

    def copy_followed(self, iri: str) -> None:
        """Give the ledger a copy of a followed record, for a change that names it by its id there."""
        with self._ledger.writing():
            self.admit(Change(COPY, self._view().uncopied([iri])))

    def would_refuse(self, drafts: Sequence[Draft]) -> dict[str, str]:
        """Why each of these followed drafts would not be admitted. It takes no lock, and writes nothing."""
        active, refused = self.shapes, {}
        for draft in drafts:
            if fault := precheck.fault_of_followed(draft, active):
                refused[draft.iri] = fault
        judged = [draft for draft in drafts if draft.iri not in refused and DESCRIPTION not in draft.classes]
        while judged and active.core:
            steps = [step_for(draft, self._ledger) for draft in judged]
            violations = validation.judge_change(steps, active, self._ledger)
            blamed = {each.record: each.message for each in violations}
            refused |= {draft.iri: blamed[draft.iri] for draft in judged if draft.iri in blamed}
            judged = [draft for draft in judged if draft.iri not in refused]
            if len(judged) == len(steps):
                break
        return {iri: f"Refused: {message}" for iri, message in refused.items()}

    def _copies(self, steps: Sequence[Step], view: View) -> list[Step]:
        """What rests on a followed record must find it in the ledger, to stay with it when its file moves."""
        resting = (SUPERSEDES, AMENDS, BOUND_TO)
        linked = (iri for step in steps for each in resting for iri in step.draft.links(each))
        unknown = (iri for iri in linked if is_filed(iri) and not self._ledger.live(iri))
        drafts = view.uncopied([*(step.draft.iri for step in steps), *unknown])
        return [step_for(draft, self._ledger) for draft in drafts]

    def _on_ledger(self, steps: Sequence[Step]) -> list[Step]:
        """Each step ends the ledger's record of its subject, whichever the checkout shows."""
        ledger = self._ledger
        return [Step(s.draft, ledger.current(s.draft.iri)) if is_filed(s.draft.iri) else s for s in steps]

    def _hold(
        self, change: Change, asked: list[Step], steps: list[Step], contested: list[Record], dry_run: bool
    ) -> Receipt:
        held = step_for(challenge.hold(steps, change.forget, contested), self._ledger)
        if is_import(change.operation.name) and challenge.was_turned_down(held, self._ledger):
            return Receipt(None, [], [])
        precheck.screen(Change(change.operation, [held.draft]), self.shapes)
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
        tx, added = commit(change, steps, self._identity, self._ledger, self._head.commit())
        return tx, {record.iri: record for record in added}


def _writes(asked: list[Step], changed: dict[str, Write]) -> list[Write]:
    live = {step.draft.iri: step.live for step in asked if step.draft.iri not in changed}
    return [changed.get(step.draft.iri) or _write(step.draft.iri, live, "unchanged") for step in asked]


def _write(iri: str, records: Mapping[str, Record | None], status: WriteStatus) -> Write:
    record = records.get(iri)
    record_id, tx = (record.id, record.added) if record else (None, None)
    return {"id": record_id, "iri": iri, "tx": tx, "status": status}
