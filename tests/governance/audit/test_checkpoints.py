import json
from pathlib import Path

import pytest

from camayoc import Memory, NotFoundError, UnreadableError

CUT_TX_10 = (
    "DELETE FROM links WHERE seq IN (SELECT seq FROM records WHERE added = 10)",
    "DELETE FROM records WHERE added = 10",
    "DELETE FROM transactions WHERE tx = 10",
)


def only_problem(memory, checkpoint):
    [problem] = memory.audit(checkpoint=checkpoint)["problems"]
    return f"{problem['where']}: {problem['problem']}"


def test_a_checkpoint_holds_through_later_writes_and_purges(lived):
    checkpoint = lived.checkpoint()
    lived.purge("urn:a")
    assert lived.audit(checkpoint=checkpoint)["ok"]


def test_only_a_checkpoint_reveals_a_cut_tail(lived, sql, cli):
    Path("kept.json").write_text(cli("checkpoint").out)
    sql(lived.path / "ledger.sqlite", *CUT_TX_10)
    assert lived.audit()["ok"]
    run = cli("audit", "--checkpoint", "kept.json")
    assert run.status == 4
    assert "tx:10\n  The tail was cut" in run.out


def test_a_tail_that_was_cut_and_written_again_is_another_branch(lived, sql):
    checkpoint = lived.checkpoint()
    sql(lived.path / "ledger.sqlite", *CUT_TX_10)
    for choice in ("Tabs", "Spaces"):
        lived.decisions.decide(choice, provenance="declared")
    assert only_problem(lived, checkpoint).startswith("tx:10: Its hash is not the checkpoint's")


def test_the_checkpoint_of_another_store(memory):
    with Memory.init("other") as other:
        assert "another store" in only_problem(memory, other.checkpoint())


def test_an_altered_checkpoint(memory):
    checkpoint = memory.checkpoint()
    altered = [{**checkpoint, name: value} for name in checkpoint for value in (0, "AAAA", None, "\ud800")]
    for each in (*altered, {**checkpoint, "extra": 1}, {"hash": checkpoint["hash"]}):
        assert "was altered" in only_problem(memory, each)


def test_a_checkpoint_counts_only_from_a_known_key(memory):
    with Memory(key=bytes(range(32))) as stranger:
        checkpoint = stranger.checkpoint()
        assert stranger.audit(checkpoint=checkpoint)["ok"]
    assert "is not your key" in only_problem(memory, checkpoint)


def test_a_checkpoint_saved_on_windows_still_holds(memory):
    Path("kept.json").write_text(json.dumps(memory.checkpoint(), indent=4), "utf-8-sig", newline="\r\n")
    assert memory.audit(checkpoint="kept.json")["ok"]


@pytest.mark.parametrize("text", ["", "tx:3", "[]", '{"error": "forbidden"}', "[" * 100_000], ids=len)
def test_a_file_that_is_no_checkpoint_is_an_error(memory, text):
    with pytest.raises(NotFoundError):
        memory.audit(checkpoint="kept.json")
    Path("kept.json").write_text(text)
    with pytest.raises(UnreadableError, match="not a checkpoint"):
        memory.audit(checkpoint="kept.json")
