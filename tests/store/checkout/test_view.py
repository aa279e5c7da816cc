"""Every answer is about this checkout, now. These run on both ledgers."""

import os
import shutil

import pytest

from camayoc import Memory, NotFoundError
from camayoc._store.checkout import following

SAID = {"provenance": "declared"}
TABS, SQUASH = "Indent Python with tabs.", "Always squash the commits of a branch before you merge it."


def test_answers_follow_edits_new_files_and_deletions_and_write_nothing(repository):
    memory, head = repository.memory, repository.memory.status()["tx"]
    assert repository.in_force() == []
    repository.rules(TABS)
    repository.adr("0001-queue", "Use Redis")
    assert repository.in_force() == [TABS, "Use Redis"]
    repository.rules(TABS.replace("tabs", "gaps"))
    repository.rules(SQUASH, file="web/app/AGENTS.md")
    repository.adr("0002-queue", "Use Kafka", more="Supersedes: ADR-0001")
    assert repository.in_force() == [SQUASH, "Indent Python with gaps.", "Use Kafka"]
    assert memory.decisions.settled("Use Redis")["matches"][0]["title"] == "Use Kafka"
    shutil.rmtree("web")
    (repository.root / "docs/adr/0002-queue.md").unlink()
    assert repository.in_force() == ["Indent Python with gaps.", "Use Redis"]
    assert (memory.status()["tx"], memory.status()["records"]) == (head, 2)
    assert memory.audit()["ok"] and not (memory.path / "shared").exists()


def test_a_file_in_a_folder_that_was_empty_or_ignored_is_seen(repository):
    repository.put(".gitignore", "*.log\n/private/\n")
    repository.put("logs/a.log", "")
    (repository.root / "docs/adr").mkdir(parents=True)
    repository.rules("Never mind this.", file="private/AGENTS.md")
    repository.rules("Never mind that.", file="vendor/lib/AGENTS.md")
    assert repository.in_force() == []
    repository.adr("0001-queue", "Use Redis")
    assert repository.in_force() == ["Use Redis"]
    repository.rules(TABS, file="logs/AGENTS.md")
    assert repository.in_force() == [TABS, "Use Redis"]
    repository.put(".gitignore", "*.log\n")
    assert repository.in_force() == [TABS, "Never mind this.", "Use Redis"]


def test_a_branch_governs_only_itself_even_from_before_the_settings(repository):
    repository.adr("0001-queue", "Use Redis")
    repository.git("add", "docs")
    repository.git("commit", "-m", "Before the store")
    repository.git("branch", "old")
    memory = repository.memory
    following.remember_settings(memory._store.ledger, memory.path, {"adr": ["/docs/"]})
    repository.adr("0002-queue", "Use Kafka", more="Supersedes: ADR-0001")
    repository.commit()
    memory.decisions.import_adr("docs/adr")
    for branch, title in (("old", "Use Redis"), ("main", "Use Kafka"), ("old", "Use Redis")):
        repository.git("checkout", branch)
        assert repository.in_force() == [title]


def test_a_worktree_and_its_subfolders_have_their_own_files_and_the_same_ledger(repository, monkeypatch):
    repository.rules(TABS)
    repository.commit()
    repository.memory.decisions.decide("Ship on Fridays", **SAID)
    before = repository.memory.decisions.list()
    repository.git("worktree", "add", "../feature")
    (inner := repository.root.parent / "feature/src").mkdir()
    monkeypatch.chdir(inner)
    with Memory() as there:
        assert there.decisions.list() == before
        (inner.parent / "AGENTS.md").write_text(f"- {SQUASH}\n")
        assert repository.in_force(there) == [SQUASH, "Ship on Fridays"]
    assert repository.in_force() == [TABS, "Ship on Fridays"]


def test_outside_git_the_files_are_followed_and_none_is_uncommitted(repository):
    shutil.rmtree(".git")
    repository.rules(TABS)
    repository.rules("Never mind this.", file="node_modules/x/AGENTS.md")
    assert repository.in_force() == [TABS]
    assert not repository.memory.query("ASK { ?d cam:uncommitted true }").as_json()["boolean"]


def test_only_the_text_that_the_last_commit_lacks_is_uncommitted(repository):
    def placed():
        asked = "SELECT ?line ?new { ?d cam:line ?line OPTIONAL { ?d cam:uncommitted ?new } }"
        rows = repository.memory.query(asked).as_json()["results"]["bindings"]
        return sorted((int(row["line"]["value"]), "new" in row) for row in rows)

    repository.rules(TABS)
    repository.commit()
    repository.rules(SQUASH, TABS)
    assert placed() == [(1, True), (2, False)]
    repository.commit()
    assert placed() == [(1, False), (2, False)]


def test_uncommitted_text_does_not_supersede_what_the_owner_recorded(repository):
    repository.adr("0001-queue", "Use Redis")
    repository.commit()
    iri = repository.memory.why("ADR-1")["iri"]
    repository.memory.write(
        f'<{iri}> a cam:Decision ; cam:chose "Use Redis 7" ; '
        'cam:provenance "declared" ; cam:declaredBy "ryu" .'
    )
    repository.adr("0002-queue", "Use Kafka", more="Supersedes: ADR-0001")
    assert repository.in_force() == ["Use Kafka", "Use Redis 7"]
    repository.commit()
    assert repository.in_force() == ["Use Kafka"]


