import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from camayoc import Memory, UnreadableError
from camayoc._agents import hosts
from camayoc._agents.hosts.host import command_of
from camayoc._agents.setup import set_up

SKILL = Path(__file__).parents[2] / "integrations/claude-code/skills/camayoc/SKILL.md"
SETTINGS, SERVERS, CODEX = Path(".claude/settings.json"), Path(".mcp.json"), Path(".codex/config.toml")


def save(file, text):
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(text if isinstance(text, bytes) else text.encode())


def everything(memory):
    return [each["status"] for each in set_up(memory.path, agents=["claude", "codex"], hooks=["claude"])]


def commands(event):
    return [
        h["command"] for group in json.loads(SETTINGS.read_text())["hooks"][event] for h in group["hooks"]
    ]


def test_bootstrap_sets_a_project_up_and_again_changes_nothing(cli):
    options = ("bootstrap", "--with-claude-hooks", "--agent", "claude", "--agent", "Codex")
    first = cli(*options, "--json")
    assert [each["status"] for each in first.json["installed"]] == ["created"] * 5
    for folder in (".claude", ".agents"):
        assert Path(folder, "skills/camayoc/SKILL.md").read_text() == SKILL.read_text()
    assert json.loads(SERVERS.read_text())["mcpServers"]["camayoc"]["args"][-2:] == ["mcp", "--brief"]
    assert cli(*options).out.count(": unchanged (") == 5

    save(SETTINGS, "{")
    failed = cli(*options, "--json")
    assert (failed.status, failed.json["error"]) == (1, "unreadable")


def test_every_host_is_set_up_at_once_and_its_edit_hook_denies(cli, checked):
    gemini = Path(".gemini/settings.json")
    save(gemini, '{"theme": "dark"}')
    assert cli("bootstrap", "--with-hooks").status == 1
    options = ("bootstrap", "--with-hooks", "--json", *(f"--agent={name}" for name in hosts.NAMES))
    assert cli(*options).status == 0
    assert {each["status"] for each in cli(*options).json["installed"]} == {"unchanged"}
    settings = json.loads(gemini.read_text())
    assert [*settings] == ["theme", "hooks", "mcpServers"]
    assert settings["mcpServers"]["camayoc"]["env"]["CAMAYOC_KEY_FILE"] == "$CAMAYOC_KEY_FILE"
    assert "shell_environment_policy" not in CODEX.read_text()

    patch = "*** Begin Patch\n*** Add File: src/a.py\n+import redis\n*** End Patch"
    given = {"file_path": "src/a.py", "content": "import redis", "command": patch}
    event = json.dumps({"tool_input": given, "toolArgs": patch})
    for host in map(hosts.named, hosts.NAMES):
        events = json.loads(Path(host.hooks_file).read_text())["hooks"]
        [listed] = [listed for name, listed in events.items() if name.lower() in ("pretooluse", "beforetool")]
        [command] = map(command_of, host.our_entries(listed, "edit"))
        assert '"deny"' in subprocess.check_output(command, shell=True, input=event, text=True), host.name


def test_a_server_of_an_earlier_release_gains_the_variables(memory):
    save(CODEX, '[mcp_servers.camayoc]\ncommand = "env"\nenv_vars = ["MINE"]\n')
    everything(memory)
    server = tomllib.loads(CODEX.read_text())["mcp_servers"]["camayoc"]
    assert (server["command"], server["env_vars"][:2]) == ("env", ["MINE", "CAMAYOC_STORE"])


@pytest.mark.parametrize("command", ["env", "/gone/camayoc"])
@pytest.mark.parametrize("flags", [[], ["--brief"]])
def test_a_server_keeps_its_form_and_only_a_brief_one_is_always_loaded(memory, command, flags):
    save(SERVERS, json.dumps({"mcpServers": {"camayoc": {"command": command, "args": ["mcp", *flags]}}}))
    everything(memory)
    server = json.loads(SERVERS.read_text())["mcpServers"]["camayoc"]
    assert server["command"] != "/gone/camayoc"
    assert server["args"][server["args"].index("mcp") + 1 :] == flags
    assert server.get("alwaysLoad", False) == bool(flags)


def test_the_skill_is_short():
    assert len(SKILL.read_text()) <= 2_500


