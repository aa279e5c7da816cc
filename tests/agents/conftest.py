import subprocess
from pathlib import Path

import pytest

ADR = "# {}\n\n## Status\n\nAccepted\n\n## Decision\n\n{}\n"
FILES = {
    "docs/adr/0001-no-redis.md": ADR.format("1. No Redis", "We keep jobs in PostgreSQL."),
    "docs/adr/0002-migrations.md": ADR.format("2. Migrations never change", "We add a new one."),
    "AGENTS.md": "- Always write tests first.\n",
    "src/billing/AGENTS.md": "- Always count money in <b>cents</b>.\n",
    "src/jobs.py": "import os\n\n\ndef push():\n    pass\n\n\ndef pop():\n    pass\n",
    "src/old.py": "import redis\nLIMIT = 1\n",
    "scripts/load.py": "import redis\n",
    "migrations/1.sql": "create table jobs ();\n",
    ".camayoc/camayoc.toml": '[follow]\nadr = ["/docs/adr/"]\nrules = ["AGENTS.md"]\n',
    ".camayoc/checks.toml": """
        [[check]]
        decision = "docs/adr/0001-no-redis.md"
        paths = ["src/**"]
        forbid = 'import redis'
        message = "Keep jobs in PostgreSQL."

        [[check]]
        decision = "docs/adr/0002-migrations.md"
        paths = ["migrations/**"]
        frozen = true
        message = "Add a new migration."
    """,
}


@pytest.fixture
def checked(memory, project, monkeypatch):
    """A repository with two committed checks, as a function that commits whatever has changed."""
    for name in ("CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_ENV_FILE"):
        monkeypatch.delenv(name, raising=False)
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)

    def commit():
        subprocess.run("git add -A && git commit -qm Change", shell=True, check=True)

    subprocess.run(["git", "init", "-qb", "main"], check=True)
    commit()
    return commit
