"""A record: one subject with its triples, as a draft and then signed in its RememberKit v0 envelope.

`body` is the canonical JSON of the ten members that the id covers, so the id is its SHA-256 and the
signature is over the id's raw bytes. Whatever Camayoc adds is inside `content`.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, Final, NamedTuple

from camayoc._model import canonical, terms
from camayoc._model.signing import Signer, from_base64, to_base64
from camayoc._model.terms import Literal, Term, Triple
from camayoc._model.vocabulary import (
    CAM,
    DECLARED_BY,
    EVIDENCE,
    LABEL,
    PROVENANCE,
    TOMBSTONE,
    TYPE,
    local_name,
)

_TRUSTED_TAGS = ([Literal("declared")], [Literal("observed")])
_HEADLINES = (LABEL, CAM + "chose", CAM + "key", CAM + "content", CAM + "identifier", CAM + "falsifier")


class Description:
    """One named subject with its triples. `ntriples` is their signed spelling."""

    __slots__ = ("_classes",)
    _classes: list[str] | None

    @property
    def iri(self) -> str:
        raise NotImplementedError

    @property
    def triples(self) -> list[Triple]:
        raise NotImplementedError

    @property
    def ntriples(self) -> str:
        raise NotImplementedError

    def objects(self, predicate: str) -> list[Term]:
        return [o for s, p, o in self.triples if p == predicate and s == self.iri]

    def texts(self, predicate: str) -> list[str]:
        """The values of a property as text, whether literals or IRIs."""
        return [*map(terms.text_of, self.objects(predicate))]

    def text(self, predicate: str) -> str | None:
        for s, p, o in self.triples:
            if p == predicate and s == self.iri:
                return terms.text_of(o)
        return None

    def links(self, predicate: str) -> list[str]:
        """The IRIs among the values of a property."""
        return [o for o in self.objects(predicate) if isinstance(o, str) and not terms.is_blank(o)]

    @property
    def classes(self) -> list[str]:
        if self._classes is None:
            self._classes = self.links(TYPE)
        return self._classes

    @property
    def class_name(self) -> str:
        return local_name(min(self.classes, default="Record"))

    @property
    def provenance(self) -> str | None:
        return self.text(PROVENANCE)

    @property
    def trusted(self) -> bool:
        """Fails closed: anything but exactly one trusted tag belongs in quarantine."""
        return self.objects(PROVENANCE) in _TRUSTED_TAGS

    @property
    def is_tombstone(self) -> bool:
        return TOMBSTONE in self.classes

    @property
    def headline(self) -> str:
        """The text that best stands for the subject in a list."""
        return next(filter(None, map(self.text, _HEADLINES)), self.iri)

    @property
    def claim(self) -> str:
        """The headline with what it asserts, for setting one record beside another."""
        headline = self.headline
        asserted = self.text(CAM + "value") or self.text(CAM + "chose")
        return f"{headline}: {asserted}" if asserted and asserted != headline else headline

    def scoped_triples(self, scope: str) -> list[Triple]:
        """The triples with `scope` in each blank node's label, so that records can share a graph."""
        if "_:" not in self.ntriples:
            return self.triples
        return [
            (_scoped(s, scope), p, _scoped(o, scope) if isinstance(o, str) else o) for s, p, o in self.triples
        ]

    def scoped_ntriples(self, scope: str) -> str:
        return terms.encode(self.scoped_triples(scope)) if "_:" in self.ntriples else self.ntriples


def _scoped(node: str, scope: str) -> str:
    return f"_:r{scope}{node[2:]}" if node.startswith("_:") else node


CONSENTS = ("private", "shareable", "public")
"""From the least permissive to the most."""

NO_VALUE: Final[Any] = object()
"""A record has no JSON value. `None` is a value: JSON's null."""

Values = Term | Iterable[Term] | None


class Tag(NamedTuple):
    """How something is known. Nothing is checked here; that is the gate's work."""

    provenance: str | None
    evidence: str | None = None
    by: str | None = None

    def triples(self, iri: str) -> list[Triple]:
        pairs = zip((PROVENANCE, EVIDENCE, DECLARED_BY), self, strict=True)
        return [(iri, predicate, Literal(text)) for predicate, text in pairs if text is not None]


