"""The report that ends bootstrap in a repository, and the program's help."""

import json
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from camayoc._agents.hosts import signs
from camayoc._app.cli import contents, overview
from camayoc._app.cli.app import main
from camayoc._app.cli.declaring import every_command
from camayoc._base import limits
from camayoc._knowledge.references import finding

CONNECT = "camayoc bootstrap --agent claude --with-hooks"


def commit(subject, files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).unlink() if text is None else Path(name).write_text(text)
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "add", "-A"], check=True)
    subprocess.run(["git", "commit", "-qm", subject], check=True)


def package(name):
    return {"package.json": json.dumps({"dependencies": {name: "1"}})}


@pytest.fixture
def run(capsys):
    def printed(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(arguments)
        assert ended.value.code == 0
        return capsys.readouterr().out

    return printed


@pytest.fixture
def aged():
    rules = "".join(f"- Always read `src/{name}.py` first.\n" for name in ("a", "b", "c", "pay"))
    sources = {f"src/{name}.py": f"{name} = 1\n" for name in ("a", "b", "c", "pay", "main")}
    commit("Start", {"CLAUDE.md": rules, **sources, **package("moment")})
    gone = dict.fromkeys(sources.keys() - {"src/main.py"})
    commit("Tidy up", {**gone, "src/billing.py": "pay = 1\n", **package("dayjs")})


def test_the_report_follows_the_proof_and_leads_with_the_surest(aged, run):
    proof, report = re.sub(r"^model: .*\n", "", run("bootstrap"), flags=re.M).split("\n\n", 1)
    assert "an untagged Decision refused" in proof and proof.endswith("tag honestly.")
    assert re.sub(r"\b[0-9a-f]{7,12}\b|\d{4}-\d\d-\d\d", "_", report).splitlines() == [
        "following: 0 ADRs and 4 rules, from 1 file",
        "  rules in  CLAUDE.md",
        "broken: 4 references to what is not there (`camayoc check --all` lists them all)",
        "  CLAUDE.md:4: the path src/pay.py is missing since _; it is now src/billing.py",
        "  CLAUDE.md:1: the path src/a.py is missing since _",
        "  CLAUDE.md:2: the path src/b.py is missing since _",
        "dropped: 1 dependency",
        "  _  _  moment, replaced by dayjs",
        "",
        "Connect an agent (CLAUDE.md suggests claude; the other hosts are codex, gemini, copilot, cursor):",
        f"  {CONNECT}",
    ]
    assert json.loads(run(*CONNECT.split()[1:], "--json"))["report"] == {
        "broken": json.loads(run("check", "--all", "--json"))["broken"],
        "dropped": json.loads(run("dropped", "--json")),
        "connect": None,
    }


def test_a_repository_with_no_documents_is_not_called_unbroken(run):
    commit("Start", package("moment"))
    printed = run("bootstrap")
    assert "following: nothing" in printed and "broken:" not in printed and CONNECT in printed


def test_an_empty_folder_gets_no_report_even_inside_a_repository(aged, run, monkeypatch):
    Path("empty").mkdir()
    monkeypatch.chdir("empty")
    printed = run("bootstrap")
    assert printed.endswith("  camayoc import adr docs/decisions\n") and "dropped" not in printed


def test_a_slow_history_is_given_up_and_never_kept_as_an_answer(aged, memory, monkeypatch, capsys):
    memory.follow()
    handler = signal.getsignal(signal.SIGALRM)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "BOOTSTRAP_HISTORY_SECONDS", 0.3)
        patch.setattr(finding, "find_broken", lambda *_, **__: time.sleep(20) or pytest.fail("It waited."))
        found = overview.gather(memory)
    overview.show(found, Path.cwd(), follows=True)
    assert "broken: not known yet" in capsys.readouterr().out
    assert signal.getsignal(signal.SIGALRM) == handler
    assert len(overview.gather(memory)["broken"]) == 4


def test_a_submodule_that_is_not_checked_out_is_not_broken(memory):
    commit("Start", {"AGENTS.md": "- Never log a password.\n", "src/a.py": ""})
    Path("src/locales").mkdir()
    subprocess.run(
        ["git", "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},src/locales"], check=True
    )
    commit("Add the translations", {"AGENTS.md": "- Always read `src/locales/` and `src/locales/en.py`.\n"})
    memory.follow()
    assert overview.gather(memory)["broken"] == []


@pytest.mark.parametrize(
    ("names", "host"),
    [
        ([], "claude"),
        (["AGENTS.md"], "codex"),
        (["AGENTS.md", "GEMINI.md"], "gemini"),
        (["CLAUDE.md", ".cursor", ".cursorrules"], "cursor"),
        ([".github/copilot-instructions.md"], "copilot"),
    ],
)
def test_the_host_is_the_one_with_most_signs(project, names, host):
    for name in names:
        (project / name).mkdir(parents=True)
    assert signs.likeliest(project)[0] == host


def test_the_help_leads_with_ten_commands_and_names_every_other(run):
    printed = run("--help")
    screen = "\n".join(printed.splitlines()[:24])
    assert re.findall(r"^  ([a-z]+) ", screen, re.M) == [*contents.DAILY] and len(contents.DAILY) == 10
    assert not re.search("jev|deployments|blocked-by|pack|PostgreSQL", screen)
    assert {*contents.DAILY} < {*every_command()} <= {*re.findall(r"[\w-]+", printed)}
    assert max(map(len, printed.splitlines())) <= 80
    assert "Run Terraform" in run("--help-all")


def test_in_a_subfolder_with_nothing_to_follow_it_names_the_root(aged, run, project, monkeypatch):
    monkeypatch.chdir("src")
    assert f"For the whole repository, bootstrap in {project}." in run("bootstrap")
