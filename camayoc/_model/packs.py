"""A pack's manifest, and verifying records and packs with no store."""

from typing import Any, NamedTuple, TypedDict

from camayoc._base.errors import UsageError
from camayoc._model.change import Consent
from camayoc._model.envelopes import Envelope, Invalid, Keys, pinned
from camayoc._model.record import ENVELOPE_VERSION
from camayoc._model.signing import Signer, new_seed

_VERSION = "camayoc/manifest/v1"


class Signature(TypedDict):
    alg: str
    public_key: str
    value: str


class SignedRecord(TypedDict):
    """A record as it travels: a RememberKit envelope."""

    version: str
    id: str
    subject: str | None
    agent: str | None
    kind: str
    scope: str | None
    consent: Consent
    content: Any
    timestamp: str
    supersedes: str | None
    revoked: bool
    signature: Signature


class SharedPack(TypedDict):
    version: str
    agent: str
    subject: str | None
    records: list[SignedRecord]
    manifest: SignedRecord


class Manifest(NamedTuple):
    """The signed list of what a pack holds, which shows a dropped record or a rollback.

    `sequence` is the sender's latest transaction. `selection` names the filters, and is empty for none.
    `hints` has, by a fact's record id, the sources that it is grounded on at the sender's.
    """

    sender: bytes
    store: str
    subject: str | None
    sequence: int
    selection: str
    ids: list[str]
    hints: dict[str, str]

    @classmethod
    def of(cls, envelope: Envelope) -> "Manifest":
        members, content = envelope.members, envelope.members["content"]
        if (
            members["kind"] != "manifest"
            or not isinstance(content, dict)
            or content.get("version") != _VERSION
        ):
            raise Invalid(f"it is not a {_VERSION}")
        sequence, selection, ids, hints = (
            content.get(name) for name in ("sequence", "selection", "ids", "hints")
        )
        if not (type(sequence) is int and isinstance(ids, list) and isinstance(hints, dict)):
            raise Invalid("it is malformed")
        if not all(isinstance(text, str) for text in (members["agent"], selection, *ids, *hints.values())):
            raise Invalid("it is malformed")
        return cls(
            envelope.signer, members["agent"], members["subject"], sequence, str(selection), ids, hints
        )

    def seal(self, signer: Signer, time: str) -> dict[str, Any]:
        listed = {
            "sequence": self.sequence,
            "selection": self.selection,
            "ids": self.ids,
            "hints": self.hints,
        }
        members = {"agent": self.store, "subject": self.subject, "timestamp": time, "consent": "shareable"}
        return Envelope.seal(
            signer, kind="manifest", content={"version": _VERSION, **listed}, **members
        ).as_json()


# Verifying records and packs, with no store. It fails closed, and no input makes it raise.

UNLISTED = "signer is not in the trusted-issuer set"
NO_MANIFEST = "it has no manifest, so it may be incomplete or out of date"


class RecordVerdict(TypedDict):
    valid: bool
    reason: str


class PackVerdict(RecordVerdict):
    """`complete` is true only if a signed manifest shows that nothing was dropped."""

    count: int
    broken_at: int | None
    complete: bool
    warnings: list[str]


class Pack(NamedTuple):
    """A pack that has been verified."""

    envelopes: list[Envelope]
    manifest: Manifest | None


class Broken(Invalid):
    def __init__(self, reason: str, index: int) -> None:
        super().__init__(reason)
        self.index = index


def generate_keypair() -> tuple[bytes, bytes]:
    """Return a new Ed25519 private seed and its public key, 32 bytes each."""
    seed = new_seed()
    return seed, Signer(seed).public_key


def verify_record(record: object, trusted_keys: Keys = None) -> RecordVerdict:
    """Return whether one record is intact and signed by one of `trusted_keys`, raw or in base64.

    Bad input raises nothing: it is not `valid`, and `reason` says why.
    """
    try:
        _trusted(record, _required(trusted_keys))
    except Invalid as error:
        return {"valid": False, "reason": str(error)}
    return {"valid": True, "reason": "record valid"}


