"""Committed settings name a PostgreSQL ledger, which is used only once the owner has joined it."""

import json
import os
import pty
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from camayoc import Memory, UnreachableError
from tests.git import git

SETTINGS = Path(".camayoc/camayoc.toml")


def name_ledger(url, *, commit=True):
    git("init", "-q")
    SETTINGS.parent.mkdir(exist_ok=True)
    SETTINGS.write_text(f'[ledger]\nurl = "{url}"\n')
    if commit:
        git("add", "-f", SETTINGS)
        git("commit", "-qm", "Name a ledger")


@pytest.fixture
def stranger():
    """The URL of a server that no test may contact."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"postgresql://127.0.0.1:{server.getsockname()[1]}/memory"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_no_command_hook_or_agent_contacts_it_unjoined(stranger, cli):
    name_ledger(stranger)
    for command in (["status"], ["settled", "a queue"], ["competency", "Who decided this?"]):
        run = cli(*command)
        assert run.status
        assert "has not joined" in run.out + run.err
    for hook in ("session-start", "prompt"):
        assert cli("hook", hook, input=json.dumps({"prompt": "Put the job queue in Redis"})).status == 0
    assert "has not joined" in cli("bootstrap", env={"CAMAYOC_AGENT": "scout"}).err


def test_a_committed_index_is_no_sign_of_having_joined(stranger):
    (index := Path(".camayoc/index/search")).mkdir(parents=True)
    (index / "search.sqlite").touch()
    name_ledger(stranger)
    git("add", "-f", index)
    with pytest.raises(UnreachableError, match="has not joined"):
        Memory()


def test_a_pull_does_not_move_a_local_ledger(stranger, memory):
    memory.search("builds the index")
    name_ledger(stranger)
    with pytest.raises(UnreachableError, match="has not joined"):
        Memory()


def test_joining_holds_for_that_url_alone(postgres, stranger):
    name_ledger(postgres.new_database())
    with Memory.init() as memory:
        memory.decisions.decide("PostgreSQL for the job queue", provenance="declared")
    with Memory(agent="scout") as agent:
        assert agent.search("queue")["total"] == 1
    name_ledger(stranger)
    with pytest.raises(UnreachableError, match="has not joined"):
        Memory()


def test_ones_own_url_needs_no_joining_once_committed(postgres):
    name_ledger(url := postgres.new_database(), commit=False)
    Memory.init(agent="scout").close()
    name_ledger(url)
    with Memory() as memory:
        assert memory.status()["records"] == 0


def test_a_clone_that_an_earlier_release_joined_goes_on(postgres):
    name_ledger(postgres.new_database())
    with Memory.init() as memory:
        memory.search("builds the index")
    shutil.rmtree(".git/camayoc-joined")
    with Memory() as memory:
        assert memory.status()["records"] == 0


def at_a_terminal(answer):
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, f"{answer}\n".encode())
        command = [sys.executable, "-m", "camayoc", "init"]
        return subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=120)
    finally:
        os.close(keyboard)
        os.close(terminal)


def test_a_person_is_asked_first(postgres, stranger):
    name_ledger(stranger)
    refused = at_a_terminal("")
    assert refused.returncode == 1
    assert stranger in refused.stderr
    name_ledger(postgres.new_database())
    assert at_a_terminal("y").returncode == 0
    assert "Join it?" not in at_a_terminal("").stderr
