import subprocess
from contextlib import ExitStack, contextmanager
from threading import Event, Thread

import pytest
import requests

from camayoc._app.web.app import Server

NAMES = {"reader": "auditor", "agent": "scout", "owner": "mei"}


class Client:
    """`role` picks the token to send. Without it, none is sent."""

    def __init__(self, url, tokens):
        self.url = url
        self.tokens = tokens

    def request(self, method, path, role=None, headers=None, **options):
        bearer = {"Authorization": f"Bearer {self.tokens[role]}"} if role else {}
        with requests.Session() as session:
            session.trust_env = False
            return session.request(
                method, self.url + path, headers=bearer | (headers or {}), timeout=60, **options
            )

    def get(self, path, role=None, **options):
        return self.request("GET", path, role, **options)

    def post(self, path, role=None, **options):
        return self.request("POST", path, role, **options)

    def write(self, turtle, role="agent", **options):
        headers = {"Content-Type": "text/turtle"}
        return self.post("/records", role, data=turtle.encode(), headers=headers, **options)


@contextmanager
def running(server):
    stop = Event()
    thread = Thread(target=server.run, args=(stop,))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@pytest.fixture
def serve(memory, monkeypatch):
    """Start a server for `memory` on a free loopback port, with these lines in `[serve]`."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    tokens = {role: memory.tokens.add(name, role=role)["token"] for role, name in NAMES.items()}
    with ExitStack() as stack:

        def start(*settings):
            if settings:
                (memory.path / "camayoc.toml").write_text("\n".join(["[serve]", *settings]))
            server = Server(memory, "127.0.0.1", 0)
            stack.enter_context(running(server))
            return Client(server.url, tokens)

        yield start


@pytest.fixture
def server(serve):
    """A running server: its `url`, its `tokens` by role, and `get`, `post` and `write`."""
    return serve()


@pytest.fixture
def repository(memory, agent, project):
    """A repository with one of each thing that the page's first view reports."""

    def commit(subject, files):
        for name, text in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).unlink() if text is None else (project / name).write_text(text)
        for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", subject]):
            subprocess.run(["git", *arguments], check=True)

    adr = "# 1. Log with structlog\n\n## Status\n\nAccepted\n\n## Decision\n\nWe log with structlog.\n"
    check = "[[check]]\ndecision = '{}'\npaths = ['**/*.py']\n{}\n"
    commit(
        "Start",
        {
            ".gitignore": "local/\n",
            "AGENTS.md": "# Rules\n\n- Never call eval.\n- Always run `scripts/release.sh` to <b>ship</b>.\n",
            "docs/adr/0001-log.md": adr,
            "requirements.txt": "structlog\narrow\n",
            "scripts/release.sh": "true\n",
            "src/app.py": "before = 'unshown'\nprint('<b>ready</b>')\n",
            "local/keys.py": "print('ignored')\n",
            ".camayoc/checks.toml": check.format("docs/adr/0001-log.md", r"forbid = 'print\('")
            + check.format("AGENTS.md", "quote = 'Never call eval'\nforbid = 'eval'"),
        },
    )
    commit("Do without arrow", {"requirements.txt": "structlog\n", "scripts/release.sh": None})
    memory.follow()
    memory.notes.remember("Start-up order matters", path="src/**", provenance="declared")
    agent.decisions.decide("Workers poll every second", provenance="inferred")
