"""The hooks that apply checks, each in a real process."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from camayoc._agents.setup import set_up

pytestmark = pytest.mark.usefixtures("checked")

BAD = "import redis\n"
WAIVER = "# camayoc: allow ADR-1 it is quicker\n"
WHY = "Keep jobs in PostgreSQL."
PATCH = "*** Begin Patch\n{}\n*** End Patch\n".format


@pytest.fixture
def hook(cli):
    def run(name, host="claude", env=None, **event):
        done = cli("hook", name, "--host", host, input=json.dumps({"session_id": "s", **event}), env=env)
        assert (done.status, done.err) == (0, "")
        return done.json if done.out else {}

    return run


@pytest.fixture
def edit(hook):
    """Claude Code's reason for a denial, or ""."""

    def run(path, **given):
        said = hook("edit", tool_input={"file_path": str(Path(path).absolute()), **given})
        said = said.get("hookSpecificOutput", {})
        assert said.get("permissionDecision", "deny") == "deny"
        return said.get("permissionDecisionReason", "")

    return run


def shell(command, **env):
    subprocess.run(command, shell=True, check=True, env={**os.environ, **env})


def test_a_denial_says_why_and_needs_no_ledger_or_cache(edit, tmp_path, monkeypatch):
    shell(f"git clone -q . '{tmp_path}/clone'")
    monkeypatch.chdir(tmp_path / "clone")
    reason = edit("src/jobs.py", old_string="def pop():\n", new_string=f"def pop():\n    {BAD}")
    for part in ('"src/jobs.py:9"', "docs/adr/0001-no-redis.md", "No Redis", WHY, "ask a person"):
        assert part in reason
    assert not edit("src/jobs.py", content="import sys\n")
    assert not subprocess.check_output(["git", "status", "--porcelain"])


def test_only_what_the_edit_brings_is_denied(edit, tmp_path):
    Path("src/old.py").write_bytes(b"\xef\xbb\xbfimport redis\r\nLIMIT = 1\r\nimport redis as mine\r\n")
    assert not edit("src/old.py", old_string="redis\nLIMIT = 1", new_string="redis\nLIMIT = 2")
    assert not edit("scripts/new.py", content=BAD)
    assert not edit(tmp_path / "src/new.py", content=BAD)
    Path("scripts/link").symlink_to("../src")
    assert "src/new.py" in edit("scripts/link/new.py", content=BAD)


def test_every_replacement_is_made_before_judging(edit):
    assert edit("src/jobs.py", old_string="pass", new_string=BAD, replace_all=True).count(WHY) == 2
    steps = [{"old_string": "os", "new_string": "red"}, {"old_string": "red", "new_string": "redis"}]
    assert WHY in edit("src/jobs.py", edits=steps)
    assert not edit("src/jobs.py", edits=[*steps, {"old_string": "redis", "new_string": "sys"}])


def test_a_file_is_frozen_only_once_it_is_committed(edit):
    Path("migrations/2.sql").write_text("draft\n")
    assert not edit("migrations/2.sql", content="better\n")
    assert "Add a new migration." in edit("migrations/1.sql", content="better\n")


def test_only_a_committed_waiver_counts(edit, checked):
    assert "waiver" in edit("src/new.py", content=WAIVER + BAD)
    assert "waiver" in edit("src/new.py", content=WAIVER)
    assert not edit("docs/waivers.md", content=WAIVER)
    Path("src/new.py").write_text(f"{WAIVER}import os\n")
    assert WHY in edit("src/new.py", old_string="os", new_string="redis")
    checked()
    assert not edit("src/new.py", old_string="os", new_string="redis")


@pytest.mark.parametrize(
    "lifting", [": > .camayoc/checks.toml", "sed -i.bak s/Accepted/Deprecated/ docs/adr/0001-no-redis.md"]
)
def test_a_check_is_lifted_only_by_a_commit(edit, checked, lifting):
    shell(f"{lifting}; rm -f docs/adr/*.bak")
    assert WHY in edit("src/new.py", content=BAD)
    checked()
    assert not edit("src/new.py", content=BAD)


