"""What is asked of the gate, and what it answers."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple, NotRequired, TypedDict, cast

from camayoc._base.errors import RefusedError, Violation
from camayoc._model.record import Description, Draft, Record

Provenance = Literal["declared", "observed", "inferred"]
Consent = Literal["private", "shareable", "public"]
WriterRole = Literal["owner", "agent"]
WriteStatus = Literal["recorded", "unchanged", "challenge"]


class Operation(NamedTuple):
    """A kind of change and its authority, declared beside the function that makes it.

    `name` is what the log shows. `makes` lists the reserved classes that its drafts may have. One that
    `overrides` is never held as a challenge, and one that `repeats` writes even what is unchanged.
    """

    name: str
    for_agents: bool = False
    makes: tuple[str, ...] = ()
    overrides: bool = False
    repeats: bool = False


class Change(NamedTuple):
    """One transaction's worth of intent.

    `forget` names subjects to end with a tombstone. Grounds and beliefs end with the claim that they
    are bound to, except those whose IRIs are in `keep`. `purge` lists the ids of records and the digests
    of reasons whose text is to be erased. A change that speaks for another key lists in `endable` the ids
    of the only records that it may end or supersede. `tombstones` have the links to keep, for subjects
    in `forget`. `remains` are tombstones of subjects that are not live, such as those that outlast a purge.
    """

    operation: Operation
    drafts: Sequence[Draft] = ()
    forget: Sequence[str] = ()
    reason: str | None = None
    keep: Collection[str] = ()
    purge: Sequence[str] = ()
    endable: Collection[str] | None = None
    tombstones: Sequence[Description] = ()
    remains: Sequence[Draft] = ()


class Step(NamedTuple):
    """A draft, and the record of its subject that it would end."""

    draft: Draft
    current: Record | None

    @property
    def live(self) -> Record | None:
        current = self.current
        return current if current and not current.purged and not current.is_tombstone else None


class Write(TypedDict):
    """The result of writing one subject. A `challenge` has the id and IRI of the challenge that holds it.

    `source` is the file of a decision that was written as an ADR.
    """

    id: str | None
    iri: str
    tx: int | None
    status: WriteStatus
    warnings: NotRequired[list[str]]
    source: NotRequired[str]


class Receipt(NamedTuple):
    """`writes` has one entry for each draft, in order. A dry run has no `tx`, and no id for new records."""

    tx: int | None
    writes: list[Write]
    forgotten: list[str]
    challenge: str | None = None

    def tally(self, status: WriteStatus) -> int:
        return sum(write["status"] == status for write in self.writes)


def refuse_any(violations: Sequence[Violation], error: type[RefusedError] = RefusedError) -> None:
    if violations:
        raise error("Refused; nothing was written.", list(dict.fromkeys(violations)))


def provenance_of(record: Description) -> Provenance | None:
    """The tag of a record that the gate admitted, which is never any other text."""
    return cast("Provenance | None", record.provenance)