def test_the_hooks_run_with_odd_paths_and_a_store_kept_elsewhere(tmp_path, monkeypatch):
    script = tmp_path / "it's $here" / "camayoc"
    save(script, f'#!/bin/sh\nexec "{sys.executable}" -m camayoc "$@"\n')
    script.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(script.with_name("python")))
    with Memory.init(tmp_path / "my store") as memory:
        memory.decisions.decide("PostgreSQL for the job queue", provenance="declared")
    for status in ("created", "unchanged"):
        assert set_up(memory.path, agents=[], hooks=["claude"])[0]["status"] == status
    for event, wanted in (("SessionStart", "my store"), ("UserPromptSubmit", "PostgreSQL")):
        [command] = commands(event)
        done = subprocess.run(
            command, shell=True, input='{"prompt": "job queue"}', text=True, capture_output=True
        )
        assert wanted in done.stdout


def test_other_settings_keep_their_values_layout_mode_and_link(memory, tmp_path):
    theirs = {"model": "é", "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "date"}]}]}}
    real = tmp_path / "dotfiles.json"
    save(real, "\ufeff" + json.dumps(theirs, indent=4).replace("\n", "\r\n"))
    real.chmod(0o600)
    SETTINGS.parent.mkdir()
    SETTINGS.symlink_to(real)
    save(SERVERS, '{"mcpServers": {"other": {"command": "x"}}}')
    everything(memory)
    assert commands("SessionStart")[0] == "date"
    assert real.read_bytes().startswith('{\r\n    "model": "é"'.encode())
    assert (SETTINGS.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o600)
    assert [*json.loads(SERVERS.read_text())["mcpServers"]] == ["other", "camayoc"]


@pytest.mark.parametrize(
    "text",
    [
        '# mine\nmodel = "o"  # why\n\n[mcp_servers.other]\ncommand = "x"\n\n[tui]\nbell = true',
        '# mine\r\n[mcp_servers.other]\r\ncommand = "x"  # why\r\n',
        '# mine\nmcp_servers = { other = { command = "x" } }  # why\n',
        '# mine\nmcp_servers.other.command = "x"  # why\nmodel = "o"\n',
        '# mine\n[mcp_servers.other]\ncommand = "x"\n[shell_environment_policy]\nset = { A = "1" }  # why\n',
        '# mine\n[mcp_servers.other]\ncommand = "x"\n[tui]  # why\n[mcp_servers.third]\ncommand = "y"\n',
    ],
)
def test_codexs_settings_keep_their_comments(memory, text):
    save(CODEX, text)
    everything(memory)
    edited = CODEX.read_text()
    settings = tomllib.loads(edited)
    assert edited.startswith("# mine")
    assert "# why" in edited
    assert settings["mcp_servers"]["other"] == {"command": "x"}
    assert settings["mcp_servers"]["camayoc"]["args"][-2:] == ["mcp", "--brief"]
    assert "CAMAYOC_KEY_FILE" in settings["mcp_servers"]["camayoc"]["env_vars"]
    assert set(everything(memory)) == {"unchanged"}


def test_an_entry_is_replaced_only_if_its_program_is_gone(memory):
    changed, gone = "A=1 env camayoc hook prompt", "/gone/camayoc hook session-start"
    events = {"UserPromptSubmit": changed, "SessionStart": gone}
    save(SETTINGS, json.dumps({"hooks": {e: [{"hooks": [{"command": c}]}] for e, c in events.items()}}))
    everything(memory)
    assert commands("UserPromptSubmit") == [changed]
    [mended] = commands("SessionStart")
    assert mended != gone


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (SETTINGS, '{"a": 1,}'),
        (SETTINGS, "[]"),
        (SETTINGS, '{"hooks": {"SessionStart": {}}}'),
        (SERVERS, '{"a": 1, "a": 2}'),
        (SERVERS, "{}".encode("utf-16")),
        (SERVERS, " " * 1_000_001),
        (CODEX, "[mcp_servers"),
        (CODEX, "mcp_servers = 3"),
        (CODEX, "a = " + "[" * 5_000),
    ],
    ids=range(9),
)
def test_a_malformed_file_is_reported_and_nothing_is_written(memory, project, file, text):
    save(file, text)
    before = file.read_bytes(), sorted(project.rglob("*"))
    with pytest.raises(UnreadableError, match=f"{file} cannot be edited"):
        everything(memory)
    assert (file.read_bytes(), sorted(project.rglob("*"))) == before