def test_an_edit_in_a_worktree_is_judged_there(edit):
    shell("git worktree add -q .claude/worktrees/w")
    assert '"src/new.py:1"' in edit(".claude/worktrees/w/src/new.py", content=BAD)


def test_a_patch_is_judged_in_every_file_and_where_a_file_is_moved_to(hook, project):
    def denied(patch, cwd=project):
        return json.dumps(hook("edit", "codex", cwd=str(cwd), tool_input={"command": PATCH(patch)}))

    update = "*** Update File: jobs.py\n@@ def pop():\n-    pass\n+    import redis"
    said = denied(f"*** Add File: a.py\n+x\n{update}\n*** Delete File: ../migrations/1.sql", project / "src")
    assert all(part in said for part in ('"deny"', "src/jobs.py:9", "migrations/1.sql"))
    assert "src/load.py:1" in denied("*** Update File: scripts/load.py\n*** Move to: src/load.py")
    assert "deny" not in denied("*** Update File: src/old.py\n*** Move to: src/older.py")


def test_each_host_is_refused_in_its_own_form(hook):
    written = {"file_path": "src/new.py", "content": BAD}
    said = hook("edit", "gemini", hook_event_name="BeforeTool", tool_input=written)
    assert (said["decision"], WHY in said["reason"]) == ("deny", True)
    said = hook("edit", "cursor", hook_event_name="preToolUse", tool_input=written)
    assert (said["permission"], WHY in said["agent_message"]) == ("deny", True)
    replaced = {"path": "src/jobs.py", "old_str": "import os", "new_str": BAD}
    for given in (replaced, json.dumps(replaced), PATCH(f"*** Add File: src/new.py\n+{BAD}")):
        assert hook("edit", "copilot", toolArgs=given)["permissionDecision"] == "deny"
    assert hook("edit", tool_input=replaced)["hookSpecificOutput"]["permissionDecision"] == "deny"
    Path("src/new.py").write_text(BAD)
    assert hook("stop", "cursor", conversation_id="a", status="aborted") == {}
    assert WHY in hook("stop", "cursor", conversation_id="a")["followup_message"]


def test_a_files_own_rules_are_told_once_a_conversation(hook):
    def told(name="a.py", **event):
        said = hook("edit", tool_input={"file_path": f"src/billing/{name}", "content": ""}, **event)
        return said and said["hookSpecificOutput"]

    first = told()
    assert first.keys() == {"hookEventName", "additionalContext"}
    assert '"Always count money in ' in first["additionalContext"]
    assert "<" not in first["additionalContext"]
    assert "tests first" not in first["additionalContext"]
    assert told() == told("b.py") == {}
    assert told(agent_id="scout") == told(session_id="other") == first
    hook("session-start", source="compact")
    assert told() == first
    assert hook("session-start", "copilot", trigger="auto") == {}
    assert told() == first


@pytest.mark.parametrize(
    ("host", "before", "after"),
    [("gemini", "BeforeTool", "AfterTool"), ("cursor", "preToolUse", "postToolUse")],
)
def test_rules_wait_for_the_event_that_carries_them(hook, host, before, after):
    given = {"file_path": "src/billing/a.py", "content": ""}
    assert hook("edit", host, hook_event_name=before, tool_input=given) == {}
    assert "money" in str(hook("edit", host, hook_event_name=after, tool_input=given))


def test_stop_blocks_once_for_what_the_turn_changed(hook):
    Path("src/mine.py").write_text(BAD)
    hook("session-start")
    Path("src/between.py").write_text(BAD)
    hook("prompt", prompt="Go")
    Path("src/mine.py").write_text(f"import os\n{BAD}")
    assert hook("stop") == {}
    Path("src/mine.py").write_text(f"import os\n{BAD}{BAD}")
    hook("session-start", source="compact")
    assert hook("stop", stop_hook_active=True) == {}
    said = hook("stop")
    assert (said["decision"], said["reason"].count(WHY)) == ("block", 1)
    assert "src/mine.py:3" in said["reason"]
    assert hook("stop") == {}


@pytest.mark.parametrize("trick", ["", "waiver", "no checks"])
def test_committing_is_no_way_past_stop(hook, checked, trick):
    hook("session-start")
    Path("src/new.py").write_text(WAIVER * (trick == "waiver") + BAD)
    if trick == "no checks":
        Path(".camayoc/checks.toml").unlink()
    checked()
    assert "src/new.py" in hook("stop")["reason"]


