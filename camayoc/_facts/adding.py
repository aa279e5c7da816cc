"""Adding a fact. Saying the same thing again adds no record and no confidence."""

import math
from typing import Any

from camayoc._errors import UsageError
from camayoc._facts import confidence
from camayoc._facts.durations import parse_half_life
from camayoc._facts.fact import DEFAULT_HALF_LIFE, HINT, Claim, fact_draft, is_same_value, spell
from camayoc._gate import Change, Write, authority
from camayoc._record import Draft, Tag
from camayoc._record.vocabulary import BOUND_TO, GROUND, fact_iri
from camayoc._store import Store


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
        from camayoc._facts.calibration import recalibrated

        prior = confidence.clamp(recalibrated(probability(stated), ledger), confidence.UNPROVEN)
    envelope = {"scope": scope, "consent": consent}
    lifetime = _default_half_life(store) if half_life is None else half_life
    fresh = fact_draft(key, value, tag, half_life=lifetime, hint=hint, stated=stated, prior=prior, **envelope)

    def restated(old: Claim) -> Draft:
        """The old value with what the writer adds to it. An echo of what was recalled adds nothing."""
        known = old.record
        kept = {"half_life": half_life or spell(old.half_life), "hint": hint or known.text(HINT)}
        scores = {"stated": old.stated, "prior": None if old.stated is None else old.prior}
        draft = fact_draft(key, old.value, tag, **kept, **scores, **envelope)  # type: ignore[arg-type]
        # A missing or half-made tag is the gate's to refuse, whatever else is the same.
        store.gate.admit(Change("add", [draft]), dry_run=True)
        same_terms = spell(parse_half_life(half_life)) == spell(old.half_life) if half_life else True
        same_terms &= all(given in (None, known.members[name]) for name, given in envelope.items())
        may_not = authority.is_beyond(draft, known, store.identity, ledger)
        adds_nothing = may_not or (tag.provenance == known.provenance and hint in (None, known.text(HINT)))
        return known.as_draft() if same_terms and adds_nothing else draft

    def plan() -> Change:
        live = ledger.live(fact_iri(key))
        if live and is_same_value(value, (old := Claim.of(live)).value):
            return Change("add", [restated(old)])
        bound = ledger.linking_to(fresh.iri, BOUND_TO) if keep_grounds else ()
        return Change("add", [fresh], keep=[record.iri for record in bound if GROUND in record.classes])

    return store.gate.admit(plan).writes[0]


def probability(number: float) -> float:
    if not (math.isfinite(number) and 0 <= number <= 1):
        raise UsageError(f"A confidence of {number} makes no sense. Give a number from 0 to 1.")
    return number


def _default_half_life(store: Store) -> str:
    path = ("decay", "default_half_life")
    settings = store.settings
    try:
        return spell(parse_half_life(settings.get(*path, default=DEFAULT_HALF_LIFE)))
    except UsageError:
        raise settings.invalid(*path, expected="a duration such as P3D, or never") from None
