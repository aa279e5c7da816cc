"""Binding grounds to claims, and unbinding them. A check must be able to fail."""

from collections.abc import Sequence
from pathlib import Path, PurePath

from camayoc._base.errors import NotFoundError, RefusedError, UsageError, Violation
from camayoc._knowledge.facts import checking, predicates, sources
from camayoc._knowledge.facts.belief import Belief
from camayoc._knowledge.facts.checking import CANNOT_FAIL, CHECKED, Seen
from camayoc._knowledge.facts.fact import Claim
from camayoc._knowledge.facts.ground import Ground, grounds_of
from camayoc._knowledge.facts.sources.roots import from_project
from camayoc._model.change import Change, Operation, refuse_any
from camayoc._model.vocabulary import GROUND, TYPE
from camayoc._store.store import Store

_GROUND = Operation("ground", makes=("Ground", "Belief"))
_UNGROUND = Operation("unground", makes=("Belief",))
_GRANT = Operation("grant", makes=("Ground",))


def bind(store: Store, claim: Claim, ground: Ground) -> Seen:
    """Bind a ground and return its first check, which the main checkout records in the same transaction."""
    predicates.validate(ground.locator, ground.predicate, name=ground.source.name)
    _refuse_duplicate(ground, grounds_of(claim.iri, store.ledger), store)
    seen = checking.run(ground, claim.value, store)
    _refuse_if_it_cannot_fail(seen, claim)
    ground = ground._replace(independent=ground.independent or predicates.ignores_claim(ground.predicate))

    def plan() -> Change:
        view = store.view
        if not checking.is_current(claim.record, view):
            raise RefusedError("The claim changed while its source was being read. Try again.")
        bound = grounds_of(claim.iri, store.ledger)
        _refuse_duplicate(ground, bound, store)
        placed = ground._replace(order=max((other.order for other in bound), default=0) + 1)
        belief, drafts = Belief.about(claim, view), [placed.as_draft(store.tag("declared", None, None))]
        if store.checkout.is_main:
            drafts.append(checking.revised(belief.reworded(claim, view).without([ground]), claim, [seen]))
        elif ground.iri in belief.tracks:
            # What the ground that this replaces said must not pass for what this one says.
            drafts.append(belief.without([ground]).as_draft(claim, CHECKED))
        return Change(_GROUND, drafts)

    store.gate.admit(plan)
    return seen


def unbind(store: Store, claim: Claim, which: str | None, every: bool) -> None:
    def plan() -> Change:
        chosen = _chosen(grounds_of(claim.iri, store.ledger), which, every)
        belief = Belief.about(claim, store.view).without(chosen)
        return Change(_UNGROUND, [belief.as_draft(claim, CHECKED)], [ground.iri for ground in chosen])

    store.gate.admit(plan)


def grant(store: Store, file: str, net: Sequence[str], read: Sequence[str], env: Sequence[str]) -> list[str]:
    """Give the generators of this file name its present text and these rights. Returns their claims' IRIs."""
    paths = [read] if isinstance(read, str) else read
    paths = [_portable(path, store) for path in paths]
    source = sources.with_rights(sources.generator_source(file, store), net=net, read=paths, env=env)
    granted: list[Ground] = []

    def plan() -> Change:
        bound = map(Ground.of, store.ledger.linking_to(GROUND, TYPE))
        named = (ground for ground in bound if ground.source.identity == source.identity)
        granted[:] = [ground._replace(source=source) for ground in named if ground.may_run(store.identity)]
        if not granted:
            raise NotFoundError(
                f"No ground of yours uses a generator named {PurePath(file).name}. Bind it first."
            )
        return Change(_GRANT, [ground.as_draft(store.tag("declared", None, None)) for ground in granted])

    store.gate.admit(plan)
    return list(dict.fromkeys(ground.claim for ground in granted))


def _portable(path: str, store: Store) -> str:
    """A full path into one checkout would be wrong in every other, and lost with its worktree."""
    is_full = isinstance(path, str) and Path(path).is_absolute()
    return from_project(Path(path), store).as_posix() if is_full else path


def _refuse_duplicate(ground: Ground, bound: Sequence[Ground], store: Store) -> None:
    """Binding again does replace a ground that is disabled, another's, changed or newly independent."""
    for other in bound:
        same = other.iri == ground.iri and other.source.as_json() == ground.source.as_json()
        same &= other.independent or not ground.independent
        if same and other.may_run(store.identity):
            advice = f"{ground.label} is bound with this predicate already, and would count twice."
            refuse_any([Violation(ground.claim, None, "duplicate-ground", advice)])


def _refuse_if_it_cannot_fail(seen: Seen, claim: Claim) -> None:
    ground = seen.ground
    if ground.independent:
        return
    if predicates.ignores_claim(ground.predicate):
        # A decision has no value to test, so its check need only be able to meet a source that fails it.
        has_failed = seen.check.outcome == "refuted"
        passes = predicates.always_passes(ground.predicate) if claim.key is None else not has_failed
    else:
        passes = seen.check.reason == CANNOT_FAIL
    if passes:
        refuse_any([Violation(claim.iri, None, "cannot-fail", CANNOT_FAIL)])


def _chosen(grounds: list[Ground], which: str | None, every: bool) -> list[Ground]:
    if not grounds:
        raise NotFoundError("It has no ground.")
    if every or (which is None and len(grounds) == 1):
        return grounds
    chosen = [
        g for number, g in enumerate(grounds, 1) if which in (str(number), g.label, g.source.label, g.iri)
    ]
    if len(chosen) != 1:
        listed = "".join(f"\n  {n}  {g.label}  {g.predicate}" for n, g in enumerate(grounds, 1))
        raise UsageError(f"Name one ground by its number or source, or use --all:{listed}")
    return chosen
