"""Step 1: the faults that no SHACL target would see, credentials among them."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from camayoc._base import limits
from camayoc._base.errors import CamayocError, LimitError, UsageError, Violation
from camayoc._model import terms
from camayoc._model.change import Change, refuse_any
from camayoc._model.record import CONSENTS, NO_VALUE, Draft
from camayoc._model.vocabulary import (
    CAM,
    OWL,
    PREFIXES,
    PROVENANCE,
    SH,
    SUBCLASS_OF,
    TYPE,
    URN,
    fact_iri,
    local_name,
    shorten,
)
from camayoc._store.shacl.active_shapes import ActiveShapes

# Recognising credentials. Each form has a cheap marker, so that ordinary text meets no pattern.

_FORMS = (
    ("a private key", "PRIVATE KEY", r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY( BLOCK)?-----"),
    ("an AWS access key", "AKIA", r"AKIA[0-9A-Z]{16}(?![0-9A-Z])"),
    ("an AWS access key", "ASIA", r"(?<![A-Z])ASIA(?![A-Z]{16})[0-9A-Z]{16}(?![0-9A-Z])"),
    ("a GitHub token", "gh", r"gh[pousr]_[A-Za-z0-9]{30}"),
    ("a GitHub token", "github_pat_", r"github_pat_\w{22}"),
    ("a GitLab token", "glpat-", r"glpat-[\w-]{20}"),
    ("a Slack token", "xox", r"xox[abeprs]-\d[\w-]{9}"),
    ("a Slack webhook", "hooks.slack.com", r"hooks\.slack\.com/services/T\w{1,20}/B\w{1,20}/\w{20}"),
    ("an API key", "sk-", r"(?:(?<![\w-])|(?<=\\[nt]))sk-(?:(?:ant|proj|svcacct)-[\w-]{20}|[A-Za-z0-9]{32})"),
    ("a Stripe key", "k_live_", r"[sr]k_live_[A-Za-z0-9]{16}"),
    ("a Google API key", "AIza", r"AIza[\w-]{35}"),
    ("an npm token", "npm_", r"npm_[A-Za-z0-9]{36}"),
    ("a PyPI token", "pypi-AgE", r"pypi-AgE[\w-]{40}"),
    ("a Hugging Face token", "hf_", r"hf_[A-Za-z0-9]{34}"),
    ("a Camayoc token", "camayoc_", r"camayoc_[0-9a-f]{64}"),
    ("a JSON Web Token", ".eyJ", r"(?<=[\w-]{12})\.eyJ[\w-]{10,}+\.[\w-]{20}"),
    # A placeholder such as $PASSWORD, <password>, {password} or **** is not a secret.
    ("a password in a URL", "@", r"""://[^\s/:@"]*+:(?![$<{*%\[]|[x.]+@)[^\s/@"]++@"""),
)


def find_secret(text: str) -> str | None:
    """What kind of secret the text holds, if any. The secret itself is never repeated."""
    return next((kind for kind, marker, form in _FORMS if marker in text and re.search(form, text)), None)


# Step 1: the faults that no SHACL target would see.

_VOCABULARIES = (*PREFIXES.values(), SH, OWL, "https://camayoc.local/shapes/")
_SECRET = "This holds what looks like {}. Remove it, and record where the secret is kept instead."


def screen(change: Change, active: ActiveShapes) -> None:
    if "\0" in (change.reason or ""):
        raise UsageError("The reason holds a NUL character, which PostgreSQL cannot store. Remove it.")
    if change.reason and (kind := _secret_in(change.reason)):
        refuse_any([Violation(None, None, "secret", "The reason: " + _SECRET.format(kind))])
    violations = [violation for draft in change.drafts for violation in _faults(draft, active)]
    subjects = [*(draft.iri for draft in change.drafts), *change.forget]
    if len(set(subjects)) < len(subjects):
        advice = "One change may hold one record of a subject. Merge them."
        violations += [
            Violation(iri, None, "one-record", advice) for iri, n in Counter(subjects).items() if n > 1
        ]
    refuse_any(violations)


def fault_of_followed(draft: Draft, active: ActiveShapes) -> str | None:
    """The class and IRI of a followed record are Camayoc's own, so only its text can be at fault."""
    try:
        return next((each.message for each in _faults(draft, active) if each.rule == "secret"), None)
    except CamayocError as error:
        return error.violations[0].message if error.violations else error.message


