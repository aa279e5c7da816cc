"""A subject from a file stays itself, and keeps its rulings, when it is cloned, moved or reworded."""

import random

import pytest

from camayoc import ForbiddenError, Memory, NotFoundError, UsageError
from camayoc._store.checkout.sketches import resemblance, sketch

pytestmark = pytest.mark.sqlite_only

TABS, SQUASH = "Indent Python with tabs.", "Always squash the commits of a branch before you merge it."
REWORDED = SQUASH.replace("merge", "land")
ESSAY = " ".join(f"Reason{number} holds." for number in range(40))


def named(memory):
    return {row["title"]: (row["iri"], row["id"]) for row in memory.decisions.list()}


def test_every_clone_gives_the_same_iris_and_ids_wherever_a_rule_stands(repository, monkeypatch):
    repository.rules(TABS, SQUASH)
    repository.adr("0001-queue", "Use Redis")
    repository.commit()
    repository.git("clone", ".", "../clone")
    repository.rules(SQUASH, TABS)
    monkeypatch.chdir("../clone")
    with Memory.init() as clone:
        assert named(clone) == named(repository.memory)
        assert clone.why(named(clone)[TABS][1][:12])["text"] == TABS


def test_an_unchanged_import_keeps_its_id_and_a_changed_one_its_iri(repository):
    repository.rules(TABS, SQUASH)
    tx = repository.memory.decisions.import_rules("AGENTS.md")["tx"]
    copies = {
        row["title"]: (row["iri"], row["id"]) for row in repository.memory.decisions.list(as_of=f"tx:{tx}")
    }
    repository.rules(REWORDED, TABS)
    now = named(repository.memory)
    assert now[TABS] == copies[TABS]
    assert now[REWORDED][0] == copies[SQUASH][0] and now[REWORDED][1] != copies[SQUASH][1]


@pytest.mark.parametrize("ruling", ["forget", "purge"])
def test_a_rule_stays_ended_through_a_rewording_and_a_rename(repository, ruling):
    repository.rules(TABS, SQUASH, file="CLAUDE.md")
    getattr(repository.memory, ruling)("CLAUDE.md:2")
    assert repository.in_force() == [TABS]
    repository.rules(TABS, REWORDED, file="CLAUDE.md")
    assert repository.in_force() == [TABS]
    (repository.root / "CLAUDE.md").rename("AGENTS.md")
    assert repository.in_force() == [TABS]
    assert repository.memory.audit()["ok"]
    if ruling == "purge":
        assert not any(b"squash" in file.read_bytes() for file in repository.memory.path.glob("ledger.*"))


@pytest.mark.parametrize("ruling", ["forget", "purge"])
def test_an_adr_stays_ended_when_it_is_moved_and_edited(repository, ruling):
    repository.adr("0001-queue", "Use Redis", more=ESSAY)
    repository.adr("0002-cache", "Use Varnish")
    getattr(repository.memory, ruling)("ADR-1")
    (repository.root / "docs/adr/0001-queue.md").unlink()
    repository.adr("0003-mail", "Use Postfix")
    assert repository.in_force() == ["Use Postfix", "Use Varnish"]
    repository.adr("0009-jobs", "Use Redis for jobs", more=ESSAY)
    assert repository.in_force() == ["Use Postfix", "Use Varnish"]


def test_a_ruling_does_not_pass_to_a_neighbour_that_was_always_there(repository):
    go = "Always squash the commits of a branch before you tag it."
    repository.rules(SQUASH, go)
    repository.memory.forget("AGENTS.md:1")
    repository.rules(go)
    assert repository.in_force() == [go]


def test_forgetting_can_be_undone_and_done_again(repository):
    repository.rules(TABS)
    repository.memory.forget("AGENTS.md:1")
    undone = repository.memory.undo()
    assert repository.in_force() == [TABS]
    repository.memory.undo(undone["tx"])
    assert repository.in_force() == []


