"""One store's file in `shared/`: its records, and a signed entry for each thing that it says.

Every line is a RememberKit envelope. An entry starts with a sentence for whoever reviews the diff, and names
the entry before it, so that a dropped one shows. Entries keep their places, and so a diff is only as large
as the change. A file of the first release has records, withdrawals and one manifest instead.
"""

import hashlib
import io
import json
import os
import re
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from sys import intern
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from camayoc._base import limits
from camayoc._base.errors import LimitError, UnreadableError
from camayoc._base.files import streamed, write_atomically
from camayoc._governance.sharing.arrivals import is_plain
from camayoc._governance.sharing.record_set import RecordSet
from camayoc._model.envelopes import Envelope, Invalid, parse_signed
from camayoc._model.packs import Manifest
from camayoc._model.record import SHORT_ID, Record
from camayoc._model.signing import Signer, from_base64, one_copy
from camayoc._model.stances import Stance
from camayoc._model.vocabulary import CAM, DECLARED_BY, SUPERSEDES
from camayoc._store.ledger import Ledger

_ENTRY = "camayoc/entry/v1"
_UPGRADE = "upgrade"
_SENTENCE_CHARACTERS = 300
_HELD_BYTES = 4_000_000
_ID = re.compile('"id":"([A-Za-z0-9+/]{43}=)"')
_CONFLICT = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
"""Not `strict_json.compact`, which also searches each value for long decimals."""
_GAP = "\n" * 4
"""Git shows three lines of context, and three records would be most of a diff."""

# One user's file can change on two branches. Keeping both sides is safe: it is read as a set.
_GIT_ATTRIBUTES = "*.jsonl merge=union\n"

_SENTENCES = {
    "withdraws": "Withdraws record {target}",
    "contests": "Asks that record {instead} replace a teammate's",
    "keeps": "Takes back the withdrawal of record {target}",
    "overrules": "Rules against {target}",
    "retracts": "Takes back the ruling on {target}",
    "accepts": "Rules for {target}",
    "bridges": "Keeps what a forgotten decision superseded out of force",
}


class Entry(NamedTuple):
    """A stance, or with `shares` the record that is its target. `hint` says where a fact is checked."""

    stance: Stance
    shares: bool = False
    hint: str = ""


class _Line(NamedTuple):
    """`offset` is where its text was put aside."""

    entry: Entry
    after: str
    offset: int


