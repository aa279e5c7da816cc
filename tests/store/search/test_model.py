import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from camayoc import NotFoundError, UnreadableError
from camayoc._store.search.embedding import load_embedder, require_embedder
from camayoc._store.search.model import REVISION, find_model, hub_cache


@pytest.fixture
def hub(model_folder, monkeypatch):
    """A model hub on this machine, and an empty cache. It hangs up on every request until it is `up`."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests += 1
            if server.up:
                revision, name = self.path.split("/", 5)[4:]
                server.revisions.add(revision)
                body = b"{}" if name == server.altered else (model_folder / name).read_bytes()
                self.send_response(200)
                self.send_header("X-Repo-Commit", REVISION)
                self.send_header("ETag", f'"{Path(name).stem}"')
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                if self.command == "GET":
                    self.wfile.write(body)

        def do_GET(self):
            self.do_HEAD() if "/resolve/" in self.path else self.send_error(404)

        def log_message(self, *_):
            server.tokens.add(self.headers["Authorization"])

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.up = 0, False
        server.revisions, server.tokens, server.altered = set(), set(), None
        for name in [name for name in os.environ if name.startswith(("HF_", "HUGGINGFACE_"))]:
            monkeypatch.delenv(name)
        monkeypatch.delenv("CAMAYOC_MODEL")
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_vectors_have_length_one_and_do_not_depend_on_their_company(model):
    texts = ["a queue of jobs", "background tasks", "lemon cake", "", "\ud800\0", "long " * 50_000]
    vectors = model.embed(texts)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert np.array_equal(vectors[:1], model.embed(texts[:1]))
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2]
    assert model.embed([]).shape == (0, model.width)


@pytest.mark.parametrize("setting", ["none", " None ", "missing", ".", "~nobody-at-all"])
def test_a_setting_with_no_model_says_so(monkeypatch, setting):
    monkeypatch.setenv("CAMAYOC_MODEL", setting)
    assert load_embedder() is None
    with pytest.raises(NotFoundError, match="CAMAYOC_MODEL"):
        require_embedder()


def test_a_broken_model_is_a_clear_error(model_folder, project, monkeypatch):
    shutil.copy(model_folder / "tokenizer.json", project)
    Path("model.onnx").write_bytes(b"cut short")
    monkeypatch.setenv("CAMAYOC_MODEL", str(project))
    with pytest.raises(UnreadableError, match="could not be loaded"):
        require_embedder()


def test_a_failed_download_is_tried_once_and_bootstrap_tries_again(hub, memory, cli, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    memory.decisions.decide("PostgreSQL for the job queue", provenance="declared")
    assert "not downloaded yet" in memory.decisions.settled("job queue", impatient=True)["note"]
    assert hub.requests == 0
    for _ in range(2):
        run = cli("settled", "job queue", "--json")
        assert (run.json["method"], run.json["verdict"], run.err, hub.requests) == (
            "lexical",
            "settled",
            "",
            1,
        )
        assert "could not be downloaded" in run.json["note"]
    run = cli("bootstrap")
    assert (run.status, hub.requests) == (0, 2)
    assert "model: unavailable" in run.out

    hub.up, hub.altered = True, "tokenizer.json"
    assert "WrongDigestError" in cli("bootstrap").out
    assert load_embedder(download=False) is None

    hub.altered = None
    run = cli("settled", "job queue", "--method", "hybrid", "--json")
    assert (run.json["method"], run.err) == ("hybrid", "")
    assert (hub.revisions, hub.tokens) == ({REVISION}, {None})
    requests = hub.requests
    script = "import sys, camayoc; print(camayoc.Memory().decisions.settled('queue')['method'], *sys.modules)"
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert said[0] == "hybrid" and "huggingface_hub" not in said and hub.requests == requests


@pytest.mark.parametrize("revisions", [["0" * 40], ["0" * 40, REVISION]])
def test_an_earlier_download_is_used_offline_unless_the_pinned_one_is_there(hub, model_folder, revisions):
    snapshots = hub_cache() / "models--Xenova--all-MiniLM-L6-v2/snapshots"
    snapshots.mkdir(parents=True)
    for revision in revisions:
        (snapshots / revision).symlink_to(model_folder)
    assert (find_model(download=True).tokenizer.parent.name, hub.requests) == (revisions[-1], 0)


@pytest.mark.parametrize("package", ["onnxruntime", "tokenizers"])
def test_without_the_runtime_words_are_compared_and_nothing_is_downloaded(hub, memory, monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    memory.decisions.decide("PostgreSQL for the job queue", provenance="declared")
    answer = memory.decisions.settled("job queue")
    assert (answer["method"], answer["verdict"], hub.requests) == ("lexical", "settled", 0)
    assert f"needs {package}, which is not installed" in answer["note"]
