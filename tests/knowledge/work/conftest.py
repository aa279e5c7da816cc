import json
import os

import pytest


class Work:
    """Shorthand for putting work into a store."""

    def __init__(self, memory, folder):
        self.memory = memory
        self.file = folder / "issues.jsonl"

    @staticmethod
    def issue(name, status="open", day=1, on=(), **fields):
        links = [{"issue_id": name, "depends_on_id": target, "type": "blocks"} for target in on]
        updated = f"2026-03-{day:02}T00:00:00Z"
        row = {"id": name, "title": f"Task {name}", "status": status, "created_at": "2026-03-01T00:00:00Z"}
        closed = {"closed_at": updated} if status == "closed" else {}
        return {**row, "updated_at": updated, "dependencies": links, **closed, **fields}

    def load(self, *rows):
        self.file.write_text("".join((r if isinstance(r, str) else json.dumps(r)) + "\n" for r in rows))
        return self.memory.work.import_tracker(self.file)

    def write(self, *subjects, tag="observed"):
        said = f' ; cam:provenance "{tag}" ; cam:evidence "test" .\n'
        return self.memory.write("@prefix x: <urn:x:> .\n" + "".join(each + said for each in subjects))

    def observe(self, name, about, at, status=None, more=""):
        said = f'cam:observedAt "{at}" ; cam:observedValue "read"'
        stated = f' ; cam:observedStatus "{status}"' if status else ""
        self.write(f"x:{name} a cam:Observation ; cam:about x:{about} ; {said}{stated}{more}")

    def blocked(self):
        return {record["item"]: record["verdict"] for record in self.memory.work.blocked_by()}

    def due(self, now):
        response = self.memory.work.changes("review-due", {"now": now, "full": True})
        return {record["entity"]: record for record in response["records"]}

    def configure(self, text):
        (self.memory.path / "camayoc.toml").write_text(text)


@pytest.fixture
def work(memory, project):
    return Work(memory, project)


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a stand-in program on PATH. Returns the file in which its calls are noted."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def install(name, script):
        calls = folder / f"{name}.calls"
        (folder / name).write_text(f'#!/bin/sh\necho "$@" >> "{calls}"\n{script}\n')
        (folder / name).chmod(0o755)
        return calls

    return install