class SharedFile:
    """`faults` say why it is not whole. What it still holds is good for its own writer, and nobody else.

    It is read a line at a time, and keeps no copy of a record that the `ledger` has.
    """

    def __init__(self, path: Path, ledger: Ledger | None = None) -> None:
        self.path, self._ledger, self._stamp = path, ledger, _stamp(path)
        self.faults: list[str] = []
        self.records = RecordSet(ledger)
        self.stances: list[Stance] = []
        self.hints: dict[str, str] = {}
        # By signer too, so that a line which some other key has added hides nothing.
        self._lines: dict[tuple[bytes, tuple[str, str]], _Line] = {}
        self._envelopes = RecordSet(ledger)
        self._manifests: list[Manifest] = []
        self._texts, self._filled, self._is_blank = _scratch(), hashlib.sha256(), True
        weakref.finalize(self, self._texts.close)
        for number, line in enumerate(_lines_of(path) if os.path.lexists(path) else (), 1):
            if not line.strip():
                continue
            self._is_blank = False
            self._filled.update(f"{line.strip()}\n".encode())
            try:
                if line.startswith(_CONFLICT):
                    self.faults.append(f"Line {number} is left from a merge conflict. Keep both sides.")
                else:
                    self._read(line.strip(), number)
            except (Invalid, ValueError) as error:
                self.faults.append(f"Line {number} does not verify: {error}.")
            except LimitError as error:
                self.faults.append(f"Line {number}: {error.message}")
            except UnreadableError as error:
                self.faults.append(error.message)
            del self.faults[limits.PROBLEMS_SHOWN :]
        self._take_manifest()
        self._take_entries()

    @property
    def is_as_read(self) -> bool:
        return self._stamp == _stamp(self.path)

    @property
    def is_of_first_release(self) -> bool:
        return bool(self._manifests) and not self._lines

    @property
    def progress(self) -> int:
        """It only ever grows, among files of one layout."""
        if self.is_of_first_release:
            return max(manifest.sequence for manifest in self._manifests)
        return sum(1 + line.entry.stance.turn for line in self._lines.values())

    @property
    def signers(self) -> list[bytes]:
        keys = [*map(self.records.signer_of, self.records), *(each.signer for each in self.stances)]
        return [*dict.fromkeys(keys)]

    def _read(self, line: str, number: int) -> None:
        if held := self._held(line):
            self._envelopes.update([held])
            return
        envelope = Envelope.open(parse_signed(line, f"Line {number}"))
        # A record's kind is its writer's choice, or the name of its class.
        kind, content = envelope.members["kind"] if is_plain(envelope) else "", envelope.members["content"]
        if kind == "manifest":
            self._manifests.append(Manifest.of(envelope))
        elif not kind.startswith("camayoc/entry/"):
            self._envelopes.update([Record(envelope.id, envelope.body, envelope.signer, envelope.signature)])
        elif kind != _ENTRY or not isinstance(content, dict):
            raise Invalid("it was written by a newer Camayoc. Upgrade to read it")
        else:
            shares = content.get("verb") == "shares"
            stance = Stance.from_json(envelope.signer, {**content, "verb": "keeps"} if shares else content)
            stance = stance._replace(signer=one_copy(stance.signer), target=intern(stance.target))
            entry = Entry(stance, shares, str(content.get("hint", "")))
            known = self._lines.get((stance.signer, stance.topic))
            if known is None or known.entry.stance.precedence < stance.precedence:
                after = str(content.get("after", ""))
                self._lines[stance.signer, stance.topic] = _Line(entry, after, self._texts.tell())
                self._texts.write(f"{line}\n".encode())

    def _held(self, line: str) -> Record | None:
        """The ledger's record that this line spells to the letter, which needs no second verifying."""
        named = _ID.match(line, line.rfind('"id":"'))
        held = self._ledger.record(from_base64(named[1]).hex()) if named and self._ledger else None
        return held if held and not held.purged and _in_order(held.as_envelope()) == line else None

    def _take_manifest(self) -> None:
        self._require(each for found in self._manifests if found.selection == _UPGRADE for each in found.ids)
        listing = (manifest for manifest in self._manifests if manifest.selection != _UPGRADE)
        if (manifest := max(listing, key=lambda each: each.sequence, default=None)) is None:
            return
        if not self._lines:
            self._require(manifest.ids)
        listed = self._envelopes.only(manifest.ids)
        self.records = listed.only(each.id for each in listed.values() if not each.members["revoked"])
        heirs = {each.previous: each.id for each in self.records.values()}
        self.stances += [
            Stance(each.signer, "withdraws", each.previous, heirs.get(each.previous))
            for each in listed.values()
            if each.members["revoked"] and each.previous
        ]
        self.hints |= manifest.hints

    def _take_entries(self) -> None:
        entries = [line.entry for line in self._lines.values()]
        shared = {entry.stance.target: entry.hint for entry in entries if entry.shares}
        self._require(shared)
        self.records.absorb(self._envelopes.only(shared))
        self.hints |= {each: hint for each, hint in shared.items() if hint}
        self.stances += [entry.stance for entry in entries if entry.stance.turn or not entry.shares]
        named = {entry.stance.target for entry in entries}
        named.update(each for manifest in self._manifests for each in manifest.ids)
        places = {"", *(each[:SHORT_ID] for each in named)}
        is_mixed = any(manifest.selection != _UPGRADE for manifest in self._manifests)
        if self.path.exists() and not (self._lines or self._manifests):
            lacks = "is empty" if self._is_blank else "has no manifest"
            self.faults.append(f"It {lacks}. Its writer should run `camayoc sync` again.")
        elif any(line.after not in places for line in self._lines.values()) or not (
            is_mixed or named.issuperset(self._envelopes)
        ):
            self.faults.append("An entry was dropped from it. Its writer should run `camayoc sync` again.")

    def _require(self, ids: Iterable[str]) -> None:
        if missing := set(ids).difference(self._envelopes):
            self.faults.append(f"{len(missing)} of the records that it lists were dropped from it.")

    def write(
        self,
        entries: Iterable[Entry],
        records: Mapping[str, Record],
        signer: Signer,
        time: str,
        travels: Callable[[bytes], bool],
    ) -> None:
        """A line is kept as it is if it says the same, and was signed with a key that still `travels`."""
        for left_by_a_kill in self.path.parent.glob(f".{self.path.name}.*"):
            left_by_a_kill.unlink()
        written = hashlib.sha256()
        with _scratch() as text:
            for group in self._groups(entries, records, signer, time, travels):
                text.write(f"{group}{_GAP}".encode())
                written.update(f"{group}\n".encode())
            # Left alone unless its content changes, so that syncing gives git nothing to commit.
            if written.digest() != self._filled.digest():
                text.seek(0)
                write_atomically(self.path, text)
                write_atomically(self.path.with_name(".gitattributes"), _GIT_ATTRIBUTES, replace=False)

    def _groups(
        self,
        entries: Iterable[Entry],
        records: Mapping[str, Record],
        signer: Signer,
        time: str,
        travels: Callable[[bytes], bool],
    ) -> Iterator[str]:
        """The notice, and then each entry's line with that of its record."""
        wanted = {entry.stance.topic: entry for entry in entries}
        places = {"", *(target[:SHORT_ID] for _, target in wanted)}
        lines = {topic: line for (_, topic), line in self._lines.items() if topic in wanted}
        before = ""
        yield _notice(signer)
        for topic in dict.fromkeys([*lines, *wanted]):
            entry, known = wanted[topic], lines.get(topic)
            record = records[entry.stance.target] if entry.shares else None
            after = known.after if known and known.after in places else before
            if known and known.after == after and _is_same(known.entry, entry, travels):
                self._texts.seek(known.offset)
                line = self._texts.readline()[:-1].decode()
            else:
                line = _seal(signer, _ENTRY, _content(entry, record, after), time)
            yield f"{line}\n{_in_order(record.as_envelope())}" if record else line
            before = entry.stance.target[:SHORT_ID]


