"""Sharing through git. Each user writes one file of their own, so merges never meet in one."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

from camayoc._base.errors import CamayocError, UnreadableError
from camayoc._base.files import read_text, write_atomically
from camayoc._base.strict_json import compact
from camayoc._governance.sharing.keys import Team, line_that_trusts
from camayoc._governance.sharing.receive import Received, Receiver, is_plain
from camayoc._governance.sharing.send import Selection, gather
from camayoc._model.change import Operation
from camayoc._model.envelopes import Envelope, Invalid, parse_signed
from camayoc._model.packs import Manifest, Pack
from camayoc._model.record import Record
from camayoc._model.signing import to_base64
from camayoc._store import location
from camayoc._store.store import Store

_SYNC = Operation("sync")

# One user's file can change on two branches. Keeping both sides is safe: the later manifest says what counts.
_GITATTRIBUTES = "*.jsonl merge=union\n"


class Unlisted(TypedDict):
    """`line` is what to add to the settings to trust `key`."""

    file: str
    key: str
    line: str


class Synced(Received):
    """`file` is this user's own, which holds `shared` records and withdrawals."""

    file: str
    shared: int
    unlisted: list[Unlisted]


def sync(store: Store) -> Synced:
    store.identity.require_owner("sync")
    team, own = Team(store), own_file(store)
    synced = Synced(
        tx=None,
        recorded=0,
        unchanged=0,
        ended=0,
        challenges=0,
        skipped=[],
        warnings=[],
        file=str(own),
        shared=0,
        unlisted=[],
    )
    files = [file for file in sorted(own.parent.glob("*.jsonl")) if file != own]
    packs = {file: pack for file in files if (pack := _open(file, team, synced))}
    # Twice over, so that whether an overruling needs review does not depend on the order of the files.
    for first_round in (True, False):
        for file, pack in list(packs.items()):
            try:
                received = Receiver(store, pack, _SYNC, team.aliases, lenient=True).admit(
                    wait_for_targets=first_round
                )
            except CamayocError as error:
                synced["skipped"].append({"source": file.name, "reason": str(error)})
                del packs[file]
                continue
            synced["tx"] = received["tx"] or synced["tx"]
            synced["recorded"] += received["recorded"]
            synced["ended"] += received["ended"]
            synced["unchanged"] += received["unchanged"] if first_round else 0
            synced["challenges"] += 0 if first_round else received["challenges"]
            synced["skipped"] += [] if first_round else received["skipped"]
    synced["shared"] = write_own(store)
    return synced


def own_file(store: Store) -> Path:
    """Named by the user's first key, to outlast a rotation, and by the store, for their other clones."""
    user = hashlib.sha256(store.identity.public_keys[0]).hexdigest()[:12]
    return store.directory / location.SHARED / f"{user}-{store.ledger.store_id[:8]}.jsonl"


def write_own(store: Store, *, create: bool = True) -> int:
    keys, file = store.identity.public_keys, own_file(store)

    def is_own(record: Record) -> bool:
        return record.signer in keys and record.members["agent"] == store.ledger.store_id

    lines, manifest, time = gather(store, Selection(), is_own=is_own)
    if not file.exists() and not (create and lines):
        return 0
    # Left alone unless its content changes, so that syncing gives git nothing to commit.
    if not _holds(file, lines, manifest):
        sealed = compact(manifest.seal(store.identity.signer, time))
        write_atomically(file, "\n".join([*lines, sealed, ""]))
        write_atomically(file.with_name(".gitattributes"), _GITATTRIBUTES, replace=False)
    return len(lines)


def _holds(file: Path, lines: list[str], manifest: Manifest) -> bool:
    """Whether the file has these lines and their manifest, of whatever sequence number."""
    try:
        *found, last = (line.strip() for _, line in _lines(file))
        earlier = Manifest.of(Envelope.open(json.loads(last)))
    except (CamayocError, Invalid, ValueError, RecursionError):
        return False
    return found == lines and earlier._replace(sequence=manifest.sequence) == manifest


def _open(file: Path, team: Team, synced: Synced) -> Pack | None:
    """What may be imported from a teammate's file. Whatever may not is reported in `synced`."""
    try:
        lines, manifest = _read(file)
        if missing := set(manifest.ids).difference(lines):
            raise UnreadableError(f"{len(missing)} of the records in its manifest were dropped from it.")
    except CamayocError as error:
        synced["skipped"].append({"source": file.name, "reason": str(error)})
        return None
    envelopes = [lines[each] for each in dict.fromkeys(manifest.ids)]
    trusted = team.trusted
    signers = (
        dict.fromkeys(each.signer for each in envelopes) if manifest.sender in trusted else [manifest.sender]
    )
    for key in (key for key in signers if key not in trusted):
        reason = f"The key {to_base64(key)} is revoked, so what it signed was not imported."
        if key not in team.revoked:
            line = line_that_trusts(key)
            reason = f"Its key is not listed. If it is a teammate's, add to {location.SETTINGS}: {line}"
            synced["unlisted"].append({"file": file.name, "key": to_base64(key), "line": line})
        synced["skipped"].append({"source": file.name, "reason": reason})
    return (
        Pack([each for each in envelopes if each.signer in trusted], manifest)
        if manifest.sender in trusted
        else None
    )


def _read(file: Path) -> tuple[dict[str, Envelope], Manifest]:
    envelopes, manifests = {}, []
    for number, line in _lines(file):
        try:
            envelope = Envelope.open(parse_signed(line, f"Line {number}"))
            # A record's kind is its writer's choice, or the name of its class.
            if envelope.members["kind"] == "manifest" and is_plain(envelope):
                manifests.append(Manifest.of(envelope))
            else:
                envelopes[envelope.id] = envelope
        except Invalid as error:
            raise UnreadableError(f"Line {number} does not verify: {error}.") from None
    if not manifests:
        raise UnreadableError("It has no manifest. Its writer should run `camayoc sync` again.")
    return envelopes, max(manifests, key=lambda manifest: manifest.sequence)


def _lines(file: Path) -> Iterator[tuple[int, str]]:
    # Not `splitlines`, which also breaks at characters that JSON leaves as they are.
    return ((number, line) for number, line in enumerate(read_text(file).split("\n"), 1) if line.strip())
