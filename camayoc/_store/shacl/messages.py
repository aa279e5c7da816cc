"""Turning an engine's finding into a violation that says what was expected."""

from collections.abc import Iterator

from camayoc._base.errors import Violation
from camayoc._model import terms
from camayoc._model.terms import Literal, Term
from camayoc._model.vocabulary import RDFS, SH, STRING, local_name, shorten
from camayoc._store.shacl import property_paths
from camayoc._store.shacl.engines import Finding
from camayoc._store.shacl.shape_set import ShapeSet

# What completes "... must", for each constraint, with its parameter.
_OF_EACH_VALUE = {
    "class": "be a trusted record of class {}",
    "datatype": "be a valid {}",
    "nodeKind": "be of the kind {}",
    "minInclusive": "be at least {}",
    "maxInclusive": "be at most {}",
    "minExclusive": "be more than {}",
    "maxExclusive": "be less than {}",
    "minLength": "have a length of at least {}",
    "maxLength": "have a length of at most {}",
    "pattern": "match the pattern {}",
    "languageIn": "be in one of the languages {}",
    "in": "be one of {}",
    "lessThan": "be less than the values of {}",
    "lessThanOrEquals": "be at most the values of {}",
    "closed": "have no property that its shape does not list",
    "node": "{}",
    "and": "{}",
    "or": "either {}",
    "xone": "do exactly one of these: {}",
    "not": "not {}",
}
_OF_ALL_VALUES = {
    "minCount": "have at least {} value(s)",
    "maxCount": "have at most {} value(s)",
    "hasValue": "include {}",
    "uniqueLang": "use each language once",
    "equals": "have the same values as {}",
    "disjoint": "share no value with {}",
    "qualifiedMinCount": "have at least {} value(s) that each {}",
    "qualifiedMaxCount": "have at most {} value(s) that each {}",
}
_PHRASES = _OF_ALL_VALUES | _OF_EACH_VALUE
_JOINS = {"and": " and ", "or": " or ", "xone": "; "}
_DEPTH = 4
_SHOWN = 80


def explain(finding: Finding, record: str, shapes: ShapeSet) -> Violation:
    """The shape's own message if it has one. A rule over a whole node names its property by rdfs:seeAlso."""
    named = not terms.is_blank(finding.shape)
    path = finding.path or next(map(terms.text_of, shapes.objects(finding.shape, RDFS + "seeAlso")), None)
    rule = f"{local_name(finding.shape) if named else shapes.name}/{finding.constraint}"
    return Violation(record, path, rule, _message(finding, shapes) or _expected(finding, record, shapes))


def _message(finding: Finding, shapes: ShapeSet) -> str | None:
    if finding.constraint not in (*_PHRASES, "qualifiedValueShape") and finding.message:
        # The engine has filled in a query's variables.
        return finding.message
    messages = [message for message in shapes.sh(finding.shape, "message") if isinstance(message, Literal)]
    messages.sort(key=lambda message: message.language[:2] not in ("", "en"))
    return messages[0].text if messages else None


def _expected(finding: Finding, record: str, shapes: ShapeSet) -> str:
    name, shape, focus, value = finding.constraint, finding.shape, finding.focus, finding.value
    if name == "closed" and finding.path:
        return f"Remove {shorten(finding.path)}: the shape is closed, and does not list it."
    names = ["qualifiedMinCount", "qualifiedMaxCount"] if name == "qualifiedValueShape" else [name]
    wanted = " and ".join(p for each in names for p in _phrases(shapes, shape, each, 0)) or f"meet sh:{name}"
    node = "The record" if focus == record else "A blank node" if terms.is_blank(focus) else _show(focus)
    if not (path := property_paths.of_shape(shapes, shape)):
        return f"{node} must {wanted}."
    where = property_paths.spell(path) + (
        "" if focus == record else f" of {node.replace('A blank', 'a blank')}"
    )
    if name in _OF_EACH_VALUE and value is not None:
        return f"The value {_show(value)} of {where} must {wanted}."
    return f"{where} must {wanted}."


def _phrases(shapes: ShapeSet, shape: Term, name: str, depth: int) -> Iterator[str]:
    for value in shapes.sh(shape, name) if name in _PHRASES else ():
        if name in _JOINS:
            said = [_JOINS[name].join(_describe(shapes, each, depth) for each in shapes.members(value))]
        elif name in ("node", "not"):
            said = [_describe(shapes, value, depth)]
        elif name in ("in", "languageIn"):
            said = [", ".join(map(_show, shapes.members(value)))]
        else:
            said = [terms.text_of(value) if name == "pattern" else _show(value)]
            qualified = shapes.sh(shape, "qualifiedValueShape") if name.startswith("qualified") else []
            said += [_describe(shapes, each, depth) for each in qualified] or [""]
        phrase = _PHRASES[name].format(*said)
        yield phrase.replace("value(s)", "value" if said[0] == "1" else "values")


def _describe(shapes: ShapeSet, shape: Term, depth: int) -> str:
    """All that a nested shape asks for, to complete "... must"."""
    if depth >= _DEPTH:
        return f"meet the shape {_show(shape)}"
    phrases = [phrase for name in _PHRASES for phrase in _phrases(shapes, shape, name, depth + 1)]
    phrases += [_describe(shapes, each, depth + 1) for each in shapes.sh(shape, "property")]
    wanted = " and ".join(phrases) or f"meet the shape {_show(shape)}"
    path = property_paths.of_shape(shapes, shape)
    return f"meet ({property_paths.spell(path)} must {wanted})" if path else wanted


def _show(term: Term) -> str:
    if isinstance(term, str):
        return (
            "[…]"
            if terms.is_blank(term)
            else "sh:" + term[len(SH) :]
            if term.startswith(SH)
            else shorten(term)
        )
    text = term.text if len(term.text) <= _SHOWN else term.text[:_SHOWN] + "…"
    if term.language or term.datatype == STRING:
        return terms.encode_term(term._replace(text=text))
    bare = local_name(term.datatype) in ("integer", "decimal", "boolean")
    return text if bare else f'"{text}"^^{shorten(term.datatype)}'