def _lines_of(path: Path) -> Iterator[str]:
    """A byte that is no text spoils only its own line, so that the writer can still mend the file."""
    if not path.is_file():
        raise UnreadableError(f"{path} is not a regular file. Delete it.")
    with streamed(path) as stream:
        encoding = json.detect_encoding(stream.peek(4)[:4])
        with io.TextIOWrapper(stream, encoding, errors="replace", newline="\n") as text:
            yield from text


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        found = path.stat()
    except OSError:
        return ()
    return found.st_ino, found.st_size, found.st_ctime_ns


def _scratch() -> IO[bytes]:
    """Text that goes to a nameless file once there is much of it."""
    return SpooledTemporaryFile(_HELD_BYTES)


def _is_same(known: Entry, wanted: Entry, travels: Callable[[bytes], bool]) -> bool:
    signer = known.stance.signer
    return travels(signer) and known == wanted._replace(stance=wanted.stance._replace(signer=signer))


def _content(entry: Entry, record: Record | None, after: str) -> dict[str, Any]:
    stance = entry.stance
    content = {"says": _summary(record) if record else _sentence(stance), **stance.as_json(), "after": after}
    return content | ({"verb": "shares"} if record else {}) | ({"hint": entry.hint} if entry.hint else {})


def _sentence(stance: Stance) -> str:
    """It names records by id, so that it keeps nothing of one that is gone."""
    target, instead = stance.target[:SHORT_ID], (stance.instead or "")[:SHORT_ID]
    says_instead = instead and stance.verb in ("withdraws", "overrules")
    return _SENTENCES[stance.verb].format(target=target, instead=instead) + (
        f", in favour of {instead}." if says_instead else "."
    )


def _summary(record: Record) -> str:
    name, role = record.writer
    by = record.text(DECLARED_BY)
    known = f"{record.provenance} by {by}" if by else str(record.provenance)
    known += f", written by the agent {name}" if role == "agent" else ""
    parts = {
        f"{record.class_name} ({known})": [record.claim],
        "Over": record.texts(CAM + "over"),
        "Supersedes": record.links(SUPERSEDES),
        "Why": record.texts(CAM + "rationale"),
    }
    said = " | ".join(f"{label}: {', '.join(texts)}" for label, texts in parts.items() if texts)
    said = " ".join(said.replace('"', "'").split())
    return said if len(said) <= _SENTENCE_CHARACTERS else f"{said[:_SENTENCE_CHARACTERS]}…"


def _notice(signer: Signer) -> str:
    """The first release cannot read entries. This is the one record that it finds, and it says to upgrade."""
    time = "2000-01-01T00:00:00Z"
    content = {"says": "`camayoc sync` writes and signs this file.", "version": "camayoc/v2", "triples": ""}
    notice = Envelope.seal(signer, kind="notice", consent="shareable", timestamp=time, content=content)
    manifest = Manifest(signer.public_key, "", None, 2**50, _UPGRADE, [notice.id], {})
    return f"{_in_order(notice.as_json())}\n{_compact(manifest.seal(signer, time))}"


def _seal(signer: Signer, kind: str, content: dict[str, Any], time: str) -> str:
    sealed = Envelope.seal(signer, kind=kind, consent="shareable", timestamp=time, content=content)
    return _in_order({**sealed.as_json(), "content": content})


def _in_order(envelope: Mapping[str, Any]) -> str:
    """What a reviewer wants comes first."""
    content = envelope["content"]
    first = {name: content[name] for name in ("says", "triples") if name in content}
    rest = {name: envelope[name] for name in sorted(envelope) if name != "content"}
    return _compact({"content": first | dict(sorted(content.items())), **rest})