def _faults(draft: Draft, active: ActiveShapes) -> Iterator[Violation]:
    if draft.consent not in (None, *CONSENTS):
        raise UsageError(f"Unknown consent {draft.consent!r}. Use private, shareable or public.")
    text = _whole_text(draft)
    if len(text) * 4 > limits.RECORD_BYTES < len(text.encode(errors="replace")):
        advice = f"This record is over the limit of {limits.RECORD_BYTES:,} bytes. Shorten or split it."
        refuse_any([Violation(draft.iri[:200], None, "size", advice)], LimitError)
    if kind := _secret_in(text):
        path = next((p for _, p, o in draft.triples if find_secret(terms.text_of(o))), None)
        yield Violation(None if find_secret(draft.iri) else draft.iri, path, "secret", _SECRET.format(kind))
        return
    yield from _misplaced(draft, active)
    yield from _unclassed(draft, active)


def _whole_text(draft: Draft) -> str:
    value = "" if draft.value is NO_VALUE else json.dumps(draft.value, ensure_ascii=False)
    return "\n".join(filter(None, (draft.ntriples, draft.scope, draft.kind, draft.subject, value)))


def _secret_in(text: str) -> str | None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise UsageError("The text is not valid Unicode. Send it as UTF-8.") from None
    return find_secret(text)


def _misplaced(draft: Draft, active: ActiveShapes) -> Iterator[Violation]:
    iri = draft.iri
    if not terms.is_iri(iri):
        yield Violation(iri, None, "iri", "Name the subject with an absolute IRI, such as <urn:example:d1>.")
    if iri.startswith(_VOCABULARIES) or iri in active.vocabulary:
        advice = "This IRI is a term of the vocabulary. Give the record its own, such as <urn:example:d1>."
        yield Violation(iri, None, "vocabulary", advice)
    for subject, predicate, value in draft.triples:
        if isinstance(value, str) and not terms.is_iri(value) and not terms.is_blank(value):
            yield Violation(iri, predicate, "iri", f"Make {shorten(predicate)} an absolute IRI.")
        if predicate == SUBCLASS_OF:
            yield Violation(
                iri, predicate, "vocabulary", "Declare classes with `camayoc shapes add`, not in a record."
            )
        if subject != iri and (
            predicate == PROVENANCE or (predicate == TYPE and _is_record_class(value, active))
        ):
            advice = (
                "A blank node cannot be a record or carry a tag. Give it an IRI and its own cam:provenance."
            )
            yield Violation(iri, predicate, "blank-node", advice)
    is_fact = not active.fact_classes.isdisjoint(draft.classes)
    keys = draft.texts(CAM + "key") if is_fact else []
    if is_fact and len(keys) == 1 and iri != fact_iri(keys[0]):
        advice = f"A fact's IRI follows from its key. Name this one <{fact_iri(keys[0])}>."
        yield Violation(iri, CAM + "key", "fact-iri", advice)
    elif not is_fact and iri.startswith(URN + "fact:"):
        yield Violation(
            iri, TYPE, "fact-iri", "This IRI is a fact's. Make it a cam:Fact, or give it another IRI."
        )


def _is_record_class(value: terms.Term, active: ActiveShapes) -> bool:
    core = active.core.classes if active.core else []
    return any(value in active.subclasses(known) for known in core)


def _unclassed(draft: Draft, active: ActiveShapes) -> Iterator[Violation]:
    stated = draft.objects(TYPE)
    if not stated:
        yield Violation(
            draft.iri, TYPE, "class", f"Give the record a class with rdf:type: {_choices(active)}."
        )
    for term in stated:
        if term not in active.classes:
            name = terms.text_of(term)
            advice = (
                f"{shorten(name)} is not a declared class.{_suggestion(name, active)} Use {_choices(active)}."
            )
            yield Violation(draft.iri, TYPE, "class", advice)


def _choices(active: ActiveShapes) -> str:
    return "one of " + ", ".join(shorten(iri) for iri in active.classes if iri not in active.reserved)


def _suggestion(iri: str, active: ActiveShapes) -> str:
    from difflib import get_close_matches

    by_name = {local_name(known).lower(): known for known in active.classes if known not in active.reserved}
    close = get_close_matches(local_name(iri).lower(), by_name, n=1)
    return f" Did you mean {shorten(by_name[close[0]])}?" if close else ""
