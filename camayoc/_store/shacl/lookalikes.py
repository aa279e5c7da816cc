"""Which records the core shapes cannot tell apart, so that pySHACL need judge only one of each kind.

Two decisions that differ in wording get one verdict, if the same patterns match both. Nothing here gives
a verdict, and whatever it does not understand raises `Unlike`, after which every record is judged.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from camayoc._model import terms
from camayoc._model.record import Description
from camayoc._model.terms import Term
from camayoc._model.vocabulary import SH, STRING, SUBCLASS_OF, TYPE, XSD
from camayoc._store.shacl.shape_set import ShapeSet

_ON_VALUES = {"in", "hasValue", "datatype", "nodeKind", "pattern"}
_ON_RECORDS = {"targetClass", "targetSubjectsOf", "property", "path", "minCount", "maxCount"}
_UNDERSTOOD = {SH + name for name in (*_ON_VALUES, *_ON_RECORDS, "or", "not", "message")}


class Unlike(Exception):
    """One record cannot stand for another."""


@dataclass
class _Reading:
    """What the shapes can see of one property's values."""

    is_compared: bool = False
    is_typed: bool = False
    patterns: list[re.Pattern[str]] = field(default_factory=list)

    def look_of(self, value: Term) -> object:
        if isinstance(value, str):
            kind, text, is_plain = "", value, not terms.is_blank(value)
        else:
            kind, text = value.datatype, value.text
            is_plain = kind == STRING or (kind == XSD + "dateTime" and not self.is_typed)
        if self.is_compared or not is_plain:
            return value
        return [kind, *(pattern.search(text) is None for pattern in self.patterns)]


def one_of_each(records: Iterable[Description], core: ShapeSet) -> Iterator[Description]:
    """If these conform to the core shapes, all the records do."""
    readings, seen = _readings(core), set[bytes]()
    for record in records:
        digest = hashlib.sha256(repr(_look_of(record, readings)).encode()).digest()
        if digest not in seen:
            seen.add(digest)
            yield record


def _look_of(record: Description, readings: dict[str, _Reading]) -> list[object]:
    iri, look = record.iri, list[object]()
    for subject, predicate, value in dict.fromkeys(record.triples):
        if predicate == SUBCLASS_OF or (subject != iri and "_:" not in record.ntriples):
            raise Unlike  # It could change the verdict on another record.
        if subject == iri and (reading := readings.get(predicate)):
            look.append((predicate, reading.look_of(value)))
    return look


def _readings(core: ShapeSet) -> dict[str, _Reading]:
    used = {predicate for _, predicate, _ in core.triples if predicate.startswith(SH)}
    if core.unbounded or not used <= _UNDERSTOOD:
        raise Unlike
    readings = {TYPE: _Reading(is_compared=True)}

    def follow(shape: str, reading: _Reading | None) -> None:
        """`reading` is `None` while the shape is about the record itself, and not yet about a value."""
        for path in core.sh(shape, "path"):
            if reading or not isinstance(path, str) or not terms.is_iri(path) or path == SUBCLASS_OF:
                raise Unlike
            reading = readings.setdefault(path, _Reading())
        if reading:
            reading.is_compared |= bool(core.sh(shape, "in") or core.sh(shape, "hasValue"))
            reading.is_typed |= bool(core.sh(shape, "datatype"))
            reading.patterns += map(_compiled, core.sh(shape, "pattern"))
        elif any(core.sh(shape, name) for name in _ON_VALUES):
            raise Unlike
        for nested in core.nested(shape):
            follow(nested, reading)

    nested = {each for shape in core.shapes for each in core.nested(shape)}
    for shape in core.shapes:
        having = core.sh(shape, "targetSubjectsOf")
        for predicate in having:
            readings.setdefault(terms.text_of(predicate), _Reading())
        if having or shape not in nested or core.target_classes(shape) or core.objects(shape, TYPE):
            follow(shape, None)
    return readings


def _compiled(pattern: Term) -> re.Pattern[str]:
    try:
        return re.compile(terms.text_of(pattern))
    except re.error:
        raise Unlike from None
