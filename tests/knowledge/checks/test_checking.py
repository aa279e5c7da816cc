"""`check` in real repositories, which have no ledger."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from camayoc import Memory, NotFoundError, UnreadableError, UsageError
from camayoc._agents.tools import TOOLS
from camayoc._base import limits
from camayoc._knowledge.checks.changes import since
from camayoc._knowledge.checks.committed import committed_checks
from camayoc._knowledge.checks.judging import judge

ADR, CHECKS, SETTINGS = "docs/adr/0001-no-store.md", ".camayoc/checks.toml", ".camayoc/camayoc.toml"
BAD = 'import "zustand"\n'
OLD = f"one\ntwo\n{BAD}three\n"


def adr(title="No global store", status="Accepted"):
    return f"# {title}\n\n## Status\n\n{status}\n\n## Decision\n\nWe will not use zustand.\n"


def checks(body="forbid = 'zustand'", decision=ADR, paths='paths = ["src/**"]'):
    return f'[[check]]\ndecision = "{decision}"\n{paths}\n{body}\n'


def git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True).stdout


def write(files):
    for name, content in files.items():
        (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(files=None):
    write(files or {})
    git("add", "-A")
    git("commit", "-qm", "Change", "--allow-empty")


def check(**options):
    return Memory.check(related=False, **options)


def places(report):
    return [(each["file"], each["line"]) for each in report["violations"]]


def kinds(report):
    return [each["kind"] for each in report["warnings"]]


@pytest.fixture(autouse=True)
def repository(project):
    git("init", "-qb", "main")
    follow = '[follow]\nadr = ["/docs/adr/"]\nrules = ["AGENTS.md"]\n'
    store = {SETTINGS: follow, CHECKS: checks(), ".camayoc/.gitignore": "/ledger.*\n/index/\n"}
    commit({**store, ADR: adr(), "src/old.js": OLD, "src/a.js": "a\n", "lib/x.js": f"x\n{BAD}"})


def test_a_violation_says_where_and_what_to_do_and_no_ledger_or_key_is_made(cli, project):
    assert cli("check", "--no-related").status == 0
    write({"src/old.js": f"{OLD}more\n", "src/new.js": f"\n{BAD}", "lib/y.js": BAD})
    done = cli("check", "--json", cwd=project / "src")
    assert done.status == 4
    assert json.loads(done.out)["violations"] == [
        {
            "decision": ADR,
            "title": "No global store",
            "source": ADR,
            "file": "src/new.js",
            "line": 2,
            "text": BAD.strip(),
            "message": "The decision forbids this. Mend the code, or supersede the decision.",
        }
    ]
    assert "src/new.js:2: No global store" in cli("check", "--no-related").out
    assert "::error" in cli("check", "--no-related", "--format", "github").out
    assert not [*project.glob(".camayoc/ledger*")]
    assert not [file for file in Path.home().rglob("*") if "key" in file.name]


@pytest.mark.parametrize(
    "escape",
    [
        {CHECKS: None},
        {CHECKS: checks("forbid = 'other'")},
        {CHECKS: checks("forbid = 'zustand'\nexcept = ['src/a.js']")},
        {CHECKS: "["},
        {SETTINGS: "[follow]\nexcept = ['docs/']\n"},
        {".gitattributes": "* -diff binary\n", ".gitignore": "src/\n"},
        {ADR: None},
        {ADR: None, CHECKS: None},
        {ADR: None, "docs/moved.md": adr(), CHECKS: None},
        {"docs/adr/0002-x.md": adr("X", "Rejected\n\nSupersedes [ADR-1](0001-no-store.md)")},
        {"src/a.js": f"a\0\n{BAD}"},
        {"src/a.js": f"a\n{BAD}".encode("utf-16")},
        {"src/a.js": f"\xe9\n{BAD}".encode("latin-1")},
    ],
)
def test_a_change_cannot_escape_the_check_that_it_breaks(escape):
    write({"src/a.js": f"a\n{BAD}", **escape})
    assert places(check()) == [("src/a.js", 2)]
    commit()
    assert places(check(base="HEAD~")) == [("src/a.js", 2)]


def test_deleting_the_stores_folder_is_no_escape_from_a_subfolder(monkeypatch):
    shutil.rmtree(".camayoc")
    write({"src/new.js": BAD})
    monkeypatch.chdir("src")
    assert places(check()) == [("src/new.js", 1)]


@pytest.mark.parametrize("settings", [{}, {SETTINGS: ""}])
@pytest.mark.parametrize(
    "retiring",
    [
        {ADR: adr(status="Deprecated")},
        {ADR: None, "docs/adr/old/0001-no-store.md": adr(status="Rejected"), CHECKS: None},
        {"docs/adr/0002-x.md": adr("X", "Accepted\n\nSupersedes [ADR-1](0001-no-store.md)")},
    ],
)
def test_retiring_the_decision_lifts_its_check_which_then_lapses(retiring, settings):
    commit(settings)
    write({"src/new.js": BAD, **retiring})
    assert (check()["ok"], kinds(check())) == (True, ["lifted"])
    commit()
    write({"src/next.js": BAD})
    assert (check()["ok"], kinds(check())) == (True, ["no_checks"])
    assert ("lapsed" in kinds(check(all=True))) == (CHECKS not in retiring)


def test_a_removed_check_is_a_warning_and_an_added_one_binds():
    write({CHECKS: checks("forbid = 'redux'", "ADR-1")})
    assert (check()["ok"], kinds(check())) == (True, ["removed"])
    write({"src/new.js": "redux zustand\nredux\n"})
    assert places(check()) == [("src/new.js", 1), ("src/new.js", 2)]


def test_old_violations_are_not_blamed_but_a_move_into_the_scope_is():
    write({"src/old.js": "\ufeff" + OLD.replace("\n", "\r\n")})
    assert check()["ok"]
    write({"src/old.js": None, "src/deep/moved.js": f"{OLD}four\n"})
    assert check()["ok"]
    Path("lib/x.js").rename("src/x.js")
    assert places(check()) == [("src/x.js", 2)]


@pytest.mark.parametrize(
    ("body", "broken", "place", "fine"),
    [
        ("require = '^// MIT$'", {"src/a.js": "b\n"}, ("src/a.js", None), {"src/a.js": "b\r\n// MIT\r\n"}),
        ("frozen = true", {"src/a.js": None}, ("src/a.js", None), {"src/a.js": "a\n", "src/b.js": "b"}),
        ("frozen = true", {"src/a.js": None, "a.js": "a\n"}, ("src/a.js", None), {"src/a.js": "a\n"}),
        ("together = ['NEWS']", {"src/a.js": "b\n"}, ("src/a.js", None), {"NEWS": "b"}),
        (
            "forbid_dependency = ['Py_YAML', 'flask']",
            {"src/requirements.txt": "flask==3\npy-yaml\n"},
            ("src/requirements.txt", 2),
            {"src/requirements.txt": "flask==3\n# py-yaml\n"},
        ),
    ],
)
def test_each_kind(body, broken, place, fine):
    commit({CHECKS: checks(body), "src/requirements.txt": "flask==2\n"})
    write(broken)
    assert places(check()) == [place]
    write(fine)
    assert check()["ok"]


def test_a_quote_may_be_of_the_sentence_that_leads_to_a_table():
    table = "| Need | Use |\n|---|---|\n| A line | `log.info` |\n| A fault | `log.error` |\n"
    rules = f"# Rules\n\nNever call print. Always use the logger:\n\n{table}"
    commit({"AGENTS.md": rules, CHECKS: checks("forbid = 'print'\nquote = 'never call print'", "AGENTS.md")})
    write({"src/p.py": "print\n"})
    assert places(check()) == [("src/p.py", 1)]
    commit({"AGENTS.md": "- Never call print in tests.\n- Never call print in scripts.\n"})
    with pytest.raises(UnreadableError, match="fits lines 1 and 2"):
        check()


def test_a_rule_is_found_by_its_quote_and_gives_its_paths():
    rule = "- Never call **print** in\n  library code.\n"
    own = checks("forbid = 'print'\nquote = 'call print in library'", "src/CLAUDE.md", "")
    write({"src/AGENTS.md": f"# Rules\n\n- Always test.\n{rule}", CHECKS: own})
    Path("src/CLAUDE.md").symlink_to("AGENTS.md")
    commit()
    write({"src/p.py": "print\nprint  # camayoc: allow src/AGENTS.md it is a script\n", "p.py": "print\n"})
    assert (places(check()), kinds(check())) == ([("src/p.py", 1)], ["waived"])
    write({"src/AGENTS.md": "- Always test.\n"})
    assert places(check()) == [("src/p.py", 1)]
    write({"src/p.py": None})
    with pytest.raises(UnreadableError, match="which no rule there says"):
        check()


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("zustand // camayoc: allow ADR-0001 until May\n", []),
        (f"/* camayoc: allow {ADR} until May */\nzustand\nzustand\n", [3]),
        ("zustand // camayoc: allow ADR-1 until May\nzustand\n", [2]),
        ("// camayoc: allow ADR-1 zustand is needed\nzustand\n", []),
        ("zustand /* camayoc: allow ADR-1 */\n", [1]),
        ("zustand // camayoc: allow ADR-12 until May\n", [1]),
    ],
)
def test_a_waiver_needs_its_decision_and_a_reason(text, lines):
    write({"src/new.js": text})
    assert [line for _, line in places(check())] == lines
    assert lines or "waived" in kinds(check())


def test_a_waiver_is_not_lent_to_an_equal_line_and_a_hook_takes_no_new_one(project):
    waived = f"// camayoc: allow ADR-1 until May\n{BAD}"
    commit({"src/a.js": f"a\n{waived}"})
    write({"src/a.js": f"{BAD}a\n{waived}"})
    assert places(check()) == [("src/a.js", 1)]
    committed = committed_checks(project, project / ".camayoc")
    assert committed == committed_checks(project, project / ".camayoc")
    for text, count in ((f"a\n{waived}{waived}", 1), (f"a\n{waived.strip()};\n", 0)):
        write({"src/a.js": text})
        assert len(judge(committed, since(project, "HEAD").files, new_waivers=False).violations) == count


@pytest.mark.parametrize(
    ("text", "mend"),
    [
        ("[[check", "not valid TOML"),
        ("[check]\n", "double brackets"),
        ("[[checks]]\n", "unknown key 'checks'"),
        (checks("forbids = 'x'"), r"Check 1 \(.camayoc/checks.toml:1, for docs.*Did you mean forbid"),
        (checks(""), "checks nothing"),
        (checks("forbid = 'x'\nfrozen = true"), "both forbid and frozen"),
        (checks("forbid = '(?=x)'"), "RE2"),
        (checks(r"forbid = 'a\nb'"), "one line at a time"),
        (checks("forbid = ['x']"), "some text"),
        (checks("frozen = false"), "frozen = true"),
        (checks(paths="paths = 'src'"), "a list"),
        (checks(paths=r"paths = ['src\app']"), "no glob"),
        (checks(decision="ADR-9"), "names no ADR"),
        (checks(decision="../outside.md"), "not there"),
        (checks(decision="src/a.js"), "add quote"),
    ],
)
def test_a_bad_checks_file_is_an_error_until_a_change_mends_it(text, mend):
    commit({CHECKS: text})
    for options in ({}, {"all": True}):
        with pytest.raises(UnreadableError, match=mend):
            check(**options)
    write({CHECKS: "\ufeff" + checks().replace("\n", "\r\n")})
    assert (check()["ok"], check()["checks"]) == (True, 1)


def test_all_tries_the_examples_and_the_globs():
    more = checks("forbid_dependency = ['a.b']\nbad = ['A_B>=2']\ngood = ['a-bc']", paths="")
    body = "forbid = '^import'\nbad = ['import', ' import']\ngood = ['import']\nexcept = ['gone/']"
    write({CHECKS: checks(body) + more})
    report = check(all=True)
    assert (places(report), kinds(report)) == ([(CHECKS, 1), (CHECKS, 1), ("src/old.js", 3)], ["no_match"])


def test_what_is_not_read_is_said_and_links_are_not_followed(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CHECKED_FILE_BYTES", 1_000)
    odd = 'src/-a "b"\n\té.js'
    write({tmp_path / "secret": BAD, "src/big.js": BAD * 100, "src/image": b"\xff\0zustand", odd: BAD})
    Path("src/link.js").symlink_to(tmp_path / "secret")
    assert (places(check()), kinds(check())) == ([(odd, 1)], ["unread"] * 3)
    git("add", "-A")
    git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},src/module")
    assert (places(check(staged=True)), kinds(check(staged=True))) == ([(odd, 1)], ["unread"] * 4)


def test_staged_reads_the_index_that_git_is_committing():
    write({".git/hooks/pre-commit": f'#!/bin/sh\n"{sys.executable}" -m camayoc check --staged --no-related'})
    Path(".git/hooks/pre-commit").chmod(0o755)
    write({"src/a.js": BAD})
    assert check(staged=True)["ok"]
    with pytest.raises(subprocess.CalledProcessError) as refused:
        git("commit", "-am", "Change")
    assert b"src/a.js:1" in refused.value.stderr


def test_a_base_is_the_merge_base_and_a_wrong_one_is_an_error(project, tmp_path, monkeypatch):
    git("branch", "topic")
    commit({"src/old.js": "mended\n"})
    git("worktree", "add", tmp_path / "topic", "topic")
    monkeypatch.chdir(tmp_path / "topic")
    commit({"src/new.js": BAD})
    assert places(check(base="main")) == [("src/new.js", 1)]
    for base, error in (("mian", NotFoundError), ("--output=x", UsageError), ("", UsageError)):
        with pytest.raises(error):
            check(base=base)
    git("clone", "--depth=1", "--no-single-branch", "-b", "topic", project.as_uri(), tmp_path / "shallow")
    monkeypatch.chdir(tmp_path / "shallow")
    with pytest.raises(NotFoundError, match="shallow"):
        check(base="origin/main")


def test_before_the_first_commit_and_in_a_project_below_the_top(project, monkeypatch):
    shutil.rmtree(".git")
    assert places(check(all=True)) == [("src/old.js", 3)]
    git("init", "-q", "..")
    assert places(check()) == [("src/old.js", 3)]
    commit()
    write({"src/a.js": BAD})
    write({"../change.diff": git("diff")})
    assert places(check()) == places(check(diff="../change.diff")) == [("src/a.js", 1)]


@pytest.mark.parametrize("options", [[], ["-U0"], ["--no-prefix"]])
def test_a_diff_reads_the_same_applied_or_not(options, tmp_path):
    commit({CHECKS: checks() + checks("require = 'a'")})
    renamed = {"src/old.js": None, "src/o ld.js": f"{OLD}a\n"}
    commit({"src/a.js": f"a\n{BAD}", 'src/é "x".js': BAD, "src/b c.js": "", CHECKS: None, **renamed})
    write({(file := tmp_path / "change.diff"): git("diff", *options, "HEAD~")})
    expected = check(base="HEAD~")
    assert len(expected["violations"]) == 3
    assert sorted(places(check(diff=file)), key=str) == sorted(places(expected), key=str)
    git("checkout", "-q", "HEAD~")
    assert sorted(places(check(diff=file)), key=str) == sorted(places(expected), key=str)


@pytest.mark.parametrize("names", [("a/src/a.js", "b/src/a.js"), ("src/a.js.orig\t2026", "src/a.js\t2026")])
def test_a_plain_diff_is_checked_even_where_it_does_not_fit(names, cli):
    diff = "--- {}\n+++ {}\n@@ -7 +7,2 @@\n unknown\n+".format(*names) + BAD
    done = cli("check", "--diff", "-", "--json", "--no-related", input=diff)
    assert places(json.loads(done.out)) == [("src/a.js", 8)]


@pytest.mark.parametrize(
    "text",
    [
        "words\n",
        "--- a/x\n+++ b/x\n@@ -1 +1,2 @@\n a\n",
        "--- a/x\n+++ b/x\n@@ -1 +1 @@\n a\n+b\n",
        "--- a/../x\n+++ b/../x\n@@ -1 +1 @@\n-a\n+b\n",
    ],
)
def test_a_bad_diff_is_an_error(text):
    write({"change.diff": text})
    with pytest.raises(UnreadableError):
        check(diff="change.diff")


def test_nothing_is_cached_where_git_would_see_it():
    commit({".camayoc/.gitignore": None})
    assert check()["checks"] == 1
    assert sorted(os.listdir(".camayoc")) == ["camayoc.toml", "checks.toml"]  # noqa: PTH208


def test_rules_lists_a_checked_decision_first_and_an_agent_can_check(agent):
    rules = "- Always write tests.\n- Never call print.\n"
    own = checks("forbid = 'print'\nquote = 'call print'", "AGENTS.md", "paths = ['lib/']")
    write({"AGENTS.md": rules, CHECKS: checks() + own, "src/a.js": BAD})
    for path, first in (("src/a.js", "No global store"), ("lib/", "Never call print.")):
        found = agent.decisions.rules(path)
        assert (found[0]["title"], found[0]["applies"], found[1]["applies"]) == (first, "check", "everywhere")
    reply = TOOLS["check"].call(agent, {})
    assert (reply["ok"], places(reply)) == (False, [("src/a.js", 1)])


@pytest.mark.parametrize("has_ledger", [False, True])
def test_a_change_names_the_decision_that_it_touches(has_ledger):
    pool = adr("Pool sessions") + "\n`SessionPool` in `src/session_pool.js` keeps `MAX_IDLE_SESSIONS` open.\n"
    code = "class SessionPool {\n  size = MAX_IDLE_SESSIONS;\n}\n"
    commit({"docs/adr/0002-pool.md": pool, "src/session_pool.js": code})
    if has_ledger:
        Memory.init().close()
    write({"src/session_pool.js": None})
    assert [each["source"] for each in Memory.check()["related"]] == ["docs/adr/0002-pool.md"]


def test_indenting_an_old_violation_is_not_blamed_but_dropping_its_waiver_is():
    commit({"src/waived.js": f"// camayoc: allow ADR-1 it is vendored\n{BAD}"})
    write({"src/old.js": OLD.replace(BAD, f"  {BAD}"), "src/waived.js": BAD})
    assert places(check()) == [("src/waived.js", 1)]


def test_a_merge_is_blamed_only_for_what_neither_side_had():
    git("checkout", "-qb", "other")
    commit({"src/theirs.js": BAD})
    git("checkout", "-q", "main")
    commit({"src/a.js": "ours\n"})
    git("merge", "--no-commit", "other")
    write({"src/new.js": BAD})
    git("add", "-A")
    assert places(check(staged=True)) == [("src/new.js", 1)]


def test_a_backspace_that_was_meant_as_a_word_boundary_is_an_error():
    write({CHECKS: checks('forbid = "\\bzustand"')})
    with pytest.raises(UnreadableError, match="single quotes"):
        check(all=True)


def test_a_diff_with_other_paths_does_not_pass_silently(tmp_path):
    hunk = f"@@ -1 +1,2 @@\n a\n+{BAD}"
    write({(file := tmp_path / "change.diff"): f"--- /elsewhere/a.js\n+++ src/a.js\n{hunk}"})
    assert places(check(diff=file)) == [("src/a.js", 2)]
    write({file: f"--- a/a.js\n+++ b/a.js\n{hunk}"})
    assert kinds(check(diff=file)) == ["unread"]


def test_annotations_name_files_from_the_repositorys_root(cli):
    commit({f"p/{CHECKS}": checks(), f"p/{ADR}": adr()})
    write({"p/src/a.js": BAD})
    assert "file=p/src/a.js" in cli("check", "--format", "github", cwd="p").out
