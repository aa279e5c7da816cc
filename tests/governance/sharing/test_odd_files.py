"""Files in `shared/` that `sync` did not write. Each is reported, and harms nothing else."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from camayoc._base.strict_json import compact
from camayoc._governance.sharing.keys import line_that_trusts
from camayoc._governance.sharing.shared_file import SharedFile
from camayoc._model.envelopes import Envelope
from camayoc._model.signing import Signer
from camayoc._model.vocabulary import CAM, PROVENANCE, TYPE
from tests.governance.sharing.test_disputes import SAID, in_force
from tests.governance.sharing.test_sync import trust

LISTED, UNLISTED = bytes([1]) * 32, bytes([2]) * 32


@pytest.fixture
def team(memory, person):
    """A writer with one decision, and a reader of the same folder."""
    decision = memory.decisions.decide("Redis", **SAID)
    file, reader = Path(memory.packs.sync()["file"]), person("reader")
    trust(reader, memory.key()["line"], line_that_trusts(Signer(LISTED).public_key))
    (reader.path / "shared").symlink_to(file.parent)
    return SimpleNamespace(reader=reader, decision=decision, file=file, odd=file.with_name("odd.jsonl"))


def sealed(key, kind, content):
    when = "2026-01-01T00:00:00Z"
    return Envelope.seal(Signer(key), kind=kind, consent="shareable", timestamp=when, content=content)


def entry(key, **content):
    return compact(sealed(key, "camayoc/entry/v1", content).as_json()) + "\n"


def reported(team):
    synced = team.reader.packs.sync()
    assert (in_force(team.reader), team.reader.audit()["problems"]) == (["Redis"], [])
    return " ".join(each["reason"] for each in synced["skipped"])


def test_what_is_no_shared_file(team):
    odd = {
        "pipe": (os.mkfifo, "not a regular file"),
        "folder": (Path.mkdir, "not a regular file"),
        "link": (lambda path: path.symlink_to("nowhere"), "not a regular file"),
        "empty": (Path.touch, "is empty"),
        "binary": (lambda path: path.write_bytes(b"\xff\x00\x80junk"), "Line 1"),
        "deep": (lambda path: path.write_text("[" * 100_000), "Line 1"),
        "conflict": (lambda path: path.write_text("<<<<<<< HEAD\n"), "merge conflict"),
    }
    for name, (make, _) in odd.items():
        make(team.file.with_name(f"{name}.jsonl"))
    said = {each["source"]: each["reason"] for each in team.reader.packs.sync()["skipped"]}
    assert [name for name, (_, reason) in odd.items() if reason not in said[f"{name}.jsonl"]] == []
    assert in_force(team.reader) == ["Redis"]


@pytest.mark.parametrize(
    "said",
    [
        {"verb": "withdraws", "turn": 2**53 - 1},
        {"verb": "withdraws", "turn": -1},
        {"verb": "withdraws", "turn": True},
        {"verb": ["withdraws"]},
        {"verb": "withdraws", "instead": "x" * 100_000},
        {"verb": "bridges", "bridge": ["no iri> <a> <b> .\n", ["urn:x:old"], [], None, True]},
        {"verb": "bridges", "bridge": ["urn:x:new", ['"> .\n'], [], None, True]},
        {"verb": "bridges", "bridge": ["urn:x:new", [], [], "not an iri", True]},
    ],
)
def test_a_malformed_entry(tmp_path, said):
    (file := tmp_path / "odd.jsonl").write_text(entry(LISTED, target="0" * 64, **said))
    assert "Line 1 does not verify" in SharedFile(file).faults[0]


def test_a_tombstone_that_the_gate_refuses(team):
    for name in ("fine", "%zz"):
        line = entry(LISTED, verb="bridges", target=name, bridge=[f"urn:{name}", ["urn:a"], [], None, True])
        team.odd.with_stem(name).write_text(line)
    assert reported(team).count("Refused") == 1


@pytest.mark.parametrize("reserved", ["Challenge", "Ground"])
def test_a_record_of_a_reserved_class(team, reserved):
    triples = f'<urn:x:a> <{TYPE}> <{CAM}{reserved}> .\n<urn:x:a> <{PROVENANCE}> "observed" .\n'
    content = {"version": "camayoc/v1", "iri": "urn:x:a", "triples": triples, "salt": "0"}
    record = sealed(LISTED, "fact", content | {"writer": {"name": "bob", "role": "owner"}})
    team.odd.write_text(entry(LISTED, verb="shares", target=record.id) + compact(record.as_json()))
    assert "Refused" in reported(team)
    assert team.reader.review() == []


def test_an_unlisted_keys_line_hides_nothing_in_a_teammates_file(team):
    line = entry(UNLISTED, verb="withdraws", target=team.decision["id"], turn=9)
    team.file.write_text(team.file.read_text() + line)
    assert "not listed" in reported(team)


def test_a_file_as_windows_saves_it(team, memory):
    team.file.write_text(team.file.read_text(), encoding="utf-16", newline="\r\n")
    assert (reported(team), memory.packs.sync()["skipped"]) == ("", [])


def test_a_checkout_with_other_line_endings_is_no_news(team, memory):
    team.file.write_text(team.file.read_text(), newline="\r\n")
    assert not memory.status()["sync"]["waiting"]
    memory.packs.sync()
    assert b"\r\n" in team.file.read_bytes()


def test_its_writer_mends_a_damaged_file(team, memory):
    team.file.write_bytes(b"\xe9\n<<<<<<< HEAD\n" + team.file.read_bytes())
    assert "written again" in memory.packs.sync()["warnings"][0]["reason"]
    assert reported(team) == ""


def test_ones_own_file_is_never_written_through_a_link(team, memory, tmp_path):
    (other := tmp_path / "notes.txt").write_text("mine")
    team.file.unlink()
    team.file.symlink_to(other)
    memory.packs.sync()
    assert (other.read_text(), reported(team)) == ("mine", "")