def verify_pack(pack: object, trusted_keys: Keys = None) -> PackVerdict:
    """Return whether every record of a pack, or of a bare list, verifies, and whether its manifest does.

    Bad input raises nothing: it is not `valid`, and `reason` says why.
    """
    records = pack.get("records") if isinstance(pack, dict) else pack
    count = len(records) if isinstance(records, list) else 0
    try:
        complete = open_pack(pack, trusted_keys).manifest is not None
    except Invalid as error:
        index = error.index if isinstance(error, Broken) else None
        return {
            "valid": False,
            "reason": str(error),
            "count": count,
            "broken_at": index,
            "complete": False,
            "warnings": [],
        }
    return {
        "valid": True,
        "reason": "pack intact" if complete else f"every record is valid, but {NO_MANIFEST}",
        "count": count,
        "broken_at": None,
        "complete": complete,
        "warnings": [] if complete else [NO_MANIFEST],
    }


def as_pack(data: object) -> object:
    """One record may travel alone."""
    return [data] if isinstance(data, dict) and "records" not in data and "id" in data else data


def open_pack(pack: object, trusted_keys: Keys) -> Pack:
    wrapper = {"version": ENVELOPE_VERSION, "records": pack} if isinstance(pack, list) else pack
    if not isinstance(wrapper, dict):
        raise Invalid("malformed: not a pack")
    if not isinstance(wrapper.get("records"), list):
        raise Invalid("malformed: records is not a list")
    keys = _required(trusted_keys)
    envelopes: dict[str, Envelope] = {}
    for index, record in enumerate(wrapper["records"]):
        try:
            envelope = _trusted(record, keys)
        except Invalid as error:
            raise Broken(str(error), index) from None
        if envelope.id in envelopes:
            raise Broken("a record is repeated", index)
        envelopes[envelope.id] = envelope
    if wrapper.get("version") != ENVELOPE_VERSION:
        raise Invalid(f"unsupported pack version: only {ENVELOPE_VERSION} is read")
    if not wrapper.keys() <= {"version", "agent", "subject", "records", "manifest"}:
        raise Invalid("malformed: the pack has a member that is not signed")
    manifest = _manifest(wrapper, list(envelopes), keys) if "manifest" in wrapper else None
    for index, envelope in enumerate(envelopes.values()):
        target = envelopes.get(envelope.target or "")
        same_name = target and target.members["agent"] == envelope.members["agent"]
        if target and same_name and target.signer != envelope.signer:
            raise Broken("a record supersedes another key's, under that key's name", index)
    return Pack(list(envelopes.values()), manifest)


def _manifest(wrapper: dict[str, Any], ids: list[str], keys: set[bytes]) -> Manifest:
    try:
        manifest = Manifest.of(_trusted(wrapper["manifest"], keys))
    except Invalid as error:
        raise Invalid(f"manifest: {error}") from None
    if (wrapper.get("agent"), wrapper.get("subject")) != (manifest.store, manifest.subject):
        raise Invalid("the pack's agent or subject is not the one that was signed")
    if missing := set(manifest.ids).difference(ids):
        raise Invalid(f"{len(missing)} of the records in the manifest were dropped from the pack")
    if len(ids) > len(set(manifest.ids)):
        raise Invalid("the pack holds a record that its manifest does not list")
    return manifest


def _required(trusted_keys: Keys) -> set[bytes]:
    try:
        keys = pinned(trusted_keys)
    except UsageError as error:
        raise Invalid(f"no trusted issuer keys supplied. {error}") from None
    if not keys:
        raise Invalid("no trusted issuer keys supplied")
    return keys


def _trusted(record: object, keys: set[bytes]) -> Envelope:
    envelope = Envelope.open(record)
    if envelope.signer not in keys:
        raise Invalid(UNLISTED)
    return envelope
