import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from camayoc import Memory
from camayoc._app.service import launch_agent
from camayoc._base.errors import ForbiddenError, UsageError

ODD = """100%h $HOME ${X} "a" <b> & 'c' \\ é"""


class StandIns:
    """A `launchctl` and a `systemctl` that note their calls."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.behave("exit 0")

    def behave(self, script):
        for name in ("launchctl", "systemctl"):
            (self.folder / name).write_text(f'#!/bin/sh\necho "$*" >> "$HOME/calls"\n{script}\n')
            (self.folder / name).chmod(0o755)

    @property
    def calls(self):
        return (Path.home() / "calls").read_text().splitlines()


@pytest.fixture(autouse=True)
def managers(project, tmp_path, monkeypatch):
    """The stand-ins are alone on PATH, so the machine's own are out of reach."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return StandIns(tmp_path / "bin")


def test_launchd_gets_each_argument_as_text(project, managers, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    store = project / ODD / ".camayoc"
    agent = launch_agent.install(store, ["--interval", "5m"])
    job = plistlib.loads(Path(agent["file"]).read_bytes())
    assert job["ProgramArguments"][-5:] == ["serve", "--store", str(store), "--interval", "5m"]
    assert Path(agent["file"]) == Path.home() / "Library" / "LaunchAgents" / f"{job['Label']}.plist"
    assert launch_agent.uninstall(store)["removed"]
    domain = f"gui/{os.getuid()}"
    assert managers.calls == [f"bootstrap {domain} {agent['file']}", f"bootout {domain}/{job['Label']}"]


def test_systemd_gets_each_argument_as_text(project, managers, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setenv("CAMAYOC_KEY_FILE", "5% $key")
    monkeypatch.setenv("API_TOKEN", "hunter2")
    agent = launch_agent.install(project / ODD)
    unit = Path(agent["file"]).read_text()
    assert rf'''"--store" "{project}/100%%h $$HOME $${{X}} \"a\" <b> & 'c' \\ é"''' in unit
    assert f'Environment="CAMAYOC_KEY_FILE={project}/5%% $key"' in unit
    assert "hunter2" not in unit
    assert managers.calls == ["--user daemon-reload", f"--user enable --now {agent['name']}"]


def test_each_store_has_one_agent_and_installing_again_restarts_it(project, managers, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    (project / "link").symlink_to(project / "a")
    first, other, again = (
        launch_agent.install(project / at / "app" / ".camayoc") for at in ("a", "b", "link")
    )
    assert first["file"] == again["file"] != other["file"]
    assert managers.calls[-3] == f"--user disable --now {first['name']}"


@pytest.mark.skipif(sys.platform != "linux", reason="reads a systemd unit")
def test_the_installed_command_runs_from_anywhere(memory, cli, tmp_path):
    agent = cli("serve", "--install-launch-agent", "--interval", "5m", "--no-http", "--json").json
    command = shlex.split(Path(agent["file"]).read_text().split("ExecStart=")[1].splitlines()[0])
    assert command[-3:] == ["--interval", "5m", "--no-http"]
    done = subprocess.run([*command, "--once"], cwd=tmp_path, capture_output=True, text=True)
    assert (agent["loaded"], done.stdout) == (True, "Nothing was due.\n")


def test_a_failure_to_load_is_said_plainly(memory, cli, managers):
    managers.behave("echo 'No session' >&2; exit 1")
    run = cli("serve", "--install-launch-agent")
    assert Path(run.out.removeprefix("Wrote ").strip()).is_file()
    assert all(words in run.err for words in ("it is not running", "No session", "To load it"))
    shutil.rmtree(managers.folder)
    assert "cannot be run" in launch_agent.install(memory.path)["problem"]


def test_an_agent_can_be_removed_after_its_store(project, cli):
    Memory.init().close()
    file = Path(launch_agent.install(project / ".camayoc")["file"])
    shutil.rmtree(project / ".camayoc")
    assert cli("serve", "--uninstall-launch-agent").out == f"Removed {file}\n"
    assert not file.exists()
    assert not launch_agent.uninstall(project / ".camayoc")["removed"]


def test_nothing_is_installed_without_a_store_for_an_agent_or_with_a_line_break(project, cli, monkeypatch):
    assert cli("serve", "--install-launch-agent").status == 1
    with pytest.raises(UsageError, match="not plain text"):
        launch_agent.install(project / "two\nlines")
    monkeypatch.setenv("CAMAYOC_AGENT", "scout")
    with pytest.raises(ForbiddenError):
        launch_agent.install(project)
    assert [file.name for file in Path.home().rglob("*") if file.is_file()] == [".gitconfig"]
