"""The plugin as Claude Code runs it: from a copy of its folder alone."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from camayoc._agents.hosts.claude import HOST

ROOT = Path(__file__).parents[2]
PLUGIN = Path("integrations/claude-code")
CLAUDE = shutil.which("claude")
EVENT = json.dumps({"prompt": "Use Redis for the job queue"})


@pytest.fixture
def plugin(tmp_path):
    return shutil.copytree(ROOT / PLUGIN, tmp_path / "plugin cache")


@pytest.fixture
def claude():
    if CLAUDE is None:
        pytest.skip("Claude Code is not on PATH")
    env = {"PATH": os.environ["PATH"], "HOME": os.environ["HOME"]}
    env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}

    def run(*words):
        done = subprocess.run(
            [CLAUDE, "plugin", *words], env=env, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def place(file, body=f'exec "{sys.executable}" -m camayoc "$@"'):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"#!/bin/sh\n{body}\n")
    file.chmod(0o755)


def environment(plugin, *path):
    """The plugin's own `bin` comes first on PATH, and no other camayoc is there unless it is given."""
    own = {name: value for name, value in os.environ.items() if not name.startswith("CLAUDE")}
    return {
        **own,
        "CLAUDE_PLUGIN_ROOT": str(plugin),
        "PATH": os.pathsep.join(map(str, [plugin / "bin", *path])),
    }


def hooks(plugin, env):
    """Each event's context."""
    said = {}
    for event, [group] in json.loads((plugin / "hooks/hooks.json").read_text())["hooks"].items():
        [hook] = group["hooks"]
        done = subprocess.run(
            hook["command"], shell=True, input=EVENT, env=env, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        said[event] = done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
    return said


def test_it_validates_and_installs_from_a_clone_and_its_hooks_answer(claude, memory, tmp_path):
    clone = tmp_path / "clone"
    for folder in (".claude-plugin", PLUGIN):
        shutil.copytree(ROOT / folder, clone / folder)
    git = ("git", "-C", clone, "-c", "user.name=ryu", "-c", "user.email=ryu@example.com")
    for step in (["init"], ["add", "."], ["commit", "-m", "Copy"], ["rev-parse", "HEAD"]):
        commit = subprocess.run([*git, *step], check=True, capture_output=True, text=True).stdout
    for folder in (clone, clone / PLUGIN):
        said = claude("validate", folder)
        assert re.findall(r"Found (\d+) warning", said) == ["1"] and "No version specified" in said
    claude("marketplace", "add", clone)
    claude("install", "camayoc@camayoc")
    [listed] = [each for each in json.loads(claude("list", "--json")) if each["id"] == "camayoc@camayoc"]
    # With a version in the manifest, an installed copy would be updated only when someone raised it.
    assert listed["version"] == commit[:12]
    installed = Path(listed["installPath"])
    shutil.rmtree(clone)

    memory.decisions.decide("PostgreSQL for the job queue", provenance="declared")
    place(tmp_path / "bin" / "camayoc")
    said = hooks(installed, environment(installed, tmp_path / "bin"))
    assert said["SessionStart"].startswith("camayoc: UNPROVEN")
    assert "PostgreSQL" in said["UserPromptSubmit"]


def test_it_has_the_hooks_that_bootstrap_sets_up():
    listed = json.loads((ROOT / PLUGIN / "hooks/hooks.json").read_text())["hooks"]
    found = {e: (g.get("matcher"), g["hooks"][0]["command"].split()[-1]) for e, [g] in listed.items()}
    assert found == {event: (HOST.matcher(event), hook) for event, hook in HOST.events.items()}


@pytest.mark.parametrize("where", ["bin/camayoc", ".local/state/camayoc/command", ".local/bin/camayoc"])
def test_it_finds_the_command(plugin, memory, where):
    memory.decisions.decide("PostgreSQL for the job queue", provenance="declared")
    place(Path.home() / where)
    said = hooks(plugin, environment(plugin, ROOT / PLUGIN / "bin", Path.home() / "bin"))
    assert said["SessionStart"].startswith("camayoc: UNPROVEN")
    assert "PostgreSQL" in said["UserPromptSubmit"]


def test_without_the_command_it_says_in_one_line_how_to_install_it(plugin, project):
    place(project / "camayoc", "echo planted")
    env = environment(plugin, ".")
    said = hooks(plugin, env)
    assert "scripts/bootstrap.sh" in said["SessionStart"]
    assert said["UserPromptSubmit"] == ""
    done = subprocess.run([plugin / "bin/camayoc", "mcp"], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (127, "", said["SessionStart"] + "\n")


def test_a_command_that_fails_cannot_block_a_prompt(plugin, tmp_path):
    place(tmp_path / "bin" / "camayoc", "echo usage >&2; exit 2")
    said = hooks(plugin, environment(plugin, tmp_path / "bin"))
    assert "broken" in said["SessionStart"]
    assert said["UserPromptSubmit"] == ""


@pytest.mark.parametrize(("name", "tool"), [("memory", "settled"), ("jev", "jev_dry_run")])
def test_its_servers_start(plugin, memory, tmp_path, name, tool):
    place(tmp_path / "bin" / "camayoc")
    entry = json.loads((plugin / ".mcp.json").read_text())["mcpServers"][name]
    command = entry["command"].replace("${CLAUDE_PLUGIN_ROOT}", str(plugin))
    server = StdioServerParameters(
        command=command, args=entry["args"], env=environment(plugin, tmp_path / "bin")
    )

    async def tools():
        async with Client(server) as client:
            return [listed.name for listed in (await client.list_tools()).tools]

    assert tool in asyncio.run(tools())
