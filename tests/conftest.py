import gc
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pytest
from hypothesis import settings

from benchmarks.outside import outside_data
from benchmarks.postgres_server import Server
from camayoc import Memory, UnreachableError
from camayoc._store.identity import MARKERS
from camayoc._store.search.embedding import load_embedder
from camayoc._store.search.model import find_model

ROOT = Path(__file__).parents[1]

# At import, so that fixtures of every scope are the owner's, whoever's shell runs the tests.
for name in (*MARKERS, "CAMAYOC_AGENT"):
    os.environ.pop(name, None)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def tmp_path(request, tmp_path):
    if request.node.get_closest_marker("on_disk") and tmp_path.is_relative_to("/dev"):
        with TemporaryDirectory(dir="/var/tmp") as folder:
            yield Path(folder).resolve()
    else:
        yield tmp_path


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """An empty project folder as the working directory, and a home folder of the test's own."""
    home, folder = tmp_path / "home", tmp_path / "project"
    home.mkdir()
    folder.mkdir()
    for name in [name for name in os.environ if name.startswith(("CAMAYOC_", "XDG_", "GIT_"))]:
        monkeypatch.delenv(name)
    (home / ".gitconfig").write_text("[user]\nname = ryu\nemail = ryu@example.com\n")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("CAMAYOC_MODEL", "none")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(scope="session")
def model_folder():
    """The real model in the user's own cache. It is found before `project` moves the home folder."""
    try:
        return find_model(download=True, retry=True).tokenizer.parent
    except UnreachableError as error:
        pytest.skip(str(error))


@pytest.fixture
def model(model_folder, project, monkeypatch):
    """Turns the model on, for this process and for `cli`. Other tests compare words alone."""
    monkeypatch.setenv("CAMAYOC_MODEL", str(model_folder))
    return load_embedder()


def pytest_collection_finish():
    """Or every full collection of garbage would walk all the tests and libraries."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_xdist_auto_num_workers():
    """One more than the cores, since many tests wait for a server or a deadline."""
    return min(os.cpu_count() or 1, 8) + 1


def pytest_generate_tests(metafunc):
    """Tests of the ledger, gate and checkout run on both back ends, unless marked `sqlite_only`."""
    if metafunc.definition.path.parent.name in ("ledger", "gate", "checkout"):
        only = metafunc.definition.get_closest_marker("sqlite_only")
        metafunc.parametrize("backend", ["sqlite"] if only else ["sqlite", "postgres"], indirect=True)


@pytest.fixture(autouse=True)
def backend(request, project, monkeypatch):
    name = getattr(request, "param", "sqlite")
    if name == "postgres":
        monkeypatch.setenv("CAMAYOC_LEDGER", request.getfixturevalue("postgres").emptied_database())
    return name


@pytest.fixture(scope="session")
def postgres():
    """A PostgreSQL server of the tests' own."""
    if not Server.is_installed():
        pytest.skip("PostgreSQL is not installed")
    with Server() as server:
        yield server.create().start()


@pytest.fixture
def memory(project, backend):
    """The owner's handle on a new store in the project."""
    with Memory.init() as handle:
        yield handle


@pytest.fixture
def agent(memory):
    """An agent's handle on the same store."""
    with Memory(memory.path, agent="scout") as handle:
        yield handle


@pytest.fixture
def shared_data():
    """Real outside data, which is not in the repository."""
    return outside_data() or pytest.skip("CAMAYOC_DATA names no folder")


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli():
    """Run the command in a process of its own. No run may end in a traceback."""

    def run(*arguments, input=None, env=None, cwd=None):
        done = subprocess.run(
            [sys.executable, "-m", "camayoc", *map(str, arguments)],
            input=input or "",
            env={**os.environ, **(env or {})},
            cwd=cwd,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return Run(done.returncode, done.stdout, done.stderr)

    return run
