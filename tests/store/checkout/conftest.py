import subprocess

import pytest

from camayoc import Memory

FOLLOW = '\n[follow]\nadr = ["/docs/"]\nrules = ["AGENTS.md", "CLAUDE.md"]\nexcept = ["vendor/"]\n'


class Repository:
    """A real git repository with a store that follows its files, and one handle that stays open."""

    def __init__(self, root, memory):
        self.root, self.memory = root, memory

    def git(self, *arguments):
        subprocess.run(["git", *arguments], cwd=self.root, check=True, capture_output=True)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", "Work")

    def put(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def rules(self, *rules, file="AGENTS.md"):
        self.put(file, "".join(f"- {rule}\n" for rule in rules))

    def adr(self, name, title, status="Accepted", more=""):
        self.put(
            f"docs/adr/{name}.md",
            f"# {title}\n\n## Status\n\n{status}\n\n## Decision\n\n{title}.\n\n{more}\n",
        )

    def in_force(self, memory=None):
        """The titles that `decisions` lists, once `search` and SPARQL are seen to agree."""
        memory = memory or self.memory
        listed = {row["iri"]: row["title"] for row in memory.decisions.list()}
        found = memory.search(kind="decision", limit=100)["matches"]
        assert {match["iri"] for match in found if match.get("status") != "superseded"} == listed.keys()
        rows = memory.query(
            "SELECT ?d { ?d cam:chose ?c GRAPH plane:standing { ?d cam:inForce true } }"
        ).as_json()
        assert sorted(row["d"]["value"] for row in rows["results"]["bindings"]) == sorted(listed)
        return sorted(listed.values())


@pytest.fixture
def repository(project, backend):
    subprocess.run(["git", "init", "-qb", "main"], check=True)
    with Memory.init() as memory:
        with (memory.path / "camayoc.toml").open("a") as settings:
            settings.write(FOLLOW)
        yield Repository(project, memory)