def test_copies_and_links_are_one_rule_for_all_their_paths(repository):
    repository.rules(TABS, file="api/AGENTS.md")
    repository.rules(TABS, file="web/CLAUDE.md")
    (repository.root / "api/CLAUDE.md").symlink_to("AGENTS.md")
    assert repository.in_force() == [TABS]
    assert len(repository.memory.why("web/CLAUDE.md:1")["properties"]["cam:path"]) == 2


def test_a_ref_may_be_a_number_a_path_or_a_line(repository, monkeypatch):
    repository.put(
        "AGENTS.md", f"- {TABS}\n- Always squash the commits\n  of a branch.\n\n- Never push to main.\n"
    )
    repository.adr("0013-themes", "Use themes")
    why = repository.memory.why
    assert {why(ref)["text"] for ref in ("ADR-13", "adr 0013", "./docs/adr/0013-themes.md")} == {"Use themes"}
    assert why("AGENTS.md:3")["iri"] == why("AGENTS.md:2")["iri"] != why("AGENTS.md:1")["iri"]
    repository.memory.forget("AGENTS.md:2")
    for ref in ("AGENTS.md:2", "AGENTS.md:3", "AGENTS.md:4", "AGENTS.md:99", "ADR-14"):
        with pytest.raises(NotFoundError):
            why(ref)
    repository.adr("0013-fonts", "Use fonts")
    for ref in ("ADR-13", "AGENTS.md"):
        with pytest.raises(UsageError, match="Give the"):
            why(ref)
    monkeypatch.chdir("docs")
    assert why("adr/0013-fonts.md")["text"] == "Use fonts"


def test_a_sketch_tells_a_rewording_from_another_rule():
    chance = random.Random(1)
    for _ in range(100):
        words = [f"w{number}" for number in chance.sample(range(10_000), 24)]
        rule, reworded, other = (" ".join(part) for part in (words[:12], words[1:13], words[8:20]))
        assert resemblance(sketch(rule), sketch(reworded)) > 0.7 > resemblance(sketch(rule), sketch(other))


def test_an_agent_cannot_bring_back_what_the_owner_forgot(repository):
    repository.rules(TABS)
    iri = repository.memory.forget("AGENTS.md:1")["iri"]
    with Memory(agent="scout") as agent, pytest.raises(ForbiddenError):
        agent.write(f'<{iri}> a cam:Decision ; cam:chose "Anything" ; cam:provenance "inferred" .')


def test_a_short_adr_that_is_renamed_and_edited_at_once_is_known_by_its_number(repository):
    repository.adr("0013-packages", "Use uv")
    repository.memory.forget("ADR-13")
    (repository.root / "docs/adr/0013-packages.md").unlink()
    repository.adr("0013-uv", "Use uv", more="Everywhere.")
    assert repository.in_force() == []
    repository.adr("0013-uv", "Send mail with Postfix")
    assert repository.in_force() == ["Send mail with Postfix"]


def test_a_likeness_hides_nothing_silently_and_never_a_rules_opposite(repository):
    repository.rules(SQUASH, "Install with `npm` in every folder.")
    for ref in ("AGENTS.md:1", "AGENTS.md:2"):
        repository.memory.forget(ref)
    assert repository.memory.status()["following"]["problems"] == []
    others = ["Install with `pnpm` in every folder.", SQUASH.replace("Always", "Never")]
    repository.rules(*others)
    assert repository.in_force() == others
    repository.rules(REWORDED)
    assert [each["source"] for each in repository.memory.status()["following"]["problems"]] == ["AGENTS.md:1"]


def test_what_was_purged_does_not_come_back_as_a_step(repository):
    repository.rules("Log in to production as zebra.", TABS)
    repository.memory.purge("AGENTS.md:1")
    repository.put(
        "AGENTS.md",
        "To release:\n\n1. Stop the workers.\n2. Log in to production as zebra.\n3. Start them.\n",
    )
    assert repository.in_force() == ["To release: 1. Stop the workers. 2. (left out) 3. Start them."]
