import random
import shutil
from pathlib import Path

import pytest

from camayoc import ForbiddenError, Memory
from camayoc._base import limits
from camayoc._model.change import Change, Operation
from camayoc._model.record import Draft, Tag
from camayoc._model.vocabulary import DECISION
from camayoc._store.gate import gate
from camayoc._store.ledger import inspection

LEDGER = ".camayoc/ledger.sqlite"
A2 = "added = 3"
"""The live record of <urn:a>."""


def said(found):
    return "\n".join(f"{problem['where']}: {problem['problem']}" for problem in found["problems"])


def commit_past_the_gate(memory, steps):
    """What someone who holds a key can do."""
    store = memory._store
    with store.ledger.writing():
        gate.commit(Change(Operation("write", for_agents=True)), steps, store.identity, store.ledger, None)


def test_an_honest_store_passes_and_is_counted(lived):
    with Memory(key=bytes(range(32))) as colleague:
        colleague.decisions.decide("Tabs", provenance="declared")
    lived.write('<urn:c> a cam:Note ; cam:content "c" ; cam:provenance "inferred" .')
    lived.purge("urn:c")
    found = lived.audit()
    assert (found["ok"], found["problems"], found["validated"]) == (True, [], True)
    assert (found["transactions"], found["records"], found["live"], found["purged"]) == (13, 13, 4, 4)
    signers = [(signer["actors"], signer["transactions"], signer["records"]) for signer in found["signers"]]
    assert signers == [(["ryu", "scout"], 12, 12), (["ryu"], 1, 1)]


TAMPERINGS = [
    (
        f"UPDATE records SET body = replace(body, 'second', 'forged') WHERE {A2}",
        "<urn:a> of tx:3: Its body was c",
    ),
    ("UPDATE records SET ended = NULL WHERE ended = 3", "<urn:a> of tx:2: It is marked as current"),
    (f"UPDATE records SET ended = 4 WHERE {A2}", "tx:3: It is marked as ended in tx:4"),
    (f"UPDATE records SET added = 2 WHERE {A2}", "tx:3: It is marked as added in tx:2"),
    (f"UPDATE records SET body = NULL WHERE {A2}", "tx:3: Its body was erased"),
    ("UPDATE records SET body = '{}' WHERE added = 7", "tx:7: It has a body, though tx:9 purged it"),
    ("UPDATE records SET shelf = 0 WHERE added = 10", "<urn:lead> of tx:10: It is filed on shelf 0"),
    ("UPDATE records SET shelf = 0 WHERE added = 8", "tx:8: It has no body, and is filed on shelf 0"),
    (f"UPDATE records SET subject = x'00' WHERE {A2}", "tx:3: It is filed under another subject"),
    (f"UPDATE records SET signature = zeroblob(64) WHERE {A2}", "tx:3: Its signature is not valid"),
    (f"UPDATE records SET signer = zeroblob(32) WHERE {A2}", "tx:3: Its signer is not the one"),
    (f"UPDATE records SET body = CAST(x'ff' AS TEXT) WHERE {A2}", "tx:3: The chain added it, and it is"),
    (f"DELETE FROM records WHERE {A2}", "tx:3: The chain added it, and it is missing"),
    ("UPDATE records SET seq = 0 WHERE added = 10", "It is filed after a record that was added later"),
    ("DELETE FROM links WHERE seq = 4", "tx:3: Its rows in `links`"),
    ("UPDATE links SET ended = 0 WHERE ended = 3", "tx:2: Its rows in `links`"),
    ("INSERT INTO links VALUES (1, 2, 0, 8)", "tx:7: It has no body, and still has rows"),
    ("INSERT INTO links VALUES (1, 2, 0, 99)", "links, seq 99"),
    ("DELETE FROM transactions WHERE tx = 4", "tx:4: This transaction is missing"),
    ("DELETE FROM transactions WHERE tx = 10", "No transaction added it, though its row names tx:10"),
    ("DELETE FROM transactions", "the chain is empty"),
    ("UPDATE transactions SET actor = 'ryu' WHERE tx = 4", "tx:4: Its hash does not follow"),
    ("UPDATE transactions SET time = '2001' || substr(time, 5) WHERE tx = 4", "tx:4: Its time is earlier"),
    ("UPDATE transactions SET signature = zeroblob(64) WHERE tx = 4", "tx:4: Its signature is not valid"),
    ("UPDATE transactions SET added = CAST(added || hash AS BLOB) WHERE tx = 4", "tx:4: Its column `added`"),
    ("UPDATE transactions SET reason = 'I guessed' WHERE tx = 5", "tx:5: Its reason does not match"),
    ("UPDATE transactions SET reason = 'I guessed' WHERE tx = 4", "tx:4: Its reason does not match"),
    (
        "UPDATE transactions SET reason = ' looked', reason_salt = reason_salt || 'I' WHERE tx = 5",
        "tx:5: Its reason does not match",
    ),
    ("UPDATE transactions SET reason = NULL, reason_salt = NULL WHERE tx = 5", "tx:5: Its reason was erased"),
    ("UPDATE meta SET value = 'other' WHERE name = 'store_id'", "tx:1: Its hash does not follow"),
    ("DROP TABLE links", "no such table: links"),
]