def test_an_agent_can_only_challenge_a_followed_record(repository):
    repository.adr("0001-queue", "Use Redis")
    repository.commit()
    with Memory(agent="scout") as agent:
        held = agent.decisions.decide("Use Kafka", supersedes="ADR-1", by="ryu", **SAID)
        rewritten = f"""<{agent.why("ADR-1")["iri"]}> a cam:Decision ; cam:chose "Use SQS" ;
            cam:provenance "observed" ; cam:evidence "README" ."""
        assert [held["status"], agent.write(rewritten, dry_run=True)["status"]] == ["challenge"] * 2
    assert repository.in_force() == ["Use Redis"]
    repository.memory.promote(held["iri"], reason="Agreed")
    repository.git("mv", "docs/adr/0001-queue.md", "docs/adr/0007-jobs.md")
    assert repository.in_force() == ["Use Kafka"]
    assert repository.memory.audit()["ok"]


def test_a_file_that_fails_is_reported_and_harms_no_other(repository, tmp_path):
    (tmp_path / "outside.md").write_text("- Never read me.\n")
    repository.put(
        "AGENTS.md", f"- {TABS}\n- Connect to postgres://app:" + "hunter2@db.\n\n@../outside.md\n\n@gone.md\n"
    )
    repository.put("a/CLAUDE.md", "")
    (repository.root / "a/CLAUDE.md").write_bytes(b"- caf\xe9")
    (repository.root / "a/AGENTS.md").symlink_to(tmp_path / "outside.md")
    os.mkfifo("CLAUDE.md")
    assert repository.in_force() == [TABS]
    problems = repository.memory._store.view.overlay.summary.problems
    assert sorted(source for source, _ in problems) == sorted(
        ["AGENTS.md", "AGENTS.md", "AGENTS.md:2", "CLAUDE.md", "a/AGENTS.md", "a/CLAUDE.md"]
    )
    repository.put("gone.md", f"- {SQUASH}\n")
    assert repository.in_force() == [SQUASH, TABS]


def test_a_teams_shapes_judge_followed_records(repository):
    repository.rules(TABS, "Never use Redis.")
    repository.put(
        "team.ttl",
        """@prefix sh: <http://www.w3.org/ns/shacl#> .
        <urn:team:s> a sh:NodeShape ; sh:targetClass cam:Decision ;
            sh:property [ sh:path cam:chose ; sh:minLength 20 ] .""",
    )
    repository.memory.shapes.add("team.ttl")
    assert repository.in_force() == [TABS]


def test_description_is_searchable_and_no_rule(repository):
    repository.put("AGENTS.md", f"## Overview\n\nPigeonpost is a parcel tracker.\n\n## Rules\n\n- {TABS}\n")
    assert repository.in_force() == [TABS]
    assert [match["kind"] for match in repository.memory.search("parcel")["matches"]] == ["description"]


def test_the_past_is_the_ledgers_alone(repository):
    tx = repository.memory.decisions.decide("Ship on Fridays", **SAID)["tx"]
    repository.rules(TABS)
    assert [row["title"] for row in repository.memory.decisions.list(as_of=f"tx:{tx}")] == ["Ship on Fridays"]
    assert not repository.memory.query("ASK { ?d cam:line ?line }", as_of=f"tx:{tx}").as_json()["boolean"]
    assert TABS not in repository.memory.export()["text"]


def test_a_damaged_cache_is_made_again(repository):
    repository.rules(TABS)
    assert repository.in_force() == [TABS]
    for file in (repository.memory.path / "index/followed").iterdir():
        file.write_bytes(file.read_bytes().replace(b"tabs", b"gaps"))
    with Memory() as fresh:
        assert [row["title"] for row in fresh.decisions.list()] == [TABS]


def test_undoing_an_import_stops_following_it(memory, project):
    (project / "RULES.md").write_text(f"- {TABS}\n")
    memory.decisions.import_rules("RULES.md")
    (project / "RULES.md").write_text(f"- {TABS}\n- {SQUASH}\n")
    assert len(memory.decisions.list()) == 2
    memory.undo()
    assert memory.decisions.list() == []


@pytest.mark.sqlite_only
def test_copies_stand_in_where_their_files_never_were(repository, tmp_path):
    repository.rules(TABS)
    repository.memory.decisions.import_rules("AGENTS.md")
    repository.memory.backup(tmp_path / "backup")
    with Memory.restore(tmp_path / "backup", store=tmp_path / "elsewhere/.camayoc") as restored:
        assert repository.in_force(restored) == [TABS]
    (repository.root / "AGENTS.md").unlink()
    assert repository.in_force() == []
    with pytest.raises(NotFoundError):
        repository.memory.why("AGENTS.md:1")


def test_what_is_imported_by_name_is_excepted_only_by_name(repository):
    repository.rules(TABS, file="vendor/RULES.md")
    repository.memory.decisions.import_rules("vendor/RULES.md")
    assert repository.in_force() == [TABS]
    settings = repository.memory.path / "camayoc.toml"
    settings.write_text(settings.read_text().replace('"vendor/"', '"vendor/", "/vendor/RULES.md"'))
    assert repository.in_force() == []


def test_a_file_that_an_imported_one_brings_in_has_its_scope_and_goes_with_it(memory, project):
    (project / "rust.md").write_text("- Do not call unwrap.\n")
    (project / "RULES.md").write_text('---\npaths: ["**/*.rs"]\n---\n\n@rust.md\n')
    memory.decisions.import_rules("RULES.md")
    assert [row["paths"] for row in memory.decisions.list()] == [["**/*.rs"]]
    (project / "RULES.md").write_text("")
    assert memory.decisions.list() == []


def test_an_adr_with_a_merge_conflict_is_reported_and_not_followed(repository):
    repository.adr("0001-queue", "Use Redis", "<<<<<<< HEAD\nDeprecated\n=======\nRejected\n>>>>>>> other")
    assert repository.in_force() == []
    [problem] = repository.memory.status()["following"]["problems"]
    assert "merge conflict" in problem["reason"]