class Draft(Description):
    """Triples, and the members of the envelope that a writer chooses. Those left `None` are inherited.

    An empty `scope` or `subject` (whom the record concerns) means none. `value` is a note's JSON.
    A draft that arrived from another store is `signed` already, and goes into the ledger as that record.
    One that restores an earlier record keeps that record's `writer` and `commit`.
    """

    __slots__ = (
        "_iri",
        "_ntriples",
        "_triples",
        "commit",
        "consent",
        "kind",
        "scope",
        "signed",
        "subject",
        "value",
        "writer",
    )

    def __init__(
        self,
        iri: str,
        triples: Iterable[Triple],
        *,
        scope: str | None = None,
        consent: str | None = None,
        kind: str | None = None,
        subject: str | None = None,
        value: Any = NO_VALUE,
    ) -> None:
        self._iri = iri
        self._classes = None
        self._triples = list(dict.fromkeys(triples))
        self._ntriples = terms.encode(self._triples) if self._triples else ""
        self.scope = scope
        self.consent = consent
        self.kind = kind
        self.subject = subject
        self.value = value
        self.signed: Record | None = None
        self.writer: Writer | None = None
        self.commit: str | None = None

    @classmethod
    def of(
        cls, iri: str, of_class: str, tag: Tag, properties: Mapping[str, Values], **members: Any
    ) -> "Draft":
        """A draft from its properties, each with one term, several, or `None`."""
        triples: list[Triple] = [(iri, TYPE, of_class), *tag.triples(iri)]
        for predicate, values in properties.items():
            several = [values] if isinstance(values, str | Literal) else values or ()
            triples += [(iri, predicate, term) for term in several]
        return cls(iri, triples, **members)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Draft":
        members = dict(data)
        return cls(members.pop("iri"), terms.decode(members.pop("triples")), **members)

    def as_json(self) -> dict[str, Any]:
        return {"iri": self.iri, "triples": self.ntriples, **self._members()}

    def with_triples(self, triples: Iterable[Triple]) -> "Draft":
        return Draft(self.iri, triples, **self._members())

    def with_members(self, *, scope: str | None, consent: str, kind: str, subject: str | None) -> "Draft":
        draft = Draft(
            self.iri, (), scope=scope, consent=consent, kind=kind, subject=subject, value=self.value
        )
        draft._triples, draft._ntriples, draft._classes = self._triples, self._ntriples, self._classes
        draft.signed, draft.writer, draft.commit = self.signed, self.writer, self.commit
        return draft

    def _members(self) -> dict[str, Any]:
        members = {"scope": self.scope, "consent": self.consent, "kind": self.kind, "subject": self.subject}
        return members if self.value is NO_VALUE else {**members, "value": self.value}

    @property
    def iri(self) -> str:
        return self._iri

    @property
    def triples(self) -> list[Triple]:
        return self._triples

    @property
    def ntriples(self) -> str:
        return self._ntriples


def literal(text: str | None) -> Literal | None:
    return None if text is None else Literal(text)


ENVELOPE_VERSION = "rememberkit/v0"
CONTENT_VERSION = "camayoc/v1"
SHORT_ID = 12

# The commit follows the salt, because the first release refuses a pack whose content has another member.
_SALT_WITH_COMMIT = re.compile(r"[0-9a-f]{32}@([0-9a-f]{40}|[0-9a-f]{64})")


class Writer(NamedTuple):
    """Who wrote a record, and whether as the `owner` or as an `agent`."""

    name: str
    role: str


