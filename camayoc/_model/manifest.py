"""The signed list of what a pack holds, which shows a dropped record or a rollback."""

from typing import Any, NamedTuple

from camayoc._model.envelopes import Envelope, Invalid
from camayoc._model.signing import Signer

_VERSION = "camayoc/manifest/v1"


class Manifest(NamedTuple):
    """`sequence` is the sender's latest transaction. `selection` names the filters, and is empty for none.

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
