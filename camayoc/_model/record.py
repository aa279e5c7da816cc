"""A signed record in its RememberKit v0 envelope.

`body` is the canonical JSON of the ten members that the id covers, so the id is its SHA-256 and the
signature is over the id's raw bytes. Whatever Camayoc adds is inside `content`.
"""

import hashlib
import json
import os
from typing import Any, NamedTuple

from camayoc._model import canonical, terms
from camayoc._model.description import Description
from camayoc._model.draft import NO_VALUE, Draft
from camayoc._model.signing import Signer, from_base64, to_base64
from camayoc._model.terms import Triple

ENVELOPE_VERSION = "rememberkit/v0"
CONTENT_VERSION = "camayoc/v1"
SHORT_ID = 12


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
        cls, draft: Draft, *, signer: Signer, writer: Writer, agent: str, time: str, previous: str | None
    ) -> "Record":
        """Sign a draft as the record that follows `previous`, the id of its subject's latest."""
        content = {
            "version": CONTENT_VERSION,
            "iri": draft.iri,
            "triples": draft.ntriples,
            "writer": {"name": writer.name, "role": writer.role},
            # Without it, a guess at private content could be confirmed against the id.
            "salt": os.urandom(16).hex(),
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
        return str(self.members["content"]["iri"])

    @property
    def ntriples(self) -> str:
        return str(self.members["content"]["triples"])

    @property
    def triples(self) -> list[Triple]:
        if self._triples is None:
            self._triples = terms.decode(self.ntriples)
        return self._triples

    @property
    def writer(self) -> Writer:
        return Writer(**self.members["content"]["writer"])

    @property
    def time(self) -> str:
        return str(self.members["timestamp"])

    @property
    def previous(self) -> str | None:
        """The id of the record that this one ended."""
        named = self.members["supersedes"]
        return from_base64(named).hex() if named else None

    def as_draft(self) -> Draft:
        """The same content, ready to be written again with nothing left to inherit."""
        chosen = {name: self.members[name] or "" for name in ("scope", "consent", "kind", "subject")}
        return Draft(self.iri, self.triples, value=self.members["content"].get("value", NO_VALUE), **chosen)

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
