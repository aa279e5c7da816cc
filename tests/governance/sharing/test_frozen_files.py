"""The shared files of two people, which every later version must read alike. They are never regenerated.

They were signed with the all-two seed and the all-three seed.
"""

import shutil
from pathlib import Path

import pytest

from camayoc import Memory

FIXTURE = Path(__file__).parents[2] / "fixtures/sync-2"
STATE = "38616fd34a515953f1bb76782ab94d79cc2aa5c56bdb657d15b12b16f8aff77e"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_they_give_the_same_answers_and_state(project, newline):
    folder = shutil.copytree(FIXTURE, project / ".camayoc")
    for file in folder.glob("shared/*"):
        file.write_text(file.read_text("utf-8"), "utf-8", newline=newline)
    with Memory(folder, create=True) as memory:
        synced = memory.packs.sync()
        assert (synced["skipped"], synced["state"]) == ([], STATE)
        decisions = memory.decisions.list(all=True)
        assert sorted((row["title"], row["status"], row["writer"]["role"]) for row in decisions) == [
            ("PostgreSQL", "accepted", "owner"),
            ("Redis", "superseded", "owner"),
            ("Tabs", "accepted", "agent"),
        ]
        facts = {"db.host": "ann", "db.port": "ann", "db.name": "shop", "db.user": "app"}
        assert {key: memory.facts.recall(key)["value"] for key in facts} == facts
        assert sorted((row["text"], row["writer"], row["disputed"]) for row in memory.review()) == [
            ("db.name: store", "bob", True),
            ("db.port: bob", "bob", True),
        ]
