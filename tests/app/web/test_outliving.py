"""Handles and servers that outlive their key or their ledger."""

import shutil

import pytest

from camayoc import Memory, UnreachableError
from camayoc._app.service.running import Scheduler

LEAD = {"provenance": "inferred"}


def post(server, key):
    return server.post("/api/add", "agent", json={"key": key, "value": 1, **LEAD}).status_code


def test_a_rotated_key_signs_the_next_write(memory, server, cli):
    assert post(server, "a.before") == 200
    new = cli("key", "--rotate", "--json").json["public_key"]
    assert post(server, "a.after") == 200
    memory.facts.add("a.library", 1, **LEAD)
    audit = memory.audit()
    assert audit["ok"] and {s["public_key"]: s["records"] for s in audit["signers"]}[new] == 2


@pytest.mark.parametrize("way", ["restored", "made anew", "moved over"])
def test_a_replaced_ledger_gets_the_next_write(memory, server, cli, tmp_path, way):
    scheduler = Scheduler(memory, print)
    memory.backup(tmp_path / "backup")
    assert post(server, "a.lost") == 200
    if way == "moved over":
        (tmp_path / "backup").replace(memory.path / "ledger.sqlite")
    else:
        shutil.rmtree(memory.path)
        assert cli(*(["init"] if way == "made anew" else ["restore", tmp_path / "backup"])).status == 0
    if way == "made anew":
        assert post(server, "a.kept") == 401
        server.tokens["agent"] = cli("token", "add", "ci", "--role", "agent").out.strip()
    with pytest.raises(UnreachableError, match="replaced"):
        memory.facts.add("a.stale", 1, **LEAD)
    assert post(server, "a.kept") == 200
    assert scheduler._tick() == [] and scheduler._memory is not memory
    assert [match["key"] for match in cli("search", "--json").json["matches"]] == ["a.kept"]
    with Memory() as fresh:
        assert fresh.audit()["ok"]


def test_a_write_under_way_as_the_ledger_goes_is_not_acknowledged(memory, monkeypatch):
    from camayoc._store.ledger import appending

    def append_and_lose(*arguments, append=appending.append):
        append(*arguments)
        (memory.path / "ledger.sqlite").unlink()

    monkeypatch.setattr(appending, "append", append_and_lose)
    with pytest.raises(UnreachableError, match="replaced"):
        memory.facts.add("a.lost", 1, **LEAD)
