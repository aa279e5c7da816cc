"""The pre-commit hooks and the Action, run on real repositories."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "integrations" / "actions" / "check"
ACTION = yaml.safe_load((FOLDER / "action.yml").read_text())
MANUAL = (ROOT / "docs" / "guide" / "ci.md").read_text()
PROJECT = {
    ".camayoc/camayoc.toml": '[follow]\nadr = ["/docs/adr/"]\n',
    ".camayoc/checks.toml": (
        '[[check]]\ndecision = "docs/adr/0001-http.md"\nforbid_dependency = ["requests"]\n'
        'message = "Use httpx."\n'
        '[[check]]\ndecision = "docs/adr/0001-http.md"\npaths = ["client.py"]\nfrozen = true\n'
    ),
    "docs/adr/0001-http.md": "# 1. Use httpx\n\n## Status\n\nAccepted\n\n## Decision\n\nWe use httpx.\n",
    "requirements.txt": "httpx\n",
    "client.py": "import httpx\n",
}
VIOLATION = {"requirements.txt": "httpx\nrequests\n"}


def git(*arguments, check=True):
    return subprocess.run(["git", *arguments], capture_output=True, text=True, check=check)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def commit(files):
    write(files)
    git("add", "-A")
    git("commit", "-m", "Change")
    return git("rev-parse", "HEAD").stdout.strip()


@pytest.fixture
def first(project, monkeypatch):
    """The first commit of a project with checks and no ledger."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    git("init", "-b", "main")
    return commit(PROJECT)


