"""`memory.notes`: anything worth keeping that is neither a decision nor a fact."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypedDict, cast

from camayoc._base.errors import CamayocError, UsageError
from camayoc._base.strict_json import compact, refuse_deep_json
from camayoc._knowledge.paths import checked_globs, paths_of
from camayoc._model import canonical
from camayoc._model.change import Change, Consent, Operation, Provenance, Write, WriterRole, provenance_of
from camayoc._model.envelopes import Envelope, Invalid, parse_signed
from camayoc._model.packs import SignedRecord
from camayoc._model.record import CONSENTS, Draft, Record, Tag, Values
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import CAM, NOTE, PATH, RDF, TYPE, URN, mint, nfc
from camayoc._store.attribution import attribution, warned
from camayoc._store.gate import authority
from camayoc._store.store import Store

_REMEMBER = Operation("remember", for_agents=True)

CONTENT, WRAPS = CAM + "content", CAM + "wraps"

_FINGERPRINT = CAM + "fingerprint"
_DEFAULT_KIND = "fact"


class Note(TypedDict):
    """`wraps` is the plain RememberKit record that an imported note came as, unchanged."""

    id: str
    iri: str
    content: Any
    kind: str
    scope: str | None
    consent: Consent
    subject: str | None
    provenance: Provenance | None
    writer: str
    writer_role: WriterRole
    evidence: str | None
    evidence_absent: bool
    timestamp: str
    wraps: SignedRecord | None
    paths: list[str]


class Notes:
    """Notes are private unless their writer says otherwise. `subject` is whom they concern by default."""

    def __init__(self, store: Store, subject: str | None) -> None:
        self._store = store
        self._subject = subject

    def remember(
        self,
        content: Any,
        *,
        kind: str | None = None,
        subject: str | None = None,
        path: str | Iterable[str] = (),
        supersedes: str | None = None,
        provenance: str | None = None,
        evidence: str | None = None,
        by: str | None = None,
        scope: str | None = None,
        consent: str | None = None,
    ) -> Write:
        """Keep text or any JSON value. `supersedes` names the note that this one corrects.

        `path` gives the globs that it concerns, from the project's root. A correction keeps them by default.
        Returns its IRI and `status`. Raises `UsageError` if the content is not JSON or `supersedes` is not
        a note, and `RefusedError` if it breaks a shape, as it does without `provenance`.
        """
        store, tag, value = self._store, self._store.tag(provenance, evidence, by), json_copy(content)
        if kind in ("tombstone", "manifest"):
            raise UsageError(f"The kind {kind!r} has a meaning in packs. Choose another.")
        given = checked_globs(path, store.project)

        def plan() -> Change:
            old = self._corrected(supersedes, value) if supersedes else None
            known = old.members if old else {"kind": _DEFAULT_KIND, "subject": self._subject}
            members: dict[str, Any] = {
                "kind": kind or known["kind"],
                "subject": known["subject"] if subject is None else subject,
            }
            paths = given or (paths_of(old) if old else [])
            same = old or self._same(value, scope, paths, **members)
            # Random, since a shared correction keeps the IRI of what may have been private.
            iri = same.iri if same else f"{URN}note:{os.urandom(10).hex()}"
            draft = note_draft(iri, value, tag, paths=paths, scope=scope, consent=consent, **members)
            if same and not old and consent in (None, same.members["consent"]):
                store.gate.admit(Change(_REMEMBER, [draft]), dry_run=True)
                if provenance == same.provenance or authority.is_beyond(
                    draft, same, store.identity, store.ledger
                ):
                    draft = same.as_draft()
            return Change(_REMEMBER, [draft])

        return warned(store.gate.admit(plan).writes[0], [tag], store)

    def _corrected(self, ref: str, value: Any) -> Record:
        """An id that was corrected already will do if this is that same correction again."""
        named = self._store.resolve(ref)
        live = None if named.purged else self._store.ledger.live(named.iri)
        record = live if live and _holds(live, value) else self._store.resolve_live(ref)
        if NOTE not in record.classes:
            raise UsageError(f"{ref!r} is a {record.class_name}, and a note can correct only a note.")
        return record

    def _same(
        self, value: Any, scope: str | None, paths: Sequence[str], kind: str, subject: str | None
    ) -> Record | None:
        alike = self._store.ledger.linking_to(_fingerprint(value, kind, subject), _FINGERPRINT)
        # Any writer can put a fingerprint on any note, so it only says where to look.
        notes = (record for record in alike if NOTE in record.classes and _holds(record, value))
        notes = (note for note in notes if set(paths_of(note)) == set(paths))
        return next((note for note in notes if scope in (None, note.members["scope"])), None)

    def list(
        self,
        *,
        scope: str | None = None,
        kind: str | None = None,
        subject: str | None = None,
        min_consent: str | None = None,
    ) -> Sequence[Note]:
        """Return the live notes that match every filter exactly, leads included; oldest first.

        Raises `UsageError` for an unknown `min_consent`.
        """
        levels = consents_from(min_consent or CONSENTS[0])
        wanted = {"scope": scope, "kind": kind, "subject": subject}
        project = self._store.project
        return [
            _describe(record, project)
            for record in self._store.ledger.linking_to(NOTE, TYPE)
            if record.members["consent"] in levels
            if all(given in (None, record.members[name]) for name, given in wanted.items())
        ]


def note_draft(
    iri: str, value: Any, tag: Tag, *, wraps: str | None = None, paths: Iterable[str] = (), **members: Any
) -> Draft:
    properties: dict[str, Values] = {
        CONTENT: Literal(value) if isinstance(value, str) else Literal(compact(value), RDF + "JSON"),
        _FINGERPRINT: None if wraps else _fingerprint(value, members["kind"], members["subject"]),
        WRAPS: Literal(wraps, RDF + "JSON") if wraps else None,
        PATH: map(Literal, paths),
    }
    return Draft.of(iri, NOTE, tag, properties, value=value, **members)


def json_copy(content: Any) -> Any:
    """The value as every reader of its signed form will see it."""
    try:
        text = canonical.of_any(content)
        refuse_deep_json(text)
        value = json.loads(text)
        # A float such as 1e20 is spelt as an integer, and read back as one that is too large.
        canonical.of_any(value)
    except (ValueError, TypeError, RecursionError) as error:
        raise UsageError(
            f"The content cannot be signed as JSON: {error}. Write large numbers as text."
        ) from None
    return value


def consents_from(least: str) -> tuple[str, ...]:
    if least not in CONSENTS:
        raise UsageError(f"Unknown consent {least!r}. Use private, shareable or public.")
    return CONSENTS[CONSENTS.index(least) :]


def _fingerprint(value: Any, kind: str, subject: str | None) -> str:
    return mint("content", canonical.of_any(value), kind, subject or "")


def _content(record: Record) -> Any:
    """A note that was written as RDF has only its triple."""
    return record.members["content"].get("value", record.text(CONTENT))


def _holds(record: Record, value: Any) -> bool:
    """By spelling, since Python takes `true` for 1."""
    return nfc(canonical.of_any(_content(record))) == nfc(canonical.of_any(value))


def _wrapped(record: Record) -> SignedRecord | None:
    """Any writer can use the property, so only an envelope that verifies counts."""
    text = record.text(WRAPS)
    try:
        return cast("SignedRecord", Envelope.open(parse_signed(text, WRAPS)).as_json()) if text else None
    except (CamayocError, Invalid):
        return None


def _describe(record: Record, project: Path) -> Note:
    members, attributed = record.members, attribution(record, project)
    return {
        "id": record.id,
        "iri": record.iri,
        "content": _content(record),
        "kind": members["kind"],
        "scope": members["scope"],
        "consent": members["consent"],
        "subject": members["subject"],
        "provenance": provenance_of(record),
        "writer": record.writer.name,
        "writer_role": attributed["writer"]["role"],
        "evidence": attributed["evidence"],
        "evidence_absent": attributed["evidence_absent"],
        "timestamp": record.time,
        "wraps": _wrapped(record),
        "paths": paths_of(record),
    }
