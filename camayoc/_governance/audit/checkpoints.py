"""A signed note of the chain's head. Kept away from the store, it shows what a shorter chain has lost."""

import hashlib
import json
from collections.abc import Collection, Mapping
from typing import Any, TypedDict, cast

from camayoc._base import limits
from camayoc._base.errors import UnreadableError
from camayoc._base.files import StrPath, read_text
from camayoc._governance.audit.checks import Problems
from camayoc._model import canonical
from camayoc._model.signing import from_base64, is_signed, to_base64
from camayoc._store.ledger import Ledger, Transaction, inspection
from camayoc._store.store import Store

_VERSION = "camayoc/checkpoint/v1"
_SIGNED = ("version", "store", "tx", "hash", "time", "signer")


class Checkpoint(TypedDict):
    """`hash` and `time` are those of transaction `tx`. `signer` and `signature` are base64."""

    version: str
    store: str
    tx: int
    hash: str
    time: str
    signer: str
    signature: str


def checkpoint(store: Store) -> Checkpoint:
    store.identity.require_owner("make a checkpoint")
    signer = store.identity.signer
    head, time = store.ledger.tip()
    values = (_VERSION, store.ledger.store_id, head.tx, head.hash, time, to_base64(signer.public_key))
    members = dict(zip(_SIGNED, values, strict=True))
    return cast(Checkpoint, {**members, "signature": to_base64(signer.sign(_digest(members)))})


def read(source: StrPath | Mapping[str, Any]) -> Mapping[str, Any]:
    """What claims to be a checkpoint. Whether it was altered is for `check` to say."""
    advice = "Make one with `camayoc checkpoint > FILE`."
    try:
        found = source if isinstance(source, Mapping) else json.loads(read_text(source, limits.RECORD_BYTES))
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"{source} is not a checkpoint: it is not JSON ({error}). {advice}") from None
    if not isinstance(found, Mapping) or not found.keys() & {"hash", "signature"}:
        raise UnreadableError(f"This is not a checkpoint: it has no hash or signature. {advice}")
    return found


def check(claimed: Mapping[str, Any], ledger: Ledger, problems: Problems) -> bool:
    """Whether the checkpoint is as it was signed. Only then is the ledger compared with it."""
    if not _is_intact(claimed):
        problems.add("checkpoint", "The checkpoint was altered: its signature is not valid.")
        return False
    if claimed["store"] != ledger.meta("store_id"):
        problems.add("checkpoint", f"The checkpoint is of another store, {claimed['store']}.")
        return True
    tx, last = claimed["tx"], 0
    for found in inspection.transactions(ledger):
        last = found[0]
        if last == tx and isinstance(found, Transaction) and found.hash != claimed["hash"]:
            problem = "Its hash is not the checkpoint's: history was rewritten, or branched, here or before."
            problems.in_transaction(tx, problem)
        if last >= tx:
            return True
    problem = f"The tail was cut: the chain ends at tx:{last}, and the checkpoint saw tx:{tx}."
    problems.in_transaction(last + 1, problem)
    return True


def check_signer(
    claimed: Mapping[str, Any], writers: Collection[str], store: Store, problems: Problems
) -> None:
    """Anyone can sign a changed checkpoint afresh, so the key must be known from somewhere else."""
    key = from_base64(claimed["signer"])
    if key.hex() not in writers and key != store.identity.signer.public_key:
        problem = f"Its signer, {claimed['signer']}, is not your key and has signed no transaction here."
        problems.add("checkpoint", problem)


def _is_intact(claimed: Mapping[str, Any]) -> bool:
    if claimed.keys() != {*_SIGNED, "signature"} or type(claimed["tx"]) is not int:
        return False
    try:
        return is_signed(_digest(claimed), from_base64(claimed["signature"]), from_base64(claimed["signer"]))
    except (ValueError, TypeError):
        return False


def _digest(members: Mapping[str, Any]) -> bytes:
    return hashlib.sha256(canonical.of_plain({name: members[name] for name in _SIGNED}).encode()).digest()
