import json
from pathlib import Path

import pytest

from camayoc._store.ledger import rows

RULES = (
    "# Rules\n\n- Use uv to install every Python dependency.\n- Never commit to main.\n- Write tests first.\n"
)


def adr(folder, name, title, decision, status="Accepted"):
    folder.mkdir(exist_ok=True)
    text = f"# {title}\n\nDate: 2024-05-06\n\n## Status\n\n{status}\n\n## Decision\n\n{decision}\n"
    (folder / name).write_text(text)


def counts(imported):
    return imported["recorded"], imported["unchanged"], imported["ended"], len(imported["skipped"])


def in_force(memory):
    return {decision["chose"]: decision["iri"] for decision in memory.decisions.list()}


def test_the_real_collections_import_as_labelled_and_again_without_change(memory, shared_data):
    corpora = [shared_data / "adr" / name for name in ("govuk-aws", "moj-modplatform", "madr", "log4brains")]
    assert sum(memory.decisions.import_adr(folder)["recorded"] for folder in corpora) == 119
    by_file = {Path(found["source"]).parts[-2:]: found for found in memory.decisions.list(all=True)}
    for row in map(json.loads, (shared_data / "adr" / "expected.jsonl").read_text().splitlines()):
        found = by_file[row["corpus"], row["file"]]
        successor = row["superseded_by"] and by_file[row["corpus"], row["superseded_by"]]["iri"]
        assert [found[key] for key in ("title", "status", "date")] == [
            row["title"],
            row["status"],
            row["date"],
        ]
        assert found["superseded_by"] == successor
    before = memory.status()
    assert sum(memory.decisions.import_adr(folder)["unchanged"] for folder in corpora) == 119
    assert memory.status() == before


def test_an_edited_file_replaces_its_record_and_a_deleted_one_ends_it(memory, project):
    adr(project / "adr", "1 queue #1.md", "Queue", "Use Redis.")
    adr(project / "adr", "2-cache.md", "Cache", "Use Varnish.")
    adr(project / "other", "1-logs.md", "Logs", "Use Loki.")
    memory.decisions.import_adr("adr")
    memory.decisions.import_adr("other")
    iri = in_force(memory)["Use Redis."]
    adr(project / "adr", "1 queue #1.md", "Queue", "Use PostgreSQL.")
    (project / "adr" / "2-cache.md").unlink()
    assert counts(memory.decisions.import_adr(project / "other" / ".." / "adr")) == (1, 0, 1, 0)
    assert in_force(memory).keys() == {"Use PostgreSQL.", "Use Loki."}
    assert memory.why(iri)["evidence"] == "adr/1 queue #1.md"


def test_a_refused_or_unreadable_file_harms_no_other_and_loses_nothing(memory, project):
    for number in "123":
        adr(project / "adr", f"{number}-a.md", "A", f"Option {number}.")
    memory.decisions.import_adr("adr")
    adr(project / "adr", "1-a.md", "A", "Connect to postgres://app:" + "hunter2@db.")
    (project / "adr" / "2-a.md").write_bytes(b"# caf\xe9")
    adr(project / "adr", "3-a.md", "A", "Option 4.")
    assert counts(memory.decisions.import_adr("adr")) == (1, 0, 0, 2)
    assert in_force(memory).keys() == {"Option 1.", "Option 2.", "Option 4."}


@pytest.fixture
def rules(memory, project):
    def import_text(text):
        (project / "CLAUDE.md").write_text(text)
        return counts(memory.decisions.import_rules("CLAUDE.md"))

    assert import_text(RULES) == (3, 0, 0, 0)
    return import_text


def test_a_moved_rule_is_unchanged_and_a_deleted_one_ends_until_it_returns(memory, rules):
    assert rules(RULES.replace("# Rules\n", "# Rules\n\n\n")) == (0, 3, 0, 0)
    assert rules(RULES.replace("- Never commit to main.\n", "")) == (0, 2, 1, 0)
    assert "Never commit to main." not in in_force(memory)
    assert rules(RULES) == (1, 2, 0, 0)


def test_an_overruled_rule_stays_overruled_when_it_is_reworded(memory, rules):
    old = in_force(memory)["Use uv to install every Python dependency."]
    memory.decisions.decide("Use pip.", supersedes=old, provenance="declared")
    assert rules(RULES.replace("every Python", "each Python")) == (1, 2, 0, 0)
    assert in_force(memory).keys() == {"Use pip.", "Never commit to main.", "Write tests first."}


def test_what_the_owner_forgot_or_corrected_stands(memory, rules):
    iris = in_force(memory)
    memory.forget(iris["Write tests first."])
    said = 'cam:provenance "declared" ; cam:declaredBy "ryu"'
    memory.write(f'<{iris["Never commit to main."]}> a cam:Decision ; cam:chose "Commit to main." ; {said} .')
    assert rules(RULES) == (0, 1, 0, 2)
    assert rules("") == (0, 0, 1, 1)
    assert in_force(memory).keys() == {"Commit to main."}


def test_importing_again_does_not_read_the_first_import_for_each_rule(memory, project, monkeypatch):
    (project / "rules.md").write_text("".join(f"- Keep module {n} small.\n" for n in range(40)))
    memory.decisions.import_rules("rules.md")
    read, to_transaction = [], rows.to_transaction
    monkeypatch.setattr(rows, "to_transaction", lambda row: read.append(row) or to_transaction(row))
    assert memory.decisions.import_rules("rules.md")["unchanged"] == 40
    assert len(read) < 10
