"""Agents start these commands constantly, and any one of these libraries would double their time."""

import sys
from subprocess import run

import pytest

HEAVY = """
    dataclasses huggingface_hub markdown_it mcp networkx numpy onnxruntime pydantic pyshacl rdflib requests
    rich starlette tokenizers tomlkit yaml
"""
# An audit hook, since it also sees the process that a hook forks. `main` drops standard error there.
WATCHED = """
import os, sys
log = os.open("imported", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
sys.addaudithook(lambda event, given: event == "import" and os.write(log, f"{given[0]} ".encode()))
from camayoc._app.cli import main
main()
"""


@pytest.mark.parametrize(
    "command",
    [
        "recall release.owner",
        "status",
        "hook session-start",
        "hook prompt",
        "decide Keep --provenance declared",
        "add api.port 80 --provenance declared",
    ],
)
def test_a_common_command_imports_no_heavy_library(command, memory, project):
    if "--provenance" in command:
        pytest.importorskip("shacl", reason="pySHACL judges writes on this platform")
    (project / "Release.md").write_text("# Release\n\n## Owner\n\nryu\n")
    memory.facts.add("release.owner", "ryu", provenance="declared")
    memory.facts.ground("release.owner", source="Release.md#owner", predicate="equals")
    event = b'{"prompt": "Who is the release owner?"}'
    run([sys.executable, "-c", WATCHED, *command.split()], input=event, capture_output=True, check=True)
    imported = {name.split(".")[0] for name in (project / "imported").read_text().split()}
    assert "sqlite3" in imported
    assert imported.isdisjoint(HEAVY.split()), imported.intersection(HEAVY.split())
