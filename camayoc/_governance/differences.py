"""How one version of a subject differs from another, in words that a person can rule on."""

import re
from collections.abc import Iterator
from typing import TypedDict

from camayoc._model import canonical
from camayoc._model.record import NO_VALUE, Draft
from camayoc._model.terms import Literal, Term, is_blank, text_of
from camayoc._model.vocabulary import CAM, DECLARED_BY, LABEL, PROV, PROVENANCE, TYPE, record_iri, shorten
from camayoc._store.ledger import Ledger

# In the order that they are told. Any other property follows, under its own name.
_NAMES = {
    TYPE: "class",
    LABEL: "title",
    CAM + "chose": "choice",
    CAM + "value": "value",
    CAM + "rationale": "reason",
    CAM + "over": "passed over",
    CAM + "supersedes": "supersedes",
    CAM + "amends": "amends",
    CAM + "halfLife": "half-life",
    CAM + "path": "only for",
    CAM + "sourceHint": "where to look",
}
_TOLD_ELSEWHERE = (TYPE, PROVENANCE, DECLARED_BY, LABEL, CAM + "chose", CAM + "key", CAM + "value")


class Wording(TypedDict):
    """A value. A link to a live record has its `iri`, and its title as `text`."""

    text: str
    iri: str | None


class Difference(TypedDict):
    """The values that a property loses and gains. `name` is in plain words, such as "reason".

    A text of several lines is cut to those that differ, with "…" for the rest.
    """

    name: str
    removed: list[Wording]
    added: list[Wording]


def differences(before: Draft, after: Draft, ledger: Ledger) -> list[Difference]:
    old, new = _properties(before), _properties(after)
    found = []
    for key in _ordered({*old, *new}):
        was, now = old.get(key, {}), new.get(key, {})
        if was.keys() != now.keys():
            removed, added = [v for v in was if v not in now], [v for v in now if v not in was]
            found.append(_difference(key, removed, added, ledger))
    return found


def details(draft: Draft, ledger: Ledger) -> list[Difference]:
    """What a new subject says, beyond its claim and what every record has."""
    said, claim = _properties(draft), draft.claim
    usual = {"kind": draft.class_name.lower(), "consent": "shareable", CAM + "status": "accepted"}

    def is_told(key: str) -> bool:
        texts = [*map(text_of, said[key])]
        if key in _TOLD_ELSEWHERE:
            return len(texts) == 1 and (key in (TYPE, PROVENANCE, DECLARED_BY) or texts[0] in claim)
        return texts in ([claim], [usual.get(key)])

    return [_difference(key, [], [*said[key]], ledger) for key in _ordered({*said}) if not is_told(key)]


def _ordered(keys: set[str]) -> list[str]:
    return [*(key for key in _NAMES if key in keys), *sorted(keys - _NAMES.keys(), key=_name)]


def _properties(draft: Draft) -> dict[str, dict[Term, None]]:
    """The values by property, and those of the envelope by name."""
    nested: dict[str, list[tuple[str, Term]]] = {}
    for subject, predicate, value in draft.triples:
        nested.setdefault(subject, []).append((predicate, value))
    found: dict[str, dict[Term, None]] = {}
    for predicate, value in nested.get(draft.iri, ()):
        # Every promotion names the record that it vouches for.
        if not (predicate == PROV + "wasDerivedFrom" and text_of(value).startswith(record_iri(""))):
            whole = Literal(" ".join(_spelt_out(value, nested))) if is_blank(value) else value
            found.setdefault(predicate, {})[whole] = None
    envelope = {"scope": draft.scope, "consent": draft.consent, "kind": draft.kind, "concerns": draft.subject}
    if draft.value is not NO_VALUE and [draft.value] != draft.texts(CAM + "content"):
        envelope["content as JSON"] = canonical.of_any(draft.value)
    return found | {name: {Literal(text): None} for name, text in envelope.items() if text}


def _spelt_out(node: Term, nested: dict[str, list[tuple[str, Term]]]) -> Iterator[str]:
    """A blank node's label means nothing, so it is compared and shown by what it holds."""
    waiting, seen = [node], set[Term]()
    while waiting:
        if not is_blank(term := waiting.pop()):
            yield _exact(term) if isinstance(term, Literal) else _short(term)
        elif term in seen:
            yield "[…]"
        else:
            seen.add(term)
            pairs = sorted(
                nested.get(text_of(term), ()), key=lambda p: (p[0], "" if is_blank(p[1]) else text_of(p[1]))
            )
            waiting += reversed(["[", *(each for pair in pairs for each in pair), "]"])


def _difference(key: str, removed: list[Term], added: list[Term], ledger: Ledger) -> Difference:
    def worded(values: list[Term]) -> list[Wording]:
        return [_wording(value, ledger, exactly=text_of(value) in alike) for value in values]

    alike = {*map(text_of, removed)} & {*map(text_of, added)}
    old, new = worded(removed), worded(added)
    if len(old) == len(new) == 1:
        old[0]["text"], new[0]["text"] = _changed_lines(old[0]["text"], new[0]["text"])
    return {"name": _name(key), "removed": old, "added": new}


def _changed_lines(before: str, after: str) -> tuple[str, str]:
    """Two texts without the lines that both start or end with, since an ADR's can be pages long."""
    old, new = before.split("\n"), after.split("\n")
    most = min(len(old), len(new)) - 1
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[-1 - n] != new[-1 - n]), most - head)

    def middle(lines: list[str]) -> str:
        return "…\n" * bool(head) + "\n".join(lines[head : len(lines) - tail]) + "\n…" * bool(tail)

    return middle(old), middle(new)


def _name(key: str) -> str:
    if key.startswith(CAM) and key not in _NAMES:
        return re.sub("(?=[A-Z])", " ", key.removeprefix(CAM)).lower()
    return _NAMES.get(key) or (_short(key) if ":" in key else key)


def _short(iri: str) -> str:
    return shorten(iri).strip("<>")


def _wording(value: Term, ledger: Ledger, *, exactly: bool) -> Wording:
    if isinstance(value, Literal):
        return {"text": _exact(value) if exactly else value.text, "iri": None}
    linked = ledger.live(value)
    return {"text": linked.headline, "iri": value} if linked else {"text": _short(value), "iri": None}


def _exact(value: Literal) -> str:
    """With its language or type, which can be all that tells two values apart."""
    if value == Literal(value.text):
        return f'"{value.text}"'
    return f'"{value.text}" ({value.language or shorten(value.datatype)})'