@pytest.fixture
def audit_after(lived, sql, tmp_path):
    """Audit a copy of the store after a statement."""
    lived.backup(tmp_path / "honest")
    (tmp_path / "copy").mkdir()

    def audit(statement):
        sql(shutil.copy(tmp_path / "honest", tmp_path / "copy" / "ledger.sqlite"), statement)
        with Memory(tmp_path / "copy") as copy:
            return copy.audit()

    return audit


def test_each_kind_of_tampering_is_found_and_placed(audit_after):
    for statement, expected in TAMPERINGS:
        found = audit_after(statement)
        assert not found["ok"], statement
        assert expected in said(found), statement


def test_any_value_in_any_column_is_a_problem_and_never_an_error(audit_after, sql):
    values = [
        "-1",
        "1.5",
        "9223372036854775807",
        "''",
        "'text'",
        "zeroblob(64)",
        "x'ff'",
        "CAST(x'ff' AS TEXT)",
    ]
    chance = random.Random(0)
    for table, key in (("transactions", "tx"), ("records", "seq"), ("links", "seq")):
        keys = [found for (found,) in sql(LEDGER, f"SELECT DISTINCT {key} FROM {table}")]
        for _, column, kind, _, _, is_key in sql(LEDGER, f"PRAGMA table_info({table})"):
            is_rowid = is_key and table != "links" and kind == "INTEGER"
            for value in ["-1", "9223372036854775807"] if is_rowid else values:
                statement = (
                    f"UPDATE OR REPLACE {table} SET {column} = {value} WHERE {key} = {chance.choice(keys)}"
                )
                assert not audit_after(statement)["ok"], statement


def test_a_false_sqlite_index_is_found(lived, sql):
    lived.close()
    hide = (
        "UPDATE sqlite_schema SET sql = replace(sql, 'IS NULL', 'IS NOT NULL') WHERE name = 'records_current'"
    )
    sql(LEDGER, "PRAGMA writable_schema = ON", hide)
    assert "database: SQLite reports" in said(lived.audit())


def test_a_signed_record_that_breaks_the_shapes_is_found(memory):
    draft = Draft.of("urn:bad", DECISION, Tag("declared", by="ryu"), {})
    commit_past_the_gate(memory, [gate.step_for(draft, memory._store.ledger)])
    [problem] = memory.audit()["problems"]
    assert (problem["iri"], problem["tx"]) == ("urn:bad", 2)
    assert "minCount" in problem["problem"]


def test_a_signed_second_current_record_is_found(lived):
    step = gate.step_for(lived._store.ledger.live("urn:a").as_draft(), lived._store.ledger)
    commit_past_the_gate(lived, [step._replace(current=None)])
    assert "<urn:a> of tx:11: It supersedes nothing" in said(lived.audit())


def test_problems_past_the_limit_are_counted(audit_after, monkeypatch):
    monkeypatch.setattr(limits, "PROBLEMS_SHOWN", 3)
    found = audit_after("UPDATE transactions SET surface = 'x'")
    assert (len(found["problems"]), found["problems_omitted"]) == (3, 7)


def test_an_audit_beside_a_writer_sees_one_state(lived, agent, monkeypatch):
    records = inspection.records

    def write_then_read(ledger):
        agent.decisions.decide("Tabs", provenance="inferred")
        return records(ledger)

    monkeypatch.setattr(inspection, "records", write_then_read)
    found = lived.audit()
    assert (said(found), found["transactions"], lived.status()["tx"]) == ("", 10, 11)


def test_the_command_exits_4_and_names_the_place(lived, sql, cli):
    assert cli("audit").out.startswith("audit: OK")
    sql(LEDGER, TAMPERINGS[0][0])
    run = cli("audit")
    assert run.status == 4
    assert "<urn:a> of tx:3" in run.out
    run = cli("audit", "--json")
    assert (run.status, run.json["ok"], run.json["problems"][0]["iri"]) == (4, False, "urn:a")


def test_an_agent_may_do_none_of_it(memory, agent, monkeypatch):
    memory.backup("kept")
    monkeypatch.setenv("CAMAYOC_AGENT", "scout")
    for call in (
        agent.audit,
        agent.checkpoint,
        agent.export,
        lambda: agent.backup("taken"),
        lambda: agent.query("ASK {}", history=True),
        lambda: Memory.restore("kept", store="elsewhere"),
    ):
        with pytest.raises(ForbiddenError):
            call()
    assert {file.name for file in Path().iterdir()} == {".camayoc", "kept"}
