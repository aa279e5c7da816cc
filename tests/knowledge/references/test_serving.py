"""Broken references and what was dropped, as each command, tool and hook shows them."""

import json
import time
from pathlib import Path

import pytest

from camayoc import Memory, UnreadableError, UsageError
from camayoc._agents.tools import TOOLS
from camayoc._knowledge.dropped import journal
from camayoc._knowledge.references import finding
from tests.git import git

ADR, CHECKS = "docs/adr/0001-queue.md", ".camayoc/checks.toml"
QUEUE = "# 1. Queue jobs in PostgreSQL\n\n## Status\n\n{}\n\n## Decision\n\nJobs go through `src/queue.py`.\n"
RULES = "- Always count money with `src/money.py`.\n- Never log a password.\n"
PROPOSAL = "Queue jobs in PostgreSQL"
DISMISS = '[[dismiss]]\nsource = "{}"\nreference = "{}"\nreason = "It is history."\n'.format


def commit(files=None, subject="Change"):
    for name, text in (files or {}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).unlink() if text is None else Path(name).write_text(text)
    git("add", "-A")
    git("commit", "-qm", subject)
    return git("rev-parse", "HEAD")


def package(*names):
    return json.dumps({"dependencies": dict.fromkeys(("react", *names), "1")}, indent=1)


def check(**options):
    return Memory.check(related=False, **options)


def named(rows):
    return [each["reference"] for each in rows]


def by_ref(rows):
    return {row["ref"]: named(row["broken"]) for row in rows if row["broken"]}


