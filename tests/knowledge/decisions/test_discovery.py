import tomllib
from pathlib import Path

import pytest

from camayoc import Memory
from tests.git import git

PARTS = "## Status\n\nAccepted\n\n## Context\n\nJobs are lost.\n\n## Decision\n\nUse a queue.\n"
ADR = f"# Use a queue\n\n{PARTS}"
TUTORIAL = "# Decision trees\n\nStatus: draft\n\n## Context\n\nFirst install it.\n"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def rules(*names):
    return {name: f"- Never use library number {place}.\n" for place, name in enumerate(names)}


def followed(memory):
    return set(memory._store.view.overlay.summary.files)


def saved(folder):
    return tomllib.loads((folder / ".camayoc/camayoc.toml").read_text()).get("follow")


WANTED = {
    **dict.fromkeys(
        [
            "docs/adr/0001-queue.md",
            "packages/api/doc/architecture/decisions/0001-queue.md",
            "docs/architecture/adr-001-queue.md",
            "docs/Design Decisions/queue.md",
            "docs/mixed/0001-queue.md",
            "docs/own/0001-queue/README.md",
            "odd [name]/0001-queue.md",
        ],
        ADR,
    ),
    "records/OPS-ADR-0001-queue.md": "# Use a queue\n\n| Status | Approved |\n\n## What\n\nA queue.\n",
    "service/why/0001-cola.md": "# Usar una cola\n\nSin más.\n",
    **rules(
        "AGENTS.md",
        "tests/AGENTS.md",
        "a/AGENTS.override.md",
        "a/b/CLAUDE.md",
        "GEMINI.md",
        ".cursorrules",
        "web/.cursor/rules/deep/style.mdc",
        ".claude/rules/style.md",
        ".github/copilot-instructions.md",
        ".github/instructions/go.instructions.md",
    ),
}
UNWANTED = {
    **dict.fromkeys(
        [
            "vendor/lib/docs/adr/0001-queue.md",
            "tests/data/adr/0001-queue.md",
            "core/integration-tests/app/docs/adr/0001-queue.md",
            "guides/use-log4j.md",
            "assets/0001-queue.md",
            "ignored/adr/0001-queue.md",
            "blog/2024-01-02-queue.md",
            ".claude/skills/adr/0001-queue.md",
        ],
        ADR,
    ),
    **dict.fromkeys(
        ["docs/tutorial/01-start.md", "docs/mixed/01-start.md", "docs/architecture/overview.md"], TUTORIAL
    ),
    "migrations/0001-users.md": "# Add users\n\nRun it once.\n",
    **rules(
        "third_party/x/AGENTS.md",
        "tests/fixtures/AGENTS.md",
        "templates/app/CLAUDE.md",
        "new/{{cookiecutter.name}}/AGENTS.md",
        "plugin/review/AGENTS.md",
        "plugin/review/SKILL.md",
        ".claude/commands/ship.md",
        ".claude/agents/CLAUDE.md",
        ".cursor/rules/picture.svg",
        "ignored/AGENTS.md",
    ),
}


def test_it_follows_what_is_the_projects_own_and_nothing_else(project, memory):
    git("init")
    write(project, {**WANTED, **UNWANTED, ".gitignore": "ignored/\n", "service/.adr-dir": "why\r\n"})
    head = memory.status()["tx"]
    found = memory.follow()
    assert followed(memory) == set(WANTED)
    assert (found["adrs"], found["rules"], found["files"]) == (9, 10, 19)
    assert "docs/own" in found["adr_folders"] and found["rule_files"][0] == ".cursorrules"
    assert memory.status()["tx"] == head


