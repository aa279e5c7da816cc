"""Checking a ledger from its rows up. Damage is an answer here, never an error."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypedDict

from camayoc._base.errors import BusyError, UnreachableError
from camayoc._base.files import StrPath
from camayoc._governance.audit import checkpoints
from camayoc._governance.audit.checks import AuditProblem, Chain, Problems, Records
from camayoc._model.signing import to_base64
from camayoc._store.ledger import Ledger, inspection
from camayoc._store.shacl import engines, validation
from camayoc._store.shacl.active_shapes import ActiveShapes
from camayoc._store.store import Store


class Signatory(TypedDict):
    """A key in base64, the names under which it wrote, and how much it signed."""

    public_key: str
    actors: list[str]
    transactions: int
    records: int


class Audit(TypedDict):
    """`records` counts every version. `validated` is false if damage kept pySHACL from running."""

    ok: bool
    problems: list[AuditProblem]
    problems_omitted: int
    transactions: int
    records: int
    live: int
    purged: int
    validated: bool
    signers: list[Signatory]


def audit(store: Store, checkpoint: StrPath | Mapping[str, Any] | None) -> Audit:
    store.identity.require_owner("audit the store")
    claimed = None if checkpoint is None else checkpoints.read(checkpoint)
    ledger, problems, signed = store.ledger, Problems(), False
    with ledger.reading():
        with _reading("checkpoint", problems):
            signed = claimed is not None and checkpoints.check(claimed, ledger, problems)
        before = problems.count
        chain, records = check_rows(ledger, problems)
        # The gate's readers trust the rows, and the shapes themselves may be what was changed.
        validated = problems.count == before and _validate(ledger, problems)
    if claimed and signed:
        checkpoints.check_signer(claimed, chain.signers, store, problems)
    return {
        "ok": not problems.count,
        "problems": problems.kept,
        "problems_omitted": problems.count - len(problems.kept),
        "transactions": chain.length,
        "records": records.count,
        "live": records.live,
        "purged": records.purged,
        "validated": validated,
        "signers": _signatories(chain, records),
    }


def check_rows(ledger: Ledger, problems: Problems) -> tuple[Chain, Records]:
    """All of an audit but the shapes and the checkpoint. Call it inside `Ledger.reading`."""
    chain = Chain(problems)
    with _reading("transactions", problems):
        chain.check(ledger)
    records = Records(chain, problems)
    with _reading("records and links", problems):
        records.check(ledger)
    with _reading("meta", problems):
        refusals = ledger.meta("refusals")
        if refusals is not None and not (isinstance(refusals, str) and refusals.isdecimal()):
            problems.add("meta", "The count of refusals is not a number.")
    with _reading("database", problems):
        for fault in inspection.file_faults(ledger):
            problems.add("database", f"SQLite reports: {fault}")
    return chain, records


def _validate(ledger: Ledger, problems: Problems) -> bool:
    try:
        active = ActiveShapes.of(ledger)
        if active.core is None:
            problems.add("shapes", "The store has no core shapes.")
            return False
        for violation in validation.judge_all(ledger, active, engines.reference):
            problem = f"It breaks {violation.rule}: {violation.message}"
            if violation.record and (record := ledger.live(violation.record)):
                problems.in_record(record.id, record.added, problem, record.iri)
            else:
                problems.add("shapes", problem, iri=violation.record)
    except BusyError:
        raise
    except Exception as error:  # noqa: BLE001 (a forger's shapes can make pySHACL raise anything)
        problems.add("shapes", f"pySHACL gave no verdict: {error}")
        return False
    return True


@contextmanager
def _reading(place: str, problems: Problems) -> Iterator[None]:
    try:
        yield
    except BusyError:
        raise
    except UnreachableError as error:
        problems.add(place, error.message)


def _signatories(chain: Chain, records: Records) -> list[Signatory]:
    return [
        {
            "public_key": to_base64(bytes.fromhex(key)),
            "actors": sorted(chain.signers.get(key, {})),
            "transactions": sum(chain.signers.get(key, {}).values()),
            "records": records.signers[key],
        }
        for key in dict.fromkeys([*chain.signers, *records.signers])
    ]
