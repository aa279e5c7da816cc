"""A store of format 1, with a record of every kind, which every later version must open whole.

Its files are never regenerated. `expected.json` is what the first release said of it. It was signed with the
all-zero seed, and its teammate's records with the all-one seed.
"""

import json
import shutil
from pathlib import Path

import pytest

from camayoc import Memory, verify_pack

FIXTURE = Path(__file__).with_name("fixtures") / "format-1"
KEY = bytes(32)


def answers(memory):
    facts = [
        memory.facts.recall(key, as_of="2030-01-01") for key in ("release.owner", "shop.markets", "db.port")
    ]
    return {
        "decisions": memory.decisions.list(all=True),
        "facts": facts,
        "notes": memory.notes.list(),
        "review": memory.review(),
        "log": memory.log(),
        "blocked": memory.work.blocked_by(),
        "deployments": memory.deployments.list(),
        "tokens": memory.tokens.list(),
        "export": sorted(memory.export("nquads")["text"].splitlines()),
    }


def holds(now, then):
    """Whether an answer still says all that it did. It may have gained fields."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.fixture
def old(project):
    shutil.copytree(FIXTURE / "store", project / ".camayoc")
    (project / "Release.md").write_text("# Release\n\n## Owner\n\nryu\n")
    (project / "markets.json").write_text('["de","fr"]')
    with Memory(key=KEY) as memory:
        yield memory


def test_it_answers_as_it_did(old):
    now = json.loads(json.dumps(answers(old)))
    for name, then in json.loads((FIXTURE / "expected.json").read_text()).items():
        assert holds(now[name], then), name
    assert old.audit(checkpoint=FIXTURE / "checkpoint.json")["problems"] == []


def test_it_can_be_upgraded_proven_and_worked_in(old):
    with Memory(create=True, key=KEY) as upgraded:
        assert upgraded.prove()["verdict"] == "proven"
        assert upgraded.facts.verify("release.owner")["usable"]
        upgraded.promote(*(item["iri"] for item in upgraded.review()), reason="Still readable")
        assert upgraded.decisions.settled("job queue")["matches"]
        assert upgraded.audit()["ok"]


def test_its_pack_and_its_shared_file_still_import(memory):
    pack = json.loads((FIXTURE / "pack.json").read_text())
    keys = {record["signature"]["public_key"] for record in pack["records"]}
    assert verify_pack(pack, keys)["complete"]
    shutil.copytree(FIXTURE / "store" / "shared", memory.path / "shared")
    (memory.path / "camayoc.toml").write_text("".join(f'[trust."{key}"]\n' for key in keys))
    assert memory.packs.sync()["recorded"] > 5
    assert memory.packs.receive(pack, trusted_keys=keys)["recorded"] == 1
