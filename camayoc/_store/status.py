"""The state of a store, read without its indexes."""

from typing import Literal, TypedDict

from camayoc._base.errors import CamayocError
from camayoc._model.vocabulary import PLANE
from camayoc._store.checkout.overlay import Summary
from camayoc._store.ledger import Shelf
from camayoc._store.location import SETTINGS
from camayoc._store.store import Store
from camayoc._store.synced import SYNC_WAITS, SyncStatus, sync_status

PROOF = "proof"
"""The name under which the ledger keeps the digest of the shapes that were last proven."""


class FileProblem(TypedDict):
    source: str
    reason: str


class FollowingStatus(TypedDict):
    """How many ADRs and rules this checkout's files give, how many files those are, and what is wrong."""

    adrs: int
    rules: int
    files: int
    problems: list[FileProblem]


class Status(TypedDict):
    """`records` counts the live ones, leads included. The counts are `None` if the store is unreachable."""

    state: Literal["active", "unproven", "unreachable"]
    store: str
    records: int | None
    to_review: int | None
    refusals: int | None
    tx: int | None
    message: str
    following: FollowingStatus | None
    sync: SyncStatus | None


class Plane(TypedDict):
    name: str
    graph: str | None
    tags: list[str]
    trusted: bool
    records: int


def status(store: Store) -> Status:
    ledger = store.view
    with ledger.reading():
        proven = ledger.meta(PROOF) == store.gate.shapes.digest
        leads, team = ledger.count(Shelf.QUARANTINE), sync_status(store)
        return {
            "state": "active" if proven else "unproven",
            "store": str(store.directory),
            "records": ledger.count(Shelf.TRUSTED) + leads,
            "to_review": leads,
            "refusals": store.gate.refusals,
            "tx": ledger.head().tx,
            "message": _message(store, proven) + f" {SYNC_WAITS}" * team["waiting"],
            "following": following_status(ledger.overlay.summary),
            "sync": team,
        }


def following_status(summary: Summary) -> FollowingStatus:
    return {
        "adrs": summary.adrs,
        "rules": summary.rules,
        "files": len(summary.files),
        "problems": [{"source": source, "reason": reason} for source, reason in summary.problems],
    }


def _message(store: Store, proven: bool) -> str:
    gate = "The gate is proven." if proven else "The gate is not proven. Run `camayoc bootstrap`."
    try:
        _ = store.settings
    except CamayocError:
        # Not the parser's words: they can quote the file, and this goes into an agent's context.
        return f"{gate} {SETTINGS} cannot be read as TOML, so agents cannot write until it is mended."
    return gate


def unreachable(where: str, cause: str) -> Status:
    return {
        "state": "unreachable",
        "store": where,
        "records": None,
        "to_review": None,
        "refusals": None,
        "tx": None,
        "message": f"Memory could not be read. {cause}",
        "following": None,
        "sync": None,
    }


def planes(store: Store) -> list[Plane]:
    view = store.view
    with view.reading():
        trusted, leads = (view.count(shelf) for shelf in (Shelf.TRUSTED, Shelf.QUARANTINE))
    return [
        {
            "name": "trusted",
            "graph": None,
            "tags": ["declared", "observed"],
            "trusted": True,
            "records": trusted,
        },
        {
            "name": "quarantine",
            "graph": PLANE + "inferred",
            "tags": ["inferred"],
            "trusted": False,
            "records": leads,
        },
    ]