class Record(Description):
    """A record, and the transactions that `added` and `ended` it in this ledger.

    A purged record has an id, a signer and a place in history, and no body to read.
    """

    __slots__ = ("_members", "_triples", "added", "body", "ended", "id", "signature", "signer")

    def __init__(
        self,
        id: str,
        body: str | None,
        signer: bytes,
        signature: bytes,
        added: int = 0,
        ended: int | None = None,
    ) -> None:
        self.id = id
        self._classes = None
        self.body = body
        self.signer = signer
        self.signature = signature
        self.added = added
        self.ended = ended
        self._members: dict[str, Any] | None = None
        self._triples: list[Triple] | None = None

    @classmethod
    def sign(
        cls,
        draft: Draft,
        *,
        signer: Signer,
        writer: Writer,
        agent: str,
        time: str,
        previous: str | None,
        commit: str | None = None,
    ) -> "Record":
        """Sign a draft as the record that follows `previous`, the id of its subject's latest."""
        content = {
            "version": CONTENT_VERSION,
            "iri": draft.iri,
            "triples": draft.ntriples,
            "writer": {"name": writer.name, "role": writer.role},
            # Without it, a guess at private content could be confirmed against the id.
            "salt": os.urandom(16).hex() + (f"@{commit}" if commit else ""),
            **({"restores": draft.signed.id} if draft.signed else {}),
        }
        members = {
            "version": ENVELOPE_VERSION,
            "subject": draft.subject,
            "agent": agent,
            "kind": draft.kind,
            "scope": draft.scope,
            "consent": draft.consent,
            "content": content if draft.value is NO_VALUE else {**content, "value": draft.value},
            "timestamp": time,
            "supersedes": to_base64(bytes.fromhex(previous)) if previous else None,
            "revoked": draft.is_tombstone,
        }
        body = canonical.of_plain(members) if draft.value is NO_VALUE else canonical.of_any(members)
        digest = hashlib.sha256(body.encode()).digest()
        record = cls(digest.hex(), body, signer.public_key, signer.sign(digest))
        record._members, record._triples, record._classes = members, draft.triples, draft.classes
        return record

    @property
    def members(self) -> dict[str, Any]:
        """The ten members that the id covers."""
        if self._members is None:
            assert self.body is not None, f"record {self.id} was purged"
            self._members = json.loads(self.body)
        return self._members

    @property
    def purged(self) -> bool:
        return self.body is None

    @property
    def iri(self) -> str:
        return str((self._members or self.members)["content"]["iri"])

    @property
    def ntriples(self) -> str:
        return str(self.members["content"]["triples"])

    @property
    def triples(self) -> list[Triple]:
        if self._triples is None:
            self._triples = terms.decode(self.ntriples)
        return self._triples

    def objects(self, predicate: str) -> list[Term]:
        """A pass over many records wants a property or two of each, and need not decode the rest."""
        if self._triples is None:
            return terms.objects_in(self.ntriples, self.iri, predicate)
        return super().objects(predicate)

    @property
    def writer(self) -> Writer:
        return Writer(**self.members["content"]["writer"])

    @property
    def commit(self) -> str | None:
        """The git commit that its writer had checked out, if that is known and the record is not purged."""
        found = None if self.purged else _SALT_WITH_COMMIT.fullmatch(self.members["content"].get("salt", ""))
        return found[1] if found else None

    @property
    def time(self) -> str:
        return str(self.members["timestamp"])

    @property
    def previous(self) -> str | None:
        """The id of the record that this one ended."""
        named = self.members["supersedes"]
        return from_base64(named).hex() if named else None

    @property
    def restores(self) -> str | None:
        """The id of the signed record that this one stands in for, as a ledger holds a record only once."""
        named: str | None = self.members["content"].get("restores")
        return named

    def as_draft(self) -> Draft:
        """The same content, ready to be written again with nothing left to inherit."""
        chosen = {name: self.members[name] or "" for name in ("scope", "consent", "kind", "subject")}
        return Draft(self.iri, self.triples, value=self.members["content"].get("value", NO_VALUE), **chosen)

    def says_the_same_as(self, other: "Record") -> bool:
        return not (self.purged or other.purged) and self.as_draft().as_json() == other.as_draft().as_json()

    def as_restoration(self) -> Draft:
        """A draft that says the same in the same writer's name, and so has the same authority."""
        draft = self.as_draft()
        draft.writer, draft.commit = self.writer, self.commit
        return draft

    def as_arrival(self) -> Draft:
        """A draft that the gate admits as this very record, signature and all."""
        draft = self.as_draft()
        draft.signed = self
        return draft

    def as_envelope(self) -> dict[str, Any]:
        """The record as it travels."""
        signature = {
            "alg": "Ed25519",
            "public_key": to_base64(self.signer),
            "value": to_base64(self.signature),
        }
        return {**self.members, "id": to_base64(bytes.fromhex(self.id)), "signature": signature}
