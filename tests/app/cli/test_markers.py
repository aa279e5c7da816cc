import json

import pytest

from camayoc import Memory
from camayoc._app.cli.app import main
from camayoc._store.identity import MARKERS

OVERRIDE = "`CAMAYOC_AGENT=`"
SEEN = {"provenance": "observed", "evidence": "notes.md"}
SEEN_FLAGS = ("--provenance", "observed", "--evidence", "notes.md")


@pytest.fixture
def marked(monkeypatch, capfd):
    """Run a command in Codex's shell. Returns its status, and all that it printed."""
    monkeypatch.setenv("CODEX_THREAD_ID", "7")

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([*map(str, arguments)])
        return ended.value.code, "".join(capfd.readouterr())

    return run


def last_writer(memory):
    entry = memory.log(limit=1)[0]
    return entry["actor"], entry["role"]


def write_adr(project, number, choice):
    (project / "adr").mkdir(exist_ok=True)
    text = f"# {number}. {choice}\n\n## Status\n\nAccepted\n\n## Decision\n\n{choice}\n"
    (project / "adr" / f"000{number}-choice.md").write_text(text)


@pytest.mark.parametrize(
    ("variables", "writer"),
    [
        *(({marker: "1"}, (name, "agent")) for marker, name in MARKERS.items()),
        ({"CLAUDECODE": "1", "OPENCODE": ""}, ("ryu", "owner")),
        ({"OPENCODE": "1", "CAMAYOC_AGENT": ""}, ("ryu", "owner")),
        ({"OPENCODE": "1", "CAMAYOC_AGENT": "scout"}, ("scout", "agent")),
    ],
)
def test_the_shell_says_who_writes(memory, marked, monkeypatch, variables, writer):
    monkeypatch.delenv("CODEX_THREAD_ID")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert marked("decide", "Use Redis", *SEEN_FLAGS)[0] == 0
    assert last_writer(memory) == writer


def test_the_library_ignores_markers(memory, marked):
    with Memory() as owner:
        owner.facts.add("db.port", 1, **SEEN)
    assert last_writer(memory) == ("ryu", "owner")


def test_rulings_are_refused_and_say_how_a_person_overrides(memory, marked, project):
    memory.facts.add("db.port", 1, provenance="inferred")
    (project / "port").write_text("1")
    memory.backup(project / "backup")
    before = memory.log()
    for ruling in (
        *(f"{verb} db.port --reason so" for verb in ("promote", "reject", "forget", "doubt")),
        "purge db.port --yes",
        "undo",
        "ground db.port --source port --predicate equals",
        "shapes remove mine",
        "token add ci",
        "key --rotate",
        "restore backup --store other",
        "decide Redis --provenance declared",
    ):
        status, said = marked(*ruling.split())
        assert (status, said.count(OVERRIDE)) == (3, 1), (ruling, said)
    assert memory.log() == before


def test_a_challenge_says_how_a_person_overrides(memory, marked):
    memory.facts.add("db.port", 1, **SEEN)
    said = marked("add", "db.port", "2", *SEEN_FLAGS)[1]
    assert "challenge" in said and OVERRIDE in said
    assert OVERRIDE not in marked("add", "db.host", "a", *SEEN_FLAGS)[1]


def test_reads_and_upkeep_are_the_owners_unless_the_agent_is_named(memory, marked, project, monkeypatch):
    memory.facts.add("db.port", 1, **SEEN)
    (project / "port").write_text("1")
    memory.facts.ground("db.port", source="port", predicate="equals")
    memory.facts.verify("db.port")
    (project / "port").write_text("2")
    assert "refuted" in marked("verify", "db.port")[1]
    assert memory.log(limit=1)[0]["operation"] == "verify" and not memory.review()
    commands = ["review", "log", "tick", "audit", "checkpoint", "export", "backup copy", "sync", "pack share"]
    commands += ["serve --once", "recall db.port --as-of tx:2", "query ASK{} --history"]
    for command in commands:
        status, said = marked(*command.split())
        assert status in (0, 4), (command, said)
    monkeypatch.setenv("CAMAYOC_AGENT", "codex")
    assert {marked(*command.split())[0] for command in [*commands, "import rules port"]} == {3}


def test_an_import_is_the_agents_and_skips_only_what_is_the_owners(memory, marked, project):
    write_adr(project, 1, "Use Redis")
    write_adr(project, 2, "Use Kafka")
    memory.decisions.import_adr("adr")
    write_adr(project, 1, "Use Valkey")
    (project / "adr" / "0002-choice.md").unlink()
    write_adr(project, 3, "Use Nginx")
    imported = json.loads(marked("import", "adr", "adr", "--json")[1])
    assert (imported["recorded"], imported["ended"], len(imported["skipped"])) == (1, 0, 2)
    assert OVERRIDE in imported["warnings"][-1]["reason"]
    assert last_writer(memory) == ("codex", "agent") and not memory.review()
    owners = memory.decisions.import_adr("adr")
    # The owner also takes over what the agent imported.
    assert (owners["recorded"], owners["ended"]) == (2, 1)


def test_a_pack_needs_a_listed_key_and_ends_nothing_of_an_owners(memory, marked, project, tmp_path):
    with Memory(tmp_path / "theirs", create=True, key=bytes(range(32))) as mate:
        key = mate.key()
        mate.facts.add("db.port", 1, **SEEN)
        memory.packs.receive(mate.packs.share(), trusted_keys=[key["public_key"]])
        mate.facts.add("db.port", 2, **SEEN)
        mate.facts.add("db.host", "a", **SEEN)
        (project / "pack").write_text(json.dumps(mate.packs.share()))
    command = ("pack", "import", "pack", f"--trust={key['public_key']}")
    assert marked(*command)[0] == 3
    (memory.path / "camayoc.toml").write_text(key["line"])
    assert "1 recorded" in marked(*command)[1]
    assert memory.facts.recall("db.port")["value"] == 1 and len(memory.review()) == 1


def test_bootstrap_proves_the_gate(marked):
    status, said = marked("bootstrap")
    assert status == 0 and OVERRIDE not in said and "PROVEN" in said


def test_a_trackers_items_are_imported_as_the_agents(memory, marked, project):
    issue = {"id": "a-1", "title": "Mend it", "status": "open", "issue_type": "task"}
    issue |= dict.fromkeys(("created_at", "updated_at"), "2026-01-01T00:00:00Z")
    (project / "issues.jsonl").write_text(json.dumps(issue))
    assert " 0 skipped" in marked("import", "tracker", "issues.jsonl")[1]
    assert last_writer(memory) == ("codex", "agent")