def test_files_that_appear_later_are_followed_outside_git_and_for_an_agent(project, agent):
    write(project, {"docs/architecture/adr-001-queue.md": ADR})
    agent.follow()
    later = {
        "docs/architecture/adr-002-queue.md": ADR,
        "web/docs/decisions/0001-queue.md": ADR,
        **rules("CLAUDE.md", "web/src/AGENTS.md"),
    }
    write(project, {**later, "vendor/x/AGENTS.md": "- Never use tabs.\n"})
    assert followed(agent) == {*later, "docs/architecture/adr-001-queue.md"}


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_second_look_only_adds_new_folders(project, memory, end):
    file = memory.path / "camayoc.toml"
    write(project, {"old/0001-queue.md": ADR, "docs/adr/0001-queue.md": ADR, **rules("AGENTS.md")})
    memory.follow()
    mine = '# Mine.\n[follow]\nadr = [\n  "/a/", # Ours.\n  "!/not/",\n]\nexcept = ["/no/"]\n\n[url]\n'
    file.write_bytes(mine.replace("\n", end).encode())
    write(project, dict.fromkeys(["new/0001-queue.md", "no/0001-queue.md", "not/0001-queue.md"], ADR))
    expected = mine.replace('"!/not/",\n', '"!/not/",\n  "/new/[0-9]*.md",\n').replace("\n", end)
    for _ in range(2):
        memory.follow()
        assert file.read_bytes().decode() == expected
    assert followed(memory) == {"new/0001-queue.md"}


def test_what_was_imported_from_a_template_folder_stays(project, memory, cli):
    write(project, rules("templates/AGENTS.md", "templates/CLAUDE.md"))
    cli("import", "rules", "templates/AGENTS.md")
    assert memory.follow()["rule_files"] == ["templates/AGENTS.md"]


def test_a_worktree_saves_in_its_own_settings(project, memory, monkeypatch):
    git("init")
    git("add", ".")
    git("commit", "-m", "Start")
    git("worktree", "add", other := project.parent / "other")
    write(other, {"notes/0001-queue.md": ADR})
    monkeypatch.chdir(other)
    with Memory() as there:
        assert there.follow()["adr_folders"] == ["notes"]
    assert saved(project) is None and "/notes/[0-9]*.md" in saved(other)["adr"]


@pytest.mark.parametrize("store", ["~/.camayoc", "~/notes/memory"])
def test_it_does_not_look_around_a_store_that_is_in_no_project(store):
    write(Path.home(), rules("notes/AGENTS.md"))
    with Memory.init(store) as memory:
        found = memory.follow()
        assert (found["files"], found["settings"]) == (0, None)
        assert "[follow]" not in (memory.path / "camayoc.toml").read_text()


def test_bootstrap_and_status_say_what_is_followed(project, cli):
    write(project, {"docs/adr/0001-queue.md": ADR, **rules("AGENTS.md")})
    write(project, {f"a{n}\ngate: BROKEN/CLAUDE.md": "@gone.md\n" for n in range(7)})
    skipped = cli("bootstrap", "--no-follow")
    assert "following" not in skipped.out and "import adr" in skipped.out and saved(project) is None
    run = cli("bootstrap")
    assert run.status == 0 and "following: 1 ADR and 1 rule, from 9 files\n" in run.out
    assert "docs/adr" in run.out and "and 6 more, which" in run.out and "import adr" not in run.out
    assert not any(line.strip().startswith("gate: BROKEN") for line in run.out.splitlines())
    assert "1 ADR and 1 rule" in cli("status").out
    following = cli("status", "--json").json["following"]
    assert following["problems"][0]["source"] == "a0\ngate: BROKEN/CLAUDE.md"
    assert following.items() <= cli("bootstrap", "--json").json["following"].items()


def test_settings_that_cannot_be_read_are_left_alone_and_do_not_fail_bootstrap(memory, cli):
    (file := memory.path / "camayoc.toml").write_text(text := '[follow]\nadrs = ["x"]\n')
    run = cli("bootstrap")
    assert (run.status, file.read_text()) == (0, text) and "follow must be" in run.err


def test_proposals_are_followed_only_if_they_are_clearly_decision_records(project, memory):
    paper = "# Use a queue\n\n## Motivation\n\nJobs are lost.\n\n## Proposal\n\nA queue.\n"
    kep = {"keps/12-queue/README.md": paper, "keps/12-queue/kep.yaml": "status: implementable\n"}
    write(project, {**kep, "proposals/0001-queue.md": paper, "rfcs/12-queue/README.md": paper})
    assert memory.follow()["adr_folders"] == ["keps"]
    assert [row["status"] for row in memory.decisions.list()] == ["accepted"]
