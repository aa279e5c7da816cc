"""Turning ken's facts into drafts. Nothing in a ken store is signed, so each arrives unproven."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from camayoc._base.errors import CamayocError, RefusedError
from camayoc._base.files import StrPath
from camayoc._formats.ken.folder import KenFolder
from camayoc._formats.ken.members import Members
from camayoc._formats.ken.saved import SavedFact, read_fact
from camayoc._knowledge.facts import predicates
from camayoc._knowledge.facts.fact import Claim, fact_draft, is_same_value
from camayoc._knowledge.facts.ground import Ground, grounds_of
from camayoc._knowledge.facts.ken.origins import Origins, name_here
from camayoc._knowledge.facts.ken.spelling import hint_of, locator_of, predicate_of
from camayoc._model.change import Change
from camayoc._model.draft import Draft, Tag
from camayoc._model.vocabulary import fact_iri
from camayoc._store.importing import Imported, Mirror, Remark, import_all, ruling
from camayoc._store.store import Store

_OPERATION = "import ken"
_TRIED_TOGETHER = 200


class _Arrival(NamedTuple):
    """A fact from the file `source`. Each ground comes with its warning, if it is disabled."""

    source: str
    fact: Draft
    value: object
    grounds: list[tuple[Ground, str | None]]
    warnings: list[str]


def import_ken(
    store: Store, folder: StrPath, *, scope: str | None = None, consent: str | None = None
) -> Imported:
    store.identity.require_owner(_OPERATION)
    ken = KenFolder(folder)
    arrivals, unreadable = _read(ken, store, scope, consent)
    skipped: list[Remark] = []
    warnings: list[Remark] = []

    def mirror() -> Mirror:
        skipped[:], warnings[:] = unreadable, []
        if ken.interrupted:
            reason = "A write was interrupted, so the store was read as it stood before it."
            warnings.append({"source": name_here(ken.path / "transaction.json", store), "reason": reason})
        drafts = []
        recordable = set(_recordable([arrival.fact for arrival in arrivals], store))
        for arrival in arrivals:
            if _would_end_the_owners_checks(arrival, store):
                reason = "It has another value in Camayoc, with a ground that you bound. That value stands."
                skipped.append({"source": arrival.source, "reason": reason})
                continue
            drafts.append((arrival.source, arrival.fact))
            if arrival.fact.iri in recordable:
                grounds = list(_ground_drafts(arrival, store))
                drafts += [(arrival.source, draft) for draft, _ in grounds]
                reasons = [*arrival.warnings, *(warning for _, warning in grounds if warning)]
                warnings.extend({"source": arrival.source, "reason": reason} for reason in reasons)
        return Mirror(drafts)

    return import_all(store, _OPERATION, mirror, skipped=skipped, warnings=warnings)


def _read(
    ken: KenFolder, store: Store, scope: str | None, consent: str | None
) -> tuple[list[_Arrival], list[Remark]]:
    origins = Origins(ken, store)
    arrivals: list[_Arrival] = []
    skipped: list[Remark] = []
    for name in ken.fact_files():
        source = name_here(ken.path / name, store)
        try:
            arrivals.append(_arrival(read_fact(ken, name), source, origins, scope, consent))
        except CamayocError as error:
            skipped.append({"source": source, "reason": error.message})
    files = Counter(arrival.fact.iri for arrival in arrivals)
    reason = "Another file holds the same key. Delete the one that is out of date."
    skipped += [{"source": a.source, "reason": reason} for a in arrivals if files[a.fact.iri] > 1]
    return [arrival for arrival in arrivals if files[arrival.fact.iri] == 1], skipped


def _arrival(
    saved: SavedFact, source: str, origins: Origins, scope: str | None, consent: str | None
) -> _Arrival:
    hint = hint_of(saved.hint) if saved.hint else None
    tag = Tag("observed", source)
    fact = fact_draft(
        saved.key, saved.value, tag, half_life=saved.half_life, hint=hint, scope=scope, consent=consent
    )
    warnings = list(saved.warnings)
    grounds: dict[str, tuple[Ground, str | None]] = {}
    for order, binding in enumerate(saved.grounds, 1):
        try:
            ground, warning = _ground(saved.key, binding, order, origins)
            grounds.setdefault(ground.iri, (ground, warning))
        except CamayocError as error:
            warnings.append(f"Ground {order} is left out. {error.message}")
    return _Arrival(source, fact, saved.value, list(grounds.values()), warnings)


def _ground(key: str, binding: Members, order: int, origins: Origins) -> tuple[Ground, str | None]:
    locator, predicate = locator_of(binding), predicate_of(binding).strip()
    predicates.validate(locator, predicate)
    origin = origins.of(binding.child("source"), locator)
    independent = predicates.ignores_claim(predicate)
    obstacles = [origin.obstacle] if origin.obstacle else []
    obstacles += ["Its check passes or fails whatever the value is."] if independent else []
    ground = Ground(fact_iri(key), origin.source, locator, predicate, independent, not obstacles, order)
    if ground.enabled:
        return ground, None
    options = [*origin.options, "--predicate", predicate, *(["--independent"] if independent else [])]
    words = [*options, "--", key] if key.startswith("-") else [key, *options]
    commands = " && ".join(map(shlex.join, filter(None, (["camayoc", "ground", *words], origin.grant))))
    return ground, f"The ground {ground.label} is disabled. {' '.join(obstacles)} To enable it: {commands}"


def _would_end_the_owners_checks(arrival: _Arrival, store: Store) -> bool:
    """A new value ends the old one's grounds, which is not the importer's to do to those bound here."""
    live = store.ledger.live(arrival.fact.iri)
    if live is None or is_same_value(Claim.of(live).value, arrival.value) or ruling(live, store.ledger):
        return False
    return any(ruling(ground.record, store.ledger) for ground in grounds_of(live.iri, store.ledger))


def _recordable(facts: Sequence[Draft], store: Store) -> Iterator[str]:
    """The others' grounds would be bound to a correction, or lie in wait for the next fact of that key."""
    for start in range(0, len(facts), _TRIED_TOGETHER):
        left = facts[start : start + _TRIED_TOGETHER]
        while blamed := _refused(left, store):
            left = [fact for fact in left if fact.iri not in blamed]
        yield from (fact.iri for fact in left if not ruling(store.ledger.current(fact.iri), store.ledger))


def _refused(facts: Sequence[Draft], store: Store) -> set[str]:
    try:
        store.gate.admit(Change(_OPERATION, facts), dry_run=True)
    except RefusedError as error:
        iris = {fact.iri for fact in facts}
        return iris.intersection(violation.record for violation in error.violations) or iris
    return set()


def _ground_drafts(arrival: _Arrival, store: Store) -> Iterator[tuple[Draft, str | None]]:
    """One that the owner has bound or unbound since needs no word, and one that is enabled stays so."""
    for ground, warning in arrival.grounds:
        if ruling(store.ledger.current(ground.iri), store.ledger):
            continue
        if (live := store.ledger.live(ground.iri)) and Ground.of(live).enabled:
            yield live.as_draft(), None
        else:
            yield ground.as_draft(Tag("observed", arrival.source)), warning
