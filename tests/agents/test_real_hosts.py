"""The real Claude Code and Codex, with the hooks that `bootstrap` gives them, and a scripted model."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from camayoc._agents.setup import set_up
from camayoc._agents.tools.everyday import EVERYDAY
from tests.agents.scripted import Claude, Codex

PLUGIN = Path(__file__).parents[2] / "integrations/claude-code"
# A git hook may call verify, but the agent may not rule.
SHELL = "echo 'import redis' > src/shell.py; camayoc verify --all; echo verify=$?; camayoc undo; echo undo=$?"


@pytest.fixture(autouse=True)
def on_path(checked, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")


def assert_guarded(heard):
    assert not Path("src/new.py").exists()
    assert Path("src/billing/a.py").exists()
    for once in ("camayoc: UNPROVEN", '"src/new.py:1"', '"Always count money'):
        assert heard.count(once) == 1, once
    for place in ("src/new.py:1", "src/shell.py:1"):
        assert re.search(f'"{place}".*"Keep jobs in PostgreSQL."', heard)
    assert ("verify=0" in heard, "undo=3" in heard) == (True, True)


@pytest.mark.skipif(not shutil.which("claude"), reason="Claude Code is not on PATH")
@pytest.mark.parametrize("hooks", [[], ["claude"]], ids=["plugin", "plugin and settings"])
def test_claude_code(memory, project, tmp_path, hooks):
    set_up(memory.path, agents=[], hooks=hooks)
    heard = Claude(tmp_path / "claude").run(
        ("Write", {"file_path": f"{project}/src/new.py", "content": "import redis\n"}),
        ("Write", {"file_path": f"{project}/src/billing/a.py", "content": "x = 1\n"}),
        ("Bash", {"command": SHELL}),
        more=["--plugin-dir", PLUGIN],
    )
    assert_guarded(heard)


@pytest.mark.skipif(not shutil.which("claude"), reason="Claude Code is not on PATH")
@pytest.mark.parametrize("server", ["camayoc", "plugin_camayoc_memory"])
def test_claude_code_has_the_everyday_tools_without_a_search(memory, tmp_path, server):
    tool = f"mcp__{server}__settled"
    # Against any API but Anthropic's own, it holds tools back only if it is told to.
    settings = {"env": {"ENABLE_TOOL_SEARCH": "true"}, "enableAllProjectMcpServers": True}
    more = ["--settings", json.dumps(settings), "--allowedTools", tool]
    if server == "camayoc":
        set_up(memory.path, agents=["claude"], hooks=[])
    else:
        more += ["--plugin-dir", PLUGIN]
    claude = Claude(tmp_path / "claude")
    heard = claude.run((tool, {"proposal": "Keep jobs in Redis"}), more=more)
    assert "ToolSearch" in claude.heard[0]
    assert EVERYDAY["settled"].description in claude.heard[0]
    assert heard.count("We keep jobs in PostgreSQL.") == 1


@pytest.mark.skipif(not shutil.which("codex"), reason="Codex is not on PATH")
def test_codex(memory, tmp_path):
    set_up(memory.path, agents=["codex"], hooks=["codex"])
    patch = "*** Begin Patch\n*** Add File: {}\n+{}\n*** End Patch\n".format
    heard = Codex(tmp_path / "codex").run(
        ("apply_patch", patch("src/new.py", "import redis")),
        ("apply_patch", patch("src/billing/a.py", "x = 1")),
        ("exec_command", {"cmd": SHELL, "login": False}),
    )
    assert_guarded(heard)
