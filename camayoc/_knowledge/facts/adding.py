"""Adding a fact. Saying the same thing again adds no record and no confidence."""

import math
from typing import Any, NamedTuple

from camayoc._base.durations import parse_half_life
from camayoc._base.errors import UsageError
from camayoc._knowledge.facts import confidence
from camayoc._knowledge.facts.fact import HINT, Claim, fact_draft, is_same_value, spell
from camayoc._model.change import Change, Operation, Write
from camayoc._model.record import Draft, Tag
from camayoc._model.vocabulary import BOUND_TO, GROUND
from camayoc._store.attribution import warned
from camayoc._store.gate import authority
from camayoc._store.store import Store

_ADD = Operation("add", for_agents=True)


class _Terms(NamedTuple):
    """What a writer says of a fact, beside its value and its tag."""

    half_life: str
    hint: str | None
    stated: float | None
    prior: float | None
    scope: str | None
    consent: str | None


def add(
    store: Store,
    key: str,
    value: Any,
    tag: Tag,
    *,
    half_life: str | None,
    hint: str | None,
    stated: float | None,
    keep_grounds: bool,
    scope: str | None,
    consent: str | None,
) -> Write:
    ledger = store.ledger
    prior = None
    if stated is not None:
        from camayoc._knowledge.facts.calibration import recalibrated

        prior = confidence.clamp(recalibrated(probability(stated), ledger), confidence.UNPROVEN)
    lifetime = _default_half_life(store) if half_life is None else half_life
    given = _Terms(spell(parse_half_life(lifetime)), hint, stated, prior, scope, consent)
    fresh = fact_draft(key, value, tag, **given._asdict())

    def plan() -> Change:
        live = ledger.live(fresh.iri)
        if live and is_same_value(value, (old := Claim.of(live)).value):
            terms = given._replace(
                half_life=spell(old.half_life) if half_life is None else given.half_life,
                hint=hint or live.text(HINT),
                stated=old.stated,
                prior=None if old.stated is None else old.prior,
            )
            return Change(_ADD, [_restated(store, key, old, tag, terms)])
        bound = ledger.linking_to(fresh.iri, BOUND_TO) if keep_grounds else ()
        return Change(_ADD, [fresh], keep=[record.iri for record in bound if GROUND in record.classes])

    return warned(store.gate.admit(plan).writes[0], [tag], store)


def _restated(store: Store, key: str, old: Claim, tag: Tag, terms: _Terms) -> Draft:
    """The old value on the writer's terms, or as it stands if the writer only echoes what was recalled."""
    known = old.record
    draft = fact_draft(key, old.value, tag, **terms._asdict())
    # A missing or half-made tag is the gate's to refuse, whatever else is the same.
    store.gate.admit(Change(_ADD, [draft]), dry_run=True)
    if _changes_handling(terms, old):
        return draft
    is_echo = (tag.provenance, terms.hint) == (known.provenance, known.text(HINT))
    if is_echo or authority.is_beyond(draft, known, store.identity, store.ledger):
        return known.as_draft()
    return draft


def _changes_handling(terms: _Terms, old: Claim) -> bool:
    """Whether the fact would age or travel differently, which is worth a challenge."""
    members = old.record.members
    return (
        terms.half_life != spell(old.half_life)
        or terms.scope not in (None, members["scope"])
        or terms.consent not in (None, members["consent"])
    )


def probability(number: float) -> float:
    if not (math.isfinite(number) and 0 <= number <= 1):
        raise UsageError(f"A confidence of {number} makes no sense. Give a number from 0 to 1.")
    return number


def _default_half_life(store: Store) -> str:
    path = ("decay", "default_half_life")
    settings = store.settings
    try:
        return spell(parse_half_life(settings.get(*path)))
    except UsageError:
        raise settings.invalid(*path, expected="a duration such as P3D, or never") from None