def test_stop_does_not_blame_the_agent_for_earlier_commits_that_it_merges(hook):
    shell("git switch -qc theirs && echo 'import redis' > src/theirs.py && git add -A")
    shell("git commit -qm Theirs && git switch -q main", GIT_COMMITTER_DATE="2020-01-01T00:00:00Z")
    hook("session-start")
    shell("git merge -q --no-ff -m Merge theirs && echo 'import redis' > src/new.py")
    reason = hook("stop")["reason"]
    assert ("src/new.py" in reason, "theirs.py" in reason) == (True, False)


@pytest.mark.parametrize("arrival", ["git switch -q theirs", "git merge -q --no-ff -m Merge theirs"])
@pytest.mark.parametrize("ending", ["true", "git commit -qam More"])
def test_stop_blames_only_the_agents_lines_in_a_file_that_arrives(hook, arrival, ending):
    shell("git switch -qc theirs && echo 'import redis' > src/theirs.py && git add -A")
    shell("git commit -qm Theirs && git switch -q main", GIT_COMMITTER_DATE="2020-01-01T00:00:00Z")
    hook("session-start")
    shell(f"{arrival} && echo 'import redis as mine' >> src/theirs.py && {ending}")
    reason = hook("stop")["reason"]
    assert ("src/theirs.py:2" in reason, "src/theirs.py:1" in reason) == (True, False)


def test_what_is_kept_of_a_session_stays_in_its_folder_and_is_swept(hook, memory, project):
    for session in ("../../../out", "\0\ud800" * 5_000, ["?"]):
        hook("session-start", session_id=session)
    kept = [*(memory.path / "index/sessions").glob("[!.]*")]
    assert len(kept) == 3
    assert not subprocess.check_output(["git", "status", "--porcelain"])
    os.utime(kept[0], (0, 0))
    hook("session-start")
    assert [file.exists() for file in kept] == [False, True, True]


def test_a_subagent_is_briefed(hook):
    said = hook("subagent-start")["hookSpecificOutput"]
    assert said["hookEventName"] == "SubagentStart"
    assert "ADRs: 2" in said["additionalContext"]


def test_a_hook_that_fails_lets_the_edit_through(hook, edit, checked):
    for given in (None, [], {"file_path": 7, "content": BAD}, {"file_path": "src/\0", "content": BAD}):
        assert hook("edit", tool_input=given) == {}
    assert hook("edit", "unknown", tool_input={"file_path": "src/new.py", "content": BAD}) == {}
    Path(".camayoc/checks.toml").write_text("[[check")
    checked()
    assert not edit("src/new.py", content=BAD)


def test_one_entry_speaks_for_each_event(hook, memory):
    plugin, copilot = {"CLAUDE_PLUGIN_ROOT": "plugin"}, {"COPILOT_CLI": "1"}
    assert hook("session-start", env=plugin)
    assert "hookSpecificOutput" in hook("session-start", env=copilot)
    assert "additionalContext" in hook("session-start", env=copilot, timestamp="now")
    set_up(memory.path, agents=[], hooks=["claude", "copilot"])
    assert hook("session-start")
    assert hook("session-start", env=plugin) == hook("session-start", env=copilot, timestamp="now") == {}
    settings = Path(".claude/settings.json")
    settings.write_text(settings.read_text().replace(str(Path(sys.executable).parent), "/gone"))
    assert hook("session-start", env=plugin)


def test_the_edit_hook_imports_little(edit, tmp_path, monkeypatch):
    assert not edit("src/jobs.py", content="")
    for library in ("typer", "sqlite3", "tomllib"):
        (tmp_path / f"{library}.py").write_text(
            f"open({str(tmp_path / 'imported')!r}, 'w'); raise SystemExit"
        )
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}{os.pathsep}{os.environ['PYTHONPATH']}")
    assert not edit("src/jobs.py", content="import sys\n")
    assert edit("src/jobs.py", content=BAD)
    assert not (tmp_path / "imported").exists()
