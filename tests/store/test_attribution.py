"""Every answer shows who wrote a record, and says so if an agent cites a file that is not there."""

import pytest

from camayoc._agents.context import Context
from camayoc._agents.tools import TOOLS
from camayoc._agents.workplace import Workplace
from camayoc._model.vocabulary import CAM
from camayoc._store.attribution import cites_missing_file
from camayoc._store.search.lookups import attributed

SCOUT = {"name": "scout", "role": "agent"}
CITED = {"provenance": "observed", "evidence": "docs/x.md"}
CHOICE = "Use MongoDB for billing invoices"


@pytest.mark.parametrize(
    "form", ["docs/x.md", "./docs/x.md:12", "docs/x.md:3-9", "docs/x.md#why", "`docs/x.md`", "{}/docs/x.md"]
)
def test_a_cited_file_is_missing_until_it_exists(tmp_path, form):
    root = tmp_path.resolve() / "my project"
    (root / "docs").mkdir(parents=True)
    assert cites_missing_file(form.format(root), root)
    (root / "docs/x.md").touch()
    assert not cites_missing_file(form.format(root), root)


def test_only_a_path_inside_the_project_is_judged(tmp_path):
    root = tmp_path.resolve() / "inner"
    root.mkdir()
    (root / "out").symlink_to(tmp_path)
    others = ["https://example.com/x.md", "example.com/x.md", "cat docs/x.md", "It is in x.md", "pytest"]
    others += [
        "Node.js",
        "db.port",
        "CI/CD",
        "v1.2",
        "../x.md",
        "out/x.md",
        f"{tmp_path}/x.md",
        "a\0/b.md",
        "",
    ]
    assert [text for text in others if cites_missing_file(text, root)] == []
    assert cites_missing_file("x.md", root)


def test_readers_see_the_writer_and_whether_the_evidence_exists_now(memory, agent):
    write = agent.decisions.decide(CHOICE, **CITED)
    agent.notes.remember("Billing is slow", **CITED)
    store = memory._store

    def answers():
        rows = [
            memory.decisions.list()[0],
            memory.decisions.settled(CHOICE)["matches"][0],
            attributed(memory.search("MongoDB"), store.ledger, store.project)["matches"][0],
            memory.why(write["iri"]),
        ]
        [note] = memory.notes.list()
        rows.append({**note, "writer": {"name": note["writer"], "role": note["writer_role"]}})
        return [(row["writer"], row["evidence"], row["evidence_absent"]) for row in rows]

    assert answers() == [(SCOUT, "docs/x.md", True)] * 5
    *_, told = Context(Workplace(str(memory.path)), "scout").for_prompt(CHOICE)
    assert 'written by "scout" (agent); evidence "docs/x.md", which DOES NOT EXIST' in told
    (store.project / "docs").mkdir()
    (store.project / "docs/x.md").touch()
    assert answers() == [(SCOUT, "docs/x.md", False)] * 5
    assert "warnings" not in agent.decisions.decide("Retry twice", **CITED)


def test_the_owners_evidence_and_a_leads_are_not_checked(memory, agent):
    assert "warnings" not in memory.decisions.decide(CHOICE, **CITED)
    assert "warnings" not in agent.decisions.decide("Retry", provenance="inferred", evidence="docs/x.md")
    assert [row["evidence_absent"] for row in memory.decisions.list(all=True)] == [False, False]


def test_each_tool_warns_the_writer(agent):
    rdf = """@prefix cam: <%s> .
        <urn:x:d> a cam:Decision ; cam:chose "A" ; cam:provenance "observed" ; cam:evidence "docs/x.md" ."""
    calls = {
        "decide": {"choice": CHOICE, **CITED},
        "add": {"key": "db.port", "value": 1, **CITED},
        "remember": {"content": "Slow", **CITED},
        "write": {"rdf": rdf % CAM},
    }
    for name, arguments in calls.items():
        [warning] = TOOLS[name].call(agent, arguments)["warnings"]
        assert "docs/x.md does not exist" in warning


def test_the_command_line_says_it(memory, cli):
    flags = ["--provenance", "observed", "--evidence", "docs/x.md"]
    wrote = cli("decide", CHOICE, *flags, env={"CAMAYOC_AGENT": "scout"})
    assert wrote.status == 0 and "docs/x.md does not exist" in wrote.err
    for command in (["decisions"], ["settled", CHOICE], ["why", wrote.out.split()[1]]):
        out = cli(*command).out
        assert "scout (agent)" in out and "docs/x.md, which does not exist" in out
