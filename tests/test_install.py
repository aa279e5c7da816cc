"""Camayoc as users get it: installed outside the checkout, with only its declared dependencies."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Taken before HOME moves: installers find their cache and their index through these.
INSTALLER = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("CAMAYOC_", "PYTHON", "VIRTUAL_ENV", "GIT_DIR", "GIT_INDEX", "GIT_WORK"))
}
PROOF = [
    "ontology: loaded (core.ttl)",
    "shapes: loaded (camayoc-core)",
    "gate: PROVEN — an untagged Decision refused, as it must be.",
    "camayoc: governed memory ready. Query first; record at the moment; tag honestly.",
]
PROGRAM = """\
from typing import assert_type

import camayoc
from camayoc.types import Decision, Provenance, Recalled


def titles(decisions: list[Decision]) -> list[str]:
    return [decision["title"] for decision in decisions]


def work(memory: camayoc.Memory, provenance: str) -> camayoc.types.Why:
    written = memory.decisions.decide("Use PostgreSQL", provenance=provenance)
    titles([*memory.decisions.list()])
    fact = assert_type(memory.facts.recall("db.port"), Recalled)
    assert_type(fact["provenance"], Provenance | None)
    assert_type(memory.competency()["stored"], int)
    if fact["groundedness"]["state"] == "verifed":
        print(fact["value"])
    return memory.why(written["iri"])
"""


def run(*command, env, cwd=None, status=0):
    done = subprocess.run(command, env=env, cwd=cwd, capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def proof_in(output):
    wanted = re.compile("ontology|shapes|gate: PROVEN — an untagged|camayoc:")
    return list(filter(wanted.match, output.splitlines()))


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree's tracked and new files, committed to a repository of their own."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "-co", "--exclude-standard", env=INSTALLER, cwd=ROOT).stdout
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ("git", "-c", "user.name=ryu", "-c", "user.email=ryu@example.com")
    for step in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        run(*git, *step, env={**INSTALLER, "GIT_CONFIG_GLOBAL": os.devnull}, cwd=folder)
    return folder


@pytest.fixture
def user():
    """The test's own home, and no path to the checkout."""
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


@pytest.fixture
def installer(tmp_path):
    return {**INSTALLER, "XDG_STATE_HOME": str(tmp_path), "CAMAYOC_KEY_FILE": str(tmp_path / "signing.key")}


def check_it_decides_and_answers(command, env):
    def camayoc(*arguments):
        return json.loads(run(command, *arguments, "--json", env=env).stdout)

    written = camayoc("decide", "PostgreSQL for the job queue", "--over", "Redis", "--provenance", "declared")
    assert written["status"] == "recorded"
    assert camayoc("settled", "put the job queue in Redis")["matches"][0]["iri"] == written["iri"]
    [row] = camayoc("query", "SELECT ?d { ?d a cam:Decision }")["results"]["bindings"]
    assert row["d"]["value"] == written["iri"]
    assert camayoc("import", "adr", ROOT / "tests" / "fixtures" / "adr")["recorded"] == 3
    assert camayoc("status")["state"] == "active"


def check_a_program_is_type_checked(python, folder, env):
    """The misspelt state is its only error."""
    folder.mkdir()
    (folder / "program.py").write_text(PROGRAM)
    mypy = (sys.executable, "-m", "mypy", "--strict", "--python-executable", python, "program.py")
    [error] = re.findall(".*error:.*", run(*mypy, env=env, cwd=folder, status=1).stdout)
    assert "'verifed'" in error and error.endswith("[comparison-overlap]")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_bootstraps_decides_and_answers(source, repository, tmp_path, user):
    uv, environment = (sys.executable, "-m", "uv"), tmp_path / "environment"
    package = f"git+{repository.as_uri()}"
    if source == "wheel":
        # By way of the source distribution, so that both are shown to be whole.
        run(*uv, "build", "--python", sys.executable, "--out-dir", tmp_path, repository, env=INSTALLER)
        [package] = tmp_path.glob("*.whl")
        page = {str(file.relative_to(repository)) for file in repository.glob("camayoc/_app/web/page/**/*.*")}
        with zipfile.ZipFile(package) as wheel:
            assert page and page <= set(wheel.namelist())
    run(*uv, "venv", "--python", sys.executable, environment, env=INSTALLER)
    run(*uv, "pip", "install", "--python", environment, package, env=INSTALLER)

    python, command = environment / "bin" / "python", environment / "bin" / "camayoc"
    assert str(environment) in run(python, "-c", "import camayoc; print(camayoc.__file__)", env=user).stdout
    assert proof_in(run(command, "bootstrap", "--agent", "codex", env=user).stdout) == PROOF
    assert Path(".agents/skills/camayoc/SKILL.md").read_text().startswith("---")
    check_it_decides_and_answers(command, user)
    run(python, "-c", "from camayoc import Memory; assert len(Memory().graph())", env=user)
    if source == "wheel":
        check_a_program_is_type_checked(python, tmp_path / "program", user)


def test_the_script_bootstraps_beside_a_clone_twice(repository, project, monkeypatch, installer):
    shutil.copytree(repository, project / "with a space" / "camayoc")
    monkeypatch.chdir(project / "with a space")
    first = run("bash", "camayoc/scripts/bootstrap.sh", env=installer)
    assert proof_in(first.stdout + first.stderr) == PROOF

    # The alias that it suggests is the way to the command.
    [alias] = re.findall(r"alias camayoc=.*", first.stderr)
    decide = "camayoc decide 'Keep it' --provenance declared --json"
    script = f"shopt -s expand_aliases\n{alias}\n{decide}"
    assert json.loads(run("bash", "-c", script, env=installer).stdout)["status"] == "recorded"

    second = run("bash", "camayoc/scripts/bootstrap.sh", env=installer)
    assert proof_in(second.stdout + second.stderr) == PROOF
    assert "install:" not in second.stderr
    assert list(Path("camayoc/camayoc/_knowledge/jev/__pycache__").glob("*.pyc"))
    launcher = "camayoc/integrations/claude-code/bin/camayoc"
    said = run(launcher, "status", "--json", env={**installer, "PATH": os.devnull}).stdout
    assert json.loads(said)["state"] == "active"
    assert json.loads(run("bash", "-c", script, env=installer).stdout)["status"] == "unchanged"
    assert run("git", "status", "--short", env=installer, cwd="camayoc").stdout == ""


def test_the_script_exits_1_when_nothing_can_be_installed(repository, project, installer):
    shutil.copytree(repository, project / "camayoc")
    offline = {"UV_OFFLINE": "1", "UV_NO_CACHE": "1", "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(project)}
    done = run("bash", "camayoc/scripts/bootstrap.sh", env={**installer, **offline}, status=1)
    assert "could not be installed" in done.stderr
    assert not (project / ".camayoc").exists()


def test_the_script_never_empties_a_folder_that_is_not_an_environment(repository, project, installer):
    (project / "notes.txt").write_text("mine")
    script = repository / "scripts" / "bootstrap.sh"
    done = run("bash", script, env={**installer, "CAMAYOC_VENV": str(project)}, status=1)
    assert "is not a Python environment" in done.stderr
    assert [file.name for file in project.iterdir()] == ["notes.txt"]
