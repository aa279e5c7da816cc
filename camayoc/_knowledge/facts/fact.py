"""A fact as a record, and the claim that a fact or a decision makes."""

import math
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from camayoc._base.durations import Duration, parse_half_life
from camayoc._base.errors import CamayocError, UsageError
from camayoc._base.strict_json import compact, parse_json, refuse_deep_json
from camayoc._knowledge.facts import confidence
from camayoc._model.record import Draft, Record, Tag, Values, literal
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import CAM, FACT, RDF, XSD, fact_iri, nfc

KEY, VALUE, HALF_LIFE = CAM + "key", CAM + "value", CAM + "halfLife"
HINT, STATED, PRIOR = CAM + "sourceHint", CAM + "statedConfidence", CAM + "prior"
# For a saved fact that has none. No setting may change how such a fact ages.
_FALLBACK_HALF_LIFE = "P3D"


class Claim(NamedTuple):
    """What a record asserts, and how fast that ages. A decision has no key, and its value is its choice."""

    record: Record
    key: str | None
    value: Any
    half_life: Duration | None

    @classmethod
    def of(cls, record: Record) -> "Claim":
        """Tolerant, since `write` can make a fact too, and one odd record must not stop a listing."""
        key = record.text(KEY) if record.iri.startswith(fact_iri("")) else None
        value: Any = record.text(CAM + "chose" if key is None else VALUE)
        if any(isinstance(term, Literal) and term.datatype == RDF + "JSON" for term in record.objects(VALUE)):
            with suppress(CamayocError):
                value = parse_json(value, "The value")
        return cls(record, key, value, half_life_of(record.text(HALF_LIFE)))

    @property
    def iri(self) -> str:
        return self.record.iri

    @property
    def text(self) -> str:
        return as_text(self.value)

    @property
    def stated(self) -> float | None:
        return _number(self.record.text(STATED))

    @property
    def prior(self) -> float:
        """Capped here, on reading, so that no way of writing can raise it."""
        written = _number(self.record.text(PRIOR))
        return confidence.UNSTATED if written is None else confidence.clamp(written, confidence.UNPROVEN)

    def half_life_from(self, anchor: datetime) -> float:
        """In seconds. Months differ in length, so it depends on the anchor."""
        return math.inf if self.half_life is None else self.half_life.seconds_from(anchor)

    def due_from(self, anchor: datetime) -> datetime | None:
        return None if self.half_life is None else self.half_life.after(anchor)


def fact_draft(
    key: str,
    value: Any,
    tag: Tag,
    *,
    half_life: str,
    hint: str | None = None,
    stated: float | None = None,
    prior: float | None = None,
    scope: str | None = None,
    consent: str | None = None,
) -> Draft:
    split_key(key)
    properties: dict[str, Values] = {
        KEY: Literal(nfc(key)),
        VALUE: Literal(value) if isinstance(value, str) else Literal(as_text(value), RDF + "JSON"),
        HALF_LIFE: Literal(spell(parse_half_life(half_life))),
        HINT: literal(hint),
        STATED: double(stated),
        PRIOR: double(prior),
    }
    return Draft.of(fact_iri(key), FACT, tag, properties, scope=scope, consent=consent)


def split_key(key: str) -> tuple[str, str]:
    entity, _, relation = nfc(key).rpartition(".")
    if not entity or not relation:
        raise UsageError(f"{key!r} is not a key. Join an entity and a relation with a dot, as in api.owner.")
    return entity, relation


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    try:
        text = compact(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"The value is not JSON: {error}.") from None
    refuse_deep_json(text)
    return text


def is_same_value(one: Any, other: Any) -> bool:
    """In NFC, and for two sets in any order."""
    if isinstance(one, list) and isinstance(other, list):
        return {nfc(compact(member)) for member in one} == {nfc(compact(member)) for member in other}
    return nfc(as_text(one)) == nfc(as_text(other))


def half_life_of(saved: str | None) -> Duration | None:
    try:
        return parse_half_life(saved or _FALLBACK_HALF_LIFE)
    except UsageError:
        return parse_half_life(_FALLBACK_HALF_LIFE)


def spell(half_life: Duration | None) -> str:
    return "never" if half_life is None else str(half_life)


def double(number: float | None) -> Literal | None:
    return None if number is None else Literal(repr(float(number)), XSD + "double")


def _number(text: str | None) -> float | None:
    with suppress(ValueError):
        if text and math.isfinite(number := float(text)):
            return confidence.clamp(number)
    return None