@pytest.fixture(autouse=True)
def repository(memory, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    git("init", "-qb", "main")
    follow = '[follow]\nadr = ["/docs/adr/"]\nrules = ["AGENTS.md"]\n'
    code = {f"src/{name}.py": f"{name} = 1\n" for name in ("queue", "money", "main")}
    documents = {ADR: QUEUE.format("Accepted"), "AGENTS.md": RULES}
    commit({".camayoc/camayoc.toml": follow, **documents, **code, "package.json": package("left-pad")})
    commit({"package.json": package()}, "Pad strings ourselves")


@pytest.fixture
def removed():
    return commit({"src/queue.py": None, "src/money.py": None})


@pytest.fixture
def hook(cli):
    def run(name, host="claude", session="s", **event):
        done = cli("hook", name, "--host", host, input=json.dumps({"session_id": session, **event}))
        return done.json.get("hookSpecificOutput", {}) if done.out else {}

    return run


def test_a_change_answers_only_for_what_it_broke(cli):
    commit({"src/money.py": None})
    Path("src/queue.py").rename("src/jobs.py")
    report = check()
    assert [(b["source"], b["line"], b["now"]) for b in report["broken"]] == [(ADR, 9, "src/jobs.py")]
    assert report["ok"]
    done = cli("check", "--no-related", "--strict")
    assert done.status == 4
    assert f"{ADR}:9: the path src/queue.py is missing; it is now src/jobs.py" in done.out
    commit()
    assert named(check(base="HEAD~")["broken"]) == ["src/queue.py"]
    assert check(strict=True)["ok"]


def test_all_needs_no_ledger_and_says_what_a_shallow_clone_hides(
    removed, project, tmp_path, monkeypatch, cli
):
    git("clone", "-q", ".", f"{tmp_path}/whole")
    git("clone", "-q", "--depth=1", project.as_uri(), f"{tmp_path}/shallow")
    monkeypatch.chdir(tmp_path / "whole")
    found = {each["reference"]: each["commit"] for each in check(all=True)["broken"]}
    assert found == {"src/queue.py": removed, "src/money.py": removed}
    assert not git("status", "--porcelain")
    monkeypatch.chdir(tmp_path / "shallow")
    assert any(w["kind"] == "unjudged" and "shallow" in w["message"] for w in check(all=True)["warnings"])
    assert cli("init").status == 0
    assert "shallow" in cli("conflicts").err


def test_a_link_may_have_a_space():
    commit(
        {"AGENTS.md": "- Always read [the guide](docs/api%20guide.md).\n", "docs/api guide.md": "Hello.\n"}
    )
    commit({"docs/api guide.md": None})
    assert named(check(all=True)["broken"]) == ["docs/api guide.md"]


def test_all_says_when_no_file_is_followed():
    commit({".camayoc/camayoc.toml": None})
    assert any(w["kind"] == "unjudged" and "bootstrap" in w["message"] for w in check(all=True)["warnings"])


def test_suspicions_are_apart_and_fail_nothing(cli):
    commit({ADR: QUEUE.format("Accepted") + "\nFor example, `src/money.py` is one.\n", "AGENTS.md": "Hi.\n"})
    commit({"src/money.py": None})
    report = check(all=True, suspected=True, strict=True)
    assert (report["ok"], named(report["suspected"])) == (True, ["src/money.py"])
    assert "suspected" not in check(all=True)
    for format in ("text", "github", "sarif", "markdown"):
        assert "src/money.py" in cli("check", "--all", "--suspected", "--format", format).out
    with pytest.raises(UsageError):
        check(suspected=True)


def test_each_answer_warns_and_the_decision_stands(memory, removed, cli):
    assert by_ref(memory.decisions.list()) == {"ADR-1": ["src/queue.py"], "AGENTS.md:1": ["src/money.py"]}
    answer = memory.decisions.settled(PROPOSAL, method="lexical")
    assert (answer["verdict"], answer["matches"][0]["broken"][0]["commit"]) == ("settled", removed)
    assert named(memory.facts.conflicts()["broken"]) == ["src/money.py", "src/queue.py"]
    for command in (["rules", "src"], ["conflicts"], ["settled", "count money", "--method", "lexical"]):
        assert f"the path src/money.py is missing since {removed[:12]}" in cli(*command).out
    brief = {"reference": "src/money.py", "kind": "path", "commit": removed[:12]}
    assert TOOLS["rules"].call(memory, {"paths": ["a.py"]})["rules"][0]["broken"] == [brief]
    assert TOOLS["conflicts"].call(memory, {})["broken"][0] == {**brief, "source": "AGENTS.md", "line": 1}


def test_a_retired_adr_has_none(memory, removed):
    memory.decisions.decide("Use Kafka", supersedes="ADR-1", provenance="declared")
    assert named(memory.facts.conflicts()["broken"]) == ["src/money.py"]
    assert [*by_ref(memory.decisions.list(all=True))] == ["AGENTS.md:1"]
    commit({ADR: QUEUE.format("Deprecated")})
    assert named(check(all=True)["broken"]) == ["src/money.py"]


def test_a_dismissal_holds_everywhere_and_wherever_the_line_moves(memory, removed):
    assert len(memory.facts.conflicts()["broken"]) == 2
    Path(CHECKS).write_text(DISMISS("AGENTS.md", "src/money.py"))
    assert named(memory.facts.conflicts()["broken"]) == ["src/queue.py"]
    commit({"AGENTS.md": f"- Always test.\n{RULES}"})
    assert [*by_ref(memory.decisions.list())] == ["ADR-1"]
    assert named(check(all=True)["broken"]) == named(check(base=f"{removed}~")["broken"]) == ["src/queue.py"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (DISMISS("AGENTS.md:1", "a"), "names a line"),
        (DISMISS("AGENTS.md", " "), "some text for reference"),
        (DISMISS("AGENTS.md", "a").replace("reason", "why"), "unknown key 'why'"),
        ("[dismiss]\n", "double brackets"),
    ],
)
def test_a_malformed_dismissal_is_refused(text, said):
    Path(CHECKS).write_text(text)
    with pytest.raises(UnreadableError, match=said):
        check(all=True)