def test_pre_commit_stops_a_violation_and_judges_only_what_is_committed(first, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    git("init", hooks := str(tmp_path / "hooks"))
    shutil.copy(ROOT / ".pre-commit-hooks.yaml", hooks)
    git("-C", hooks, "add", ".")
    git("-C", hooks, "commit", "-m", "Hooks")
    revision = git("-C", hooks, "rev-parse", "HEAD").stdout.strip()
    config = {"repos": [{"repo": hooks, "rev": revision, "hooks": [{"id": "camayoc-check-system"}]}]}
    commit({".pre-commit-config.yaml": yaml.safe_dump(config)})
    subprocess.run(["pre-commit", "install"], check=True, capture_output=True)

    write(VIOLATION | {"notes.txt": "Fine.\n"})
    refused = git("commit", "-am", "Bad", check=False)
    assert refused.returncode and "requirements.txt:2" in refused.stderr and "Use httpx." in refused.stderr
    git("add", "notes.txt")
    assert "Passed" in git("commit", "-m", "Good").stderr
    git("rm", "client.py")
    refused = git("commit", "-m", "Only a deletion", check=False)
    assert refused.returncode and "client.py" in refused.stderr


def test_the_two_hooks_differ_only_in_what_they_install():
    installing, system = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert {key for key in installing | system if installing[key] != system[key]} == {
        *("id", "description", "language")
    }


def test_the_manuals_git_hook_stops_a_violation(first):
    write({".git/hooks/pre-commit": re.search(r"```sh\n(.*?)```", MANUAL, re.S)[1], **VIOLATION})
    Path(".git/hooks/pre-commit").chmod(0o755)
    refused = git("commit", "-am", "Bad", check=False)
    assert refused.returncode and "Use httpx." in refused.stderr


@pytest.fixture
def action(tmp_path):
    """Runs the checking step as a runner would, with this environment for the one that it installs."""
    (runner := tmp_path / "runner").mkdir()
    (runner / "camayoc").symlink_to(sys.prefix)
    step = ACTION["runs"]["steps"][-1]

    def run(name="push", event=None, ref="refs/heads/main", cwd=None, **given):
        inputs = {key: details["default"] for key, details in ACTION["inputs"].items()}
        inputs |= {key.replace("_", "-"): value for key, value in given.items()}
        event = {"repository": {"default_branch": "main"}, **(event or {})}
        write({runner / "event.json": json.dumps(event), runner / "summary.md": ""})
        env = {k: inputs[re.fullmatch(r"\${{ inputs\.(\S+) }}", v)[1]] for k, v in step["env"].items()}
        env |= {"RUNNER_TEMP": runner, "GITHUB_ACTION_PATH": FOLDER, "GITHUB_EVENT_NAME": name}
        env |= {"GITHUB_EVENT_PATH": runner / "event.json", "GITHUB_STEP_SUMMARY": runner / "summary.md"}
        env = {**os.environ, "GITHUB_REF": ref, **env}
        done = subprocess.run(["bash", "-ec", step["run"]], env=env, cwd=cwd, capture_output=True, text=True)
        assert not done.stderr
        return done.returncode, done.stdout, (runner / "summary.md").read_text()

    return run


PULL_REQUEST = {"pull_request": {"base": {"ref": "main"}}}


def test_a_pull_request_is_annotated_summarised_and_never_run(first, action):
    git("update-ref", "refs/remotes/origin/main", first)
    trap = "open('ran', 'w')\n"
    commit(VIOLATION | {"json.py": trap, "camayoc/__init__.py": trap})
    status, log, summary = action("pull_request", PULL_REQUEST, sarif_file="out/$(touch ran).sarif")
    assert status == 4 and "\n::error file=requirements.txt,line=2," in log
    assert "`requirements.txt:2` goes against `docs/adr/0001-http.md`" in summary
    [run] = json.loads(Path("out/$(touch ran).sarif").read_text())["runs"]
    assert run["results"][0]["level"] == "error" and not Path("ran").exists()
    assert not any("${{" in step["run"] for step in ACTION["runs"]["steps"])


@pytest.mark.parametrize(
    ("name", "ref", "before", "status", "said"),
    [
        ("push", "refs/heads/main", "HEAD~", 0, "the change since"),
        ("push", "refs/heads/topic", "HEAD~", 4, "origin/main"),
        ("push", "refs/heads/main", "0" * 40, 4, "whole tree"),
        ("push", "refs/heads/main", "1" * 40, 4, "whole tree"),
        ("merge_group", "refs/heads/queue", "HEAD~2", 4, "the change since"),
        ("schedule", "refs/heads/main", "HEAD~", 4, "whole tree"),
    ],
)
def test_the_base_is_chosen_from_the_event(first, action, name, ref, before, status, said):
    git("update-ref", "refs/remotes/origin/main", first)
    commit(VIOLATION)
    commit({"notes.txt": "Fine.\n"})
    before = git("rev-parse", before).stdout.strip()
    ended, log, _ = action(name, {"before": before, "merge_group": {"base_sha": before}}, ref)
    assert ended == status and said in log


def test_a_project_in_a_folder_is_annotated_from_the_repositorys_root(action):
    git("init")
    base = commit({f"app/{name}": text for name, text in PROJECT.items()})
    commit({"app/requirements.txt": "requests\n"})
    assert "::error file=app/requirements.txt,line=1," in action(base=base, working_directory="app")[1]


def test_a_shallow_clone_fails_with_advice(first, action, project, tmp_path):
    commit(VIOLATION)
    git("clone", "--depth=1", project.as_uri(), str(tmp_path / "shallow"))
    status, log, summary = action(event={"before": first}, cwd=tmp_path / "shallow")
    assert status == 1 and log.startswith("::error") and "fetch-depth: 0" in log and "fetch-depth" in summary


@pytest.mark.parametrize(
    "inputs",
    [
        {"base": "--all\n::notice::$(touch ran)"},
        {"base": "HEAD", "strict": "yes"},
        {"base": "HEAD", "all": "true"},
        {"working_directory": "absent"},
    ],
)
def test_a_wrong_input_fails_with_one_error(first, action, inputs):
    status, log, summary = action(**inputs)
    assert status == 1 and log.startswith("::error") and log.count("\n") == 1
    assert "could not run" in summary and not Path("ran").exists()


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_passes_the_action_its_steps_and_the_manuals_workflow(project):
    shutil.copytree(FOLDER, project / "action")
    (project / ".git").mkdir()
    _, workflow, sarif_steps = re.findall(r"```yaml\n(.*?)```", MANUAL, re.S)
    example = re.sub("uses: OWNER.*", "uses: ./action", workflow + sarif_steps)
    # It reads an action's inputs but not its steps, so those are given to it as a workflow's.
    called = {"workflow_call": {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}}
    steps = {"on": called, "jobs": {"check": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}}}

    def lint(example):
        write(
            {".github/workflows/example.yml": example, ".github/workflows/steps.yml": yaml.safe_dump(steps)}
        )
        done = subprocess.run(["actionlint"], capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    assert lint(example) == (0, "")
    assert '"sarif" is not defined' in lint(example.replace("sarif-file:", "sarif:"))[1]