def test_a_scan_is_kept_until_a_named_path_comes_or_goes(memory, monkeypatch):
    scans, find = [], finding.find_broken
    monkeypatch.setattr(finding, "find_broken", lambda *a, **k: scans.append(1) or find(*a, **k))
    assert not by_ref(memory.decisions.rules("a.py"))
    Path("src/main.py").write_text("edited\n")
    assert not by_ref(memory.decisions.rules("a.py"))
    assert len(scans) == 1
    Path("src/money.py").unlink()
    assert by_ref(memory.decisions.rules("a.py"))
    commit()
    assert by_ref(memory.decisions.rules("a.py"))
    Path("src/money.py").touch()
    assert not by_ref(memory.decisions.rules("a.py"))


def test_a_branch_seen_before_is_not_read_again(memory, removed, monkeypatch):
    def ask(revision):
        git("switch", "-q", "--detach", revision)
        answer = memory.decisions.settled(f"{PROPOSAL} with left-pad", method="lexical")
        return len(answer["matches"][0]["broken"]), len(answer["dropped"])

    assert [ask("main~2"), ask("main")] == [(0, 0), (1, 1)]
    monkeypatch.delattr(finding, "find_broken")
    monkeypatch.delattr(journal, "read")
    assert [ask("main~2"), ask("main")] == [(0, 0), (1, 1)]


def test_an_impatient_call_uses_only_what_is_kept_and_valid(memory, removed):
    def ask(impatient):
        answer = memory.decisions.settled(f"{PROPOSAL} with left-pad", method="lexical", impatient=impatient)
        return len(answer["matches"][0]["broken"]), len(answer["dropped"])

    assert [ask(True), ask(False), ask(True)] == [(0, 0), (1, 1), (1, 1)]
    commit({"src/main.py": "edited\n"})
    git("config", "branch.main.remote", "origin")
    assert ask(True) == (1, 1)
    Path("src/queue.py").touch()
    assert ask(True) == (0, 1)


def test_what_was_dropped_is_told_and_settles_nothing(memory, cli):
    answer = memory.decisions.settled("Install left-pad", method="lexical")
    assert (answer["verdict"], answer["dropped"]) == ("nothing_found", memory.dropped("left"))
    assert [each["subject"] for each in answer["dropped"]] == ["Pad strings ourselves"]
    assert not memory.review()
    assert "Tried before: left-pad was removed" in cli("settled", "Add left-pad", "--method", "lexical").out


def test_a_dependency_that_returns_is_a_warning_until_dismissed():
    def returning(**options):
        return [(w["file"], w["line"]) for w in check(**options)["warnings"] if w["kind"] == "dropped"]

    git("switch", "-qc", "topic")
    Path("package.json").write_text(package("left-pad", "zod"))
    assert returning() == [("package.json", 4)]
    assert (check()["ok"], check(strict=True)["ok"]) == (True, False)
    commit()
    assert returning(base="main") == [("package.json", 4)]
    Path(CHECKS).write_text(DISMISS("./package.json", "left-pad"))
    assert check(base="main", strict=True)["ok"]


def test_session_start_reads_the_history_behind_the_agents_back(memory, removed, hook):
    hook("session-start")
    deadline = time.monotonic() + 30
    while not memory.decisions.settled(PROPOSAL, method="lexical", impatient=True)["matches"][0]["broken"]:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    said = hook("prompt", prompt=f"{PROPOSAL}. Install left-pad.")["additionalContext"]
    assert '"left-pad" was removed' in said
    assert 'the repository lacks "src/queue.py"' in said


def test_an_edit_that_brings_one_back_is_warned_of_once_and_not_denied(hook, cli):
    assert cli("bootstrap").status == 0
    edit = {"file_path": str(Path("package.json").absolute()), "content": package("zod")}
    assert not hook("edit", tool_input=edit)
    edit["content"] = package("left-pad")
    said = hook("edit", tool_input=edit)
    assert "Pad strings ourselves" in said["additionalContext"]
    assert "permissionDecision" not in said
    assert not hook("edit", tool_input=edit)
    Path("package.json").write_text(edit["content"])
    after = hook("edit", "gemini", "t", hook_event_name="AfterTool", tool_name="write_file", tool_input=edit)
    assert "left-pad" in after["additionalContext"]
